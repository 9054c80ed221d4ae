//! A made-up Bitcoin network: blocks found by chance, their fees, and the retargets that follow.

use hashpower_core::Timestamp;
use serde::{Deserialize, Serialize};

use super::dice::{Draw, dice};
use crate::bitcoin::{BLOCK_SECONDS, EPOCH_BLOCKS, KNOWN_BLOCK, Tip};

const FIRST_DIFFICULTY: i128 = 130_000_000_000_000;
/// A block has one chance in each such stretch.
const ATTEMPT_SECONDS: u64 = 30;
/// How much hashrate grows with each attempt, in billionths: 0.1% a day.
const GROWTH_PER_ATTEMPT: i128 = 347;
/// The oracle averages fees over this many blocks.
const FEE_BLOCKS: u64 = 144;
/// One day in this many has eight times the usual fees.
const DAYS_PER_FEE_SPIKE: u32 = 40;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Mining {
    pub tip: Tip,
    /// The difficulty at which blocks would now come ten minutes apart.
    hashrate: i128,
    /// How many blocks have been given fees, and the sum of the last `FEE_BLOCKS`.
    blocks: u64,
    recent_fees: u64,
}

impl Mining {
    /// Near the real height at `time`. The place in the epoch depends on the seed alone, and not on the date.
    pub(super) fn new(seed: u64, time: Timestamp) -> Self {
        let estimate = KNOWN_BLOCK.0 + time.seconds_since(KNOWN_BLOCK.1) / BLOCK_SECONDS;
        let height = estimate - estimate % EPOCH_BLOCKS + dice(seed, Draw::FirstHeight, 0).u64(..EPOCH_BLOCKS);
        let recent_fees: u64 = (0..FEE_BLOCKS).map(|block| fees(seed, block)).sum();
        let tip = Tip::steady(height, time, FIRST_DIFFICULTY, (recent_fees / FEE_BLOCKS).into());
        Self { tip, hashrate: FIRST_DIFFICULTY, blocks: FEE_BLOCKS, recent_fees }
    }

    /// Mines from `start` to `end`, which is the `step`th such stretch.
    pub(super) fn mine(&mut self, seed: u64, step: u64, start: Timestamp, end: Timestamp) {
        let attempts = end.seconds_since(start) / ATTEMPT_SECONDS;
        let growth = self.hashrate / 1_000_000_000 * GROWTH_PER_ATTEMPT * i128::from(attempts);
        self.hashrate = self.hashrate.saturating_add(growth);
        let mut chance = dice(seed, Draw::Blocks, step);
        for attempt in 1..=attempts {
            let needed = self.tip.difficulty / 1_000_000 * i128::from(BLOCK_SECONDS / ATTEMPT_SECONDS);
            if needed.saturating_mul(chance.u32(..1_000_000).into()) < self.hashrate {
                self.add_block(seed, Timestamp::new(start.get() + attempt * ATTEMPT_SECONDS));
            }
        }
    }

    fn add_block(&mut self, seed: u64, time: Timestamp) {
        self.tip.height += 1;
        if self.tip.height.is_multiple_of(EPOCH_BLOCKS) {
            self.retarget(time);
        }
        self.tip.time = time;
        let leaving = fees(seed, self.blocks.saturating_sub(FEE_BLOCKS));
        self.recent_fees = (self.recent_fees + fees(seed, self.blocks)).saturating_sub(leaving);
        self.blocks += 1;
        self.tip.average_fees = (self.recent_fees / FEE_BLOCKS).into();
    }

    /// Bitcoin's rule: by the time from the epoch's first block to its last, and by no more than a factor of four.
    fn retarget(&mut self, time: Timestamp) {
        let tip = &mut self.tip;
        let expected = EPOCH_BLOCKS * BLOCK_SECONDS;
        let taken = tip.time.seconds_since(tip.epoch_started_at).clamp(expected / 4, expected * 4);
        tip.previous_difficulty = tip.difficulty;
        tip.difficulty = tip.difficulty.saturating_mul(expected.into()) / i128::from(taken);
        tip.previous_epoch_started_at = tip.epoch_started_at;
        tip.epoch_started_at = time;
    }
}

/// Satoshis in the `block`th block, scattered around a level that changes daily.
fn fees(seed: u64, block: u64) -> u64 {
    let mut day = dice(seed, Draw::FeeLevel, block / FEE_BLOCKS);
    let level = day.u64(1_500_000..3_500_000) * if day.u32(..DAYS_PER_FEE_SPIKE) == 0 { 8 } else { 1 };
    level * dice(seed, Draw::BlockFees, block).u64(50..=150) / 100
}
