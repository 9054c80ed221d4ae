//! Orders and positions as a venue's subgraph knows them.

use alloy_primitives::Address;
use hashpower_core::{Expiry, Market, OrderId, Price, Quantity, Side, Timestamp, Usdc, Venue};
use serde::Deserialize;

use super::Indexed;
use super::query::{Entity, Filter, MAX_ROWS, Order, Query, selected, unreadable};
use super::venue::{Reference, expiry_field};
use crate::upstream::Sharing;
use crate::{Context, Subgraph, ToolResult};

const ORDERS: Entity = Entity("Order", "orders");
const ORDER_FIELDS: &str = "id price isBuy quantity originalQuantity filledQuantity status createdAt";

fn resting() -> Filter {
    Filter::default().with("status_in", ["ACTIVE", "PARTIALLY_FILLED"])
}

#[derive(Deserialize)]
struct Orders<T> {
    #[serde(rename = "_meta")]
    indexed: Indexed,
    orders: Vec<T>,
}

/// One side's resting orders in the order that they fill. It lags, so check its totals against the chain's levels.
#[derive(Clone, Debug)]
pub struct Queue {
    pub indexed: Indexed,
    pub orders: Vec<hashpower_core::Order>,
    /// False if worse prices were left out. No level is ever cut.
    pub is_whole: bool,
}

/// Up to `first` (at most 1,000) orders resting on `side`, from the best price to `worst`.
pub async fn resting_orders(
    cx: &Context,
    market: Market,
    side: Side,
    worst: Option<Price>,
    first: usize,
) -> ToolResult<Queue> {
    #[derive(Deserialize)]
    struct Row {
        id: OrderId,
        user: Reference<Address>,
        price: Price,
        quantity: Quantity,
    }

    let (order, bound, worst) = match side {
        Side::Buy => (Order::Descending("price"), "price_gte", worst.unwrap_or(Price::ZERO)),
        Side::Sell => (Order::Ascending("price"), "price_lte", worst.unwrap_or(Price::new(u64::MAX))),
    };
    let filter = resting().with("isBuy", side == Side::Buy).with(bound, worst).maybe("expirationAt", market.expiry());
    let mut query = Query::default();
    query.list("orders", ORDERS, order, first, filter, "id user { id } price quantity");
    let Orders::<Row> { indexed, orders: rows } = query.send(cx, market.venue().into(), Sharing::Fresh).await?;

    let is_whole = rows.len() < first.min(MAX_ROWS);
    let cut_level = rows.last().filter(|_| !is_whole).map(|row| row.price);
    let mut orders: Vec<_> = rows
        .into_iter()
        .filter(|row| Some(row.price) != cut_level)
        .map(|Row { id, user, price, quantity }| hashpower_core::Order {
            id,
            owner: user.id,
            market,
            price,
            quantity: quantity.on(side),
        })
        .collect();
    orders.sort_unstable_by_key(|order| {
        (if side == Side::Buy { !order.price.get() } else { order.price.get() }, order.id)
    });
    Ok(Queue { indexed, orders, is_whole })
}

/// A wallet's resting futures orders, to suggest to a [`HoldingsReader`](crate::read::HoldingsReader).
/// They save it a round when it is cold, and name the expired dates that the chain cannot list.
pub async fn futures_order_hints(cx: &Context, wallet: Address) -> ToolResult<Vec<(Market, OrderId)>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Row {
        id: OrderId,
        expiration_at: Expiry,
    }

    let mut query = Query::default();
    query.list("orders", ORDERS, Order::Ascending("id"), MAX_ROWS, resting().with("user", wallet), "id expirationAt");
    let Orders::<Row> { orders, .. } = query.send(cx, Subgraph::Futures, Sharing::Fresh).await?;
    Ok(orders.into_iter().map(|row| (Market::Futures(row.expiration_at), row.id)).collect())
}

/// Its quantities are unsigned.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OrderRow {
    pub id: OrderId,
    pub price: Price,
    pub is_buy: bool,
    pub quantity: Quantity,
    pub original_quantity: Quantity,
    pub filled_quantity: Quantity,
    pub status: String,
    pub created_at: Timestamp,
    pub expiration_at: Option<Expiry>,
}

impl OrderRow {
    pub fn market(&self) -> Market {
        self.expiration_at.map_or(Market::Perps, Market::Futures)
    }
}

/// An order of any status, with what became of it.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OrderStory {
    #[serde(flatten)]
    pub row: OrderRow,
    pub cancelled_quantity: Quantity,
    pub average_fill_price: Price,
    pub closed_at: Option<Timestamp>,
    pub liquidation_fee: Option<Usdc>,
    pub transaction_hash: String,
    pub fills: Vec<OrderFill>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OrderFill {
    pub trading_fee: Usdc,
    pub realized_pnl: Usdc,
}

impl OrderStory {
    pub fn has_all_fills(&self) -> bool {
        self.fills.len() < MAX_ROWS
    }
}

/// A position from flat until now.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    pub id: String,
    pub net_quantity: Quantity,
    pub realized_pnl: Usdc,
    pub funding_fees: Option<Usdc>,
    pub trading_fees: Usdc,
    pub max_quantity: Quantity,
    pub liquidated_quantity: Quantity,
    pub opened_at: Timestamp,
    pub last_trade_at: Timestamp,
    pub expiration_at: Option<Expiry>,
}

#[derive(Clone, Debug)]
pub struct WalletRows {
    pub indexed: Indexed,
    pub orders: Vec<OrderRow>,
    pub sessions: Vec<Session>,
    /// The order asked about, if it is this wallet's.
    pub story: Option<OrderStory>,
}

/// A wallet's resting orders and open positions on one venue, and the story of one order.
pub async fn wallet_rows(
    cx: &Context,
    wallet: Address,
    venue: Venue,
    story: Option<OrderId>,
) -> ToolResult<WalletRows> {
    #[derive(Deserialize)]
    struct Data {
        #[serde(rename = "_meta")]
        indexed: Indexed,
        orders: Vec<OrderRow>,
        sessions: Vec<Session>,
        story: Option<Vec<OrderStory>>,
    }

    let (mut query, own, by_id) = (Query::default(), Filter::default().with("user", wallet), Order::Ascending("id"));
    let order_fields = format!("{ORDER_FIELDS} {}", expiry_field(venue));
    query.list("orders", ORDERS, by_id, MAX_ROWS, resting().with("user", wallet), &order_fields);
    let session_fields = format!(
        "id netQuantity realizedPnl tradingFees maxQuantity liquidatedQuantity openedAt lastTradeAt {}",
        if venue == Venue::Perps { "fundingFees" } else { "expirationAt" }
    );
    let (sessions, open) = (Entity("PositionSession", "positionSessions"), own.clone().with("status", "OPEN"));
    query.list("sessions", sessions, by_id, MAX_ROWS, open, &session_fields);
    if let Some(id) = story {
        let fields = format!(
            "{order_fields} cancelledQuantity averageFillPrice closedAt liquidationFee transactionHash \
             fills(first: {MAX_ROWS}) {{ tradingFee realizedPnl }}"
        );
        query.list("story", ORDERS, by_id, 1, own.with("id", id), &fields);
    }

    let data: Data = query.send(cx, venue.into(), Sharing::Fresh).await?;
    if data.orders.iter().any(|order| order.market().venue() != venue) {
        return Err(unreadable(venue.into()));
    }
    let story = selected(venue.into(), story.is_some(), data.story)?.pop();
    Ok(WalletRows { indexed: data.indexed, orders: data.orders, sessions: data.sessions, story })
}
