//! The orders that make up each level. No view lists them, so they come from the subgraph.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join_all;
use hashpower_core::{Market, Order, Overflow, Price, Quantity, Side, Venue};

use super::reach::BookRead;
use super::sizes::Level;
use super::sweep::{Markets, Sweep, SweepLimit};
use crate::Context;
use crate::read::subgraphs::if_time_allows;
use crate::read::subgraphs::queue::{Queue, QueueQuery};
use crate::read::subgraphs::queue_reads::read_queues;

/// Orders asked for while the limit price is not yet known.
pub(crate) const FIRST_ORDERS: usize = 150;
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
        queues.fetch(cx, Self::wanted_by(sweeps), false).await;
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
        let mut reached = Vec::new();
        for book in books {
            let sides = Side::BOTH.into_iter().filter(|side| wanted.contains(&(book.market, *side)));
            reached.extend(sides.map(|side| ((book.market, side), book.reached(side))));
        }
        self.renew_shared(cx, &reached).await;

        let mut short = BTreeMap::new();
        for (key, levels) in reached.into_iter().filter(|((market, _), _)| !self.failed.contains(&market.venue())) {
            let Some(worst) = levels.last().map(|level| level.price) else { continue };
            if !self.asked_to_price.contains(&key) && !self.read.get(&key).is_some_and(|queue| queue.reaches(worst)) {
                short.insert(key, SweepLimit::Price(worst));
            }
        }
        self.fetch(cx, short, true).await;
    }

    /// Replaces shared queues that differ from the chain's levels, if their subgraph has newer ones.
    async fn renew_shared(&mut self, cx: &Context, reached: &[(RestingSide, &[Level])]) {
        for (key, levels) in reached {
            let Some(queue) = self.read.get_mut(key).filter(|queue| queue.is_shared) else { continue };
            let differs =
                |level: &Level| queue.reaches(level.price) && total_size(queue.at(level.price)) != Ok(level.size);
            if levels.iter().any(differs) && !self.failed.contains(&key.0.venue()) {
                match queue.renewed(cx).await {
                    Ok(newer) => *queue = newer,
                    Err(_) => self.note_failure(key.0.venue()),
                }
            }
        }
    }

    /// The orders at one price, oldest first.
    pub(crate) fn at(&self, market: Market, side: Side, price: Price) -> &[Order] {
        self.read.get(&(market, side)).map_or(&[], |queue| queue.at(price))
    }

    /// One request to each venue's subgraph.
    async fn fetch(&mut self, cx: &Context, wanted: BTreeMap<RestingSide, SweepLimit>, is_deeper: bool) {
        let mut by_venue: BTreeMap<Venue, Vec<QueueQuery>> = BTreeMap::new();
        for ((market, side), limit) in wanted.into_iter().take(MAX_QUEUES) {
            let (worst, first) = match limit {
                SweepLimit::Price(worst) => (Some(worst), usize::MAX),
                SweepLimit::TOP => (None, TOP_ORDERS),
                SweepLimit::Slippage(_) => (None, FIRST_ORDERS),
            };
            by_venue.entry(market.venue()).or_default().push(QueueQuery { market, side, worst, first });
        }
        let reads: Vec<_> = by_venue
            .iter()
            .map(|(venue, wanted)| if_time_allows(cx, read_queues(cx, *venue, wanted, is_deeper)))
            .collect();
        for ((venue, wanted), answer) in by_venue.iter().zip(join_all(reads).await) {
            let Ok(queues) = answer else {
                self.note_failure(*venue);
                continue;
            };
            for queue in queues {
                let key = (queue.market, queue.side);
                let was_limited = wanted.iter().any(|asked| (asked.market, asked.side) == key && asked.worst.is_some());
                self.asked_to_price.extend((was_limited && !queue.is_shared).then_some(key));
                self.read.insert(key, queue);
            }
        }
    }
}

pub(crate) fn total_size(orders: &[Order]) -> Result<Quantity, Overflow> {
    orders.iter().try_fold(Quantity::ZERO, |total, order| total.checked_add(order.quantity.abs()))
}
