//! What liquidators have taken from a wallet. The chain keeps no record of it.

use alloy_primitives::{Address, B256};
use hashpower_core::{Expiry, OrderId, Quantity, Timestamp, Usdc, Venue};
use serde::Deserialize;

use super::query::{Entity, Filter, Query, Sort};
use super::queue::ORDERS;
use super::venue::{Reference, expiry_field};
use super::{Asking, Indexed};
use crate::{Context, ToolResult};

/// The newest of each kind on one venue, newest first.
#[derive(Debug, Deserialize)]
pub struct LiquidationRows {
    #[serde(rename = "_meta")]
    pub indexed: Indexed,
    #[serde(rename = "forcedTrades")]
    pub positions: Vec<LiquidatedPosition>,
    #[serde(rename = "removedOrders")]
    pub orders: Vec<LiquidatedOrder>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LiquidatedPosition {
    pub user: Reference<Address>,
    pub expiration_at: Option<Expiry>,
    /// The opposite of what was held.
    pub trade_quantity: Quantity,
    pub realized_pnl: Usdc,
    pub liquidation_fee: Option<Usdc>,
    pub timestamp: Timestamp,
    pub transaction_hash: B256,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LiquidatedOrder {
    pub id: OrderId,
    pub user: Reference<Address>,
    pub expiration_at: Option<Expiry>,
    pub liquidation_fee: Option<Usdc>,
    pub closed_at: Timestamp,
}

pub(crate) async fn liquidations(
    cx: &Context,
    wallet: Address,
    venue: Venue,
    first: usize,
    asking: Asking,
) -> ToolResult<LiquidationRows> {
    let (mut query, sharing) = asking.query();
    select_liquidations(&mut query, venue, Filter::default().with("user", wallet), first);
    query.send(cx, venue.into(), sharing).await
}

/// Selects as `forcedTrades` and `removedOrders` the newest of the wallets that `owners` matches.
pub(super) fn select_liquidations(query: &mut Query, venue: Venue, owners: Filter, first: usize) {
    let common = format!("user {{ id }} liquidationFee {}", expiry_field(venue));
    let fields = format!("tradeQuantity realizedPnl timestamp transactionHash {common}");
    let forced = owners.clone().with("isLiquidation", true);
    query.list("forcedTrades", Entity("Trade", "trades"), Sort::NEWEST, first, forced, &fields);
    let removed = owners.with("status", "LIQUIDATED");
    query.list("removedOrders", ORDERS, Sort::Descending("closedAt"), first, removed, &format!("id closedAt {common}"));
}
