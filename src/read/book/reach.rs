//! Reading one book exactly as deep as the orders in question could reach.

use hashpower_core::{Market, Price, Quantity, Side, Venue};

use super::Limit;
use crate::read::{Batch, BookReader, BookSlots, Level, PricesSlot, Reader, Reply};
use crate::{Context, ToolResult};

/// Levels read beyond those reached, so that a book that moves a little needs no second round.
const SPARE_LEVELS: usize = 3;

/// What an order on `side` could take from one book.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reach {
    pub side: Side,
    pub limit: Limit,
    pub size: Option<Quantity>,
}

/// One side of a book, best first.
#[derive(Clone, Debug, Default)]
pub(crate) struct BookSide {
    /// May go deeper than `levels`.
    pub prices: Vec<Price>,
    pub levels: Vec<Level>,
}

#[derive(Clone, Debug)]
pub(crate) struct BookRead {
    pub market: Market,
    /// Bids, then asks.
    pub sides: [BookSide; 2],
    /// How many levels of each side the orders would reach.
    pub reached: [usize; 2],
}

impl BookRead {
    /// For each side, the best price that the orders do not reach, if there is one.
    pub(crate) fn first_unread(&self) -> impl Iterator<Item = ((Market, Side), Option<Price>)> {
        let sides = Side::BOTH.into_iter().zip(&self.sides).zip(self.reached);
        sides.map(|((side, read), reached)| ((self.market, side), read.prices.get(reached).copied()))
    }
}

#[derive(Debug)]
pub(crate) struct BookProbe {
    market: Market,
    /// The prices a side first asked for. A glance at the top is remembered apart from a deep read.
    class: usize,
    listed: usize,
    reader: Option<BookReader>,
}

#[derive(Debug)]
pub(crate) struct ProbeSlots {
    prices: PricesSlot,
    sizes: Option<BookSlots>,
}

impl BookProbe {
    /// Aims at the book as it was last seen. `listed` is how many prices a side to begin with.
    pub(crate) fn new(cx: &Context, market: Market, listed: usize, reaches: &[Reach]) -> Self {
        let mut probe = Self { market, class: listed, listed, reader: None };
        if let Some(sides) = cx.recall::<[BookSide; 2]>((market, listed)) {
            probe.aim(cx, &sides, reaches);
        }
        probe
    }

    pub(crate) fn is_cold(&self) -> bool {
        self.reader.is_none()
    }

    pub(crate) fn plan(&self, cx: &Context, batch: &mut Batch) -> ProbeSlots {
        ProbeSlots {
            prices: PricesSlot::plan(cx, batch, self.market, self.listed),
            sizes: self.reader.as_ref().map(|reader| reader.plan(cx, batch)),
        }
    }

    /// Aims the next round at these prices, which may come from a subgraph.
    pub(crate) fn aim(&mut self, cx: &Context, sides: &[BookSide; 2], reaches: &[Reach]) {
        let is_glance = reaches.iter().all(|reach| reach.limit == Limit::TOP);
        let with_spare = |reached: usize| if is_glance || reached == 0 { reached } else { reached + SPARE_LEVELS };
        let depths @ [bids, asks] = reached(sides, reaches).map(|reached| with_spare(reached).min(Venue::MAX_LEVELS));
        self.listed = self.listed.max(bids.max(asks) * 2).min(Venue::MAX_LEVELS);
        self.reader = (bids + asks > 0).then(|| {
            let mut reader = BookReader::with_depths(cx, self.market, depths);
            reader.suggest(sides[0].prices.clone(), sides[1].prices.clone());
            reader
        });
    }

    /// The book, if the reply holds all that `reaches` could take.
    pub(crate) fn read(
        &mut self,
        cx: &Context,
        slots: ProbeSlots,
        reply: &Reply,
        reaches: &[Reach],
    ) -> ToolResult<Option<BookRead>> {
        let mut sides = slots.prices.read(reply)?.map(|prices| BookSide { prices, levels: Vec::new() });
        if let Some((reader, slots)) = self.reader.as_mut().zip(slots.sizes)
            && let Some(depth) = reader.read(cx, slots, reply)?
        {
            let [bids, asks] = &mut sides;
            (bids.levels, asks.levels) = (depth.bids.levels, depth.asks.levels);
        }
        let reached = reached(&sides, reaches);
        let is_whole = sides.iter().zip(reached).all(|(side, reached)| {
            let may_go_on = reached > 0 && reached == self.listed && self.listed < Venue::MAX_LEVELS;
            side.levels.len() >= reached && !may_go_on
        });
        if is_whole {
            cx.remember((self.market, self.class), sides.clone());
            return Ok(Some(BookRead { market: self.market, sides, reached }));
        }
        self.aim(cx, &sides, reaches);
        Ok(None)
    }
}

/// How many levels of each side `reaches` could take, counting one of unknown size as empty.
fn reached(sides: &[BookSide; 2], reaches: &[Reach]) -> [usize; 2] {
    let [bids, asks] = sides;
    let (bid, ask) = (bids.prices.first().copied(), asks.prices.first().copied());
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
