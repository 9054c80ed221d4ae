//! What a node's error means. Providers agree on few codes, so this is the one place that reads their words.

use alloy_primitives::hex;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::config::SecretUrl;
use crate::host::Fetched;
use crate::upstream::{mentions, mentions_throttling, quote};
use crate::{Rejection, ToolError, UpstreamFailure};

const EXECUTION_ERROR: i64 = 3;
const METHOD_NOT_FOUND: i64 = -32601;
const INVALID_PARAMS: i64 = -32602;
/// Base's answer to a log query over too many blocks.
const RANGE_TOO_WIDE: i64 = -32614;
/// Base's "over rate limit", EIP-1474's "limit exceeded", and the HTTP status that some providers use as a code.
const THROTTLE_CODES: [i64; 3] = [-32016, -32005, 429];

const QUOTA_SPENT: &[&str] = &[
    "monthly capacity",
    "monthly limit",
    "monthly quota",
    "monthly request",
    "daily credit",
    "daily limit",
    "daily quota",
    "daily request",
    "payment required",
    "out of credits",
    "insufficient credits",
];
const OUT_OF_GAS: &[&str] = &["out of gas", "outofgas", "gas required exceeds"];
/// Nodes behind one URL lag each other, so the next try may know a block that this one did not.
const UNKNOWN_BLOCK: &[&str] = &[
    "header not found",
    "block not found",
    "unknown block",
    "header for hash not found",
    "beyond current head",
    "future block",
];
/// The first match wins.
const REJECTIONS: &[(Rejection, &[&str])] = &[
    (Rejection::AlreadyKnown, &["already known", "already imported", "known transaction"]),
    (Rejection::NonceTooLow, &["nonce too low"]),
    (Rejection::NonceTooHigh, &["nonce too high"]),
    (Rejection::Underpriced, &["underpriced", "base fee"]),
    (Rejection::InsufficientFunds, &["insufficient funds"]),
    (Rejection::GasLimit, &["intrinsic gas", "gas limit too high", "exceeds block gas limit"]),
    (Rejection::NoHistory, &["missing trie node", "pruned", "historical state"]),
    (Rejection::TooManyLogs, &["returned more than", "response size", "max results"]),
    (
        Rejection::TooWide,
        &[
            "block range",
            "blocks range",
            "range is too",
            "range too",
            "exceeds limit of",
            "limited to a",
            "ranges over",
        ],
    ),
    (
        Rejection::Unsupported,
        &["not supported", "unsupported method", "method not allowed", "method is not", "getlogs is disabled"],
    ),
];

/// The `error` of a JSON-RPC reply.
#[derive(Default, Deserialize)]
pub(super) struct NodeError {
    #[serde(default)]
    code: i64,
    #[serde(default)]
    message: String,
    data: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct Wrapped {
    data: String,
}

impl NodeError {
    fn is_throttle(&self) -> bool {
        THROTTLE_CODES.contains(&self.code) || mentions_throttling(&self.message)
    }

    /// Nodes report a revert with code 3 or -32000, and its bytes in `data` or, through some gateways, `data.data`.
    pub(super) fn revert_data(&self) -> Option<Vec<u8>> {
        let is_revert = mentions(&self.message, &["revert"]) || (self.code == EXECUTION_ERROR && !self.is_throttle());
        if !is_revert || THROTTLE_CODES.contains(&self.code) {
            return None;
        }
        let data = self.data.as_deref().unwrap_or(RawValue::NULL).get();
        let data = serde_json::from_str(data).or_else(|_| serde_json::from_str(data).map(|Wrapped { data }| data));
        match data.ok().filter(|data| data.starts_with("0x")) {
            Some(data) => hex::decode(data).ok(),
            None => (!mentions(&self.message, OUT_OF_GAS)).then(Vec::new),
        }
    }

    fn rejection(&self, status: u16) -> Option<Rejection> {
        let worded = REJECTIONS.iter().find(|(_, phrases)| mentions(&self.message, phrases));
        match (worded, self.code) {
            (Some((reason, _)), _) => Some(*reason),
            (None, RANGE_TOO_WIDE) => Some(Rejection::TooWide),
            (None, _) if status == 413 => Some(Rejection::TooWide),
            (None, METHOD_NOT_FOUND) => Some(Rejection::Unsupported),
            (None, INVALID_PARAMS) => Some(Rejection::Other),
            (None, _) => None,
        }
    }
}

/// The error for a reply that is neither a result nor a revert. `error` is what the node said, if it spoke JSON-RPC.
pub(super) fn explain(url: &SecretUrl, reply: &Fetched, error: Option<NodeError>) -> ToolError {
    let status = reply.status;
    let said = error.as_ref().map(|error| format!("error {} ({})", error.code, quote(url, &error.message)));
    let error = error.unwrap_or_else(|| {
        // A gateway may refuse in plain text.
        let message = if status == 429 { String::from_utf8_lossy(&reply.body).into_owned() } else { String::new() };
        NodeError { message, ..NodeError::default() }
    });
    let is_throttle = status == 429 || error.is_throttle();
    if status == 402 || (is_throttle && mentions(&error.message, QUOTA_SPENT)) {
        return quota_spent(url);
    }
    if mentions(&error.message, OUT_OF_GAS) {
        return ToolError::out_of_gas();
    }
    let rejection = error.rejection(status).filter(|_| status != 429);
    let names_a_bad_block = rejection == Some(Rejection::Other) && mentions(&error.message, &["block", "header"]);
    if names_a_bad_block || mentions(&error.message, UNKNOWN_BLOCK) {
        return behind(url, "it does not have the block asked for yet");
    }
    let message = quote(url, &error.message);
    // Infura refuses a query for too many logs with its code for throttling, so the words come first.
    let explained = match (rejection, &said) {
        (Some(reason), _) => {
            let said = said.clone().unwrap_or_else(|| format!("HTTP {status}"));
            ToolError::new(ToolError::RPC_REJECTED, format!("The RPC at {url} refused with {said}."), remedy(reason))
                .caused_by(UpstreamFailure::Rejected { reason, code: error.code, message: message.clone() })
        }
        (None, _) if is_throttle => {
            return busy(url, reply.retry_after_seconds.map(|seconds| seconds.saturating_mul(1_000)));
        }
        (None, Some(said)) => unreachable(url, &format!("it answered with {said}")),
        (None, None) if status == 200 => unreachable(url, "its reply was not a JSON-RPC answer to the request"),
        (None, None) => unreachable(url, &format!("it answered HTTP {status}")),
    };
    if said.is_some() { explained.with_detail("nodeMessage", message) } else { explained }
}

fn remedy(reason: Rejection) -> &'static str {
    match reason {
        Rejection::NoHistory
        | Rejection::Unsupported
        | Rejection::TooWide
        | Rejection::TooManyLogs
        | Rejection::Other => "The operator should use an RPC that supports this request.",
        _ => "Put right what it names before trying again.",
    }
}

pub(super) fn unreachable(url: &SecretUrl, reason: &str) -> ToolError {
    let cause = format!("The RPC at {url} is unavailable: {reason}.");
    let fix = "Retry shortly. If it persists, the operator should check HASHPOWER_RPC_URL.";
    ToolError::new(ToolError::RPC_UNAVAILABLE, cause, fix).retryable().caused_by(UpstreamFailure::Unreachable)
}

pub(super) fn behind(url: &SecretUrl, reason: &str) -> ToolError {
    let cause = format!("The RPC at {url} is behind the chain: {reason}.");
    let fix = "Retry shortly. If it persists, the operator should add another provider to HASHPOWER_RPC_URL.";
    ToolError::new(ToolError::RPC_UNAVAILABLE, cause, fix).retryable().caused_by(UpstreamFailure::Behind)
}

pub(super) fn busy(url: &SecretUrl, retry_after_ms: Option<u64>) -> ToolError {
    let seconds = retry_after_ms.map_or(ToolError::USUAL_RETRY_SECONDS, |ms| ms.div_ceil(1_000));
    let mut error = ToolError::rate_limited(format!("The RPC at {url} is rate limiting this server."), seconds);
    error.fix.push_str(" The operator can add a keyed provider to HASHPOWER_RPC_URL.");
    error.caused_by(UpstreamFailure::Busy { retry_after_ms })
}

fn quota_spent(url: &SecretUrl) -> ToolError {
    let cause = format!("The quota of the RPC at {url} is spent, and it serves nothing until its day or month ends.");
    let fix = "The operator must add another provider to HASHPOWER_RPC_URL, or move to a larger plan.";
    ToolError::new(ToolError::QUOTA_SPENT, cause, fix).caused_by(UpstreamFailure::QuotaSpent)
}
