//! What a state file holds: which chain it is, and each change to it.

use alloy_eips::Encodable2718;
use alloy_primitives::{Address, B256, Bytes, U256};
use hashpower_core::{Market, Price, Quantity, Side, Usdc};
use serde::{Deserialize, Serialize};

use super::checkpoint::Checkpoint;
use super::transaction::{Mined, Unsigned};
use crate::contracts::World;
use crate::economy::Economy;
use crate::{Genesis, Origin, Replay, Version, hyperliquid};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Header {
    /// Sets this chain apart from every other start. Block hashes are made from it.
    pub salt: B256,
    pub origin: Origin,
    pub version: Version,
    pub genesis: Genesis,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<Replay>,
}

/// What the thin market's maker held when a day began.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct DayStart {
    /// Since 1970, in UTC.
    pub day: u64,
    pub balance: Usdc,
}

/// A transaction's `logs` is how many it left, or null if it reverted. Running it again must give the same.
/// Format 1 has no `gas_used` and no `hash`.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum Entry {
    Checkpoint(Box<Checkpoint>),
    /// An empty block, and its time.
    Block(u64),
    Unsigned {
        time: u64,
        call: Unsigned,
        hash: Option<B256>,
        logs: Option<usize>,
        gas_used: Option<u64>,
    },
    Signed {
        time: u64,
        raw: Bytes,
        logs: Option<usize>,
        gas_used: Option<u64>,
    },
    Balance {
        account: Address,
        wei: U256,
    },
    /// In wei, from the next block on.
    BaseFee(u64),
    /// A reorg went back to this block and its state.
    Rewind {
        head: u64,
        world: Box<World>,
    },
    ClockOffset(i64),
    FeedPaused(bool),
    BooksEmptied(bool),
    Economy(Box<Economy>),
    /// Orders a day from buyers and sellers.
    Flow(u32),
    DayStart(DayStart),
    /// How much of each followed level paper orders had taken by this point.
    Taken(Vec<((Market, Side, Price), Quantity)>),
    Hyperliquid(Box<hyperliquid::Saved>),
}

impl From<&Mined> for Entry {
    fn from(mined: &Mined) -> Self {
        let time = mined.time.get();
        let logs = mined.verdict.as_ref().ok().map(Vec::len);
        let gas_used = Some(mined.gas_used);
        if mined.is_signed() {
            return Self::Signed { time, raw: mined.transaction.encoded_2718().into(), logs, gas_used };
        }
        Self::Unsigned { time, call: (&mined.transaction).into(), hash: Some(mined.hash()), logs, gas_used }
    }
}
