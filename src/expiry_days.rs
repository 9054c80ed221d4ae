//! Days in place of Unix seconds. An expiry falls at a time of day that only the futures contract knows.

use hashpower_core::{Expiry, Timestamp};
use serde_json::Value;

use crate::read::{Batch, Listed};
use crate::upstream::Sharing;
use crate::{Context, ToolResult, args};

/// Turns each `expirationAt` that is a day into its expiry. The chain is read only for a day not seen listed before.
pub async fn resolve(cx: &Context, arguments: &mut Value) -> ToolResult<()> {
    if !args::names_a_day(arguments) || args::resolve_days(arguments, &Listed::guess(cx).0).is_ok() {
        return Ok(());
    }
    let (listed, _) = read_listed(cx).await?;
    args::resolve_days(arguments, &listed.0)
}

/// The expiries that take orders now.
pub async fn tradable(cx: &Context) -> ToolResult<Vec<Expiry>> {
    let (listed, now) = read_listed(cx).await?;
    Ok(listed.tradable(now).collect())
}

async fn read_listed(cx: &Context) -> ToolResult<(Listed, Timestamp)> {
    let mut batch = Batch::default();
    let expiries = Listed::plan(cx, &mut batch);
    let reply = batch.send(cx, None, Sharing::Shared).await?;
    Ok((expiries.read(cx, &reply)?, reply.head.time))
}
