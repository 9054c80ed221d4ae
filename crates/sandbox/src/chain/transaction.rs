//! Transactions: reading them, admitting them and charging for them.

use alloy_consensus::transaction::{Recovered, SignerRecoverable};
use alloy_consensus::{Signed, Transaction as _, TxEip1559, TxEnvelope};
use alloy_eips::Decodable2718;
use alloy_primitives::{Address, B256, Bytes, Signature, U256};
use hashpower_core::gas::TRANSACTION_CAP;
use hashpower_core::{Movement, Revert, Timestamp};
use serde::{Deserialize, Serialize};

use crate::contracts::{Emitted, Frame, is_contract};
use crate::{CHAIN_ID, Error, LEAST_BASE_FEE};

/// Of a block, and of the sandbox's own transactions, which the cap on others does not bind.
pub(crate) const GAS_LIMIT: u64 = 1_000_000_000;
const TRANSFER_GAS: u64 = 21_000;

pub(crate) type Transaction = Recovered<TxEnvelope>;

/// A transaction that needs no key.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Unsigned {
    pub from: Address,
    pub to: Address,
    pub data: Bytes,
    pub value: U256,
    pub gas: u64,
}

#[derive(Debug)]
pub(crate) struct Mined {
    pub block: u64,
    pub time: Timestamp,
    pub transaction: Transaction,
    pub verdict: Result<Vec<Emitted>, Revert>,
    /// The vault's payments, which only its subgraph shows.
    pub movements: Vec<Movement>,
    pub gas_used: u64,
    /// Of its block.
    pub(super) base_fee: u64,
    /// Each log's index, once others have been forgotten.
    pub(super) log_indexes: Vec<u32>,
}

/// Where a transaction's gas figure comes from.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Gas {
    /// The core's model.
    Metered,
    /// The state file, so that a change to the model changes no saved receipt or balance.
    Saved { used: u64, reverted: bool },
    /// The formula behind state files of format 1, which hold no figure.
    FirstFormat,
}

impl Gas {
    /// What the transaction needed, now that `frame` has run it. More than its limit means that it ran out.
    pub(super) fn needed(self, transaction: &Transaction, frame: &Frame) -> u64 {
        match self {
            Self::Metered => frame.gas,
            Self::Saved { used, reverted: true } if used == transaction.gas_limit() => u64::MAX,
            Self::Saved { used, .. } => used,
            Self::FirstFormat => {
                let calls_contract = transaction.to().is_some_and(is_contract);
                let execution = if calls_contract { 20_000 + 8_000 * frame.logs.len() as u64 } else { 0 };
                TRANSFER_GAS + 16 * transaction.input().len() as u64 + execution
            }
        }
    }
}

impl From<&Transaction> for Unsigned {
    fn from(sent: &Transaction) -> Self {
        Self {
            from: sent.signer(),
            to: sent.to().unwrap_or_default(),
            data: sent.input().clone(),
            value: sent.value(),
            gas: sent.gas_limit(),
        }
    }
}

impl Unsigned {
    pub(crate) fn call(from: Address, to: Address, data: Bytes) -> Self {
        Self { from, to, data, value: U256::ZERO, gas: GAS_LIMIT }
    }

    /// It offers no fee, which no signed transaction may do.
    pub(super) fn into_transaction(self, nonce: u64, hash: B256) -> Transaction {
        let Self { from, to, data: input, value, gas: gas_limit } = self;
        let fields =
            TxEip1559 { chain_id: CHAIN_ID, nonce, gas_limit, to: to.into(), value, input, ..Default::default() };
        let placeholder = Signature::new(U256::ONE, U256::ONE, false);
        Recovered::new_unchecked(Signed::new_unchecked(fields, placeholder, hash).into(), from)
    }
}

impl Mined {
    pub(crate) fn hash(&self) -> B256 {
        *self.transaction.tx_hash()
    }

    pub(crate) fn logs(&self) -> &[Emitted] {
        self.verdict.as_deref().unwrap_or_default()
    }

    pub(crate) fn indexed_logs(&self) -> impl Iterator<Item = (u32, &Emitted)> {
        self.log_indexes.iter().copied().chain(0..).zip(self.logs())
    }

    /// Forgets the other logs, and the calldata. For an unsigned transaction, whose hash does not depend on that.
    pub(crate) fn keep_only(&mut self, is_kept: impl Fn(u32, &Emitted) -> bool) {
        let kept = self.indexed_logs().filter(|(index, log)| is_kept(*index, log));
        let (indexes, logs) = kept.map(|(index, log)| (index, log.clone())).unzip();
        self.log_indexes = indexes;
        self.verdict = Ok(logs);
        let call = Unsigned { data: Bytes::new(), ..Unsigned::from(&self.transaction) };
        self.transaction = call.into_transaction(self.transaction.nonce(), self.hash());
    }

    pub(crate) fn is_transfer(&self) -> bool {
        !self.transaction.to().is_some_and(is_contract)
    }

    pub(crate) fn is_signed(&self) -> bool {
        is_signed(&self.transaction)
    }

    pub(crate) fn gas_price(&self) -> u128 {
        self.transaction.effective_gas_price(Some(self.base_fee))
    }

    pub(crate) fn succeeded(&self) -> Result<&Self, Error> {
        self.verdict.as_ref().map(|_| self).map_err(|revert| revert.clone().into())
    }
}

/// Only an unsigned transaction offers no fee.
pub(crate) fn is_signed(transaction: &Transaction) -> bool {
    transaction.max_fee_per_gas() != 0
}

/// The refusals here and below are in geth's words, which wallet libraries match on.
pub(crate) fn decode_signed(raw: &[u8]) -> Result<Transaction, Error> {
    let envelope = TxEnvelope::decode_2718_exact(raw)
        .map_err(|error| Error::refused(format!("failed to decode signed transaction: {error}")))?;
    if envelope.is_eip4844() || envelope.is_eip7702() {
        return Err(Error::refused("transaction type not supported"));
    }
    if let Some(chain) = envelope.chain_id().filter(|chain| *chain != CHAIN_ID) {
        return Err(Error::refused(format!("invalid chain id for signer: have {chain} want {CHAIN_ID}")));
    }
    let most = envelope.max_fee_per_gas();
    if most < LEAST_BASE_FEE.into() {
        let refusal = format!("max fee per gas less than block base fee: have {most} want {LEAST_BASE_FEE}");
        return Err(Error::refused(refusal));
    }
    if envelope.max_priority_fee_per_gas() > Some(most) {
        return Err(Error::refused("max priority fee per gas higher than max fee per gas"));
    }
    envelope.try_into_recovered().map_err(|_| Error::refused("invalid sender: the signature is not valid"))
}

/// Refuses a new signed transaction that asks for more gas than one may use.
pub(crate) fn check_gas_cap(gas: u64) -> Result<(), Error> {
    if gas > TRANSACTION_CAP {
        return Err(Error::refused(format!("transaction gas limit too high (cap: {TRANSACTION_CAP}, tx: {gas})")));
    }
    Ok(())
}

/// Returns the recipient if a sender with `balance` may send this.
pub(crate) fn admit(transaction: &Transaction, balance: U256) -> Result<Address, Error> {
    let to = transaction.to().ok_or_else(|| Error::refused("the sandbox has no EVM, so it cannot create contracts"))?;
    let gas = transaction.gas_limit();
    if gas < TRANSFER_GAS {
        return Err(Error::refused(format!("intrinsic gas too low: have {gas}, want {TRANSFER_GAS}")));
    }
    if gas > GAS_LIMIT {
        return Err(Error::refused(format!("exceeds block gas limit of {GAS_LIMIT}")));
    }
    let cost = (U256::from(gas) * U256::from(transaction.max_fee_per_gas())).saturating_add(transaction.value());
    if cost > balance {
        return Err(Error::refused(format!("insufficient funds for gas * price + value: have {balance} want {cost}")));
    }
    Ok(to)
}
