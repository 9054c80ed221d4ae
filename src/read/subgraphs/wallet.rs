//! Orders and positions as a venue's subgraph knows them.

use alloy_primitives::Address;
use hashpower_core::{Expiry, Market, Order, OrderId, Price, Quantity, Side, Timestamp, Usdc, Venue};
use serde::Deserialize;

use super::query::{Entity, Filter, MAX_ROWS, Query, Sort, selected, unreadable};
use super::queue::{ORDERS, resting};
use super::venue::{Reference, expiry_field};
use super::{Asking, Indexed};
use crate::{Context, ToolResult};

pub(super) const SESSIONS: Entity = Entity("PositionSession", "positionSessions");
const ORDER_FIELDS: &str = "id user { id } price isBuy quantity originalQuantity filledQuantity status createdAt";

/// Pages of a wallet's orders that are read. The contracts allow 100 orders a date.
const MAX_PAGES: usize = 5;
/// A wallet with this many orders on a venue is a market maker's.
const MAKERS_ORDERS: u32 = 100;

/// Matches the resting orders of all but market makers, whose orders would fill any list.
pub(super) fn resting_of_traders() -> Filter {
    resting().with("user_", Filter::default().with("activeOrderCount_lt", MAKERS_ORDERS))
}

/// Selects as `orders` the first `pages` of those that `filter` matches.
pub(super) fn select_orders(query: &mut Query, venue: Venue, filter: Filter, pages: usize) {
    query.pages("orders", ORDERS, pages, filter, &format!("{ORDER_FIELDS} {}", expiry_field(venue)));
}

/// Selects as `sessions` the open positions of the wallets that `owners` matches.
pub(super) fn select_sessions(query: &mut Query, venue: Venue, owners: Filter, pages: usize) {
    let fields = format!(
        "id user {{ id }} netQuantity realizedPnl tradingFees maxQuantity liquidatedQuantity openedAt lastTradeAt {}",
        if venue == Venue::Perps { "fundingFees" } else { "expirationAt" }
    );
    query.pages("sessions", SESSIONS, pages, owners.with("status", "OPEN"), &fields);
}

/// Its quantities are unsigned.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OrderRow {
    pub id: OrderId,
    pub user: Reference<Address>,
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

    /// This row as a resting order.
    pub fn order(&self) -> Order {
        let quantity = self.quantity.on(if self.is_buy { Side::Buy } else { Side::Sell });
        Order { id: self.id, owner: self.user.id, market: self.market(), price: self.price, quantity }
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
    pub user: Reference<Address>,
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
pub(crate) async fn wallet_rows(
    cx: &Context,
    wallet: Address,
    venue: Venue,
    story: Option<OrderId>,
    asking: Asking,
) -> ToolResult<WalletRows> {
    #[derive(Deserialize)]
    struct Data {
        #[serde(rename = "_meta")]
        indexed: Indexed,
        orders: Vec<OrderRow>,
        sessions: Vec<Session>,
        story: Option<Vec<OrderStory>>,
    }

    let page_after = async |last: Option<OrderId>| -> ToolResult<Data> {
        let (mut query, sharing) = asking.query();
        let own = Filter::default().with("user", wallet);
        select_orders(&mut query, venue, resting().with("user", wallet).maybe("id_gt", last), 1);
        select_sessions(&mut query, venue, own.clone(), 1);
        if let Some(id) = story {
            let fields = format!(
                "{ORDER_FIELDS} {} cancelledQuantity averageFillPrice closedAt liquidationFee transactionHash \
                 fills(first: {MAX_ROWS}) {{ tradingFee realizedPnl }}",
                expiry_field(venue)
            );
            query.list("story", ORDERS, Sort::BY_ID, 1, own.with("id", id), &fields);
        }
        query.send(cx, venue.into(), sharing).await
    };

    let mut data = page_after(None).await?;
    for pages in 1..MAX_PAGES {
        if data.orders.len() < pages * MAX_ROWS {
            break;
        }
        let last = data.orders.last().map(|order| order.id);
        data.orders.extend(page_after(last).await?.orders);
    }
    if data.orders.iter().any(|order| order.market().venue() != venue) {
        return Err(unreadable(venue.into()));
    }
    let story = selected(venue.into(), story.is_some(), data.story)?.pop();
    Ok(WalletRows { indexed: data.indexed, orders: data.orders, sessions: data.sessions, story })
}
