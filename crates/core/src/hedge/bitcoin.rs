//! The two steps in hashprice that Bitcoin's own rules bring: the difficulty retarget and the halving.

use super::measures::{MILLION, Ratio};
use crate::{Overflow, Price, Shocks, Timestamp, WAD, Wide};

const BLOCK_SECONDS: u64 = 600;
const BLOCKS_PER_HALVING: u64 = 210_000;
const FIRST_SUBSIDY_SATS: u64 = 5_000_000_000;
/// Bitcoin moves difficulty by at most a factor of four either way.
const LARGEST_FALL: Ratio = Ratio::percent(-75);
const LARGEST_RISE: Ratio = Ratio::percent(300);
/// With less than a day of blocks, ten minutes is a better guess at the pace than their own.
const BLOCKS_TO_TRUST_PACE: u64 = 144;
/// The exchange is alerted to a large retarget this many blocks ahead, which is about three days.
const NEAR_BLOCKS: u64 = 432;

/// Bitcoin's chain, as far as the oracle has priced it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Bitcoin {
    /// The newest block priced.
    pub height: u64,
    /// That block's own time.
    pub block_time: Timestamp,
    /// The time of the first block of that block's difficulty epoch, if it is known.
    pub epoch_started_at: Option<Timestamp>,
    /// The mean fees of recent blocks, in satoshis.
    pub average_fees: u64,
}

/// The next change of difficulty.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Retarget {
    /// From 1 to 2,016.
    pub blocks_left: u64,
    /// When it is expected, at this epoch's pace.
    pub at: Timestamp,
    /// `None` until the epoch has a pace to go by.
    pub estimate: Option<DifficultyChange>,
}

/// How much difficulty will change if blocks keep their pace.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DifficultyChange {
    /// Positive when difficulty rises, which lowers hashprice.
    pub change: Ratio,
    /// One standard error of `change`. Blocks arrive at random, so it shrinks with the root of their number.
    pub error: Ratio,
}

/// The next halving of the block subsidy.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Halving {
    /// The first block with the smaller subsidy.
    pub height: u64,
    /// From 1 to 210,000.
    pub blocks_left: u64,
    /// When it is expected, at ten minutes a block, as the exchange also reckons.
    pub at: Timestamp,
    /// The share of hashprice that remains: a little over half, since fees are not halved.
    pub remaining_share: Ratio,
}

impl Bitcoin {
    /// The blocks between two retargets.
    pub const EPOCH_BLOCKS: u64 = 2_016;
    /// How long an epoch is meant to take: 14 days.
    pub const EPOCH_SECONDS: u64 = Self::EPOCH_BLOCKS * BLOCK_SECONDS;

    /// The new bitcoin in each block, in satoshis.
    pub fn subsidy(&self) -> u64 {
        FIRST_SUBSIDY_SATS >> (self.height / BLOCKS_PER_HALVING).min(63)
    }

    /// The part of miners' revenue that comes from fees.
    pub fn fee_share(&self) -> Result<Ratio, Overflow> {
        Ratio::between(self.average_fees, Wide::of(self.subsidy()) + self.average_fees)
    }

    /// Estimates the next retarget from the pace of this epoch's blocks.
    pub fn next_retarget(&self) -> Result<Retarget, Overflow> {
        let mined = self.height % Self::EPOCH_BLOCKS;
        let blocks_left = Self::EPOCH_BLOCKS - mined;
        let elapsed = self.epoch_started_at.map(|start| self.block_time.seconds_since(start));
        let elapsed = elapsed.filter(|seconds| *seconds > 0 && mined > 0);
        let seconds_left = match elapsed {
            Some(elapsed) if mined >= BLOCKS_TO_TRUST_PACE => Wide::of(blocks_left) * elapsed / mined,
            _ => Wide::of(blocks_left) * BLOCK_SECONDS,
        };
        let estimate = elapsed.map(|elapsed| DifficultyChange::from_pace(mined, elapsed)).transpose()?;
        Ok(Retarget { blocks_left, at: (seconds_left + self.block_time).get()?, estimate })
    }

    /// Dates the next halving, and sizes it by today's fees.
    pub fn next_halving(&self) -> Result<Halving, Overflow> {
        let blocks_left = BLOCKS_PER_HALVING - self.height % BLOCKS_PER_HALVING;
        let reward = |subsidy: u64| Wide::of(subsidy) + self.average_fees;
        Ok(Halving {
            height: self.height.checked_add(blocks_left).ok_or(Overflow)?,
            blocks_left,
            at: (Wide::of(blocks_left) * BLOCK_SECONDS + self.block_time).get()?,
            remaining_share: Ratio::between(reward(self.subsidy() / 2), reward(self.subsidy()))?,
        })
    }
}

impl Halving {
    /// The date to act on, given the one acted on so far. Blocks arrive at random, so the estimate wavers, and it is
    /// followed only once it has moved by its standard error.
    pub fn steadied(&self, so_far: Timestamp) -> Timestamp {
        let standard_error = self.blocks_left.isqrt().saturating_mul(BLOCK_SECONDS);
        if self.at.get().abs_diff(so_far.get()) < standard_error { so_far } else { self.at }
    }
}

impl DifficultyChange {
    fn from_pace(blocks: u64, seconds: u64) -> Result<Self, Overflow> {
        let speed = Ratio::between(blocks * BLOCK_SECONDS, seconds)?;
        let change = speed.checked_sub(Ratio::WHOLE)?.clamp(LARGEST_FALL, LARGEST_RISE);
        let root_of_blocks = (Wide::of(blocks) * MILLION * MILLION).sqrt_ceil();
        Ok(Self { change, error: Ratio::between(Wide::of(change) + MILLION, root_of_blocks)? })
    }

    /// The step in hashprice that this brings, which has the opposite sign.
    pub fn hashprice_step(&self) -> Result<Ratio, Overflow> {
        Ratio::between(-Wide::of(self.change), Wide::of(self.change) + MILLION)
    }
}

impl Retarget {
    /// `hashprice` after this retarget, other things equal, if there is an estimate.
    pub fn hashprice_after(&self, hashprice: Price) -> Result<Option<Price>, Overflow> {
        self.estimate.map(|estimate| after_retargets(hashprice, estimate.change, 1)).transpose()
    }

    /// The step in hashprice, if it is near and at least half the maintenance shock. That is when the exchange
    /// considers raising margin.
    pub fn large_step(&self, shocks: Shocks) -> Result<Option<Ratio>, Overflow> {
        let Some(estimate) = self.estimate.filter(|_| self.blocks_left <= NEAR_BLOCKS) else { return Ok(None) };
        let step = estimate.hashprice_step()?;
        let half_the_shock = Ratio::between(shocks.maintenance, 2 * WAD)?;
        Ok((step != Ratio::ZERO && step.abs() >= half_the_shock).then_some(step))
    }
}

impl Halving {
    /// From one to the next, at ten minutes a block.
    pub const INTERVAL_SECONDS: u64 = BLOCKS_PER_HALVING * BLOCK_SECONDS;

    /// `hashprice` after the halving, other things equal.
    pub fn hashprice_after(&self, hashprice: Price) -> Result<Price, Overflow> {
        self.remaining_share.of(hashprice).get()
    }
}

/// The hashprice after `retargets` difficulty changes of `growth` each, other things equal.
pub fn after_retargets(hashprice: Price, growth: Ratio, retargets: u64) -> Result<Price, Overflow> {
    let in_millionths = Wide::of(hashprice) * MILLION;
    let after = (0..retargets).fold(in_millionths, |price, _| price * MILLION / (Wide::of(growth) + MILLION));
    (after / MILLION).get()
}
