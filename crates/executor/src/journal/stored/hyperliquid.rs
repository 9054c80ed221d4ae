//! The stored forms of what is sent to Hyperliquid and read there. Sizes and prices are the venue's decimal text.

use alloy_primitives::Address;
use hashpower_core::{Side, Usdc};
use hashpower_hyperliquid::{CoinPrice, Millis, Oid, Size, Tif};
use serde::{Deserialize, Serialize};

use crate::model::{
    Approval, BitcoinOrder, BitcoinOrderKind, DispatchEffect, HyperliquidSnapshot, HyperliquidStep, TriggerKind,
    WallTime,
};

#[derive(Debug, Serialize, Deserialize)]
pub enum StoredHyperliquidStep {
    Leverage(u32),
    Order { side: Side, size: Size, price: CoinPrice, tif: Tif, reduce_only: bool },
    Stop { side: Side, size: Size, price: CoinPrice, leg: TriggerKind, level: CoinPrice },
    Cancel(Vec<Oid>),
    RemoveStops(Vec<Oid>),
}

impl From<HyperliquidStep> for StoredHyperliquidStep {
    fn from(step: HyperliquidStep) -> Self {
        match step {
            HyperliquidStep::Leverage(leverage) => Self::Leverage(leverage),
            HyperliquidStep::Order(BitcoinOrder { side, size, price, kind, reduce_only }) => match kind {
                BitcoinOrderKind::Limit(tif) => Self::Order { side, size, price, tif, reduce_only },
                BitcoinOrderKind::Stop { leg, level } => Self::Stop { side, size, price, leg, level },
            },
            HyperliquidStep::Cancel(ids) => Self::Cancel(ids),
            HyperliquidStep::RemoveStops(ids) => Self::RemoveStops(ids),
        }
    }
}

impl From<StoredHyperliquidStep> for HyperliquidStep {
    fn from(stored: StoredHyperliquidStep) -> Self {
        match stored {
            StoredHyperliquidStep::Leverage(leverage) => Self::Leverage(leverage),
            StoredHyperliquidStep::Order { side, size, price, tif, reduce_only } => {
                Self::Order(BitcoinOrder { side, size, price, kind: BitcoinOrderKind::Limit(tif), reduce_only })
            }
            StoredHyperliquidStep::Stop { side, size, price, leg, level } => {
                let kind = BitcoinOrderKind::Stop { leg, level };
                Self::Order(BitcoinOrder { side, size, price, kind, reduce_only: true })
            }
            StoredHyperliquidStep::Cancel(ids) => Self::Cancel(ids),
            StoredHyperliquidStep::RemoveStops(ids) => Self::RemoveStops(ids),
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredEffect {
    oid: Option<Oid>,
    filled: Size,
    filled_value: Usdc,
    rests: bool,
    cancelled: Vec<Oid>,
}

impl From<DispatchEffect> for StoredEffect {
    fn from(DispatchEffect { oid, filled, filled_value, rests, cancelled }: DispatchEffect) -> Self {
        Self { oid, filled, filled_value, rests, cancelled }
    }
}

impl From<StoredEffect> for DispatchEffect {
    fn from(StoredEffect { oid, filled, filled_value, rests, cancelled }: StoredEffect) -> Self {
        Self { oid, filled, filled_value, rests, cancelled }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredHyperliquidSnapshot {
    time: Millis,
    read_ms: i64,
    size: Size,
    loss: Usdc,
    history_until: Millis,
    cash: Usdc,
}

impl From<HyperliquidSnapshot> for StoredHyperliquidSnapshot {
    fn from(HyperliquidSnapshot { time, read_at, size, loss, history_until, cash }: HyperliquidSnapshot) -> Self {
        Self { time, read_ms: read_at.unix_ms(), size, loss, history_until, cash }
    }
}

impl From<StoredHyperliquidSnapshot> for HyperliquidSnapshot {
    fn from(stored: StoredHyperliquidSnapshot) -> Self {
        let StoredHyperliquidSnapshot { time, read_ms, size, loss, history_until, cash } = stored;
        Self { time, read_at: WallTime::from_unix_ms(read_ms), size, loss, history_until, cash }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredApproval {
    api_wallet: Address,
    valid_until: Option<Millis>,
    has_ended: bool,
}

impl From<Approval> for StoredApproval {
    fn from(Approval { api_wallet, valid_until, has_ended }: Approval) -> Self {
        Self { api_wallet, valid_until, has_ended }
    }
}

impl From<StoredApproval> for Approval {
    fn from(StoredApproval { api_wallet, valid_until, has_ended }: StoredApproval) -> Self {
        Self { api_wallet, valid_until, has_ended }
    }
}
