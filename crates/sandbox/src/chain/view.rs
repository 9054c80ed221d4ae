//! The chain as a late node or subgraph sees it.

use std::sync::Arc;
use std::time::Duration;

use alloy_primitives::B256;

use super::{Chain, Mined, RETAINED_STATES};
use crate::contracts::World;
use crate::{Error, Lag};

/// A [`Lag`] that has been tied to the block at which it began.
#[derive(Debug, Clone, Default)]
pub(crate) enum Delay {
    #[default]
    None,
    Blocks(u64),
    Time {
        by: Duration,
        since_block: u64,
    },
    /// It keeps its own state, which the chain may forget.
    Frozen {
        block: u64,
        world: Arc<World>,
    },
}

/// The chain up to `head`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct View<'a> {
    pub chain: &'a Chain,
    pub head: u64,
    /// The state at `head`.
    pub world: &'a Arc<World>,
}

impl Delay {
    pub(crate) fn new(lag: Option<Lag>, chain: &Chain) -> Result<Self, Error> {
        let frozen_at = |block| {
            let world = chain.world_at(block).map_err(|_| {
                let range = format!("{} to {}", chain.oldest_state(), chain.head());
                Error::refused(format!("cannot freeze at block {block}. Choose one from {range}"))
            })?;
            Ok(Self::Frozen { block, world: world.clone() })
        };
        match lag {
            None => Ok(Self::None),
            Some(Lag::Blocks(blocks)) if blocks > RETAINED_STATES as u64 => {
                Err(Error::refused(format!("a lag can be at most {RETAINED_STATES} blocks. For more, freeze it")))
            }
            Some(Lag::Blocks(blocks)) => Ok(Self::Blocks(blocks)),
            Some(Lag::Seconds(seconds)) => {
                Ok(Self::Time { by: Duration::from_secs(seconds), since_block: chain.head() })
            }
            Some(Lag::Frozen) => frozen_at(chain.head()),
            Some(Lag::FrozenAt(block)) => frozen_at(block),
        }
    }
}

impl Chain {
    pub(crate) fn view<'a>(&'a self, delay: &'a Delay) -> View<'a> {
        let wanted = match delay {
            Delay::None => self.head(),
            Delay::Blocks(blocks) => self.head().saturating_sub(*blocks),
            Delay::Time { by, since_block } => {
                let unseen = self.past.partition_point(|past| past.replaced_at.elapsed() < *by);
                (self.head() - unseen as u64).max(*since_block)
            }
            Delay::Frozen { block, world } if *block < self.oldest_state() => {
                return View { chain: self, head: *block, world };
            }
            Delay::Frozen { block, .. } => *block,
        };
        let head = wanted.clamp(self.oldest_state(), self.head());
        View { chain: self, head, world: self.world_at(head).unwrap_or(&self.world) }
    }
}

impl<'a> View<'a> {
    /// For a block no later than the head.
    pub(crate) fn world_at(self, block: u64) -> Result<&'a Arc<World>, Error> {
        if block == self.head { Ok(self.world) } else { self.chain.world_at(block) }
    }

    pub(crate) fn number_of(self, hash: B256) -> Option<u64> {
        self.chain.hashes.number_of(hash).filter(|number| *number <= self.head)
    }

    pub(crate) fn mined_in(self, first: u64, last: u64) -> &'a [Mined] {
        self.chain.mined_in(first, last.min(self.head))
    }

    pub(crate) fn find(self, hash: B256) -> Option<&'a Mined> {
        self.chain.find(hash).filter(|mined| mined.block <= self.head)
    }
}
