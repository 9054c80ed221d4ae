//! Where a leg rests, and how far it reaches into the book.

use alloy_primitives::Address;

use super::Leg;
use crate::{BPS, Exchange, Overflow, Price, Revert, Side, Wide};

/// Levels this near the best price are taken with it, since a maker may withdraw them once it has traded.
const NEAR_BPS: u32 = 25;
/// From this far along the schedule, a leg that is behind moves its resting order towards its worst price.
const CONCEDES_FROM_BPS: u64 = 8_000;

/// A leg's prices at one moment. None is beyond its worst price, or meets one of the wallet's own orders.
#[derive(Debug, Clone, Copy)]
pub(super) struct Prices {
    /// The limit for taking now.
    pub reach: Price,
    /// The limit for taking at the end.
    pub furthest: Price,
    /// Where an order should rest. It takes nothing.
    pub rest: Price,
    /// The best price on the other side, or the mark if that is better.
    pub anchor: Price,
}

impl Prices {
    pub fn of(exchange: &Exchange, wallet: Address, leg: &Leg) -> Result<Self, Revert> {
        let side = leg.side();
        let book = exchange.book(leg.market);
        let mark = exchange.mark(leg.market)?.for_side(side.opposite());
        let touch = book.best(side.opposite());
        let opposed = exchange.orders_of(wallet).filter(|it| it.market == leg.market && it.quantity.opposes(leg.size));
        let furthest = best(side, leg.bounds.worst, opposed.map(|order| one_tick_better(side, order.price)));
        let anchor = best(side, mark, touch);
        let progress = leg.progress_bps(exchange.now)?;
        let conceded = between(side, anchor, furthest, progress)?;
        let near = anchor.slipped(side, NEAR_BPS)?;
        let reach = best(side, furthest, [best(side.opposite(), conceded, [near])]);

        // A future can trade well away from the mark, so it joins others who offer more, as far as time has brought it.
        let is_anothers = |id| exchange.order(leg.market.venue(), id).is_some_and(|order| order.owner != wallet);
        let rival = book.levels(side).find(|(_, level)| level.queue.iter().copied().any(is_anothers));
        let beside_mark = one_tick_better(side, anchor);
        let mut rest = best(side.opposite(), beside_mark, rival.map(|(price, _)| best(side, conceded, [price])));
        if progress > CONCEDES_FROM_BPS && leg.behind(exchange.now)?.get() > 0 {
            let share = (Wide::of(progress - CONCEDES_FROM_BPS) * BPS / (Wide::of(BPS) - CONCEDES_FROM_BPS)).get()?;
            rest = between(side, rest, furthest, share)?;
        }
        let clear_of_book = touch.map(|touch| one_tick_better(side, touch));
        Ok(Self { reach, furthest, rest: best(side, rest, clear_of_book.into_iter().chain([furthest])), anchor })
    }
}

/// The price that an order on `side` would most like to trade at.
fn best(side: Side, first: Price, others: impl IntoIterator<Item = Price>) -> Price {
    others.into_iter().fold(first, |best, other| if side.accepts(best, other) { other } else { best })
}

fn one_tick_better(side: Side, price: Price) -> Price {
    let moved = match side {
        Side::Buy => Price::new(price.get().saturating_sub(1)).tick_below(),
        Side::Sell => Price::new(price.get().saturating_add(1)).tick_above(),
    };
    moved.clamp(Price::TICK, Price::MAX)
}

/// `share_bps` of the way from one price to another, on the tick that is better for `side`.
fn between(side: Side, from: Price, to: Price, share_bps: u64) -> Result<Price, Overflow> {
    let price: Price = ((Wide::of(to) - from) * share_bps / BPS + from).get()?;
    Ok(if side == Side::Buy { price.tick_below() } else { price.tick_above() })
}
