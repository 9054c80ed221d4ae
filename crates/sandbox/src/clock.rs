//! The time that the next block will have.

use std::time::{SystemTime, UNIX_EPOCH};

use hashpower_core::Timestamp;

pub(crate) const HOUR: u64 = 3_600;
/// The start of the year 2200. A later time was almost surely meant as milliseconds.
pub(crate) const LATEST_TIME: u64 = 7_258_118_400;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Clock {
    /// Whether time passes by itself.
    pub runs: bool,
    /// Seconds ahead of the wall clock.
    pub offset: i64,
}

impl Clock {
    pub(crate) fn wall() -> Timestamp {
        Timestamp::new(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs())
    }

    /// The offset at which it is `time` now.
    pub(crate) fn offset_for(time: Timestamp) -> i64 {
        time.get().cast_signed().saturating_sub(Self::wall().get().cast_signed())
    }

    /// Never before `head`, the time of the newest block.
    pub(crate) fn now(self, head: Timestamp) -> Timestamp {
        if self.runs { Timestamp::new(Self::wall().get().saturating_add_signed(self.offset)).max(head) } else { head }
    }
}
