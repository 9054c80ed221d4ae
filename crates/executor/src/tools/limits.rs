//! `get_limits`.

use std::collections::BTreeMap;
use std::fmt;

use hashpower_core::{Expiry, Price, Usdc, Venue, decimal};
use hashpower_mcp::args::NoArgs;
use hashpower_mcp::tools::Report;
use hashpower_mcp::{Context, ToolResult};
use schemars::JsonSchema;
use serde::Serialize;

use super::Session;
use crate::agents::Scope;
use crate::caller::Caller;
use crate::clock::{now_ms, utc};
use crate::engine::{Books, Executor, View};
use crate::policy::assessment::gross_position;
use crate::policy::{Caps, Usage};
use crate::sender::GWEI;
use crate::triggers::{self, Leg, Trigger};
use crate::watcher::Pulse;

/// Every figure is in the policy file's units: plain USDC, ETH, gwei and basis points.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Limits {
    wallet: String,
    stopped: bool,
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
    venues: Vec<Venue>,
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
    /// The leg that is closing the position.
    fired: Option<Leg>,
}

pub async fn get_limits(cx: &Context, _: NoArgs) -> ToolResult<Limits> {
    let Session { executor, caller } = Session::of(cx)?;
    Limits::of(executor, cx, &executor.view(cx, &Books::None).await?, caller).await
}

impl Limits {
    /// Its warnings go to `cx`.
    pub async fn of(executor: &Executor, cx: &Context, view: &View, caller: &Caller) -> ToolResult<Self> {
        executor.audit(view).await?;
        let (rules, usage, pulse) = (executor.rules()?, executor.usage(view, None)?, Pulse::read(executor)?);
        let policy = &rules.policy;
        let position = gross_position(&view.portfolio.at_last_price(), view.wallet(), [].iter()).ok();
        let mut budgets = spending(&policy.caps, &usage, position);
        let (most_gas, gas) =
            (policy.max_daily_gas_wei.map(u128::cast_signed), i128::from(usage.gas_gwei) * GWEI.cast_signed());
        budgets.insert("max_daily_gas_eth", Budget::new(most_gas, gas, 18));
        match executor.daily_loss(view)? {
            Some(loss) => {
                drop(budgets.insert("max_daily_loss_usdc", Budget::usdc(policy.max_daily_loss, loss.max(Usdc::ZERO))))
            }
            None => cx.warn("The oracle gives no price, so the day's loss is not known and no order can be placed."),
        }

        let triggers = triggers::all(executor.journal(), view.ledger)?;
        let is_visible = |trigger: &&Trigger| caller.confinement().is_none_or(|agent| *agent == trigger.owner);
        let is_watcher_wanted = pulse.alive_ms > 0 || !triggers.is_empty() || policy.margin_guard;
        let winding_down = policy.winds_down_at().is_none_or(|start| view.time().max(now_ms() / 1000) >= start);
        let warnings = [
            view.low_gas_warning(),
            rules.unreadable.as_ref().map(|problem| format!("No new risk passes until this is corrected: {problem}")),
            winding_down
                .then(|| "The policy is at or near its expiry: only cancels, exits and withdrawals pass.".to_owned()),
            pulse
                .problem()
                .filter(|_| is_watcher_wanted)
                .map(|problem| format!("{problem} Triggers and the guard are off.")),
        ];
        warnings.into_iter().flatten().for_each(|warning| cx.warn(warning));

        let agent = executor.agent(caller)?.map(|agent| {
            let Scope { venues, actions, hours, expires, heartbeat_seconds, caps } = agent.scope;
            let mut budgets = spending(&caps, &executor.usage(view, Some(caller))?, position);
            budgets.retain(|_, budget| budget.limit.is_some());
            let (hours_utc, expires) = (hours.map(String::from), utc(expires));
            let max_order_usdc = caps.order.map(|most| decimal::format(most, Usdc::DECIMALS));
            ToolResult::Ok(AgentLimits {
                name: agent.name,
                venues,
                actions,
                hours_utc,
                expires,
                heartbeat_seconds,
                max_order_usdc,
                budgets,
            })
        });
        Ok(Self {
            wallet: view.wallet().to_string(),
            stopped: executor.is_stopped(caller)?,
            expires: policy.expires.map(utc),
            policy: policy.entries().into(),
            policy_error: rules.unreadable,
            budgets,
            agent: agent.transpose()?,
            eth: decimal::format(view.portfolio.funds.eth, 18),
            low_gas: view.low_gas_warning().is_some(),
            pending_transactions: view.pending.len(),
            watcher: WatcherState { running: pulse.problem().is_none(), problem: pulse.problem() },
            triggers: triggers.iter().filter(is_visible).map(TriggerState::from).collect(),
        })
    }
}

impl Report for Limits {
    fn summary(&self) -> String {
        if self.stopped {
            return "Trading is stopped: only cancels pass until the owner resumes it.".to_owned();
        }
        let left = |name| Usdc::new(self.budgets.get(name).map_or(0, |budget: &Budget| budget.units_left)).dollars();
        let (daily, position, deposits) =
            (left("max_daily_usdc"), left("max_position_usdc"), left("max_daily_deposit_usdc"));
        format!("The policy leaves {daily} of daily notional, {position} of position and {deposits} of deposits.")
    }
}

fn spending(caps: &Caps, usage: &Usage, position: Option<Usdc>) -> BTreeMap<&'static str, Budget> {
    let orders = Budget::new(caps.orders_per_minute.map(i128::from), usage.orders_this_minute.into(), 0);
    let budgets = [
        ("max_daily_usdc", Budget::usdc(caps.daily, usage.notional)),
        ("max_daily_deposit_usdc", Budget::usdc(caps.daily_deposit, usage.deposited)),
        ("max_orders_per_minute", orders),
    ];
    budgets.into_iter().chain(position.map(|gross| ("max_position_usdc", Budget::usdc(caps.position, gross)))).collect()
}

impl Budget {
    fn new(limit: Option<i128>, used: i128, decimals: u8) -> Self {
        let text = |figure: i128| decimal::format(figure, decimals);
        let units_left = limit.unwrap_or(0).saturating_sub(used).max(0);
        Self { limit: limit.map(text), used: text(used), left: text(units_left), units_left }
    }

    fn usdc(limit: Option<Usdc>, used: Usdc) -> Self {
        Self::new(limit.map(|limit| limit.get()), used.get(), Usdc::DECIMALS)
    }
}

impl From<&Trigger> for TriggerState {
    fn from(trigger: &Trigger) -> Self {
        let level = |wanted| trigger.levels.iter().find(|(leg, _)| *leg == wanted).map(|(_, level)| *level);
        Self {
            venue: trigger.market.venue(),
            expiration_at: trigger.market.expiry(),
            take_profit: level(Leg::TakeProfit),
            stop_loss: level(Leg::StopLoss),
            fired: trigger.fired,
        }
    }
}

impl fmt::Display for TriggerState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.venue)?;
        self.expiration_at.iter().try_for_each(|expiry| write!(f, " {expiry}"))?;
        for (leg, level) in [(Leg::TakeProfit, self.take_profit), (Leg::StopLoss, self.stop_loss)] {
            level.iter().try_for_each(|level| write!(f, ", {leg} at {}", level.dollars()))?;
        }
        self.fired.iter().try_for_each(|_| f.write_str(", fired and closing"))
    }
}
