//! What a job needs of the policy, and the plan that starts it.

use hashpower_core::{DAY, Timestamp, Usdc, Venue, Wide, decimal};
use hashpower_hyperliquid::Cushion;
use hashpower_mcp::ToolError;
use serde_json::json;

use super::standing::DEPOSIT_PARTS;
use crate::engine::{Executor, Refusal, Result, View};
use crate::model::{
    Agent, AnyVenue, CONFIRMATION_TIME, Caller, JobChange, JobId, JobTerms, Plan, Step, Task, Wei, utc,
};
use crate::policy::{Limit, Policy};

/// Prices move, so a line asks for this much of what is needed today.
const ASKED_PERCENT: i128 = 125;
/// Where the policy sets nothing and any value would do, the template's is asked for.
const USUAL_DISTANCE_BPS: u32 = 2_000;
const USUAL_SLIPPAGE_BPS: u32 = 100;
const USUAL_BASIS_BPS: u32 = 1_000;
const USUAL_GAS_PRICE: Wei = Wei::from_gwei(5);

/// A job as a tool would have it.
#[derive(Debug)]
pub struct Proposed {
    pub replaces: Option<JobId>,
    pub terms: JobTerms,
    /// Its size and worst price, as a clause that begins with a verb.
    pub words: String,
    /// What else the owner should weigh, in sentences.
    pub notes: Vec<String>,
    pub needs: Needs,
}

/// The least limits within which a job can finish.
#[derive(Debug, Clone, Default)]
pub struct Needs {
    /// Where it adds risk. If nowhere, it needs no limit on trading.
    pub venues: Vec<Venue>,
    pub order: Usdc,
    pub daily: Usdc,
    pub position: Usdc,
    pub daily_loss: Usdc,
    /// For itself, without the margin guard's share.
    pub daily_deposit: Usdc,
    pub orders_per_minute: u32,
    pub slippage_bps: u32,
    pub basis_bps: u32,
    pub daily_gas: Wei,
    pub bitcoin: Option<BitcoinNeeds>,
}

/// The same on Hyperliquid, whose limits on size are its own.
#[derive(Debug, Clone, Copy)]
pub struct BitcoinNeeds {
    pub order: Usdc,
    pub daily: Usdc,
    pub position: Usdc,
}

/// One line of `policy.toml`.
struct Line {
    text: String,
    /// Whether the policy in force allows enough already.
    is_met: bool,
}

/// The plan of one step that starts a job. It is refused if the policy would keep the job from finishing.
pub fn plan_start(executor: &Executor, view: &View, caller: &Caller, proposed: Proposed) -> Result<Plan> {
    let Proposed { replaces, terms, words, notes, needs } = proposed;
    if let Some(problem) = executor.policy()?.unreadable {
        return Err(Refusal::PolicyUnreadable(problem).into());
    }
    let runs_as = replaces.map(|id| executor.job_of(caller, id)).transpose()?.map_or(caller.clone(), |job| job.caller);
    let agent = executor.agent(&runs_as)?;
    let scope = agent.as_ref().map(|agent| &agent.scope);
    if let Some(venue) = needs.venues.iter().find(|venue| scope.is_some_and(|it| !it.venues.contains(venue))) {
        return Err(Refusal::VenueNotAllowed(*venue).into());
    }
    if needs.bitcoin.is_some() && scope.is_some_and(|scope| !scope.on_hyperliquid) {
        return Err(Refusal::HyperliquidNotAllowed.into());
    }
    // The policy's expiry is held against whichever clock is ahead.
    let lead = executor.later_time(view).seconds_since(view.time());
    let last_use = Timestamp::new(terms.ends.get().saturating_add(lead).saturating_add(CONFIRMATION_TIME.as_secs()));
    let lines = needs.lines(view.policy(), last_use)?;
    let policy_lines: Vec<String> = lines.iter().map(|line| line.text.clone()).collect();
    let missing: Vec<String> = lines.into_iter().filter(|line| !line.is_met).map(|line| line.text).collect();
    if !missing.is_empty() {
        let cause = format!("The policy would keep this job from finishing. It needs: {}.", missing.join("; "));
        let fix = "The owner must put those lines in policy.toml. Then send it under a new requestId.";
        let error = ToolError::new("policy_too_narrow", cause, fix);
        return Err(error
            .with_detail("policyLines", json!(policy_lines))
            .with_detail("missing", json!(missing))
            .into());
    }

    let collateral = match terms.most_collateral {
        Usdc::ZERO => "nothing".to_owned(),
        most => format!("up to {}", most.dollars_rounded_up()),
    };
    let outlived = agent.filter(|agent| agent.scope.expires.get() < terms.ends.get().saturating_sub(lead));
    let until = match &outlived {
        Some(Agent { name, scope, .. }) => format!(
            "{}, when the token of agent {name} expires, or if that is extended until {}",
            utc(scope.expires),
            utc(terms.ends)
        ),
        None => utc(terms.ends),
    };
    let token_note = outlived.map(|agent| token_warning(&agent, &terms));
    let words = format!(
        "{words}, until {until}, depositing {collateral} and spending up to {} ETH on gas",
        terms.most_gas.eth()
    );
    let change = JobChange { replaces, terms, words, policy_lines };
    let mut plan = Plan { steps: vec![Step::Job(Box::new(change))], ..Plan::default() };
    plan.add_notes(notes);
    plan.add_notes(replaces.map(|id| format!("These become the terms of job {id}, and what it has traded counts.")));
    plan.add_notes(["The watcher sends its orders without asking again.".to_owned()]);
    plan.add_notes(token_note);
    Ok(plan)
}

/// What follows when an agent's token ends before its job does, and how the owner prevents that.
pub(super) fn token_warning(agent: &Agent, terms: &JobTerms) -> String {
    let left = match terms.task {
        Task::Order(_) => "its orders are cancelled",
        Task::Hedge(_) => "its shorts stay, and nobody rolls, buys back or tops up any of them",
    };
    let day_after = Timestamp::new(terms.ends.get().saturating_add(DAY)).date();
    format!(
        "When the token ends, so does the job: {left}. To prevent that, run `hashpower-executor agent set {} --expires \
         {day_after}`.",
        agent.name
    )
}

/// The policy as it will be once the owner has added the lines that any job needs.
pub(super) fn policy_to_be(policy: &Policy) -> Policy {
    Policy {
        min_liquidation_distance_bps: policy.min_liquidation_distance_bps.or(Some(USUAL_DISTANCE_BPS)),
        max_slippage_bps: policy.max_slippage_bps.or(Some(USUAL_SLIPPAGE_BPS)),
        max_futures_basis_bps: policy.max_futures_basis_bps.or(Some(USUAL_BASIS_BPS)),
        ..policy.clone()
    }
}

impl Needs {
    fn lines(&self, policy: &Policy, last_use: Timestamp) -> Result<Vec<Line>> {
        // New risk ends a day before the policy does. The line names the first midnight that is late enough.
        let least_expiry = last_use.get().saturating_add(DAY);
        let expires = utc(Timestamp::new(least_expiry.div_ceil(DAY).saturating_mul(DAY)));
        let mut lines = vec![line(Limit::Expires, expires, policy.expires.is_some_and(|it| it.get() >= least_expiry))];
        if !self.venues.is_empty() {
            lines.extend(self.trading_lines(policy)?);
        }
        lines.extend(self.bitcoin.map(|needs| needs.lines(policy)).transpose()?.into_iter().flatten());
        if !self.daily_deposit.is_zero() {
            let parts = if policy.margin_guard { DEPOSIT_PARTS } else { 1 };
            let least = (Wide::of(self.daily_deposit) * parts).get()?;
            lines.push(amount(Limit::MaxDailyDepositUsdc, least, policy.caps.daily_deposit)?);
        }
        let gas_price = policy.max_gas_price;
        lines.push(line(Limit::MaxGasGwei, gas_price.unwrap_or(USUAL_GAS_PRICE).gwei(), gas_price.is_some()));
        lines.push(line(Limit::MaxDailyGasEth, self.daily_gas.eth(), policy.max_daily_gas >= Some(self.daily_gas)));
        Ok(lines)
    }

    fn trading_lines(&self, policy: &Policy) -> Result<Vec<Line>> {
        // The line replaces the policy's own, so it keeps what that allows.
        let is_named = |venue: &Venue| self.venues.contains(venue) || policy.venues.contains(venue);
        let venues: Vec<Venue> = Venue::ALL.into_iter().filter(is_named).collect();
        let venues = AnyVenue::names(&venues, policy.hyperliquid.is_allowed || self.bitcoin.is_some());
        let are_allowed = self.venues.iter().all(|it| policy.venues.contains(it))
            && (policy.hyperliquid.is_allowed || self.bitcoin.is_none());
        let least_order = policy.min_order.filter(|least| *least <= self.order);
        let distance = policy.min_liquidation_distance_bps;
        let mut lines = vec![
            line(Limit::Venues, format!("{venues:?}"), are_allowed),
            amount(Limit::MaxOrderUsdc, self.order, policy.caps.order)?,
            line(Limit::MinOrderUsdc, plain(least_order.unwrap_or(Usdc::DOLLAR)), least_order.is_some()),
            amount(Limit::MaxDailyUsdc, self.daily, policy.caps.daily)?,
            amount(Limit::MaxPositionUsdc, self.position, policy.caps.position)?,
            amount(Limit::MaxDailyLossUsdc, self.daily_loss, policy.max_daily_loss)?,
            count(Limit::MaxOrdersPerMinute, self.orders_per_minute, 1, policy.caps.orders_per_minute),
            line(Limit::MinLiquidationDistanceBps, distance.unwrap_or(USUAL_DISTANCE_BPS), distance.is_some()),
            count(Limit::MaxSlippageBps, self.slippage_bps, USUAL_SLIPPAGE_BPS, policy.max_slippage_bps),
        ];
        if self.venues.contains(&Venue::Futures) {
            lines.push(count(Limit::MaxFuturesBasisBps, self.basis_bps, USUAL_BASIS_BPS, policy.max_futures_basis_bps));
        }
        Ok(lines)
    }
}

impl BitcoinNeeds {
    fn lines(self, policy: &Policy) -> Result<[Line; 4]> {
        let set = policy.hyperliquid;
        Ok([
            amount(Limit::HyperliquidMaxOrderUsdc, self.order, set.max_order)?,
            amount(Limit::HyperliquidMaxDailyUsdc, self.daily, set.max_daily)?,
            amount(Limit::HyperliquidMaxPositionUsdc, self.position, set.max_position)?,
            count(Limit::HyperliquidMaxLeverage, 0, Cushion::USUAL.leverage, set.max_leverage.filter(|most| *most > 0)),
        ])
    }
}

fn line(limit: Limit, value: impl std::fmt::Display, is_met: bool) -> Line {
    Line { text: format!("{limit} = {value}"), is_met }
}

/// Asks for whole dollars, with room for prices to move.
fn amount(limit: Limit, least: Usdc, set: Option<Usdc>) -> Result<Line> {
    let asked = (Wide::of(least) * ASKED_PERCENT / 100_i128).div_ceil(Usdc::DOLLAR) * Usdc::DOLLAR;
    Ok(line(limit, plain(asked.get()?), set >= Some(least)))
}

/// With no `least`, any value will do, and the one that is set is kept.
fn count(limit: Limit, least: u32, usual: u32, set: Option<u32>) -> Line {
    line(limit, if least == 0 { set.unwrap_or(usual) } else { least }, set >= Some(least))
}

fn plain(amount: Usdc) -> String {
    decimal::format(amount, Usdc::DECIMALS)
}
