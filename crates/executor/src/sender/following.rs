//! Following each signed nonce until the chain settles it.

use std::time::Duration;

use alloy_primitives::{Bytes, keccak256};
use futures_util::future::try_join_all;
use tokio::time::{Instant, sleep, timeout};

use super::signing::{call_in, decode};
use super::{GasLimits, SendResult, Sender, Signed};
use crate::journal::JournalResult;
use crate::model::{Ledger, Receipt, Transaction, TransactionState, WallTime};

/// How often bytes that have no receipt are offered again, at first.
const PUSH_INTERVAL: Duration = Duration::from_secs(1);
const FIRST_POLL: Duration = Duration::from_millis(25);
const SLOWEST_POLL: Duration = Duration::from_millis(500);
/// How long after its deadline a used nonce may lack a receipt before it no longer counts as in flight.
const LOST_AFTER: Duration = Duration::from_secs(60);
/// Older versions of a transaction are asked about only once its nonce is seen to be used.
const VERSIONS_POLLED: usize = 2;

impl Sender {
    /// Records the receipts that have come, and pushes on what has waited for a while.
    pub async fn follow(&self, ledger: Ledger, limits: GasLimits) -> SendResult<()> {
        self.mind_the_clock()?;
        // A node that withholds receipts may still take transactions.
        let collected = self.collect_receipts(ledger).await;
        let pending = self.journal.pending_transactions(ledger)?;
        let now = self.clock.now();
        let has_waited =
            |pending: &Transaction| now > pending.deadline || now.distance(pending.signed) >= PUSH_INTERVAL;
        // Bytes signed for one sandbox are valid on the next, so the chain is checked before any are sent.
        if !pending.iter().any(has_waited) || self.journal.enter_ledger(&self.node.identity().await?)? != ledger {
            return collected;
        }
        let _ = timeout(PUSH_INTERVAL, self.node.check_head()).await;
        let wallet = self.node.wallet_state().await?;
        if let Some(first) = pending.first().filter(|first| first.nonce > wallet.mined) {
            // The no-op is sent in the next round. A failure here must not keep later nonces from being replaced.
            let _ = self.fill_gap_before(first, wallet, limits).await;
        }
        let mut offers = Vec::new();
        for transaction in &pending {
            if wallet.mined > transaction.nonce {
                self.trace_used_nonce(transaction).await?;
            } else if let Some((raw, deadline)) = self.next_offer(transaction, wallet, limits).await? {
                offers.push((Signed { ledger, nonce: transaction.nonce, raw }, deadline));
            }
        }
        // Filling a nonce releases what is queued behind it, so expired transactions there are replaced first. The
        // no-ops go again in their turn, for nodes that keep no queue.
        let queued_no_ops = offers.iter().skip(1).filter(|(_, deadline)| *deadline == WallTime::END);
        for (signed, deadline) in queued_no_ops.chain(&offers).collect::<Vec<_>>() {
            self.mind_the_clock()?;
            let is_still_valid =
                self.journal.transaction(ledger, signed.nonce)?.is_some_and(|it| it.deadline == *deadline);
            if is_still_valid || *deadline == WallTime::END {
                self.send(signed, *deadline).await;
            }
        }
        self.collect_receipts(ledger).await
    }

    /// Waits until `is_over`, or until `give_up`. Trouble with the node is waited out.
    pub async fn wait(
        &self,
        ledger: Ledger,
        limits: GasLimits,
        give_up: WallTime,
        is_over: impl Fn() -> JournalResult<bool>,
    ) -> JournalResult<()> {
        let waiting = async {
            let mut pause = FIRST_POLL;
            let _ = self.follow(ledger, limits).await;
            let mut pushed = Instant::now();
            while !is_over()? {
                sleep(pause).await;
                pause = (pause * 2).min(SLOWEST_POLL);
                if pushed.elapsed() >= PUSH_INTERVAL {
                    let _ = self.follow(ledger, limits).await;
                    pushed = Instant::now();
                } else {
                    let _ = self.collect_receipts(ledger).await;
                }
            }
            Ok(())
        };
        timeout(give_up.since(self.clock.now()).max(PUSH_INTERVAL * 3), waiting).await.unwrap_or(Ok(()))
    }

    pub async fn collect_receipts(&self, ledger: Ledger) -> SendResult<()> {
        for transaction in self.journal.pending_transactions(ledger)? {
            if let Some(receipt) = self.find_receipt(&transaction, VERSIONS_POLLED).await? {
                self.record(&transaction, &receipt)?;
            }
        }
        Ok(())
    }

    /// The receipt of any of the `newest` versions.
    pub(super) async fn find_receipt(&self, transaction: &Transaction, newest: usize) -> SendResult<Option<Receipt>> {
        let versions: Vec<&Bytes> = transaction.versions().rev().take(newest).collect();
        let receipts = try_join_all(versions.into_iter().map(|raw| self.receipt_of(raw))).await?;
        Ok(receipts.into_iter().flatten().next())
    }

    pub(super) fn record(&self, transaction: &Transaction, receipt: &Receipt) -> SendResult<()> {
        let mined = transaction.version_with(receipt.transaction_hash).map(decode).transpose()?;
        let state = if mined.as_ref().map(call_in) != Some(transaction.call()?) {
            TransactionState::Replaced
        } else if receipt.succeeded {
            TransactionState::Succeeded
        } else {
            TransactionState::Reverted
        };
        self.node.app().raise_floor(receipt.block, receipt.block_hash);
        Ok(self.move_to(transaction, state, Some(receipt))?)
    }

    /// Changes a transaction's state and what it counts against the limits, together.
    pub(super) fn move_to(
        &self,
        seen: &Transaction,
        state: TransactionState,
        receipt: Option<&Receipt>,
    ) -> JournalResult<()> {
        self.journal.without_fsync(|| {
            if self.journal.move_transaction(seen, state, receipt)? {
                self.tracker(seen.ledger).recount(seen, state, receipt)?;
            }
            Ok(())
        })
    }

    async fn receipt_of(&self, raw: &Bytes) -> SendResult<Option<Receipt>> {
        let version = decode(raw)?;
        Ok(self.node.receipt(keccak256(raw), &call_in(&version), version.gas_limit).await?)
    }

    /// The nonce is used but no receipt has shown. Only the block itself can prove that it was not ours.
    async fn trace_used_nonce(&self, seen: &Transaction) -> SendResult<()> {
        if let Ok(Some(receipt)) = self.find_receipt(seen, usize::MAX).await {
            return self.record(seen, &receipt);
        }
        let mined = self.node.find_by_nonce(seen.nonce).await.ok().flatten();
        // Read again, since another process may have signed a no-op meanwhile.
        let Some(transaction) = self.journal.transaction(seen.ledger, seen.nonce)? else { return Ok(()) };
        let state = match mined {
            _ if transaction.state != TransactionState::Pending => return Ok(()),
            Some(hash) if transaction.version_with(hash).is_none() => TransactionState::Displaced,
            _ if self.clock.now().since(transaction.deadline) > LOST_AFTER => TransactionState::Lost,
            _ => return Ok(()),
        };
        Ok(self.move_to(&transaction, state, None)?)
    }
}
