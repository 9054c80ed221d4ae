//! Telling a result from a revert from trouble with the RPC.

use alloy_primitives::hex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::CallOutcome;
use super::node_error::{self, NodeError};
use crate::config::SecretUrl;
use crate::host::Fetched;
use crate::{ToolError, ToolResult, UpstreamFailure};

/// Requests are sent singly, so one id serves, and equal reads have equal bytes.
pub(super) const REQUEST_ID: u64 = 1;

/// A reply that speaks for the chain.
pub(super) enum Answer<'a> {
    Result(&'a RawValue),
    Reverted(Vec<u8>),
}

/// Nothing here is a `Value`, which can take a hundred times the memory of its text.
#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "present")]
    result: Option<&'a RawValue>,
    error: Option<NodeError>,
}

/// Keeps a null result apart from a missing one.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<&'de RawValue>, D::Error> {
    <&RawValue>::deserialize(deserializer).map(Some)
}

impl<'a> Answer<'a> {
    pub(super) fn parse(url: &SecretUrl, reply: &'a Fetched) -> ToolResult<Self> {
        match Self::classify(&reply.body) {
            Ok(answer) if (200..300).contains(&reply.status) => Ok(answer),
            Ok(revert @ Self::Reverted(_)) if reply.status != 429 => Ok(revert),
            Ok(_) => Err(node_error::explain(url, reply, None)),
            Err(error) => Err(node_error::explain(url, reply, error)),
        }
    }

    /// Reads a body that [`Answer::parse`] has accepted before.
    pub(super) fn parse_shared(body: &'a [u8]) -> ToolResult<Self> {
        Self::classify(body).map_err(|_| ToolError::bad_rpc_reply("not JSON-RPC"))
    }

    fn classify(body: &'a [u8]) -> Result<Self, Option<NodeError>> {
        let text = std::str::from_utf8(body).map_err(|_| None)?;
        let envelope: Envelope<'a> = serde_json::from_str(text).map_err(|_| None)?;
        let is_ours = envelope.id.is_some_and(|id| id.get().parse() == Ok(REQUEST_ID));
        match (envelope.result, envelope.error) {
            (_, Some(error)) => error.revert_data().filter(|_| is_ours).map(Self::Reverted).ok_or(Some(error)),
            (Some(result), None) if is_ours => Ok(Self::Result(result)),
            _ => Err(None),
        }
    }

    pub(super) fn result<T: DeserializeOwned>(self) -> ToolResult<T> {
        match self {
            Self::Result(result) => {
                serde_json::from_str(result.get()).map_err(|_| ToolError::bad_rpc_reply("a result of the wrong shape"))
            }
            Self::Reverted(data) => Err(ToolError::new(
                ToolError::RPC_REJECTED,
                "The call reverted.",
                "Check the call before repeating it.",
            )
            .with_detail("revertData", hex::encode_prefixed(&data))
            .caused_by(UpstreamFailure::Reverted(data))),
        }
    }

    pub(super) fn call_outcome(self) -> ToolResult<CallOutcome> {
        match self {
            Self::Reverted(data) => Ok(CallOutcome::Reverted(data)),
            Self::Result(result) => (result.get().strip_prefix("\"0x").and_then(|digits| digits.strip_suffix('"')))
                .and_then(|digits| hex::decode(digits).ok())
                .map(CallOutcome::Returned)
                .ok_or_else(|| ToolError::bad_rpc_reply("call data that is cut short or not hexadecimal")),
        }
    }
}
