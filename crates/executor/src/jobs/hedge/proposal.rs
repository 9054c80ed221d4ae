//! Turning the arguments of `keep_hedge` into an envelope.

use hashpower_core::hedge::{self, Carried, Extension, PositionChange, Request};
use hashpower_core::keep::{Hedge, Stage, Standing, Terms, adoptable};
use hashpower_core::{DAY, Market, Price, Quantity, TimeInForce, Timestamp, Usdc, Wide};
use hashpower_mcp::tools::hedge::PlanHedgeArgs;
use hashpower_mcp::{ToolError, wording};

use super::bitcoin::{self, BitcoinArguments};
use super::history::History;
use super::progress::last_day;
use super::sizing::{Peak, end_of};
use super::turn::{halving_at, limits};
use crate::engine::{Executor, Result, View};
use crate::jobs::gas;
use crate::jobs::needs::Proposed;
use crate::model::{Caller, HedgeTask, Job, JobRecord, JobTerms, Opening, Task};

/// Unless it is named, the budget is this many times the advised deposit, since a rally raises what is advised.
const BUDGET_FACTOR: i128 = 2;
/// Gas is allowed for this many transactions a day on average, and this many on the busiest.
const DAILY_TRANSACTIONS: u64 = 50;
const BUSIEST_DAY_TRANSACTIONS: u64 = 400;

/// The arguments of `keep_hedge`.
#[derive(Debug)]
pub struct HedgeArguments {
    /// The job whose terms these become, with its task.
    pub replaces: Option<(Job, HedgeTask)>,
    pub plan: PlanHedgeArgs,
    pub lowest_price: Price,
    pub horizon_days: Option<u16>,
    pub roll_cost_bps: u32,
    /// The wallet's futures trades, for the rolls behind the shorts that a new hedge takes over.
    pub past: Vec<PositionChange>,
    pub bitcoin: Option<BitcoinArguments>,
}

pub fn propose_hedge(executor: &Executor, view: &View, caller: &Caller, asked: &HedgeArguments) -> Result<Proposed> {
    let old = asked.replaces.as_ref();
    let replaces = old.map(|(job, _)| job.id);
    let since = old.map_or(view.time(), |(_, task)| task.terms.since);
    let request = asked.plan.request_at(since)?;
    let mut terms = terms_of(view, asked, &request, since)?;
    let mut notes = Vec::new();
    let opening = match old {
        Some((_, task)) => task.opening.clone(),
        None => opening(view, &request, &mut terms, &asked.past, &mut notes)?,
    };
    let uses_perpetual = terms.extension == Extension::Perp
        || opening.adopted.iter().any(|trade| trade.market == Market::Perps)
        || old.is_some_and(|(_, task)| task.uses_perpetual);
    let mut task = HedgeTask { terms, opening, uses_perpetual, bitcoin: None };

    let so_far = replaces.map(|id| executor.journal.job_record(id)).transpose()?.unwrap_or_default();
    let trades = History::of(executor, view, &task, replaces)?.trades;
    let exchange = view.portfolio.at_last_price();
    let halving_at = halving_at(executor, view, old.map(|(job, _)| job))?;
    let hedge = Hedge::new(&exchange, view.wallet(), &task.terms, &trades, &so_far.resting, halving_at)?;
    let stands = hedge.standing(&limits(view)?)?;
    let peak = Peak::of(view, &task.terms, &trades, &so_far.resting, halving_at)?;
    task.terms.budget = request.budget.map_or_else(|| usual_budget(view, &task, &so_far, &peak), Ok)?;
    let most_collateral = if executor.may_deposit(old.map_or(caller, |(job, _)| &job.caller))? {
        task.terms.budget.checked_sub(task.opening.balance)?.max(so_far.deposited)
    } else {
        Usdc::ZERO
    };
    let may_deposit = most_collateral.checked_sub(so_far.deposited)?;

    let ends = end_of(&task.terms, &stands);
    let days = ends.seconds_since(view.time()).div_ceil(DAY);
    let mut needs = peak.needs(view, &task.terms, uses_perpetual, may_deposit)?;
    needs.daily_gas = gas::needed_today(view, BUSIEST_DAY_TRANSACTIONS);
    let most_gas = gas::allowed_for(view, days * DAILY_TRANSACTIONS, so_far.gas);
    notes.extend(outlook(view, &task, &stands, may_deposit)?);
    let mut words = envelope(&task.terms)?;
    if let Some(asked) = &asked.bitcoin {
        let leg = bitcoin::propose(view, &task.terms, asked, &mut needs)?;
        task.bitcoin = Some(leg.envelope);
        words = format!("{words}; and {}", leg.words);
        notes.extend(leg.notes);
    }
    let terms = JobTerms { task: Task::Hedge(Box::new(task)), ends, most_collateral, most_gas };
    Ok(Proposed { replaces, terms, words, notes, needs })
}

/// New terms change the fleet from today on. The days before keep the one that mined them.
fn terms_of(view: &View, asked: &HedgeArguments, request: &Request, since: Timestamp) -> Result<Terms> {
    let old = asked.replaces.as_ref().map(|(_, task)| &task.terms);
    let today = Timestamp::new(view.time().get() - view.time().get() % DAY);
    if request.period.end() <= view.time() && old.is_none_or(|old| old.period != request.period) {
        let cause = format!("ends the period on {}, which is past.", last_day(request.period));
        return Err(ToolError::argument("endDate", cause, "Give a later one, or end the job with stop_job.").into());
    }
    let mut stages = old.map(|old| old.stages.clone()).unwrap_or_default();
    stages.retain(|stage| stage.from < today);
    let stage = Stage::of(request, asked.lowest_price)?;
    stages.push(if stages.is_empty() { stage } else { Stage { from: today, ..stage } });
    let terms = Terms {
        since,
        period: request.period,
        stages,
        horizon_days: asked.horizon_days,
        extension: request.extension.unwrap_or(Extension::Stack),
        lowest_price: asked.lowest_price,
        slippage_bps: request.slippage_bps,
        roll_cost_bps: asked.roll_cost_bps,
        rise: request.rise,
        budget: Usdc::ZERO,
        carried: old.map_or(Usdc::ZERO, |old| old.carried),
    };
    if old.is_none() && terms.target(terms.period)?.floor() == 0 {
        let cause = "comes to less than one contract, which is 1 PH/s for a day.";
        return Err(ToolError::argument("target", cause, "Hedge a longer period, or a larger share.").into());
    }
    Ok(terms)
}

/// Takes over the wallet's shorts, with what their rolls gained or lost.
fn opening(
    view: &View,
    request: &Request,
    terms: &mut Terms,
    past: &[PositionChange],
    notes: &mut Vec<String>,
) -> Result<Opening> {
    let wallet = view.wallet();
    let mut exchange = view.portfolio.at_last_price();
    exchange.vault.halted = false;
    let mut adopted = adoptable(&exchange, wallet, terms)?;
    // Whatever else the wallet does in the perpetual is its own affair, unless the hedge trades there.
    adopted
        .retain(|it| it.market != Market::Perps || it.quantity < Quantity::ZERO || terms.extension == Extension::Perp);
    if let Some(long) = adopted.iter().find(|trade| trade.quantity > Quantity::ZERO) {
        let size = wording::size(long.market.venue(), long.quantity);
        let cause = format!("The wallet is long {size} of {}, which the hedge's sales would close.", long.market);
        return Err(ToolError::new("wallet_is_long", cause, "Close it first, or hedge from another wallet.").into());
    }
    let mined: Vec<_> = past.iter().copied().filter(|change| change.block <= view.block()).collect();
    let carried = Carried::from_history(&mined, exchange.account(wallet))?;
    for trade in &adopted {
        let result = carried.result_in(trade.market);
        let share = Wide::of(result.unwrap_or_default()) * trade.quantity / view.held(trade.market);
        terms.carried = (share + terms.carried).get()?;
        notes.push(format!(
            "It takes over the wallet's short of {} in {}{}.",
            wording::size(trade.market.venue(), trade.quantity),
            trade.market,
            if result.is_some() { "" } else { ", at its entry price, since any rolls behind it cannot be read" }
        ));
    }
    let rest = |(market, position): (Market, hashpower_core::Position)| {
        let own = adopted.iter().find(|trade| trade.market == market).map(|trade| trade.quantity);
        Ok((market, position.quantity.checked_sub(own.unwrap_or_default())?))
    };
    let others = exchange.account(wallet).positions().map(rest).collect::<Result<_>>()?;

    // At the mid, where the hedge offers what the bids cannot take.
    let whole = Request {
        period: request.period.take(terms.horizon_days.unwrap_or(u16::MAX)),
        time_in_force: TimeInForce::Gtc,
        slippage_bps: 0,
        extension: Some(terms.extension),
        carried,
        halving: view.next_halving(),
        ..request.clone()
    };
    let planned_price = hedge::plan(&exchange, wallet, &whole).ok().and_then(|plan| plan.locked_price());
    Ok(Opening { adopted, others, balance: view.portfolio.balance(), planned_price })
}

/// What has been put in so far, and enough besides to bring the balance to a multiple of what is advised.
fn usual_budget(view: &View, task: &HedgeTask, so_far: &JobRecord, peak: &Peak) -> Result<Usdc> {
    let more = (Wide::of(peak.advised()) * BUDGET_FACTOR - view.portfolio.balance()).positive_part();
    Ok((more + task.opening.balance + so_far.deposited).get()?)
}

/// Its size and worst prices, as a clause.
fn envelope(terms: &Terms) -> Result<String> {
    let horizon = terms.horizon_days.map(|days| format!(", {days} days ahead at a time")).unwrap_or_default();
    let later_days = match terms.extension {
        Extension::Stack => "stacking later days on the last expiry",
        Extension::Perp => "selling what the futures cannot take on the perpetual",
    };
    Ok(format!(
        "keep {} PH/s-days of production from {} to {} hedged{horizon}, selling at {} or better and within {} bps of the \
         mid, {later_days}, and rolling for up to {} bps a month",
        terms.target(terms.period)?.floor(),
        terms.period.start.date(),
        last_day(terms.period),
        terms.lowest_price.dollars(),
        terms.slippage_bps,
        terms.roll_cost_bps,
    ))
}

/// What the owner should weigh before saying yes.
fn outlook(view: &View, task: &HedgeTask, stands: &Standing, may_deposit: Usdc) -> Result<Vec<String>> {
    let collateral = &stands.collateral;
    let mut notes = vec![format!(
        "All of it calls for {} of collateral today, which survives a rise to {}. A rally raises that, and the account can be \
         liquidated once no more may be deposited.",
        collateral.advised.dollars(),
        collateral.risen_index.dollars()
    )];
    let at_hand = view.portfolio.balance().checked_add(may_deposit.min(view.wallet_usdc()).max(Usdc::ZERO))?;
    if at_hand < collateral.advised {
        notes.push(format!(
            "The wallet and the budget come to {}, so it sells only what that backs.",
            at_hand.dollars()
        ));
    }
    let index = view.portfolio.at_last_price().index()?;
    if index < task.terms.lowest_price {
        notes.push(format!("Hashprice is {}, so it sells nothing until that rises.", index.dollars()));
    }
    if let Some(halving) = view.next_halving().filter(|halving| halving.at < task.terms.period.latest_expiry()) {
        notes.push(format!(
            "Days after the halving of about {} earn about half, so a contract sold at today's price hedges two of \
             them, at half that price. The roll across it, or the perpetual as it falls, then sells the other half, \
             even under the lowest price. Days still unsold by then may not reach that price, and an expiry just \
             after it hedges its earlier days by only half.",
            halving.at.date()
        ));
    }
    if stands.excess.get() > 0 {
        notes.push(format!("It first buys back {} that these terms leave no production for.", stands.excess));
    }
    let gain_if_halved = (Wide::of(stands.open.checked_add(stands.missing)?.value(index)?) / 2_i128).get()?;
    if view.exchange().largest_safe_gain()?.is_some_and(|safe| safe < gain_if_halved) {
        notes.push(format!(
            "The insurance fund holds {}, less than the {} that it would gain if hashprice halved, so rolls and \
             settlements may have to wait for it.",
            view.exchange().insurance_fund().dollars(),
            gain_if_halved.dollars()
        ));
    }
    Ok(notes)
}
