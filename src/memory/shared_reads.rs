//! The market reads that are in flight or were just answered.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::lock;
use crate::error::{ToolError, UpstreamFailure};

/// A little longer than a subgraph is given to answer.
const CLAIM_MS: u64 = 5_500;
/// Limits on what is held at once. Reads past them go upstream unshared.
const MAX_READS: usize = 256;
const MAX_BYTES: usize = 16 << 20;

/// The upstream's name and the request.
pub(crate) type ReadKey = (&'static str, Arc<str>);

#[derive(Debug, Default)]
pub(crate) struct SharedReads(Mutex<HashMap<ReadKey, Read>>);

#[derive(Clone, Debug)]
struct Read {
    state: ReadState,
    until_ms: u64,
}

#[derive(Clone, Debug)]
pub(crate) enum ReadState {
    InFlight,
    /// `block` is the latest block, if the reply names it.
    Answered {
        body: Arc<Vec<u8>>,
        block: Option<u64>,
    },
    Failed(ToolError),
}

impl Read {
    fn bytes(&self) -> usize {
        if let ReadState::Answered { body, .. } = &self.state { body.len() } else { 0 }
    }
}

impl SharedReads {
    /// The read's state, or `None` if it now falls to the caller. A reply from below `oldest_block` is not passed on.
    pub(crate) fn join(
        &self,
        key: &ReadKey,
        oldest_block: Option<u64>,
        has_waited: bool,
        now_ms: u64,
    ) -> Option<ReadState> {
        let mut reads = lock(&self.0);
        let is_usable = |state: &&ReadState| match state {
            ReadState::InFlight => true,
            ReadState::Answered { block, .. } => block.is_none() || *block >= oldest_block,
            // A failure goes to those who waited for it. Newcomers ask again, unless that cannot help yet.
            ReadState::Failed(error) => {
                has_waited
                    || matches!(error.upstream(), Some(UpstreamFailure::Busy { .. } | UpstreamFailure::SchemaMismatch))
            }
        };
        if let Some(state) =
            reads.get(key).filter(|read| now_ms < read.until_ms).map(|read| &read.state).filter(is_usable)
        {
            return Some(state.clone());
        }
        reads.retain(|_, read| now_ms < read.until_ms);
        if reads.len() < MAX_READS {
            reads.insert(key.clone(), Read { state: ReadState::InFlight, until_ms: now_ms.saturating_add(CLAIM_MS) });
        }
        None
    }
}

/// The duty to make a read. Dropping it unsettled lets the next caller take over.
pub(crate) struct Claim<'a> {
    pub(crate) reads: &'a SharedReads,
    pub(crate) key: &'a ReadKey,
}

impl Claim<'_> {
    pub(crate) fn settle(self, state: ReadState, until_ms: u64) {
        let read = Read { state, until_ms };
        let mut reads = lock(&self.reads.0);
        let has_room = reads.values().map(Read::bytes).sum::<usize>() + read.bytes() <= MAX_BYTES;
        if let Some(held) = reads.get_mut(self.key).filter(|_| has_room) {
            *held = read;
        }
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        let mut reads = lock(&self.reads.0);
        if reads.get(self.key).is_some_and(|read| matches!(read.state, ReadState::InFlight)) {
            reads.remove(self.key);
        }
    }
}
