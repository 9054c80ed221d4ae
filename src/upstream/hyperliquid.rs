//! Requests to Hyperliquid, which is contacted only for a call that names it.

use hashpower_hyperliquid::Query;

use super::{Accepted, SIDE_READ_MS, Sharing, quote};
use crate::config::SecretUrl;
use crate::host::{FetchError, Fetched};
use crate::memory::lock;
use crate::{Context, ToolError, ToolResult, UpstreamFailure};

const TOO_MANY_REQUESTS: u16 = 429;

impl Context {
    /// The answer to a query of `/info`, asked once more if the failure may pass.
    pub async fn ask_hyperliquid<T>(&self, query: &Query<T>, sharing: Sharing) -> ToolResult<T> {
        let url = &self.config().hyperliquid.info;
        let body = query.body();
        let decode = |reply: &[u8]| query.read(reply).map_err(|error| unreadable(url, &error.to_string()));
        let ask = |timeout_ms| self.post_to_hyperliquid(url, &body, query.weight(), timeout_ms);
        let fetch = self.with_one_retry(ask, |reply| match reply {
            Ok(Fetched { status: 200, body, .. }) => decode(&body).map(|value| {
                if self.config().network.keeps_real_time() {
                    lock(&self.app().hyperliquid_weight).note_spent(query.extra_weight(&value), self.host().now_ms());
                }
                Accepted::undated(value, body)
            }),
            Ok(Fetched { status: TOO_MANY_REQUESTS, .. }) => Err(rationed(None)),
            Ok(Fetched { status, .. }) => Err(unavailable(format!("Hyperliquid answered HTTP {status}."))),
            Err(error) => Err(unavailable(format!("Hyperliquid is unavailable: {error}."))),
        });
        self.share(sharing, ("hyperliquid", &body), Some(url), decode, fetch).await
    }

    /// Posts a signed action to `/exchange`, once. After the outer error it was certainly not sent.
    pub async fn hyperliquid_exchange(&self, body: &str, weight: u32) -> ToolResult<Result<Fetched, FetchError>> {
        self.post_to_hyperliquid(&self.config().hyperliquid.exchange, body, weight, SIDE_READ_MS).await
    }

    /// Hashpower's figures stand without the second account, so a failure to read it is a warning and a null.
    pub(crate) fn hyperliquid_or_warn<T>(&self, read: ToolResult<T>) -> Option<T> {
        let warn = |error: &ToolError| {
            self.warn(format!("The Hyperliquid account is left out. {} {}", error.cause, error.fix))
        };
        read.inspect_err(warn).ok()
    }

    async fn post_to_hyperliquid(
        &self,
        url: &SecretUrl,
        body: &str,
        weight: u32,
        timeout_ms: u64,
    ) -> ToolResult<Result<Fetched, FetchError>> {
        let allowance = &self.app().hyperliquid_weight;
        if self.config().network.keeps_real_time() {
            let turn = lock(allowance).spend(weight, self.lane(), self.host().now_ms());
            turn.map_err(|wait_ms| rationed(Some(wait_ms)))?;
        }
        let reply = self.send(url, Some(body), timeout_ms).await?;
        if reply.as_ref().is_ok_and(|reply| reply.status == TOO_MANY_REQUESTS) {
            lock(allowance).note_refusal(self.host().now_ms());
        }
        Ok(reply)
    }
}

fn unreadable(url: &SecretUrl, why: &str) -> ToolError {
    unavailable(format!("{}.", quote(url, why)))
}

fn unavailable(cause: String) -> ToolError {
    ToolError::new(ToolError::HYPERLIQUID_UNAVAILABLE, cause, "Retry shortly. Hashpower is not affected.")
        .retryable()
        .caused_by(UpstreamFailure::Unreachable)
}

fn rationed(retry_after_ms: Option<u64>) -> ToolError {
    let seconds = retry_after_ms.map_or(10, |wait_ms| wait_ms.div_ceil(1_000));
    let cause = "Hyperliquid's allowance of requests for this address is spent for now.";
    ToolError::new(ToolError::RATE_LIMITED, cause, format!("Retry in {seconds} seconds."))
        .retryable()
        .caused_by(UpstreamFailure::Busy { retry_after_ms })
}
