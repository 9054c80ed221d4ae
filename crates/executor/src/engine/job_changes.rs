//! Starting a job or changing its terms, and refusing the operations of one that is no longer running.

use hashpower_core::Order;
use hashpower_mcp::ToolError;

use super::error::{Refusal, Result};
use super::executor::Executor;
use super::view::View;
use crate::journal::JournalResult;
use crate::model::{
    Caller, EventKind, Job, JobChange, JobId, JobState, JobTerms, Notice, Operation, Plan, Request, Task,
};
use crate::sender::Receipts;

/// Each job takes its share of the watcher's requests, and of an exit's cancels.
pub const MAX_OPEN_JOBS: usize = 20;

impl Executor {
    /// A job of the present chain that `caller` may see.
    pub fn job_of(&self, caller: &Caller, id: JobId) -> Result<Job> {
        let ledger = self.journal.current_ledger()?;
        let is_visible =
            |job: &Job| Some(job.ledger) == ledger && caller.confinement().is_none_or(|it| *it == job.caller);
        let unknown = || ToolError::new(ToolError::NOT_FOUND, format!("There is no job {id}."), "get_jobs lists them.");
        Ok(self.journal.job(id)?.filter(is_visible).ok_or_else(unknown)?)
    }

    /// Those of `orders` that no job placed.
    pub fn without_jobs(&self, view: &View, orders: Vec<Order>) -> Result<Vec<Order>> {
        let mut others = Vec::new();
        for order in orders {
            if self.journal.job_order(view.ledger, order.market.venue(), order.id)?.is_none() {
                others.push(order);
            }
        }
        Ok(others)
    }

    /// Brings the jobs' fills up to a reading, if there is a job or an order of one.
    ///
    /// An order that is mined again after a reorg may get another id, so no change is put down to a fill or to another's
    /// doing until the node has confirmed the receipts. `None` if some were undone, which calls for another reading.
    pub(super) async fn follow_any_jobs(&self, view: View) -> JournalResult<Option<View>> {
        let ledger = view.ledger;
        if self.journal.open_jobs(ledger)?.is_empty() && self.journal.open_job_orders(ledger)?.is_empty() {
            return Ok(Some(view));
        }
        let tracker = self.tracker(ledger);
        if view.pending.is_empty() && tracker.has_news_for_jobs(view.exchange())? {
            let last_followed = self.journal.expected_positions(ledger)?.map_or(u64::MAX, |expected| expected.block);
            match self.sender.check_receipts(ledger, last_followed).await {
                Ok(Receipts::Stand) => {}
                Ok(Receipts::WereUndone) => return Ok(None),
                Ok(Receipts::Unconfirmed) | Err(_) => return Ok(Some(View { may_follow_reorg: true, ..view })),
            }
        }
        // A journal that cannot be written must not stand in the way of a cancel.
        let _ = self.follow_jobs(&view);
        Ok(Some(view))
    }

    /// Returns whether the jobs' fills now hold this reading. They do not if it may lack or hide a transaction.
    pub fn follow_jobs(&self, view: &View) -> JournalResult<bool> {
        let is_whole = view.pending.is_empty() && !view.may_follow_reorg;
        Ok(is_whole && self.tracker(view.ledger).follow_jobs(view.exchange(), view.block())?)
    }

    /// What must hold both when the owner is asked and when they have answered.
    pub(super) fn check_job_change(&self, view: &View, caller: &Caller, change: &JobChange) -> Result<()> {
        let refuse = |code, cause: String, fix: &str| Err(ToolError::new(code, cause, fix).into());
        if let Some(problem) = self.watcher_status()?.problem() {
            let fix = "The owner must start `hashpower-executor watch`, and leave it running.";
            return refuse("no_watcher", format!("{problem} Nothing would run this job."), fix);
        }
        if !change.terms.most_collateral.is_zero() && !self.may_deposit(caller)? {
            return Err(Refusal::ActionNotAllowed("deposit".to_owned()).into());
        }
        // Two would each count the other's shorts as their own fleet's.
        let is_hedge = |terms: &JobTerms| matches!(terms.task, Task::Hedge(_));
        let is_live_hedge = |job: &Job| job.state.is_live() && is_hedge(&job.terms);
        match change.replaces.map(|id| self.job_of(caller, id)).transpose()? {
            Some(Job { id, state, .. }) if !state.is_live() => {
                refuse("job_ended", format!("Job {id} is {state}."), "Leave out jobId to start a new one.")
            }
            Some(Job { id, terms, .. }) if terms.task.tool() != change.terms.task.tool() => {
                let cause = format!("Job {id} was started by {}.", terms.task.tool());
                refuse(ToolError::INVALID_ARGUMENT, cause, "Change it with that tool.")
            }
            None if is_hedge(&change.terms) && self.journal.open_jobs(view.ledger)?.iter().any(is_live_hedge) => {
                let fix = "Change it by sending its jobId, which get_jobs shows, or end it with stop_job.";
                refuse("hedge_exists", "A job keeps this wallet's hedge already.".to_owned(), fix)
            }
            None if self.journal.open_jobs(view.ledger)?.len() >= MAX_OPEN_JOBS => {
                refuse("too_many_jobs", format!("{MAX_OPEN_JOBS} jobs are open already."), "End one with stop_job.")
            }
            _ => Ok(()),
        }
    }

    /// An agent needs leave to move money from the wallet, by a job as by itself.
    pub fn may_deposit(&self, caller: &Caller) -> Result<bool> {
        Ok(self.agent(caller)?.is_none_or(|agent| agent.scope.actions.iter().any(|action| action == "deposit")))
    }

    /// Makes the change that `operation` asked for. A job that was stopped meanwhile stays so.
    pub(super) fn change_job(&self, view: &View, operation: &Operation, change: &JobChange) -> JournalResult<()> {
        let journal = &self.journal;
        let mut job = Job {
            id: operation.id,
            ledger: view.ledger,
            caller: operation.request.caller.clone(),
            terms: change.terms.clone(),
            state: JobState::Running,
            reason: String::new(),
            started: view.time(),
            revision: operation.id,
        };
        job.terms.begin(view.exchange());
        if let Some(id) = change.replaces {
            let Some(old) = journal.job(id)?.filter(|old| old.state.is_live()) else { return Ok(()) };
            job.terms.task.carry_over(&old.terms.task);
            job = Job { id, caller: old.caller, started: old.started, ..job };
        } else if journal.open_jobs(view.ledger)?.is_empty() {
            // Nothing has kept them up to date since the last job ended.
            journal.set_expected_positions(view.ledger, None)?;
        }
        // What happened to the positions before this confirmation must not pause it.
        self.follow_jobs(view)?;
        let mut unseen = journal.unseen_closes(view.ledger)?;
        unseen.retain(|close| !job.terms.task.covers(close.market()));
        journal.set_unseen_closes(view.ledger, unseen)?;
        let notice = Notice::new(EventKind::JobStarted, format!("Job {} is running, to {}.", job.id, change.words));
        journal.add_event(&notice.for_caller(&job.caller), self.now())?;
        journal.put_job(&job)
    }

    /// A job that has ended may only cancel, and a paused one may add no risk. That is judged once it has a `plan`.
    pub(super) fn refusal_of_job(&self, request: &Request, plan: Option<&Plan>) -> JournalResult<Option<Refusal>> {
        let Some(id) = request.job.filter(|_| request.is_stoppable()) else { return Ok(None) };
        let state = self.journal.job(id)?.map_or(JobState::Stopped, |job| job.state);
        let refusal = ToolError::new("job_not_running", format!("Job {id} is {state}."), "get_jobs says why.");
        let may_send = state == JobState::Running || (state == JobState::Paused && plan.is_none_or(Plan::is_upkeep));
        Ok((!may_send).then_some(Refusal::Shared(refusal)))
    }
}
