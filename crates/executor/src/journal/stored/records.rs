//! The stored forms of receipts, reservations, refusals, scopes and the watcher's record.

use alloy_primitives::{Address, B256, Bytes, Log, U64, U128};
use hashpower_core::{OrderId, Quantity, Timestamp, Usdc, Venue};
use hashpower_mcp::ToolError;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{convert, time_column, time_from, usdc_column, usdc_from};
use crate::model::{
    AgentScope, BlockSpan, Caps, MinedLog, Receipt, Reserved, ShrunkOrder, WallTime, WatcherRecord, Wei,
};

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredReceipt {
    transaction_hash: B256,
    block_hash: B256,
    block_number: U64,
    status: U64,
    gas_used: U64,
    effective_gas_price: U128,
    l1_fee: Option<U128>,
    logs: Vec<StoredLog>,
    #[serde(default)]
    ran_out_of_gas: bool,
    revert_data: Option<Bytes>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredLog {
    address: Address,
    topics: Vec<B256>,
    data: Bytes,
    block_number: U64,
    block_timestamp: Option<U64>,
    transaction_hash: B256,
    log_index: U64,
}

impl From<Receipt> for StoredReceipt {
    fn from(receipt: Receipt) -> Self {
        Self {
            transaction_hash: receipt.transaction_hash,
            block_hash: receipt.block_hash,
            block_number: U64::from(receipt.block),
            status: U64::from(receipt.succeeded),
            gas_used: U64::from(receipt.gas_used),
            effective_gas_price: U128::from(receipt.gas_price.get()),
            l1_fee: Some(U128::from(receipt.l1_fee.get())),
            logs: convert(receipt.logs),
            ran_out_of_gas: receipt.ran_out_of_gas,
            revert_data: receipt.revert_data,
        }
    }
}

impl From<StoredReceipt> for Receipt {
    fn from(stored: StoredReceipt) -> Self {
        Self {
            transaction_hash: stored.transaction_hash,
            block_hash: stored.block_hash,
            block: stored.block_number.to(),
            succeeded: !stored.status.is_zero(),
            gas_used: stored.gas_used.to(),
            gas_price: Wei::new(stored.effective_gas_price.to()),
            l1_fee: Wei::new(stored.l1_fee.unwrap_or_default().to()),
            logs: convert(stored.logs),
            ran_out_of_gas: stored.ran_out_of_gas,
            revert_data: stored.revert_data,
        }
    }
}

impl From<MinedLog> for StoredLog {
    fn from(MinedLog { log, block, time, transaction_hash, index }: MinedLog) -> Self {
        let (topics, data) = log.data.split();
        Self {
            address: log.address,
            topics,
            data,
            block_number: U64::from(block),
            block_timestamp: time.map(|time| U64::from(time.get())),
            transaction_hash,
            log_index: U64::from(index),
        }
    }
}

impl From<StoredLog> for MinedLog {
    fn from(stored: StoredLog) -> Self {
        Self {
            log: Log::new_unchecked(stored.address, stored.topics, stored.data),
            block: stored.block_number.to(),
            time: stored.block_timestamp.map(|time| Timestamp::new(time.to())).filter(|time| !time.is_zero()),
            transaction_hash: stored.transaction_hash,
            index: stored.log_index.to(),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredReserved {
    notional: i64,
    deposit: i64,
    gas_gwei: u64,
    orders: u32,
    chain_time: i64,
    exit_margin: i64,
    #[serde(default)]
    is_within_gas_budget: bool,
}

impl From<Reserved> for StoredReserved {
    fn from(reserved: Reserved) -> Self {
        Self {
            notional: usdc_column(reserved.notional),
            deposit: usdc_column(reserved.deposit),
            gas_gwei: reserved.gas.gwei_rounded_up(),
            orders: reserved.orders,
            chain_time: time_column(reserved.chain_time),
            exit_margin: usdc_column(reserved.exit_margin),
            is_within_gas_budget: reserved.is_within_gas_budget,
        }
    }
}

impl From<StoredReserved> for Reserved {
    fn from(stored: StoredReserved) -> Self {
        Self {
            notional: usdc_from(stored.notional),
            deposit: usdc_from(stored.deposit),
            gas: Wei::from_gwei(stored.gas_gwei),
            orders: stored.orders,
            chain_time: time_from(stored.chain_time),
            exit_margin: usdc_from(stored.exit_margin),
            is_within_gas_budget: stored.is_within_gas_budget,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredRefusal {
    code: String,
    cause: String,
    fix: String,
    retryable: bool,
    #[serde(default)]
    details: Map<String, Value>,
}

impl From<ToolError> for StoredRefusal {
    fn from(error: ToolError) -> Self {
        let ToolError { code, cause, fix, retryable, details, .. } = error;
        Self { code: code.into_owned(), cause, fix, retryable, details: *details }
    }
}

impl From<StoredRefusal> for ToolError {
    fn from(StoredRefusal { code, cause, fix, retryable, details }: StoredRefusal) -> Self {
        let mut error = Self::new("", cause, fix);
        error.code = code.into();
        error.retryable = retryable;
        *error.details = details;
        error
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredScope {
    venues: Vec<Venue>,
    on_hyperliquid: bool,
    actions: Vec<String>,
    hours: Option<String>,
    expires: i64,
    heartbeat_seconds: u32,
    caps: StoredCaps,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredCaps {
    order: Option<Usdc>,
    daily: Option<Usdc>,
    position: Option<Usdc>,
    daily_deposit: Option<Usdc>,
    orders_per_minute: Option<u32>,
}

impl From<AgentScope> for StoredScope {
    fn from(scope: AgentScope) -> Self {
        let AgentScope { venues, on_hyperliquid, actions, hours, expires, heartbeat_seconds, caps } = scope;
        let Caps { order, daily, position, daily_deposit, orders_per_minute } = caps;
        Self {
            venues,
            on_hyperliquid,
            actions,
            hours: hours.map(|hours| hours.to_string()),
            expires: time_column(expires),
            heartbeat_seconds,
            caps: StoredCaps { order, daily, position, daily_deposit, orders_per_minute },
        }
    }
}

impl TryFrom<StoredScope> for AgentScope {
    type Error = String;

    fn try_from(stored: StoredScope) -> Result<Self, String> {
        let StoredCaps { order, daily, position, daily_deposit, orders_per_minute } = stored.caps;
        Ok(Self {
            venues: stored.venues,
            on_hyperliquid: stored.on_hyperliquid,
            actions: stored.actions,
            hours: stored.hours.map(|hours| hours.parse()).transpose()?,
            expires: time_from(stored.expires),
            heartbeat_seconds: stored.heartbeat_seconds,
            caps: Caps { order, daily, position, daily_deposit, orders_per_minute },
        })
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredShrunkOrder {
    venue: Venue,
    id: OrderId,
    after: u64,
    until: u64,
    left: Quantity,
}

impl From<ShrunkOrder> for StoredShrunkOrder {
    fn from(ShrunkOrder { venue, id, span: BlockSpan { after, until }, left }: ShrunkOrder) -> Self {
        Self { venue, id, after, until, left }
    }
}

impl From<StoredShrunkOrder> for ShrunkOrder {
    fn from(StoredShrunkOrder { venue, id, after, until, left }: StoredShrunkOrder) -> Self {
        Self { venue, id, span: BlockSpan { after, until }, left }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredWatcher {
    alive_ms: i64,
    read_ms: i64,
    block: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    socket: Option<String>,
}

impl From<WatcherRecord> for StoredWatcher {
    fn from(WatcherRecord { alive_at, read_at, block, socket }: WatcherRecord) -> Self {
        let socket = socket.map(|state| state.to_string());
        Self { alive_ms: alive_at.unix_ms(), read_ms: read_at.unix_ms(), block, socket }
    }
}

impl From<StoredWatcher> for WatcherRecord {
    fn from(StoredWatcher { alive_ms, read_ms, block, socket }: StoredWatcher) -> Self {
        let socket = socket.and_then(|state| state.parse().ok());
        Self { alive_at: WallTime::from_unix_ms(alive_ms), read_at: WallTime::from_unix_ms(read_ms), block, socket }
    }
}
