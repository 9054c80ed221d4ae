//! Reading the best few levels of a book.

use hashpower_core::{Market, Price, Venue};

use super::guess::BookGuess;
use super::prices::{Prices, Quote};
use super::sizes::{BookSide, BookSlots, Level, SPARE_LEVELS, prices_of};
use crate::read::{Batch, Reader, Reply};
use crate::{Context, ToolResult};

/// One side of a book, best first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ladder {
    pub levels: Vec<Level>,
    /// The next few prices. It is empty only if `levels` is the whole side.
    pub deeper: Vec<Price>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Depth {
    pub market: Market,
    pub bids: Ladder,
    pub asks: Ladder,
}

impl Depth {
    pub fn quote(&self) -> Quote {
        let best = |ladder: &Ladder| ladder.levels.first().map(|level| level.price);
        Quote { bid: best(&self.bids), ask: best(&self.asks) }
    }
}

impl Ladder {
    /// `None` if a size among the best `depth` is not known.
    fn of(side: &BookSide, depth: usize) -> Option<Self> {
        let levels = side.levels.get(..depth.min(side.prices.len()))?.to_vec();
        Some(Self { levels, deeper: side.prices.iter().skip(depth).copied().collect() })
    }
}

/// Reads the best `depth` levels of each side.
#[derive(Debug)]
pub struct BookReader {
    market: Market,
    depth: usize,
    guess: Prices,
    guessed_at_ms: u64,
}

impl BookReader {
    /// Guesses are remembered by market and depth, so keep to a few depths.
    pub fn new(cx: &Context, market: Market, depth: usize) -> Self {
        let depth = depth.clamp(1, Venue::MAX_LEVELS);
        let mut reader = Self { market, depth, guess: Prices::default(), guessed_at_ms: cx.host().now_ms() };
        if let Some(last) = BookGuess::recall(cx, market, reader.prices_to_list()) {
            (reader.guess, reader.guessed_at_ms) = last.for_sharing(cx);
        }
        reader
    }

    pub fn market(&self) -> Market {
        self.market
    }

    /// Takes the guess from elsewhere, such as a subgraph. Each side is best first.
    pub fn suggest(&mut self, bids: Vec<Price>, asks: Vec<Price>) {
        self.guess = [bids, asks];
    }

    fn prices_to_list(&self) -> usize {
        self.depth + SPARE_LEVELS
    }
}

impl Reader for BookReader {
    type Slots = BookSlots;
    type Output = Depth;

    fn plan(&self, cx: &Context, batch: &mut Batch) -> BookSlots {
        BookSlots::plan(cx, batch, self.market, self.prices_to_list(), &self.guess, [self.depth; 2])
    }

    fn read(&mut self, cx: &Context, slots: BookSlots, reply: &Reply) -> ToolResult<Option<Depth>> {
        let sides = slots.read(reply)?;
        let [bids, asks] = sides.each_ref().map(|side| Ladder::of(side, self.depth));
        let depth = bids.zip(asks).map(|(bids, asks)| Depth { market: self.market, bids, asks });
        if depth.is_none() {
            self.guess = prices_of(&sides);
            self.guessed_at_ms = cx.host().now_ms();
        }
        let planned = Some((self.guess.clone(), self.guessed_at_ms));
        let seen_at_ms = cx.host().now_ms();
        BookGuess { sides, planned, seen_at_ms }.remember(cx, self.market, self.prices_to_list());
        Ok(depth)
    }
}
