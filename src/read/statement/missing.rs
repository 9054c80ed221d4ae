//! The sources that fall short of a period, and what they still know.

use std::collections::BTreeMap;
use std::fmt;

use hashpower_core::Venue;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Context, Subgraph, ToolError, ToolResult, UpstreamFailure};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Source {
    Vault,
    Futures,
    Perps,
    Oracles,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Reason {
    Unavailable,
    Lagging,
    StartsLate,
    Incomplete,
}

/// A subgraph that does not hold all that a statement needs of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Missing {
    pub source: Source,
    pub reason: Reason,
}

impl Source {
    pub(super) fn subgraph(self) -> Subgraph {
        match self {
            Self::Vault => Subgraph::Vault,
            Self::Futures => Subgraph::Futures,
            Self::Perps => Subgraph::Perps,
            Self::Oracles => Subgraph::Oracles,
        }
    }
}

impl From<Venue> for Source {
    fn from(venue: Venue) -> Self {
        if venue == Venue::Perps { Self::Perps } else { Self::Futures }
    }
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (problem, fix) = match self.reason {
            Reason::Unavailable => ("could not be read", "Ask again later."),
            Reason::Lagging => ("has not reached the period's end", "Ask again shortly."),
            Reason::StartsLate => ("has no history that far back", "Start the period later."),
            Reason::Incomplete => ("lacks some of this wallet's history", "If it has just traded, ask again shortly."),
        };
        let name = self.source.subgraph().name();
        write!(f, "The {name} subgraph {problem}, so what depends on it is unknown, not zero. {fix}")
    }
}

/// What is wrong with each source that has anything wrong.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Holes(BTreeMap<Source, Hole>);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Hole {
    reason: Reason,
    has_opening: bool,
    has_closing: bool,
}

impl Holes {
    /// The source knows neither end of the period.
    pub(super) fn note(&mut self, source: Source, reason: Reason) {
        self.widen(source, Hole { reason, has_opening: false, has_closing: false });
    }

    /// Throttling passes in seconds, so it fails the call and spoils no statement.
    pub(super) fn note_failure(&mut self, cx: &Context, source: Source, error: &ToolError) -> ToolResult<()> {
        if matches!(error.upstream(), Some(UpstreamFailure::Busy { .. } | UpstreamFailure::TooManyReads)) {
            return Err(error.clone());
        }
        cx.warn(&error.cause);
        self.note(source, Reason::Unavailable);
        Ok(())
    }

    pub(super) fn note_lag(&mut self, source: Source, has_opening: bool) {
        self.widen(source, Hole { reason: Reason::Lagging, has_opening, has_closing: false });
    }

    pub(super) fn note_late_start(&mut self, source: Source, has_closing: bool) {
        self.widen(source, Hole { reason: Reason::StartsLate, has_opening: false, has_closing });
    }

    /// The first reason stays.
    fn widen(&mut self, source: Source, hole: Hole) {
        let known = self.0.entry(source).or_insert(hole);
        known.has_opening &= hole.has_opening;
        known.has_closing &= hole.has_closing;
    }

    pub(super) fn is_readable(&self, source: Source) -> bool {
        self.0.get(&source).is_none_or(|hole| hole.reason != Reason::Unavailable)
    }

    pub(super) fn has_period(&self, source: Source) -> bool {
        !self.0.contains_key(&source)
    }

    pub(super) fn has_opening(&self, source: Source) -> bool {
        self.0.get(&source).is_none_or(|hole| hole.has_opening)
    }

    pub(super) fn has_closing(&self, source: Source) -> bool {
        self.0.get(&source).is_none_or(|hole| hole.has_closing)
    }

    pub(super) fn list(&self) -> Vec<Missing> {
        self.0.iter().map(|(source, hole)| Missing { source: *source, reason: hole.reason }).collect()
    }
}
