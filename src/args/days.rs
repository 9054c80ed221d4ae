//! A day or a month.

use hashpower_core::statement::{Days, NotADate, Period};
use serde_json::Value;

use super::problem::Problem;
use super::string_argument;
use crate::{ToolError, ToolResult};

string_argument! {
    /// `2027-01-15` or `2027-01`, in UTC.
    #[derive(Copy)]
    DaysArg(Days), days
}

fn days(value: &Value) -> Result<Days, Problem> {
    let days = value.as_str().ok_or(NotADate).and_then(str::parse);
    days.map_err(|error| Problem::new(format!("{error}."), "Write it as YYYY-MM or YYYY-MM-DD, in UTC."))
}

/// The period from the start of `from` to the end of `to`, if either is given.
pub fn period(from: Option<Days>, to: Option<Days>) -> ToolResult<Option<Period>> {
    match Period::of(from, to) {
        Some(period) if period.is_empty() => Err(ToolError::argument("from", "is later than `to`.", "Swap them.")),
        period => Ok(period),
    }
}
