//! `get_limits`.

use std::collections::BTreeMap;
use std::fmt;

use hashpower_core::exposure::gross_position;
use hashpower_core::{Expiry, Market, Price, Usdc, Venue, decimal};
use hashpower_mcp::args::NoArgs;
use hashpower_mcp::tools::{Fields, Report};
use hashpower_mcp::{Context, ToolResult};
use schemars::JsonSchema;
use serde::Serialize;

use super::hyperliquid_state::HyperliquidState;
use super::session::Session;
use crate::engine::{Books, Executor, Result, View};
use crate::hyperliquid;
use crate::model::{AgentScope, AnyVenue, Caller, Caps, Lane, Level, Trigger, TriggerKind, Wei, utc};
use crate::policy::{Limit, Policy, Usage};

/// Every figure is in the policy file's units: plain USDC, ETH, gwei and basis points.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Limits {
    wallet: String,
    stopped: bool,
    #[serde(skip)]
    is_journal_behind: bool,
    policy_error: Option<String>,
    pub expires: Option<String>,
    policy: BTreeMap<&'static str, Option<String>>,
    pub budgets: BTreeMap<&'static str, Budget>,
    agent: Option<AgentLimits>,
    eth: String,
    low_gas: bool,
    pending_transactions: usize,
    watcher: WatcherState,
    pub triggers: Vec<TriggerState>,
    /// Absent unless it is in use and could be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hyperliquid: Option<HyperliquidState>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Budget {
    pub limit: Option<String>,
    pub used: String,
    pub left: String,
    #[serde(skip)]
    units_left: i128,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AgentLimits {
    name: String,
    venues: Vec<String>,
    actions: Vec<String>,
    hours_utc: Option<String>,
    expires: String,
    heartbeat_seconds: u32,
    max_order_usdc: Option<String>,
    budgets: BTreeMap<&'static str, Budget>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct WatcherState {
    running: bool,
    problem: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TriggerState {
    venue: Venue,
    expiration_at: Option<Expiry>,
    take_profit: Option<Price>,
    stop_loss: Option<Price>,
    /// Absent where the leg closes everything.
    #[serde(skip_serializing_if = "Option::is_none")]
    take_profit_fraction_bps: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stop_loss_fraction_bps: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trailing_bps: Option<u32>,
    /// The mark that the stop trails.
    #[serde(skip_serializing_if = "Option::is_none")]
    best_mark: Option<Price>,
    #[serde(skip)]
    levels: Vec<(TriggerKind, Level)>,
    /// The leg that is closing the position.
    fired: Option<TriggerKind>,
}

pub async fn get_limits(cx: &Context, _: NoArgs) -> ToolResult<Limits> {
    let Session { executor, caller } = Session::of(cx)?;
    Ok(Limits::of(executor, cx, &executor.view(Books::None).await?, caller).await?)
}

impl Limits {
    /// Its warnings go to `cx`.
    pub async fn of(executor: &Executor, cx: &Context, view: &View, caller: &Caller) -> Result<Self> {
        executor.audit(view).await?;
        let in_force = &view.in_force;
        let policy = &in_force.policy;
        let usage = executor.usage(view, None)?;
        let position = gross_position(&view.portfolio.at_last_price(), view.wallet(), &[], &[]).ok();
        let mut budgets = spending(&policy.caps, &usage, position);
        budgets.insert(Limit::MaxDailyGasEth.name(), Budget::eth(policy.max_daily_gas, usage.gas));
        let hyperliquid =
            on_hyperliquid(executor, cx, view.policy(), caller, &mut budgets).await.unwrap_or_else(|error| {
                cx.warn(format!(
                    "Hyperliquid could not be read, so the day's loss has its last known part. {}",
                    error.cause()
                ));
                None
            });
        match executor.daily_loss(view)? {
            Some(loss) => {
                drop(budgets.insert(Limit::MaxDailyLossUsdc.name(), Budget::usdc(policy.max_daily_loss, loss)))
            }
            None => cx.warn("The oracle gives no price, so the day's loss is not known and no order can be placed."),
        }

        let watcher = executor.watcher_status()?;
        let low_gas = view.low_gas_warning(view.gas_price());
        let is_winding_down = policy.winds_down_at().is_none_or(|start| executor.later_time(view) >= start);
        let has_stopped_watching = watcher.problem().filter(|_| watcher.has_ever_run());
        let warnings = [
            executor.journal_behind()?,
            executor.watcher_handicap()?,
            low_gas.clone(),
            in_force
                .unreadable
                .as_ref()
                .map(|problem| format!("No new risk passes until this is corrected: {problem}")),
            is_winding_down
                .then(|| "The policy is at or near its expiry: only cancels, exits and withdrawals pass.".to_owned()),
            executor.unwatched()?.or(has_stopped_watching),
        ];
        warnings.into_iter().flatten().for_each(|warning| cx.warn(warning));

        let is_visible = |trigger: &&Trigger| caller.confinement().is_none_or(|agent| *agent == trigger.owner);
        let agent = executor.agent(caller)?.map(|agent| {
            let AgentScope { venues, on_hyperliquid, actions, hours, expires, heartbeat_seconds, caps } = agent.scope;
            let mut budgets = spending(&caps, &executor.usage(view, Some(caller))?, position);
            budgets.retain(|_, budget| budget.limit.is_some());
            Result::Ok(AgentLimits {
                name: agent.name,
                venues: AnyVenue::names(&venues, on_hyperliquid),
                actions,
                hours_utc: hours.map(|hours| hours.to_string()),
                expires: utc(expires),
                heartbeat_seconds,
                max_order_usdc: caps.order.map(|most| decimal::format(most, Usdc::DECIMALS)),
                budgets,
            })
        });
        Ok(Self {
            wallet: view.wallet().to_string(),
            stopped: executor.is_stopped(caller)?,
            is_journal_behind: executor.journal.missing_transactions()?.is_some(),
            expires: policy.expires.map(utc),
            policy: policy.entries_in_use().into_iter().collect(),
            policy_error: in_force.unreadable.clone(),
            budgets,
            hyperliquid,
            agent: agent.transpose()?,
            eth: view.wallet_eth().eth(),
            low_gas: low_gas.is_some(),
            pending_transactions: view.pending.len(),
            watcher: WatcherState { running: watcher.problem().is_none(), problem: watcher.problem() },
            triggers: executor
                .journal
                .triggers(view.ledger)?
                .iter()
                .filter(is_visible)
                .map(TriggerState::from)
                .collect(),
        })
    }
}

impl Report for Limits {
    const BRIEF: Option<fn(&mut Fields)> = Some(|limits| {
        limits.within("policy", |policy| {
            policy.omit(&["expires", "extra_exit_gas_eth", "max_gas_gwei", "max_exit_gas_gwei", "webhook_url"]);
            policy.omit_if("null", &["expires", "webhook_url"]);
            policy.omit_if("0", &["heartbeat_seconds"]);
        });
        limits.omit_if("false", &["stopped", "lowGas"]);
        limits.omit_if("null", &["policyError", "agent"]);
        limits.omit_if("0", &["pendingTransactions"]);
        limits.omit_if("[]", &["triggers"]);
    });

    /// A budget gives its own limit.
    fn abridged(mut self) -> Self {
        self.policy.retain(|name, _| !self.budgets.contains_key(name));
        self
    }

    fn summary(&self) -> String {
        if self.stopped {
            return "Trading is stopped: only cancels pass until the owner resumes it.".to_owned();
        }
        if self.is_journal_behind {
            return "The journal is older than the chain: only cancels pass until the owner resumes.".to_owned();
        }
        let left = |limit: Limit| {
            let own = self.agent.as_ref().and_then(|agent| agent.budgets.get(limit.name()));
            let least = self.budgets.get(limit.name()).into_iter().chain(own).map(|budget| budget.units_left).min();
            least.map_or_else(|| "an unknown amount".to_owned(), |units| Usdc::new(units).dollars_rounded_down())
        };
        let subject =
            if self.agent.is_some() { "The policy and this agent's scope leave" } else { "The policy leaves" };
        let [daily, position, deposits] =
            [Limit::MaxDailyUsdc, Limit::MaxPositionUsdc, Limit::MaxDailyDepositUsdc].map(left);
        format!("{subject} {daily} of daily notional, {position} of position and {deposits} of deposits.")
    }
}

/// Adds its budgets, if it is in use.
async fn on_hyperliquid(
    executor: &Executor,
    cx: &Context,
    policy: &Policy,
    caller: &Caller,
    budgets: &mut BTreeMap<&'static str, Budget>,
) -> Result<Option<HyperliquidState>> {
    if executor.link_in_use(policy)?.is_none() {
        if policy.hyperliquid.is_allowed {
            cx.warn("The policy allows Hyperliquid, but the owner has not run `hashpower-executor hyperliquid init`.");
        }
        return Ok(None);
    }
    let reading = hyperliquid::read(executor, Lane::Ordinary).await?;
    reading.require_history()?;
    let limits = policy.hyperliquid;
    let daily = Budget::usdc(limits.max_daily, reading.usage(executor, None)?.notional);
    budgets.insert(Limit::HyperliquidMaxDailyUsdc.name(), daily);
    budgets
        .insert(Limit::HyperliquidMaxPositionUsdc.name(), Budget::usdc(limits.max_position, reading.gross_position()?));
    HyperliquidState::of(executor, cx, &reading, caller).await.map(Some)
}

fn spending(caps: &Caps, usage: &Usage, position: Option<Usdc>) -> BTreeMap<&'static str, Budget> {
    let orders = Budget::new(caps.orders_per_minute.map(i128::from), usage.orders_this_minute.count().into(), 0);
    let budgets = [
        (Limit::MaxDailyUsdc.name(), Budget::usdc(caps.daily, usage.notional)),
        (Limit::MaxDailyDepositUsdc.name(), Budget::usdc(caps.daily_deposit, usage.deposited)),
        (Limit::MaxOrdersPerMinute.name(), orders),
    ];
    budgets
        .into_iter()
        .chain(position.map(|gross| (Limit::MaxPositionUsdc.name(), Budget::usdc(caps.position, gross))))
        .collect()
}

impl Budget {
    fn new(limit: Option<i128>, used: i128, decimals: u8) -> Self {
        let text = |figure: i128| decimal::format(figure, decimals);
        let units_left = limit.unwrap_or(0).saturating_sub(used).max(0);
        Self { limit: limit.map(text), used: text(used), left: text(units_left), units_left }
    }

    fn eth(limit: Option<Wei>, used: Wei) -> Self {
        let units = |amount: Wei| amount.get().try_into().unwrap_or(i128::MAX);
        Self::new(limit.map(units), units(used), 18)
    }

    fn usdc(limit: Option<Usdc>, used: Usdc) -> Self {
        Self::new(limit.map(|limit| limit.get()), used.get(), Usdc::DECIMALS)
    }
}

impl From<&Trigger> for TriggerState {
    fn from(trigger: &Trigger) -> Self {
        let level = |wanted| trigger.levels.iter().find(|(leg, _)| *leg == wanted).map(|(_, level)| *level);
        let fraction = |leg| level(leg).filter(|level| level.is_partial()).map(|level| level.fraction_bps);
        let trail = level(TriggerKind::StopLoss).and_then(|level| level.trail);
        Self {
            venue: trigger.market.venue(),
            expiration_at: trigger.market.expiry(),
            take_profit: level(TriggerKind::TakeProfit).map(|level| level.price),
            stop_loss: level(TriggerKind::StopLoss).map(|level| level.price),
            take_profit_fraction_bps: fraction(TriggerKind::TakeProfit),
            stop_loss_fraction_bps: fraction(TriggerKind::StopLoss),
            trailing_bps: trail.map(|trail| trail.distance_bps),
            best_mark: trail.map(|trail| trail.best),
            levels: trigger.levels.clone(),
            fired: trigger.fired,
        }
    }
}

impl fmt::Display for TriggerState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.expiration_at.map_or(Market::Perps, Market::Futures))?;
        for (leg, level) in &self.levels {
            write!(f, ", {leg} at {level}")?;
            if level.is_partial() {
                write!(f, " for {} of it", level.share_in_words())?;
            }
        }
        self.fired.iter().try_for_each(|_| f.write_str(", fired and closing"))
    }
}
