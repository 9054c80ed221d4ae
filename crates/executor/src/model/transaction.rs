//! One nonce: everything that was signed for it, and what became of it.

use alloy_primitives::{B256, Bytes, keccak256};
use hashpower_core::{Timestamp, Usdc};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Caller, Ledger, OperationId, Receipt, WallTime, Wei};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum TransactionState {
    /// Signed, and perhaps sent. It may yet be mined.
    Pending,
    Succeeded,
    Reverted,
    /// Reverted, and its step was then signed afresh.
    Retried,
    /// A no-op took the nonce.
    Replaced,
    /// A transaction signed elsewhere took the nonce.
    Displaced,
    /// The nonce is used, but the node does not say by what.
    Lost,
}

impl TransactionState {
    pub fn is_unknown(self) -> bool {
        matches!(self, Self::Pending | Self::Lost)
    }
}

/// The share of each budget that a transaction holds until its nonce is mined.
#[derive(Debug, Clone, Copy, Default)]
pub struct Reserved {
    pub notional: Usdc,
    pub deposit: Usdc,
    pub gas: Wei,
    pub orders: u32,
    /// The chain's time at signing.
    pub chain_time: Timestamp,
    /// For a step of an exit, the initial margin that the whole exit must end within.
    pub exit_margin: Usdc,
    /// Whether the day's gas budget bounds a rise in its fees. It does not bound those of cancels and full exits.
    pub is_within_gas_budget: bool,
}

#[derive(Debug, Clone)]
pub struct Transaction {
    pub ledger: Ledger,
    pub nonce: u64,
    pub operation: OperationId,
    pub caller: Caller,
    pub step: usize,
    /// The bytes first signed.
    pub raw: Bytes,
    /// Later bytes for the same nonce, oldest first: the same call at higher fees, and after the deadline, no-ops.
    pub replacements: Vec<Bytes>,
    pub reserved: Reserved,
    pub signed: WallTime,
    /// When the last replacement was signed, or else [`Self::signed`].
    pub last_signed: WallTime,
    /// Its operation's.
    pub deadline: WallTime,
    pub state: TransactionState,
    pub receipt: Option<Receipt>,
    /// Why a node last did not take it, as a sentence.
    pub send_failure: Option<String>,
}

impl Transaction {
    /// Everything signed for this nonce, oldest first.
    pub fn versions(&self) -> impl DoubleEndedIterator<Item = &Bytes> {
        std::iter::once(&self.raw).chain(&self.replacements)
    }

    pub fn version_with(&self, hash: B256) -> Option<&Bytes> {
        self.versions().find(|raw| keccak256(raw) == hash)
    }

    pub fn latest(&self) -> &Bytes {
        self.replacements.last().unwrap_or(&self.raw)
    }

    /// The chain's time, judged by how long ago this was signed.
    pub fn chain_time_at(&self, now: WallTime) -> Timestamp {
        Timestamp::new(self.reserved.chain_time.get().saturating_add(now.since(self.signed).as_secs()))
    }

    /// The name of its rows of spending.
    pub fn source(&self) -> String {
        format!("nonce:{}", self.nonce)
    }
}
