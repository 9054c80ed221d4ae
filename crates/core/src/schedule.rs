//! Which futures expiries are listed.

use std::sync::Arc;

use crate::{DAY, Expiry, Timestamp};

/// Where the listed dates come from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Schedule {
    /// The next `count` dates on a grid of 30 days.
    Grid {
        /// The first date there ever was.
        first: Expiry,
        /// How many are listed at a time.
        count: u8,
    },
    /// Dates read from the contract, which moves them off the grid near a halving.
    Listed(Arc<[Expiry]>),
}

impl Schedule {
    /// The days between dates on the grid.
    pub const INTERVAL_DAYS: u8 = 30;
    /// The same in seconds.
    pub const INTERVAL_SECONDS: u64 = Self::INTERVAL_DAYS as u64 * DAY;

    /// The listed dates, earliest first. A date leaves at its own second, but for the grid's first.
    pub fn window(&self, now: Timestamp) -> Vec<Expiry> {
        match *self {
            Self::Grid { first, count } => {
                let current =
                    if now.get() <= first.get() { 0 } else { (now.get() - first.get()) / Self::INTERVAL_SECONDS + 1 };
                let date =
                    |slot: u64| first.get().checked_add(slot.checked_mul(Self::INTERVAL_SECONDS)?).map(Expiry::new);
                (current..).take(count.into()).map_while(date).collect()
            }
            Self::Listed(ref dates) => dates.to_vec(),
        }
    }

    /// Whether `expiry` is in the [`Self::window`].
    pub fn lists(&self, expiry: Expiry, now: Timestamp) -> bool {
        match self {
            Self::Grid { .. } => self.window(now).contains(&expiry),
            Self::Listed(dates) => dates.contains(&expiry),
        }
    }
}
