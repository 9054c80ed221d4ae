//! `POST /api/v1/<tool>`: the tools, for programs without MCP.

use http::{Response, StatusCode};
use serde_json::Value;

use super::{JSON, MARKDOWN, refuse, reply};
use crate::mcp::{Server, parse_json};
use crate::tools::Rendered;
use crate::{Context, ToolError};

pub(super) async fn call(server: &Server, cx: &Context, tool: &str, body: &[u8]) -> Response<String> {
    let arguments = if body.trim_ascii().is_empty() { Ok(Value::Null) } else { parse_json(body) };
    let result = match arguments {
        Ok(arguments) => server.call(cx, tool, arguments).await,
        Err(error) => {
            Err(ToolError::new(ToolError::INVALID_ARGUMENT, error.message, "Send the arguments as one JSON object."))
        }
    };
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
