//! A wallet's fills and vault transfers since a block, for a program whose node refuses log queries.

use alloy_primitives::{Address, B256, Bytes};
use hashpower_core::compact::sort_by_key;
use hashpower_core::{Expiry, Market, OrderId, Price, Quantity, Timestamp, Usdc, Venue};
use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer};

use super::query::{Entity, Filter, MAX_ROWS, Query, Sort, unreadable};
use super::venue::{Reference, expiry_field};
use super::{Indexed, Integer};
use crate::upstream::Sharing;
use crate::{Context, Subgraph, ToolError, ToolResult};

/// Requests that one call makes for one list.
const MAX_PAGES: usize = 4;

/// Rows after a block, oldest first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Since<T> {
    pub rows: Vec<T>,
    /// No row is missing up to and including this block. For later ones, call again from it.
    pub complete_to: u64,
    /// How far the subgraph has got. It is past `complete_to` only if the list was too long for one call.
    pub indexed: Indexed,
}

/// The wallet's side of one match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FillRow {
    pub transaction_hash: B256,
    /// Of the `OrderMatched` log.
    pub log_index: u64,
    pub block_number: u64,
    pub time: Timestamp,
    pub market: Market,
    /// The wallet's own order.
    pub order_id: OrderId,
    pub is_maker: bool,
    pub price: Price,
    /// Negative is sold.
    pub quantity: Quantity,
    pub fee: Usdc,
    /// The subgraph's figure, which can differ from the chain's by a few base units.
    pub realized_pnl: Usdc,
}

/// What one transaction liquidated of a position in futures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LiquidationRow {
    pub block_number: u64,
    pub time: Timestamp,
    pub expiry: Expiry,
    pub price: Price,
    /// Positive closed a short.
    pub quantity: Quantity,
    pub fee: Usdc,
}

/// A deposit or a withdrawal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    pub transaction_hash: B256,
    /// Of the `Deposited` or `Withdrawn` log.
    pub log_index: u64,
    pub block_number: u64,
    pub time: Timestamp,
    /// Negative is withdrawn.
    pub amount: Usdc,
    /// Who paid for a deposit, or received a withdrawal.
    pub counterparty: Address,
}

/// The wallet's fills on one venue in the blocks after `after_block`. Liquidations and settlements are not fills.
pub async fn fills_since(cx: &Context, wallet: Address, venue: Venue, after_block: u64) -> ToolResult<Since<FillRow>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Fields {
        expiration_at: Option<Expiry>,
        order: Reference<OrderId>,
        side: Role,
        fill_price: Price,
        fill_quantity: Quantity,
        trading_fee: Usdc,
        realized_pnl: Usdc,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "UPPERCASE")]
    enum Role {
        Maker,
        Taker,
    }

    let fields = format!("order {{ id }} side fillPrice fillQuantity tradingFee realizedPnl {}", expiry_field(venue));
    let list = List { subgraph: venue.into(), entity: Entity("Fill", "fills"), fields: &fields, wallet };
    let Since { rows, complete_to, indexed } = list.since::<Fields>(cx, after_block).await?;
    let mut fills: Vec<FillRow> = Vec::new();
    for Logged { transaction_hash, log_index, block_number, timestamp, fields } in rows {
        match fills.last_mut().filter(|last| (last.transaction_hash, last.log_index) == (transaction_hash, log_index)) {
            // The subgraph splits a fill that flips a position in two.
            Some(fill) => {
                fill.quantity = fill.quantity.checked_add(fields.fill_quantity)?;
                fill.fee = fill.fee.checked_add(fields.trading_fee)?;
                fill.realized_pnl = fill.realized_pnl.checked_add(fields.realized_pnl)?;
            }
            None => fills.push(FillRow {
                transaction_hash,
                log_index,
                block_number,
                time: timestamp,
                market: fields.expiration_at.map_or(Market::Perps, Market::Futures),
                order_id: fields.order.id,
                is_maker: matches!(fields.side, Role::Maker),
                price: fields.fill_price,
                quantity: fields.fill_quantity,
                fee: fields.trading_fee,
                realized_pnl: fields.realized_pnl,
            }),
        }
    }
    Ok(Since { rows: fills, complete_to, indexed })
}

/// The liquidations of the wallet's futures in the blocks after `after_block`.
pub async fn liquidations_since(cx: &Context, wallet: Address, after_block: u64) -> ToolResult<Since<LiquidationRow>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Fields {
        is_liquidation: bool,
        expiration_at: Expiry,
        trade_price: Price,
        trade_quantity: Quantity,
        liquidation_fee: Option<Usdc>,
    }

    let fields = "isLiquidation expirationAt tradePrice tradeQuantity liquidationFee";
    let list = List { subgraph: Subgraph::Futures, entity: Entity("Trade", "trades"), fields, wallet };
    let Since { rows, complete_to, indexed } = list.since::<Fields>(cx, after_block).await?;
    let rows = rows.into_iter().filter(|row| row.fields.is_liquidation).map(|row| LiquidationRow {
        block_number: row.block_number,
        time: row.timestamp,
        expiry: row.fields.expiration_at,
        price: row.fields.trade_price,
        quantity: row.fields.trade_quantity,
        fee: row.fields.liquidation_fee.unwrap_or_default(),
    });
    Ok(Since { rows: rows.collect(), complete_to, indexed })
}

/// The wallet's deposits and withdrawals in the blocks after `after_block`.
pub async fn transfers_since(cx: &Context, wallet: Address, after_block: u64) -> ToolResult<Since<Transfer>> {
    #[derive(Deserialize)]
    struct Fields {
        amount: Usdc,
        #[serde(alias = "sender", alias = "recipient")]
        counterparty: Address,
    }

    let list = |entity, fields| List { subgraph: Subgraph::Vault, entity, fields, wallet };
    let (deposits, withdrawals) = futures_util::future::try_join(
        list(Entity("VaultDeposit", "vaultDeposits"), "amount sender").since::<Fields>(cx, after_block),
        list(Entity("VaultWithdrawal", "vaultWithdrawals"), "amount recipient").since::<Fields>(cx, after_block),
    )
    .await?;
    let transfer = |row: Logged<Fields>, is_deposit: bool| Transfer {
        transaction_hash: row.transaction_hash,
        log_index: row.log_index,
        block_number: row.block_number,
        time: row.timestamp,
        amount: if is_deposit { row.fields.amount } else { row.fields.amount.negated() },
        counterparty: row.fields.counterparty,
    };
    let complete_to = deposits.complete_to.min(withdrawals.complete_to);
    let indexed = std::cmp::min_by_key(deposits.indexed, withdrawals.indexed, |indexed| indexed.number);
    let mut rows: Vec<_> = deposits.rows.into_iter().map(|row| transfer(row, true)).collect();
    rows.extend(withdrawals.rows.into_iter().map(|row| transfer(row, false)));
    rows.retain(|row| row.block_number <= complete_to);
    sort_by_key(&mut rows, |row| (row.block_number, row.log_index));
    Ok(Since { rows, complete_to, indexed })
}

/// One wallet's rows of an entity that is made from a log.
struct List<'a> {
    subgraph: Subgraph,
    entity: Entity,
    fields: &'a str,
    wallet: Address,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Logged<T> {
    #[serde(rename = "id", deserialize_with = "log_index_in_id")]
    log_index: u64,
    transaction_hash: B256,
    #[serde(deserialize_with = "number")]
    block_number: u64,
    timestamp: Timestamp,
    #[serde(flatten)]
    fields: T,
}

impl List<'_> {
    async fn since<T: DeserializeOwned + Send>(self, cx: &Context, after_block: u64) -> ToolResult<Since<Logged<T>>> {
        let mut whole = self.page(cx, after_block).await?;
        for _ in 1..MAX_PAGES {
            if whole.complete_to >= whole.indexed.number {
                break;
            }
            let page = self.page(cx, whole.complete_to).await?;
            whole.rows.extend(page.rows);
            whole = Since { rows: whole.rows, ..page };
        }
        Ok(whole)
    }

    /// A full page may stop inside a block, so that block is left for the next.
    async fn page<T: DeserializeOwned + Send>(&self, cx: &Context, after_block: u64) -> ToolResult<Since<Logged<T>>> {
        #[derive(Deserialize)]
        struct Data<T> {
            #[serde(rename = "_meta")]
            indexed: Indexed,
            rows: Vec<Logged<T>>,
        }

        let mut query = Query::default();
        let filter = Filter::default().with("user", self.wallet).with("blockNumber_gt", after_block.to_string());
        let fields = format!("id transactionHash blockNumber timestamp {}", self.fields);
        query.list("rows", self.entity, Sort::Ascending("blockNumber"), MAX_ROWS, filter, &fields);
        let Data { indexed, mut rows } = query.send::<Data<T>>(cx, self.subgraph, Sharing::Fresh).await?;
        if indexed.has_errors {
            let cause = format!("The {} subgraph reports indexing errors, so it may lack rows.", self.subgraph.name());
            return Err(ToolError::new(ToolError::SUBGRAPH_UNAVAILABLE, cause, "Retry later.").retryable());
        }
        sort_by_key(&mut rows, |row| (row.block_number, row.log_index));
        let complete_to = match rows.last().filter(|_| rows.len() >= MAX_ROWS) {
            Some(last) => last.block_number.saturating_sub(1),
            None => indexed.number.max(after_block),
        };
        let was_full = rows.len() >= MAX_ROWS;
        rows.retain(|row| row.block_number <= complete_to);
        if was_full && rows.is_empty() {
            return Err(unreadable(self.subgraph));
        }
        Ok(Since { rows, complete_to, indexed })
    }
}

/// An id is the transaction's hash and then the log's index, as four little-endian bytes.
fn log_index_in_id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    let id = Bytes::deserialize(deserializer)?;
    let index = id.get(32..).and_then(<[u8]>::first_chunk).ok_or_else(|| de::Error::custom("an id is too short"))?;
    Ok(u32::from_le_bytes(*index).into())
}

fn number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    Integer::deserialize(deserializer)?.parse().ok_or_else(|| de::Error::custom("not a block number"))
}
