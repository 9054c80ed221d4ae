//! The promises that a request itself made, which must still hold after a wait for the owner.

use hashpower_core::Action;
use hashpower_core::exposure::{Assessment, after, without_new_orders};
use hashpower_mcp::tools::hedge::PlanTerms;

use super::error::{Refusal, Result, Staleness};
use super::view::View;
use crate::model::{HedgeTerms, Plan, Step};

/// `actions` are what remains of the plan, from `next_step` on.
pub(super) fn check_terms(
    view: &View,
    plan: &Plan,
    next_step: usize,
    assessment: &Assessment,
    actions: &[Action],
) -> Result<()> {
    let wallet = view.wallet();
    if plan.reduce_only && !assessment.orders.iter().all(|order| order.within_position) {
        return Err(Refusal::NotReducing.into());
    }
    if plan.post_only || plan.trades_whole || plan.hedge.is_some() {
        let withdrawals: Vec<_> = actions.iter().filter_map(without_new_orders).collect();
        let state = after(view.exchange(), wallet, &withdrawals);
        let intents = assessment.orders.iter().map(|order| order.intent);
        let mut met = intents.flat_map(|intent| state.walk(intent.market, intent.price, intent.quantity));
        match met.find(|(order, _)| plan.post_only || order.owner == wallet) {
            Some((order, _)) if plan.post_only => return Err(Refusal::WouldTake(order.price).into()),
            Some((order, _)) => return Err(Refusal::SelfCross(order).into()),
            None => {}
        }
    }
    let Some(terms) = &plan.hedge else { return Ok(()) };
    // Its own orders and trims change the holdings, and a deposit does not.
    let is_deposit = |step: &Step| matches!(step, Step::Exchange(Action::Approve { .. } | Action::Deposit { .. }));
    let held = terms.held.clone().filter(|_| plan.steps.iter().take(next_step).all(is_deposit));
    check_hedge_is_current(view, &HedgeTerms { held, ..*terms }, actions)?;
    if !after(view.exchange(), wallet, actions).at_index(terms.survives)?.is_healthy(wallet)? {
        return Err(Refusal::PlanStale(Staleness::CollateralTooSmall).into());
    }
    Ok(())
}

/// Refuses a hedge that is too old, or whose `orders` would add to a sale that it did not count, mined or in flight.
pub fn check_hedge_is_current(view: &View, terms: &HedgeTerms, orders: &[Action]) -> Result<()> {
    if terms.valid_until.is_some_and(|until| view.time() > until) {
        return Err(Refusal::PlanStale(Staleness::PastValidUntil).into());
    }
    let Some(held) = &terms.held else { return Ok(()) };
    let is_planned = |market| orders.iter().flat_map(Action::intents).any(|leg| leg.market == market);
    if view.in_flight()?.iter().flat_map(Action::intents).any(|order| is_planned(order.market)) {
        return Err(Refusal::HedgeUnderWay.into());
    }
    if *held != PlanTerms::held_in(&view.portfolio) {
        return Err(Refusal::PlanStale(Staleness::HoldingsChanged).into());
    }
    Ok(())
}
