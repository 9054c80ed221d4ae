//! The order book, and what an order would take from it.

use hashpower_core::{Overflow, Side, Usdc};
use serde::Deserialize;

use crate::units::{CoinPrice, Millis, Size};

/// Everything that rests at one price.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub struct Level {
    /// The price.
    #[serde(rename = "px")]
    pub price: CoinPrice,
    /// The size, which is positive on both sides.
    #[serde(rename = "sz")]
    pub size: Size,
}

/// The top of the book. The venue shows [`Self::LEVELS_SHOWN`] prices a side, and more may rest behind them.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Snapshot")]
pub struct Book {
    /// The venue's clock when it was read.
    pub time: Millis,
    /// Highest first.
    pub bids: Vec<Level>,
    /// Lowest first.
    pub asks: Vec<Level>,
}

/// What an order would take at once.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Walk {
    /// With the order's sign. It is less than the order if the levels shown run out, or pass the limit.
    pub filled: Size,
    /// What that would cost or fetch before fees, which is never negative.
    pub value: Usdc,
    /// The average price, if anything fills.
    pub average: Option<CoinPrice>,
    /// The last price reached.
    pub worst: Option<CoinPrice>,
}

impl Book {
    /// The most levels in a reply, on each side.
    pub const LEVELS_SHOWN: usize = 20;

    /// The orders that rest on `side`, best first.
    pub fn levels(&self, side: Side) -> &[Level] {
        match side {
            Side::Buy => &self.bids,
            Side::Sell => &self.asks,
        }
    }

    /// The best price that rests on `side`: the bid for [`Side::Buy`].
    pub fn best(&self, side: Side) -> Option<CoinPrice> {
        self.levels(side).first().map(|level| level.price)
    }

    /// Halfway between the best prices, if there are both.
    pub fn mid(&self) -> Option<CoinPrice> {
        Some(CoinPrice::new(self.best(Side::Buy)?.get().midpoint(self.best(Side::Sell)?.get())))
    }

    /// Trades `size`, negative to sell, at prices no worse than `limit`.
    pub fn walk(&self, size: Size, limit: Option<CoinPrice>) -> Result<Walk, Overflow> {
        let side = size.side();
        let mut walk = Walk::default();
        let mut left = size.abs();
        for level in self.levels(side.opposite()) {
            if left.is_zero() || limit.is_some_and(|limit| !side.accepts(limit, level.price)) {
                break;
            }
            let taken = left.min(level.size);
            left = left.checked_sub(taken)?;
            walk.filled = walk.filled.checked_add(taken.on(side))?;
            walk.value = walk.value.checked_add(taken.value_at(level.price)?)?;
            walk.worst = Some(level.price);
        }
        if !walk.filled.is_zero() {
            walk.average = Some(CoinPrice::average(walk.value, walk.filled)?);
        }
        Ok(walk)
    }
}

#[derive(Deserialize)]
struct Snapshot {
    time: Millis,
    levels: (Vec<Level>, Vec<Level>),
}

impl TryFrom<Snapshot> for Book {
    type Error = &'static str;

    fn try_from(Snapshot { time, levels: (bids, asks) }: Snapshot) -> Result<Self, Self::Error> {
        let rising = || bids.iter().rev().chain(&asks);
        let is_positive = rising().all(|level| level.price > CoinPrice::ZERO && level.size > Size::ZERO);
        if !is_positive || !rising().is_sorted_by_key(|level| level.price) {
            return Err("the book is crossed, out of order or has an empty level");
        }
        Ok(Self { time, bids, asks })
    }
}
