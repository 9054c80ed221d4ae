//! `eth_getLogs`, split to fit the range that each RPC allows.
//!
//! Providers ration logs apart from everything else, so no failure here demotes an RPC or slows its other reads.

use std::ops::RangeInclusive;

use alloy_primitives::{Address, B256, U64};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::reply::Answer;
use super::{node_error, request};
use crate::context::Rpc;
use crate::memory::lock;
use crate::upstream::FIRST_TIMEOUT_MS;
use crate::{Context, Rejection, ToolError, ToolResult, UpstreamFailure, wording};

/// The limits that providers are known to set. They are tried in turn when a refusal names none.
const USUAL_RANGES: [u64; 6] = [10_000, 2_000, 500, 10, 5, 1];
/// How long a learnt range is believed. The plan may be changed meanwhile.
const RANGE_TRUST_MS: u64 = 3_600_000;
/// Base's public node refuses logs altogether in the words that it uses for a busy second. An RPC that says so twice,
/// a second apart, is not asked for logs for this long.
const BUSY_TRUST_MS: u64 = 60_000;
const BUSY_PAUSE_MS: u64 = 1_100;

#[derive(Clone, Debug)]
pub struct LogQuery<'a> {
    pub addresses: &'a [Address],
    /// The values allowed at each position. An empty list allows any.
    pub topics: &'a [Vec<B256>],
    pub blocks: RangeInclusive<u64>,
    /// The most `eth_getLogs` requests to spend, refused ones included.
    pub max_requests: u32,
}

/// A query under way. What one RPC has read stays read if another has to finish.
struct Progress<'a, T> {
    query: &'a LogQuery<'a>,
    logs: Vec<T>,
    blocks_left: u64,
    requests_left: u64,
}

impl<T> Progress<'_, T> {
    fn fits(&self, range: u64) -> bool {
        self.blocks_left <= range.saturating_mul(self.requests_left)
    }

    /// The request for the next `span` blocks, which is from 1 to `blocks_left`.
    fn request(&self, span: u64) -> String {
        let from = self.query.blocks.end() - (self.blocks_left - 1);
        let topics: Vec<_> = self.query.topics.iter().map(|values| (!values.is_empty()).then_some(values)).collect();
        let filter = json!({
            "address": self.query.addresses,
            "topics": topics,
            "fromBlock": U64::from(from),
            "toBlock": U64::from(from + (span - 1)),
        });
        request("eth_getLogs", &format!("[{filter}]"))
    }
}

impl Context {
    /// Every log that matches, in the chain's order, or an error: never a part.
    ///
    /// It fails with [`UpstreamFailure::LogsOutOfReach`] if the ranges that the RPCs allow cannot cover the blocks
    /// within `max_requests`. Once those ranges are learnt, finding that out costs no request.
    pub async fn logs<T: DeserializeOwned>(&self, query: LogQuery<'_>) -> ToolResult<Vec<T>> {
        let Some(beyond_first) = query.blocks.end().checked_sub(*query.blocks.start()) else { return Ok(Vec::new()) };
        let mut progress = Progress {
            query: &query,
            logs: Vec::new(),
            blocks_left: beyond_first.saturating_add(1),
            requests_left: query.max_requests.into(),
        };
        let mut widest = 0;
        let mut failure = None;
        for rpc in self.rpcs_in_order() {
            match self.read_logs(rpc, &mut progress).await {
                Ok(_) if progress.blocks_left == 0 => return Ok(progress.logs),
                Ok(range) => widest = widest.max(range),
                Err(error) => failure = Some(error),
            }
        }
        Err(failure.unwrap_or_else(|| out_of_reach(widest)))
    }

    /// Reads on for as long as the rest fits this RPC's range, and gives that range.
    async fn read_logs<T: DeserializeOwned>(&self, rpc: &Rpc, progress: &mut Progress<'_, T>) -> ToolResult<u64> {
        let mut range = lock(&rpc.endpoint).log_range(self.host().now_ms());
        if progress.fits(range) {
            self.check_chain(rpc, FIRST_TIMEOUT_MS).await?;
            self.check_reached(rpc, *progress.query.blocks.end()).await?;
        }
        let learn = |range: u64, trust_ms: u64| {
            lock(&rpc.endpoint).note_log_range(range, self.host().now_ms().saturating_add(trust_ms));
            range
        };
        let mut was_busy = false;
        while progress.blocks_left > 0 && progress.fits(range) {
            let span = range.min(progress.blocks_left);
            progress.requests_left -= 1;
            self.await_pace(rpc).await?;
            let reply = self.post_now(rpc, &progress.request(span), FIRST_TIMEOUT_MS).await?;
            let error = match Answer::parse(&rpc.url, &reply).and_then(Answer::result::<Vec<T>>) {
                Ok(logs) => {
                    progress.logs.extend(logs);
                    progress.blocks_left -= span;
                    was_busy = false;
                    continue;
                }
                Err(error) => error,
            };
            match error.upstream() {
                Some(UpstreamFailure::Rejected { reason: Rejection::TooManyLogs, .. }) => range = span / 2,
                Some(UpstreamFailure::Rejected { reason: Rejection::TooWide | Rejection::Other, message, .. }) => {
                    range = learn(narrower_range(message, span), RANGE_TRUST_MS);
                }
                Some(UpstreamFailure::Rejected { reason: Rejection::Unsupported, .. }) => {
                    range = learn(0, RANGE_TRUST_MS)
                }
                Some(UpstreamFailure::Busy { .. }) if was_busy => range = learn(0, BUSY_TRUST_MS),
                Some(&UpstreamFailure::Busy { retry_after_ms }) => {
                    let pause_ms = retry_after_ms.unwrap_or_default().max(BUSY_PAUSE_MS);
                    if pause_ms >= self.remaining_ms() || !progress.fits(range) {
                        return Err(error);
                    }
                    self.host().sleep(pause_ms).await;
                    was_busy = true;
                }
                _ => return Err(error),
            }
        }
        Ok(range)
    }

    /// Some nodes answer for the blocks that they have, and say nothing of the rest.
    async fn check_reached(&self, rpc: &Rpc, block: u64) -> ToolResult<()> {
        if lock(&rpc.endpoint).has_reached(block) {
            return Ok(());
        }
        let head = self.ask_number(rpc, "eth_blockNumber", FIRST_TIMEOUT_MS).await?;
        if head < block {
            return Err(node_error::behind(
                &rpc.url,
                &format!("it is at block {head}, and logs up to {block} are needed"),
            ));
        }
        Ok(())
    }
}

/// The limit that a refusal of `span` blocks names, as in "up to a 10 block range", or else the next usual one.
fn narrower_range(message: &str, span: u64) -> u64 {
    let message = message.replace(',', "");
    let named = message.split(|c: char| !c.is_ascii_alphanumeric()).filter_map(|word| word.parse().ok());
    let is_narrower = |range: &u64| *range < span;
    // A refusal may also quote the span, counted either way. The limit is the smaller number.
    let named = named.filter(|range| *range > 0).filter(is_narrower).min();
    named.or(USUAL_RANGES.into_iter().find(is_narrower)).unwrap_or(0)
}

fn out_of_reach(max_blocks: u64) -> ToolError {
    let cause = match max_blocks {
        0 => "No configured RPC serves logs.".to_owned(),
        u64::MAX => "The logs could not be read within the requests allowed.".to_owned(),
        _ => format!(
            "The RPC serves logs for only {} at a time, too few for this read.",
            wording::counted(max_blocks, "block")
        ),
    };
    let fix = "The operator can add a provider with a wider log range to HASHPOWER_RPC_URL.";
    ToolError::new(ToolError::LOGS_UNAVAILABLE, cause, fix).caused_by(UpstreamFailure::LogsOutOfReach { max_blocks })
}
