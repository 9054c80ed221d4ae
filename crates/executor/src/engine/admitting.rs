//! What the first decision makes of a new request, on either venue.

use std::time::Duration;

use alloy_primitives::hex;

use super::asking::must_ask;
use super::error::{Error, Refusal, Result};
use super::executor::Executor;
use crate::model::{CONFIRMATION_TIME, Ending, Ledger, OperationId, Plan, Request};
use crate::policy::Policy;

const MAX_AWAITING_APPROVAL: usize = 100;

#[derive(Debug)]
pub enum Admission<D> {
    /// Journaled as refused, or as a question for the owner.
    Held(OperationId),
    /// Nothing is journaled, since the watcher will look again.
    NothingToDo,
    /// It may become an operation, which the caller journals.
    Cleared(D),
}

impl Executor {
    /// Turns a decision into a refusal, a question, nothing to do or an operation.
    pub fn admit<D>(
        &self,
        ledger: Ledger,
        policy: &Policy,
        request: &Request,
        plan: &Plan,
        decision: Result<D>,
        is_done: impl FnOnce(&D) -> bool,
    ) -> Result<Admission<D>> {
        let decision = match decision {
            Err(Error::Refused(refusal)) if !request.is_unattended() => {
                return self.add_refused(ledger, request, plan, &refusal).map(Admission::Held);
            }
            decision => decision?,
        };
        if request.is_unattended() && is_done(&decision) {
            Ok(Admission::NothingToDo)
        } else if must_ask(policy, request, plan) {
            self.add_question(ledger, request, plan).map(Admission::Held)
        } else {
            Ok(Admission::Cleared(decision))
        }
    }

    /// Journals a request that was refused, so that a repeat gets the same answer.
    fn add_refused(&self, ledger: Ledger, request: &Request, plan: &Plan, refusal: &Refusal) -> Result<OperationId> {
        let now = self.now();
        Ok(self.journal.without_fsync(|| {
            let id = self.journal.add_operation(ledger, request, plan, None, now - Duration::from_millis(1), now)?;
            self.journal.end_operation(id, &Ending::Refused(refusal.clone().into())).map(|()| id)
        })?)
    }

    /// Journals an operation that waits for the owner.
    fn add_question(&self, ledger: Ledger, request: &Request, plan: &Plan) -> Result<OperationId> {
        let now = self.now();
        let waiting = self.journal.awaiting_approval(now)?;
        if waiting.iter().filter(|it| it.request.caller == request.caller).count() >= MAX_AWAITING_APPROVAL {
            return Err(Error::TooManyAwaitApproval);
        }
        let challenge = hex::encode(rand::random::<[u8; 16]>());
        Ok(self.journal.add_operation(ledger, request, plan, Some(&challenge), now + CONFIRMATION_TIME, now)?)
    }
}
