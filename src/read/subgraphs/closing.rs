//! All that a close needs from one venue's subgraph, in one request: what the wallet has, and the queues that it faces.

use alloy_primitives::Address;
use hashpower_core::{Expiry, Market, Quantity, Side, Venue};
use serde::Deserialize;

use super::query::{Filter, Query, Sort, selected};
use super::queue::{ORDERS, QUEUE_FIELDS, Queue, QueueRow, best_first};
use super::wallet::{OrderRow, SESSIONS, select_orders, with_later_pages};
use crate::upstream::Sharing;
use crate::{Context, ToolResult};

/// Orders of each queue. A close that reaches further asks again.
const FIRST_ORDERS: usize = 100;
/// Positions of each direction. More dates than this are never open at once.
const MAX_POSITIONS: usize = 32;

#[derive(Debug)]
pub(crate) struct ClosingRows {
    pub orders: Vec<OrderRow>,
    pub positions: Vec<(Market, Quantity)>,
    pub queues: Vec<Queue>,
}

#[derive(Deserialize)]
struct Data {
    orders: Vec<OrderRow>,
    longs: Vec<Held>,
    shorts: Vec<Held>,
    bids: Option<Vec<QueueRow>>,
    asks: Option<Vec<QueueRow>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Held {
    net_quantity: Quantity,
    expiration_at: Option<Expiry>,
    expiration: Option<Facing>,
}

#[derive(Deserialize)]
struct Facing {
    orders: Vec<QueueRow>,
}

/// A future's queue hangs from its position. The perpetual's does not, so `perps_sides` says which to read.
pub(crate) async fn closing_rows(
    cx: &Context,
    wallet: Address,
    venue: Venue,
    perps_sides: &[Side],
) -> ToolResult<ClosingRows> {
    let reads_side = |side: Side| venue == Venue::Perps && perps_sides.contains(&side);
    let mut query = Query::default();
    select_orders(&mut query, wallet, venue, None);
    for (positions, sign, book, side) in
        [("longs", "netQuantity_gt", "bids", Side::Buy), ("shorts", "netQuantity_lt", "asks", Side::Sell)]
    {
        let (sort, filter) = best_first(side, None);
        let mut fields = "netQuantity".to_owned();
        if venue == Venue::Futures {
            query.filter(book, "Order", filter);
            let queue = format!("orders(first: {FIRST_ORDERS}, {sort}, where: ${book}) {{ {QUEUE_FIELDS} }}");
            fields += &format!(" expirationAt expiration {{ {queue} }}");
        } else if reads_side(side) {
            query.list(book, ORDERS, sort, FIRST_ORDERS, filter, QUEUE_FIELDS);
        }
        let open = Filter::default().with("user", wallet).with("status", "OPEN").with(sign, Quantity::ZERO);
        query.list(positions, SESSIONS, Sort::Ascending("id"), MAX_POSITIONS, open, &fields);
    }
    let data: Data = query.send(cx, venue.into(), Sharing::Fresh).await?;

    let orders = with_later_pages(cx, wallet, venue, data.orders).await?;
    let mut rows = ClosingRows { orders, positions: Vec::new(), queues: Vec::new() };
    for held in data.longs.into_iter().chain(data.shorts) {
        let market = held.expiration_at.map_or(Market::Perps, Market::Futures);
        let queue = |facing: Facing| Queue::new(market, held.net_quantity.side(), facing.orders, FIRST_ORDERS);
        rows.positions.push((market, held.net_quantity));
        rows.queues.extend(held.expiration.map(queue));
    }
    for (side, list) in [(Side::Buy, data.bids), (Side::Sell, data.asks)] {
        if reads_side(side) {
            rows.queues.push(Queue::new(Market::Perps, side, selected(venue.into(), true, list)?, FIRST_ORDERS));
        }
    }
    Ok(rows)
}
