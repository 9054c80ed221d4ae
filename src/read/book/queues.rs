//! The orders that make up each level. No view lists them, so they come from the subgraph.

use std::collections::BTreeMap;

use futures_util::future::join_all;
use hashpower_core::{Market, Order, Price, Side};

use super::reach::BookRead;
use super::{Limit, Markets, Sweep};
use crate::Context;
use crate::read::subgraphs::wallet::{Queue, resting_orders};

/// Orders asked for while the limit price is not yet known, and where only the best level matters.
const FIRST_ORDERS: usize = 150;
const TOP_ORDERS: usize = 24;
const MOST_ORDERS: usize = 1_000;
/// A batch over more books than this is judged without queues, to stay within the subgraph's rate limit.
const MAX_QUEUES: usize = 4;

/// By market and resting side. A failed read leaves a queue out, and the levels then count as unverified.
#[derive(Debug, Default)]
pub(crate) struct Queues(BTreeMap<(Market, Side), Queue>);

impl Queues {
    pub(crate) async fn read(cx: &Context, sweeps: &[Sweep]) -> Self {
        let mut wanted: BTreeMap<(Market, Side), Limit> = BTreeMap::new();
        for sweep in sweeps {
            let Markets::One(market, taker) = sweep.markets else { continue };
            let deepest = wanted.entry((market, taker.opposite())).or_insert(sweep.limit);
            if let (Limit::Price(so_far), Limit::Price(price)) = (*deepest, sweep.limit)
                && taker.accepts(so_far, price)
            {
                continue;
            }
            *deepest = sweep.limit;
        }
        let mut queues = Self::default();
        queues.fetch(cx, wanted.into_iter().take(MAX_QUEUES)).await;
        queues
    }

    /// Asks again where a queue was cut short of the levels that turned out to be reached.
    pub(crate) async fn extend_to(&mut self, cx: &Context, books: &[BookRead]) {
        let mut short = Vec::new();
        for book in books {
            for ((side, read), reached) in Side::BOTH.into_iter().zip(&book.sides).zip(book.reached) {
                let worst = read.levels.iter().take(reached).next_back().map(|level| level.price);
                let queue = self.0.get(&(book.market, side)).filter(|queue| queue.orders.len() < FIRST_ORDERS);
                if let Some((queue, worst)) = queue.zip(worst)
                    && !queue.is_whole
                    && self.at(book.market, side, worst).is_empty()
                {
                    short.push(((book.market, side), Limit::Price(worst)));
                }
            }
        }
        self.fetch(cx, short).await;
    }

    /// The orders at one price, oldest first.
    pub(crate) fn at(&self, market: Market, side: Side, price: Price) -> &[Order] {
        let orders = self.0.get(&(market, side)).map_or(&[][..], |queue| &queue.orders);
        let start = orders.partition_point(|order| !side.accepts(price, order.price));
        let level = orders.get(start..).unwrap_or_default();
        level.get(..level.partition_point(|order| order.price == price)).unwrap_or_default()
    }

    async fn fetch(&mut self, cx: &Context, wanted: impl IntoIterator<Item = ((Market, Side), Limit)>) {
        let read = |((market, side), limit): ((Market, Side), Limit)| async move {
            let (worst, first) = match limit {
                Limit::Price(worst) => (Some(worst), MOST_ORDERS),
                Limit::TOP => (None, TOP_ORDERS),
                Limit::Slippage(_) => (None, FIRST_ORDERS),
            };
            Some(((market, side), resting_orders(cx, market, side, worst, first).await.ok()?))
        };
        let reads: Vec<_> = wanted.into_iter().map(read).collect();
        self.0.extend(join_all(reads).await.into_iter().flatten());
    }
}
