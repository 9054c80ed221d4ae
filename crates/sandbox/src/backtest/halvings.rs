//! When Bitcoin's subsidy halved, which a daily file does not say.

use hashpower_core::Timestamp;
use hashpower_core::hedge::Bitcoin;

use crate::bitcoin::{BLOCK_SECONDS, HALVING_BLOCKS};

/// The days of the halvings so far: 2012-11-28, 2016-07-09, 2020-05-11 and 2024-04-20.
pub(super) const HALVINGS: [Timestamp; 4] = [
    Timestamp::new(1_354_060_800),
    Timestamp::new(1_468_022_400),
    Timestamp::new(1_589_155_200),
    Timestamp::new(1_713_571_200),
];

/// A chain with no fees whose blocks, ten minutes apart, reach the next halving on its real day.
pub(super) fn bitcoin_at(time: Timestamp) -> Bitcoin {
    let passed = HALVINGS.partition_point(|halving| *halving <= time);
    let nearest = passed.min(HALVINGS.len() - 1);
    let halved_at = HALVINGS.get(nearest).copied().unwrap_or_default();
    let halved_height = (nearest as u64 + 1) * HALVING_BLOCKS;
    let height = (halved_height + time.seconds_since(halved_at) / BLOCK_SECONDS)
        .saturating_sub((halved_at.seconds_since(time) / BLOCK_SECONDS).min(HALVING_BLOCKS));
    Bitcoin { height, block_time: time, epoch_started_at: None, average_fees: 0 }
}
