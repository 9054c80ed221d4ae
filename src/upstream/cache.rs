//! The host's cache across instances, through which one instance asks for all.

use alloy_primitives::{Keccak256, hex};

use crate::Context;
use crate::config::SecretUrl;
use crate::host::{CacheEntry, SharedCache};

/// A call that has made this many subrequests keeps the rest for what it cannot do without.
const SPARE_SUBREQUESTS: u32 = 36;
/// How long after a reply lapses the instance that stored it has to begin renewing it.
const HEAD_START_MS: u64 = 300;
/// Stands in a reply's place while an instance asks for it.
const NOTICE: &[u8] = b"asking";
const NOTICE_MS: u64 = 1_000;
/// Between looks for another instance's reply. They add up to a notice's life.
const PAUSES_MS: [u64; 6] = [100, 100, 100, 200, 200, 300];

/// One entry's place in the cache.
pub(super) struct Shelf<'a> {
    cx: &'a Context,
    cache: &'a dyn SharedCache,
    key: String,
}

/// The entry that this instance last put there.
struct OwnEntry {
    stored_at_ms: u64,
}

impl Context {
    /// The place for what `url` says to `request`, if the host has a cache across instances.
    pub(super) fn shelf(&self, url: &SecretUrl, request: &str) -> Option<Shelf<'_>> {
        let cache = self.host().shared_cache()?;
        let mut hasher = Keccak256::new();
        hasher.update(url.expose());
        hasher.update(request);
        Some(Shelf { cx: self, cache, key: hex::encode(hasher.finalize()) })
    }

    /// Leaves something that the RPC said for other instances.
    pub(crate) fn publish(&self, name: &str, body: &[u8]) {
        if let Some(shelf) = self.config().rpc_urls.first().and_then(|url| self.shelf(url, name)) {
            shelf.put(body);
        }
    }

    /// What an instance last left with [`Self::publish`], of any age.
    pub(crate) async fn published(&self, name: &str) -> Option<CacheEntry> {
        self.shelf(self.config().rpc_urls.first()?, name)?.get().await
    }
}

impl Shelf<'_> {
    pub(super) fn is_affordable(&self) -> bool {
        self.cx.subrequests() < SPARE_SUBREQUESTS
    }

    pub(super) async fn get(&self) -> Option<CacheEntry> {
        self.is_affordable().then(|| self.cx.spend_subrequest())?.ok()?;
        self.cache.get(&self.key).await
    }

    pub(super) fn put(&self, body: &[u8]) {
        if self.cx.spend_subrequest().is_ok() {
            let stored_at_ms = self.cx.host().now_ms();
            self.cache.put(&self.key, stored_at_ms, body);
            self.cx.remember(&self.key, OwnEntry { stored_at_ms });
        }
    }

    /// A reply younger than `share_ms`, or `None` once it falls to this instance to ask.
    ///
    /// The cache has no lock. An instance that asks leaves a notice, on which the others wait. Every instance's copy
    /// lapses at the same moment, too close for a notice to arrive, so the one that stored the reply has a head start.
    pub(super) async fn await_reply(&self, share_ms: u64) -> Option<CacheEntry> {
        let mut pauses_ms = PAUSES_MS.into_iter();
        while let Some(entry) = self.get().await {
            let age_ms = self.cx.host().now_ms().abs_diff(entry.stored_at_ms);
            let is_notice = entry.body == NOTICE;
            if !is_notice && age_ms < share_ms {
                return Some(entry);
            }
            let is_own =
                self.cx.recall::<OwnEntry>(&self.key).is_some_and(|own| own.stored_at_ms == entry.stored_at_ms);
            let is_anothers_turn = !is_own && age_ms < if is_notice { NOTICE_MS } else { share_ms + HEAD_START_MS };
            let Some(pause_ms) = pauses_ms.next().filter(|_| is_anothers_turn) else { break };
            self.cx.host().sleep(pause_ms).await;
        }
        if self.is_affordable() {
            self.put(NOTICE);
        }
        None
    }
}
