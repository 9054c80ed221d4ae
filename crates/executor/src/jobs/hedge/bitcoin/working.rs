//! Sending the orders of the short in bitcoin, and recording how it stands.

use hashpower_core::{DAY, Timestamp};
use hashpower_mcp::ToolError;

use super::deciding::{Decision, Turn};
use super::sizing::Wanted;
use crate::engine::{Books, Error, Executor, Outcome, Result, View};
use crate::hyperliquid::{self, Planner, Reading, Submission, plan_order};
use crate::jobs::hedge::turn::LOOK_SECONDS;
use crate::model::{
    BitcoinLook, BitcoinTerms, EventKind, HedgeTask, Job, JobId, JobState, Lane, Notice, Plan, Request, Task,
};
use crate::report::OperationReport;

/// More than this in a row waits for the next pass, so that the other jobs have their turn.
const MAX_ORDERS: usize = 4;
/// Trouble that passes sooner than this is no news.
const PATIENCE_SECONDS: u64 = 600;
const ON_SCHEDULE: &str = "Hashpower cannot be read, so it buys back each day's coins as they were last forecast, and \
    allows for no fill or retarget since.";
const UNSCHEDULED: &str = "Hashpower cannot be read, and it has no forecast for these days, so it buys nothing back \
    and becomes short of coins that are mined. Mend the RPC, or reduce the short with close_position.";

/// Does what the leg is due, if the job has one. Returns whether it has more to send.
///
/// `view` is `None` if something has been sent to Hashpower since it was read. `request` gives the job's next one.
pub async fn work(
    executor: &Executor,
    view: Option<&View>,
    id: JobId,
    request: &(dyn Fn() -> Result<Request> + Sync),
) -> Result<bool> {
    // Its turn on Hashpower may have paused or ended it.
    let Some(job) = &executor.journal.job(id)? else { return Ok(false) };
    let Some(leg) = Leg::at_work(executor, job)? else { return Ok(false) };
    let is_hashpower_busy = view.is_none();
    let fresh;
    let view = match view {
        Some(view) => view,
        None => {
            fresh = executor.view(Books::None).await?;
            &fresh
        }
    };
    let problem = match leg.work(view, is_hashpower_busy, request).await {
        Err(error) => ToolError::from(error),
        worked => return worked,
    };
    leg.record_trouble(&problem.cause, PATIENCE_SECONDS, view.time())?;
    Err(problem.into())
}

/// While Hashpower cannot be read, buys back each day's coins by the last look's schedule and Hyperliquid's clock.
///
/// That is safe whatever has happened there: a buy-back only reduces, and the days' coins are mined either way.
pub async fn buy_back_on_schedule(
    executor: &Executor,
    job: &Job,
    request: &(dyn Fn() -> Result<Request> + Sync),
) -> Result<()> {
    let Some(leg) = Leg::at_work(executor, job)? else { return Ok(()) };
    let look = leg.last_look()?;
    if look.short.is_zero() {
        return Ok(());
    }
    let now = executor.node.hyperliquid_account(leg.envelope.account).await?.time.timestamp();
    if look.schedule.last().is_none_or(|(last_day, _)| now.seconds_since(*last_day) >= DAY) {
        return leg.record_trouble(UNSCHEDULED, 0, now);
    }
    if look.target_at(now) >= look.short {
        return Ok(());
    }
    let planner = |reading: &Reading| leg.plan(reading, now, |turn, look| turn.keep_to_schedule(look));
    let why = match leg.send(&planner, request).await {
        Ok(_) if leg.last_look()?.trouble.is_empty() => ON_SCHEDULE.to_owned(),
        Ok(_) => return Ok(()),
        Err(error) => error.cause(),
    };
    leg.record_trouble(&why, 0, now)
}

struct Leg<'a> {
    executor: &'a Executor,
    job: &'a Job,
    task: &'a HedgeTask,
    envelope: &'a BitcoinTerms,
}

impl<'a> Leg<'a> {
    /// `None` if the job has no such leg, or may send nothing.
    fn at_work(executor: &'a Executor, job: &'a Job) -> Result<Option<Self>> {
        let Task::Hedge(task) = &job.terms.task else { return Ok(None) };
        let may_send = job.state.is_live() && !executor.is_stopped(&job.caller)?;
        Ok(task.bitcoin.as_ref().filter(|_| may_send).map(|envelope| Self { executor, job, task, envelope }))
    }

    async fn work(
        &self,
        view: &View,
        is_hashpower_busy: bool,
        request: &(dyn Fn() -> Result<Request> + Sync),
    ) -> Result<bool> {
        let wanted = Wanted::of(view, &self.task.terms, self.envelope)?;
        // A sale waits until Hashpower has taken what it will, which it would otherwise have to buy back.
        let is_too_large = wanted.size < self.last_look()?.short;
        if !is_too_large && (is_hashpower_busy || !self.is_look_due(view)?) {
            return Ok(false);
        }
        let planner = |reading: &Reading| self.plan(reading, view.time(), |turn, look| turn.decide(&wanted, look));
        self.send(&planner, request).await
    }

    /// Sends orders until `planner` has none. Returns whether it may have more.
    async fn send(&self, planner: &Planner<'_>, request: &(dyn Fn() -> Result<Request> + Sync)) -> Result<bool> {
        let executor = self.executor;
        for _ in 0..MAX_ORDERS {
            let submission = Submission::new(request()?, Lane::Ordinary, planner);
            let outcome = hyperliquid::submit(executor, &executor.node.context(), submission).await?;
            if matches!(outcome, Outcome::NothingToDo) {
                return Ok(false);
            }
            let report = OperationReport::of_outcome(executor, &outcome).map(OperationReport::into_result);
            report.transpose().map_err(|error| Error::Chain(error.into()))?;
        }
        Ok(true)
    }

    /// A reading is heavy, and the watcher looks after the account's margin by itself.
    fn is_look_due(&self, view: &View) -> Result<bool> {
        let look = self.last_look()?;
        let held = look.short.checked_add(look.others)?.negated();
        let seen = self.executor.last_on_hyperliquid(view.ledger, view.policy())?;
        Ok(look.revision != self.job.revision
            || (look.sized.is_none() && look.trouble.is_empty() && self.job.state == JobState::Running)
            || seen.is_some_and(|seen| seen.size != held)
            || view.time().seconds_since(look.read_at) >= LOOK_SECONDS)
    }

    fn plan(
        &self,
        reading: &Reading,
        now: Timestamp,
        decide: impl Fn(&Turn, &mut BitcoinLook) -> Result<Decision>,
    ) -> Result<Plan> {
        let Self { executor, job, task, envelope } = *self;
        if reading.link.account != envelope.account {
            let cause =
                format!("Its short is in the Hyperliquid account {}, which is no longer linked.", envelope.account);
            return Err(ToolError::new("setup_needed", cause, "Link that account again, or stop the job.").into());
        }
        // Until every fill is known, the job's own could pass for another's, or be sent twice.
        reading.require_history()?;
        if reading.in_flight(None).next().is_some() {
            return Err(Error::OrderInFlight);
        }
        let mut look = BitcoinLook { read_at: now, revision: job.revision, ..self.last_look()? };
        if self.last_look()?.revision != job.revision {
            look.sized = None;
        }
        let mut plan = Plan::default();
        match decide(&Turn { executor, job, terms: &task.terms, envelope, reading }, &mut look)? {
            Decision::Send(order) => {
                plan = Plan { reduce_only: order.reduce_only, ..plan_order(reading, order)? };
                // After a kill it looks again at once.
                look.read_at = Timestamp::ZERO;
            }
            Decision::Nothing => look.trouble.clear(),
            Decision::Wait(why) => self.note_trouble(&mut look, &why, PATIENCE_SECONDS, now)?,
            Decision::NeedsCollateral(why) => self.note_trouble(&mut look, &why, 0, now)?,
            Decision::Pause(why) => {
                // In this order, a kill between the two cannot lose the pause.
                executor.tracker(job.ledger).pause_job(job.id, &why)?;
                look.sized = None;
                look.read_at = Timestamp::ZERO;
            }
        }
        self.save(look)?;
        Ok(plan)
    }

    /// Also has the next pass read the account again, however soon it comes.
    fn record_trouble(&self, why: &str, patience_seconds: u64, now: Timestamp) -> Result<()> {
        let mut look = self.last_look()?;
        self.note_trouble(&mut look, why, patience_seconds, now)?;
        self.save(BitcoinLook { read_at: Timestamp::ZERO, ..look })
    }

    /// The owner is told once it has lasted `patience_seconds`, and then once a day.
    fn note_trouble(&self, look: &mut BitcoinLook, why: &str, patience_seconds: u64, now: Timestamp) -> Result<()> {
        if look.trouble.is_empty() {
            look.troubled_since = now;
        }
        why.clone_into(&mut look.trouble);
        let may_remind = look.alerted.is_none_or(|last| now.seconds_since(last) >= DAY);
        if may_remind && now.seconds_since(look.troubled_since) >= patience_seconds {
            look.alerted = Some(now);
            let message = format!("The bitcoin leg of job {} needs attention. {why}", self.job.id);
            let notice = Notice::new(EventKind::JobBlocked, message).for_caller(&self.job.caller);
            self.executor.journal.add_event(&notice, self.executor.now())?;
        }
        Ok(())
    }

    fn last_look(&self) -> Result<BitcoinLook> {
        Ok(self.executor.journal.bitcoin_look(self.job)?)
    }

    fn save(&self, look: BitcoinLook) -> Result<()> {
        if look != self.last_look()? {
            self.executor.journal.set_bitcoin_look(self.job, look)?;
        }
        Ok(())
    }
}
