//! The orders that make up each level. No view lists them, so they come from the subgraph.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join_all;
use hashpower_core::{Market, Order, Price, Side, Venue};

use super::reach::BookRead;
use super::sweep::{Markets, Sweep, SweepLimit};
use crate::Context;
use crate::read::subgraphs::if_time_allows;
use crate::read::subgraphs::queue::{Queue, QueueQuery, queues};

/// Orders asked for while the limit price is not yet known.
const FIRST_ORDERS: usize = 150;
/// The same where only the best level matters.
const TOP_ORDERS: usize = 24;
/// Sides of books that one read asks about. Any more count as unverified.
const MAX_QUEUES: usize = 32;

/// A market and the side on which orders rest.
pub(crate) type RestingSide = (Market, Side);

/// A failed read leaves a queue out, and its levels then count as unverified.
#[derive(Debug, Default)]
pub(crate) struct Queues {
    read: BTreeMap<RestingSide, Queue>,
    /// Sides that were asked for down to a price, so that asking again would add nothing.
    asked_to_price: BTreeSet<RestingSide>,
    /// Subgraphs that failed, and are not asked again.
    failed: BTreeSet<Venue>,
}

impl Queues {
    /// The sides whose queues `sweeps` call for, each with its deepest limit.
    pub(crate) fn wanted_by(sweeps: &[Sweep]) -> BTreeMap<RestingSide, SweepLimit> {
        let mut wanted = BTreeMap::new();
        for sweep in sweeps {
            let Markets::One(market, taker) = sweep.markets else { continue };
            let deepest = wanted.entry((market, taker.opposite())).or_insert(sweep.limit);
            let is_shallower = match (*deepest, sweep.limit) {
                (SweepLimit::Price(so_far), SweepLimit::Price(price)) => taker.accepts(so_far, price),
                _ => false,
            };
            if !is_shallower {
                *deepest = sweep.limit;
            }
        }
        wanted
    }

    pub(crate) async fn read(cx: &Context, sweeps: &[Sweep]) -> Self {
        let mut queues = Self::default();
        queues.fetch(cx, Self::wanted_by(sweeps)).await;
        queues
    }

    /// Takes a queue that came with another query, unless that side was read for itself.
    pub(crate) fn offer(&mut self, queue: Queue) {
        self.read.entry((queue.market, queue.side)).or_insert(queue);
    }

    pub(crate) fn note_failure(&mut self, venue: Venue) {
        self.failed.insert(venue);
    }

    /// Asks again where a `wanted` queue is missing, or stops short of the levels that turned out to be reached.
    pub(crate) async fn extend_to(&mut self, cx: &Context, books: &[BookRead], wanted: &BTreeSet<RestingSide>) {
        let mut short = BTreeMap::new();
        for book in books.iter().filter(|book| !self.failed.contains(&book.market.venue())) {
            for side in Side::BOTH {
                let key = (book.market, side);
                let Some(worst) = book.reached(side).last().map(|level| level.price) else { continue };
                let is_covered = self.asked_to_price.contains(&key)
                    || self.read.get(&key).is_some_and(|queue| queue.is_whole || !queue.at(worst).is_empty());
                if wanted.contains(&key) && !is_covered {
                    short.insert(key, SweepLimit::Price(worst));
                }
            }
        }
        self.fetch(cx, short).await;
    }

    /// The orders at one price, oldest first.
    pub(crate) fn at(&self, market: Market, side: Side, price: Price) -> &[Order] {
        self.read.get(&(market, side)).map_or(&[], |queue| queue.at(price))
    }

    /// One request to each venue's subgraph.
    async fn fetch(&mut self, cx: &Context, wanted: BTreeMap<RestingSide, SweepLimit>) {
        let mut by_venue: BTreeMap<Venue, Vec<QueueQuery>> = BTreeMap::new();
        for ((market, side), limit) in wanted.into_iter().take(MAX_QUEUES) {
            let (worst, first) = match limit {
                SweepLimit::Price(worst) => (Some(worst), usize::MAX),
                SweepLimit::TOP => (None, TOP_ORDERS),
                SweepLimit::Slippage(_) => (None, FIRST_ORDERS),
            };
            self.asked_to_price.extend(worst.map(|_| (market, side)));
            by_venue.entry(market.venue()).or_default().push(QueueQuery { market, side, worst, first });
        }
        let reads: Vec<_> =
            by_venue.iter().map(|(venue, wanted)| if_time_allows(cx, queues(cx, *venue, wanted))).collect();
        for (venue, answer) in by_venue.keys().zip(join_all(reads).await) {
            match answer {
                Ok(queues) => self.read.extend(queues.into_iter().map(|queue| ((queue.market, queue.side), queue))),
                Err(_) => self.note_failure(*venue),
            }
        }
    }
}
