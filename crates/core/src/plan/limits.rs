//! How far into a book an order may reach.

use crate::{Exchange, Market, Price, Side};

/// The limit for closing on `side`, `slippage_bps` from the mid, or `None` if nobody else quotes the other side.
///
/// The mid is that of the book as it is `shown`. If the wallet's own orders hold that mid out of reach of everyone
/// else's, it is that of the book `cleared` of them, which [`close`](super::close) passes to its `limit`.
pub fn limit_from_mid(
    shown: &Exchange,
    cleared: &Exchange,
    market: Market,
    side: Side,
    slippage_bps: u32,
) -> Option<Price> {
    let limit_on = |exchange: &Exchange| {
        let limit = exchange.reference_price(market, side)?.slipped(side, slippage_bps).ok()?;
        Some(limit.min(Price::MAX))
    };
    let best = cleared.book(market).best(side.opposite())?;
    limit_on(shown).filter(|limit| side.accepts(*limit, best)).or_else(|| limit_on(cleared))
}
