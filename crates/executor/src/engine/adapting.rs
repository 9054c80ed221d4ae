//! Fitting confirmed steps to an account that has changed since. A step only ever shrinks.

use std::collections::BTreeMap;

use hashpower_core::exposure::sizes_by_side;
use hashpower_core::{Action, Exchange, Intent, Market, Order, OrderId, Overflow, Quantity, Side, TimeInForce, Venue};
use hashpower_mcp::wording;

use super::view::View;
use crate::model::{Plan, Replacement, Step};

/// Each step from `first` on as it should be signed now, or `None` where nothing is left of it.
pub(super) fn adapt(
    view: &View,
    in_flight: &[Action],
    plan: &Plan,
    first: usize,
) -> Result<Vec<Option<Action>>, Overflow> {
    let wallet = view.wallet();
    let coming = sizes_by_side(in_flight.iter().flat_map(Action::intents))?;
    let mut state = view.exchange().clone();
    let mut adapted = Vec::new();
    for (place, step) in plan.steps.iter().enumerate().skip(first) {
        let Some(mut action) = step.action().cloned() else { continue };
        let account = state.account(wallet);
        let resting = |venue: Venue, id: OrderId| state.order(venue, id).filter(|order| order.owner == wallet);
        let is_smaller =
            |venue, id, kept: Quantity| resting(venue, id).is_some_and(|order| kept.abs() < order.quantity.abs());
        let clamp = |intent: &mut Intent| clamp_to_position(intent, account.reducible(intent.market), &coming);
        let is_left = match &mut action {
            Action::Approve { amount } => view.portfolio.funds.allowance < amount.uint(),
            Action::Cancel { venue, id } => resting(*venue, *id).is_some(),
            Action::Reduce { venue, reduction } => is_smaller(*venue, reduction.id, reduction.quantity),
            Action::Update { venue, cancels, reductions, intents } => {
                // With new orders the cancels stay: `deduct_fills` removes each together with its replacement.
                if intents.is_empty() {
                    cancels.retain(|id| resting(*venue, *id).is_some());
                }
                reductions.retain(|reduction| is_smaller(*venue, reduction.id, reduction.quantity));
                !(cancels.is_empty() && reductions.is_empty() && intents.is_empty())
            }
            Action::RecordSettlementPrice { expiry } => state.settlement_price(Market::Futures(*expiry)).is_none(),
            Action::Settle { positions } => {
                positions.retain(|(holder, expiry)| {
                    !state.account(*holder).position(Market::Futures(*expiry)).quantity.is_zero()
                });
                positions.iter().any(|(holder, _)| *holder == wallet)
            }
            Action::Place(intent) if is_spent_part(&state, plan, place, intent) => false,
            Action::Place(intent) => {
                if plan.closes {
                    clamp(intent)
                } else {
                    !intent.quantity.is_zero()
                }
            }
            Action::PlaceBatch { intents, .. } => {
                intents.retain_mut(|intent| !plan.closes || clamp(intent));
                !intents.is_empty()
            }
            _ => true,
        };
        if is_left && place + 1 < plan.steps.len() {
            let _ = state.apply(wallet, &action);
        }
        adapted.push(is_left.then_some(action));
    }
    Ok(adapted)
}

/// Takes what has filled of each order that the plan replaces off the order that was to replace it.
pub(super) fn deduct_fills(view: &View, plan: &mut Plan, first: usize) -> Result<(), Overflow> {
    let mut notes = Vec::new();
    for pair in &mut plan.replaces {
        let seen = pair.old;
        let venue = seen.market.venue();
        let left = view.exchange().order(venue, seen.id).map_or(Quantity::ZERO, |order| order.quantity);
        let filled = seen.quantity.abs().checked_sub(left.abs())?;
        let mut unsigned: Vec<&mut Action> = plan.steps.iter_mut().skip(first).filter_map(Step::action_mut).collect();
        if filled <= Quantity::ZERO || !unsigned.iter().any(|action| cancels(action).contains(&seen.id)) {
            continue;
        }
        shrink_new_order(pair, filled, unsigned.iter_mut().flat_map(|action| action.intents_mut()))?;
        unsigned.into_iter().for_each(|action| drop_what_is_gone(action, left.is_zero().then_some(&seen)));
        pair.old.quantity = left;
        let consequence = if pair.new.is_some() { ", so that much less is placed" } else { "" };
        notes.push(format!(
            "Meanwhile {} of the order at {} filled or went{consequence}.",
            wording::size(venue, filled),
            seen.price.dollars()
        ));
    }
    plan.add_notes(notes);
    Ok(())
}

/// Takes `filled` off a pair's new order, which is among the `unsigned` whole or in parts.
fn shrink_new_order<'a>(
    pair: &mut Replacement,
    filled: Quantity,
    unsigned: impl Iterator<Item = &'a mut Intent>,
) -> Result<(), Overflow> {
    let mut parts: Vec<_> = unsigned.filter(|intent| pair.leads_to(intent)).collect();
    let Some(new) = &mut pair.new else { return Ok(()) };
    // Another order may have the same price.
    parts.sort_by_key(|part| **part != *new);
    let mut due = take_off(&mut new.quantity, filled)?;
    for part in parts {
        due = due.checked_sub(take_off(&mut part.quantity, due)?)?;
    }
    Ok(())
}

/// Shrinks a signed size by up to `most`, and returns by how much.
fn take_off(quantity: &mut Quantity, most: Quantity) -> Result<Quantity, Overflow> {
    let taken = most.min(quantity.abs());
    *quantity = quantity.checked_sub(taken.on(quantity.side()))?;
    Ok(taken)
}

/// Cuts a closing order down to what is left to reduce, whether or not the `coming` orders land.
fn clamp_to_position(intent: &mut Intent, reducible: Quantity, coming: &BTreeMap<(Market, Side), Quantity>) -> bool {
    let side = intent.quantity.side();
    let coming = coming.get(&(intent.market, side)).copied().unwrap_or_default();
    let room =
        if reducible.side() == side { reducible.abs().checked_sub(coming).unwrap_or_default() } else { Quantity::ZERO };
    intent.quantity = intent.quantity.abs().min(room.max(Quantity::ZERO)).on(side);
    !intent.quantity.is_zero()
}

/// Whether this is a later part of an IOC order that was split, and the parts before it have emptied the book.
fn is_spent_part(state: &Exchange, plan: &Plan, place: usize, intent: &Intent) -> bool {
    let earlier = plan.steps.iter().take(place).filter_map(Step::action).flat_map(Action::intents);
    intent.time_in_force == TimeInForce::Ioc
        && earlier.last().is_some_and(|last| Intent { quantity: intent.quantity, ..*last } == *intent)
        && state.walk(intent.market, intent.price, intent.quantity).next().is_none()
}

fn cancels(action: &Action) -> &[OrderId] {
    match action {
        Action::Update { cancels, .. } => cancels,
        _ => &[],
    }
}

fn drop_what_is_gone(action: &mut Action, gone: Option<&Order>) {
    match action {
        Action::Update { cancels, intents, .. } => {
            cancels.retain(|id| gone.is_none_or(|order| order.id != *id));
            intents.retain(|intent| !intent.quantity.is_zero());
        }
        Action::PlaceBatch { intents, .. } => intents.retain(|intent| !intent.quantity.is_zero()),
        _ => {}
    }
}
