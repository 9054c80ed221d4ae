//! How well selling bitcoin has stood in for selling hashprice, over the same days as [`history`](super::history).
//!
//! `hashpower-sandbox backtest` measures the same for any daily file that has a bitcoin price.

use super::history::{Held, weighted_rise};
use super::measures::Ratio;
use crate::Overflow;

/// The growth at each retarget that gives what a fleet has mined on average: over 180 days, 92% of its first day's rate.
pub const USUAL_DIFFICULTY_GROWTH: Ratio = Ratio::new(14_000);

/// The 95th percentile of bitcoin's highest rise within each of [`WINDOWS`](super::history::WINDOWS), in tenths of a
/// percent.
const BITCOIN_RISES: [u16; 13] = [49, 102, 163, 271, 446, 782, 994, 1669, 2945, 4767, 5803, 6710, 14474];

const MONTH: StandIn = StandIn { days: 30, variance_removed: 75, worst_open: -17, worst_hedged: -10 };
const QUARTER: StandIn = StandIn { days: 90, variance_removed: 83, worst_open: -27, worst_hedged: -17 };
const HALF_YEAR: StandIn = StandIn { days: 180, variance_removed: 93, worst_open: -37, worst_hedged: -24 };

/// What selling the expected coins did to a period's revenue, in percent, before fees and funding. Periods with a
/// halving are left out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StandIn {
    /// The length of the periods measured.
    pub days: u16,
    /// Of the open fleet's variance.
    pub variance_removed: u8,
    /// The 5th percentile of the open fleet's revenue, against its first day's.
    pub worst_open: i8,
    /// The same with the coins sold.
    pub worst_hedged: i8,
}

impl StandIn {
    /// For the measured length that is nearest `days`.
    pub fn nearest(days: u16) -> Self {
        [MONTH, QUARTER, HALF_YEAR].into_iter().min_by_key(|measured| measured.days.abs_diff(days)).unwrap_or(MONTH)
    }
}

/// As [`history::rise_to_survive`](super::history::rise_to_survive), for a short in bitcoin.
pub(super) fn bitcoin_rise_to_survive(short: &[Held]) -> Result<Ratio, Overflow> {
    weighted_rise(&BITCOIN_RISES, short)
}
