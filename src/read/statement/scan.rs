//! Paging every list at once, and posting each block as soon as all of them have passed it.

use std::collections::{BTreeMap, VecDeque};

use alloy_primitives::Address;
use futures_util::future::join_all;
use hashpower_core::Venue;
use hashpower_core::compact::sort_by_key;
use hashpower_core::statement::{Books, Cash, Place, Record};

use super::layout::Layout;
use super::ledger::LedgerPage;
use super::missing::{Holes, Source};
use super::outlines::Outlines;
use crate::read::subgraphs::Indexed;
use crate::read::subgraphs::records::{Ask, LARGEST_PAGE, List, pages};
use crate::{Context, ToolError, ToolResult};

/// No round starts after this many requests. With its retries and the reads that follow it stays under the 50 that a
/// Worker may make, and that the subgraphs' host allows in ten seconds.
const LAST_ROUND_AFTER_REQUESTS: u32 = 36;
/// Nor with less time left than a slow round takes.
const TIME_FOR_A_ROUND_MS: u64 = 3_000;
const SMALLEST_PAGE: usize = 10;

#[derive(Debug)]
pub(super) struct Scan {
    wallet: Address,
    pub layout: Layout,
    pub books: Books,
    pub ledger: LedgerPage,
    lists: Vec<Reading>,
    /// For each source, the oldest block at which one of its lists came to an end.
    pub heads: BTreeMap<Source, Indexed>,
    /// The block of the vault outline's balance. `None` for the ledger alone, which ends when its page is full.
    outline_block: Option<u64>,
    /// What turns that balance into the one after the last record posted.
    pub since_outline: Cash,
    /// For what the call reads afterwards.
    pub requests_reserved: u32,
    rows_left: usize,
    page_rows: usize,
}

#[derive(Debug)]
struct Reading {
    source: Source,
    /// The next page, until the list has ended.
    next: Option<Ask>,
    /// Read and not yet posted.
    waiting: VecDeque<Record>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Progress {
    Done,
    /// Everything before this place has been posted.
    Paused(Place),
}

impl Scan {
    pub(super) fn new(cx: &Context, wallet: Address, layout: Layout, books: Books, ledger: LedgerPage) -> Self {
        let rows_left = cx.config().statement_rows;
        Self {
            wallet,
            layout,
            books,
            ledger,
            lists: Vec::new(),
            heads: BTreeMap::new(),
            outline_block: None,
            since_outline: Cash::default(),
            requests_reserved: 0,
            rows_left,
            // A trader's fills come with up to three other long lists.
            page_rows: (rows_left / 4).clamp(SMALLEST_PAGE, LARGEST_PAGE),
        }
    }

    /// Positions are read from their opening, and the vault up to now, where its balance is known.
    pub(super) fn cover_totals(&mut self, outlines: &Outlines, resumed_at: Place) {
        let Layout { terms, head, .. } = self.layout;
        let outline_block = outlines.vault.as_ref().map_or(head.block, |vault| vault.indexed.number);
        self.outline_block = Some(outline_block);
        self.cover(|source, list| {
            let venue = if source == Source::Perps { Venue::Perps } else { Venue::Futures };
            let start = match outlines.venue(venue) {
                Ok(outline) if list.shapes_positions() => outline.replay_from(terms.start),
                _ => terms.start,
            };
            let now = Place { block: outline_block.max(head.block).saturating_add(1), ..head };
            (Place::start_of(start).max(resumed_at), if source == Source::Vault { now } else { terms.end })
        });
    }

    pub(super) fn cover_ledger(&mut self, from: Place) {
        let end = self.layout.terms.end;
        self.page_rows = self.page_rows.min(self.ledger.limit.saturating_mul(2).max(SMALLEST_PAGE));
        self.cover(|_, _| (from, end));
    }

    fn cover(&mut self, stretch: impl Fn(Source, List) -> (Place, Place)) {
        for (source, list) in self.layout.lists() {
            let (from, until) = stretch(source, list);
            let next = Some(Ask { list, from, until, rows: self.page_rows });
            self.lists.push(Reading { source, next, waiting: VecDeque::new() });
        }
    }

    /// With `holes`, a source that fails before anything is posted is noted there and done without.
    pub(super) async fn run(&mut self, cx: &Context, mut holes: Option<&mut Holes>) -> ToolResult<Progress> {
        let mut posted_to = None;
        loop {
            for (source, error) in self.read_round(cx).await {
                match (&mut holes, posted_to) {
                    // The call that goes on from here will say so if it fails again.
                    (_, Some(place)) if error.retryable => return Ok(Progress::Paused(place)),
                    (Some(holes), None) => {
                        holes.note_failure(cx, source, &error)?;
                        self.layout.leave_out(source);
                        self.lists.retain(|list| list.source != source);
                    }
                    _ => return Err(error),
                }
            }
            let unread = self.lists.iter().filter_map(|list| Some(list.next?.from)).min();
            let has_posted = self.post_before(unread)?;
            let Some(unread) = unread else {
                let end = self.layout.terms.end;
                self.ledger.post(&mut self.books, &self.layout.terms, end, &[])?;
                return Ok(Progress::Done);
            };
            if self.outline_block.is_none() && self.ledger.next.is_some() {
                return Ok(Progress::Done);
            }
            // Rows past the chain's block were not posted, so a later call must not start among them.
            posted_to = (has_posted || posted_to.is_some()).then_some(unread.min(self.layout.after_head()));
            let is_spent = self.rows_left == 0
                || cx.subrequests() + self.requests_reserved > LAST_ROUND_AFTER_REQUESTS
                || cx.remaining_ms() < TIME_FOR_A_ROUND_MS;
            if let Some(place) = posted_to.filter(|_| is_spent) {
                return Ok(Progress::Paused(place));
            }
        }
    }

    /// One request to each source that has a list running low. Returns those that failed.
    async fn read_round(&mut self, cx: &Context) -> Vec<(Source, ToolError)> {
        let low = self.page_rows / 2;
        let mut wanted: BTreeMap<Source, Vec<&mut Reading>> = BTreeMap::new();
        for list in self.lists.iter_mut().filter(|list| list.next.is_some() && list.waiting.len() <= low) {
            wanted.entry(list.source).or_default().push(list);
        }
        let wallet = self.wallet;
        let replies = join_all(wanted.iter().map(|(source, lists)| {
            let asks: Vec<_> = lists.iter().filter_map(|list| list.next).collect();
            let subgraph = source.subgraph();
            async move { pages(cx, subgraph, wallet, &asks).await }
        }));
        let replies = replies.await;

        let mut failures = Vec::new();
        for ((source, lists), reply) in wanted.into_iter().zip(replies) {
            let taken = reply.and_then(|(indexed, pages)| {
                for (list, page) in lists.into_iter().zip(pages) {
                    self.rows_left = self.rows_left.saturating_sub(page.len());
                    list.take(page)?;
                    if list.next.is_none() && self.heads.get(&source).is_none_or(|head| indexed.number < head.number) {
                        self.heads.insert(source, indexed);
                    }
                }
                Ok(())
            });
            failures.extend(taken.err().map(|error| (source, error)));
        }
        failures
    }

    /// Posts the blocks before `unread`, or all that wait. Returns whether there were any.
    fn post_before(&mut self, unread: Option<Place>) -> ToolResult<bool> {
        let mut records = Vec::new();
        for list in &mut self.lists {
            let ready = list.waiting.partition_point(|record| unread.is_none_or(|unread| record.place < unread));
            records.extend(list.waiting.drain(..ready));
        }
        sort_by_key(&mut records, |record| record.place);
        let terms = &mut self.layout.terms;
        terms.vault_through =
            self.heads.get(&Source::Vault).map_or(u64::MAX, |head| head.number).min(terms.vault_through);

        for block in records.chunk_by(|a, b| a.place == b.place) {
            let Some(Record { place, .. }) = block.first().copied() else { continue };
            let is_after_head = place.block > self.layout.head.block;
            let is_after_outline = self.outline_block.is_some_and(|outline| place.block > outline);
            if is_after_head != is_after_outline {
                let moved = Cash::moved_by(block)?;
                let since = self.since_outline;
                self.since_outline = if is_after_head { since.less(moved)? } else { since.plus(moved)? };
            }
            if !is_after_head {
                self.ledger.post(&mut self.books, &self.layout.terms, place, block)?;
            }
        }
        Ok(!records.is_empty())
    }

    /// The sources that lack blocks before `place`.
    pub(super) fn lagging_at(&self, place: Place) -> impl Iterator<Item = Source> {
        self.heads.iter().filter(move |(_, head)| !self.layout.reaches(**head, place)).map(|(source, _)| *source)
    }
}

impl Reading {
    /// A full page may stop inside a block, so that block is left for the next.
    fn take(&mut self, mut page: Vec<Record>) -> ToolResult<()> {
        let Some(ask) = self.next.take() else { return Ok(()) };
        if let Some(last) = page.last().map(|record| record.place).filter(|_| page.len() >= ask.rows) {
            page.retain(|record| record.place < last);
            if page.is_empty() && ask.rows == LARGEST_PAGE {
                let cause = format!("One block holds over {LARGEST_PAGE} of this wallet's rows, which no page can.");
                return Err(ToolError::new(ToolError::TOO_MANY_READS, cause, "Ask for a period without that day."));
            }
            let rows = if page.is_empty() { LARGEST_PAGE } else { ask.rows };
            self.next = Some(Ask { from: last, rows, ..ask });
        }
        self.waiting.extend(page);
        Ok(())
    }
}
