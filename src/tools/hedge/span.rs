//! The period of production as it is asked for, in days or in UTC dates.

use hashpower_core::hedge::Period;
use hashpower_core::{DAY, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{ToolError, ToolResult};

/// Five years.
pub(super) const MAX_DAYS: u16 = 1_830;

/// A period as it was asked for. What it means depends on the chain's clock.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    start: Option<Timestamp>,
    last_day: Option<Timestamp>,
    days: Option<u16>,
}

impl Span {
    pub(super) fn new(start: Option<Timestamp>, last_day: Option<Timestamp>, days: Option<u16>) -> ToolResult<Self> {
        if days.is_none() && last_day.is_none() {
            return Err(ToolError::argument("days", "is required.", "Give days or endDate."));
        }
        Ok(Self { start, last_day, days })
    }

    pub(super) fn starts_today(self) -> bool {
        self.start.is_none()
    }

    pub(super) fn period(self, now: Timestamp) -> ToolResult<Period> {
        let today = Timestamp::new(now.get() - now.get() % DAY);
        let start = self.start.unwrap_or(today);
        // On an evening west of Greenwich, the miner's today is yesterday in UTC.
        if today.seconds_since(start) > DAY || start.seconds_since(today) > u64::from(MAX_DAYS) * DAY {
            let problem = format!("must be from today, {}, to five years ahead.", today.date());
            return Err(ToolError::argument("startDate", problem, "Leave it out to start today."));
        }
        let Some(last_day) = self.last_day else { return Ok(Period { start, days: self.days.unwrap_or(1) }) };
        let counted = u16::try_from((last_day.get() + DAY).saturating_sub(start.get()) / DAY).ok();
        let Some(days) = counted.filter(|days| (1..=MAX_DAYS).contains(days)) else {
            let problem = format!("must be from the start, {}, to five years after it.", start.date());
            return Err(ToolError::argument("endDate", problem, "Give the last day of production."));
        };
        match self.days {
            Some(given) if given != days => {
                let problem = format!("is {given}, but the dates span {days} days, both included.");
                Err(ToolError::argument("days", problem, "Give only one of days and endDate."))
            }
            _ => Ok(Period { start, days }),
        }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct PeriodRow {
    start_date: String,
    end_date: String,
    days: u16,
}

impl From<Period> for PeriodRow {
    fn from(Period { start, days }: Period) -> Self {
        let last_day = Timestamp::new(start.get().saturating_add(u64::from(days.saturating_sub(1)) * DAY));
        Self { start_date: start.date(), end_date: last_day.date(), days }
    }
}
