//! What the wallet's own transactions mean for its jobs: their new orders, and reductions that they did not make.

use alloy_primitives::keccak256;
use hashpower_core::{Event, Intent, Market, Order, OrderId, Quantity, Venue};

use super::Tracker;
use crate::journal::JournalResult;
use crate::model::{JobId, JobOrder, Operation, Receipt, Step, Transaction, TransactionState};

impl Tracker<'_> {
    /// Replaces what the jobs know of a transaction, now that it is in `state`.
    pub(super) fn recount_for_jobs(
        &self,
        seen: &Transaction,
        state: TransactionState,
        receipt: Option<&Receipt>,
    ) -> JournalResult<()> {
        self.journal.remove_job_trades(self.ledger, &seen.source())?;
        for undone in self.journal.remove_job_orders(self.ledger, &seen.source())? {
            self.journal.remove_job_trades(self.ledger, &undone.fills_source())?;
            self.expect([(undone.order.market, undone.filled.on(undone.side().opposite()))])?;
        }
        let events = |receipt: Option<&Receipt>| receipt.map(|it| it.events(&self.owner.contracts)).unwrap_or_default();
        let undone = events(seen.receipt.as_ref());
        self.expect(self.position_changes(&undone).map(|(market, change)| (market, change.negated())))?;
        self.note_touched(&undone)?;

        let operation = self.journal.operation(seen.operation)?;
        let done = events(receipt);
        self.expect(self.position_changes(&done))?;
        self.note_touched(&done)?;
        self.note_receipt_trades(&seen.source(), operation.request.job, seen.chain_time_at(self.now), &done)?;
        self.pause_for_trades(&operation, &done)?;
        match operation.request.job {
            Some(job) if state == TransactionState::Lost => self.note_lost(job, &operation, seen),
            Some(job) => self.note_placed(job, seen, &done),
            None => Ok(()),
        }
    }

    fn position_changes(&self, events: &[Event]) -> impl Iterator<Item = (Market, Quantity)> {
        let wallet = self.owner.wallet;
        events.iter().filter_map(move |event| match *event {
            Event::OrderMatched(trade) if trade.taker == wallet => Some((trade.market, trade.quantity)),
            Event::PositionSettled { expiry, user, closed, .. } if user == wallet => {
                Some((Market::Futures(expiry), closed.negated()))
            }
            _ => None,
        })
    }

    fn expect(&self, changes: impl IntoIterator<Item = (Market, Quantity)>) -> JournalResult<()> {
        let mut changes = changes.into_iter().peekable();
        if changes.peek().is_none() {
            return Ok(());
        }
        let Some(mut expected) = self.journal.expected_positions(self.ledger)? else { return Ok(()) };
        changes.try_for_each(|(market, change)| expected.add(market, change))?;
        self.journal.set_expected_positions(self.ledger, Some(expected))
    }

    /// Marks the jobs' orders that `events` cancel or shrink. It opens again one whose cancel a reorg has undone.
    fn note_touched(&self, events: &[Event]) -> JournalResult<()> {
        for (venue, id) in events.iter().filter_map(|event| self.own_order_changed(event)) {
            let Some(mut placed) = self.journal.job_order(self.ledger, venue, id)? else { continue };
            if placed.left.is_zero() {
                placed.left = placed.rested.checked_sub(placed.filled)?.checked_sub(placed.doubtful)?;
            }
            self.journal.put_job_order(self.ledger, &JobOrder { is_touched: true, ..placed })?;
        }
        Ok(())
    }

    fn own_order_changed(&self, event: &Event) -> Option<(Venue, OrderId)> {
        match *event {
            Event::OrderUpdated { venue, id, owner, .. } | Event::OrderCancelled { venue, id, owner } => {
                (owner == self.owner.wallet).then_some((venue, id))
            }
            _ => None,
        }
    }

    fn pause_for_trades(&self, Operation { request, .. }: &Operation, events: &[Event]) -> JournalResult<()> {
        let by_whom = match request.job {
            Some(job) => format!("job {job}"),
            None => format!("the {}'s {}", request.caller, request.tool),
        };
        for trade in events.iter().filter_map(Event::as_match).filter(|trade| trade.taker == self.owner.wallet) {
            let held = trade.taker_position.checked_sub(trade.quantity)?;
            self.pause_for_reduction(trade.market, held, trade.quantity, request.job, &by_whom)?;
        }
        Ok(())
    }

    fn note_placed(&self, job: JobId, transaction: &Transaction, events: &[Event]) -> JournalResult<()> {
        let mut orders = Vec::<JobOrder>::new();
        for event in events {
            match (event, orders.last_mut()) {
                (Event::OrderCreated(order), _) => {
                    let placed = JobOrder::new(job, *order, transaction.source());
                    orders.push(JobOrder { rested: order.quantity.abs(), ..placed });
                }
                (Event::OrderMatched(trade), Some(taker)) => {
                    let value = trade.market.venue().value(trade.price, trade.quantity.abs())?;
                    taker.taken = taker.taken.checked_add(trade.quantity.abs())?;
                    taker.taken_value = taker.taken_value.checked_add(value)?;
                }
                (Event::OrderUpdated { id, quantity, .. }, Some(new)) if new.order.id == *id => {
                    new.rested = quantity.abs();
                }
                (Event::OrderCancelled { id, .. }, Some(new)) if new.order.id == *id => new.rested = Quantity::ZERO,
                _ => {}
            }
        }
        orders
            .into_iter()
            .try_for_each(|it| self.journal.put_job_order(self.ledger, &JobOrder { left: it.rested, ..it }))
    }

    /// Nobody can say that its orders did not trade, so they count against the job's size.
    fn note_lost(&self, job: JobId, operation: &Operation, lost: &Transaction) -> JournalResult<()> {
        let action = operation.plan.steps.get(lost.step).and_then(Step::action);
        for (place, &Intent { market, price, quantity, .. }) in action.iter().flat_map(|it| it.intents()).enumerate() {
            let id = OrderId(keccak256(format!("{}:{place}", lost.source())));
            let placed =
                JobOrder::new(job, Order { id, owner: self.owner.wallet, market, price, quantity }, lost.source());
            self.journal.put_job_order(self.ledger, &JobOrder { doubtful: quantity.abs(), ..placed })?;
            self.pause_job(
                job,
                "The node cannot say what became of one of its orders, which may have traded or rest.",
            )?;
        }
        Ok(())
    }
}
