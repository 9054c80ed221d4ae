//! Journaling a step that has been decided, and sending it.

use std::ops::Range;
use std::time::Duration;

use tokio::time::timeout;

use super::deciding::StepDecision;
use super::error::Result;
use super::executor::Executor;
use super::turns::Turn;
use super::view::View;
use crate::journal::JournalResult;
use crate::model::{Ending, Ledger, Operation, OperationId, Plan, Request, Status, WallTime};
use crate::sender::Signed;

/// Nonces should reach the node in order, so the turn is kept while sending, but no longer than this.
const SEND_WITHIN_TURN: Duration = Duration::from_millis(500);
/// Ten of Base's blocks. A transaction that is still unmined after it is in an exit's way.
const STUCK_AFTER: Duration = Duration::from_secs(2);

/// The operation that a step belongs to.
#[derive(Debug, Clone, Copy)]
pub(super) enum Subject {
    New {
        deadline: WallTime,
    },
    /// As it was when the step was decided.
    Journaled {
        id: OperationId,
        next_step: usize,
    },
}

impl Executor {
    /// Carries out a decision. `None` if the view is out of date, in which case nothing was changed.
    pub(super) async fn commit(
        &self,
        turn: Turn<'_>,
        view: &View,
        request: &Request,
        subject: Subject,
        plan: &Plan,
        decision: StepDecision,
    ) -> Result<Option<OperationId>> {
        let signed = match &decision {
            StepDecision::Sign(signing) => {
                // A lagging node repeats an old count, and another program may have used the key.
                let nonce = signing.mined.max(view.next_nonce);
                Some(self.sender.sign(view.ledger, nonce, &signing.call, signing.fees).await?)
            }
            _ => None,
        };
        // Asked after signing, which can take time. Bytes that are not journaled are never sent.
        if self.must_give_way(request.lane)? {
            return Ok(None);
        }
        // One database transaction, so that a stop or the deadline comes either before the signature or after it.
        let committed = self.journal.atomically(|| {
            self.sender.mind_the_clock()?;
            let Some(operation) = self.subject_now(view, request, subject, plan)? else { return Ok(None) };
            let may_send = self.may_go_on(&operation)? && self.record(view, &operation, &decision, signed.as_ref())?;
            Ok(Some((operation, may_send)))
        })?;
        let Some((operation, may_send)) = committed else { return Ok(None) };
        if let Some(signed) = signed.filter(|_| may_send) {
            // The caller goes on to wait for the receipt, so nothing else need ask for it meanwhile.
            let _awaiting = self.awaiting_receipts.read().await;
            let sender = self.sender.in_lane(request.lane);
            let mut sending = std::pin::pin!(sender.send(&signed, operation.deadline));
            if timeout(SEND_WITHIN_TURN, &mut sending).await.is_err() {
                drop(turn);
                sending.await;
            }
        }
        Ok(Some(operation.id))
    }

    /// Expires the clients' and agents' transactions that are stuck ahead of an exit, so that no-ops take their nonces.
    ///
    /// The exit is sized for either outcome of that race.
    pub(super) fn clear_the_way(&self, ledger: Ledger, ahead: Range<u64>) -> JournalResult<()> {
        let now = self.now();
        for pending in self.journal.pending_transactions(ledger)? {
            let is_stuck = ahead.contains(&pending.nonce) && now.distance(pending.signed) >= STUCK_AFTER;
            if is_stuck && pending.caller.is_delegate() && pending.reserved.orders > 0 {
                self.journal.cut_operation_short(pending.operation, now)?;
            }
        }
        Ok(())
    }

    /// The subject's row, with `plan` as its plan. `None` if anything was signed since the view was taken.
    fn subject_now(
        &self,
        view: &View,
        request: &Request,
        subject: Subject,
        plan: &Plan,
    ) -> JournalResult<Option<Operation>> {
        if self.journal.next_nonce(view.ledger)? != view.next_nonce {
            return Ok(None);
        }
        let id = match subject {
            Subject::New { deadline } => {
                self.journal.add_operation(view.ledger, request, plan, None, deadline, self.now())?
            }
            Subject::Journaled { id, next_step } => {
                let operation = self.journal.operation(id)?;
                if operation.next_step != next_step {
                    return Ok(None);
                }
                if operation.plan != *plan {
                    self.journal.replace_plan(id, plan)?;
                }
                id
            }
        };
        self.journal.operation(id).map(Some)
    }

    /// Ends the operation if its caller was stopped or revoked while the account was being read.
    pub fn may_go_on(&self, operation: &Operation) -> JournalResult<bool> {
        if operation.status(self.now()) != Status::InProgress {
            return Ok(false);
        }
        let Some(refusal) = self.refusal_of_caller(&operation.request, Some(&operation.plan))? else { return Ok(true) };
        self.journal.end_operation(operation.id, &Ending::Refused(refusal.into())).map(|()| false)
    }

    /// Returns whether there is a transaction to send.
    fn record(
        &self,
        view: &View,
        operation: &Operation,
        decision: &StepDecision,
        signed: Option<&Signed>,
    ) -> JournalResult<bool> {
        if let (StepDecision::Sign(signing), Some(signed)) = (decision, signed) {
            let operation = Operation { next_step: signing.step, ..operation.clone() };
            self.note_hedge_end(&operation)?;
            self.sender.record_step(&operation, signed, signing.reserved)?;
            return Ok(true);
        }
        if let StepDecision::SetJob(change) = decision {
            self.change_job(view, operation, change)?;
        }
        if let StepDecision::SetTriggers(change) = decision {
            let mut triggers = self.journal.triggers(view.ledger)?;
            change.apply(&mut triggers, operation.id, &operation.request.caller, view.block());
            self.journal.set_triggers(view.ledger, triggers)?;
        }
        self.journal.set_next_step(operation.id, operation.plan.steps.len()).map(|()| false)
    }

    /// Records the hedge's last expiry, so that the watcher can say when it is due to roll.
    fn note_hedge_end(&self, operation: &Operation) -> JournalResult<()> {
        let step = operation.plan.steps.get(operation.next_step).filter(|_| operation.plan.hedge.is_some());
        let legs = step.and_then(|step| step.action()).map_or(&[][..], |action| action.intents());
        let Some(last) = legs.iter().filter_map(|leg| leg.market.expiry()).max() else { return Ok(()) };
        let mut ends = self.journal.hedge_ends(operation.ledger)?;
        ends.insert(last);
        self.journal.set_hedge_ends(operation.ledger, &ends)
    }
}
