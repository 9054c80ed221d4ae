//! Firing take-profits and stop-losses.

use hashpower_core::exposure::{Assessment, Circumstances, Purpose, without_new_orders};
use hashpower_core::plan::{self, ClosePlan, CloseRequest, Scope};
use hashpower_core::{Action, Market, Order};

use super::alerts::Alerts;
use crate::engine::{CloseTerms, Executor, PriceLimit, Result, View};
use crate::model::{Agent, EventKind, Plan, Trigger};

/// Marks the triggers whose level is reached, and returns the markets whose position is to be closed.
pub(super) fn fire(executor: &Executor, alerts: &Alerts, view: &View) -> Result<Vec<Market>> {
    let journal = &executor.journal;
    let mut markets = Vec::new();
    for seen in journal.triggers(view.ledger)?.into_iter().filter(|trigger| is_live(view, trigger)) {
        let market = seen.market;
        if seen.fired.is_some() {
            markets.push(market);
            continue;
        }
        let Ok(mark) = view.exchange().position_mark(market, seen.side) else { continue };
        let Some((leg, level)) = seen.reached(mark) else { continue };
        let has_fired = journal.atomically(|| {
            let mut triggers = journal.triggers(view.ledger)?;
            // Its owner may have moved it since it was read.
            let Some(trigger) = triggers.iter_mut().find(|trigger| **trigger == seen) else { return Ok(false) };
            trigger.fired = Some(leg);
            trigger.levels.retain(|(kept, _)| *kept == leg);
            journal.set_triggers(view.ledger, triggers)?;
            let message = format!("The {market} mark of {} reached the {leg} at {}.", mark.dollars(), level.dollars());
            alerts.report(EventKind::TriggerFired, message);
            Ok(true)
        });
        // If that could not be written, the duty fails too, and says so.
        if has_fired.unwrap_or(true) {
            markets.push(market);
        }
    }
    Ok(markets)
}

/// Closes the position of a trigger that has fired. If nothing can trade, its resting orders still go.
pub(super) fn close(executor: &Executor, view: &View, market: Market) -> Result<Plan> {
    let is_reached = |trigger: &Trigger| {
        let mark = view.exchange().position_mark(market, trigger.side);
        trigger.fired.is_some() || mark.is_ok_and(|mark| trigger.reached(mark).is_some())
    };
    let mut triggers = executor.journal.triggers(view.ledger)?.into_iter();
    let Some(trigger) = triggers.find(|it| it.market == market && is_live(view, it) && is_reached(it)) else {
        return Ok(Plan::default());
    };
    let request = CloseRequest { scope: Scope::Market(market), fraction_bps: 10_000 };
    let terms = CloseTerms { request, limit: PriceLimit::PolicyLimit, is_owners: trigger.is_owners() };
    let closing = match executor.agent(&trigger.owner)? {
        Some(agent) => close_for_agent(executor, view, &trigger, &agent, terms),
        None => executor.plan_close(view, terms),
    };
    closing.map(|plan| Plan { reduce_only: true, ..plan }).or_else(|error| {
        let mut orders = executor.orders_of(view, trigger.owner.confinement())?;
        // An order that only closes the position is doing what the trigger cannot.
        let reducible = view.exchange().account(view.wallet()).resting(market, trigger.side.opposite()).size;
        let only_closes = |order: &Order| order.quantity.side() != trigger.side && reducible <= view.held(market).abs();
        orders.retain(|order| order.market == market && !only_closes(order));
        if orders.is_empty() { Err(error) } else { Ok(Plan::of(plan::cancel(&orders))) }
    })
}

/// Whether the position that it was set on is there, and can still be traded.
fn is_live(view: &View, trigger: &Trigger) -> bool {
    let has_matured = trigger.market.expiry().is_some_and(|expiry| expiry.has_passed(view.time()));
    !has_matured && view.block() >= trigger.block && trigger.protects(view.held(trigger.market))
}

/// An agent's trigger spares others' orders that are not in the way, and is held to the agent's limits.
fn close_for_agent(
    executor: &Executor,
    view: &View,
    trigger: &Trigger,
    agent: &Agent,
    terms: CloseTerms,
) -> Result<Plan> {
    let exchange = view.exchange();
    let close = view.close(terms)?;
    let own = executor.orders_of(view, Some(&trigger.owner))?;
    let must_go = |order: &&Order| {
        let is_crossed = close.legs.iter().any(|leg| plan::crosses(leg, **order));
        order.market == trigger.market && (own.contains(order) || order.quantity.side() != trigger.side || is_crossed)
    };
    let trades = close.steps.iter().filter(|step| without_new_orders(step).is_none()).cloned();
    let sparing: Vec<Action> =
        plan::cancel(exchange.orders_of(view.wallet()).filter(must_go)).into_iter().chain(trades).collect();
    let assess = |steps: &[Action]| Assessment::of(exchange, view.wallet(), Circumstances::default(), steps);
    let can_spare = assess(&sparing).is_ok_and(|steps| steps.purpose == Purpose::Exit && steps.revert.is_none());
    let close = if can_spare { ClosePlan { steps: sparing, ..close } } else { close };
    if let Ok(steps) = assess(&close.steps) {
        executor.check_for_agent(view, agent, &steps)?;
    }
    view.plan_of_close(close, terms, None)
}
