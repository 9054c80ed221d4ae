//! Requests to the RPC, the subgraphs, Hyperliquid and the docs site, as methods on [`Context`].
//!
//! Every request has a timeout, counts against the call's budget and is retried a bounded number of times. No error
//! holds more of a URL than its origin.

mod allowance;
mod cache;
mod docs;
mod graphql;
mod hyperliquid;
mod rpc;
mod sharing;

pub use rpc::{CallOutcome, EthCall, LaterChainCheck, LogQuery, PricedCalls};
pub use sharing::Sharing;

use crate::config::SecretUrl;
use crate::host::{Fetch, FetchError, Fetched};
pub use crate::memory::BlockStamp;
use crate::{Context, ToolResult, UpstreamFailure};

const FIRST_TIMEOUT_MS: u64 = 3_000;
/// All the time that a subgraph or the docs site gets, so that a stalled one leaves room for more reads of the chain.
const SIDE_READ_MS: u64 = 5_000;
const BACKOFF_MS: u64 = 100;
const MAX_QUOTE_CHARS: usize = 200;

/// A decoded reply, with the bytes it came from so that they can be shared.
struct Accepted<T> {
    value: T,
    body: Vec<u8>,
    /// The latest block, if the reply names it.
    block: Option<u64>,
}

impl<T> Accepted<T> {
    fn undated(value: T, body: Vec<u8>) -> Self {
        Self { value, body, block: None }
    }
}

impl Context {
    /// One request. The outer error ends the call; the inner one may be retried.
    async fn send(
        &self,
        url: &SecretUrl,
        body: Option<&str>,
        timeout_ms: u64,
    ) -> ToolResult<Result<Fetched, FetchError>> {
        let timeout_ms = self.remaining_ms().min(timeout_ms);
        if timeout_ms == 0 {
            return Ok(Err(FetchError::Timeout));
        }
        self.spend_subrequest()?;
        Ok(self.host().fetch(Fetch { url, body, timeout_ms }).await)
    }

    /// Waits before asking the same server again. False if the deadline leaves no time to.
    async fn back_off(&self, retry: u32) -> bool {
        let base = BACKOFF_MS << retry.saturating_sub(1).min(3);
        self.pause(base + self.host().random() % base).await
    }

    /// Waits, unless that would leave no time for a request.
    async fn pause(&self, wait_ms: u64) -> bool {
        let in_time = self.remaining_ms() > wait_ms + BACKOFF_MS;
        if in_time {
            self.host().sleep(wait_ms).await;
        }
        in_time
    }

    /// Asks a server that has no fallback, and once more if the failure may pass. Asking a server that is throttling
    /// us would only prolong it.
    async fn send_with_retry<T>(
        &self,
        url: &SecretUrl,
        body: Option<&str>,
        read: impl Fn(Result<Fetched, FetchError>) -> ToolResult<T>,
    ) -> ToolResult<T> {
        self.with_one_retry(|timeout_ms| self.send(url, body, timeout_ms), read).await
    }

    /// As [`Self::send_with_retry`], through a `send` that takes the timeout.
    async fn with_one_retry<T, Sent: Future<Output = ToolResult<Result<Fetched, FetchError>>>>(
        &self,
        send: impl Fn(u64) -> Sent,
        read: impl Fn(Result<Fetched, FetchError>) -> ToolResult<T>,
    ) -> ToolResult<T> {
        let give_up_ms = self.host().now_ms().saturating_add(SIDE_READ_MS);
        let error = match read(send(FIRST_TIMEOUT_MS).await?) {
            Err(error) if error.upstream() == Some(&UpstreamFailure::Unreachable) => error,
            settled => return settled,
        };
        if !self.back_off(1).await {
            return Err(error);
        }
        read(send(give_up_ms.saturating_sub(self.host().now_ms())).await?)
    }
}

/// A server's own words, made fit to pass on: short, on one line and without its key.
pub fn quote(url: &SecretUrl, message: &str) -> String {
    url.scrub(message).chars().take(MAX_QUOTE_CHARS).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

fn mentions(message: &str, phrases: &[&str]) -> bool {
    let message = message.to_lowercase();
    phrases.iter().any(|phrase| message.contains(phrase))
}

fn mentions_throttling(message: &str) -> bool {
    mentions(
        message,
        &[
            "rate limit",
            "rate-limit",
            "rate exceeded",
            "request limit",
            "too many requests",
            "credits limited",
            "quota",
            "capacity",
        ],
    )
}
