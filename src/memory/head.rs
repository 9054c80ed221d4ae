//! The newest block that this instance knows of, below which it believes no reply.
//!
//! A lower block is lag unless it proves that the newest one cannot descend from it. A reorg that leaves the chain as
//! long as before needs no proof, since its blocks are not lower.

use std::collections::VecDeque;

use alloy_primitives::B256;

use crate::config::Network;

/// Twice Base's rate.
const MAX_BLOCKS_PER_SECOND: u64 = 10;
/// How far ahead of this machine's clock a live block's time is believed.
const CLOCK_SKEW_SECONDS: u64 = 120;
/// Blocks allowed beyond what the time between two of them explains. A sandbox mines on demand, on a clock that may be
/// stopped.
const LIVE_SPARE_BLOCKS: u64 = 50;
const SANDBOX_SPARE_BLOCKS: u64 = 10_000;
const REMEMBERED_HASHES: usize = 128;

/// The block that a reply came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BlockStamp {
    pub number: u64,
    /// In Unix seconds.
    pub time: u64,
    /// The hash of the block before it, which is the newest that a contract can read.
    pub parent_hash: Option<B256>,
    /// The hash of block 0, which tells one sandbox from the next. A live chain is too long to give it.
    pub genesis_hash: Option<B256>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Current,
    /// It is older than this block.
    Behind(u64),
    /// It is further ahead than the chain can have come.
    Leap,
}

#[derive(Debug)]
pub(crate) struct Head {
    is_live: bool,
    newest: Option<BlockStamp>,
    /// A block that is known to be mined from a receipt. It outlasts a `newest` that proves false.
    floor: Option<u64>,
    genesis_hash: Option<B256>,
    /// Oldest first.
    hashes: VecDeque<KnownHash>,
}

#[derive(Clone, Copy, Debug)]
struct KnownHash {
    number: u64,
    hash: B256,
    /// Whether the chain has since left this block behind.
    orphaned: bool,
}

impl Head {
    pub(crate) fn new(network: Network) -> Self {
        let is_live = network != Network::Sandbox;
        Self { is_live, newest: None, floor: None, genesis_hash: None, hashes: VecDeque::new() }
    }

    pub(crate) fn number(&self) -> Option<u64> {
        self.newest.map(|block| block.number).max(self.floor)
    }

    pub(crate) fn raise_floor(&mut self, number: u64, hash: B256) {
        if !self.hashes.iter().any(|known| known.hash == hash && known.orphaned) {
            self.floor = self.floor.max(Some(number));
            self.remember(number, hash);
        }
    }

    /// Forgets every block above `number`.
    pub(crate) fn rewind_to(&mut self, number: u64) {
        self.newest = self.newest.filter(|block| block.number <= number);
        self.floor = self.floor.map(|floor| floor.min(number));
        for known in &mut self.hashes {
            known.orphaned |= known.number > number;
        }
    }

    /// Judges a reply from the latest block, and takes note of it if it is current.
    ///
    /// `required` is the head when the request was sent, so that replies which overtake each other are no lag. A
    /// [`Verdict::Leap`] is given only if `doubt_leaps`.
    pub(crate) fn judge(&mut self, reply: BlockStamp, required: Option<u64>, doubt_leaps: bool, now: u64) -> Verdict {
        let reply = BlockStamp {
            parent_hash: reply.parent_hash.filter(|hash| !hash.is_zero()),
            genesis_hash: reply.genesis_hash.filter(|hash| !hash.is_zero()),
            ..reply
        };
        if reply.genesis_hash.zip(self.genesis_hash).is_some_and(|(theirs, ours)| theirs != ours) {
            self.rewind_to(0);
        }
        if doubt_leaps && self.newest.is_some_and(|newest| !self.can_reach(newest, reply.number, reply.time, now)) {
            return Verdict::Leap;
        }
        if Some(reply.number) < self.number() {
            self.drop_what_is_disproved(reply, now);
        }
        if let Some(needed) = required.min(self.number()).filter(|needed| reply.number < *needed) {
            return Verdict::Behind(needed);
        }
        if self.newest.is_none_or(|newest| newest.number <= reply.number) {
            self.newest = Some(reply);
        }
        self.genesis_hash = reply.genesis_hash.or(self.genesis_hash);
        if let Some((number, hash)) = reply.number.checked_sub(1).zip(reply.parent_hash) {
            self.remember(number, hash);
        }
        Verdict::Current
    }

    /// `lower` is a reply from below the head.
    fn drop_what_is_disproved(&mut self, lower: BlockStamp, now: u64) {
        // First the claims that no chain could make: too many blocks for the time, or one parent at two heights.
        self.newest = self.newest.filter(|newest| {
            let shares_parent = lower.parent_hash.is_some() && lower.parent_hash == newest.parent_hash;
            newest.number <= lower.number || (!shares_parent && self.can_reach(lower, newest.number, newest.time, now))
        });
        let floor_time = if self.is_live { u64::MAX } else { self.newest.map_or(lower.time, |newest| newest.time) };
        self.floor = self.floor.filter(|floor| self.can_reach(lower, *floor, floor_time, now));

        let was_mined_later =
            self.newest.is_some_and(|newest| lower.number < newest.number && lower.time > newest.time);
        if was_mined_later {
            self.rewind_to(lower.number.saturating_sub(1));
        }
        if self.has_new_parent(lower) {
            self.rewind_to(lower.number.saturating_sub(2));
        }
    }

    /// Whether its parent replaces a block seen before. A parent that was itself seen before is a node on an old fork.
    fn has_new_parent(&self, block: BlockStamp) -> bool {
        let Some((number, hash)) = block.number.checked_sub(1).zip(block.parent_hash) else { return false };
        let seen_at_that_height = || self.hashes.iter().filter(|known| known.number == number);
        seen_at_that_height().any(|known| !known.orphaned) && seen_at_that_height().all(|known| known.hash != hash)
    }

    /// Whether a chain at `from` can have made block `number` by `time`.
    fn can_reach(&self, from: BlockStamp, number: u64, time: u64, now: u64) -> bool {
        let time = if self.is_live { time.min(now.saturating_add(CLOCK_SKEW_SECONDS)) } else { time };
        let spare = if self.is_live { LIVE_SPARE_BLOCKS } else { SANDBOX_SPARE_BLOCKS };
        let most = time.saturating_sub(from.time).saturating_mul(MAX_BLOCKS_PER_SECOND).saturating_add(spare);
        number.saturating_sub(from.number) <= most
    }

    fn remember(&mut self, number: u64, hash: B256) {
        if let Some(known) = self.hashes.iter_mut().find(|known| known.number == number && known.hash == hash) {
            known.orphaned = false;
            return;
        }
        if self.hashes.len() == REMEMBERED_HASHES {
            self.hashes.pop_front();
        }
        self.hashes.push_back(KnownHash { number, hash, orphaned: false });
    }
}
