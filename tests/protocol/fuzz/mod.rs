//! Changed samples of everything that the server and the sandbox read from outside. Each is taken, or refused in words.

mod arguments;
mod history_files;
mod hyperliquid;
mod links;
mod providers;
mod statements;

use hashpower_mcp::{ToolError, ToolResult};
use serde_json::Value;

use crate::support::Rig;

/// The most that a Worker may ask upstream for one request.
const MAX_REQUESTS: usize = 50;
const MAX_ERROR_BYTES: usize = 4_000;

/// Whether a call succeeded. Either way it kept to its limits, and a refusal is short and gives a cause and a fix.
#[track_caller]
fn is_sound(rig: &Rig, outcome: &ToolResult<Value>) -> bool {
    assert!(rig.host.take_requests().len() <= MAX_REQUESTS);
    if let Err(error) = outcome {
        assert!(error.code != ToolError::INTERNAL && !error.cause.is_empty() && !error.fix.is_empty(), "{error}");
        assert!(error.to_json().len() < MAX_ERROR_BYTES, "{error}");
    }
    outcome.is_ok()
}
