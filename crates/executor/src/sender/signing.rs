//! Signing a call, journaling it, and offering it to the node.

use std::sync::Arc;
use std::time::Duration;

use alloy_consensus::{TxEip1559, TxEnvelope};
use alloy_eips::{Decodable2718, Encodable2718};
use alloy_primitives::Bytes;

use super::GasOffer;
use super::error::{SendError, SendResult};
use super::remote::RemoteSigner;
use super::signer::Signer;
use crate::chain::Node;
use crate::journal::{Journal, JournalResult};
use crate::model::{
    Call, Clock, Lane, Ledger, Operation, Reserved, Spend, Spent, Transaction, WallTime, WalletOnExchange,
};
use crate::tracking::Tracker;

/// Long enough for a stalled RPC to time out and the next to be tried.
const SEND_PATIENCE: Duration = Duration::from_secs(5);

/// Bytes for one nonce. They may be sent only once they are in the journal.
#[derive(Debug, Clone)]
pub struct Signed {
    pub ledger: Ledger,
    pub nonce: u64,
    pub raw: Bytes,
}

#[derive(Debug, Clone)]
pub struct Sender {
    pub(super) node: Node,
    pub(super) journal: Arc<Journal>,
    pub(super) clock: Clock,
    /// Absent in the commands that only look.
    signer: Option<Signer>,
}

impl Sender {
    pub fn new(node: Node, journal: Arc<Journal>, clock: Clock, signer: Option<Signer>) -> Self {
        Self { node, journal, clock, signer }
    }

    #[must_use]
    pub fn in_lane(&self, lane: Lane) -> Self {
        Self { node: self.node.in_lane(lane), ..self.clone() }
    }

    pub async fn sign(&self, ledger: Ledger, nonce: u64, call: &Call, fees: GasOffer) -> SendResult<Signed> {
        let transaction = TxEip1559 {
            chain_id: self.node.app().config.network.chain_id(),
            nonce,
            gas_limit: fees.gas_limit,
            max_fee_per_gas: fees.max_fee.get(),
            max_priority_fee_per_gas: fees.tip.get(),
            to: call.to.into(),
            value: call.value,
            input: call.data.clone(),
            ..TxEip1559::default()
        };
        let signer = self.signer.as_ref().ok_or(SendError::NoKey)?;
        let raw = signer.sign(self.node.wallet(), transaction).await?.encoded_2718().into();
        Ok(Signed { ledger, nonce, raw })
    }

    /// Journals `signed` as the operation's next step.
    pub fn record_step(&self, operation: &Operation, signed: &Signed, reserved: Reserved) -> JournalResult<()> {
        let now = self.clock.now();
        let orders = Spend {
            amount: Spent::Orders(reserved.orders),
            source: format!("signed:{}", signed.nonce),
            caller: operation.request.caller.clone(),
            time: now.seconds(),
            inferred_from: None,
        };
        self.journal.atomically(|| {
            self.journal.add_transaction(operation, signed.nonce, &signed.raw, reserved, now)?;
            self.journal.add_spend(operation.ledger, &orders)
        })
    }

    /// Offers bytes to the node, but not after `deadline`. Its answer proves nothing either way: only a receipt does.
    pub async fn send(&self, signed: &Signed, deadline: WallTime) {
        let patience = deadline.since(self.clock.now()).min(SEND_PATIENCE);
        if patience.is_zero() {
            return;
        }
        if let Ok(Err(error)) = tokio::time::timeout(patience, self.node.send(&signed.raw)).await {
            tracing::warn!("The node did not acknowledge a transaction. {error}");
            let note = || self.journal.note_send_failure(signed.ledger, signed.nonce, &error.to_string());
            let _ = self.journal.without_fsync(note);
        }
    }

    /// Ends the validity of whatever a clock that was set back would keep alive.
    pub fn mind_the_clock(&self) -> JournalResult<()> {
        let has_stepped = self.clock.step_back().is_some();
        self.journal.expire_after_clock_step(self.clock.now(), has_stepped)
    }

    pub fn remote_signer(&self) -> Option<&RemoteSigner> {
        if let Some(Signer::Remote(signer)) = &self.signer { Some(signer) } else { None }
    }

    pub fn has_key(&self) -> bool {
        self.signer.is_some()
    }

    pub fn tracker(&self, ledger: Ledger) -> Tracker<'_> {
        let owner = WalletOnExchange { wallet: self.node.wallet(), contracts: self.node.app().config.contracts };
        Tracker { journal: &self.journal, ledger, owner, now: self.clock.now() }
    }
}

pub(super) fn decode(raw: &Bytes) -> SendResult<TxEip1559> {
    match TxEnvelope::decode_2718_exact(raw) {
        Ok(TxEnvelope::Eip1559(signed)) => Ok(signed.strip_signature()),
        _ => Err(SendError::Unreadable),
    }
}

pub(super) fn call_in(transaction: &TxEip1559) -> Call {
    Call { to: transaction.to.into_to().unwrap_or_default(), data: transaction.input.clone(), value: transaction.value }
}

impl Transaction {
    /// What was signed for the operation.
    pub fn call(&self) -> SendResult<Call> {
        Ok(call_in(&decode(&self.raw)?))
    }

    /// The newest bytes that make the operation's call, and the newest no-op if there is one.
    pub fn latest_call_and_no_op(&self) -> (&Bytes, Option<&Bytes>) {
        let call = self.call().ok();
        let makes_the_call = |raw: &&Bytes| decode(raw).ok().map(|version| call_in(&version)) == call;
        let latest_call = self.versions().rfind(makes_the_call).unwrap_or(&self.raw);
        (latest_call, Some(self.latest()).filter(|latest| *latest != latest_call))
    }
}
