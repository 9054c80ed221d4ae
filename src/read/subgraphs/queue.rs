//! The resting orders of a book, as a venue's subgraph knows them.

use std::collections::BTreeMap;

use alloy_primitives::Address;
use hashpower_core::compact::sort_by;
use hashpower_core::{Market, Order, OrderId, Price, Quantity, Side, Venue};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::query::{Entity, Filter, MAX_ROWS, Query, Sort, unreadable};
use super::venue::Reference;
use crate::upstream::Sharing;
use crate::{Context, ToolResult};

pub(super) const ORDERS: Entity = Entity("Order", "orders");
pub(super) const QUEUE_FIELDS: &str = "id user { id } price quantity";

/// Matches the orders that are on a book.
pub(super) fn resting() -> Filter {
    Filter::default().with("status_in", ["ACTIVE", "PARTIALLY_FILLED"])
}

/// How to list the orders on `side` from the best price to `worst`.
pub(super) fn best_first(side: Side, worst: Option<Price>) -> (Sort, Filter) {
    let filter = resting().with("isBuy", side == Side::Buy);
    match side {
        Side::Buy => (Sort::Descending("price"), filter.with("price_gte", worst.unwrap_or(Price::ZERO))),
        Side::Sell => (Sort::Ascending("price"), filter.with("price_lte", worst.unwrap_or(Price::UNCAPPED))),
    }
}

/// Up to `first` (at most 1,000) orders resting on `side`, from the best price to `worst`.
#[derive(Clone, Copy, Debug)]
pub struct QueueQuery {
    pub market: Market,
    pub side: Side,
    pub worst: Option<Price>,
    pub first: usize,
}

/// One side's resting orders in the order that they fill. It lags, so check its totals against the chain's levels.
#[derive(Clone, Debug)]
pub struct Queue {
    pub market: Market,
    pub side: Side,
    pub orders: Vec<Order>,
    /// False if worse prices were left out. No level is ever cut.
    pub is_whole: bool,
    /// Whether it came from a reply that all calls share, and so may be a second older than the subgraph.
    pub is_shared: bool,
}

#[derive(Debug, Deserialize)]
pub(super) struct QueueRow {
    id: OrderId,
    user: Reference<Address>,
    price: Price,
    quantity: Quantity,
}

impl Queue {
    /// From the rows of a list that asked for `first`.
    pub(super) fn new(market: Market, side: Side, rows: Vec<QueueRow>, first: usize) -> Self {
        let is_whole = rows.len() < first.min(MAX_ROWS);
        let cut_level = rows.last().filter(|_| !is_whole).map(|row| row.price);
        let order = |QueueRow { id, user, price, quantity }| Order {
            id,
            owner: user.id,
            market,
            price,
            quantity: quantity.on(side),
        };
        let mut orders: Vec<_> = rows.into_iter().filter(|row| Some(row.price) != cut_level).map(order).collect();
        sort_by(&mut orders, |a, b| {
            let by_price = if side == Side::Buy { b.price.cmp(&a.price) } else { a.price.cmp(&b.price) };
            by_price.then(a.id.cmp(&b.id))
        });
        Self { market, side, orders, is_whole, is_shared: false }
    }

    /// Whether the list goes as far as `price`.
    pub(crate) fn reaches(&self, price: Price) -> bool {
        self.is_whole || self.orders.last().is_some_and(|last| self.side.accepts(price, last.price))
    }

    /// The orders at one price, oldest first.
    pub fn at(&self, price: Price) -> &[Order] {
        let start = self.orders.partition_point(|order| !self.side.accepts(price, order.price));
        let level = self.orders.get(start..).unwrap_or_default();
        level.get(..level.partition_point(|order| order.price == price)).unwrap_or_default()
    }
}

/// Several queues of one venue in one request, in the order asked for.
pub(crate) async fn queues(
    cx: &Context,
    venue: Venue,
    wanted: &[QueueQuery],
    sharing: Sharing,
) -> ToolResult<Vec<Queue>> {
    #[derive(Deserialize)]
    struct Data {
        #[serde(rename = "_meta")]
        _indexed: IgnoredAny,
        #[serde(flatten)]
        lists: BTreeMap<String, Vec<QueueRow>>,
    }

    let alias = |place: usize| format!("orders{place}");
    let mut query = Query::default();
    for (place, asked) in wanted.iter().enumerate() {
        let (sort, filter) = best_first(asked.side, asked.worst);
        let filter = filter.maybe("expirationAt", asked.market.expiry());
        query.list(&alias(place), ORDERS, sort, asked.first, filter, QUEUE_FIELDS);
    }
    let mut data: Data = query.send(cx, venue.into(), sharing).await?;
    let queue = |(place, asked): (usize, &QueueQuery)| {
        let rows = data.lists.remove(&alias(place)).ok_or_else(|| unreadable(venue.into()))?;
        Ok(Queue::new(asked.market, asked.side, rows, asked.first))
    };
    wanted.iter().enumerate().map(queue).collect()
}
