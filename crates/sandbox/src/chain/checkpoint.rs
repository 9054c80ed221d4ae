//! The chain at one block, which takes the place of the changes that led to it.

use std::collections::BTreeMap;
use std::sync::Arc;

use alloy_consensus::transaction::Recovered;
use alloy_consensus::{Transaction as _, TxEnvelope};
use alloy_eips::{Decodable2718, Encodable2718};
use alloy_primitives::{Address, B256, Bytes};
use hashpower_core::{Movement, Revert, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Chain, Mined, Unsigned};
use crate::Error;
use crate::contracts::{Emitted, World};

/// The newest blocks stay whole, as many as a subgraph query can be pinned to.
const WHOLE_BLOCKS: usize = 256;
/// The chain is thinned once this many blocks and logs are new, and no fewer than were kept, so that the cost of
/// thinning stays in proportion.
const LEAST_GROWTH: usize = 20_000;
/// Far more than any chain reaches, and far from overflow.
const MAX_COUNT: u64 = 1 << 48;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Checkpoint {
    world: World,
    whole_from: u64,
    times: Vec<Timestamp>,
    forgotten: BTreeMap<Address, u64>,
    kept: Vec<Kept>,
    #[serde(default)]
    base_fees: BTreeMap<u64, u64>,
    #[serde(default)]
    forks: Vec<u64>,
}

/// A transaction with its outcome, since it is not run again.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Kept {
    block: u64,
    time: Timestamp,
    sent: Sent,
    gas_used: u64,
    /// Each with its index, or null if it reverted.
    logs: Option<Vec<(u32, Emitted)>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    movements: Vec<Movement>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Sent {
    Unsigned { call: Unsigned, nonce: u64, hash: B256 },
    Signed { from: Address, raw: Bytes },
}

impl From<&Mined> for Kept {
    fn from(mined: &Mined) -> Self {
        let transaction = &mined.transaction;
        let sent = match mined.is_signed() {
            true => Sent::Signed { from: transaction.signer(), raw: transaction.encoded_2718().into() },
            false => Sent::Unsigned { call: transaction.into(), nonce: transaction.nonce(), hash: mined.hash() },
        };
        let logs = mined.verdict.is_ok().then(|| mined.indexed_logs().map(|(at, log)| (at, log.clone())).collect());
        Self {
            block: mined.block,
            time: mined.time,
            sent,
            gas_used: mined.gas_used,
            logs,
            movements: mined.movements.clone(),
        }
    }
}

impl Kept {
    fn into_mined(self, base_fee: u64) -> Result<Mined, Error> {
        let Self { block, time, sent, gas_used, logs, movements } = self;
        let transaction = match sent {
            Sent::Unsigned { call, nonce, hash } => call.into_transaction(nonce, hash),
            Sent::Signed { from, raw } => {
                let envelope = TxEnvelope::decode_2718_exact(&raw).map_err(|error| Error::refused(error.to_string()));
                Recovered::new_unchecked(envelope?, from)
            }
        };
        let (log_indexes, logs) = logs.map(|logs| logs.into_iter().unzip()).unzip();
        let verdict = logs.ok_or(Revert::Empty);
        Ok(Mined {
            block,
            time,
            transaction,
            verdict,
            movements,
            gas_used,
            base_fee,
            log_indexes: log_indexes.unwrap_or_default(),
        })
    }
}

impl Chain {
    pub(crate) fn has_outgrown_checkpoint(&self) -> bool {
        self.grown >= self.kept.max(LEAST_GROWTH)
    }

    /// Forgets the older empty blocks, and what `thin` takes out of the transactions before the block that it is given.
    pub(crate) fn forget(&mut self, thin: impl FnOnce(&mut Vec<Mined>, &World, u64)) {
        self.whole_from += self.times.drain(..self.times.len().saturating_sub(WHOLE_BLOCKS + 1)).count() as u64;
        let nonces: Vec<_> = self.sent_in.keys().map(|sender| (*sender, self.nonce(*sender, u64::MAX))).collect();
        thin(&mut self.mined, &self.world, self.whole_from);
        self.index_transactions();
        for (sender, nonce) in nonces {
            self.forgotten.insert(sender, nonce - self.sent_in.get(&sender).map_or(0, Vec::len) as u64);
        }
    }

    pub(crate) fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            world: self.world().clone(),
            whole_from: self.whole_from,
            times: self.times.clone(),
            forgotten: self.forgotten.clone(),
            kept: self.mined.iter().map(Kept::from).collect(),
            base_fees: self.base_fees.clone(),
            forks: self.hashes.forks.clone(),
        }
    }

    pub(crate) fn restore(&mut self, checkpoint: Checkpoint) -> Result<(), Error> {
        let Checkpoint { world, whole_from, times, forgotten, kept, base_fees, forks } = checkpoint;
        if times.is_empty() || forgotten.values().chain([&whole_from]).any(|count| *count > MAX_COUNT) {
            return Err(Error::refused("the checkpoint's blocks or nonces are out of range"));
        }
        self.base_fees = base_fees;
        self.hashes.forks = forks;
        let restored = |kept: Kept| {
            let base_fee = self.base_fee_at(kept.block);
            kept.into_mined(base_fee)
        };
        self.mined = kept.into_iter().map(restored).collect::<Result<_, _>>()?;
        self.world = Arc::new(world);
        self.whole_from = whole_from;
        self.times = times;
        self.forgotten = forgotten;
        self.past.clear();
        self.index_transactions();
        Ok(())
    }

    fn index_transactions(&mut self) {
        self.by_hash = self.mined.iter().enumerate().map(|(place, mined)| (mined.hash(), place)).collect();
        self.sent_in.clear();
        for mined in &self.mined {
            self.sent_in.entry(mined.transaction.signer()).or_default().push(mined.block);
        }
        self.kept = self.mined.iter().map(|mined| 1 + mined.logs().len()).sum();
        self.grown = 0;
    }
}
