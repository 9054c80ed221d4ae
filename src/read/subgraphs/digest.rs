//! All that wallet calls want of one venue's subgraph, for every wallet at once.
//!
//! A subgraph allows few requests, so a busy instance asks this once a second and each call takes its own part.

use std::sync::{Arc, OnceLock};

use alloy_primitives::Address;
use hashpower_core::{Expiry, Market, Side, Venue};
use serde::Deserialize;

use super::Indexed;
use super::liquidations::{LiquidatedOrder, LiquidatedPosition, LiquidationRows, select_liquidations};
use super::query::{Filter, MAX_ROWS, Query};
use super::queue::{ORDERS, QUEUE_FIELDS, Queue, QueueRow, best_first};
use super::venue::select_coming_dates;
use super::wallet::{OrderRow, Session, WalletRows, resting_of_traders, select_orders, select_sessions};
use crate::upstream::Sharing;
use crate::{Context, ToolResult};

/// Orders on each side of each book. An order that reaches further asks again.
const FIRST_ORDERS: usize = 100;
const DATES: usize = 16;
/// Of orders and of positions, on a venue that fills the first. graph-node may refuse to skip more than 5,000 rows.
const LARGE_PAGES: usize = 5;

#[derive(Debug, Deserialize)]
#[serde(from = "Data")]
pub(crate) struct Digest {
    data: Data,
    queues: Vec<Queue>,
    /// Whether the subgraph had every block that the first caller had seen.
    is_prompt: OnceLock<bool>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Data {
    #[serde(rename = "_meta")]
    indexed: Indexed,
    orders: Vec<OrderRow>,
    orders2: Option<Vec<OrderRow>>,
    orders3: Option<Vec<OrderRow>>,
    orders4: Option<Vec<OrderRow>>,
    orders5: Option<Vec<OrderRow>>,
    sessions: Vec<Session>,
    sessions2: Option<Vec<Session>>,
    sessions3: Option<Vec<Session>>,
    sessions4: Option<Vec<Session>>,
    sessions5: Option<Vec<Session>>,
    forced_trades: Vec<LiquidatedPosition>,
    removed_orders: Vec<LiquidatedOrder>,
    /// The futures' books.
    #[serde(default)]
    books: Vec<Book>,
    /// The perpetual's.
    bids: Option<Vec<QueueRow>>,
    asks: Option<Vec<QueueRow>>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Book {
    expiration_at: Expiry,
    bids: Vec<QueueRow>,
    asks: Vec<QueueRow>,
}

/// The chain has contradicted the digest of this block, which may stay shared until this time.
struct Overtaken {
    block: u64,
    until_ms: u64,
}

/// Whether the venue's last digest filled a page.
struct IsLarge(bool);

impl From<Data> for Digest {
    fn from(mut data: Data) -> Self {
        for page in [&mut data.orders2, &mut data.orders3, &mut data.orders4, &mut data.orders5] {
            data.orders.append(page.get_or_insert_default());
        }
        for page in [&mut data.sessions2, &mut data.sessions3, &mut data.sessions4, &mut data.sessions5] {
            data.sessions.append(page.get_or_insert_default());
        }
        let mut queues = Vec::new();
        let mut add = |market: Market, bids, asks| {
            for (side, rows) in [(Side::Buy, bids), (Side::Sell, asks)] {
                queues.push(Queue { is_shared: true, ..Queue::new(market, side, rows, FIRST_ORDERS) });
            }
        };
        if let Some((bids, asks)) = data.bids.take().zip(data.asks.take()) {
            add(Market::Perps, bids, asks);
        }
        for book in std::mem::take(&mut data.books) {
            add(Market::Futures(book.expiration_at), book.bids, book.asks);
        }
        Self { data, queues, is_prompt: OnceLock::new() }
    }
}

impl Digest {
    pub(crate) async fn read(cx: &Context, venue: Venue) -> ToolResult<Arc<Self>> {
        let mut was_large = cx.recall::<IsLarge>(venue).is_some_and(|it| it.0);
        loop {
            let digest = Self::ask(cx, venue, if was_large { LARGE_PAGES } else { 1 }).await?;
            let is_large = digest.data.orders.len().max(digest.data.sessions.len()) >= MAX_ROWS;
            cx.remember(venue, IsLarge(is_large));
            if was_large || !is_large {
                return Ok(digest);
            }
            was_large = true;
        }
    }

    async fn ask(cx: &Context, venue: Venue, pages: usize) -> ToolResult<Arc<Self>> {
        let overtaken = cx.recall::<Overtaken>(venue).filter(|it| cx.host().now_ms() < it.until_ms);
        let mut query = overtaken.map_or_else(Query::default, |it| Query::after(it.block));
        select_orders(&mut query, venue, resting_of_traders(), pages);
        select_sessions(&mut query, venue, Filter::default(), pages);
        select_liquidations(&mut query, venue, Filter::default(), MAX_ROWS);
        let mut book = "expirationAt".to_owned();
        for (alias, side) in [("bids", Side::Buy), ("asks", Side::Sell)] {
            let (sort, filter) = best_first(side, None);
            if venue == Venue::Perps {
                query.list(alias, ORDERS, sort, FIRST_ORDERS, filter, QUEUE_FIELDS);
            } else {
                query.filter(alias, "Order", filter);
                book +=
                    &format!(" {alias}: orders(first: {FIRST_ORDERS}, {sort}, where: ${alias}) {{ {QUEUE_FIELDS} }}");
            }
        }
        if venue == Venue::Futures {
            select_coming_dates(cx, &mut query, DATES, &book);
        }
        let seen = cx.app().newest_block();
        let digest: Arc<Self> = query.send_for_all(cx, venue.into(), Sharing::Shared).await?;
        digest.is_prompt.get_or_init(|| Some(digest.block()) >= seen);
        Ok(digest)
    }

    /// For a caller who has found its queues to differ from the chain. It asks again only if the subgraph keeps up
    /// with the chain, since one that lags would say the same.
    pub(super) async fn read_newer(cx: &Context, venue: Venue) -> ToolResult<Arc<Self>> {
        let last = Self::read(cx, venue).await?;
        if last.is_prompt.get() != Some(&true) || Some(last.block()) >= cx.app().newest_block() {
            return Ok(last);
        }
        let until_ms = cx.host().now_ms().saturating_add(cx.config().share_ms);
        cx.remember(venue, Overtaken { block: last.block(), until_ms });
        Self::read(cx, venue).await
    }

    fn block(&self) -> u64 {
        self.data.indexed.number
    }

    pub(crate) fn queue(&self, market: Market, side: Side) -> Option<&Queue> {
        self.queues.iter().find(|queue| (queue.market, queue.side) == (market, side))
    }

    /// Some may be missing, so hold them against the chain's.
    pub(crate) fn rows_of(&self, wallet: Address) -> WalletRows {
        let Data { indexed, orders, sessions, .. } = &self.data;
        WalletRows {
            indexed: *indexed,
            orders: orders.iter().filter(|row| row.user.id == wallet).cloned().collect(),
            sessions: sessions.iter().filter(|row| row.user.id == wallet).cloned().collect(),
            story: None,
        }
    }

    /// `None` if the venue has had more than one reply holds.
    pub(crate) fn liquidations_of(&self, wallet: Address) -> Option<LiquidationRows> {
        let Data { indexed, forced_trades, removed_orders, .. } = &self.data;
        (forced_trades.len().max(removed_orders.len()) < MAX_ROWS).then(|| LiquidationRows {
            indexed: *indexed,
            positions: forced_trades.iter().filter(|row| row.user.id == wallet).cloned().collect(),
            orders: removed_orders.iter().filter(|row| row.user.id == wallet).cloned().collect(),
        })
    }
}
