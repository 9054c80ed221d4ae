//! A ratio as results and sentences show it.

use std::fmt;

use hashpower_core::hedge::Ratio;
use schemars::JsonSchema;
use serde::Serialize;

const SMALLEST_SHOWN: Ratio = Ratio::new(100);

/// A percentage, to two decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(into = "String")]
#[schemars(with = "String")]
pub(super) struct Percent(pub(super) Ratio);

impl Percent {
    /// Its size and the word for its sign, `2.5% below`, or the words for `none` if it would show as zero.
    pub(super) fn in_words(self, positive: &str, negative: &str, none: &str) -> String {
        match self.0 {
            ratio if ratio.abs() < SMALLEST_SHOWN => none.to_owned(),
            ratio if ratio < Ratio::ZERO => format!("{} {negative}", Self(ratio.abs())),
            _ => format!("{self} {positive}"),
        }
    }
}

impl From<Percent> for String {
    fn from(percent: Percent) -> Self {
        percent.0.short_percent_text()
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", self.0.short_percent_text())
    }
}
