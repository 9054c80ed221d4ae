//! One upstream request a second for each distinct market read.
//!
//! On Workers a request may not await another request's future, so callers share plain data: the first marks the read
//! as in flight, and the rest poll for its reply.

use std::sync::Arc;

use super::Accepted;
use crate::config::SecretUrl;
use crate::memory::{Claim, ReadKey, ReadState};
use crate::{Context, ToolResult, UpstreamFailure};

const POLL_MS: u64 = 5;
const MAX_POLL_MS: u64 = 50;
/// How many times as long as a market read a lasting one is shared.
const LASTING: u64 = 10;

/// Whether a read may be answered with another caller's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// Market-wide data, which may be up to a second old, but is never from a block older than the newest seen.
    Shared,
    /// Data that the chain checks, or that changes slowly. It may be ten times as old.
    Lasting,
    /// Wallet and pre-trade data, which is always asked for anew.
    Fresh,
}

impl Context {
    /// Answers a read from a recent reply if `sharing` allows, and otherwise by awaiting `fetch`.
    ///
    /// With `across_instances`, the URL being asked, replies also go through the host's shared cache. That costs three
    /// subrequests, so it is for upstreams whose rate limit all instances draw on.
    pub(super) async fn share<T>(
        &self,
        sharing: Sharing,
        (upstream, request): (&'static str, &str),
        across_instances: Option<&SecretUrl>,
        decode: impl Fn(&[u8]) -> ToolResult<T>,
        fetch: impl Future<Output = ToolResult<Accepted<T>>>,
    ) -> ToolResult<T> {
        let share_ms = self.config().share_ms * if sharing == Sharing::Lasting { LASTING } else { 1 };
        if sharing == Sharing::Fresh || share_ms == 0 {
            return fetch.await.map(|accepted| accepted.value);
        }
        let key = (upstream, Arc::from(request));
        if let Some(body) = self.await_turn(&key).await? {
            return decode(&body);
        }
        let claim = Claim { reads: &self.app().shared_reads, key: &key };

        let shelf = across_instances.and_then(|url| self.shelf(url, request));
        if let Some(shelf) = &shelf
            && let Some(entry) = shelf.await_reply(share_ms).await
            && let Ok(value) = decode(&entry.body)
        {
            claim.settle(
                ReadState::Answered { body: Arc::new(entry.body), block: None },
                entry.stored_at_ms.min(self.host().now_ms()).saturating_add(share_ms),
            );
            return Ok(value);
        }

        let fetched = fetch.await;
        let now_ms = self.host().now_ms();
        match fetched {
            Ok(Accepted { value, body, block }) => {
                if let Some(shelf) = &shelf {
                    shelf.put(&body);
                }
                claim.settle(ReadState::Answered { body: Arc::new(body), block }, now_ms.saturating_add(share_ms));
                Ok(value)
            }
            // This caller's budget says nothing about the upstream.
            Err(error) if error.upstream() == Some(&UpstreamFailure::TooManyReads) => Err(error),
            Err(error) => {
                claim.settle(ReadState::Failed(error.clone()), now_ms.saturating_add(self.config().share_ms));
                Err(error)
            }
        }
    }

    /// Another caller's reply, or `None` once this caller has to ask.
    async fn await_turn(&self, key: &ReadKey) -> ToolResult<Option<Arc<Vec<u8>>>> {
        let oldest_block = self.app().newest_block();
        let mut waited_ms = 0;
        loop {
            match self.app().shared_reads.join(key, oldest_block, waited_ms > 0, self.host().now_ms()) {
                Some(ReadState::Answered { body, .. }) => return Ok(Some(body)),
                Some(ReadState::Failed(error)) => return Err(error),
                Some(ReadState::InFlight) if self.remaining_ms() > 0 => {
                    let pause_ms = (waited_ms / 8).clamp(POLL_MS, MAX_POLL_MS);
                    self.host().sleep(pause_ms).await;
                    waited_ms += pause_ms;
                }
                Some(ReadState::InFlight) | None => return Ok(None),
            }
        }
    }
}
