//! `work_order`, `get_jobs` and `stop_job`, and what every tool that starts a job shares.

use hashpower_core::Venue;
use hashpower_mcp::args::{self, Count, ExpiryArg, PriceArg, QuantityArg, UsdcArg};
use hashpower_mcp::tools::Report;
use hashpower_mcp::{Context, ToolError, ToolResult};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::session::Session;
use super::write::{Submission, Write, unsigned};
use crate::engine::{Books, Executor, Likely, MAX_OPEN_JOBS, Result, View};
use crate::jobs::{self, JobStatus, OrderTerms, Proposed};
use crate::model::{Caller, JobId, Plan, Status, Step};

/// Beside every open job, a list has room for at least this many that have ended.
const ENDED_JOBS_SHOWN: usize = 5;

/// A job's number, or 0 for none.
pub type JobIdArg = Count<0, { u32::MAX }>;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkArgs {
    venue: Venue,
    /// More: Required for futures.
    #[serde(default, deserialize_with = "args::zero_as_absent")]
    expiration_at: Option<ExpiryArg>,
    /// Negative sells. More: It is the whole size.
    quantity: QuantityArg,
    /// The worst allowed. More: No part trades beyond it.
    price: PriceArg,
    over_seconds: Count<10, 31_536_000>,
    /// Most resting at a time. More: Default: a twentieth.
    #[serde(default, deserialize_with = "args::zero_as_absent")]
    display_quantity: Option<QuantityArg>,
    /// More: The most that it may deposit. Default: what the order needs.
    max_collateral: Option<UsdcArg>,
    /// To change that job. More: It gets these terms, and resumes if paused.
    #[serde(default, deserialize_with = "args::zero_as_absent")]
    job_id: Option<JobIdArg>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobStarted {
    request_id: String,
    status: Status,
    replayed: bool,
    /// Once it is confirmed.
    job_id: Option<JobId>,
    description: String,
    /// What it needs in policy.toml, which allows all of it.
    policy_lines: Vec<String>,
    #[serde(skip)]
    summary: String,
}

impl Report for JobStarted {
    fn summary(&self) -> String {
        self.summary.clone()
    }
}

pub async fn work_order(cx: &Context, write: Write<WorkArgs>) -> ToolResult<JobStarted> {
    let (submission, args) = write.open(cx, "work_order")?;
    let terms = OrderTerms {
        replaces: args.job_id.map(|id| id.0.into()),
        market: args::market(args.venue, args.expiration_at).map_err(unsigned)?,
        quantity: args.quantity.0,
        worst: args.price.0,
        seconds: args.over_seconds.0.into(),
        display: args.display_quantity.map(|display| display.0),
        most_collateral: args.max_collateral.map(|most| most.0),
    };
    let propose = |view: &View| jobs::propose_order(submission.executor, view, &submission.request.caller, terms);
    start(&submission, Books::None, &propose).await
}

/// Starts a job or changes its terms, as one operation that the owner confirms.
pub async fn start(
    submission: &Submission<'_>,
    books: Books,
    propose: &(dyn Fn(&View) -> Result<Proposed> + Send + Sync),
) -> ToolResult<JobStarted> {
    let Submission { executor, request, .. } = submission;
    let rehearsed = parking_lot::Mutex::new(Plan::default());
    let planner = |view: &View| {
        let plan = jobs::plan_start(executor, view, &request.caller, propose(view)?)?;
        rehearsed.lock().clone_from(&plan);
        Ok(plan)
    };
    let report = submission.run(books, Likely::Unknown, &planner).await?;
    let operation = executor.known(request)?.filter(|_| report.status != Status::DryRun);
    let id = operation.as_ref().map(|operation| operation.id);
    let plan = operation.map_or_else(|| rehearsed.into_inner(), |operation| operation.plan);
    let Some(Step::Job(change)) = plan.steps.into_iter().next() else {
        return Err(ToolError::internal("The operation holds no job."));
    };
    let job_id = change.replaces.or(id).filter(|_| report.status == Status::Confirmed);
    let summary = match job_id {
        Some(id) if report.replayed => {
            format!(
                "This requestId was run before. {}",
                JobStatus::of(executor, &executor.job_of(&request.caller, id)?)?.in_words()
            )
        }
        Some(id) => format!("Job {id} is running, to {}. Follow it with get_jobs.", change.words),
        None => report.summary(),
    };
    Ok(JobStarted {
        request_id: report.request_id,
        status: report.status,
        replayed: report.replayed,
        job_id,
        description: report.description,
        policy_lines: change.policy_lines,
        summary,
    })
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListArgs {
    /// More: Default: all that are open, and the last that ended.
    #[serde(default, deserialize_with = "args::zero_as_absent")]
    job_id: Option<JobIdArg>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Jobs {
    jobs: Vec<JobStatus>,
}

impl Jobs {
    pub fn of(executor: &Executor, caller: &Caller, id: Option<JobId>) -> Result<Self> {
        let jobs = match (id, executor.journal.current_ledger()?) {
            (Some(id), _) => vec![executor.job_of(caller, id)?],
            (None, Some(ledger)) => {
                let mut jobs = executor.journal.jobs(ledger, caller.confinement(), MAX_OPEN_JOBS + ENDED_JOBS_SHOWN)?;
                jobs.truncate(jobs.iter().filter(|job| job.state.is_live()).count() + ENDED_JOBS_SHOWN);
                jobs
            }
            (None, None) => Vec::new(),
        };
        Ok(Self { jobs: jobs.iter().map(|job| JobStatus::of(executor, job)).collect::<Result<_>>()? })
    }
}

impl Report for Jobs {
    fn summary(&self) -> String {
        if self.jobs.is_empty() {
            return "There are no jobs.".to_owned();
        }
        self.jobs.iter().map(JobStatus::in_words).collect::<Vec<_>>().join("\n")
    }
}

pub async fn get_jobs(cx: &Context, args: ListArgs) -> ToolResult<Jobs> {
    let Session { executor, caller } = Session::of(cx)?;
    if let Some(problem) = executor.unwatched()? {
        cx.warn(problem);
    }
    Ok(Jobs::of(executor, caller, args.job_id.map(|id| id.0.into()))?)
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StopArgs {
    job_id: JobIdArg,
    /// Not needed: stopping twice does no harm.
    #[serde(default, rename = "requestId")]
    #[schemars(skip)]
    _request_id: Option<serde::de::IgnoredAny>,
}

impl Report for JobStatus {
    fn summary(&self) -> String {
        format!("{} None of its orders rests, and its positions stay open.", self.in_words())
    }
}

pub async fn stop_job(cx: &Context, args: StopArgs) -> ToolResult<JobStatus> {
    let Session { executor, caller } = Session::of(cx)?;
    let job = jobs::stop(executor, cx, caller, args.job_id.0.into()).await?;
    Ok(JobStatus::of(executor, &job)?)
}
