//! Noticing that a reorg has removed a transaction. Only another block at its height proves that: a node that lacks the
//! block is merely late.

use super::{SendResult, Sender};
use crate::model::{Ledger, Operation, Transaction, TransactionState};
use crate::tracking::REORG_HORIZON;

impl Sender {
    /// Checks the wallet's newest transactions, back to the first that still stands. Returns whether any was undone.
    pub async fn detect_reorg(&self, ledger: Ledger) -> SendResult<bool> {
        let mut has_changed = false;
        while let Some(newest) = self.journal.last_mined(ledger)?.filter(|newest| self.may_be_undone(newest))
            && self.recheck(&newest).await?
        {
            has_changed = true;
        }
        Ok(has_changed)
    }

    /// Checks an operation's recent or missing receipts against the node.
    pub async fn recheck_operation(&self, operation: &Operation) -> SendResult<()> {
        for transaction in operation.transactions.iter().rev() {
            match transaction.state {
                TransactionState::Pending => {}
                TransactionState::Lost | TransactionState::Displaced => self.look_again(transaction).await?,
                _ if self.may_be_undone(transaction) => drop(self.recheck(transaction).await?),
                _ => {}
            }
        }
        Ok(())
    }

    fn may_be_undone(&self, transaction: &Transaction) -> bool {
        self.clock.now().distance(transaction.last_signed) < REORG_HORIZON
    }

    /// Returns whether a mined transaction has left its block.
    async fn recheck(&self, mined: &Transaction) -> SendResult<bool> {
        let Some(known) = &mined.receipt else { return Ok(false) };
        let has_left = match self.node.block_hash(known.block).await? {
            Some(hash) => hash != known.block_hash,
            // The transport lowers its head only on proof, and a chain that is now shorter has no such block.
            None => {
                self.node.app().raise_floor(known.block, known.block_hash);
                self.node.app().newest_block() < Some(known.block)
            }
        };
        if !has_left {
            return Ok(false);
        }
        match self.find_receipt(mined, usize::MAX).await? {
            // The two answers came from nodes on different forks.
            Some(found) if found.block_hash == known.block_hash => return Ok(false),
            found => {
                self.node.app().rewind_to(known.block.saturating_sub(1));
                match found {
                    Some(receipt) => self.record(mined, &receipt)?,
                    None => self.move_to(mined, TransactionState::Pending, None)?,
                }
            }
        }
        Ok(true)
    }

    /// For a nonce that was used, though by nothing of ours that the node would show.
    async fn look_again(&self, transaction: &Transaction) -> SendResult<()> {
        match self.find_receipt(transaction, usize::MAX).await? {
            Some(receipt) => self.record(transaction, &receipt),
            None => Ok(()),
        }
    }
}
