//! Counting the wallet's own transactions.

use hashpower_core::{Event, Intent, Order, Usdc};

use super::Tracker;
use crate::journal::JournalResult;
use crate::model::{Plan, Receipt, Replacement, Spend, Spent, Transaction, TransactionState};

impl Tracker<'_> {
    /// Replaces what a transaction counts against the limits, now that it is in `state`.
    pub fn recount(&self, seen: &Transaction, state: TransactionState, receipt: Option<&Receipt>) -> JournalResult<()> {
        self.journal.remove_spends(self.ledger, &seen.source())?;
        if let Some(undone) = &seen.receipt {
            self.undo(undone)?;
        }
        self.recount_for_jobs(seen, state, receipt)?;
        let amounts = match receipt {
            Some(receipt) => self.count(seen, receipt)?,
            // Nobody can say that it did not run, so all that it reserved is taken as spent.
            None if state == TransactionState::Lost => {
                let reserved = seen.reserved;
                vec![Spent::Notional(reserved.notional), Spent::Deposit(reserved.deposit), Spent::Gas(reserved.gas)]
            }
            None => Vec::new(),
        };
        let logged_time = receipt.iter().flat_map(|receipt| &receipt.logs).find_map(|log| log.time);
        let time = logged_time.unwrap_or(seen.chain_time_at(self.now));
        amounts.into_iter().try_for_each(|amount| {
            let spend = Spend { amount, source: seen.source(), caller: seen.caller.clone(), time, inferred_from: None };
            self.journal.add_spend(self.ledger, &spend)
        })
    }

    /// Also notes its transfers, and who placed its orders.
    fn count(&self, transaction: &Transaction, receipt: &Receipt) -> JournalResult<Vec<Spent>> {
        let wallet = self.owner.wallet;
        let plan = self.journal.operation(transaction.operation)?.plan;
        let mut notional = Usdc::ZERO;
        let mut deposit = Usdc::ZERO;
        let mut withdrawal = Usdc::ZERO;
        for log in &receipt.logs {
            if let Some(transfer) = self.transfer_in(log) {
                deposit = deposit.checked_add(transfer.amount.max(Usdc::ZERO))?;
                withdrawal = withdrawal.checked_sub(transfer.amount.min(Usdc::ZERO))?;
                self.journal.add_transfer(self.ledger, &transfer)?;
            }
            match self.event_in(log) {
                Some(Event::OrderMatched(trade)) if trade.taker == wallet => {
                    notional = notional.checked_add(trade.market.venue().value(trade.price, trade.quantity.abs())?)?;
                }
                Some(Event::OrderCreated(order)) if order.owner == wallet => {
                    let is_reduce_only = plan.reduce_only || self.replaces_reduce_only(&plan, &order)?;
                    let venue = order.market.venue();
                    self.journal.add_order(self.ledger, venue, order.id, &transaction.caller, is_reduce_only)?;
                }
                _ => {}
            }
        }
        Ok(vec![
            Spent::Notional(notional),
            Spent::Deposit(deposit),
            Spent::Withdrawal(withdrawal),
            Spent::Gas(receipt.fee()),
        ])
    }

    /// A reduce-only order that is moved to a new price stays reduce-only.
    fn replaces_reduce_only(&self, plan: &Plan, new: &Order) -> JournalResult<bool> {
        let new = Intent::from(*new);
        // Where two new orders share a price, the size tells them apart.
        let pair = plan.replaces.iter().filter(|pair| pair.leads_to(&new)).min_by_key(|pair| pair.new != Some(new));
        let Some(Replacement { old, .. }) = pair else { return Ok(false) };
        self.journal.is_reduce_only(self.ledger, old.market.venue(), old.id)
    }

    /// Forgets all that was learnt from a block that a reorg has removed, and from those after it.
    fn undo(&self, receipt: &Receipt) -> JournalResult<()> {
        for log in &receipt.logs {
            self.journal.remove_transfer(self.ledger, &log.source())?;
        }
        self.journal.forget_equity_from(self.ledger, receipt.block)?;
        if self.journal.snapshot(self.ledger)?.is_some_and(|snapshot| snapshot.block >= receipt.block) {
            self.journal.set_snapshot(self.ledger, None)?;
        }
        self.rearm_triggers(|ended| ended.block >= receipt.block)
    }
}
