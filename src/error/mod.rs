//! The one error a tool returns.

mod upstream;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
pub use upstream::{Rejection, UpstreamFailure};

use crate::config::Network;
use crate::wording;

pub type ToolResult<T> = Result<T, ToolError>;

/// Why a tool failed, written for a model that has to decide what to do next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{code}: {cause} {fix}")]
pub struct ToolError {
    /// A stable snake_case name that programs may match on.
    pub code: Cow<'static, str>,
    /// What happened, as a sentence with the real numbers.
    pub cause: String,
    /// What to do about it, as a sentence.
    pub fix: String,
    /// Whether the same call may succeed later.
    pub retryable: bool,
    /// Further facts for programs.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub details: Box<Map<String, Value>>,
    /// For [`ToolError::upstream`]. It is neither shown nor stored.
    #[serde(skip)]
    pub upstream: Option<Box<UpstreamFailure>>,
}

impl ToolError {
    pub const INVALID_ARGUMENT: &'static str = "invalid_argument";
    pub const UNKNOWN_ARGUMENT: &'static str = "unknown_argument";
    pub const POSSIBLE_SECRET: &'static str = "possible_secret";
    pub const UNKNOWN_TOOL: &'static str = "unknown_tool";
    pub const NOT_FOUND: &'static str = "not_found";
    pub const WRONG_CHAIN: &'static str = "wrong_chain";
    pub const RPC_UNAVAILABLE: &'static str = "rpc_unavailable";
    pub const RPC_REJECTED: &'static str = "rpc_rejected";
    pub const SUBGRAPH_UNAVAILABLE: &'static str = "subgraph_unavailable";
    pub const SUBGRAPH_REJECTED: &'static str = "subgraph_rejected";
    pub const DOCS_UNAVAILABLE: &'static str = "docs_unavailable";
    pub const HYPERLIQUID_UNAVAILABLE: &'static str = "hyperliquid_unavailable";
    pub const RATE_LIMITED: &'static str = "rate_limited";
    pub const QUOTA_SPENT: &'static str = "quota_spent";
    pub const OUT_OF_GAS: &'static str = "out_of_gas";
    pub const LOGS_UNAVAILABLE: &'static str = "logs_unavailable";
    pub const TOO_MANY_READS: &'static str = "too_many_reads";
    pub const INTERNAL: &'static str = "internal_error";

    /// How long to wait for a limit on the rate whose end is not known.
    pub const USUAL_RETRY_SECONDS: u64 = 10;

    /// An error that repeating the call will not cure.
    pub fn new(code: &'static str, cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            code: code.into(),
            cause: cause.into(),
            fix: fix.into(),
            retryable: false,
            details: Box::default(),
            upstream: None,
        }
    }

    /// A bad value for `field`. `problem` continues the sentence that the field's name begins.
    pub fn argument(field: &str, problem: impl AsRef<str>, fix: impl Into<String>) -> Self {
        Self::new(Self::INVALID_ARGUMENT, format!("`{field}` {}", problem.as_ref()), fix).with_detail("field", field)
    }

    /// An RPC reply that cannot be decoded. `problem` is a phrase, such as "ABI data cut short".
    pub fn bad_rpc_reply(problem: impl AsRef<str>) -> Self {
        let cause = format!("The RPC's reply could not be read: {}.", problem.as_ref());
        Self::new(
            Self::RPC_UNAVAILABLE,
            cause,
            "Retry shortly. If it persists, the operator should check HASHPOWER_RPC_URL.",
        )
        .retryable()
        .caused_by(UpstreamFailure::Unreachable)
    }

    /// A call that needs more gas than the node allows it. It is never retried.
    pub fn out_of_gas() -> Self {
        Self::new(Self::OUT_OF_GAS, "The call needs more gas than the RPC allows it.", "Ask for less in one call.")
            .caused_by(UpstreamFailure::OutOfGas)
    }

    /// The RPC serves chain `actual`, not the configured one.
    pub fn wrong_chain(network: Network, actual: impl std::fmt::Display) -> Self {
        let name = network.chain_name();
        let expected = network.chain_id();
        Self::new(
            Self::WRONG_CHAIN,
            format!("The RPC is on chain {actual}, but this server is configured for chain {expected} ({name})."),
            "The operator must make HASHPOWER_RPC_URL and HASHPOWER_ENV agree.",
        )
        .caused_by(UpstreamFailure::WrongChain)
    }

    /// Too many requests, for this many more `seconds`.
    pub fn rate_limited(cause: impl Into<String>, seconds: u64) -> Self {
        let fix = format!("Retry in {}.", wording::duration(seconds));
        Self::new(Self::RATE_LIMITED, cause, fix).retryable().retry_after(seconds)
    }

    /// A fault in this program.
    pub fn internal(cause: impl Into<String>) -> Self {
        Self::new(Self::INTERNAL, cause, "Report this to the server's operator.")
    }

    #[must_use]
    pub fn retryable(mut self) -> Self {
        self.retryable = true;
        self
    }

    #[must_use]
    pub fn with_detail(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.details.insert(key.to_owned(), value.into());
        self
    }

    /// Tells programs how long a limit on the rate will stand in the way.
    #[must_use]
    pub fn retry_after(self, seconds: u64) -> Self {
        self.with_detail("retryAfterSeconds", seconds)
    }

    #[must_use]
    pub fn caused_by(mut self, failure: UpstreamFailure) -> Self {
        self.upstream = Some(Box::new(failure));
        self
    }

    /// What went wrong upstream, if that is the cause.
    pub fn upstream(&self) -> Option<&UpstreamFailure> {
        self.upstream.as_deref()
    }

    /// The form that callers see: `{"error": {"code", "cause", "fix", "retryable"}}`.
    pub fn to_json(&self) -> String {
        format!(r#"{{"error":{}}}"#, serde_json::to_string(self).unwrap_or_default())
    }
}
