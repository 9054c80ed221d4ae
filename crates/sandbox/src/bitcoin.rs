//! Bitcoin's chain, as far as the hashprice oracle knows it.

use alloy_primitives::U256;
use hashpower_core::abi::IBitcoinFeed;
use hashpower_core::{DAY, Overflow, Timestamp, Wide};
use serde::{Deserialize, Serialize};

pub(crate) const BLOCK_SECONDS: u64 = 600;
/// Difficulty is set anew after this many blocks.
pub(crate) const EPOCH_BLOCKS: u64 = 2_016;
pub(crate) const HALVING_BLOCKS: u64 = 210_000;
/// The height and time of the fourth halving, from which other heights are estimated.
pub(crate) const KNOWN_BLOCK: (u64, Timestamp) = (840_000, Timestamp::new(1_713_571_767));
/// One PH/s.
pub(crate) const HASHES_PER_CONTRACT_SECOND: u64 = 1_000_000_000_000_000;

alloy_sol_types::sol! {
    /// The part of the BTC hashprice feed that follows Bitcoin's headers.
    interface IRelay {
        function CONFIRMATION_DEPTH() returns (uint32);

        /// Sandbox only, and open to anyone. It sets the tip, and publishes `answer` as the USD hashprice.
        function relay(
            uint32 height, uint64 time, int128 difficulty, int128 averageFees, uint64 epochStartedAt,
            uint64 previousEpochStartedAt, int128 previousDifficulty, int128 answer, uint64 updatedAt
        );
    }
}

/// The newest block.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Tip {
    pub height: u64,
    pub time: Timestamp,
    pub difficulty: i128,
    /// Satoshis a block, over the last 144.
    pub average_fees: i128,
    pub epoch_started_at: Timestamp,
    pub previous_epoch_started_at: Timestamp,
    pub previous_difficulty: i128,
}

impl Tip {
    /// The tip of a chain whose blocks all came exactly ten minutes apart.
    pub(crate) fn steady(height: u64, time: Timestamp, difficulty: i128, average_fees: i128) -> Self {
        let earlier = |blocks: u64| Timestamp::new(time.get().saturating_sub(blocks * BLOCK_SECONDS));
        Self {
            height,
            time,
            difficulty,
            average_fees,
            epoch_started_at: earlier(height % EPOCH_BLOCKS),
            previous_epoch_started_at: earlier(height % EPOCH_BLOCKS + EPOCH_BLOCKS),
            previous_difficulty: difficulty,
        }
    }

    /// The oracle's `state()`, if it last heard of a block at `submitted_at`.
    pub(crate) fn state(&self, submitted_at: Timestamp) -> IBitcoinFeed::stateReturn {
        IBitcoinFeed::stateReturn {
            chainHeight: narrow(self.height),
            blockCount: narrow(self.height.saturating_sub(KNOWN_BLOCK.0)),
            epochStartTimestamp: narrow(self.epoch_started_at.get()),
            epochStartNBits: compact_target(self.difficulty),
            lastSubmittedAt: narrow(submitted_at.get()),
            epochStartHeight: narrow(self.height - self.height % EPOCH_BLOCKS),
            prevEpochStartTimestamp: narrow(self.previous_epoch_started_at.get()),
            prevEpochStartNBits: compact_target(self.previous_difficulty),
        }
    }

    /// The call that sets this tip and publishes `answer`.
    pub(crate) fn relay(&self, answer: i128, updated_at: Timestamp) -> IRelay::relayCall {
        IRelay::relayCall {
            height: narrow(self.height),
            time: self.time.get(),
            difficulty: self.difficulty,
            averageFees: self.average_fees,
            epochStartedAt: self.epoch_started_at.get(),
            previousEpochStartedAt: self.previous_epoch_started_at.get(),
            previousDifficulty: self.previous_difficulty,
            answer,
            updatedAt: updated_at.get(),
        }
    }
}

impl From<&IRelay::relayCall> for Tip {
    fn from(call: &IRelay::relayCall) -> Self {
        Self {
            height: call.height.into(),
            time: Timestamp::new(call.time),
            difficulty: call.difficulty,
            average_fees: call.averageFees,
            epoch_started_at: Timestamp::new(call.epochStartedAt),
            previous_epoch_started_at: Timestamp::new(call.previousEpochStartedAt),
            previous_difficulty: call.previousDifficulty,
        }
    }
}

/// In satoshis.
pub(crate) fn subsidy(height: u64) -> u64 {
    5_000_000_000_u64 >> (height / HALVING_BLOCKS).min(63)
}

/// The hashes that one block is expected to take.
pub(crate) fn work(difficulty: i128) -> Wide {
    Wide::of(difficulty) * (1_u64 << 32)
}

/// The bitcoin that 1 PH/s earns in a day, with 16 decimals.
pub(crate) fn hashprice(height: u64, difficulty: i128, average_fees: i128) -> Result<i128, Overflow> {
    let reward = (Wide::of(subsidy(height)) + average_fees) * 100_000_000;
    (reward * DAY * HASHES_PER_CONTRACT_SECOND / work(difficulty)).get()
}

/// A header's `nBits`: the target's length in bytes, then its first three, the highest bit of which must be clear.
fn compact_target(difficulty: i128) -> u32 {
    let target = easiest_target() / U256::saturating_from(difficulty.max(1));
    let length = (target.bit_len() + 1).div_ceil(8);
    let leading: u32 = (target >> (8 * length.saturating_sub(3))).saturating_to();
    (narrow(length as u64) << 24) | leading
}

/// The difficulty that a header's `nBits` stands for, if it stands for one.
pub(crate) fn difficulty_of(compact_target: u32) -> Option<i128> {
    let length = (compact_target >> 24) as usize;
    let target = U256::from(compact_target & 0x7f_ffff).checked_shl(8 * length.checked_sub(3)?)?;
    easiest_target().checked_div(target)?.try_into().ok()
}

/// The target at a difficulty of 1.
fn easiest_target() -> U256 {
    U256::from(0xffff) << 208_usize
}

fn narrow(number: u64) -> u32 {
    number.try_into().unwrap_or(u32::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn targets_are_written_as_in_the_genesis_block_and_block_840000() {
        assert_eq!(compact_target(1), 0x1d00_ffff);
        assert_eq!(compact_target(86_388_558_925_171), 0x1703_4219);
        assert_eq!(difficulty_of(0x1703_4219), Some(86_388_558_925_171));
    }
}
