//! All that wallet calls want of one venue's subgraph, for every wallet at once.
//!
//! A subgraph allows few requests, so a busy instance asks this once a second and each call takes its own part.

use std::fmt;
use std::sync::{Arc, OnceLock};

use alloy_primitives::Address;
use hashpower_core::{Expiry, Market, Side, Venue};
use serde::de::{Error, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::Indexed;
use super::liquidations::{LiquidatedOrder, LiquidatedPosition, LiquidationRows, select_liquidations};
use super::query::{Filter, MAX_ROWS, Query};
use super::queue::{ORDERS, QUEUE_FIELDS, Queue, QueueRow, best_first};
use super::venue::select_coming_dates;
use super::wallet::{OrderRow, Session, WalletRows, resting_of_traders, select_orders, select_sessions};
use crate::upstream::Sharing;
use crate::{Context, ToolError, ToolResult};

/// Orders on each side of each book. An order that reaches further asks again.
const FIRST_ORDERS: usize = 100;
const DATES: usize = 16;
/// Of orders and of positions, on a venue that fills the first. graph-node may refuse to skip more than 5,000 rows.
const LARGE_PAGES: usize = 5;
const PAGES_RETRY_MS: u64 = 60_000;

#[derive(Debug)]
pub(crate) struct Digest {
    indexed: Indexed,
    orders: Vec<OrderRow>,
    sessions: Vec<Session>,
    forced_trades: Vec<LiquidatedPosition>,
    removed_orders: Vec<LiquidatedOrder>,
    queues: Vec<Queue>,
    /// Whether the subgraph had every block that the first caller had seen.
    is_prompt: OnceLock<bool>,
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

/// A subgraph that cannot give several pages at once may still give one.
struct PagesFailed {
    until_ms: u64,
}

fn wants_pages(cx: &Context, venue: Venue) -> bool {
    cx.recall::<IsLarge>(venue).is_some_and(|it| it.0)
        && cx.recall::<PagesFailed>(venue).is_none_or(|it| cx.host().now_ms() >= it.until_ms)
}

/// Reads a reply, in which the orders and the positions may each come as several pages.
struct Lists;

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Lists)
    }
}

impl<'de> Visitor<'de> for Lists {
    type Value = Digest;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a digest")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut lists: A) -> Result<Digest, A::Error> {
        let (mut indexed, mut forced_trades, mut removed_orders, mut bids, mut asks) = (None, None, None, None, None);
        let (mut orders, mut sessions): (Option<Vec<_>>, Option<Vec<_>>) = (None, None);
        let mut books: Vec<Book> = Vec::new();
        while let Some(alias) = lists.next_key::<String>()? {
            match alias.as_str() {
                "_meta" => indexed = Some(lists.next_value()?),
                "forcedTrades" => forced_trades = Some(lists.next_value()?),
                "removedOrders" => removed_orders = Some(lists.next_value()?),
                "books" => books = lists.next_value()?,
                "bids" => bids = Some(lists.next_value()?),
                "asks" => asks = Some(lists.next_value()?),
                page if page.starts_with("orders") => orders.get_or_insert_default().append(&mut lists.next_value()?),
                page if page.starts_with("sessions") => {
                    sessions.get_or_insert_default().append(&mut lists.next_value()?);
                }
                _ => {
                    lists.next_value::<IgnoredAny>()?;
                }
            }
        }

        let mut queues = Vec::new();
        let mut add = |market: Market, bids, asks| {
            for (side, rows) in [(Side::Buy, bids), (Side::Sell, asks)] {
                queues.push(Queue { is_shared: true, ..Queue::new(market, side, rows, FIRST_ORDERS) });
            }
        };
        if let (Some(bids), Some(asks)) = (bids, asks) {
            add(Market::Perps, bids, asks);
        }
        for book in books {
            add(Market::Futures(book.expiration_at), book.bids, book.asks);
        }
        let (Some(indexed), Some(orders), Some(sessions), Some(forced_trades), Some(removed_orders)) =
            (indexed, orders, sessions, forced_trades, removed_orders)
        else {
            return Err(A::Error::missing_field("a list"));
        };
        Ok(Digest { indexed, orders, sessions, forced_trades, removed_orders, queues, is_prompt: OnceLock::new() })
    }
}

impl Digest {
    pub(crate) async fn read(cx: &Context, venue: Venue) -> ToolResult<Arc<Self>> {
        let mut is_paged = wants_pages(cx, venue);
        loop {
            let reply = Self::ask(cx, venue, if is_paged { LARGE_PAGES } else { 1 }).await;
            match &reply {
                Ok(digest) => {
                    cx.remember(venue, IsLarge(digest.orders.len().max(digest.sessions.len()) >= MAX_ROWS));
                    if is_paged || !wants_pages(cx, venue) {
                        return reply;
                    }
                }
                Err(error) if is_paged && error.code != ToolError::RATE_LIMITED => {
                    cx.remember(venue, PagesFailed { until_ms: cx.host().now_ms().saturating_add(PAGES_RETRY_MS) });
                }
                Err(_) => return reply,
            }
            is_paged = !is_paged;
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
        self.indexed.number
    }

    pub(crate) fn queue(&self, market: Market, side: Side) -> Option<&Queue> {
        self.queues.iter().find(|queue| (queue.market, queue.side) == (market, side))
    }

    /// Some may be missing, so hold them against the chain's.
    pub(crate) fn rows_of(&self, wallet: Address) -> WalletRows {
        let Self { indexed, orders, sessions, .. } = self;
        WalletRows {
            indexed: *indexed,
            orders: orders.iter().filter(|row| row.user.id == wallet).cloned().collect(),
            sessions: sessions.iter().filter(|row| row.user.id == wallet).cloned().collect(),
            story: None,
        }
    }

    /// `None` if the venue has had more than one reply holds.
    pub(crate) fn liquidations_of(&self, wallet: Address) -> Option<LiquidationRows> {
        let Self { indexed, forced_trades, removed_orders, .. } = self;
        (forced_trades.len().max(removed_orders.len()) < MAX_ROWS).then(|| LiquidationRows {
            indexed: *indexed,
            positions: forced_trades.iter().filter(|row| row.user.id == wallet).cloned().collect(),
            orders: removed_orders.iter().filter(|row| row.user.id == wallet).cloned().collect(),
        })
    }
}
