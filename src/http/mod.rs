//! The HTTP routes, as one function from request to response that every host calls.

mod api;
mod browser;
mod download;
mod health;
mod openapi;
mod origin;
mod pages;
#[cfg(not(target_arch = "wasm32"))]
pub mod scrape;

use http::header::{self, HeaderName, HeaderValue};
use http::{Method, StatusCode};
pub use http::{Request, Response};
pub use origin::Exposure;
use serde_json::Value;

use crate::config::ToolSet;
use crate::mcp::{Headers, RpcError, Server, Transport};
use crate::{Cancellation, Context, ToolError, ToolResult, UpstreamFailure, views};

const JSON: &str = "application/json";
const MARKDOWN: &str = "text/markdown; charset=utf-8";

const PROTOCOL_VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
const MCP_METHOD: HeaderName = HeaderName::from_static("mcp-method");
const MCP_NAME: HeaderName = HeaderName::from_static("mcp-name");

/// The only request headers that a keyless server reads, for hosts that pay to copy each one.
pub const READ_HEADERS: [HeaderName; 7] =
    [header::HOST, header::ORIGIN, header::ACCEPT, header::CONTENT_TYPE, PROTOCOL_VERSION, MCP_METHOD, MCP_NAME];

const ALLOWED_HEADERS: &str = "Content-Type, Accept, Authorization, MCP-Protocol-Version, Mcp-Method, Mcp-Name, \
                               Mcp-Session-Id, Last-Event-ID";

/// Answers any request. The host has read the body, and has put an [`Exposure`] in the request's extensions, with a
/// [`Cancellation`] if it can tell that a client has gone.
pub async fn respond(server: &Server, cx: &Context, request: Request<Vec<u8>>) -> Response<String> {
    let cx = cx.sibling().cancelled_by(request.extensions().get::<Cancellation>().cloned().unwrap_or_default());
    let cx = &origin::reached_at(&request).into_iter().fold(cx, Context::with);
    let method = request.method();
    let path = request.uri().path();
    if method == Method::OPTIONS {
        return with_header(bare(StatusCode::NO_CONTENT), header::ACCESS_CONTROL_MAX_AGE, "86400");
    }
    if let Err(error) = origin::check(cx.config(), &request) {
        return refuse(path, StatusCode::FORBIDDEN, &error);
    }
    let tool = path.strip_prefix("/api/v1/").filter(|name| *name != "openapi.json");
    match (path, tool) {
        ("/mcp" | "/sign/review", _) | (_, Some(_)) if method != Method::POST => not_allowed(path, "POST, OPTIONS"),
        ("/mcp", _) => mcp(server, cx, &request).await,
        (_, Some(tool)) => api::call(server, cx, tool, request.body()).await,
        ("/sign/review", _) => api::review(server, cx, request.body()).await,
        ("/", _) => {
            let is_browser = header_text(&request, header::ACCEPT).is_some_and(|accept| accept.contains("text/html"));
            let response = if is_browser && method == Method::GET {
                browser::page(cx, &views::HOME)
            } else {
                health::cheap(server, cx)
            };
            with_header(response, header::VARY, "Accept")
        }
        ("/health", _) if is_deep_health(&request) => health::deep(server, cx).await,
        ("/health", _) => health::cheap(server, cx),
        _ if download::is_offered(server, path) => download::get(server, cx, &request).await,
        _ => match pages::get(server, cx, path).await {
            Some(page) if method == Method::GET || method == Method::HEAD => page,
            Some(_) => not_allowed(path, "GET, HEAD, OPTIONS"),
            None => reply(StatusCode::NOT_FOUND, JSON, r#"{"error":"not found"}"#.to_owned()),
        },
    }
}

/// Whether a request is answered from memory whatever it holds, and so needs no rate limit.
pub fn is_free<B>(request: &Request<B>) -> bool {
    request.method() == Method::OPTIONS || (request.uri().path() == "/health" && !is_deep_health(request))
}

fn is_deep_health<B>(request: &Request<B>) -> bool {
    request
        .uri()
        .query()
        .is_some_and(|query| query.split('&').any(|pair| matches!(pair, "deep" | "deep=1" | "deep=true")))
}

async fn mcp(server: &Server, cx: &Context, request: &Request<Vec<u8>>) -> Response<String> {
    if header_text(request, header::CONTENT_TYPE).is_some_and(|given| !given.to_ascii_lowercase().starts_with(JSON)) {
        let error =
            ToolError::new("unsupported_media_type", "The body must be JSON.", "Send Content-Type: application/json.");
        return refuse("/mcp", StatusCode::UNSUPPORTED_MEDIA_TYPE, &error);
    }
    let cx = &match chosen_tools(request) {
        Ok(set) => set.into_iter().fold(cx.sibling(), Context::with),
        Err(error) => return refuse("/mcp", StatusCode::BAD_REQUEST, &error),
    };
    let headers = Headers {
        version: header_text(request, PROTOCOL_VERSION),
        method: header_text(request, MCP_METHOD),
        name: header_text(request, MCP_NAME),
        authorization: header_text(request, header::AUTHORIZATION),
    };
    match server.answer(cx, request.body(), Transport::Http(headers)).await {
        Some(answer) => reply(answer.status, JSON, answer.body),
        None => bare(StatusCode::ACCEPTED),
    }
}

/// The set that a URL such as `/mcp?tools=miner` names.
fn chosen_tools<B>(request: &Request<B>) -> ToolResult<Option<ToolSet>> {
    let mut query = form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
    let named = query.find(|(name, value)| name == "tools" && !value.is_empty());
    named.map(|(_, set)| set.parse::<ToolSet>()).transpose().map_err(|error| {
        ToolError::argument("tools", format!("in the URL {error}."), "Correct it, as in /mcp?tools=miner.")
    })
}

/// Turns a request away, in the form that callers of `path` expect.
pub fn refuse(path: &str, status: StatusCode, error: &ToolError) -> Response<String> {
    let body = match path {
        "/mcp" => RpcError::invalid_request(format!("{} {}", error.cause, error.fix)).reply(&Value::Null).body,
        _ => error.to_json(),
    };
    let mut response = reply(status, JSON, body);
    if error.code != ToolError::RATE_LIMITED {
        return response;
    }
    let seconds = match error.upstream() {
        Some(UpstreamFailure::Busy { retry_after_ms: Some(ms) }) => ms.div_ceil(1_000),
        _ => ToolError::USUAL_RETRY_SECONDS,
    };
    response.headers_mut().insert(header::RETRY_AFTER, seconds.into());
    with_header(response, header::ACCESS_CONTROL_EXPOSE_HEADERS, "Retry-After")
}

/// The answer to a body past [`crate::mcp::MAX_MESSAGE_BYTES`], which a host gives without reading the rest.
pub fn too_large(path: &str) -> Response<String> {
    let error = ToolError::new("request_too_large", RpcError::too_large().message, "Split it into smaller calls.");
    refuse(path, StatusCode::PAYLOAD_TOO_LARGE, &error)
}

/// The answer to a body that did not arrive whole.
pub fn incomplete(path: &str) -> Response<String> {
    let error = ToolError::new("incomplete_request", "The request's body did not arrive.", "Send it again.");
    refuse(path, StatusCode::BAD_REQUEST, &error.retryable())
}

fn not_allowed(path: &str, allowed: &'static str) -> Response<String> {
    let error =
        ToolError::new("method_not_allowed", "This method is not allowed here.", format!("Use one of: {allowed}."));
    with_header(refuse(path, StatusCode::METHOD_NOT_ALLOWED, &error), header::ALLOW, allowed)
}

/// A response without a body. It allows every origin, since refusing one is the job of the 403.
fn bare(status: StatusCode) -> Response<String> {
    let mut response = Response::new(String::new());
    *response.status_mut() = status;
    let cors = [
        (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
        (header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, OPTIONS"),
        (header::ACCESS_CONTROL_ALLOW_HEADERS, ALLOWED_HEADERS),
    ];
    cors.into_iter().fold(response, |response, (name, value)| with_header(response, name, value))
}

fn reply(status: StatusCode, content_type: &'static str, body: String) -> Response<String> {
    let response = with_header(bare(status), header::CONTENT_TYPE, content_type);
    with_header(response, header::X_CONTENT_TYPE_OPTIONS, "nosniff").map(|_| body)
}

fn with_header(mut response: Response<String>, name: HeaderName, value: &'static str) -> Response<String> {
    response.headers_mut().insert(name, HeaderValue::from_static(value));
    response
}

/// A header's value. One that is not ASCII reads as empty, so that it matches nothing.
fn header_text<B>(request: &Request<B>, name: HeaderName) -> Option<&str> {
    request.headers().get(name).map(|value| value.to_str().unwrap_or_default().trim())
}
