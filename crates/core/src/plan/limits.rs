//! How far into a book an order may reach.

use std::convert::Infallible;

use alloy_primitives::Address;

use super::cancel;
use crate::search::last_passing;
use crate::{Exchange, Market, Price, Side, Venue};

/// The widest slippage that can be asked for.
const MAX_SLIPPAGE_BPS: u32 = 9_999;

/// [`Price::reference`], ignoring a quote above [`Price::MAX`]. Early venues accept any price, and one mis-scaled ask
/// would otherwise carry the mid out of everyone's reach.
pub fn reference_price(side: Side, bid: Option<Price>, ask: Option<Price>) -> Option<Price> {
    let [bid, ask] = [bid, ask].map(|best| best.filter(|price| *price <= Price::MAX));
    Price::reference(side, bid, ask)
}

/// How far from its mark a fair price can be, in basis points. A forward can sit 8% away with nothing amiss.
pub fn fair_range_bps(venue: Venue) -> u32 {
    match venue {
        Venue::Futures => 1_000,
        Venue::Perps => 300,
    }
}

/// The worst price for an order whose limit is taken from the book, or `None` while there is no mark.
///
/// On a thin book one stray order can put the mid anywhere. So the limit stays within [`fair_range_bps`] of the mark, or
/// within `slippage_bps` of it if that is wider.
pub fn bound_from_mark(exchange: &Exchange, market: Market, side: Side, slippage_bps: u32) -> Option<Price> {
    let mark = exchange.mark(market).ok()?.for_side(side);
    let bound = mark.slipped(side, slippage_bps.max(fair_range_bps(market.venue()))).ok()?;
    Some(bound.clamp(Price::TICK, Price::MAX))
}

/// `limit`, or `bound` if that is tighter for an order on `side`.
pub fn within(side: Side, limit: Price, bound: Option<Price>) -> Price {
    bound.filter(|bound| !side.accepts(*bound, limit)).unwrap_or(limit)
}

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
        let book = exchange.book(market);
        let mid = reference_price(side, book.best(Side::Buy), book.best(Side::Sell))?;
        Some(mid.slipped(side, slippage_bps).ok()?.min(Price::MAX))
    };
    let best = cleared.book(market).best(side.opposite())?;
    limit_on(shown).filter(|limit| side.accepts(*limit, best)).or_else(|| limit_on(cleared))
}

/// [`limit_from_mid`], kept inside [`bound_from_mark`].
pub fn close_limit(
    shown: &Exchange,
    cleared: &Exchange,
    market: Market,
    side: Side,
    slippage_bps: u32,
) -> Option<Price> {
    let limit = limit_from_mid(shown, cleared, market, side, slippage_bps)?;
    Some(within(side, limit, bound_from_mark(shown, market, side, slippage_bps)))
}

/// The least slippage with which the wallet's [`close_limit`] reaches `price`, if any does.
pub fn slippage_to_reach(
    exchange: &Exchange,
    wallet: Address,
    market: Market,
    side: Side,
    price: Price,
) -> Option<u32> {
    let mut cleared = exchange.clone();
    for action in cancel(exchange.orders_of(wallet).filter(|order| order.market == market)) {
        cleared.apply(wallet, &action).ok()?;
    }
    let reaches = |bps: i128| {
        let limit = u32::try_from(bps).ok().and_then(|bps| close_limit(exchange, &cleared, market, side, bps));
        limit.is_some_and(|limit| side.accepts(limit, price))
    };
    let widest = Some(i128::from(MAX_SLIPPAGE_BPS)).filter(|widest| reaches(*widest))?;
    let Ok(least) = last_passing::<Infallible>(widest, -1, |bps| Ok(reaches(bps)));
    least.try_into().ok()
}
