//! Taking back the newest blocks.

use std::sync::Arc;

use super::{Chain, Entry, Transaction};
use crate::Error;
use crate::contracts::World;

impl Chain {
    /// Removes the newest `depth` blocks, and returns their transactions in order.
    pub(crate) fn rewind(&mut self, depth: u64) -> Result<Vec<Transaction>, Error> {
        let deepest = self.head() - self.oldest_state().max(self.whole_from);
        if !(1..=deepest).contains(&depth) {
            return Err(Error::refused(format!("a reorg can now take back 1 to {deepest} blocks, not {depth}")));
        }
        let head = self.head() - depth;
        let world = self.world_at(head)?.clone();
        // A resumed chain may begin at a checkpoint, with no earlier state to go back to.
        self.record(|| Entry::Rewind { head, world: Box::new((*world).clone()) });
        self.rewind_to(head, world)
    }

    /// `world` is the state at `head`.
    pub(crate) fn rewind_to(&mut self, head: u64, world: Arc<World>) -> Result<Vec<Transaction>, Error> {
        if !(self.whole_from..self.head()).contains(&head) {
            return Err(Error::refused(format!("the chain cannot go back to block {head}")));
        }
        let depth = (self.head() - head) as usize;
        let base_fee = self.next_base_fee();
        self.base_fees.split_off(&(head + 1));
        self.base_fees.insert(head + 1, base_fee);
        self.times.truncate(self.times.len() - depth);
        self.past.drain(..depth.min(self.past.len()));
        self.world = world;
        self.hashes.forks.push(head + 1);
        let orphans = self.mined.split_off(self.mined.partition_point(|mined| mined.block <= head));
        for orphan in &orphans {
            self.by_hash.remove(&orphan.hash());
            self.sent_in.entry(orphan.transaction.signer()).or_default().pop();
        }
        Ok(orphans.into_iter().map(|mined| mined.transaction).collect())
    }
}
