//! The promises that a request itself made, which must still hold after a wait for the owner.

use hashpower_core::Action;
use hashpower_core::exposure::{Assessment, after, without_new_orders};
use hashpower_mcp::tools::hedge::PlanTerms;

use super::error::{Refusal, Result, Staleness};
use super::view::View;
use crate::model::Plan;

pub(super) fn check_terms(view: &View, plan: &Plan, assessment: &Assessment, actions: &[Action]) -> Result<()> {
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
    if terms.valid_until.is_some_and(|until| view.time() > until) {
        return Err(Refusal::PlanStale(Staleness::PastValidUntil).into());
    }
    if !after(view.exchange(), wallet, actions).at_index(terms.survives)?.is_healthy(wallet)? {
        return Err(Refusal::PlanStale(Staleness::CollateralTooSmall).into());
    }
    Ok(())
}

/// Before a hedge's first step: a job or another order may have sold the same days while the owner was being asked.
pub(super) fn check_holdings(view: &View, plan: &Plan) -> Result<()> {
    let held = plan.hedge.as_ref().and_then(|terms| terms.held.as_ref());
    if held.is_some_and(|held| *held != PlanTerms::held_in(&view.portfolio)) {
        return Err(Refusal::PlanStale(Staleness::HoldingsChanged).into());
    }
    Ok(())
}
