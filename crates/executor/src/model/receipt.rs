//! What the executor keeps of a mined transaction.

use alloy_primitives::{B256, Bytes, Log};
use hashpower_core::{Contracts, Event, Timestamp};

use super::Wei;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Receipt {
    pub transaction_hash: B256,
    pub block_hash: B256,
    pub block: u64,
    pub succeeded: bool,
    pub gas_used: u64,
    pub gas_price: Wei,
    /// Base's charge for publishing the transaction.
    pub l1_fee: Wei,
    pub logs: Vec<MinedLog>,
    pub ran_out_of_gas: bool,
    /// Why it reverted, found by running it again.
    pub revert_data: Option<Bytes>,
}

impl Receipt {
    pub fn fee(&self) -> Wei {
        self.gas_price.times(self.gas_used).saturating_add(self.l1_fee)
    }

    pub fn events(&self, contracts: &Contracts) -> Vec<Event> {
        self.logs.iter().filter_map(|log| log.event(contracts)).collect()
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MinedLog {
    pub log: Log,
    pub block: u64,
    /// Not every node gives it.
    pub time: Option<Timestamp>,
    pub transaction_hash: B256,
    /// Its place among the block's logs.
    pub index: u64,
}

impl MinedLog {
    pub fn event(&self, contracts: &Contracts) -> Option<Event> {
        Event::decode(contracts, &self.log).ok().flatten()
    }

    pub fn source(&self) -> String {
        log_source(self.transaction_hash, self.index)
    }
}

/// Tells a log from every other, whether it came from a node or a subgraph.
pub fn log_source(transaction_hash: B256, index: u64) -> String {
    format!("{transaction_hash}:{index}")
}
