//! The `venue` of a tool that can read both.

use hashpower_core::Venue;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Venues {
    Futures,
    Perps,
    #[default]
    Both,
}

impl Venues {
    pub(super) fn list(self) -> &'static [Venue] {
        match self {
            Self::Futures => &[Venue::Futures],
            Self::Perps => &[Venue::Perps],
            Self::Both => &Venue::ALL,
        }
    }
}
