//! `POST /api/v1/<tool>`: the tools, for programs without MCP.

use http::{Response, StatusCode};
use serde_json::Value;

use super::{JSON, MARKDOWN, refuse, reply};
use crate::mcp::{Server, parse_json};
use crate::tools::Rendered;
use crate::{Context, ToolError, ToolResult};

pub(super) async fn call(server: &Server, cx: &Context, tool: &str, body: &[u8]) -> Response<String> {
    answer(async { server.call(cx, tool, arguments(body)?).await }.await)
}

/// `POST /sign/review`, which only the signing page calls.
pub(super) async fn review(server: &Server, cx: &Context, body: &[u8]) -> Response<String> {
    answer(async { server.review(cx, arguments(body)?).await }.await)
}

fn arguments(body: &[u8]) -> ToolResult<Value> {
    if body.trim_ascii().is_empty() {
        return Ok(Value::Null);
    }
    parse_json(body).map_err(|error| {
        ToolError::new(ToolError::INVALID_ARGUMENT, error.message, "Send the arguments as one JSON object.")
    })
}

fn answer(result: ToolResult<Rendered>) -> Response<String> {
    match result {
        Ok(Rendered { json: Some(json), .. }) => reply(StatusCode::OK, JSON, json),
        Ok(Rendered { markdown, .. }) => reply(StatusCode::OK, MARKDOWN, markdown.unwrap_or_default()),
        Err(error) => failure(&error),
    }
}

pub(super) fn failure(error: &ToolError) -> Response<String> {
    let status = match &*error.code {
        ToolError::INVALID_ARGUMENT | ToolError::UNKNOWN_ARGUMENT | ToolError::POSSIBLE_SECRET => {
            StatusCode::BAD_REQUEST
        }
        ToolError::UNKNOWN_TOOL | ToolError::NOT_FOUND => StatusCode::NOT_FOUND,
        ToolError::WRONG_CHAIN
        | ToolError::QUOTA_SPENT
        | ToolError::LOGS_UNAVAILABLE
        | ToolError::RPC_REJECTED
        | ToolError::SUBGRAPH_REJECTED => StatusCode::BAD_GATEWAY,
        ToolError::INTERNAL => StatusCode::INTERNAL_SERVER_ERROR,
        _ if error.retryable => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::UNPROCESSABLE_ENTITY,
    };
    refuse("/api/v1", status, error)
}
