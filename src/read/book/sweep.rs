//! How much of which books to read.

use hashpower_core::plan::{self, Scope};
use hashpower_core::{Intent, Market, Price, Quantity, Side};

/// The part of a book that one order might take. The best level of that side is always read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sweep {
    pub markets: Markets,
    pub limit: SweepLimit,
    /// Unsigned. Without it, everything inside the limit is read.
    pub size: Option<Quantity>,
}

/// Which books, and the side of the order that would take from them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Markets {
    /// Only this form also reads the queue at each level, which makes fees exact.
    One(Market, Side),
    /// Every market in scope that takes orders.
    Open(Scope, Side),
    /// Every market in scope where the wallet has a position, on the side and to the size that closes it.
    Held(Scope),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SweepLimit {
    Price(Price),
    /// Basis points from the mid.
    Slippage(u32),
}

impl Markets {
    pub fn covers(self, market: Market) -> bool {
        match self {
            Self::One(named, _) => named == market,
            Self::Open(scope, _) | Self::Held(scope) => scope.covers(market),
        }
    }
}

impl Sweep {
    pub fn of(intent: &Intent) -> Self {
        let markets = Markets::One(intent.market, intent.quantity.side());
        Self { markets, limit: SweepLimit::Price(intent.price), size: Some(intent.quantity.abs()) }
    }
}

impl SweepLimit {
    /// Reaches the best level and no further.
    pub const TOP: Self = Self::Slippage(0);

    /// The worst price for an order on `side`, given the book's best prices. `None` if there is nothing to take.
    pub fn price(self, side: Side, bid: Option<Price>, ask: Option<Price>) -> Option<Price> {
        match self {
            Self::Price(price) => Some(price),
            Self::Slippage(bps) => plan::reference_price(side, bid, ask)?.slipped(side, bps).ok(),
        }
    }
}
