//! One upstream request a second for each distinct market read.
//!
//! On Workers a request may not await another request's future, so callers share plain data: the first marks the read
//! as in flight, and the rest poll for its reply.

use std::sync::Arc;

use alloy_primitives::{Keccak256, hex};

use super::Accepted;
use crate::config::SecretUrl;
use crate::host::{CacheEntry, SharedCache};
use crate::memory::{Claim, ReadKey, ReadState};
use crate::{Context, Subgraph, ToolResult, UpstreamFailure};

const POLL_MS: u64 = 5;
const MAX_POLL_MS: u64 = 50;
/// How long after an entry lapses the instance that stored it is expected to renew it.
const RENEWAL_MS: u64 = 300;
const RENEWAL_POLL_MS: u64 = 100;
/// How many times as long as a market read a lasting one is shared.
const LASTING: u64 = 10;
/// An instance may make this many unshared queries to a subgraph at once, and then one in each interval.
const OWN_QUERIES: u64 = 4;
const OWN_QUERY_INTERVAL_MS: u64 = 2_500;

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

/// The entry that this instance last put in the cache across instances.
struct OwnEntry {
    stored_at_ms: u64,
}

/// When the unshared queries that were wanted of one subgraph will all have had their interval.
struct Backlog {
    until_ms: u64,
}

impl Context {
    /// Counts a query that one call wants of a subgraph for itself, and says whether there are too many such.
    ///
    /// The caller should then use a reply that all calls share. Refused queries count too, so this holds for as long
    /// as the traffic does.
    pub fn is_busy(&self, subgraph: Subgraph) -> bool {
        let now_ms = self.host().now_ms();
        let backlog_ms = self.recall::<Backlog>(subgraph).map_or(0, |backlog| backlog.until_ms.saturating_sub(now_ms));
        let allowed_ms = OWN_QUERIES * OWN_QUERY_INTERVAL_MS;
        let until_ms = now_ms.saturating_add(backlog_ms.min(allowed_ms) + OWN_QUERY_INTERVAL_MS);
        self.remember(subgraph, Backlog { until_ms });
        self.config().share_ms > 0 && backlog_ms > allowed_ms - OWN_QUERY_INTERVAL_MS
    }

    /// Leaves something that the RPC said for other instances, if the host has a cache across them.
    pub(crate) fn publish(&self, name: &str, body: &[u8]) {
        if let Some((cache, url)) = self.host().shared_cache().zip(self.config().rpc_urls.first()) {
            cache.put(&cache_key(url, name), self.host().now_ms(), body);
        }
    }

    /// What an instance last left with [`Self::publish`], of any age.
    pub(crate) async fn published(&self, name: &str) -> Option<CacheEntry> {
        let cache = self.host().shared_cache()?;
        self.spend_subrequest().ok()?;
        cache.get(&cache_key(self.config().rpc_urls.first()?, name)).await
    }

    /// Answers a read from a recent reply if `sharing` allows, and otherwise by awaiting `fetch`.
    ///
    /// With `across_instances`, the URL being asked, replies also go through the host's shared cache. That costs two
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

        let cache =
            self.host().shared_cache().zip(across_instances).map(|(cache, url)| (cache, cache_key(url, request)));
        if let Some((cache, cache_key)) = &cache
            && let Some(entry) = self.read_cache(*cache, cache_key, share_ms).await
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
                if let Some((cache, cache_key)) = &cache
                    && self.spend_subrequest().is_ok()
                {
                    cache.put(cache_key, now_ms, &body);
                    self.remember(cache_key, OwnEntry { stored_at_ms: now_ms });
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

    /// A fresh entry from the cache across instances.
    ///
    /// Every instance's copy lapses at the same moment, and under load all would then ask at once. So the one that
    /// stored the entry goes ahead, and the others give it a moment to store the next.
    async fn read_cache(&self, cache: &dyn SharedCache, key: &str, share_ms: u64) -> Option<CacheEntry> {
        for _ in 0..=RENEWAL_MS / RENEWAL_POLL_MS {
            self.spend_subrequest().ok()?;
            let entry = cache.get(key).await?;
            let age_ms = self.host().now_ms().abs_diff(entry.stored_at_ms);
            let Some(overdue_ms) = age_ms.checked_sub(share_ms) else { return Some(entry) };
            let is_own = self.recall::<OwnEntry>(key).is_some_and(|own| own.stored_at_ms == entry.stored_at_ms);
            if is_own || overdue_ms >= RENEWAL_MS {
                break;
            }
            self.host().sleep(RENEWAL_POLL_MS).await;
        }
        None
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

fn cache_key(url: &SecretUrl, request: &str) -> String {
    let mut hasher = Keccak256::new();
    hasher.update(url.expose());
    hasher.update(request);
    hex::encode(hasher.finalize())
}
