//! A daily history, for a seeded market's index to follow.

use hashpower_core::{DAY, Price, Timestamp, Usdc};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::daily::History;

/// A seeded market opens with this many days behind it.
pub(crate) const HISTORY_DAYS: u64 = 31;

/// Each day's prices hold for 24 hours of the sandbox's clock, and the last day's from then on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Replay {
    /// The midnight that begins the first of `days`.
    first_day: Timestamp,
    /// The midnight of the day that is replayed when the market opens.
    from: Timestamp,
    /// The hashprice, and the bitcoin price if it is known.
    days: Vec<(Price, Option<Usdc>)>,
}

impl Replay {
    /// Replays `history` from the day `from`, or from its first. Earlier days make the market's past.
    pub fn new(history: &History, from: Option<Timestamp>) -> Result<Self, Error> {
        let ahead = history.starting(from)?;
        let all = history.days();
        let kept = all.get(all.len().saturating_sub(ahead.len() + HISTORY_DAYS as usize)..).unwrap_or_default();
        Ok(Self {
            first_day: kept.first().map(|day| day.start).unwrap_or_default(),
            from: ahead.first().map(|day| day.start).unwrap_or_default(),
            days: kept.iter().map(|day| (day.hashprice, day.bitcoin)).collect(),
        })
    }

    /// The day that is replayed `seconds` after the market opens, or before it if that is negative.
    pub(crate) fn day_at(&self, seconds: i64) -> Timestamp {
        let last_day = self.first_day.get() + self.days.len().saturating_sub(1) as u64 * DAY;
        let moment = self.from.get().saturating_add_signed(seconds).clamp(self.first_day.get(), last_day);
        Timestamp::new(moment - moment % DAY)
    }

    pub(crate) fn is_last(&self, day: Timestamp) -> bool {
        day == self.day_at(i64::MAX)
    }

    pub(super) fn prices_on(&self, day: Timestamp) -> Option<(Price, Option<Usdc>)> {
        self.days.get(usize::try_from(day.seconds_since(self.first_day) / DAY).ok()?).copied()
    }
}
