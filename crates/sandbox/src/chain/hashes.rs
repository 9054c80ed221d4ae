//! Block hashes, which are made so that no table of them is needed.

use alloy_primitives::B256;

/// A hash is the chain's salt with two parts replaced: which reorg made the block, and the block's number.
#[derive(Debug, Clone, Default)]
pub(crate) struct BlockHashes {
    pub(super) salt: B256,
    /// For each reorg, oldest first, the first block that it replaced.
    pub(super) forks: Vec<u64>,
}

impl BlockHashes {
    pub(crate) fn of(&self, block: u64) -> B256 {
        let fork = self.forks.iter().rposition(|first| *first <= block).map_or(0, |place| place + 1);
        let mut hash = self.salt ^ B256::right_padding_from(&(fork as u64).to_le_bytes());
        if let Some(tail) = hash.last_chunk_mut() {
            *tail = block.to_be_bytes();
        }
        hash
    }

    pub(crate) fn of_parent(&self, block: u64) -> B256 {
        block.checked_sub(1).map(|parent| self.of(parent)).unwrap_or_default()
    }

    /// `None` for a block of another chain, or one that a reorg replaced.
    pub(crate) fn number_of(&self, hash: B256) -> Option<u64> {
        let number = u64::from_be_bytes(*hash.last_chunk()?);
        (self.of(number) == hash).then_some(number)
    }

    /// The newest block that no reorg has replaced since `earlier`, if there has been one.
    pub(crate) fn last_shared_with(&self, earlier: &Self) -> Option<u64> {
        self.forks.iter().skip(earlier.forks.len()).min().map(|first| first.saturating_sub(1))
    }
}
