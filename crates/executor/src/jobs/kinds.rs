//! What differs between the kinds of job.

use hashpower_mcp::read::Sweep;

use super::standing::{Next, Standing, sweeps};
use super::{hedge, order};
use crate::engine::{Executor, Result, View};
use crate::model::{Job, JobRecord, Plan, Request, Task};

/// What it needs read beside the account.
pub(super) fn books(job: &Job) -> Vec<Sweep> {
    match &job.terms.task {
        Task::Order(task) => sweeps(task.market, task.quantity.side(), task.worst, task.quantity),
        Task::Hedge(task) => hedge::sweeps(task.terms.slippage_bps),
    }
}

/// How long it may go without a look at the books, on the chain's clock, while nothing else changes.
pub(super) fn look_seconds(job: &Job) -> u64 {
    match &job.terms.task {
        Task::Order(task) => order::look_seconds(task),
        Task::Hedge(_) => hedge::LOOK_SECONDS,
    }
}

/// Records how a job that has not ended stands, where that takes a reading to say.
pub(super) fn look(standing: &Standing) -> Result<()> {
    match &standing.job.terms.task {
        Task::Order(_) => Ok(()),
        Task::Hedge(task) => hedge::look(standing, task),
    }
}

/// What a running job should do now. It is asked again on the reading that is signed.
pub(super) fn next(standing: &Standing) -> Result<Next> {
    match &standing.job.terms.task {
        Task::Order(task) => order::next(standing, task),
        Task::Hedge(task) => hedge::next(standing, task),
    }
}

/// What it should send even while it is paused or the exchange is halted, the most urgent first.
pub(super) fn upkeep(standing: &Standing) -> Result<Vec<Plan>> {
    match &standing.job.terms.task {
        Task::Order(_) => Ok(Vec::new()),
        Task::Hedge(task) => hedge::upkeep(standing, task),
    }
}

/// What it has done, in sentences.
pub(super) fn outcome(executor: &Executor, job: &Job, record: &JobRecord) -> Result<String> {
    match &job.terms.task {
        Task::Order(task) => Ok(order::OrderProgress::of(task, record)?.in_words(task)),
        Task::Hedge(task) => {
            let leg = task.bitcoin.map(|envelope| hedge::BitcoinProgress::of(executor, job, &envelope)).transpose()?;
            Ok([hedge::outcome(executor, job)?]
                .into_iter()
                .chain(leg.map(|leg| leg.words))
                .collect::<Vec<_>>()
                .join(" "))
        }
    }
}

/// Whatever a job has to do on another venue, in any state. It is called once in each pass, with the pass's reading
/// unless something has been sent since. Returns whether the job has more to send there.
pub(super) async fn work_elsewhere(
    executor: &Executor,
    view: Option<&View>,
    job: &Job,
    request: &(dyn Fn() -> Result<Request> + Sync),
) -> Result<bool> {
    match &job.terms.task {
        Task::Hedge(task) if task.bitcoin.is_some() => hedge::work_bitcoin_leg(executor, view, job.id, request).await,
        Task::Order(_) | Task::Hedge(_) => Ok(false),
    }
}

/// What a job can safely do on another venue with no reading of Hashpower.
pub(super) async fn work_without_chain(
    executor: &Executor,
    job: &Job,
    request: &(dyn Fn() -> Result<Request> + Sync),
) -> Result<()> {
    match &job.terms.task {
        Task::Hedge(_) => hedge::buy_back_on_schedule(executor, job, request).await,
        Task::Order(_) => Ok(()),
    }
}
