//! The arguments that choose a stretch of history.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::args::{TimestampArg, zero_as_absent};
use crate::read::subgraphs::{Cursor, Window};
use crate::{ToolError, ToolResult};

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Paging {
    /// Unix seconds.
    #[serde(default, deserialize_with = "zero_as_absent")]
    since: Option<TimestampArg>,
    /// Unix seconds.
    #[serde(default, deserialize_with = "zero_as_absent")]
    until: Option<TimestampArg>,
    /// More: A result's `nextCursor`.
    #[serde(default, deserialize_with = "zero_as_absent")]
    pub(super) cursor: Option<String>,
}

impl Paging {
    pub(super) fn window(&self, first: usize, read_cursor: impl Fn(&str) -> Option<Cursor>) -> ToolResult<Window> {
        let since = self.since.map(|time| time.0);
        let until = self.until.map(|time| time.0);
        if since.zip(until).is_some_and(|(since, until)| since > until) {
            return Err(ToolError::argument("since", "is later than `until`.", "Swap them."));
        }
        let foreign = || {
            let fix = "Pass a result's nextCursor unchanged, with the same other arguments, or leave it out.";
            ToolError::argument("cursor", "is not one that this list gave.", fix)
        };
        let after = self.cursor.as_deref().map(|text| read_cursor(text).ok_or_else(foreign)).transpose()?;
        Ok(Window { first, since, until, after })
    }
}

/// The end of a summary, for a list that was cut.
pub(super) fn more(next_cursor: Option<&String>) -> &'static str {
    if next_cursor.is_some() { "; pass nextCursor for older ones" } else { "" }
}
