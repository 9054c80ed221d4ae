//! Firing take-profits and stop-losses.

use hashpower_core::exposure::{Assessment, Circumstances, Purpose, without_new_orders};
use hashpower_core::plan::{self, ClosePlan, CloseRequest, Scope};
use hashpower_core::{Action, BPS, Market, Order, Price, Wide};

use crate::engine::{CloseTerms, Executor, PriceLimit, Result, View};
use crate::jobs;
use crate::journal::JournalResult;
use crate::model::{Agent, Caller, EventKind, Level, Plan, Step, Trigger};

/// Moves trailing stops, fires the legs that are reached, and returns the markets with a position to close.
pub(super) fn fire(executor: &Executor, view: &View) -> Result<Vec<Market>> {
    let mut markets = Vec::new();
    for mut seen in executor.journal.triggers(view.ledger)?.into_iter().filter(|trigger| is_live(view, trigger)) {
        let held = view.held(seen.market);
        if seen.has_closed_its_part(held) {
            // If that cannot be written, the next reading tries again.
            let _ = executor.tracker(view.ledger).end_partial_close(&seen, held, view.block());
            let Some(rest) = seen.without_fired_leg() else { continue };
            seen = rest;
        }
        let next = on_this_reading(view, &seen);
        // If that could not be written, the duty fails too, and says so.
        if record(executor, view, &seen, &next).unwrap_or(true) && next.fired.is_some() {
            markets.push(seen.market);
        }
    }
    Ok(markets)
}

/// Stores what has become of a trigger. Returns `false` if its owner has moved it since it was `seen`.
fn record(executor: &Executor, view: &View, seen: &Trigger, next: &Trigger) -> JournalResult<bool> {
    if next == seen {
        return Ok(true);
    }
    let journal = &executor.journal;
    journal.atomically(|| {
        let mut triggers = journal.triggers(view.ledger)?;
        let Some(trigger) = triggers.iter_mut().find(|trigger| *trigger == seen) else { return Ok(false) };
        *trigger = next.clone();
        journal.set_triggers(view.ledger, triggers)?;
        let newly_fired = next.levels.iter().find(|(leg, _)| next.fired == Some(*leg) && seen.fired != next.fired);
        if let Some(((leg, level), mark)) = newly_fired.zip(mark(view, next)) {
            let message = format!("The {} mark of {} reached the {leg} at {level}.", next.market, mark.dollars());
            journal.add_event(&next.notice(EventKind::TriggerFired, message), executor.now())?;
        }
        Ok(true)
    })
}

/// The trigger once it has seen this reading's mark, if there is one.
fn on_this_reading(view: &View, trigger: &Trigger) -> Trigger {
    let next = mark(view, trigger).and_then(|mark| trigger.after_seeing(mark, view.held(trigger.market)).ok());
    next.unwrap_or_else(|| trigger.clone())
}

fn mark(view: &View, trigger: &Trigger) -> Option<Price> {
    view.exchange().position_mark(trigger.market, trigger.side).ok()
}

/// Closes what a trigger that has fired is to close. If nothing can trade, its resting orders still go.
pub(super) fn close(executor: &Executor, view: &View, market: Market) -> Result<Plan> {
    let mut triggers = executor.journal.triggers(view.ledger)?.into_iter();
    let Some(stored) = triggers.find(|it| it.market == market && is_live(view, it)) else { return Ok(Plan::default()) };
    let trigger = on_this_reading(view, &stored);
    if trigger.fired.is_none() || trigger.has_closed_its_part(view.held(market)) {
        return Ok(Plan::default());
    }
    if !trigger.keeps.is_zero() {
        // Unless what it leaves is in the journal first, it could close its part twice.
        let is_recorded = record(executor, view, &stored, &trigger)?;
        return if is_recorded { close_part(executor, view, &trigger) } else { Ok(Plan::default()) };
    }
    let terms = terms(view, &trigger)?;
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

/// What [`close`] begins with if the book can take it.
pub(super) fn guess_close(executor: &Executor, view: &View, market: Market) -> Option<Action> {
    let trigger = executor.journal.triggers(view.ledger).ok()?.into_iter().find(|it| it.market == market)?;
    let steps = view.likely_close(terms(view, &trigger).ok()?)?;
    let plan = cut_to_size(view, &trigger, Plan::of(steps)).ok()?;
    jobs::as_one_batch(executor, view, &plan).ok()?.or_else(|| plan.actions_from(0).into_iter().next())
}

/// Brings the position down to what the fired leg leaves. It cancels only the orders that are in the way.
fn close_part(executor: &Executor, view: &View, trigger: &Trigger) -> Result<Plan> {
    let plan = cut_to_size(view, trigger, executor.plan_close(view, terms(view, trigger)?)?)?;
    if let Some(agent) = executor.agent(&trigger.owner)? {
        check_for_agent(executor, view, &agent, &plan.actions_from(0))?;
    }
    Ok(Plan { reduce_only: true, ..plan })
}

/// A close takes a share, so for a part this asks for the next one up, which [`cut_to_size`] then makes exact.
fn terms(view: &View, trigger: &Trigger) -> Result<CloseTerms> {
    let mut fraction_bps = Level::WHOLE_BPS;
    if !trigger.keeps.is_zero() {
        let held = view.held(trigger.market).abs();
        let share: u16 = (Wide::of(held.checked_sub(trigger.keeps)?) * BPS).div_ceil(held).get()?;
        fraction_bps = share.min(Level::WHOLE_BPS - 1);
    }
    let request = CloseRequest { scope: Scope::Market(trigger.market), fraction_bps };
    Ok(CloseTerms { request, limit: PriceLimit::PolicyLimit, is_owners: trigger.is_owners() })
}

/// Cuts the plan's orders down to what the trigger does not keep.
fn cut_to_size(view: &View, trigger: &Trigger, mut plan: Plan) -> Result<Plan> {
    let mut left = view.held(trigger.market).abs().checked_sub(trigger.keeps)?;
    for order in plan.steps.iter_mut().filter_map(Step::action_mut).flat_map(Action::intents_mut) {
        order.quantity = order.quantity.abs().min(left).on(order.quantity.side());
        left = left.checked_sub(order.quantity.abs())?;
    }
    Ok(plan)
}

pub(super) fn are_any_set(executor: &Executor, view: &View) -> bool {
    executor.journal.triggers(view.ledger).is_ok_and(|triggers| !triggers.is_empty())
}

/// Who set the market's trigger, which may just have ended. If that cannot be told, it is the owner's business alone.
pub(super) fn owner(executor: &Executor, market: Market) -> Caller {
    let journal = &executor.journal;
    let last_set = || {
        let ledger = journal.current_ledger().ok()??;
        let ended = journal.ended_triggers(ledger).ok()?.into_iter().map(|ended| ended.trigger);
        journal.triggers(ledger).ok()?.into_iter().chain(ended).find(|trigger| trigger.market == market)
    };
    last_set().map_or(Caller::Terminal, |trigger| trigger.owner)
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
    let can_spare =
        assess(view, &sparing).is_some_and(|steps| steps.purpose == Purpose::Exit && steps.revert.is_none());
    let close = if can_spare { ClosePlan { steps: sparing, ..close } } else { close };
    check_for_agent(executor, view, agent, &close.steps)?;
    view.plan_of_close(close, terms, None)
}

fn check_for_agent(executor: &Executor, view: &View, agent: &Agent, steps: &[Action]) -> Result<()> {
    assess(view, steps).map_or(Ok(()), |assessment| executor.check_for_agent(view, agent, &assessment))
}

fn assess(view: &View, steps: &[Action]) -> Option<Assessment> {
    Assessment::of(view.exchange(), view.wallet(), Circumstances::default(), steps).ok()
}
