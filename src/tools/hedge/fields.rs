//! Reading one of `plan_hedge`'s text arguments, with errors that name it.

use chrono::{NaiveDate, NaiveTime};
use hashpower_core::hedge::{Ratio, Unreadable, parse_dollars};
use hashpower_core::{Timestamp, Usdc, decimal};

use crate::args::Text;
use crate::{ToolError, ToolResult};

/// A trillion dollars.
const MAX_DOLLARS: Usdc = Usdc::new(10_i128.pow(18));
/// Bare digits from here up are more likely $100 or more in USDC's base units, which other tools take.
const LIKELY_BASE_UNITS: Usdc = Usdc::new(10_i128.pow(14));
/// A bare `0.02` is more likely 2% than 0.02%.
pub(super) const SMALLEST_PLAIN_PERCENT: Ratio = Ratio::new(999);

/// An argument's name, and its text if it was given.
#[derive(Clone, Debug)]
pub(super) struct Field<'a> {
    name: String,
    text: Option<&'a str>,
}

impl<'a> Field<'a> {
    pub(super) fn new(name: impl Into<String>, text: Option<&'a Text>) -> Self {
        Self { name: name.into(), text: text.map(|text| text.0.trim()) }
    }

    /// Takes a bare zero as absent, since some clients send one for whatever they would leave out.
    pub(super) fn unless_zero(self) -> Self {
        Self { text: self.text.filter(|text| decimal::parse(text, 0) != Ok(0)), ..self }
    }

    /// Drops a unit that the argument's name states already.
    pub(super) fn without_suffix(self, suffixes: &[&str]) -> Self {
        let bare = |text: &'a str| suffixes.iter().find_map(|suffix| text.strip_suffix(suffix)).unwrap_or(text);
        Self { text: self.text.map(bare), ..self }
    }

    pub(super) fn text(&self) -> Option<&'a str> {
        self.text
    }

    pub(super) fn refuse(&self, problem: impl Into<String>, fix: impl Into<String>) -> ToolError {
        ToolError::argument(&self.name, problem.into(), fix.into())
    }

    pub(super) fn read<T>(&self, parse: impl Fn(&str) -> Result<T, Unreadable>) -> ToolResult<Option<T>> {
        self.text.map(parse).transpose().map_err(|problem| match problem {
            Unreadable::Number(why) => self.refuse(format!("cannot be read: {why}."), "Round it."),
            advice => self.refuse("is unclear.", format!("Please {advice}.")),
        })
    }

    /// Up to `doubtful` it needs its percent sign.
    pub(super) fn percent(&self, doubtful: Ratio, least: i32, most: i32) -> ToolResult<Option<Ratio>> {
        let ratio = self.read(|text| Ratio::from_percent_above(text, doubtful))?;
        if ratio.is_some_and(|ratio| ratio < Ratio::percent(least) || ratio > Ratio::percent(most)) {
            return Err(
                self.refuse(format!("must be from {least}% to {most}%."), "Send a percentage, or leave it out.")
            );
        }
        Ok(ratio)
    }

    pub(super) fn dollars(&self) -> ToolResult<Option<Usdc>> {
        let amount = self.read(parse_dollars)?;
        if amount.is_some_and(|amount| amount < Usdc::ZERO || amount > MAX_DOLLARS) {
            return Err(self.refuse("must be from 0 to a trillion.", "Send dollars, not base units."));
        }
        let is_bare = self.text.is_some_and(|text| text.trim().bytes().all(|byte| byte.is_ascii_digit()));
        if is_bare && amount >= Some(LIKELY_BASE_UNITS) {
            return Err(self.refuse("looks like base units.", "Send dollars. If it really is this large, put $ first."));
        }
        Ok(amount)
    }

    /// The day's midnight in UTC.
    pub(super) fn date(self) -> ToolResult<Option<Timestamp>> {
        let field = self.unless_zero();
        let Some(text) = field.text else { return Ok(None) };
        let midnight = text.parse::<NaiveDate>().ok().map(|day| day.and_time(NaiveTime::MIN).and_utc().timestamp());
        match midnight.and_then(|seconds| seconds.try_into().ok()) {
            Some(seconds) => Ok(Some(Timestamp::new(seconds))),
            None => Err(field.refuse("is not a date.", "Write YYYY-MM-DD, such as \"2027-03-31\".")),
        }
    }
}
