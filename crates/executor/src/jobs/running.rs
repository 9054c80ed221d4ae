//! One pass over the jobs, and stopping one.

use std::time::Duration;

use hashpower_core::exposure::without_new_orders;
use hashpower_core::{Action, Timestamp, plan};
use hashpower_mcp::{Context, ToolError};
use tokio::task::yield_now;
use tokio::time::{Instant, sleep};

use super::directing::{Direction, Trading, direct, note_reason};
use super::kinds;
use crate::either_venue;
use crate::engine::{Books, Error, Executor, Outcome, Planner, Result, Submission, View};
use crate::model::{Caller, Job, JobId, JobState, Lane, Ledger, Plan, Request, Status, Step};
use crate::report::OperationReport;

/// Each try costs a reading, so a job that is refused this often waits for the next pass.
const MAX_TRIES: usize = 4;
/// How long a stop waits for what is in flight, and for its own cancel.
const STOP_PATIENCE: Duration = Duration::from_secs(15);
const STOP_PAUSE: Duration = Duration::from_millis(250);

/// What a pass did, and when another is called for.
#[derive(Debug, Default)]
pub struct Pass {
    pub has_sent: bool,
    /// Whether something could not be done, and should be tried again even if nothing changes.
    pub is_unfinished: bool,
    /// The jobs that were refused, and why.
    pub blocked: Vec<(Job, String)>,
    /// When a job next wants a look, on the chain's clock.
    pub next_look: Option<Timestamp>,
}

/// How one operation of a job went.
enum Attempt {
    Sent,
    NothingToDo,
    Refused(String),
}

/// Gives each open job one turn, while there are `spare_requests`. With none it only cancels.
///
/// They share one reading, and only one that has something to send takes another.
pub async fn pass(executor: &Executor, ledger: Ledger, last_block: u64, spare_requests: u64) -> Result<Pass> {
    let trading = if spare_requests == 0 { Trading::Rationed } else { Trading::Allowed };
    let requests_before = executor.node.app().rpc_calls();
    let mut turns = Vec::new();
    for job in executor.journal.open_jobs(ledger)? {
        let last = executor.journal.last_child(job.id)?;
        // A kill may have come between two steps.
        if let Some(last) = last.as_ref().filter(|last| last.status(executor.now()) == Status::InProgress) {
            either_venue::carry_on(executor, &executor.node.context(), last.id).await?;
        }
        turns.push((last.map(|last| last.id), job));
    }
    // The job that has waited longest has the first claim on what is left of a budget.
    turns.sort_by_key(|(last, _)| *last);
    let jobs: Vec<Job> = turns.into_iter().map(|(_, job)| job).collect();
    let mut view = executor.glance_in(Lane::Ordinary, &books_of(&jobs), Some(last_block)).await?;
    // Only a full reading, which costs several requests, can tell a fill from a reorg of the wallet's own transaction.
    if executor.tracker(view.ledger).has_news_for_jobs(view.exchange())? {
        view = executor.view(books_of(&jobs)).await?;
    }
    if view.ledger != ledger {
        return Ok(Pass { is_unfinished: true, ..Pass::default() });
    }

    let mut pass = Pass {
        is_unfinished: !executor.tracker(ledger).explain_unseen_closes(&executor.node, view.time()).await?,
        next_look: jobs.iter().filter_map(|job| next_look(job, &view)).min(),
        ..Pass::default()
    };
    let mut directions = Vec::new();
    for job in &jobs {
        directions.push(direct(executor, &view, job.id, trading));
        // An exit runs on this thread too.
        yield_now().await;
    }
    for (job, direction) in jobs.iter().zip(directions) {
        let spent = executor.node.app().rpc_calls().saturating_sub(requests_before);
        if trading == Trading::Allowed && spent >= spare_requests {
            pass.is_unfinished = true;
            break;
        }
        let turn = async { take_turn(executor, job, direction?, trading, &mut pass).await }.await;
        let current = (!pass.has_sent && turn.is_ok()).then_some(&view);
        let elsewhere = kinds::work_elsewhere(executor, current, job, &|| child_request(executor, job)).await;
        pass.has_sent |= matches!(elsewhere, Ok(true));
        if let Err(error) = turn.and(elsewhere) {
            note_reason(executor, job.id, &error.cause())?;
            pass.is_unfinished = true;
        }
    }
    Ok(pass)
}

/// While Hashpower cannot be read, gives each job its turn on the other venue. Each records its own trouble.
pub async fn pass_without_chain(executor: &Executor) -> Result<()> {
    let Some(ledger) = executor.journal.current_ledger()? else { return Ok(()) };
    for job in executor.journal.open_jobs(ledger)? {
        kinds::work_without_chain(executor, &job, &|| child_request(executor, &job)).await?;
    }
    Ok(())
}

/// Blocks a job's signing. It needs neither the key nor the network.
pub fn begin_stop(executor: &Executor, caller: &Caller, id: JobId) -> Result<()> {
    let job = executor.job_of(caller, id)?;
    Ok(executor.tracker(job.ledger).begin_stopping_job(id, &format!("It was stopped by the {caller}."))?)
}

/// Ends a job and cancels its orders, with or without a watcher. It succeeds only once none is left or on its way.
pub async fn stop(executor: &Executor, cx: &Context, caller: &Caller, id: JobId) -> Result<Job> {
    begin_stop(executor, caller, id)?;
    let started = Instant::now();
    let mut trouble = String::new();
    loop {
        let job = executor.job_of(caller, id)?;
        if job.state != JobState::Stopping {
            return Ok(job);
        }
        if started.elapsed() > STOP_PATIENCE || cx.is_cancelled() {
            let cause = format!("Job {id} will place nothing more, but its orders may still rest. {trouble}");
            let fix = "Stop it again shortly. A running watcher also keeps trying.";
            return Err(ToolError::new("stop_unfinished", cause.trim_end(), fix).retryable().into());
        }
        match withdraw(executor, &job, Trading::Allowed).await {
            Ok(Attempt::Sent) => continue,
            Ok(Attempt::NothingToDo) if executor.job_of(caller, id)?.state != JobState::Stopping => continue,
            Ok(Attempt::NothingToDo) => "A transaction of the wallet is still pending.".clone_into(&mut trouble),
            Ok(Attempt::Refused(cause)) => trouble = cause,
            Err(error) => trouble = error.cause(),
        }
        sleep(STOP_PAUSE).await;
    }
}

/// The request for a job's next operation. Its id follows from the journal, so a repeat after a kill is known as one.
pub fn child_request(executor: &Executor, job: &Job) -> Result<Request> {
    let last = executor.journal.last_child(job.id)?.map_or(0, |last| last.id);
    let request = Request::internal(job.caller.clone(), job.terms.task.tool(), Lane::Ordinary);
    Ok(Request { id: format!("job-{}-{last}", job.id), job: Some(job.id), ..request })
}

async fn take_turn(
    executor: &Executor,
    job: &Job,
    direction: Direction,
    trading: Trading,
    pass: &mut Pass,
) -> Result<()> {
    let attempt = match direction {
        Direction::Nothing => return Ok(()),
        Direction::Later => Attempt::NothingToDo,
        Direction::Withdraw(_) => withdraw(executor, job, trading).await?,
        Direction::Send(plans) => send(executor, job, &plans, trading).await?,
    };
    match attempt {
        Attempt::Sent => pass.has_sent = true,
        Attempt::NothingToDo => pass.is_unfinished = true,
        Attempt::Refused(cause) => {
            note_reason(executor, job.id, &cause)?;
            pass.blocked.push((job.clone(), cause));
            pass.is_unfinished = true;
        }
    }
    Ok(())
}

/// Sends the first of a job's plans that is not refused. Each is made again on the reading that is signed.
async fn send(executor: &Executor, job: &Job, plans: &[Plan], trading: Trading) -> Result<Attempt> {
    let mut first_refusal = None;
    for (place, foreseen) in plans.iter().enumerate().take(MAX_TRIES) {
        let planner = |view: &View| match direct(executor, view, job.id, trading)? {
            Direction::Send(plans) => Ok(plans.into_iter().nth(place).unwrap_or_default()),
            _ => Ok(Plan::default()),
        };
        let request = child_request(executor, job)?;
        let submission = Submission::new(request, books_of(std::slice::from_ref(job)), &planner);
        let actions = foreseen.actions_from(0);
        match submit(executor, Submission { likely: actions.first().cloned().into(), ..submission }).await? {
            Attempt::Refused(cause) => first_refusal.get_or_insert(cause),
            Attempt::Sent if first_refusal.is_none() => {
                return note_reason(executor, job.id, "").map(|()| Attempt::Sent);
            }
            attempt => return Ok(attempt),
        };
        // An order that could not be moved must not stay where it is.
        let cancels: Vec<Action> = actions.iter().filter_map(without_new_orders).collect();
        if !cancels.is_empty() && !foreseen.steps.iter().all(Step::only_cancels) {
            cancel(executor, job, &|_| Ok(Plan::of(cancels.clone()))).await?;
            break;
        }
    }
    Ok(first_refusal.map_or(Attempt::NothingToDo, Attempt::Refused))
}

async fn withdraw(executor: &Executor, job: &Job, trading: Trading) -> Result<Attempt> {
    let planner = |view: &View| match direct(executor, view, job.id, trading)? {
        Direction::Withdraw(orders) => Ok(Plan::of(plan::cancel(&orders))),
        _ => Ok(Plan::default()),
    };
    cancel(executor, job, &planner).await
}

/// An agent whose token has ended cannot even cancel, so the watcher does that for it.
async fn cancel(executor: &Executor, job: &Job, planner: &Planner<'_>) -> Result<Attempt> {
    let has_lapsed = executor.agent(&job.caller)?.is_some_and(|agent| agent.lapse(executor.now()).is_some());
    let caller = if has_lapsed { Caller::Watcher } else { job.caller.clone() };
    let request = Request { job: Some(job.id), ..Request::internal(caller, "cancel_orders", Lane::Ordinary) };
    submit(executor, Submission::new(request, Books::None, planner)).await
}

async fn submit(executor: &Executor, submission: Submission<'_>) -> Result<Attempt> {
    let outcome = match executor.submit(&executor.node.context(), submission).await {
        Err(error @ (Error::Refused(_) | Error::ExchangeClosed(_))) => return Ok(Attempt::Refused(error.cause())),
        outcome => outcome?,
    };
    let report = OperationReport::of_outcome(executor, &outcome).filter(|_| !matches!(outcome, Outcome::Replayed(_)));
    match report.map(OperationReport::into_result) {
        Some(Ok(_)) => Ok(Attempt::Sent),
        // It may have been signed, so no other plan is tried until the account has been read again.
        Some(Err(error)) => Err(Error::Chain(error.into())),
        None => Ok(Attempt::NothingToDo),
    }
}

fn books_of(jobs: &[Job]) -> Books {
    Books::Orders(jobs.iter().filter(|job| job.is_at_work()).flat_map(kinds::books).collect())
}

fn next_look(job: &Job, view: &View) -> Option<Timestamp> {
    let soon = Timestamp::new(view.time().get().saturating_add(kinds::look_seconds(job)));
    job.state.is_live().then(|| if job.is_at_work() { soon.min(job.terms.ends) } else { job.terms.ends })
}
