//! Which era of the protocol a request belongs to, and that era's rules for HTTP headers.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::jsonrpc::{Request, RpcError};
use super::transport::{Headers, Transport};
use crate::args::quotable;

const STATELESS: &str = "2026-07-28";
const NEWEST_HANDSHAKE: &str = "2025-11-25";
pub(super) const SUPPORTED: [&str; 5] = [STATELESS, NEWEST_HANDSHAKE, "2025-06-18", "2025-03-26", "2024-11-05"];
/// The TypeScript SDK's name for a draft of 2024-11-05. The public server echoes it, so we do.
const DRAFT: &str = "2024-10-07";

const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Era {
    /// Up to 2025-11-25: a client opens with `initialize`.
    Handshake,
    /// 2026-07-28: every request carries its version and capabilities.
    Stateless,
}

/// Whether the transport itself says that its requests are stateless.
pub(super) fn claims_stateless(transport: Transport<'_>) -> bool {
    matches!(transport, Transport::Http(Headers { version: Some(version), .. }) if !is_handshake(version))
}

fn is_handshake(version: &str) -> bool {
    version == DRAFT || (version != STATELESS && SUPPORTED.contains(&version))
}

/// The version with which to answer `initialize`.
pub(super) fn negotiate(requested: Option<&str>) -> &str {
    requested.filter(|version| is_handshake(version)).unwrap_or(NEWEST_HANDSHAKE)
}

pub(super) fn meta<'a>(params: &'a Value, key: &str) -> Option<&'a Value> {
    params.get("_meta")?.get(key)
}

/// The capabilities that a stateless request declares.
pub(super) fn capabilities(params: &Value) -> Option<&Value> {
    meta(params, CAPABILITIES_KEY).filter(|capabilities| capabilities.is_object())
}

/// Finds the request's era. A stateless one is checked in the order that the specification gives.
pub(super) fn era(request: &Request, transport: Transport<'_>) -> Result<Era, RpcError> {
    let version = meta(&request.params, VERSION_KEY);
    if version.is_none() && !claims_stateless(transport) {
        return Ok(Era::Handshake);
    }
    let (Some(version), Some(_)) = (version.and_then(Value::as_str), capabilities(&request.params)) else {
        let message = format!(
            "From {STATELESS}, params._meta needs {VERSION_KEY} and {CAPABILITIES_KEY}. Supported versions: {}.",
            SUPPORTED.join(", ")
        );
        return Err(RpcError::malformed(RpcError::INVALID_PARAMS, message));
    };
    if let Transport::Http(headers) = transport {
        expect_header("MCP-Protocol-Version", headers.version, version)?;
    }
    if !SUPPORTED.contains(&version) {
        let data = json!({ "supported": SUPPORTED, "requested": quotable(version) });
        return Err(RpcError::malformed(RpcError::UNSUPPORTED_VERSION, "Unsupported protocol version.").with_data(data));
    }
    if let Transport::Http(headers) = transport {
        expect_header("Mcp-Method", headers.method, &request.method)?;
        let target = match request.method.as_str() {
            "tools/call" | "prompts/get" => request.params.get("name"),
            "resources/read" => request.params.get("uri"),
            _ => None,
        };
        if let Some(target) = target.and_then(Value::as_str) {
            expect_header("Mcp-Name", headers.name.and_then(decode_name).as_deref(), target)?;
        }
    }
    Ok(Era::Stateless)
}

fn expect_header(name: &str, header: Option<&str>, body: &str) -> Result<(), RpcError> {
    if header == Some(body) {
        return Ok(());
    }
    Err(RpcError::malformed(
        RpcError::HEADER_MISMATCH,
        format!("The {name} header is missing or differs from the body."),
    ))
}

fn decode_name(header: &str) -> Option<String> {
    match header.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
        Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok(),
        None => Some(header.to_owned()),
    }
}
