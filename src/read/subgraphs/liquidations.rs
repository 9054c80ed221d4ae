//! What liquidators have taken from a wallet. The chain keeps no record of it.

use alloy_primitives::{Address, B256};
use hashpower_core::{Expiry, OrderId, Quantity, Timestamp, Usdc, Venue};
use serde::Deserialize;

use super::Indexed;
use super::query::{Entity, Filter, Query, Sort};
use super::queue::ORDERS;
use super::venue::expiry_field;
use crate::upstream::Sharing;
use crate::{Context, ToolResult};

/// The newest of each kind on one venue, newest first.
#[derive(Debug, Deserialize)]
pub struct LiquidationRows {
    #[serde(rename = "_meta")]
    pub indexed: Indexed,
    pub positions: Vec<LiquidatedPosition>,
    pub orders: Vec<LiquidatedOrder>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LiquidatedPosition {
    pub expiration_at: Option<Expiry>,
    /// The opposite of what was held.
    pub trade_quantity: Quantity,
    pub realized_pnl: Usdc,
    pub liquidation_fee: Option<Usdc>,
    pub timestamp: Timestamp,
    pub transaction_hash: B256,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LiquidatedOrder {
    pub id: OrderId,
    pub expiration_at: Option<Expiry>,
    pub liquidation_fee: Option<Usdc>,
    pub closed_at: Timestamp,
}

pub async fn liquidations(cx: &Context, wallet: Address, venue: Venue, first: usize) -> ToolResult<LiquidationRows> {
    let own = Filter::default().with("user", wallet);
    let expiry = expiry_field(venue);
    let mut query = Query::default();
    let fields = format!("tradeQuantity realizedPnl liquidationFee timestamp transactionHash {expiry}");
    let forced = own.clone().with("isLiquidation", true);
    query.list("positions", Entity("Trade", "trades"), Sort::NEWEST, first, forced, &fields);
    let fields = format!("id liquidationFee closedAt {expiry}");
    query.list("orders", ORDERS, Sort::Descending("closedAt"), first, own.with("status", "LIQUIDATED"), &fields);
    query.send(cx, venue.into(), Sharing::Fresh).await
}
