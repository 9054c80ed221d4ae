//! `status` and `check`.

use std::collections::BTreeMap;
use std::path::Path;

use hashpower_core::preview::MarketName;
use hashpower_mcp::{ToolError, ToolResult};
use serde_json::{Value, json};

use super::control::question;
use super::errors;
use super::jobs::open_jobs;
use super::terminal::{answer, say, table, wants_json};
use crate::engine::{Books, Executor, View};
use crate::home::{Home, read_text};
use crate::jobs::JobStatus;
use crate::journal::Journal;
use crate::model::{Caller, EventKind, RecordedNotice};
use crate::policy::{Policy, PolicyInForce};
use crate::report::OperationReport;
use crate::tools::{Event, Limits};

const RECENT_EVENTS: u32 = 10;

/// It fails if the chain cannot be read, the journal is older than it, or the watcher is impaired, or absent and needed.
pub async fn show(executor: &Executor) -> ToolResult<()> {
    if !wants_json() {
        say(format_args!("Wallet {} on {}.", executor.wallet(), executor.network()));
    }
    // First, so that what the reading finds is among the events. What the journal knows is shown even if it fails.
    let view = executor.view(Books::None).await;
    executor.count_requests();
    if wants_json() {
        answer(as_json(executor, view.as_ref().ok()).await?, drop)?;
        view?;
    } else {
        show_journal(executor)?;
        let view = view?;
        show_account(&view)?;
        show_limits(executor, &view).await?;
    }
    if executor.journal_behind()?.is_some() {
        let fix = "Check the triggers, `jobs` and `agent list`, and then run `hashpower-executor resume`.";
        return Err(ToolError::new("journal_behind", "The journal is older than the chain.", fix));
    }
    if let Some(handicap) = executor.watcher_handicap()? {
        return Err(ToolError::new("watcher_impaired", handicap, "The watcher's log says why."));
    }
    match executor.unwatched()? {
        Some(problem) => {
            Err(ToolError::new("no_watcher", problem, "Start `hashpower-executor watch`, and leave it running."))
        }
        None => Ok(()),
    }
}

fn show_journal(executor: &Executor) -> ToolResult<()> {
    let journal = &executor.journal;
    if executor.is_stopped(&Caller::Client)? {
        say("Trading is stopped. `hashpower-executor resume` lifts that.");
    }
    let watcher = executor.watcher_status()?;
    match (watcher.problem(), watcher.socket()) {
        (Some(problem), _) => say(problem),
        (None, Some(socket)) => say(format_args!("The watcher is running. {}", socket.in_words())),
        (None, None) => say("The watcher is running."),
    }
    say(format_args!("RPC requests today: {} (since midnight UTC).", journal.rpc_requests_today(executor.now())?));
    journal.awaiting_approval(executor.now())?.iter().map(question).for_each(say);
    open_jobs(executor)?.iter().map(JobStatus::in_words).for_each(say);
    recent_events(executor)?.iter().for_each(say);
    Ok(())
}

/// Oldest first, after the last liquidation however old that is.
fn recent_events(executor: &Executor) -> ToolResult<Vec<RecordedNotice>> {
    let recent = executor.journal.latest_events(RECENT_EVENTS)?;
    let oldest_shown = recent.last().and_then(|event| event.id);
    let liquidation = executor.journal.last_event_of(EventKind::Liquidated)?.filter(|event| event.id < oldest_shown);
    Ok(liquidation.into_iter().chain(recent.into_iter().rev()).collect())
}

/// Without a `view`, `account` and `limits` are null.
async fn as_json(executor: &Executor, view: Option<&View>) -> ToolResult<Value> {
    let (limits, warnings) = match view {
        Some(view) => Some(limits(executor, view).await?),
        None => None,
    }
    .unzip();
    let waiting = executor.journal.awaiting_approval(executor.now())?;
    let watcher = executor.watcher_status()?;
    Ok(json!({
        "wallet": executor.wallet().to_string(),
        "network": executor.network(),
        "stopped": executor.is_stopped(&Caller::Client)?,
        "watcherProblem": watcher.problem(),
        "watcherSocket": watcher.socket().map(|state| state.to_string()),
        "rpcRequestsToday": executor.journal.rpc_requests_today(executor.now())?,
        "awaitingApproval": Vec::from_iter(waiting.iter().map(|operation| OperationReport::of(executor, operation))),
        "jobs": open_jobs(executor)?,
        "events": Vec::from_iter(recent_events(executor)?.into_iter().map(Event::from)),
        "account": view.map(account_as_json).transpose()?,
        "limits": limits,
        "warnings": warnings.unwrap_or_default(),
    }))
}

fn account_as_json(view: &View) -> ToolResult<Value> {
    let exchange = view.exchange();
    let account = exchange.account(view.wallet());
    let mut positions = Vec::new();
    for (market, position) in account.positions() {
        let MarketName { venue, expiration_at } = market.into();
        let entry = position.entry_price(venue)?;
        positions.push(json!({ "venue": venue, "expirationAt": expiration_at, "quantity": position.quantity, "entryPrice": entry }));
    }
    let prices = exchange.liquidation_prices(view.wallet()).ok().filter(|_| account.holdings().next().is_some());
    Ok(json!({
        "eth": view.wallet_eth().eth(),
        "walletUsdc": view.wallet_usdc(),
        "balance": account.balance,
        "debt": account.debt,
        "restingOrders": exchange.orders_of(view.wallet()).count(),
        "positions": positions,
        "liquidationPrices": prices.map(|prices| json!({ "below": prices.below, "above": prices.above })),
    }))
}

fn show_account(view: &View) -> ToolResult<()> {
    let exchange = view.exchange();
    let account = exchange.account(view.wallet());
    say(format_args!(
        "\nIn the wallet: {} ETH and {}. In the vault: {}. Resting orders: {}.",
        view.wallet_eth().eth(),
        view.wallet_usdc().dollars(),
        account.balance.dollars(),
        exchange.orders_of(view.wallet()).count()
    ));
    if !account.debt.is_zero() {
        say(format_args!(
            "The account has a debt of {}, which counts as margin until trading gains repay it.",
            account.debt.dollars()
        ));
    }
    for (market, position) in account.positions() {
        let venue = market.venue();
        let entry = position.entry_price(venue)?.dollars();
        say(format_args!("Position: {} of {market} at {entry}.", venue.contracts(position.quantity)));
    }
    let prices = exchange.liquidation_prices(view.wallet()).ok().filter(|_| account.holdings().next().is_some());
    for (side, price) in prices.iter().flat_map(|prices| [("below", prices.below), ("above", prices.above)]) {
        price.inspect(|price| say(format_args!("Liquidation at or {side} {}.", price.dollars())));
    }
    Ok(())
}

/// With every warning.
async fn limits(executor: &Executor, view: &View) -> ToolResult<(Limits, Vec<String>)> {
    let cx = executor.node.context();
    let limits = Limits::of(executor, &cx, view, &Caller::Terminal).await?;
    let problems = executor.trigger_problems(view, view.exchange())?.into_iter().map(|problem| problem.to_string());
    Ok((limits, cx.take_warnings().into_iter().chain(problems).collect()))
}

async fn show_limits(executor: &Executor, view: &View) -> ToolResult<()> {
    let (limits, warnings) = limits(executor, view).await?;
    limits.hyperliquid.iter().for_each(say);
    limits.triggers.iter().for_each(|trigger| say(format_args!("Trigger: {trigger}.")));
    say(format_args!("The policy expires at {}.\n", limits.expires.as_deref().unwrap_or("no time that is set")));
    let or_unset = |figure: Option<String>| figure.unwrap_or_else(|| "not set".to_owned());
    let rows = limits
        .budgets
        .into_iter()
        .map(|(name, budget)| [name.to_owned(), or_unset(budget.limit), budget.used, budget.left]);
    table(["budget", "limit", "used", "left"], rows);
    warnings.iter().for_each(|warning| say(format_args!("Warning: {warning}")));
    Ok(())
}

/// Checks `file`, or else the home's own policy.
pub fn check_policy(home: &Home, file: Option<&Path>) -> ToolResult<()> {
    let unreadable = |problem| errors::setup(problem, "Until it is corrected, no new risk passes.");
    let policy = read_text(file.unwrap_or(&home.policy()))?.parse::<Policy>();
    let policy = policy.map_err(|error| unreadable(format!("{error}.")))?;
    // Only the journal's copy shows that a file which reads well has lost its end.
    if file.is_none()
        && home.journal().exists()
        && let Some(problem) = PolicyInForce::read(&home.policy(), &Journal::open(&home.journal())?)?.unreadable
    {
        return Err(unreadable(problem));
    }
    answer(BTreeMap::from_iter(policy.entries_in_use()), |_| {
        let row =
            |(key, value): (&str, Option<String>)| [key.to_owned(), value.unwrap_or_else(|| "not set".to_owned())];
        table(["key", "value"], policy.entries_in_use().into_iter().map(row));
    })
}
