//! Asking the owner to confirm an operation.

use std::time::Duration;

use hashpower_mcp::Context;
use hashpower_mcp::mcp::Confirmation;
use tokio::time::timeout;

use super::error::{Error, Result};
use super::executor::Executor;
use crate::journal::JournalResult;
use crate::model::{Caller, Operation, OperationId, Plan, Request, Status, Step};
use crate::policy::{Confirm, Policy};

pub fn must_ask(policy: &Policy, request: &Request, plan: &Plan) -> bool {
    let only_cancels = plan.steps.iter().all(Step::only_cancels);
    request.is_stoppable() && request.job.is_none() && !only_cancels && policy.confirm != Confirm::Never
}

impl Executor {
    /// Records the owner's yes, unless the question has lapsed.
    pub fn confirm(&self, id: OperationId, challenge: &str) -> JournalResult<()> {
        self.sender.mind_the_clock()?;
        self.journal.confirm_operation(id, challenge, self.now())
    }

    /// Returns whether the owner answered. Only the client that the owner started can speak for them.
    pub async fn ask_owner(&self, cx: &Context, operation: &Operation) -> Result<bool> {
        let Some(challenge) = &operation.challenge else { return Ok(false) };
        let leave_to_terminal = || self.journal.leave_to_terminal(challenge, self.now());
        if operation.request.caller != Caller::Client || self.policy()?.policy.confirm == Confirm::Terminal {
            leave_to_terminal()?;
            return Ok(false);
        }
        let question =
            format!("Hashpower {}, wallet {}: {}", self.network(), self.wallet(), operation.plan.description());
        let patience = operation.deadline.since(self.now()) + Duration::from_millis(1);
        let Ok(answer) = timeout(patience, cx.confirm(&question, challenge)).await else { return Ok(true) };
        match answer {
            Confirmation::Accepted if cx.is_cancelled() => return Err(Error::Cancelled),
            Confirmation::Accepted => self.confirm(operation.id, challenge)?,
            Confirmation::Declined => self.journal.decline_operation(operation.id, challenge)?,
            // Clients also end a question when their call times out, or when they have nobody to show it to.
            Confirmation::Cancelled
                if self.journal.operation(operation.id)?.status(self.now()) == Status::AwaitingApproval =>
            {
                leave_to_terminal()?;
                return Err(Error::Unanswered);
            }
            Confirmation::Cancelled => {}
            Confirmation::Unsupported => {
                leave_to_terminal()?;
                return Ok(false);
            }
            Confirmation::Deferred => return Err(Error::BeingAsked),
        }
        Ok(true)
    }
}
