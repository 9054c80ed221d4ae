//! The arguments of a close.

use hashpower_core::Venue;
use hashpower_core::plan::CloseRequest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::scope;
use crate::ToolResult;
use crate::args::{Count, ExpiryArg};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CloseArgs {
    pub venue: Option<Venue>,
    pub expiration_at: Option<ExpiryArg>,
    /// More: Share of each position; 5000 is half.
    #[serde(default)]
    pub fraction_bps: Count<1, 10_000, 10_000>,
    /// More: From the mid.
    #[serde(default)]
    pub slippage_bps: Count<0, 9_999, 100>,
}

impl CloseArgs {
    pub fn request(&self) -> ToolResult<CloseRequest> {
        let fraction_bps = u16::try_from(self.fraction_bps.0).unwrap_or(u16::MAX);
        Ok(CloseRequest { scope: scope(self.venue, self.expiration_at)?, fraction_bps })
    }
}
