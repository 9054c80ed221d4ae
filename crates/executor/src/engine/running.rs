//! Taking an operation from its request to its last receipt.

use std::time::Duration;

use alloy_primitives::hex;
use hashpower_core::Exchange;
use hashpower_mcp::Context;
use tokio::time::{Instant, sleep, timeout};

use super::committing::Subject;
use super::deciding::{Progress, StepDecision};
use super::error::{Error, Refusal, Result};
use super::executor::Executor;
use super::turns::uses_allowance;
use super::view::{Books, Likely, View};
use crate::model::{
    CONFIRMATION_TIME, Caller, Ending, Lane, Operation, OperationId, Plan, Request, Status, Step, TransactionState,
    WallTime,
};

/// How long past its deadline a call waits to see whether the transaction or its no-op is mined.
const GRACE: Duration = Duration::from_secs(5);
/// How long a node may disagree with what was just read, as when an approval has not reached it.
const LAG_PATIENCE: Duration = Duration::from_secs(10);
const LAG_PAUSE: Duration = Duration::from_millis(200);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);
const MAX_CANCEL_RETRIES: usize = 3;
const MAX_AWAITING_APPROVAL: usize = 100;

/// Turns a reading of the account into steps. It may be called again on a newer reading.
pub type Planner<'a> = dyn Fn(&View) -> Result<Plan> + Send + Sync + 'a;

pub struct Job<'a> {
    pub request: Request,
    pub dry_run: bool,
    pub books: Books,
    pub likely: Likely,
    pub planner: &'a Planner<'a>,
}

impl<'a> Job<'a> {
    pub fn new(request: Request, books: Books, planner: &'a Planner<'a>) -> Self {
        Self { request, dry_run: false, books, likely: Likely::Unknown, planner }
    }
}

impl std::fmt::Debug for Job<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Job").field("request", &self.request).finish_non_exhaustive()
    }
}

#[derive(Debug)]
pub enum Outcome {
    Rehearsed(Box<Rehearsal>),
    Journaled(Box<Operation>),
    /// The request id belongs to an operation that had already ended. Nothing was run.
    Replayed(Box<Operation>),
    /// Only for the watcher, which looks again and again and journals only what it signs.
    NothingToDo,
}

/// A dry run that passed every check.
#[derive(Debug)]
pub struct Rehearsal {
    pub request: Request,
    pub plan: Plan,
    pub before: Exchange,
    pub would_ask: bool,
}

/// How one attempt at a new operation ended.
enum Start {
    Journaled(OperationId),
    NothingToDo,
    /// Something else was signed first.
    TryAgain,
    Audited,
}

/// How one attempt at a later step ended.
enum Next {
    Moved,
    Audited,
    /// The node objects, and may only be late.
    Objected(Refusal),
}

impl Executor {
    /// Runs a request, or if its id is known, carries on with the operation that has it.
    ///
    /// An error means that this call journaled nothing, or that the operation can still be carried on.
    pub async fn submit(&self, cx: &Context, job: Job<'_>) -> Result<Outcome> {
        let request = &job.request;
        if job.dry_run {
            return self.rehearse(&job).await;
        }
        self.sender.mind_the_clock()?;
        if let Some(known) = self.known(request)?
            && self.ledger().await? == known.ledger
        {
            self.check_same_request(&known, request)?;
            let _ = self.sender.recheck_operation(&known).await;
            let known = self.journal.operation(known.id)?;
            if known.status(self.now()).is_final() && !self.may_retry_cancel(&known) {
                return Ok(Outcome::Replayed(Box::new(known)));
            }
            return Ok(Outcome::Journaled(Box::new(self.carry_on(cx, known.id).await?)));
        }
        self.check_caller(request)?;
        let deadline = self.now() + request.validity;
        let started = Instant::now();
        let mut has_audited = false;
        loop {
            match self.start(cx, &job, deadline, has_audited).await? {
                Start::Journaled(id) => return Ok(Outcome::Journaled(Box::new(self.carry_on(cx, id).await?))),
                Start::NothingToDo => return Ok(Outcome::NothingToDo),
                Start::TryAgain if started.elapsed() > request.validity => return Err(Error::Busy),
                Start::TryAgain => {}
                Start::Audited => has_audited = true,
            }
        }
    }

    /// The operation with this request's id, on the chain last seen.
    pub fn known(&self, request: &Request) -> Result<Option<Operation>> {
        let Some(ledger) = self.journal.current_ledger()? else { return Ok(None) };
        Ok(self.journal.find_operation(ledger, &request.caller, &request.id)?)
    }

    /// Moves an operation on as far as it will go now. Any number of processes may do this at once.
    pub async fn carry_on(&self, cx: &Context, id: OperationId) -> Result<Operation> {
        let mut lagging_since = None;
        let mut deposit_turn = None;
        let mut has_audited = false;
        loop {
            self.sender.mind_the_clock()?;
            let operation = self.journal.operation(id)?;
            let deposits = uses_allowance(&operation.plan.actions_from(operation.next_step));
            match operation.status(self.now()) {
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

    async fn rehearse(&self, job: &Job<'_>) -> Result<Outcome> {
        let request = &job.request;
        let view = self.view_to_sign(request.lane, &job.books, &job.likely).await?;
        let mut plan = (job.planner)(&view)?;
        let mut decision = self.decide(&view, request, &mut plan, Progress::at_start(false)).await?;
        if let StepDecision::AuditFirst = decision {
            self.await_audit(&view).await?;
            decision = self.decide(&view, request, &mut plan, Progress::at_start(true)).await?;
        }
        if let StepDecision::LookAgain(objection) = decision {
            return Err(objection.into());
        }
        let would_ask = self.must_ask(request, &plan)?;
        let rehearsal = Rehearsal { request: request.clone(), plan, before: view.portfolio.exchange, would_ask };
        Ok(Outcome::Rehearsed(Box::new(rehearsal)))
    }

    /// Plans and journals an operation, and unless it must wait for the owner or its turn, sends its first step.
    async fn start(&self, cx: &Context, job: &Job<'_>, deadline: WallTime, has_audited: bool) -> Result<Start> {
        let request = &job.request;
        let turn = self.take_turn(request.lane).await?;
        let view = self.view_to_sign(request.lane, &job.books, &job.likely).await?;
        if let Some(known) = self.journal.find_operation(view.ledger, &request.caller, &request.id)? {
            return self.check_same_request(&known, request).map(|()| Start::Journaled(known.id));
        }
        let mut plan = Plan::default();
        let decision = async {
            plan = (job.planner)(&view)?;
            if request.lane == Lane::Exit && !plan.steps.is_empty() {
                self.clear_the_way(&view)?;
            }
            self.decide(&view, request, &mut plan, Progress::at_start(has_audited)).await
        };
        let decision = decision.await;
        check_wanted(cx, request)?;

        let is_watchers = request.caller == Caller::Watcher;
        let now = self.now();
        let add =
            |challenge, deadline| self.journal.add_operation(view.ledger, request, &plan, challenge, deadline, now);
        let id = match decision {
            Err(Error::Refused(refusal)) if !is_watchers => self.journal.without_fsync(|| {
                let id = add(None, now - Duration::from_millis(1))?;
                self.journal.end_operation(id, &Ending::Refused(refusal.clone().into())).map(|()| id)
            })?,
            Err(error) => return Err(error),
            Ok(StepDecision::AuditFirst) => {
                drop(turn);
                return self.await_audit(&view).await.map(|()| Start::Audited);
            }
            Ok(StepDecision::Done) if is_watchers => return Ok(Start::NothingToDo),
            Ok(_) if self.must_ask(request, &plan)? => {
                let waiting = self.journal.awaiting_approval(now)?;
                if waiting.iter().filter(|it| it.request.caller == request.caller).count() >= MAX_AWAITING_APPROVAL {
                    return Err(Error::TooManyAwaitApproval);
                }
                add(Some(&hex::encode(rand::random::<[u8; 16]>())), now + CONFIRMATION_TIME)?
            }
            Ok(StepDecision::LookAgain(_)) => add(None, deadline)?,
            // The deposit's turn comes before the signing turn in the order of locks.
            Ok(_) if uses_allowance(&plan.actions_from(0)) => add(None, deadline)?,
            Ok(decision) => {
                let committed = self.commit(turn, &view, request, Subject::New { deadline }, &plan, decision).await?;
                return Ok(committed.map_or(Start::TryAgain, Start::Journaled));
            }
        };
        Ok(Start::Journaled(id))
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
    fn refuse(&self, seen: &Operation, refusal: Refusal) -> Result<()> {
        let ending = Ending::Refused(refusal.into());
        Ok(self.journal.atomically(|| {
            let has_moved = self.journal.operation(seen.id)?.next_step != seen.next_step;
            if has_moved { Ok(()) } else { self.journal.end_operation(seen.id, &ending) }
        })?)
    }

    /// Returns whether the chain has settled every transaction of the operation.
    async fn await_receipts(&self, cx: &Context, operation: &Operation) -> Result<bool> {
        let _awaiting = self.awaiting_receipts.read().await;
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
        }
    }

    /// A batch of cancels reverts if one order fills first, and the rest are then tried again.
    fn may_retry_cancel(&self, operation: &Operation) -> bool {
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

    fn check_same_request(&self, known: &Operation, request: &Request) -> Result<()> {
        if known.request.asks_the_same_as(request) {
            return Ok(());
        }
        Err(Error::Conflict { tool: known.request.tool.clone(), status: known.status(self.now()) })
    }
}

/// An emergency stop goes through even if the client that asked for it has gone.
fn check_wanted(cx: &Context, request: &Request) -> Result<()> {
    if cx.is_cancelled() && request.lane == Lane::Ordinary { Err(Error::Cancelled) } else { Ok(()) }
}
