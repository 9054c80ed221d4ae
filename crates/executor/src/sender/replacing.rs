//! What to offer for a nonce that is not being mined: the same bytes, the same call at higher fees, or a no-op.

use std::time::Duration;

use alloy_consensus::TxEip1559;
use alloy_primitives::{Bytes, keccak256};

use super::fees::TRANSFER_GAS;
use super::signing::{call_in, decode};
use super::{GasLimits, GasOffer, SendError, SendResult, Sender};
use crate::chain::{GasVerdict, WalletState};
use crate::model::{
    Call, Caller, Lane, Plan, Request, Reserved, Step, Transaction, TransactionState, WallTime, Wei, day_before,
};

/// Fifteen of Base's blocks. Each rise doubles it, so that a stalled chain does not run the fees up at once.
const FIRST_RISE_AFTER: Duration = Duration::from_secs(3);
const MAX_DOUBLINGS: usize = 5;

impl Sender {
    /// The bytes to send for a pending nonce, and until when they may be sent.
    pub(super) async fn next_offer(
        &self,
        pending: &Transaction,
        wallet: WalletState,
        limits: GasLimits,
    ) -> SendResult<Option<(Bytes, WallTime)>> {
        let latest = decode(pending.latest())?;
        let no_op = Call::no_op(self.node.wallet());
        let has_expired = self.clock.now() > pending.deadline;
        if has_expired && call_in(&latest) != no_op {
            if !self.has_key() {
                return Ok(None);
            }
            // It may pass the cap on the price of gas, but uses so little that it costs less than what it replaces.
            let fees = GasOffer::replacing(&latest, TRANSFER_GAS, wallet.prices, limits.exit_price);
            return Ok(self.replace(pending, &no_op, fees).await?.map(|raw| (raw, WallTime::END)));
        }
        let deadline = if has_expired { WallTime::END } else { pending.deadline };
        let raised = match self.raised_fees(pending, &latest, wallet, limits).await {
            Ok(Some(fees)) => self.replace(pending, &call_in(&latest), fees).await?,
            _ => None,
        };
        Ok(Some((raised.unwrap_or_else(|| pending.latest().clone()), deadline)))
    }

    /// Journals a no-op for the next nonce to be mined, unless the journal or the node has a transaction for it.
    ///
    /// Such a gap is left when a reorg removes another program's transaction. Nothing after it can be mined.
    pub(super) async fn fill_gap_before(
        &self,
        stuck: &Transaction,
        wallet: WalletState,
        limits: GasLimits,
    ) -> SendResult<()> {
        let ledger = stuck.ledger;
        let nonce = wallet.mined;
        match self.journal.transaction(ledger, nonce)? {
            Some(own) if own.receipt.is_some() => return self.detect_reorg(ledger).await.map(drop),
            // Until then it may only be the node's count that is late.
            _ if self.clock.now() <= stuck.deadline => return Ok(()),
            // It had lost its nonce to the transaction that is now gone, so it is in the race again.
            Some(own) => return Ok(self.move_to(&own, TransactionState::Pending, None)?),
            None => {}
        }
        if self.node.count_with_pending().await? > nonce || wallet.prices.total > limits.exit_price {
            return Ok(());
        }
        let call = Call::no_op(self.node.wallet());
        let GasVerdict::Needs(gas) = self.node.try_out(&call, None).await? else { return Ok(()) };
        let fees = GasOffer::offer(wallet.prices, gas, self.node.l1_fee(&call).await?, limits.exit_price);
        let signed = self.sign(ledger, nonce, &call, fees).await?;
        let note = format!("use up nonce {nonce}, which holds back later transactions.");
        let plan = Plan { steps: vec![Step::Transfer(call)], note, ..Plan::default() };
        let request = Request::internal(Caller::Watcher, "fill_nonce", Lane::Ordinary);
        let now = self.clock.now();
        let reserved = Reserved { gas: fees.most(), chain_time: stuck.chain_time_at(now), ..Reserved::default() };
        // If another process was first, the nonce is refused and the operation goes with it.
        Ok(self.journal.atomically(|| {
            let id = self.journal.add_operation(ledger, &request, &plan, None, now + request.validity, now)?;
            self.record_step(&self.journal.operation(id)?, &signed, reserved)
        })?)
    }

    /// Higher fees for the same call, if it is stuck for want of them and they are allowed.
    async fn raised_fees(
        &self,
        pending: &Transaction,
        latest: &TxEip1559,
        wallet: WalletState,
        limits: GasLimits,
    ) -> SendResult<Option<GasOffer>> {
        let is_underpriced = Wei::new(latest.max_fee_per_gas) < wallet.prices.total;
        let patience = FIRST_RISE_AFTER * (1 << pending.replacements.len().min(MAX_DOUBLINGS));
        let is_overdue = pending.nonce == wallet.mined && self.clock.now().distance(pending.last_signed) >= patience;
        // What the node has lost needs only to be sent again.
        let is_stuck = is_underpriced || (is_overdue && self.node.has_transaction(keccak256(pending.latest())).await?);
        if !is_stuck || !self.has_key() {
            return Ok(None);
        }
        let mut most = self.node.balance().await?.saturating_sub(Wei::saturating_from(latest.value));
        let mut price = limits.exit_price;
        if pending.reserved.is_within_gas_budget && !latest.input.is_empty() {
            price = limits.price;
            most = most.min(self.gas_budget_left(pending, limits)?);
        }
        let cap = price.min(most.divided_by(latest.gas_limit));
        let fees = GasOffer::replacing(latest, latest.gas_limit, wallet.prices, cap);
        Ok(Some(fees).filter(|fees| (wallet.prices.total..=cap).contains(&fees.max_fee)))
    }

    /// What the day's budget has for `pending`, beside the other transactions in flight.
    fn gas_budget_left(&self, pending: &Transaction, limits: GasLimits) -> SendResult<Wei> {
        let since = day_before(pending.chain_time_at(self.clock.now()));
        let others =
            self.journal.pending_transactions(pending.ledger)?.into_iter().filter(|it| it.nonce != pending.nonce);
        let used = self.journal.gas_since(pending.ledger, None, since)?;
        Ok(limits.daily.saturating_sub(used).saturating_sub(others.map(|other| other.reserved.gas).sum()))
    }

    /// Signs and journals a replacement. `None` if another process added one first, or the signer failed.
    async fn replace(&self, pending: &Transaction, call: &Call, fees: GasOffer) -> SendResult<Option<Bytes>> {
        let raw = match self.sign(pending.ledger, pending.nonce, call, fees).await {
            Ok(signed) => signed.raw,
            // What is already signed can still be offered.
            Err(SendError::Signer(error)) => {
                tracing::warn!("Nonce {} could not be replaced. {error}", pending.nonce);
                return Ok(None);
            }
            Err(error) => return Err(error),
        };
        let reserved = Reserved { gas: pending.reserved.gas.max(fees.most()), ..pending.reserved };
        Ok(self.journal.add_replacement(pending, &raw, reserved, self.clock.now())?.then_some(raw))
    }
}
