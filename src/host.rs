//! What the server needs from the place it runs in.

use std::fmt::Debug;

use futures_util::future::BoxFuture;
use futures_util::{Stream, TryStreamExt};

use crate::config::SecretUrl;

/// Base's public RPC refuses requests without one.
pub const USER_AGENT: &str = concat!("hashpower-mcp/", env!("CARGO_PKG_VERSION"));
/// Several times the largest real reply, and small beside an isolate's 128 MB.
pub const MAX_REPLY_BYTES: usize = 8 << 20;

/// The network, the clock and the log.
pub trait Host: Debug + Send + Sync {
    /// Sends one request and reads the whole reply, within its timeout and [`MAX_REPLY_BYTES`].
    fn fetch<'a>(&'a self, request: Fetch<'a>) -> BoxFuture<'a, Result<Fetched, FetchError>>;

    /// Unix time in milliseconds.
    fn now_ms(&self) -> u64;

    fn sleep(&self, ms: u64) -> BoxFuture<'_, ()>;

    /// Writes one line to the operator's log.
    fn log(&self, line: &str);

    /// Takes note of a finished tool call, with its error's code if it failed. Only a host with metrics does.
    fn count_call(&self, _tool: &'static str, _code: Option<&str>, _ms: u64) {}

    /// For jitter and labels, never for secrets.
    fn random(&self) -> u64 {
        getrandom::u64().unwrap_or_else(|_| self.now_ms())
    }

    /// Runs `work` without holding up any answer. A host may drop it instead, so it must be work that can be left undone.
    fn spawn(&self, _work: BoxFuture<'static, ()>) {}

    /// A store that other instances nearby can read too.
    fn shared_cache(&self) -> Option<&dyn SharedCache> {
        None
    }
}

/// A best-effort cache across instances. Entries need last only ten minutes.
pub trait SharedCache: Send + Sync {
    fn get<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Option<CacheEntry>>;

    /// Stores in the background.
    fn put(&self, key: &str, stored_at_ms: u64, body: &[u8]);
}

#[derive(Clone, Debug)]
pub struct CacheEntry {
    pub stored_at_ms: u64,
    pub body: Vec<u8>,
}

#[derive(Clone, Copy, Debug)]
pub struct Fetch<'a> {
    pub url: &'a SecretUrl,
    /// JSON to POST, or `None` to GET.
    pub body: Option<&'a str>,
    pub timeout_ms: u64,
}

#[derive(Clone, Debug)]
pub struct Fetched {
    pub status: u16,
    /// The `Retry-After` header, if it gives a number of seconds.
    pub retry_after_seconds: Option<u64>,
    pub body: Vec<u8>,
}

/// Why there is no reply. It carries no text from the HTTP library, which would quote the URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FetchError {
    #[error("it timed out")]
    Timeout,
    #[error("the connection failed")]
    Connection,
    #[error("its reply was too large")]
    TooLarge,
}

/// Joins a body's chunks, stopping as soon as they pass `limit` bytes.
pub(crate) async fn read_capped<B: AsRef<[u8]>>(
    mut chunks: impl Stream<Item = Result<B, FetchError>> + Unpin,
    limit: usize,
) -> Result<Vec<u8>, FetchError> {
    let mut body = Vec::new();
    while let Some(chunk) = chunks.try_next().await? {
        if body.len() + chunk.as_ref().len() > limit {
            return Err(FetchError::TooLarge);
        }
        body.extend_from_slice(chunk.as_ref());
    }
    Ok(body)
}
