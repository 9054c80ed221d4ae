//! What happened to the wallet in past blocks, from the RPC's logs or from the subgraphs.
//!
//! Each read is whole or `None`: a part of a history would be taken for all of it.

use alloy_primitives::{Address, B256};
use hashpower_core::{Market, OrderId, Price, Quantity, Timestamp, Usdc, Venue};
use hashpower_mcp::read::subgraphs::history::{LiquidationRow, fills_since, liquidations_since, transfers_since};
use hashpower_mcp::upstream::LogQuery;

use super::node::{Node, mined_log};
use crate::model::{BlockSpan, MinedLog, Transfer, log_source};

/// A span that takes more than this is left to the subgraphs, which spend none of the RPC's quota.
const MAX_LOG_REQUESTS: u32 = 4;

/// Where an event's indexed arguments name the wallet.
#[derive(Debug, Clone, Copy)]
pub enum WalletTopic {
    /// As the subject of a transfer, a settlement or a liquidation.
    Subject = 1,
    Maker = 2,
    Taker = 3,
}

/// One of the wallet's trades, as a subgraph has it.
#[derive(Debug, Clone)]
pub struct Trade {
    /// Tells it from every other.
    pub source: String,
    pub block: u64,
    pub time: Timestamp,
    pub market: Market,
    /// The wallet's own order, if it was the one that rested.
    pub resting_order: Option<OrderId>,
    pub price: Price,
    /// Signed as the wallet traded it.
    pub quantity: Quantity,
    pub fee: Usdc,
}

impl Node {
    pub async fn wallet_logs(&self, from: &[Address], topic: WalletTopic, span: BlockSpan) -> Option<Vec<MinedLog>> {
        let mut topics = vec![Vec::new(); topic as usize];
        topics.push(vec![self.wallet().into_word()]);
        self.logs(from, &topics, span).await
    }

    pub async fn order_logs(&self, venue: Address, id: OrderId, span: BlockSpan) -> Option<Vec<MinedLog>> {
        self.logs(&[venue], &[Vec::new(), vec![id.0]], span).await
    }

    /// The wallet's trades in `span`, oldest first, once the subgraph has got that far.
    pub async fn indexed_trades(&self, venue: Venue, span: BlockSpan) -> Option<Vec<Trade>> {
        let found = fills_since(&self.context(), self.wallet(), venue, span.after).await.ok()?;
        let rows = (found.complete_to >= span.until).then_some(found.rows)?.into_iter();
        let trades = rows.filter(|row| span.contains(row.block_number)).map(|row| Trade {
            source: log_source(row.transaction_hash, row.log_index),
            block: row.block_number,
            time: row.time,
            market: row.market,
            resting_order: row.is_maker.then_some(row.order_id),
            price: row.price,
            quantity: row.quantity,
            fee: row.fee,
        });
        Some(trades.collect())
    }

    /// The liquidations of the wallet's futures in `span`, once the subgraph has got that far.
    pub async fn indexed_liquidations(&self, span: BlockSpan) -> Option<Vec<LiquidationRow>> {
        let found = liquidations_since(&self.context(), self.wallet(), span.after).await.ok()?;
        let rows = (found.complete_to >= span.until).then_some(found.rows)?.into_iter();
        Some(rows.filter(|row| span.contains(row.block_number)).collect())
    }

    /// The wallet's deposits and withdrawals in `span`, once the subgraph has got that far.
    pub async fn indexed_transfers(&self, span: BlockSpan) -> Option<Vec<Transfer>> {
        let found = transfers_since(&self.context(), self.wallet(), span.after).await.ok()?;
        let rows = (found.complete_to >= span.until).then_some(found.rows)?.into_iter();
        let transfers = rows.filter(|row| span.contains(row.block_number)).map(|row| Transfer {
            source: log_source(row.transaction_hash, row.log_index),
            block: row.block_number,
            amount: row.amount,
        });
        Some(transfers.collect())
    }

    async fn logs(&self, addresses: &[Address], topics: &[Vec<B256>], span: BlockSpan) -> Option<Vec<MinedLog>> {
        let blocks = span.after.saturating_add(1)..=span.until;
        let logs = self.context().logs(LogQuery { addresses, topics, blocks, max_requests: MAX_LOG_REQUESTS }).await;
        logs.ok()?.into_iter().map(mined_log).collect()
    }
}
