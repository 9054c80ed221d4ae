//! What is to be traded in one market, and its schedule.

use crate::{BPS, Market, Overflow, Price, Quantity, Side, Timestamp, Usdc, Venue, Wide};

/// The schedule ends after this share of the time, which leaves the rest for what was not offered.
const SCHEDULE_PERCENT: u64 = 90;
/// Unless it is named, one part in this many is shown.
const DISPLAY_PARTS: i128 = 20;

/// One market's share of a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Leg {
    /// The book to trade on.
    pub market: Market,
    /// All that is to be traded. Negative sells.
    pub size: Quantity,
    /// How much of that has traded, unsigned.
    pub filled: Quantity,
    /// The most that rests at a time, unsigned.
    pub display: Quantity,
    /// When the schedule begins.
    pub starts: Timestamp,
    /// When it should be done. After that it goes on at its worst price.
    pub ends: Timestamp,
    /// When it last sent a transaction.
    pub last_sent: Option<Timestamp>,
    /// What each order must keep within.
    pub bounds: Bounds,
}

/// The limits on a leg's next order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Bounds {
    /// The lowest price of a sale, or the highest of a purchase.
    pub worst: Price,
    /// The least notional of an order.
    pub least: Usdc,
    /// The most notional of a new order.
    pub most: Usdc,
}

/// A twentieth of `size`, and at least one contract.
pub fn usual_display(size: Quantity, venue: Venue) -> Quantity {
    Quantity::new(size.abs().get() / DISPLAY_PARTS).max(venue.one_contract())
}

impl Leg {
    /// Whether it buys or sells.
    pub fn side(&self) -> Side {
        self.size.side()
    }

    /// What is still to trade, unsigned.
    pub fn left(&self) -> Result<Quantity, Overflow> {
        Ok(self.size.abs().checked_sub(self.filled)?.max(Quantity::ZERO))
    }

    /// How far along its schedule it should be, in basis points.
    pub(super) fn progress_bps(&self, now: Timestamp) -> Result<u64, Overflow> {
        let span: u64 = (Wide::of(self.ends.seconds_since(self.starts)) * SCHEDULE_PERCENT / 100_u64).get()?;
        let elapsed = now.seconds_since(self.starts);
        if elapsed >= span { Wide::of(BPS).get() } else { (Wide::of(elapsed) * BPS / span).get() }
    }

    /// How much less has traded than the schedule calls for. Negative when it is ahead.
    pub(super) fn behind(&self, now: Timestamp) -> Result<Quantity, Overflow> {
        (Wide::of(self.size.abs()) * self.progress_bps(now)? / BPS - self.filled).get()
    }

    /// The largest size that is worth no more than `notional` at `price`.
    pub(super) fn size_worth(&self, notional: Usdc, price: Price) -> Result<Quantity, Overflow> {
        (Wide::of(notional).positive_part() * self.market.venue().one_contract() / price).get()
    }

    /// The least size that is worth an order at `price`.
    pub(super) fn least_size(&self, price: Price) -> Result<Quantity, Overflow> {
        let just_short = self.bounds.least.checked_sub(Usdc::new(1))?;
        self.size_worth(just_short, price)?.checked_add(Quantity::new(1))
    }
}
