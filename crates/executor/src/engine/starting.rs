//! Taking a request as far as the journal, and where nothing stands in the way, to its first signature.

use hashpower_mcp::Context;
use tokio::time::Instant;

use super::admitting::Admission;
use super::asking::must_ask;
use super::committing::Subject;
use super::deciding::{Progress, StepDecision};
use super::error::{Error, Result};
use super::executor::Executor;
use super::running::check_wanted;
use super::submission::{Outcome, Rehearsal, Submission};
use super::turns::uses_allowance;
use crate::model::{Lane, Operation, OperationId, Plan, Request, WallTime};

/// How one attempt at a new operation ended.
enum Start {
    Journaled(OperationId),
    NothingToDo,
    /// Something else was signed first.
    TryAgain,
    Audited,
}

impl Executor {
    /// Runs a request, or if its id is known, carries on with the operation that has it.
    ///
    /// An error means that this call journaled nothing, or that the operation can still be carried on.
    pub async fn submit(&self, cx: &Context, submission: Submission<'_>) -> Result<Outcome> {
        let request = &submission.request;
        if submission.dry_run {
            return self.rehearse(&submission).await;
        }
        if let Some(known) = self.repeated_by(request).await? {
            let _ = self.sender.recheck_operation(&known).await;
            let known = self.journal.operation(known.id)?;
            if known.status(self.now()).is_final() && !self.may_retry_cancel(&known) {
                return Ok(Outcome::Replayed(Box::new(known)));
            }
            return Ok(Outcome::Journaled(Box::new(self.carry_on(cx, known.id).await?)));
        }
        self.check_access(request)?;
        let deadline = self.now() + request.validity;
        let started = Instant::now();
        let mut has_audited = false;
        loop {
            match self.start(cx, &submission, deadline, has_audited).await? {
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

    /// The operation that `request` repeats. It is an error if its id belongs to another request.
    pub async fn repeated_by(&self, request: &Request) -> Result<Option<Operation>> {
        self.mind_the_clock()?;
        match self.known(request)? {
            Some(known) if self.ledger().await? == known.ledger => {
                self.check_same_request(&known, request).map(|()| Some(known))
            }
            _ => Ok(None),
        }
    }

    async fn rehearse(&self, submission: &Submission<'_>) -> Result<Outcome> {
        let request = &submission.request;
        let view = self.view_to_sign(request.lane, &submission.books, &submission.likely).await?;
        let mut plan = (submission.planner)(&view)?;
        let mut decision = self.decide(&view, request, &mut plan, Progress::at_start(false)).await?;
        if let StepDecision::AuditFirst = decision {
            self.await_audit(&view).await?;
            decision = self.decide(&view, request, &mut plan, Progress::at_start(true)).await?;
        }
        if let StepDecision::LookAgain(objection) = decision {
            return Err(objection.into());
        }
        let would_ask = must_ask(view.policy(), request, &plan);
        let rehearsal = Rehearsal { request: request.clone(), plan, before: Some(view.portfolio.exchange), would_ask };
        Ok(Outcome::Rehearsed(Box::new(rehearsal)))
    }

    /// Plans and journals an operation, and unless it must wait for the owner or its turn, sends its first step.
    async fn start(
        &self,
        cx: &Context,
        submission: &Submission<'_>,
        deadline: WallTime,
        has_audited: bool,
    ) -> Result<Start> {
        let request = &submission.request;
        let turn = self.take_turn(request.lane).await?;
        let view = self.view_to_sign(request.lane, &submission.books, &submission.likely).await?;
        if let Some(known) = self.journal.find_operation(view.ledger, &request.caller, &request.id)? {
            return self.check_same_request(&known, request).map(|()| Start::Journaled(known.id));
        }
        let mut plan = Plan::default();
        let decision = async {
            plan = (submission.planner)(&view)?;
            if request.lane == Lane::Exit && !plan.steps.is_empty() {
                self.clear_the_way(view.ledger, view.wallet_state.map_or(0, |wallet| wallet.mined)..view.next_nonce)?;
            }
            self.decide(&view, request, &mut plan, Progress::at_start(has_audited)).await
        };
        let decision = decision.await;
        check_wanted(cx, request)?;

        if let Ok(StepDecision::AuditFirst) = decision {
            drop(turn);
            return self.await_audit(&view).await.map(|()| Start::Audited);
        }

        let is_done = |decision: &StepDecision| matches!(decision, StepDecision::Done);
        let add = || self.journal.add_operation(view.ledger, request, &plan, None, deadline, self.now());
        let id = match self.admit(view.ledger, view.policy(), request, &plan, decision, is_done)? {
            Admission::Held(id) => id,
            Admission::NothingToDo => return Ok(Start::NothingToDo),
            Admission::Cleared(StepDecision::LookAgain(_)) => add()?,
            // The deposit's turn comes before the signing turn in the order of locks.
            Admission::Cleared(_) if uses_allowance(&plan.actions_from(0)) => add()?,
            Admission::Cleared(decision) => {
                let committed = self.commit(turn, &view, request, Subject::New { deadline }, &plan, decision).await?;
                return Ok(committed.map_or(Start::TryAgain, Start::Journaled));
            }
        };
        Ok(Start::Journaled(id))
    }

    pub fn check_same_request(&self, known: &Operation, request: &Request) -> Result<()> {
        if known.request.asks_the_same_as(request) {
            return Ok(());
        }
        Err(Error::Conflict { tool: known.request.tool.clone(), status: known.status(self.now()) })
    }
}
