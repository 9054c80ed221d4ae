//! Dividing an action into transactions that each fit under the cap.

use std::convert::Infallible;

use alloy_primitives::Address;

use super::{fits, room_for_late_orders};
use crate::search::last_passing;
use crate::{Action, Exchange, Execution, Quantity, TimeInForce, Usdc, Wide};

/// More orders than any one transaction can trade with.
const MOST_TRADES: usize = 200;

/// How an action gets under the cap.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Split {
    /// It fits in one transaction as it is.
    Whole,
    /// Sent in this order, these do what it would have done. There are at least two.
    Parts(Vec<Action>),
    /// It is all or none, and does not fit.
    TooLarge {
        /// The largest like it that fits: its FOK orders shrunk in proportion or, failing that, its first entries.
        largest: Option<Action>,
    },
}

/// Divides an action so that each part fits in a transaction. An action with a FOK order is never divided.
///
/// Parts keep the contracts' order: cancels, reductions, then new orders. An order that meets too many others is cut
/// by size, and keeps its price and time in force. A part that trades leaves room for orders that arrive late.
///
/// This judges gas alone. Each part has its own margin check, so try the parts in turn before sending the first.
pub fn split(exchange: &Exchange, sender: Address, action: &Action) -> Split {
    let mut trial = Trial { exchange: exchange.clone(), sender };
    // A deposit that is yet to be made must not change the answer.
    trial.exchange.account_mut(sender).balance = Usdc::AMPLE;
    if action.intents().iter().any(|intent| intent.time_in_force == TimeInForce::Fok) {
        return if trial.fits(action) { Split::Whole } else { Split::TooLarge { largest: trial.largest_like(action) } };
    }
    let mut parts = Vec::new();
    let mut rest = action.clone();
    while !trial.fits_with_room(&rest) {
        let Some((part, later)) = trial.cut(&rest) else { return Split::TooLarge { largest: None } };
        trial.exchange = trial.run(&part).after;
        parts.push(part);
        rest = later;
    }
    if parts.is_empty() {
        return Split::Whole;
    }
    parts.push(rest);
    Split::Parts(parts)
}

/// The exchange as the next part would find it.
struct Trial {
    exchange: Exchange,
    sender: Address,
}

impl Trial {
    fn run(&self, action: &Action) -> Execution {
        self.exchange.attempt(self.sender, action)
    }

    fn fits(&self, action: &Action) -> bool {
        fits(self.run(action).gas())
    }

    fn fits_with_room(&self, action: &Action) -> bool {
        let execution = self.run(action);
        let room = if execution.matches().next().is_some() { room_for_late_orders(action) } else { 0 };
        fits(execution.gas() + room)
    }

    /// The largest first part of an action that does not fit, and what is left.
    fn cut(&self, action: &Action) -> Option<(Action, Action)> {
        let fitting = largest_below(entry_count(action), |count| self.fits_with_room(&divide(action, count).0));
        if fitting > 0 { Some(divide(action, fitting)) } else { self.cut_first_order(action) }
    }

    /// Cuts between two resting orders, so that no maker's fill is divided.
    fn cut_first_order(&self, action: &Action) -> Option<(Action, Action)> {
        let (first_entry, _) = divide(action, 1);
        let intent = *first_entry.intents().first()?;
        let mut sizes = vec![Quantity::ZERO];
        for (_, taken) in self.exchange.walk(intent.market, intent.price, intent.quantity).take(MOST_TRADES) {
            sizes.push(sizes.last()?.checked_add(taken).ok()?);
        }
        let taking = |orders: usize| with_first_quantity(&first_entry, *sizes.get(orders)?);
        let orders = largest_below(sizes.len(), |orders| taking(orders).is_some_and(|it| self.fits_with_room(&it)));
        let left =
            intent.quantity.checked_sub(*sizes.get(orders)?).ok().filter(|left| orders > 0 && !left.is_zero())?;
        taking(orders).zip(with_first_quantity(action, left))
    }

    fn largest_like(&self, action: &Action) -> Option<Action> {
        let all_or_none = action.intents().iter().filter(|intent| intent.time_in_force == TimeInForce::Fok);
        let largest_leg = all_or_none.map(|intent| intent.quantity.abs().get()).max()?;
        let scaled = |size| scale_fok_orders(action, size, largest_leg);
        if self.fits(&scaled(1)) {
            let Ok(size) = last_passing::<Infallible>(1, largest_leg, |size| Ok(self.fits(&scaled(size))));
            return Some(scaled(size));
        }
        let fitting = largest_below(entry_count(action), |count| self.fits(&divide(action, count).0));
        (fitting > 0).then(|| divide(action, fitting).0)
    }
}

/// The largest count under `end` that passes, or zero.
fn largest_below(end: usize, passes: impl Fn(usize) -> bool) -> usize {
    let Ok(count) = last_passing::<Infallible>(0, end as i128, |count| Ok(passes(count as usize)));
    count as usize
}

fn entry_count(action: &Action) -> usize {
    match action {
        Action::PlaceBatch { intents, .. } => intents.len(),
        Action::Update { cancels, reductions, intents, .. } => cancels.len() + reductions.len() + intents.len(),
        Action::RemoveOutdated { ids } | Action::LiquidateOrders { ids, .. } => ids.len(),
        Action::Settle { positions } => positions.len(),
        _ => 1,
    }
}

/// The action with only its first `count` entries, and with only the others. One that has no lists is not divided.
fn divide(action: &Action, mut count: usize) -> (Action, Action) {
    /// Moves up to `count` entries out of the front of `later`, in place of what `first` held.
    fn take<T>(first: &mut Vec<T>, later: &mut Vec<T>, count: &mut usize) {
        *first = later.drain(..later.len().min(*count)).collect();
        *count -= first.len();
    }

    let mut halves = (action.clone(), action.clone());
    match &mut halves {
        (Action::PlaceBatch { intents, .. }, Action::PlaceBatch { intents: later, .. }) => {
            take(intents, later, &mut count)
        }
        (
            Action::Update { cancels, reductions, intents, .. },
            Action::Update { cancels: later_cancels, reductions: later_reductions, intents: later_intents, .. },
        ) => {
            take(cancels, later_cancels, &mut count);
            take(reductions, later_reductions, &mut count);
            take(intents, later_intents, &mut count);
        }
        (Action::RemoveOutdated { ids }, Action::RemoveOutdated { ids: later })
        | (Action::LiquidateOrders { ids, .. }, Action::LiquidateOrders { ids: later, .. }) => {
            take(ids, later, &mut count)
        }
        (Action::Settle { positions }, Action::Settle { positions: later }) => take(positions, later, &mut count),
        _ => {}
    }
    halves
}

fn with_first_quantity(action: &Action, quantity: Quantity) -> Option<Action> {
    let mut resized = action.clone();
    resized.intents_mut().first_mut()?.quantity = quantity;
    Some(resized)
}

/// The action with each FOK order at `numerator / denominator` of its size, but never at nothing.
fn scale_fok_orders(action: &Action, numerator: i128, denominator: i128) -> Action {
    let mut scaled = action.clone();
    for intent in scaled.intents_mut().iter_mut().filter(|intent| intent.time_in_force == TimeInForce::Fok) {
        let size = (Wide::of(intent.quantity.abs()) * numerator / denominator).get().unwrap_or(intent.quantity);
        intent.quantity = size.abs().max(Quantity::new(1)).on(intent.quantity.side());
    }
    scaled
}
