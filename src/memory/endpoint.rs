//! What has lately been seen of one RPC in the list.

use super::pace::Pace;
use crate::error::UpstreamFailure;

/// How long a failed RPC goes to the back of the queue, so that a stalled one does not delay every call.
const DEMOTION_MS: u64 = 10_000;
const QUOTA_DEMOTION_MS: u64 = 60_000;
/// How long an RPC's chain id is trusted.
const CHAIN_TRUST_MS: u64 = 60_000;
/// Base makes five blocks a second, so a head that has not moved for this long is worth a second opinion.
const STILL_MS: u64 = 2_000;
/// An old block may only mean that this machine's clock is wrong, so that doubt is followed up less often.
const OLD_BLOCK_CHECK_MS: u64 = 30_000;

#[derive(Debug, Default)]
pub(crate) struct Endpoint {
    pub(crate) pace: Pace,
    demoted_until_ms: u64,
    chain_trusted_until_ms: u64,
    quota_spent: bool,
    /// The latest block that it last answered from, and when it first did.
    head: Option<(u64, u64)>,
    /// When its head was last compared with another RPC's.
    compared_ms: Option<u64>,
    /// The most blocks that it takes in a log query, and until when that is believed.
    log_range: Option<(u64, u64)>,
}

impl Endpoint {
    pub(crate) fn is_demoted(&self, now_ms: u64) -> bool {
        now_ms < self.demoted_until_ms
    }

    pub(crate) fn is_chain_trusted(&self, now_ms: u64) -> bool {
        now_ms < self.chain_trusted_until_ms
    }

    /// Whether it once named the right chain, and nothing since has hinted at another node.
    pub(crate) fn was_chain_right(&self) -> bool {
        self.chain_trusted_until_ms > 0
    }

    pub(crate) fn is_quota_spent(&self) -> bool {
        self.quota_spent
    }

    pub(crate) fn note_right_chain(&mut self, now_ms: u64) {
        self.chain_trusted_until_ms = now_ms.saturating_add(CHAIN_TRUST_MS);
    }

    pub(crate) fn note_answer(&mut self) {
        self.demoted_until_ms = 0;
        self.quota_spent = false;
    }

    pub(crate) fn note_failure(&mut self, failure: &UpstreamFailure, now_ms: u64) {
        let demotion_ms = match failure {
            UpstreamFailure::Busy { .. } | UpstreamFailure::Behind => DEMOTION_MS,
            UpstreamFailure::QuotaSpent => {
                self.quota_spent = true;
                QUOTA_DEMOTION_MS
            }
            // What answers next at this URL may be another node.
            UpstreamFailure::Unreachable | UpstreamFailure::WrongChain => {
                self.chain_trusted_until_ms = 0;
                DEMOTION_MS
            }
            // An RPC that refuses one request still serves the others.
            _ => return,
        };
        self.demoted_until_ms = now_ms.saturating_add(demotion_ms);
    }

    pub(crate) fn note_head(&mut self, block: u64, now_ms: u64) {
        if self.head.is_none_or(|(last, _)| last != block) {
            self.head = Some((block, now_ms));
        }
    }

    pub(crate) fn has_reached(&self, block: u64) -> bool {
        self.head.is_some_and(|(head, _)| head >= block)
    }

    /// Whether its head should now be compared with another RPC's. If so, the duty falls to the caller.
    pub(crate) fn claim_comparison(&mut self, block_is_old: bool, now_ms: u64) -> bool {
        let has_passed = |since_ms: u64, wait_ms: u64| now_ms.abs_diff(since_ms) >= wait_ms;
        let stands_still = self.head.is_some_and(|(_, since_ms)| has_passed(since_ms, STILL_MS));
        let interval_ms = if stands_still { STILL_MS } else { OLD_BLOCK_CHECK_MS };
        let is_due =
            (stands_still || block_is_old) && self.compared_ms.is_none_or(|at_ms| has_passed(at_ms, interval_ms));
        if is_due {
            self.compared_ms = Some(now_ms);
        }
        is_due
    }

    /// The most blocks that a log query may cover. Zero if it serves no logs.
    pub(crate) fn log_range(&self, now_ms: u64) -> u64 {
        self.log_range.filter(|(_, until_ms)| now_ms < *until_ms).map_or(u64::MAX, |(blocks, _)| blocks)
    }

    pub(crate) fn note_log_range(&mut self, blocks: u64, until_ms: u64) {
        self.log_range = Some((blocks, until_ms));
    }
}
