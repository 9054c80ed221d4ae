//! An HTTP server for a native process.

use std::io;
use std::time::Duration;

use axum::body::Body;
use axum::handler::HandlerWithoutStateExt;
use axum::serve::ListenerExt;
use futures_util::TryStreamExt;
use tokio::net::TcpListener;

use crate::ToolError;
use crate::host::{FetchError, read_capped};
use crate::http::{self, Exposure, Request, Response};
use crate::mcp::MAX_MESSAGE_BYTES;

const BODY_TIMEOUT: Duration = Duration::from_secs(10);

/// Serves until the process is asked to stop, then lets the requests in flight finish.
///
/// `respond` gets each request with its whole body and its [`Exposure`]. It runs as a task of its own, so a dropped
/// connection never stops it halfway.
pub async fn listen<F, Fut>(listener: TcpListener, respond: F) -> io::Result<()>
where
    F: Fn(Request<Vec<u8>>) -> Fut + Clone + Send + Sync + 'static,
    Fut: Future<Output = Response<String>> + Send + 'static,
{
    let exposure = if listener.local_addr()?.ip().is_loopback() { Exposure::Loopback } else { Exposure::Public };
    let handle = move |request: Request<Body>| async move {
        let (mut parts, body) = request.into_parts();
        let uri = parts.uri.clone();
        let body = match tokio::time::timeout(BODY_TIMEOUT, read_body(body)).await {
            Ok(Ok(body)) => body,
            Ok(Err(FetchError::TooLarge)) => return http::too_large(uri.path()),
            _ => return http::incomplete(uri.path()),
        };
        parts.extensions.insert(exposure);
        tokio::spawn(respond(Request::from_parts(parts, body))).await.unwrap_or_else(|_| {
            let error = ToolError::internal("The request failed unexpectedly.");
            http::refuse(uri.path(), ::http::StatusCode::INTERNAL_SERVER_ERROR, &error)
        })
    };
    // Without this, an answer's last segment can wait 40 ms for an acknowledgement.
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    axum::serve(listener, handle.into_make_service()).with_graceful_shutdown(stop_signal()).await
}

async fn read_body(body: Body) -> Result<Vec<u8>, FetchError> {
    // A client that is cut off while it writes never reads the refusal, so a body that is too large is still drained.
    let mut chunks = body.into_data_stream().map_err(|_| FetchError::Connection);
    let read = read_capped(&mut chunks, MAX_MESSAGE_BYTES).await;
    if read.is_err() {
        tokio::spawn(tokio::time::timeout(BODY_TIMEOUT, chunks.try_for_each(|_| async { Ok(()) })));
    }
    read
}

#[cfg(unix)]
async fn stop_signal() {
    use tokio::signal::unix::{SignalKind, signal};
    match (signal(SignalKind::interrupt()), signal(SignalKind::terminate())) {
        (Ok(mut interrupt), Ok(mut terminate)) => tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        },
        _ => std::future::pending().await,
    }
}

#[cfg(not(unix))]
async fn stop_signal() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}
