//! Taking a journaled operation through its steps, to its last receipt.

use std::time::Duration;

use hashpower_mcp::{Context, Network};
use tokio::time::{Instant, sleep, timeout};

use super::committing::Subject;
use super::deciding::{Progress, StepDecision};
use super::error::{Error, Refusal, Result};
use super::executor::Executor;
use super::turns::uses_allowance;
use super::view::Books;
use crate::model::{Ending, Lane, Operation, OperationId, Request, Status, Step, TransactionState};

/// How long past its deadline a call waits to see whether the transaction or its no-op is mined.
const GRACE: Duration = Duration::from_secs(5);
/// How long a node may disagree with what was just read, as when an approval has not reached it.
const LAG_PATIENCE: Duration = Duration::from_secs(10);
const LAG_PAUSE: Duration = Duration::from_millis(200);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);
/// A little over one of Base's blocks. Asking for a receipt sooner after signing mostly wastes a request.
const EARLIEST_RECEIPT: Duration = Duration::from_millis(250);
const MAX_CANCEL_RETRIES: usize = 3;

/// How one attempt at a later step ended.
enum Next {
    Moved,
    Audited,
    /// The node objects, and may only be late.
    Objected(Refusal),
}

impl Executor {
    /// Moves an operation on as far as it will go now. Any number of processes may do this at once.
    pub async fn carry_on(&self, cx: &Context, id: OperationId) -> Result<Operation> {
        let mut lagging_since = None;
        let mut deposit_turn = None;
        let mut has_audited = false;
        loop {
            self.sender.mind_the_clock()?;
            let operation = self.journal.operation(id)?;
            if operation.plan.is_on_hyperliquid() {
                return Ok(operation);
            }
            let deposits = uses_allowance(&operation.plan.actions_from(operation.next_step));
            let status = operation.status(self.now());
            // The deposit is mined, and a top-up should not wait for the orders that follow it.
            if status == Status::InProgress && !deposits {
                deposit_turn = None;
            }
            match status {
                Status::AwaitingApproval if self.ask_owner(cx, &operation).await? => {}
                Status::Unknown if self.await_receipts(cx, &operation).await? => {}
                Status::Reverted if self.may_retry_cancel(&operation) => self.retry_cancel(&operation)?,
                Status::InProgress if deposits && deposit_turn.is_none() => {
                    deposit_turn = Some(self.take_deposit_turn().await?);
                }
                Status::InProgress => match self.sign_next(cx, &operation, has_audited).await {
                    Ok(Next::Moved) => lagging_since = None,
                    Ok(Next::Audited) => has_audited = true,
                    Ok(Next::Objected(objection))
                        if lagging_since.get_or_insert_with(Instant::now).elapsed() > LAG_PATIENCE =>
                    {
                        self.refuse(&operation, objection)?;
                    }
                    Ok(Next::Objected(_)) => sleep(LAG_PAUSE).await,
                    Err(Error::Refused(refusal)) => self.refuse(&operation, refusal)?,
                    Err(error) => return Err(error),
                },
                _ => return Ok(self.journal.operation(id)?),
            }
        }
    }

    /// Signs the operation's next step, if it still may.
    async fn sign_next(&self, cx: &Context, seen: &Operation, has_audited: bool) -> Result<Next> {
        let turn = self.take_turn(seen.request.lane).await?;
        let operation = self.journal.operation(seen.id)?;
        if operation.status(self.now()) != Status::InProgress {
            return Ok(Next::Moved);
        }
        let Operation { id, request, next_step, .. } = &operation;
        let actions = operation.plan.actions_from(*next_step);
        let view =
            self.view_to_sign(request.lane, &Books::for_actions(&actions), &actions.first().cloned().into()).await?;
        if view.ledger != operation.ledger {
            return Err(Refusal::ChainChanged.into());
        }
        let mut plan = operation.plan.clone();
        let progress = Progress::of(&operation, has_audited);
        match self.decide(&view, request, &mut plan, progress).await? {
            StepDecision::LookAgain(objection) => Ok(Next::Objected(objection)),
            StepDecision::AuditFirst => {
                drop(turn);
                self.await_audit(&view).await.map(|()| Next::Audited)
            }
            decision => {
                // Half a hedge or half a close is worse than the whole, so once it has traded it goes on.
                if !progress.has_traded {
                    check_wanted(cx, request)?;
                }
                let subject = Subject::Journaled { id: *id, next_step: *next_step };
                self.commit(turn, &view, request, subject, &plan, decision).await.map(|_| Next::Moved)
            }
        }
    }

    /// Ends an operation, unless another process has meanwhile signed the step that was refused here.
    pub fn refuse(&self, seen: &Operation, refusal: Refusal) -> Result<()> {
        let ending = Ending::Refused(refusal.into());
        Ok(self.journal.atomically(|| {
            let has_moved = self.journal.operation(seen.id)?.next_step != seen.next_step;
            if has_moved { Ok(()) } else { self.journal.end_operation(seen.id, &ending) }
        })?)
    }

    /// Returns whether the chain has settled every transaction of the operation.
    async fn await_receipts(&self, cx: &Context, operation: &Operation) -> Result<bool> {
        let _awaiting = self.awaiting_receipts.read().await;
        // A sandbox mines at once, and an exit spends requests rather than time.
        let is_patient = operation.request.lane == Lane::Ordinary && self.network() != Network::Sandbox;
        if let Some(newest) = operation.transactions.last().filter(|_| is_patient) {
            sleep(EARLIEST_RECEIPT.saturating_sub(self.now().distance(newest.signed))).await;
        }
        let transactions = || self.journal.operation(operation.id).map(|operation| operation.transactions);
        let none_pending = || Ok(transactions()?.iter().all(|it| it.state != TransactionState::Pending));
        let sender = self.sender.in_lane(operation.request.lane);
        let waiting = sender.wait(operation.ledger, self.gas_limits()?, operation.deadline + GRACE, none_pending);
        let mut waiting = std::pin::pin!(waiting);
        let steps = operation.plan.steps.len();
        loop {
            cx.progress(&format!("Step {} of {steps} is signed; waiting for its receipt.", operation.next_step));
            if let Ok(outcome) = timeout(PROGRESS_INTERVAL, &mut waiting).await {
                outcome?;
                return Ok(transactions()?.iter().all(|it| !it.state.is_unknown()));
            }
            if let Some(waiting) = operation.transactions.last().filter(|_| operation.request.lane == Lane::Exit) {
                self.clear_the_way(operation.ledger, 0..waiting.nonce)?;
            }
        }
    }

    /// A batch of cancels reverts if one order fills first, and the rest are then tried again.
    pub(super) fn may_retry_cancel(&self, operation: &Operation) -> bool {
        let retries = operation.transactions.iter().filter(|it| it.state == TransactionState::Retried).count();
        let reverted = operation.transactions.last().filter(|last| last.state == TransactionState::Reverted);
        let only_cancels =
            reverted.and_then(|last| operation.plan.steps.get(last.step)).is_some_and(Step::only_cancels);
        only_cancels && retries < MAX_CANCEL_RETRIES && self.now() <= operation.deadline
    }

    fn retry_cancel(&self, operation: &Operation) -> Result<()> {
        let Some(reverted) = operation.transactions.last() else { return Ok(()) };
        Ok(self.journal.atomically(|| {
            if self.journal.move_transaction(reverted, TransactionState::Retried, reverted.receipt.as_ref())? {
                self.journal.set_next_step(operation.id, reverted.step)?;
            }
            Ok(())
        })?)
    }
}

/// An emergency stop goes through even if the client that asked for it has gone.
pub fn check_wanted(cx: &Context, request: &Request) -> Result<()> {
    if cx.is_cancelled() && request.lane == Lane::Ordinary { Err(Error::Cancelled) } else { Ok(()) }
}
