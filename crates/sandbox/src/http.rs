//! The HTTP routes, and who may call them.

use std::sync::{Arc, Mutex};

use axum::body::{Body, Bytes};
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::{DefaultBodyLimit, Path, Request, State, WebSocketUpgrade};
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_ORIGIN, CONTENT_TYPE, HeaderValue, ORIGIN, RETRY_AFTER, VARY,
};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde::Deserialize;

use crate::hyperliquid::{Reply, Route};
use crate::node::{Node, SUBGRAPH_NAMES};
use crate::socket::Session;
use crate::subgraph::{Outage, Subgraphs};
use crate::{MAIN_NODE, lock, rpc};

const MAX_RPC_BYTES: usize = 4 << 20;
const MAX_GRAPHQL_BYTES: usize = 256 << 10;

#[derive(Debug)]
pub(crate) struct Shared {
    pub node: Arc<Mutex<Node>>,
    pub subgraphs: Subgraphs,
}

#[derive(Deserialize)]
struct SubgraphPath {
    subgraph: String,
}

#[derive(Deserialize)]
struct HyperliquidPath {
    route: Route,
}

/// A node's URL has the subgraphs and Hyperliquid under it too, so that it can stand for the sandbox's.
pub(crate) fn router(shared: Arc<Shared>) -> Router {
    let rpc_route = post(json_rpc).get(socket).layer(DefaultBodyLimit::max(MAX_RPC_BYTES));
    let graphql_route = post(graphql).layer(DefaultBodyLimit::max(MAX_GRAPHQL_BYTES));
    Router::new()
        .route("/", rpc_route.clone())
        .route("/nodes/{node}", rpc_route.clone())
        .route("/nodes/{node}/", rpc_route)
        .route("/subgraphs/{subgraph}", graphql_route.clone())
        .route("/nodes/{node}/subgraphs/{subgraph}", graphql_route)
        .route("/hyperliquid/{route}", post(hyperliquid))
        .route("/nodes/{node}/hyperliquid/{route}", post(hyperliquid))
        .fallback(|| async { not_found() })
        .layer(from_fn(admit_local_pages))
        .with_state(shared)
}

async fn json_rpc(State(shared): State<Arc<Shared>>, node: Option<Path<String>>, body: Bytes) -> Response {
    let name = name_of(node);
    // Requests wait on locks and on the disk.
    let Ok(reply) = tokio::task::spawn_blocking(move || rpc::answer(&shared.node, &name, &body, None)).await else {
        return StatusCode::INTERNAL_SERVER_ERROR.into_response();
    };
    if !reply.stall.is_zero() {
        tokio::time::sleep(reply.stall).await;
    }
    let retry_after = reply.retry_after_seconds.map(|seconds| [(RETRY_AFTER, seconds)]);
    match reply.body {
        Some(body) => (reply.status, retry_after, Json(body)).into_response(),
        None => StatusCode::NO_CONTENT.into_response(),
    }
}

async fn socket(
    State(shared): State<Arc<Shared>>,
    node: Option<Path<String>>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Response {
    let Ok(upgrade) = upgrade else {
        return (StatusCode::METHOD_NOT_ALLOWED, "POST JSON-RPC here, or open a WebSocket\n").into_response();
    };
    match Session::open(&shared.node, name_of(node)) {
        Ok(Some(session)) => upgrade.max_message_size(MAX_RPC_BYTES).on_upgrade(async move |socket| {
            session.serve(Arc::clone(&shared.node), socket).await;
        }),
        Ok(None) => (StatusCode::SERVICE_UNAVAILABLE, "Service Unavailable\n").into_response(),
        Err(error) => (StatusCode::NOT_FOUND, error.to_string()).into_response(),
    }
}

fn name_of(node: Option<Path<String>>) -> String {
    node.map_or_else(|| MAIN_NODE.to_owned(), |Path(name)| name)
}

async fn graphql(State(shared): State<Arc<Shared>>, Path(path): Path<SubgraphPath>, body: Bytes) -> Response {
    let answer = move || {
        let Some(subgraph) = shared.subgraphs.named(&path.subgraph) else { return not_found() };
        let failure = |status, message: String| {
            (status, Json(serde_json::json!({ "errors": [{ "message": message }] }))).into_response()
        };
        match serde_json::from_slice(&body).map(|request| subgraph.answer(&shared.node, request)) {
            Ok(Ok(reply)) => ([(CONTENT_TYPE, "application/json")], reply).into_response(),
            Ok(Err(Outage::Down)) => (StatusCode::SERVICE_UNAVAILABLE, "Service Unavailable\n").into_response(),
            Ok(Err(Outage::Broken(message))) => failure(StatusCode::INTERNAL_SERVER_ERROR, message),
            Err(error) => failure(StatusCode::BAD_REQUEST, format!("the body is not a GraphQL request: {error}")),
        }
    };
    tokio::task::spawn_blocking(answer).await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

async fn hyperliquid(
    State(shared): State<Arc<Shared>>,
    Path(HyperliquidPath { route }): Path<HyperliquidPath>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    if !headers.get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"application/json")) {
        return (StatusCode::UNSUPPORTED_MEDIA_TYPE, "Expected request with `Content-Type: application/json`")
            .into_response();
    }
    let answer = move || lock(&shared.node).serve(|node| node.hyperliquid.answer(route, &body));
    match tokio::task::spawn_blocking(answer).await {
        Ok(Ok(Reply::Json(answer))) => Json(answer).into_response(),
        Ok(Ok(Reply::Failure(status, text))) => (status, text).into_response(),
        Ok(Ok(Reply::Cut)) => {
            Body::from_stream(futures_util::stream::iter([Err::<Bytes, _>("dropped")])).into_response()
        }
        Ok(Err(error)) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

fn not_found() -> Response {
    let subgraphs = SUBGRAPH_NAMES.map(|name| format!("/subgraphs/{name}")).join(", ");
    let routes = format!(
        "POST JSON-RPC to / or /nodes/NAME, GraphQL to one of {subgraphs}, or to /hyperliquid/info or /hyperliquid/exchange\n"
    );
    (StatusCode::NOT_FOUND, routes).into_response()
}

/// Anyone who can reach the sandbox can act as any wallet, so pages from other hosts are refused. Browsers send
/// `Origin` with every POST and WebSocket, also after DNS rebinding.
async fn admit_local_pages(request: Request, next: Next) -> Response {
    let Some(origin) = request.headers().get(ORIGIN).cloned() else { return next.run(request).await };
    let page = Uri::try_from(origin.as_bytes()).unwrap_or_default();
    if page.scheme().is_none() || !matches!(page.host(), Some("localhost" | "127.0.0.1" | "[::1]")) {
        return (StatusCode::FORBIDDEN, "the sandbox serves pages from localhost only\n").into_response();
    }
    let mut response = match *request.method() {
        Method::OPTIONS => StatusCode::NO_CONTENT.into_response(),
        _ => next.run(request).await,
    };
    response.headers_mut().extend([
        (ACCESS_CONTROL_ALLOW_ORIGIN, origin),
        (ACCESS_CONTROL_ALLOW_HEADERS, HeaderValue::from_static("content-type")),
        (VARY, HeaderValue::from_static("origin")),
    ]);
    response
}
