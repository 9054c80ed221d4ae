//! A miner earns a month's average hashprice, but a future settles on one reading. This measures the gap.

use super::measures::Ratio;
use crate::compact::sort_by_key;
use crate::{DAY, Overflow, Price, Schedule, Timestamp, Wide};

/// Fewer days than this say nothing about a month.
const SHORTEST_WINDOW: u64 = 7;

/// One finished day of the oracle.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DailyPrice {
    /// Midnight in UTC.
    pub start: Timestamp,
    /// Over the day's readings.
    pub mean: Price,
    /// Its last reading.
    pub close: Price,
}

/// How far a reading lay from its window's average, either way, as a share of that average.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Gap {
    /// Over all windows.
    pub mean: Ratio,
    /// In any one window.
    pub worst: Ratio,
}

/// The gaps in a run of days.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BasisRisk {
    /// A month, or the longest unbroken run of days if that is shorter.
    pub window_days: u64,
    /// They overlap, so this overstates the evidence.
    pub windows: usize,
    /// For a reading in the middle of the window, where a strip puts it.
    pub mid_window: Gap,
    /// For a reading at its end.
    pub window_end: Gap,
}

impl BasisRisk {
    /// Measures every window of unbroken days, or returns `None` if there is not a week of them.
    pub fn measure(history: &[DailyPrice]) -> Result<Option<Self>, Overflow> {
        let mut days = history.to_vec();
        sort_by_key(&mut days, |day| day.start);
        let runs = || days.chunk_by(|earlier, later| later.start.seconds_since(earlier.start) == DAY);
        let length = runs().map(<[_]>::len).max().unwrap_or(0).min(Schedule::INTERVAL_DAYS.into());
        let window_days = length as u64;
        if window_days < SHORTEST_WINDOW {
            return Ok(None);
        }
        let windows: Vec<&[DailyPrice]> = runs().flat_map(|run| run.windows(length)).collect();
        let gap_on_day = |day: usize| -> Result<Gap, Overflow> {
            let mut sum = Wide::ZERO;
            let mut worst = Ratio::ZERO;
            for window in &windows {
                let average: Price = (window.iter().map(|day| Wide::of(day.mean)).sum::<Wide>() / window_days).get()?;
                let reading = window.get(day - 1).map_or(average, |day| day.close);
                let gap = Ratio::between(reading.get().abs_diff(average.get()), average)?;
                sum = sum + gap;
                worst = worst.max(gap);
            }
            Ok(Gap { mean: Ratio((sum / windows.len() as u64).get()?), worst })
        };
        Ok(Some(Self {
            window_days,
            windows: windows.len(),
            mid_window: gap_on_day(length / 2)?,
            window_end: gap_on_day(length)?,
        }))
    }
}
