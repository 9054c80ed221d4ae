//! Runs of whole days, and how they fall on calendar months and expiries.

use std::fmt;

use chrono::{DateTime, Datelike, NaiveDate};

use crate::{DAY, Expiry, Schedule, Timestamp};

/// How far past the last expiry a day is still nearer to it than to the one not yet listed.
const REACH: u64 = Schedule::INTERVAL_SECONDS / 2;

/// Whole days of production.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Period {
    /// When the first day begins.
    pub start: Timestamp,
    /// How many days it lasts.
    pub days: u16,
}

/// A month of the calendar in UTC. It is written as `2027-03`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct CalendarMonth(NaiveDate);

impl CalendarMonth {
    pub(super) fn of(time: Timestamp) -> Self {
        let day = date(time);
        Self(day.with_day(1).unwrap_or(day))
    }

    /// 0 for January.
    pub(super) fn number(self) -> usize {
        self.0.month0() as usize
    }

    pub(super) fn days(self) -> u16 {
        self.0.num_days_in_month().into()
    }
}

impl fmt::Display for CalendarMonth {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{:02}", self.0.year(), self.0.month())
    }
}

impl Period {
    /// When the last day ends.
    pub fn end(self) -> Timestamp {
        self.skip(self.days).start
    }

    /// Without its first `days`.
    #[must_use]
    pub fn skip(self, days: u16) -> Self {
        let days = days.min(self.days);
        let start = Timestamp::new(self.start.get().saturating_add(u64::from(days) * DAY));
        Self { start, days: self.days - days }
    }

    /// Only its first `days`.
    #[must_use]
    pub fn take(self, days: u16) -> Self {
        Self { days: days.min(self.days), ..self }
    }

    /// The days whose middle comes after `time`.
    #[must_use]
    pub fn after(self, time: Timestamp) -> Self {
        let passed = time.seconds_since(self.start).saturating_add(DAY / 2) / DAY;
        self.skip(passed.try_into().unwrap_or(u16::MAX))
    }

    /// The latest that an expiry which hedges one of its days can be.
    pub fn latest_expiry(self) -> Timestamp {
        Timestamp::new(self.end().get().saturating_add(REACH))
    }

    /// The days that no expiry would hedge if `last` were the last one listed.
    #[must_use]
    pub fn past_reach_of(self, last: Expiry) -> Self {
        self.after(Timestamp::new(last.get().saturating_add(REACH)))
    }

    /// The days from the one that holds `first` to the one that holds `last`, where those are given.
    pub(crate) fn between(self, first: Option<Timestamp>, last: Option<Timestamp>) -> Self {
        let days_before =
            |day_number: u64| day_number.saturating_sub(self.start.get() / DAY).try_into().unwrap_or(u16::MAX);
        let until_last = self.take(last.map_or(self.days, |last| days_before(last.get() / DAY + 1)));
        until_last.skip(first.map_or(0, |first| days_before(first.get() / DAY)))
    }

    pub(crate) fn middle(self) -> Timestamp {
        Timestamp::new(self.start.get().midpoint(self.end().get()))
    }

    /// The middle of each day.
    pub(super) fn middays(self) -> impl Iterator<Item = Timestamp> {
        (0..self.days).map(move |day| self.skip(day).take(1).middle())
    }

    /// Its part of each calendar month.
    pub(super) fn by_month(self) -> impl Iterator<Item = (CalendarMonth, Self)> {
        let mut rest = self;
        std::iter::from_fn(move || {
            let month = CalendarMonth::of(rest.start);
            let part = rest.take(month.days() - date(rest.start).day0() as u16);
            rest = rest.skip(part.days);
            (part.days > 0).then_some((month, part))
        })
    }

    /// The days nearest each of `expiries`, which are in order, and then with `None` those past the reach of the last.
    pub(crate) fn by_expiry(self, expiries: &[Expiry]) -> Vec<(Option<Expiry>, Self)> {
        let mut parts = Vec::new();
        let mut rest = self;
        for (place, expiry) in expiries.iter().enumerate() {
            let later = match expiries.get(place + 1) {
                Some(next) => rest.after(Timestamp::new(expiry.get().midpoint(next.get()))),
                None => rest.past_reach_of(*expiry),
            };
            parts.push((Some(*expiry), rest.take(rest.days - later.days)));
            rest = later;
        }
        parts.push((None, rest));
        parts.retain(|(_, part)| part.days > 0);
        parts
    }

    /// The days nearest each expiry that will be listed after `last`.
    pub(crate) fn by_later_expiry(self, last: Expiry) -> Vec<(Expiry, Self)> {
        let count = self.end().get().saturating_sub(last.get()) / Schedule::INTERVAL_SECONDS + 1;
        let later =
            (1..=count).map(|months| Expiry::new(last.get().saturating_add(months * Schedule::INTERVAL_SECONDS)));
        let parts = self.by_expiry(&later.take(usize::from(u16::MAX)).collect::<Vec<_>>());
        parts.into_iter().filter_map(|(expiry, part)| Some((expiry?, part))).collect()
    }
}

fn date(time: Timestamp) -> NaiveDate {
    let moment = i64::try_from(time.get()).ok().and_then(|seconds| DateTime::from_timestamp(seconds, 0));
    moment.map_or(NaiveDate::MAX, |moment| moment.date_naive())
}
