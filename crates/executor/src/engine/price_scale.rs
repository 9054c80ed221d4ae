//! Catching a price that was written in other units.

use hashpower_core::Price;
use hashpower_mcp::{ToolError, ToolResult};

pub const IN_BASE_UNITS: &str = "Use a multiple of 10000, in base units: $37.68 is \"37680000\".";

/// A stop or a limit that has lost or gained a zero would look like protection, and give none.
pub fn check_scale(field: &str, price: Price, mark: Price) -> ToolResult<()> {
    if price.max(mark).get() / 10 < price.min(mark).get() {
        return Ok(());
    }
    let problem = format!("is {}, tenfold or more from the mark of {}.", price.dollars(), mark.dollars());
    Err(ToolError::argument(field, problem, IN_BASE_UNITS))
}
