//! Transactions: reading them, admitting them and charging for them.

use alloy_consensus::transaction::{Recovered, SignerRecoverable};
use alloy_consensus::{Signed, Transaction as _, TxEip1559, TxEnvelope};
use alloy_eips::Decodable2718;
use alloy_primitives::{Address, B256, Bytes, Signature, U256};
use hashpower_core::{Revert, Timestamp};
use serde::{Deserialize, Serialize};

use super::CHAIN_ID;
use crate::Error;
use crate::contracts::{Emitted, is_contract};

pub(crate) const BASE_FEE: u64 = crate::network::LEAST_BASE_FEE;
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
    pub gas_used: u64,
    /// Each log's index, once others have been forgotten.
    pub(super) log_indexes: Vec<u32>,
}

impl From<&Transaction> for Unsigned {
    fn from(sent: &Transaction) -> Self {
        let (from, to, data) = (sent.signer(), sent.to().unwrap_or_default(), sent.input().clone());
        Self { from, to, data, value: sent.value(), gas: sent.gas_limit() }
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
        (self.log_indexes, self.verdict) = (indexes, Ok(logs));
        let call = Unsigned { data: Bytes::new(), ..Unsigned::from(&self.transaction) };
        self.transaction = call.into_transaction(self.transaction.nonce(), self.hash());
    }

    pub(crate) fn is_transfer(&self) -> bool {
        !self.transaction.to().is_some_and(is_contract)
    }

    pub(crate) fn is_signed(&self) -> bool {
        self.transaction.max_fee_per_gas() != 0
    }

    pub(crate) fn gas_price(&self) -> u128 {
        self.transaction.effective_gas_price(Some(BASE_FEE))
    }

    pub(crate) fn succeeded(&self) -> Result<&Self, Error> {
        self.verdict.as_ref().map(|_| self).map_err(|revert| revert.clone().into())
    }
}

/// There is no EVM to meter, so gas is a simple function of what went in and what came out.
pub(crate) fn gas_used(to: Address, data: &[u8], logs: usize) -> u64 {
    let execution = if is_contract(to) { 20_000 + 8_000 * logs as u64 } else { 0 };
    TRANSFER_GAS + 16 * data.len() as u64 + execution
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
    if most < BASE_FEE.into() {
        return Err(Error::refused(format!("max fee per gas less than block base fee: have {most} want {BASE_FEE}")));
    }
    if envelope.max_priority_fee_per_gas() > Some(most) {
        return Err(Error::refused("max priority fee per gas higher than max fee per gas"));
    }
    envelope.try_into_recovered().map_err(|_| Error::refused("invalid sender: the signature is not valid"))
}

/// Returns the recipient if a sender with `balance` may send this.
pub(super) fn admit(transaction: &Transaction, balance: U256) -> Result<Address, Error> {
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
