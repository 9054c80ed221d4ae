//! Fitting confirmed steps to an account that has changed since. A step only ever shrinks.

use hashpower_core::{Action, Intent, Market, OrderId, Overflow, Quantity, Venue};

use super::View;
use crate::policy::assessment::sizes_by_side;

/// Each action as it should be signed now, or `None` where nothing is left of it.
pub fn adapt(
    view: &View,
    in_flight: &[Action],
    actions: Vec<Action>,
    closes: bool,
) -> Result<Vec<Option<Action>>, Overflow> {
    let (exchange, wallet) = (view.exchange(), view.wallet());
    let coming = sizes_by_side(in_flight.iter().flat_map(Action::intents))?;
    let (mut state, mut adapted, count) = (exchange.clone(), Vec::new(), actions.len());
    for mut action in actions {
        let account = state.account(wallet);
        let rests = |venue: Venue, id: OrderId| state.order(venue, id).is_some_and(|order| order.owner == wallet);
        let clamp = |intent: &mut Intent| {
            let (side, reducible) = (intent.quantity.side(), account.reducible(intent.market));
            let coming = coming.get(&(intent.market, side)).map_or(0, |size| size.get());
            let room = if reducible.side() == side { reducible.abs().get().saturating_sub(coming).max(0) } else { 0 };
            intent.quantity = intent.quantity.abs().min(Quantity::new(room)).on(side);
            !intent.quantity.is_zero()
        };
        let is_left = match &mut action {
            Action::Approve { amount } => view.portfolio.funds.allowance < amount.uint(),
            Action::Cancel { venue, id } => rests(*venue, *id),
            Action::Update { venue, cancels, reductions, intents } if intents.is_empty() => {
                cancels.retain(|id| rests(*venue, *id));
                !(cancels.is_empty() && reductions.is_empty())
            }
            Action::Settle { positions } => {
                positions.retain(|(_, expiry)| !account.position(Market::Futures(*expiry)).quantity.is_zero());
                !positions.is_empty()
            }
            Action::Place(intent) if closes => clamp(intent),
            Action::PlaceBatch { intents, .. } if closes => {
                intents.retain_mut(clamp);
                !intents.is_empty()
            }
            _ => true,
        };
        if is_left && adapted.len() + 1 < count {
            let _ = state.apply(wallet, &action);
        }
        adapted.push(is_left.then_some(action));
    }
    Ok(adapted)
}
