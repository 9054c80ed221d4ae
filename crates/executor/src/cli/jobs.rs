//! `jobs`, `stop-job` and `resume-job`.

use std::io::IsTerminal;

use hashpower_mcp::{ToolError, ToolResult};

use super::opening::{open_to_look, open_to_sign};
use super::terminal::{answer, ask, note, report, say};
use crate::engine::Executor;
use crate::home::Home;
use crate::jobs::{self, JobStatus};
use crate::model::{Caller, EventKind, JobId, JobState, Notice};
use crate::tools::Jobs;

#[derive(Debug, clap::Args)]
pub struct Listing {
    /// One job's number [default: all that are open, and the last that ended]
    job: Option<JobId>,
}

pub fn show(executor: &Executor, listing: &Listing) -> ToolResult<()> {
    if let Some(problem) = executor.unwatched()? {
        note(problem);
    }
    report(&Jobs::of(executor, &Caller::Terminal, listing.job)?)
}

/// Those that have not ended, oldest first.
pub fn open_jobs(executor: &Executor) -> ToolResult<Vec<JobStatus>> {
    let Some(ledger) = executor.journal.current_ledger()? else { return Ok(Vec::new()) };
    executor.journal.open_jobs(ledger)?.iter().map(|job| Ok(JobStatus::of(executor, job)?)).collect()
}

pub async fn stop(home: &Home, id: JobId) -> ToolResult<()> {
    // First, since opening the key may need a password or fail.
    jobs::begin_stop(&open_to_look(home)?, &Caller::Terminal, id)?;
    let executor = open_to_sign(home)?;
    let job = jobs::stop(&executor, &executor.node.context(), &Caller::Terminal, id).await?;
    report(&JobStatus::of(&executor, &job)?)
}

/// The owner's confirmation that a paused job may go on under the same terms.
pub fn resume(executor: &Executor, id: JobId) -> ToolResult<()> {
    let seen = executor.job_of(&Caller::Terminal, id)?;
    if seen.state != JobState::Paused {
        let fix = "`hashpower-executor jobs` shows which are paused.";
        return Err(ToolError::new("job_not_paused", format!("Job {id} is {}.", seen.state), fix));
    }
    if executor.journal.job_record(id)?.gas >= seen.terms.most_gas {
        let fix = format!("Call {} with jobId {id}, which gives it more.", seen.terms.task.tool());
        return Err(ToolError::new("gas_spent", format!("Job {id} has spent its gas."), fix));
    }
    say(JobStatus::of(executor, &seen)?.in_words());
    if std::io::stdin().is_terminal() && ask("Let it go on?") != Some(true) {
        say("It stays paused.");
        return Ok(());
    }
    let job = executor.journal.update_job(id, |job| {
        if job.state == JobState::Paused {
            job.state = JobState::Running;
            job.reason.clear();
        }
    })?;
    if job.state == JobState::Running {
        let notice = Notice::new(EventKind::JobStarted, format!("Job {id} was resumed in the terminal."));
        executor.journal.add_event(&notice.for_caller(&job.caller), executor.now())?;
    }
    answer(JobStatus::of(executor, &job)?, |_| say(format_args!("Job {id} is {}.", job.state)))
}
