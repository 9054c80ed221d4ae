//! What other processes of the home do that calls for a reading, and that no log announces.

use super::tidying;
use crate::engine::{Executor, Result};
use crate::model::{Agent, Caller, JobId, JobState, OperationId, Trigger};
use crate::policy::Policy;

/// Taking it asks the RPC nothing.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Activity {
    next_nonce: u64,
    holds_any: bool,
    unfinished_stops: usize,
    triggers: Vec<Trigger>,
    jobs: Vec<(JobId, JobState, OperationId)>,
    agents: Vec<Agent>,
    /// Those who have missed their heartbeat.
    gone: Vec<Caller>,
    policy: Policy,
}

impl Activity {
    /// `None` before the first reading, and if the journal cannot be read.
    pub fn of(executor: &Executor) -> Option<Self> {
        Self::read(executor).ok()?
    }

    fn read(executor: &Executor) -> Result<Option<Self>> {
        let journal = &executor.journal;
        let Some(ledger) = journal.current_ledger()? else { return Ok(None) };
        let policy = executor.policy()?.policy;
        let mut gone = Vec::new();
        for caller in tidying::expected_callers(executor, &policy)? {
            gone.extend(tidying::why_gone(executor, &policy, &caller)?.map(|_| caller));
        }
        Ok(Some(Self {
            next_nonce: journal.next_nonce(ledger)?,
            holds_any: journal.snapshot(ledger)?.is_some_and(|it| !it.positions.is_empty() || !it.orders.is_empty()),
            unfinished_stops: journal.unfinished_stops()?.len(),
            triggers: journal.triggers(ledger)?,
            jobs: journal.open_jobs(ledger)?.iter().map(|job| (job.id, job.state, job.revision)).collect(),
            agents: journal.agents()?,
            gone,
            policy,
        }))
    }
}
