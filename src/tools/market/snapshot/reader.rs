//! Everything that a snapshot reads from the chain, in one Multicall.

use hashpower_core::{Expiry, Market, Venue};

use crate::read::subgraphs::venue::{LevelRow, Levels};
use crate::read::{
    Batch, BookReader, BookSlots, Conditions, ConditionsReader, ConditionsSlots, Depth, ExpiriesSlot, Listed,
    PricesSlot, Reader, Reply,
};
use crate::tools::market::funding::RateSlots;
use crate::tools::market::stats::StatsSlots;
use crate::{Context, ToolResult};

#[derive(Debug)]
pub(super) struct SnapshotReader {
    depth: usize,
    /// The caller's choice of futures book, in place of the nearest.
    chosen: Option<Expiry>,
    tradable: Vec<Expiry>,
    conditions: ConditionsReader,
    perps: BookReader,
    futures: Option<BookReader>,
}

pub(super) struct SnapshotSlots {
    conditions: ConditionsSlots,
    perps: BookSlots,
    futures: Option<BookSlots>,
    dates: ExpiriesSlot,
    views: Views,
}

/// The views that are read from the final reply.
pub(super) struct Views {
    pub(super) curve: Vec<(Expiry, PricesSlot)>,
    pub(super) funding: RateSlots,
    pub(super) perps_stats: StatsSlots,
    pub(super) futures_stats: StatsSlots,
}

/// A book that cannot be read spoils only its own section.
pub(super) struct Scan {
    pub(super) conditions: Conditions,
    pub(super) listed: Listed,
    pub(super) expiry: Option<Expiry>,
    pub(super) perps: ToolResult<Depth>,
    pub(super) futures: ToolResult<Option<Depth>>,
    pub(super) views: Views,
}

impl SnapshotReader {
    pub(super) fn new(cx: &Context, depth: usize, chosen: Option<Expiry>) -> Self {
        let conditions = ConditionsReader::new(cx);
        let perps = BookReader::new(cx, Market::Perps, depth);
        let mut reader = Self { depth, chosen, tradable: Listed::guess(cx).0, conditions, perps, futures: None };
        reader.follow_expiry(cx);
        reader
    }

    /// The futures book that the next plan reads.
    pub(super) fn expiry(&self) -> Option<Expiry> {
        self.chosen.or(self.tradable.first().copied())
    }

    /// Guesses the futures book's prices from the subgraph's.
    pub(super) fn suggest(&mut self, books: &[Levels]) {
        let expiry = self.expiry();
        if let Some((reader, book)) = self.futures.as_mut().zip(books.iter().find(|book| book.expiration_at == expiry))
        {
            let prices = |rows: &[LevelRow]| rows.iter().map(|row| row.price).collect();
            reader.suggest(prices(&book.bids), prices(&book.asks));
        }
    }

    /// Whether the futures book to read has changed.
    fn follow_expiry(&mut self, cx: &Context) -> bool {
        let market = self.expiry().map(Market::Futures);
        let has_changed = market != self.futures.as_ref().map(BookReader::market);
        if has_changed {
            self.futures = market.map(|market| BookReader::new(cx, market, self.depth));
        }
        has_changed
    }
}

impl Reader for SnapshotReader {
    type Slots = SnapshotSlots;
    type Output = Scan;

    fn plan(&self, cx: &Context, batch: &mut Batch) -> SnapshotSlots {
        let best = |&expiry: &Expiry| (expiry, PricesSlot::plan(cx, batch, Market::Futures(expiry), 1));
        SnapshotSlots {
            views: Views {
                curve: self.tradable.iter().map(best).collect(),
                funding: RateSlots::plan(cx, batch),
                perps_stats: StatsSlots::plan(cx, batch, Venue::Perps),
                futures_stats: StatsSlots::plan(cx, batch, Venue::Futures),
            },
            conditions: self.conditions.plan(cx, batch),
            perps: self.perps.plan(cx, batch),
            futures: self.futures.plan(cx, batch),
            dates: Listed::plan(cx, batch),
        }
    }

    fn read(&mut self, cx: &Context, slots: SnapshotSlots, reply: &Reply) -> ToolResult<Option<Scan>> {
        let conditions = self.conditions.read(cx, slots.conditions, reply)?;
        let perps = self.perps.read(cx, slots.perps, reply).transpose();
        let futures = self.futures.read(cx, slots.futures, reply).transpose();

        let listed = slots.dates.read(cx, reply)?;
        let planned = std::mem::replace(&mut self.tradable, listed.tradable(reply.head.time).collect());
        let has_dates = !self.follow_expiry(cx) && planned == self.tradable;
        let (Some(conditions), Some(perps), Some(futures), true) = (conditions, perps, futures, has_dates) else {
            return Ok(None);
        };
        Ok(Some(Scan { conditions, listed, expiry: self.expiry(), perps, futures, views: slots.views }))
    }
}
