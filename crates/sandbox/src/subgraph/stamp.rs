//! Where and when something was logged.

use alloy_primitives::B256;

use super::engine::{Row, Value};
use crate::chain::Mined;

#[derive(Debug, Clone, Copy)]
pub(super) struct Stamp {
    pub time: u64,
    pub block: u64,
    pub hash: B256,
    pub log_index: u32,
}

impl Stamp {
    pub(super) fn new(mined: &Mined, log_index: u32) -> Self {
        Self { time: mined.time.get(), block: mined.block, hash: mined.hash(), log_index }
    }

    /// The id of the log's row. A `suffix` tells several rows of one log apart.
    pub(super) fn id(&self, suffix: &[u8]) -> Value {
        Value::bytes([self.hash.as_slice(), &self.log_index.to_le_bytes(), suffix].concat())
    }

    pub(super) fn apply<'r>(&self, row: &'r mut Row) -> &'r mut Row {
        row.set("timestamp", self.time).set("blockNumber", self.block).set("transactionHash", self.hash)
    }
}
