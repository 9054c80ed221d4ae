//! Everything that moved a wallet's futures positions: trades, liquidations and settlements.

use alloy_primitives::{Address, B256};
use hashpower_core::hedge::PositionChange;
use hashpower_core::{Expiry, Quantity, Usdc};
use serde::Deserialize;

use super::Integer;
use super::query::{Entity, Filter, MAX_ROWS, Query, Sort, if_time_allows, unreadable};
use crate::upstream::Sharing;
use crate::{Context, Subgraph, ToolResult};

const FIELDS: &str =
    "blockNumber transactionHash expirationAt tradeQuantity netQuantityAfter realizedPnl tradingFee fillCount";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row {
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
    fn change(self) -> Option<PositionChange> {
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

/// The newest changes that one request gives, in whole blocks.
pub(crate) async fn newest(cx: &Context, wallet: Address) -> ToolResult<Vec<PositionChange>> {
    #[derive(Deserialize)]
    struct Data {
        rows: Vec<Row>,
    }

    let mut query = Query::default();
    let filter = Filter::default().with("user", wallet);
    query.list("rows", Entity("Trade", "trades"), Sort::Descending("blockNumber"), MAX_ROWS, filter, FIELDS);
    let Data { rows } = if_time_allows(cx, query.send(cx, Subgraph::Futures, Sharing::Fresh)).await?;
    let changes: Option<Vec<_>> = rows.into_iter().map(Row::change).collect();
    let mut changes = changes.ok_or_else(|| unreadable(Subgraph::Futures))?;
    // A full page may stop inside a roll, whose sale would then pass for a new one.
    let cut_block = changes.last().filter(|_| changes.len() >= MAX_ROWS).map(|oldest| oldest.block);
    changes.retain(|change| Some(change.block) != cut_block);
    Ok(changes)
}
