//! What a portfolio is to hold.

use alloy_primitives::Address;
use hashpower_core::plan::Scope;
use hashpower_core::{Expiry, Market, OrderId, Position, Venue};

use crate::read::{Markets, Sweep, SweepLimit};

/// Prices a side that cover the usual slippage, for the first look at a book.
pub(super) const USUAL_PRICES: usize = 32;
/// The same where only the best level matters.
pub(super) const TOP_PRICES: usize = 4;

/// What to load. The default is the market's parameters and the perpetual's best prices.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub wallet: Option<Address>,
    /// The parts of the books that orders might take.
    pub sweeps: Vec<Sweep>,
    /// Books whose prices are listed without their sizes, so that a sweep of one just afterwards takes one round.
    pub scouted: Vec<Market>,
    /// Lists every price of those books, for orders that may rest. A sweep of one market with a limit always does.
    pub counts_levels: bool,
    /// Also finds orders left at expired dates, which only the futures subgraph can name. They carry no margin.
    pub expired_orders: bool,
    /// Orders that the wallet may have. Their dates are read even if they have expired.
    pub known_orders: Vec<(Market, OrderId)>,
    /// Positions that the wallet is expected to have, where that is known better than from its last read.
    pub known_positions: Vec<(Market, Position)>,
    /// Dates to read with their settlement prices, even if the wallet no longer holds them.
    pub known_dates: Vec<Expiry>,
    /// Also reads the queues that a [`Markets::Held`] sweep would meet, for exact fees and gas. It waits for the subgraphs.
    pub held_queues: bool,
    /// Takes a level whose queue is not known for many small orders, which cost the most gas, and not for a single one.
    pub assumes_small_orders: bool,
    /// Also loads the other holders of these expiries, so that losers can be settled before the wallet.
    pub holders_of: Vec<Expiry>,
}

impl Request {
    pub fn wallet(wallet: Address) -> Self {
        Self { wallet: Some(wallet), ..Self::default() }
    }

    /// The scopes whose positions are to be closed.
    pub(super) fn closed_scopes(&self) -> impl Iterator<Item = Scope> {
        self.sweeps.iter().filter_map(|sweep| match sweep.markets {
            Markets::Held(scope) => Some(scope),
            _ => None,
        })
    }

    /// How many prices a side to list of one book. It is 1 for a book that is neither swept nor scouted.
    pub(super) fn prices_to_list(&self, market: Market) -> usize {
        let wanted = self.sweeps.iter().filter(|sweep| sweep.markets.covers(market)).map(|sweep| match sweep.markets {
            _ if self.counts_levels => Venue::MAX_LEVELS,
            _ if sweep.limit == SweepLimit::TOP => TOP_PRICES,
            // Whether an order can rest depends on the number of levels.
            Markets::One(..) => Venue::MAX_LEVELS,
            Markets::Open(..) | Markets::Held(_) => USUAL_PRICES,
        });
        wanted.chain(self.scouted.contains(&market).then_some(USUAL_PRICES)).max().unwrap_or(1)
    }
}
