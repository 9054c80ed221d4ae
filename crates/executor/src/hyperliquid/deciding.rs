//! The checks made just before each signature. They judge all the steps that remain, not only the next.

use hashpower_core::exposure::Purpose;
use hashpower_hyperliquid::{CoinPrice, Oid, Tif};
use hashpower_mcp::ToolError;

use super::api_wallet;
use super::errors::refused;
use super::reading::{OpenOrder, Reading};
use crate::engine::{Error, Executor, Refusal, Result, check_may_add_risk, refuse_if_any};
use crate::model::{
    Agent, BitcoinOrder, BitcoinOrderKind, Caller, HyperliquidStep, Plan, Request, Step, TriggerKind, as_price,
};
use crate::policy::{Usage, judge_bitcoin_scope};

/// The next step as it should be signed now.
#[derive(Debug)]
pub(super) struct NextStep {
    /// Its index in the plan, after skipping steps that have nothing left to do.
    pub index: usize,
    pub step: HyperliquidStep,
    /// Whether it, or a step after it, does.
    pub adds_risk: bool,
}

/// `None` if no step from `first` on has anything left to do.
pub(super) async fn decide(
    executor: &Executor,
    reading: &Reading,
    request: &Request,
    plan: &Plan,
    first: usize,
) -> Result<Option<NextStep>> {
    executor.check_caller(request)?;
    let agent = executor.agent(&request.caller)?;
    let planned = plan.steps.iter().enumerate().skip(first);
    let remaining: Vec<_> =
        planned.filter_map(|(index, step)| Some((index, adapted(reading, plan, step.on_hyperliquid()?)?))).collect();
    for (_, step) in &remaining {
        if let Some(agent) = &agent {
            check_agent(reading, agent, step)?;
        }
        if let Some(order) = step.order() {
            check_order(executor, reading, agent.as_ref(), order).await?;
        }
    }
    let Some((index, step)) = remaining.into_iter().next() else {
        return if plan.closes { check_nothing_to_close(reading).map(|()| None) } else { Ok(None) };
    };
    let adds_risk = adds_risk(plan);
    api_wallet::check(executor, reading, adds_risk).await?;
    Ok(Some(NextStep { index, step, adds_risk }))
}

pub(super) fn adds_risk(plan: &Plan) -> bool {
    plan.steps
        .iter()
        .filter_map(Step::on_hyperliquid)
        .filter_map(HyperliquidStep::order)
        .any(|order| !order.reduce_only)
}

/// A step shrinks with the account, and never grows or moves in price. `None` if nothing is left of it.
fn adapted(reading: &Reading, plan: &Plan, step: &HyperliquidStep) -> Option<HyperliquidStep> {
    let still_open = |ids: &[Oid]| {
        let open: Vec<_> = reading.orders.iter().map(OpenOrder::id).filter(|id| ids.contains(id)).collect();
        (!open.is_empty()).then_some(open)
    };
    match step {
        HyperliquidStep::Cancel(ids) => still_open(ids).map(HyperliquidStep::Cancel),
        HyperliquidStep::RemoveStops(ids) => still_open(ids).map(HyperliquidStep::RemoveStops),
        HyperliquidStep::Order(order) if plan.closes => {
            let size = order.size.min(reading.reducible(order.side));
            (!size.is_zero()).then_some(HyperliquidStep::Order(BitcoinOrder { size, ..*order }))
        }
        HyperliquidStep::Order(_) | HyperliquidStep::Leverage(_) => Some(step.clone()),
    }
}

/// A close must not be called done while an order that could leave a position is out of sight.
fn check_nothing_to_close(reading: &Reading) -> Result<()> {
    reading.require_history()?;
    if reading.in_flight(None).next().is_some() { Err(Error::OrderInFlight) } else { Ok(()) }
}

/// An agent needs leave for the venue, and may cancel, cross or replace only its own orders.
fn check_agent(reading: &Reading, agent: &Agent, step: &HyperliquidStep) -> Result<()> {
    if !agent.scope.on_hyperliquid && !matches!(step, HyperliquidStep::Cancel(_)) {
        return Err(Refusal::HyperliquidNotAllowed.into());
    }
    let is_touched = |open: &OpenOrder| match step.order() {
        Some(order) if order.stop().is_some() => open.stop().is_some(),
        // The venue cancels a resting order that the same account would trade with.
        Some(order) => {
            !open.order.is_trigger && open.order.side != order.side && order.side.accepts(order.price, open.order.price)
        }
        None => step.cancels().contains(&open.id()),
    };
    let caller = Caller::Agent(agent.name.clone());
    match reading.orders.iter().find(|open| open.owner != caller && is_touched(open)) {
        Some(open) => Err(Refusal::AnothersOnHyperliquid(open.id()).into()),
        None => Ok(()),
    }
}

async fn check_order(
    executor: &Executor,
    reading: &Reading,
    agent: Option<&Agent>,
    order: &BitcoinOrder,
) -> Result<()> {
    let tif = match order.kind {
        BitcoinOrderKind::Stop { leg, level } => return check_stop(reading, order, leg, level),
        BitcoinOrderKind::Limit(tif) => tif,
    };
    let best = reading.book.as_ref().and_then(|book| book.best(order.side.opposite()));
    if let Some(best) = best.filter(|best| tif == Tif::Alo && order.side.accepts(order.price, *best)) {
        return Err(Refusal::WouldTake(as_price(best)).into());
    }
    if !order.reduce_only {
        return check_new_risk(executor, reading, agent, order).await;
    }
    if order.size > reading.reducible(order.side) {
        return Err(Refusal::NotReducing.into());
    }
    refuse_if_any(Purpose::Exit, Vec::from_iter(reading.policy().judge_bitcoin_price(&reading.market, order)?))
}

fn check_stop(reading: &Reading, order: &BitcoinOrder, leg: TriggerKind, level: CoinPrice) -> Result<()> {
    if reading.reducible(order.side).is_zero() {
        let cause = format!("The Hyperliquid account has no position for this {leg} to close.");
        return Err(refused("no_position", cause, "Open the position first; get_limits shows it."));
    }
    let [mark, level] = [reading.market.mark, level].map(as_price);
    if leg.is_reached(reading.held().side(), level, mark) {
        return Err(Refusal::AlreadyReached { mark, leg, level }.into());
    }
    Ok(())
}

async fn check_new_risk(
    executor: &Executor,
    reading: &Reading,
    agent: Option<&Agent>,
    order: &BitcoinOrder,
) -> Result<()> {
    let now = reading.account.time.timestamp().max(executor.now().seconds());
    check_may_add_risk(&reading.in_force, agent, now)?;
    if reading.account.position.as_ref().is_some_and(|held| !held.leverage.is_cross) {
        let cause =
            "The BTC position on Hyperliquid has isolated margin, and the executor adds only to a cross position.";
        return Err(refused(ToolError::INVALID_ARGUMENT, cause, "Close it first, or use another account."));
    }
    if !executor.journal.has_room() {
        return Err(Error::DiskFull);
    }
    let elsewhere = reading.loss_on_hashpower.get_or_try_init(|| executor.loss_on_hashpower(reading.ledger));
    let loss = reading.require_history()?.checked_add(*elsewhere.await?)?;
    let risk = reading.risk_of(order)?;
    let usage = Usage { loss, ..reading.usage(executor, None)? };
    let mut breaches = reading.policy().judge_bitcoin_risk(&reading.market, order, &risk, &usage, now)?;
    if let Some(agent) = agent {
        let own_usage = reading.usage(executor, Some(&Caller::Agent(agent.name.clone())))?;
        breaches.extend(judge_bitcoin_scope(&agent.scope, &risk, &own_usage)?);
    }
    refuse_if_any(Purpose::NewRisk, breaches)
}
