//! Everything that moved a wallet's futures positions: trades, liquidations and settlements.

use alloy_primitives::{Address, B256};
use hashpower_core::hedge::PositionChange;
use hashpower_core::{Expiry, Quantity, Usdc};
use serde::Deserialize;

use super::query::{Entity, Filter, MAX_ROWS, Query, Sort, if_time_allows, unreadable};
use super::venue::Reference;
use super::{Asking, Indexed, Integer};
use crate::upstream::Sharing;
use crate::{Context, Subgraph, ToolResult};

const FIELDS: &str = "user { id } blockNumber transactionHash expirationAt tradeQuantity netQuantityAfter realizedPnl \
                      tradingFee fillCount";

/// Newest first.
#[derive(Deserialize)]
struct Rows {
    #[serde(rename = "_meta")]
    indexed: Indexed,
    rows: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    user: Reference<Address>,
    block_number: Integer,
    transaction_hash: B256,
    expiration_at: Expiry,
    trade_quantity: Quantity,
    net_quantity_after: Quantity,
    realized_pnl: Usdc,
    trading_fee: Usdc,
    fill_count: u32,
}

impl Row {
    fn change(&self) -> Option<PositionChange> {
        Some(PositionChange {
            block: self.block_number.parse()?,
            transaction: self.transaction_hash,
            expiry: self.expiration_at,
            quantity: self.trade_quantity,
            position_after: self.net_quantity_after,
            realized: self.realized_pnl,
            fee: self.trading_fee,
            is_trade: self.fill_count > 0,
        })
    }
}

impl Rows {
    fn of(&self, wallet: Address) -> ToolResult<Vec<PositionChange>> {
        // A full page may stop inside a roll, whose sale would then pass for a new one.
        let cut_block = self.rows.last().filter(|_| self.rows.len() >= MAX_ROWS).map(|oldest| &oldest.block_number);
        let own = self.rows.iter().filter(|row| row.user.id == wallet && Some(&row.block_number) != cut_block);
        own.map(Row::change).collect::<Option<_>>().ok_or_else(|| unreadable(Subgraph::Futures))
    }
}

/// The wallet's newest changes that one request gives, in whole blocks.
pub(crate) async fn newest(cx: &Context, wallet: Address, asking: Asking) -> ToolResult<Vec<PositionChange>> {
    let (query, sharing) = asking.query();
    let query = selecting(query, Filter::default().with("user", wallet));
    if_time_allows(cx, query.send::<Rows>(cx, Subgraph::Futures, sharing)).await?.of(wallet)
}

/// The wallet's part of the whole venue's newest changes, and the block that those go up to.
pub(crate) async fn among_everyones(cx: &Context, wallet: Address) -> ToolResult<(u64, Vec<PositionChange>)> {
    let query = selecting(Query::default(), Filter::default());
    let all = if_time_allows(cx, query.send_for_all::<Rows>(cx, Subgraph::Futures, Sharing::Lasting)).await?;
    Ok((all.indexed.number, all.of(wallet)?))
}

fn selecting(mut query: Query, owners: Filter) -> Query {
    query.list("rows", Entity("Trade", "trades"), Sort::Descending("blockNumber"), MAX_ROWS, owners, FIELDS);
    query
}
