//! How current an answer is, and the warnings that follow when it is not.

use schemars::JsonSchema;
use serde::Serialize;

use crate::read::subgraphs::{Indexed, Integer};
use crate::read::{Conditions, ConditionsReader, Confirmed, Head, Reader, confirm};
use crate::upstream::Sharing;
use crate::wording::duration;
use crate::{Context, Subgraph, ToolResult};

/// A healthy subgraph is a few seconds behind.
const MAX_LAG_SECONDS: i64 = 60;
/// For a subgraph that does not say its block's time. It is a minute on Base, and more on any slower chain.
const MAX_LAG_BLOCKS: i64 = 300;

/// Lag is the chain less the subgraph, and can be negative. Whatever could not be read is null.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Freshness {
    chain_head: Option<Integer>,
    subgraph_head: Option<u64>,
    lag_blocks: Option<i64>,
    lag_seconds: Option<i64>,
}

impl Freshness {
    /// Compares the two heads, and warns of whichever is behind, and of a subgraph that has failed.
    pub(super) fn new(cx: &Context, subgraph: impl Into<Subgraph>, head: Option<Head>, at: Option<Indexed>) -> Self {
        let both = head.zip(at);
        let freshness = Self {
            chain_head: head.map(|head| Integer::of(head.number)),
            subgraph_head: at.map(|at| at.number),
            lag_blocks: both.and_then(|(head, at)| head.number.checked_signed_diff(at.number)),
            lag_seconds: both.and_then(|(head, at)| head.time.get().checked_signed_diff(at.time?.get())),
        };
        let name = subgraph.into().name();
        if let Some(lag) = freshness.worrying_lag() {
            cx.warn(format!("The {name} subgraph is {lag} behind the chain, and lacks what came since."));
        }
        if let Some(seconds) = freshness.rpc_lag() {
            cx.warn(format!(
                "The RPC is {} behind the {name} subgraph, so chain figures are that old.",
                duration(seconds)
            ));
        }
        if at.is_some_and(|at| at.has_errors) {
            cx.warn(format!("The {name} subgraph reports indexing errors, and may be incomplete."));
        }
        freshness
    }

    /// A node that has stopped following the chain still answers, from its last block.
    pub(super) fn rpc_lag(&self) -> Option<u64> {
        self.lag_seconds.filter(|seconds| *seconds < -MAX_LAG_SECONDS).map(i64::unsigned_abs)
    }

    pub(super) fn worrying_lag(&self) -> Option<String> {
        match (self.lag_seconds, self.lag_blocks) {
            (Some(seconds), _) => (seconds > MAX_LAG_SECONDS).then(|| duration(seconds.unsigned_abs())),
            (None, blocks) => blocks.filter(|blocks| *blocks > MAX_LAG_BLOCKS).map(|blocks| format!("{blocks} blocks")),
        }
    }
}

/// A subgraph's answer that the tool can do without. Its failure becomes a warning.
pub(super) fn or_gap<'a, T>(cx: &Context, answer: &'a ToolResult<T>) -> Option<&'a T> {
    answer.as_ref().inspect_err(|error| cx.warn(gap(&error.cause))).ok()
}

/// The warning for a source that failed with `cause`.
pub(super) fn gap(cause: &str) -> String {
    format!("{cause} What it would add is unknown, not zero.")
}

/// Confirms `reader` together with the exchange's conditions, and warns of whatever blocks trading.
pub(super) async fn read_chain<R: Reader>(
    cx: &Context,
    sharing: Sharing,
    reader: R,
) -> ToolResult<Confirmed<(Conditions, R::Output)>> {
    confirm(cx, sharing, (ConditionsReader::new(cx), reader)).await.inspect(|read| read.value.0.warn(cx))
}

/// The chain's head, for a tool that needs it only to measure a subgraph's lag.
pub(super) async fn chain_head(cx: &Context, sharing: Sharing) -> Option<Head> {
    match confirm(cx, sharing, ConditionsReader::new(cx)).await {
        Ok(Confirmed { value: conditions, .. }) => {
            conditions.warn(cx);
            Some(conditions.head)
        }
        Err(error) => {
            cx.warn(format!("{} So it is not known how current this history is.", error.cause));
            None
        }
    }
}
