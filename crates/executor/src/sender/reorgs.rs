//! Noticing that a reorg has removed a transaction. Only another block at its height proves that: a node that lacks the
//! block is merely late.

use super::{SendResult, Sender};
use crate::model::{Ledger, Operation, Receipt, Transaction, TransactionState};
use crate::tracking::REORG_HORIZON;

/// What the node says of receipts that the journal holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Receipts {
    Stand,
    /// A reorg had removed some, and the journal now knows.
    WereUndone,
    /// The node is late, or its answers came from two forks.
    Unconfirmed,
}

/// Where a mined transaction is now.
enum Place {
    Same,
    /// With its new receipt, if it has been mined again.
    Left(Option<Receipt>),
    Unknown,
}

impl Sender {
    /// Checks the wallet's newest transactions, back to the first that still stands. Returns whether any was undone.
    pub async fn detect_reorg(&self, ledger: Ledger) -> SendResult<bool> {
        Ok(self.check_receipts(ledger, u64::MAX).await? == Receipts::WereUndone)
    }

    /// Checks the wallet's newest transactions, back to the first that stands in a block up to `trusted_until`.
    ///
    /// A later one that stands proves nothing of those before it, since it may have been mined after the reorg.
    pub async fn check_receipts(&self, ledger: Ledger, trusted_until: u64) -> SendResult<Receipts> {
        let mut verdict = Receipts::Stand;
        let mut undone = Vec::new();
        let mut nonce = self.journal.next_nonce(ledger)?;
        while let Some(mined) = self.journal.mined_before(ledger, nonce)?.filter(|mined| self.may_be_undone(mined)) {
            nonce = mined.nonce;
            match self.place_of(&mined).await? {
                Place::Left(receipt) => undone.push((mined, receipt)),
                Place::Same if mined.receipt.is_some_and(|receipt| receipt.block > trusted_until) => {}
                Place::Same => break,
                Place::Unknown => {
                    verdict = Receipts::Unconfirmed;
                    break;
                }
            }
        }
        if undone.is_empty() {
            return Ok(verdict);
        }
        self.replay(undone).map(|()| Receipts::WereUndone)
    }

    /// Checks an operation's recent or missing receipts against the node.
    pub async fn recheck_operation(&self, operation: &Operation) -> SendResult<()> {
        for transaction in operation.transactions.iter().rev() {
            match (transaction.state, &transaction.receipt) {
                (TransactionState::Lost | TransactionState::Displaced, _) => self.look_again(transaction).await?,
                (_, Some(known)) if self.may_be_undone(transaction) => {
                    if let Place::Left(_) = self.place_of(transaction).await? {
                        self.check_receipts(operation.ledger, known.block.saturating_sub(1)).await?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn may_be_undone(&self, transaction: &Transaction) -> bool {
        self.clock.now().distance(transaction.last_signed) < REORG_HORIZON
    }

    async fn place_of(&self, mined: &Transaction) -> SendResult<Place> {
        let Some(known) = &mined.receipt else { return Ok(Place::Unknown) };
        match self.node.block_hash(known.block).await? {
            Some(hash) if hash == known.block_hash => return Ok(Place::Same),
            Some(_) => {}
            // The transport lowers its head only on proof, and a chain that is now shorter has no such block.
            None => {
                self.node.app().raise_floor(known.block, known.block_hash);
                if self.node.app().newest_block() >= Some(known.block) {
                    return Ok(Place::Unknown);
                }
            }
        }
        Ok(match self.find_receipt(mined, usize::MAX).await? {
            // The two answers came from nodes on different forks.
            Some(found) if found.block_hash == known.block_hash => Place::Unknown,
            found => Place::Left(found),
        })
    }

    /// Takes back what was `undone`, newest first, and then records what was mined again, oldest first. One transaction
    /// may cancel another's order, so the journal must hear of them in the chain's order.
    fn replay(&self, undone: Vec<(Transaction, Option<Receipt>)>) -> SendResult<()> {
        for (mined, _) in &undone {
            mined.receipt.iter().for_each(|known| self.node.app().rewind_to(known.block.saturating_sub(1)));
            self.move_to(mined, TransactionState::Pending, None)?;
        }
        for (mined, found) in undone.into_iter().rev() {
            let Some(receipt) = found else { break };
            self.record(&Transaction { state: TransactionState::Pending, receipt: None, ..mined }, &receipt)?;
        }
        Ok(())
    }

    /// For a nonce that was used, though by nothing of ours that the node would show.
    async fn look_again(&self, transaction: &Transaction) -> SendResult<()> {
        match self.find_receipt(transaction, usize::MAX).await? {
            Some(receipt) => self.record(transaction, &receipt),
            None => Ok(()),
        }
    }
}
