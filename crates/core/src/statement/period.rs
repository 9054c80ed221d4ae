//! The days that a statement covers, in UTC.

use std::str::FromStr;

use chrono::{DateTime, Datelike, Months, NaiveDate, NaiveTime};
use serde::{Deserialize, Serialize};

use crate::{DAY, Timestamp};

/// One day, written `2027-01-15`, or one month, written `2027-01`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub struct Days {
    /// Its first second.
    pub start: Timestamp,
    /// The first second after it.
    pub end: Timestamp,
}

/// Text that is neither a day nor a month.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("must be a month such as 2027-01, or a day such as 2027-01-15")]
pub struct NotADate;

impl Days {
    /// The month in which `time` falls.
    pub fn month_of(time: Timestamp) -> Option<Self> {
        let first = DateTime::from_timestamp(time.get().try_into().ok()?, 0)?.date_naive().with_day(1)?;
        Self::between(first, first.checked_add_months(Months::new(1))?)
    }

    fn between(first: NaiveDate, next: NaiveDate) -> Option<Self> {
        let midnight = |day: NaiveDate| day.and_time(NaiveTime::MIN).and_utc().timestamp().try_into().ok();
        Some(Self { start: Timestamp::new(midnight(first)?), end: Timestamp::new(midnight(next)?) })
    }

    fn day(text: &str) -> Option<Self> {
        let day = text.parse::<NaiveDate>().ok().filter(|day| day.year() <= 9_999)?;
        Self::between(day, day.succ_opt()?)
    }

    fn is_month(self) -> bool {
        self.end.seconds_since(self.start) > DAY
    }
}

impl FromStr for Days {
    type Err = NotADate;

    fn from_str(text: &str) -> Result<Self, NotADate> {
        let text = text.trim();
        Self::day(text).or_else(|| Self::month_of(Self::day(&format!("{text}-01"))?.start)).ok_or(NotADate)
    }
}

/// From one midnight to a later one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Period {
    /// Its first second.
    pub start: Timestamp,
    /// The first second after it, or `None` if it runs until now.
    pub end: Option<Timestamp>,
}

impl Period {
    /// From the start of `from` to the end of `to`, or `None` if neither is given.
    ///
    /// A month alone is that month. A first day alone runs until now, and a last day alone from the start of its month.
    ///
    /// ```
    /// # use hashpower_core::statement::Period;
    /// let january = Period::of("2027-01".parse().ok(), None);
    /// assert_eq!(january, Period::of("2027-01-01".parse().ok(), "2027-01-31".parse().ok()));
    /// assert_eq!(january, Period::of(None, "2027-01-31".parse().ok()));
    /// ```
    pub fn of(from: Option<Days>, to: Option<Days>) -> Option<Self> {
        let from = from.or_else(|| Days::month_of(to?.start))?;
        let last = to.or(from.is_month().then_some(from));
        Some(Self { start: from.start, end: last.map(|last| last.end) })
    }

    /// Whether `time` falls in it.
    pub fn contains(self, time: Timestamp) -> bool {
        self.start <= time && self.end.is_none_or(|end| time < end)
    }

    /// Whether it ends before it starts.
    pub fn is_empty(self) -> bool {
        !self.contains(self.start)
    }
}
