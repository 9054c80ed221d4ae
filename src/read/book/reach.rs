//! Reading one book exactly as deep as the orders in question could reach.

use hashpower_core::{Market, Price, Quantity, Side, Venue};

use super::guess::BookGuess;
use super::prices::{Prices, Quote};
use super::sizes::{BookSide, BookSlots, Level, prices_of};
use super::sweep::SweepLimit;
use crate::read::{Batch, Reply};
use crate::{Context, ToolResult};

/// Levels read beyond those reached, so that a book that moves a little needs no second round.
const SPARE_LEVELS: usize = 3;

/// What an order on `side` could take from one book.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reach {
    pub side: Side,
    pub limit: SweepLimit,
    pub size: Option<Quantity>,
}

/// A book, as deep as some orders could reach into it.
#[derive(Clone, Debug)]
pub(crate) struct BookRead {
    pub market: Market,
    /// Bids, then asks.
    sides: [BookSide; 2],
    /// How many levels of each side the orders would reach.
    reached: [usize; 2],
}

impl BookRead {
    /// The levels of one side that the orders would reach, best first.
    pub(crate) fn reached(&self, side: Side) -> &[Level] {
        let (read, reached) = self.side(side);
        read.levels.get(..reached).unwrap_or_default()
    }

    /// The prices that were listed beyond those.
    pub(crate) fn unreached(&self, side: Side) -> &[Price] {
        let (read, reached) = self.side(side);
        read.prices.get(reached..).unwrap_or_default()
    }

    pub(crate) fn quote(&self) -> Quote {
        quote_of(&self.sides)
    }

    fn side(&self, side: Side) -> (&BookSide, usize) {
        match side {
            Side::Buy => (&self.sides[0], self.reached[0]),
            Side::Sell => (&self.sides[1], self.reached[1]),
        }
    }
}

/// Reads one book for a portfolio, going deeper until it has all that the orders could take.
#[derive(Debug)]
pub(crate) struct BookProbe {
    market: Market,
    /// The prices a side that were first asked for, under which the guess is kept.
    first_listed: usize,
    listed: usize,
    guess: Prices,
    /// The levels of each side whose sizes are asked for.
    depths: [usize; 2],
}

impl BookProbe {
    /// Aims at the book as it was last seen. `listed` is how many prices a side to begin with.
    pub(crate) fn new(cx: &Context, market: Market, listed: usize, reaches: &[Reach]) -> Self {
        let mut probe = Self { market, first_listed: listed, listed, guess: Prices::default(), depths: [0; 2] };
        if let Some(last) = BookGuess::recall(cx, market, listed) {
            probe.aim(&last.sides, reaches);
        }
        probe
    }

    /// Whether it has no prices yet whose sizes it could ask for.
    pub(crate) fn is_cold(&self) -> bool {
        self.depths == [0; 2]
    }

    pub(crate) fn plan(&self, cx: &Context, batch: &mut Batch) -> BookSlots {
        BookSlots::plan(cx, batch, self.market, self.listed, &self.guess, self.depths)
    }

    /// Aims the next round at these prices, which may come from a subgraph.
    pub(crate) fn aim(&mut self, sides: &[BookSide; 2], reaches: &[Reach]) {
        let is_glance = reaches.iter().all(|reach| reach.limit == SweepLimit::TOP);
        let with_spare = |reached: usize| if is_glance || reached == 0 { reached } else { reached + SPARE_LEVELS };
        self.depths = reached(sides, reaches).map(|reached| with_spare(reached).min(Venue::MAX_LEVELS));
        self.listed = self.listed.max(self.depths[0].max(self.depths[1]) * 2).min(Venue::MAX_LEVELS);
        self.guess = prices_of(sides);
    }

    /// The book, if the reply holds all that `reaches` could take.
    pub(crate) fn read(
        &mut self,
        cx: &Context,
        slots: BookSlots,
        reply: &Reply,
        reaches: &[Reach],
    ) -> ToolResult<Option<BookRead>> {
        let sides = slots.read(reply)?;
        let reached = reached(&sides, reaches);
        let is_whole = sides.iter().zip(reached).all(|(side, reached)| {
            let may_go_on = reached > 0 && reached == self.listed && self.listed < Venue::MAX_LEVELS;
            side.levels.len() >= reached && !may_go_on
        });
        if !is_whole {
            self.aim(&sides, reaches);
            return Ok(None);
        }
        let guess = BookGuess { sides: sides.clone(), planned: None, seen_at_ms: cx.host().now_ms() };
        guess.remember(cx, self.market, self.first_listed);
        Ok(Some(BookRead { market: self.market, sides, reached }))
    }
}

fn quote_of([bids, asks]: &[BookSide; 2]) -> Quote {
    Quote { bid: bids.prices.first().copied(), ask: asks.prices.first().copied() }
}

/// How many levels of each side `reaches` could take, counting one of unknown size as empty.
fn reached(sides: &[BookSide; 2], reaches: &[Reach]) -> [usize; 2] {
    let [bids, asks] = sides;
    let Quote { bid, ask } = quote_of(sides);
    [(Side::Sell, bids), (Side::Buy, asks)].map(|(taker, side)| {
        let reaches = || reaches.iter().filter(|reach| reach.side == taker);
        let limits: Vec<Price> = reaches().filter_map(|reach| reach.limit.price(taker, bid, ask)).collect();
        // The orders of a batch take from the same levels, one after another.
        let mut left = reaches()
            .fold(0_i128, |total, reach| total.saturating_add(reach.size.map_or(i128::MAX, |size| size.get())));
        let mut sizes = side.levels.iter().map(|level| level.size.get());
        let within = side.prices.iter().take_while(|price| {
            let is_reached = left > 0 && limits.iter().any(|limit| taker.accepts(*limit, **price));
            left = left.saturating_sub(sizes.next().unwrap_or_default());
            is_reached
        });
        within.count().max(reaches().count().min(side.prices.len()).min(1))
    })
}
