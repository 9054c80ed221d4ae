//! Taking a request for Hyperliquid to the journal, and its operation through its steps.

use std::time::Duration;

use hashpower_mcp::Context;
use tokio::sync::MutexGuard;
use tokio::time::{Instant, sleep};

use super::committing::commit;
use super::deciding::{adds_risk, decide};
use super::reading::{Reading, read};
use super::sending::{Courier, SERVER_LAG};
use crate::engine::{Admission, Error, Executor, Outcome, Refusal, Rehearsal, Result, check_wanted, must_ask};
use crate::model::{DispatchState, Lane, Operation, OperationId, Plan, Request, Status};

/// An operation's next step is decided on the reading of its last one, unless that is older than this.
const READING_LASTS: Duration = Duration::from_secs(3);
const CHASE_PAUSE: Duration = Duration::from_secs(1);
/// How long past the moment at which a payload is known to have lapsed a call waits to hear that.
const GRACE: Duration = Duration::from_secs(3);

/// Turns a reading of the account into steps.
pub type Planner<'a> = dyn Fn(&Reading) -> Result<Plan> + Send + Sync + 'a;

pub struct Submission<'a> {
    pub request: Request,
    pub dry_run: bool,
    /// With [`Lane::Exit`], for what can only reduce or cancel, it takes no turn and goes first within the rate limit.
    pub lane: Lane,
    pub planner: &'a Planner<'a>,
}

impl<'a> Submission<'a> {
    pub fn new(request: Request, lane: Lane, planner: &'a Planner<'a>) -> Self {
        Self { request, dry_run: false, lane, planner }
    }
}

impl std::fmt::Debug for Submission<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Submission").field(&self.request).finish()
    }
}

/// A reading to sign on. In the ordinary lane, this process's other operations wait until it is dropped.
struct Turn<'a> {
    reading: Reading,
    _place: Option<MutexGuard<'a, ()>>,
}

impl<'a> Turn<'a> {
    async fn take(executor: &'a Executor, lane: Lane) -> Result<Self> {
        let place = if lane == Lane::Ordinary { Some(executor.hyperliquid_arrivals.lock().await) } else { None };
        Ok(Self { reading: read(executor, lane).await?, _place: place })
    }
}

/// As [`Executor::submit`], on Hyperliquid.
pub async fn submit(executor: &Executor, cx: &Context, submission: Submission<'_>) -> Result<Outcome> {
    let Submission { request, dry_run, lane, planner } = submission;
    if !dry_run && let Some(known) = executor.repeated_by(&request).await? {
        if known.status(executor.now()).is_final() {
            return Ok(Outcome::Replayed(Box::new(known)));
        }
        return Ok(Outcome::Journaled(Box::new(run(executor, cx, known.id, None).await?)));
    }
    executor.check_access(&request)?;
    let deadline = executor.now() + request.validity;
    let turn = Turn::take(executor, lane).await?;
    let reading = &turn.reading;
    let mut plan = Plan::default();
    let decision = async {
        plan = planner(reading)?;
        decide(executor, reading, &request, &plan, 0).await
    };
    let decision = decision.await;
    if dry_run {
        let would_ask = must_ask(reading.policy(), &request, &plan);
        return decision.map(|_| Outcome::Rehearsed(Box::new(Rehearsal { request, plan, before: None, would_ask })));
    }
    check_wanted(cx, &request)?;

    let ledger = reading.ledger;
    let added = match executor.admit(ledger, reading.policy(), &request, &plan, decision, Option::is_none) {
        Ok(Admission::Held(id)) => Ok(id),
        Ok(Admission::NothingToDo) => return Ok(Outcome::NothingToDo),
        Ok(Admission::Cleared(_)) => {
            executor.journal.add_operation(ledger, &request, &plan, None, deadline, executor.now()).map_err(Error::from)
        }
        Err(error) => Err(error),
    };
    let id = match added {
        // The journal takes a request id once, and another call may have brought this one meanwhile.
        Err(error @ (Error::Journal(_) | Error::TooManyAwaitApproval)) => {
            executor.repeated_by(&request).await?.ok_or(error)?.id
        }
        added => added?,
    };
    Ok(Outcome::Journaled(Box::new(run(executor, cx, id, Some(turn)).await?)))
}

/// As [`Executor::carry_on`], on Hyperliquid.
pub async fn carry_on(executor: &Executor, cx: &Context, id: OperationId) -> Result<Operation> {
    run(executor, cx, id, None).await
}

async fn run<'a>(
    executor: &'a Executor,
    cx: &Context,
    id: OperationId,
    mut turn: Option<Turn<'a>>,
) -> Result<Operation> {
    loop {
        executor.mind_the_clock()?;
        let operation = executor.journal.operation(id)?;
        let status = operation.status(executor.now());
        let lane = if adds_risk(&operation.plan) { Lane::Ordinary } else { Lane::Exit };
        turn = turn.filter(|turn| status == Status::InProgress && turn.reading.taken.elapsed() < READING_LASTS);
        match status {
            Status::AwaitingApproval if executor.ask_owner(cx, &operation).await? => {}
            Status::Unknown if await_outcome(executor, cx, &operation, lane).await? => {}
            Status::InProgress => {
                let mut held = match turn.take() {
                    Some(held) => held,
                    None => Turn::take(executor, lane).await?,
                };
                match sign_next(executor, cx, &mut held.reading, &operation).await {
                    Ok(is_reading_current) => turn = is_reading_current.then_some(held),
                    Err(Error::Refused(refusal)) => executor.refuse(&operation, refusal)?,
                    Err(error) => return Err(error),
                }
            }
            _ => return Ok(executor.journal.operation(id)?),
        }
    }
}

/// Signs and sends the operation's next step, if it still may. Returns whether the reading serves for the one after.
async fn sign_next(executor: &Executor, cx: &Context, reading: &mut Reading, operation: &Operation) -> Result<bool> {
    let Operation { id, request, plan, next_step, .. } = operation;
    if reading.ledger != operation.ledger {
        return Err(Refusal::ChainChanged.into());
    }
    let Some(next) = decide(executor, reading, request, plan, *next_step).await? else {
        let mut plan = plan.clone();
        plan.add_notes(operation.dispatches.is_empty().then(|| "By then, nothing was left for it to do.".to_owned()));
        executor.journal.atomically(|| {
            executor.journal.replace_plan(*id, &plan)?;
            executor.journal.set_next_step(*id, plan.steps.len())
        })?;
        return Ok(false);
    };
    // A new stop beside the old one is worse than either alone, so once an order has gone the rest follows.
    if operation.dispatches.iter().all(|dispatch| dispatch.order().is_none()) {
        check_wanted(cx, request)?;
    }
    let Some(dispatch) = commit(executor, reading, operation, &next).await? else { return Ok(false) };
    reading.last_dispatch = dispatch.id;
    Courier::new(executor, reading.ledger, reading.lane).send(&dispatch).await?;
    Ok(true)
}

/// Returns whether the venue has settled every dispatch of the operation.
async fn await_outcome(executor: &Executor, cx: &Context, operation: &Operation, lane: Lane) -> Result<bool> {
    let journal = &executor.journal;
    let courier = Courier::new(executor, operation.ledger, lane);
    let left = operation.deadline.since(executor.now()).min(operation.request.validity);
    let give_up = Instant::now() + left + SERVER_LAG + GRACE;
    let pending = || {
        let dispatches = journal.operation(operation.id)?.dispatches;
        Result::Ok(dispatches.into_iter().find(|dispatch| dispatch.state == DispatchState::Pending))
    };
    while let Some(dispatch) = pending()? {
        if Instant::now() > give_up {
            return Ok(false);
        }
        cx.progress("It is signed; asking Hyperliquid what became of it.");
        executor.mind_the_clock()?;
        if let Err(error) = courier.chase(&dispatch).await {
            journal.note_dispatch_failure(dispatch.id, &error.cause())?;
        }
        if pending()?.is_some() {
            sleep(CHASE_PAUSE).await;
        }
    }
    Ok(true)
}
