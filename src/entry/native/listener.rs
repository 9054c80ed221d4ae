//! An HTTP server for a native process.

use std::convert::Infallible;
use std::io;
use std::pin::pin;
use std::time::Duration;

use futures_util::TryStreamExt;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::host::{FetchError, read_capped};
use crate::http::{self, Exposure, Request, Response};
use crate::mcp::MAX_MESSAGE_BYTES;
use crate::{Cancellation, ToolError};

/// How long a connection may be idle, or take over a request's headers.
const HEADER_TIMEOUT: Duration = Duration::from_secs(10);
const BODY_TIMEOUT: Duration = Duration::from_secs(10);
/// Accepting fails when the process is out of file descriptors, until some connection ends.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
/// When stopping, how long the last answers get to leave.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

/// Serves until the process is asked to stop, then lets the requests in flight finish.
///
/// `respond` gets each request with its whole body, its [`Exposure`] and a [`Cancellation`]. It runs as a task of its
/// own, so a dropped connection sets that flag and never stops it halfway.
pub async fn listen<F, Fut>(listener: TcpListener, respond: F) -> io::Result<()>
where
    F: Fn(Request<Vec<u8>>) -> Fut + Clone + Send + Sync + 'static,
    Fut: Future<Output = Response<String>> + Send + 'static,
{
    let exposure = if listener.local_addr()?.ip().is_loopback() { Exposure::Loopback } else { Exposure::Public };
    // Each connection and each request holds a receiver, so `closed` waits for them all.
    let connections = watch::Sender::new(());
    let requests = watch::Sender::new(());
    let mut stop = pin!(stop_signal());
    loop {
        let accepted = tokio::select! {
            // The signal is polled first, which installs its handler before any request is taken.
            biased;
            () = &mut stop => break,
            accepted = listener.accept() => accepted,
        };
        match accepted {
            Ok((stream, _)) => {
                let handler = Handler { respond: respond.clone(), exposure, requests: requests.clone() };
                tokio::spawn(handler.serve(stream, connections.subscribe()));
            }
            Err(_) => sleep(ACCEPT_PAUSE).await,
        }
    }
    drop(listener);
    connections.send_replace(());
    requests.closed().await;
    // A connection that has sent half a header is not waited for. One that completes it meanwhile is.
    let _ = timeout(FLUSH_TIMEOUT, connections.closed()).await;
    requests.closed().await;
    Ok(())
}

struct Handler<F> {
    respond: F,
    exposure: Exposure,
    requests: watch::Sender<()>,
}

/// Hyper drops a request's future when its client goes away.
struct CancelOnDrop(Option<Cancellation>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        if let Some(cancellation) = &self.0 {
            cancellation.cancel();
        }
    }
}

impl<F, Fut> Handler<F>
where
    F: Fn(Request<Vec<u8>>) -> Fut + Send + Sync + 'static,
    Fut: Future<Output = Response<String>> + Send + 'static,
{
    async fn serve(self, stream: TcpStream, mut stopping: watch::Receiver<()>) {
        // Without this, an answer's last segment can wait 40 ms for an acknowledgement.
        let _ = stream.set_nodelay(true);
        let service = service_fn(|request| async { Ok::<_, Infallible>(self.answer(request).await) });
        let mut builder = http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
        let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
        tokio::select! {
            _ = &mut connection => return,
            _ = stopping.changed() => connection.as_mut().graceful_shutdown(),
        }
        let _ = connection.await;
    }

    async fn answer(&self, request: Request<Incoming>) -> Response<String> {
        let in_flight = self.requests.subscribe();
        let (mut parts, body) = request.into_parts();
        let uri = parts.uri.clone();
        let body = match timeout(BODY_TIMEOUT, read_body(body)).await {
            Ok(Ok(body)) => body,
            Ok(Err(FetchError::TooLarge)) => return http::too_large(uri.path()),
            _ => return http::incomplete(uri.path()),
        };
        let cancellation = Cancellation::default();
        parts.extensions.insert(self.exposure);
        parts.extensions.insert(cancellation.clone());
        let mut unanswered = CancelOnDrop(Some(cancellation));
        let responding = (self.respond)(Request::from_parts(parts, body));
        let response = tokio::spawn(async move {
            let _in_flight = in_flight;
            responding.await
        });
        let response = response.await.unwrap_or_else(|_| {
            let error = ToolError::internal("The request failed unexpectedly.");
            http::refuse(uri.path(), ::http::StatusCode::INTERNAL_SERVER_ERROR, &error)
        });
        unanswered.0 = None;
        response
    }
}

async fn read_body(body: Incoming) -> Result<Vec<u8>, FetchError> {
    // A client that is cut off while it writes never reads the refusal, so a body that is too large is still drained.
    let mut chunks = body.into_data_stream().map_err(|_| FetchError::Connection);
    let read = read_capped(&mut chunks, MAX_MESSAGE_BYTES).await;
    if read.is_err() {
        tokio::spawn(timeout(BODY_TIMEOUT, chunks.try_for_each(|_| async { Ok(()) })));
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
