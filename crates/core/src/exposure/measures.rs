//! Sizes, notionals and costs.

use std::collections::BTreeMap;

use alloy_primitives::Address;

use crate::{Action, Exchange, Fees, Intent, Market, Order, Overflow, Quantity, Revert, Side, Usdc, Wide};

/// The exchange once those of `actions` that succeed have run.
pub fn after(exchange: &Exchange, wallet: Address, actions: &[Action]) -> Exchange {
    let mut state = exchange.clone();
    for action in actions {
        let _ = state.apply(wallet, action);
    }
    state
}

/// The unsigned size of some orders, by market and side.
pub fn sizes_by_side<'a>(
    intents: impl IntoIterator<Item = &'a Intent>,
) -> Result<BTreeMap<(Market, Side), Quantity>, Overflow> {
    let mut sizes = BTreeMap::<_, Quantity>::new();
    for intent in intents {
        let size = sizes.entry((intent.market, intent.quantity.side())).or_default();
        *size = size.checked_add(intent.quantity.abs())?;
    }
    Ok(sizes)
}

/// The wallet's resting orders, less those whose date has passed.
pub(super) fn fillable_orders(exchange: &Exchange, wallet: Address) -> impl Iterator<Item = &Order> {
    let can_fill = |order: &&Order| order.market.expiry().is_none_or(|expiry| !expiry.has_passed(exchange.now));
    exchange.orders_of(wallet).filter(can_fill)
}

/// The notional of the resting orders that `include` picks and that can still fill.
pub fn resting_notional(
    exchange: &Exchange,
    wallet: Address,
    include: impl Fn(&Order) -> bool,
) -> Result<Usdc, Overflow> {
    fillable_orders(exchange, wallet).filter(|order| include(order)).try_fold(Usdc::ZERO, |total, order| {
        total.checked_add(order.market.venue().value(order.price, order.quantity.abs())?)
    })
}

/// The sum over markets of the largest position that the wallet could come to hold, at the mark.
///
/// The `certain` orders fill whole. Its resting orders and the `possible` ones may or may not fill.
pub fn gross_position(
    exchange: &Exchange,
    wallet: Address,
    certain: &[Intent],
    possible: &[Intent],
) -> Result<Usdc, Revert> {
    let account = exchange.account(wallet);
    let mut positions: BTreeMap<Market, Quantity> =
        account.holdings().map(|(market, holding)| (market, holding.position.quantity)).collect();
    for intent in certain {
        let position = positions.entry(intent.market).or_default();
        *position = position.checked_add(intent.quantity)?;
    }
    for intent in possible {
        positions.entry(intent.market).or_default();
    }
    let coming = sizes_by_side(possible)?;
    let mut total = Usdc::ZERO;
    for (market, position) in positions {
        let mut largest = Usdc::ZERO;
        for side in Side::BOTH {
            let coming = coming.get(&(market, side)).copied().unwrap_or_default();
            let reached = position.checked_add(coming.checked_add(account.resting(market, side).size)?.on(side))?;
            largest =
                largest.max(market.venue().value(exchange.position_mark(market, reached.side())?, reached.abs())?);
        }
        total = total.checked_add(largest)?;
    }
    Ok(total)
}

/// How much equity an order takes away if all of it fills at its limit, with the taker's fee. Negative is a gain.
pub fn cost_against_mark(exchange: &Exchange, intent: &Intent) -> Result<Usdc, Revert> {
    let Intent { market, price, quantity, .. } = *intent;
    let venue = market.venue();
    let mark = exchange.mark(market)?.for_side(quantity.side().opposite());
    let fee = Fees::portion(venue.value(price, quantity.abs())?, exchange.fees(venue).taker_bps)?;
    Ok(((Wide::of(price) - mark) * quantity / venue.one_contract() + fee).get()?)
}
