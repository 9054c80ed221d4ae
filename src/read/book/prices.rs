//! A book's prices, which one view lists.

use alloy_primitives::U256;
use alloy_sol_types::SolCall;
use hashpower_core::abi::{IFutures, IPerps};
use hashpower_core::{Market, Price, Wide};

use crate::Context;
use crate::read::{Batch, Reply, ViewError, ViewSlot};

/// Bids and then asks, each best first.
pub type Prices = [Vec<Price>; 2];

/// A book's best prices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Quote {
    pub bid: Option<Price>,
    pub ask: Option<Price>,
}

impl Quote {
    /// Rounded down, and only if both sides are quoted.
    pub fn mid(self) -> Option<Price> {
        Some(self.bid?.midpoint(self.ask?))
    }

    pub fn spread(self) -> Option<Price> {
        (Wide::of(self.ask?) - self.bid?).get().ok()
    }
}

/// A book's prices without their sizes, which takes no guess.
#[derive(Clone, Copy, Debug)]
pub enum PricesSlot {
    Perps(ViewSlot<IPerps::getOrderBookPricesCall>),
    Futures(ViewSlot<IFutures::getOrderBookPricesCall>),
}

impl PricesSlot {
    pub fn plan(cx: &Context, batch: &mut Batch, market: Market, levels: usize) -> Self {
        let venue = cx.config().contracts.venue(market.venue());
        let max_levels = U256::from(levels);
        match market {
            Market::Perps => Self::Perps(batch.add(venue, IPerps::getOrderBookPricesCall::new((max_levels,)))),
            Market::Futures(expiry) => {
                Self::Futures(batch.add(venue, IFutures::getOrderBookPricesCall::new((expiry.uint(), max_levels))))
            }
        }
    }

    pub fn quote(self, reply: &Reply) -> Result<Quote, ViewError> {
        let [bids, asks] = self.read(reply)?;
        Ok(Quote { bid: bids.first().copied(), ask: asks.first().copied() })
    }

    pub fn read(self, reply: &Reply) -> Result<Prices, ViewError> {
        let (sides, malformed) = match self {
            Self::Perps(slot) => (reply.get(slot).map(|book| [book.bids, book.asks])?, slot.malformed()),
            Self::Futures(slot) => (reply.get(slot).map(|book| [book.bids, book.asks])?, slot.malformed()),
        };
        let is_sorted = sides[0].is_sorted_by(|a, b| a > b) && sides[1].is_sorted_by(|a, b| a < b);
        // Early contracts have no price ceiling, and one ask too large to compute with must not make a book unreadable.
        let prices = sides.map(|side| side.into_iter().filter_map(|price| Price::try_from(price).ok()).collect());
        if is_sorted { Ok(prices) } else { Err(malformed) }
    }
}
