//! Orders and positions as a venue's subgraph knows them.

use alloy_primitives::Address;
use hashpower_core::{Expiry, Market, Order, OrderId, Price, Quantity, Side, Timestamp, Usdc, Venue};
use serde::Deserialize;

use super::Indexed;
use super::query::{Entity, Filter, MAX_ROWS, Query, Sort, selected, unreadable};
use super::queue::{ORDERS, resting};
use super::venue::expiry_field;
use crate::upstream::Sharing;
use crate::{Context, ToolResult};

pub(super) const SESSIONS: Entity = Entity("PositionSession", "positionSessions");
const ORDER_FIELDS: &str = "id price isBuy quantity originalQuantity filledQuantity status createdAt";

/// Pages of a wallet's orders that are read. The contracts allow 100 orders a date.
const MAX_PAGES: usize = 5;
const BY_ID: Sort = Sort::Ascending("id");

/// A wallet's resting futures orders, to suggest to a [`HoldingsReader`](crate::read::HoldingsReader).
/// They save it a round when it is cold, and name the expired dates that the chain cannot list.
pub async fn futures_orders(cx: &Context, wallet: Address) -> ToolResult<Vec<OrderRow>> {
    let first_page = orders_after(cx, wallet, Venue::Futures, None).await?;
    with_later_pages(cx, wallet, Venue::Futures, first_page).await
}

/// Selects as `orders` one page of the wallet's resting orders.
pub(super) fn select_orders(query: &mut Query, wallet: Address, venue: Venue, after: Option<OrderId>) {
    let filter = resting().with("user", wallet).maybe("id_gt", after);
    query.list("orders", ORDERS, BY_ID, MAX_ROWS, filter, &format!("{ORDER_FIELDS} {}", expiry_field(venue)));
}

/// The first page of a wallet's orders, with any that follow it.
pub(super) async fn with_later_pages(
    cx: &Context,
    wallet: Address,
    venue: Venue,
    mut orders: Vec<OrderRow>,
) -> ToolResult<Vec<OrderRow>> {
    for pages in 1..MAX_PAGES {
        if orders.len() < pages * MAX_ROWS {
            break;
        }
        let last = orders.last().map(|order| order.id);
        orders.extend(orders_after(cx, wallet, venue, last).await?);
    }
    if orders.iter().any(|order| order.market().venue() != venue) {
        return Err(unreadable(venue.into()));
    }
    Ok(orders)
}

async fn orders_after(
    cx: &Context,
    wallet: Address,
    venue: Venue,
    after: Option<OrderId>,
) -> ToolResult<Vec<OrderRow>> {
    #[derive(Deserialize)]
    struct Data {
        orders: Vec<OrderRow>,
    }

    let mut query = Query::default();
    select_orders(&mut query, wallet, venue, after);
    Ok(query.send::<Data>(cx, venue.into(), Sharing::Fresh).await?.orders)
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

    /// This row as a resting order of `owner`.
    pub fn order(&self, owner: Address) -> Order {
        let quantity = self.quantity.on(if self.is_buy { Side::Buy } else { Side::Sell });
        Order { id: self.id, owner, market: self.market(), price: self.price, quantity }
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

impl Session {
    pub fn market(&self) -> Market {
        self.expiration_at.map_or(Market::Perps, Market::Futures)
    }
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

    let mut query = Query::default();
    let own = Filter::default().with("user", wallet);
    select_orders(&mut query, wallet, venue, None);
    let session_fields = format!(
        "id netQuantity realizedPnl tradingFees maxQuantity liquidatedQuantity openedAt lastTradeAt {}",
        if venue == Venue::Perps { "fundingFees" } else { "expirationAt" }
    );
    query.list("sessions", SESSIONS, BY_ID, MAX_ROWS, own.clone().with("status", "OPEN"), &session_fields);
    if let Some(id) = story {
        let fields = format!(
            "{ORDER_FIELDS} {} cancelledQuantity averageFillPrice closedAt liquidationFee transactionHash \
             fills(first: {MAX_ROWS}) {{ tradingFee realizedPnl }}",
            expiry_field(venue)
        );
        query.list("story", ORDERS, BY_ID, 1, own.with("id", id), &fields);
    }

    let data: Data = query.send(cx, venue.into(), Sharing::Fresh).await?;
    let orders = with_later_pages(cx, wallet, venue, data.orders).await?;
    let story = selected(venue.into(), story.is_some(), data.story)?.pop();
    Ok(WalletRows { indexed: data.indexed, orders, sessions: data.sessions, story })
}
