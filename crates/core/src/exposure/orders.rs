//! Which resting orders add risk, and which have outgrown the position that they were to reduce.

use std::collections::BTreeSet;

use alloy_primitives::Address;

use super::measures::{after, fillable_orders};
use crate::compact::sort_by_key;
use crate::plan::{self, Change};
use crate::{Action, Exchange, Intent, Order, Overflow, Quantity, Revert, Side, TimeInForce, Venue};

/// The cancels and reductions of an action, if it has any place for them.
pub fn without_new_orders(action: &Action) -> Option<Action> {
    match action.clone() {
        Action::Update { venue, cancels, reductions, .. } => {
            let has_any = !(cancels.is_empty() && reductions.is_empty());
            has_any.then_some(Action::Update { venue, cancels, reductions, intents: Vec::new() })
        }
        action @ (Action::Cancel { .. } | Action::Reduce { .. }) => Some(action),
        _ => None,
    }
}

/// Every resting order but those that would only close a position and cost no margin.
pub fn adding_risk(exchange: &Exchange, wallet: Address) -> Result<Vec<Order>, Revert> {
    let maintenance = exchange.margins(wallet)?.maintenance;
    let mut risky = Vec::new();
    for (market, holding) in exchange.account(wallet).holdings() {
        for side in Side::BOTH {
            let is_here = |order: &&Order| order.market == market && order.quantity.side() == side;
            let orders: Vec<Order> = exchange.orders_of(wallet).filter(is_here).copied().collect();
            let only_closes = exchange.account(wallet).only_closes(market, holding.resting(side).size.on(side));
            if !only_closes
                || after(exchange, wallet, &plan::cancel(&orders)).margins(wallet)?.maintenance < maintenance
            {
                risky.extend(orders);
            }
        }
    }
    Ok(risky)
}

/// The cancels and reductions that keep each of the `reduce_only` orders within its position.
///
/// An order may have only what is left once everything that would trade before it has: the wallet's better-priced
/// orders on its side, and the `coming` ones that take or are priced better.
pub fn trim_reduce_only(
    exchange: &Exchange,
    wallet: Address,
    reduce_only: &[Order],
    coming: &[Intent],
) -> Result<Vec<Action>, Overflow> {
    let books: BTreeSet<_> = reduce_only.iter().map(|order| (order.market, order.quantity.side())).collect();
    let mut changes = Vec::new();
    for (market, side) in books {
        let held = exchange.account(wallet).position(market).quantity;
        let mut room = if held.side() == side { Quantity::ZERO } else { held.abs() };
        let resting = fillable_orders(exchange, wallet).map(|order| (Intent::from(*order), Some(order)));
        let mut queue: Vec<_> = resting.chain(coming.iter().map(|intent| (*intent, None))).collect();
        queue.retain(|(intent, _)| intent.market == market && intent.quantity.side() == side);
        sort_by_key(&mut queue, |(intent, _)| {
            let price = i128::from(intent.price.get());
            (intent.time_in_force == TimeInForce::Gtc, if side == Side::Buy { -price } else { price })
        });
        for (intent, order) in queue {
            let size = intent.quantity.abs();
            if let Some(order) = order.filter(|order| size > room && reduce_only.contains(order)) {
                changes.push((market.venue(), Change { id: order.id, price: None, quantity: Some(room.on(side)) }));
            }
            room = room.checked_sub(size.min(room))?;
        }
    }
    let trim = |venue: Venue| {
        let changes: Vec<_> = changes.iter().filter(|(on, _)| *on == venue).map(|(_, change)| *change).collect();
        plan::modify(exchange, wallet, venue, &changes).ok()
    };
    Ok(Venue::ALL.into_iter().filter_map(trim).collect())
}
