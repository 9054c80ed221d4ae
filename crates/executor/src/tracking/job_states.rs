//! Pausing and ending jobs, each time with an event.

use hashpower_core::{Market, Quantity};

use super::Tracker;
use crate::journal::JournalResult;
use crate::model::{EventKind, Job, JobId, JobState, Notice};

pub(super) const OUTSIDER: &str = "a liquidation, another order of the wallet or another program";

impl Tracker<'_> {
    /// Pauses a job, if it is running. Nothing more of it is signed, and the watcher cancels its orders.
    pub fn pause_job(&self, id: JobId, why: &str) -> JournalResult<()> {
        self.journal.atomically(|| {
            let Some(job) = self.journal.job(id)?.filter(|job| job.state == JobState::Running) else { return Ok(()) };
            let message = format!(
                "Job {id} is paused. {why} To go on, call {} with its jobId, or run `hashpower-executor resume-job {id}`.",
                job.terms.task.tool()
            );
            self.move_job(job, JobState::Paused, why, Notice::new(EventKind::JobPaused, message))
        })
    }

    /// Blocks a job's signing for good, and expires what it has in flight. Its orders have yet to be cancelled.
    pub fn begin_stopping_job(&self, id: JobId, why: &str) -> JournalResult<()> {
        self.journal.atomically(|| {
            let Some(job) = self.journal.job(id)?.filter(|job| job.state.is_live()) else { return Ok(()) };
            if let Some(child) = self.journal.last_child(id)?.filter(|child| child.request.is_stoppable()) {
                self.journal.cut_operation_short(child.id, self.now)?;
            }
            self.journal.put_job(&Job { state: JobState::Stopping, reason: why.to_owned(), ..job })
        })
    }

    /// Ends a job that has no order left, unless its state or terms have changed since it was `seen`.
    pub fn end_job(&self, seen: &Job, state: JobState, why: &str, outcome: &str) -> JournalResult<()> {
        let is_unchanged = |job: &Job| job.state == seen.state && job.revision == seen.revision;
        self.journal.atomically(|| {
            let Some(job) = self.journal.job(seen.id)?.filter(is_unchanged) else { return Ok(()) };
            let message = format!("Job {} has ended ({state}). {why} {outcome}", job.id);
            self.move_job(job, state, why, Notice::new(EventKind::JobEnded, message))
        })
    }

    /// Pauses the jobs in `market` if `change` reduces what was `held`, other than `maker`, the job that made it.
    pub(super) fn pause_for_reduction(
        &self,
        market: Market,
        held: Quantity,
        change: Quantity,
        maker: Option<JobId>,
        by_whom: &str,
    ) -> JournalResult<()> {
        if !change.opposes(held) {
            return Ok(());
        }
        let why = format!("The position in {market} was reduced by {by_whom}.");
        for Job { id, terms, .. } in self.journal.open_jobs(self.ledger)? {
            // Two jobs that close one position together were both confirmed to.
            let is_ally = maker.is_some() && terms.task.only_trades(change.side());
            if terms.task.covers(market) && maker != Some(id) && !is_ally {
                self.pause_job(id, &why)?;
            }
        }
        Ok(())
    }

    fn move_job(&self, job: Job, state: JobState, why: &str, notice: Notice) -> JournalResult<()> {
        self.journal.add_event(&notice.for_caller(&job.caller), self.now)?;
        self.journal.put_job(&Job { state, reason: why.to_owned(), ..job })
    }
}
