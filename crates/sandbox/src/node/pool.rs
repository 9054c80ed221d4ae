//! Transactions that wait: for an earlier nonce, for the base fee to fall, or to be released.

use alloy_consensus::Transaction as _;
use alloy_primitives::{Address, B256};

use crate::Error;
use crate::chain::{Chain, Transaction, is_signed};

const MAX_WAITING: usize = 256;
/// By how much a replacement must raise both the fee cap and the tip, as in geth.
const PRICE_BUMP_PERCENT: u128 = 10;

#[derive(Debug, Default)]
pub(crate) struct Pool {
    /// In order of arrival.
    waiting: Vec<Transaction>,
    /// While set, none is mined.
    pub(super) is_held: bool,
}

impl Pool {
    /// The refusals are in geth's words, which wallet libraries match on.
    pub(super) fn add(&mut self, transaction: Transaction) -> Result<(), Error> {
        match self.position(transaction.signer(), transaction.nonce()).and_then(|place| self.waiting.get_mut(place)) {
            Some(rival) if rival.tx_hash() == transaction.tx_hash() => return Err(Error::refused("already known")),
            Some(rival) if outbids(&transaction, rival) => *rival = transaction,
            Some(_) => return Err(Error::refused("replacement transaction underpriced")),
            None => self.waiting.push(transaction),
        }
        Ok(())
    }

    /// Takes back the newest arrival if there are too many.
    pub(super) fn enforce_limit(&mut self, newest: B256) -> Result<(), Error> {
        if self.waiting.len() > MAX_WAITING && self.waiting.pop_if(|last| *last.tx_hash() == newest).is_some() {
            return Err(Error::refused(format!("txpool is full: {MAX_WAITING} transactions are waiting")));
        }
        Ok(())
    }

    /// Puts the transactions of reorganised blocks ahead of those that came since.
    pub(super) fn put_back(&mut self, orphans: Vec<Transaction>) {
        self.waiting.splice(..0, orphans);
    }

    /// Removes the earliest that can be mined now, and any whose nonce has been used.
    pub(super) fn take_next(&mut self, chain: &Chain) -> Option<Transaction> {
        let next_nonce = |transaction: &Transaction| chain.nonce(transaction.signer(), chain.head());
        self.waiting.retain(|transaction| transaction.nonce() >= next_nonce(transaction));
        let pays = |transaction: &Transaction| {
            !is_signed(transaction) || transaction.max_fee_per_gas() >= chain.next_base_fee().into()
        };
        let ready = self.waiting.iter().position(|waiting| waiting.nonce() == next_nonce(waiting) && pays(waiting));
        ready.filter(|_| !self.is_held).map(|place| self.waiting.remove(place))
    }

    pub(crate) fn find(&self, hash: B256) -> Option<&Transaction> {
        self.waiting.iter().find(|transaction| *transaction.tx_hash() == hash)
    }

    pub(crate) fn hashes(&self) -> Vec<B256> {
        self.waiting.iter().map(|transaction| *transaction.tx_hash()).collect()
    }

    /// The sender's first nonce from `mined` on that no waiting transaction has.
    pub(crate) fn next_nonce(&self, sender: Address, mined: u64) -> u64 {
        (mined..).find(|nonce| self.position(sender, *nonce).is_none()).unwrap_or(mined)
    }

    fn position(&self, sender: Address, nonce: u64) -> Option<usize> {
        self.waiting.iter().position(|waiting| waiting.signer() == sender && waiting.nonce() == nonce)
    }
}

fn outbids(new: &Transaction, old: &Transaction) -> bool {
    let is_raised = |new: u128, old: u128| new > old && new >= old.saturating_mul(100 + PRICE_BUMP_PERCENT) / 100;
    is_raised(new.max_fee_per_gas(), old.max_fee_per_gas())
        && is_raised(new.priority_fee_or_price(), old.priority_fee_or_price())
}
