//! Which duties a reading calls for, running each in a task of its own, and trying again those that are blocked.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hashpower_mcp::tools::Report;
use tokio::task::{Id, JoinSet};

use super::alerts::Alerts;
use super::duty::Duty;
use super::{guard, settlement, stops, tidying};
use crate::engine::{Books, Error, Executor, Likely, Outcome, Refusal, Result, Submission, View};
use crate::jobs;
use crate::model::{Caller, Condition, EventKind, Lane, Status};
use crate::policy::Limit;
use crate::report::OperationReport;

/// A duty that the engine refused sits out this many readings. Unless it is an exit, that doubles with each refusal.
const RETRY_READINGS: u32 = 3;
const MAX_DOUBLINGS: u32 = 6;
/// An exit that is still under way after this is reported as blocked, so that the owner hears within 15 s of a price.
const SLOW_EXIT: Duration = Duration::from_secs(7);
const REMINDER: Duration = Duration::from_secs(3_600);

/// Why a duty was not carried out.
#[derive(Debug)]
struct Failure {
    cause: String,
    kind: FailureKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum FailureKind {
    /// The same would happen again until the account or the exchange changes.
    Refused,
    WaitingForFund,
    /// The node, the journal or a lock failed, or gas is too dear just now.
    Trouble,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let kind = match &error {
            Error::Refused(Refusal::FundTooSmall { .. }) => FailureKind::WaitingForFund,
            Error::Refused(Refusal::Policy { breaches, .. })
                if breaches.iter().any(|breach| breach.limit == Limit::MaxExitGasGwei) =>
            {
                FailureKind::Trouble
            }
            Error::Refused(_) | Error::ExchangeClosed(_) => FailureKind::Refused,
            _ => FailureKind::Trouble,
        };
        Self { cause: error.cause(), kind }
    }
}

#[derive(Debug)]
struct Blocked {
    failure: Failure,
    reported: Instant,
    /// How often in a row the engine has been tried in vain.
    tries: u32,
    retry_at: Instant,
}

#[derive(Debug)]
pub(super) struct Schedule {
    executor: Arc<Executor>,
    alerts: Arc<Alerts>,
    /// The usual time between readings.
    interval: Duration,
    /// Each gives the summary of what it sent, if it sent anything.
    tasks: JoinSet<std::result::Result<Option<String>, Failure>>,
    /// Each with its task, and when that began.
    running: BTreeMap<Duty, (Id, Instant)>,
    blocked: BTreeMap<Duty, Blocked>,
}

impl Schedule {
    pub fn new(executor: Arc<Executor>, alerts: Arc<Alerts>, interval: Duration) -> Self {
        Self { executor, alerts, interval, tasks: JoinSet::new(), running: BTreeMap::new(), blocked: BTreeMap::new() }
    }

    pub fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    /// While a close is blocked, readings include the books, so that checking it again costs no extra request.
    pub fn books(&self) -> Books {
        if self.blocked.keys().any(|duty| duty.books() == Books::Exits) { Books::Exits } else { Books::None }
    }

    /// How long until a blocked duty is to be tried again. What blocks an exit, such as a thin book, is not pushed.
    pub fn due_in(&self) -> Option<Duration> {
        let due_in = |(duty, blocked): (&Duty, &Blocked)| match duty.lane() {
            Lane::Exit => Some(Duration::ZERO),
            Lane::Ordinary => blocked.retry_at.checked_duration_since(Instant::now()),
        };
        self.blocked.iter().filter_map(due_in).min()
    }

    /// Starts what is due. Triggers come first, and nothing that fails later holds them up.
    pub fn start_due(&mut self, view: &View, may_judge_loss: bool) -> Result<()> {
        let mut due: Vec<Duty> = stops::fire(&self.executor, view)?.into_iter().map(Duty::Trigger).collect();
        for duty in &due {
            self.consider(view, duty);
        }
        due.extend(self.guard(view));
        let others = self.others(view, may_judge_loss)?;
        for duty in &others {
            self.consider(view, duty);
        }
        self.blocked.retain(|duty, _| due.contains(duty) || others.contains(duty));
        let waiting = self.blocked.values().find(|blocked| blocked.failure.kind == FailureKind::WaitingForFund);
        let risk = "The price is fixed and payment waits, but anyone can settle the wallet meanwhile.";
        self.alerts
            .set(Condition::SettlementWaiting, waiting.map(|blocked| format!("{} {risk}", blocked.failure.cause)));
        Ok(())
    }

    /// Waits for a duty to end, and reports it. Returns whether it sent anything, so that a new reading is due.
    pub async fn next_finished(&mut self) -> bool {
        let Some(joined) = self.tasks.join_next_with_id().await else { return std::future::pending().await };
        let (id, outcome) = joined.unwrap_or_else(|error| {
            (
                error.id(),
                Err(Failure { cause: "It failed inside the executor.".to_owned(), kind: FailureKind::Trouble }),
            )
        });
        let Some((duty, _)) = self.running.extract_if(.., |_, (task, _)| *task == id).next() else { return false };
        match outcome {
            Ok(summary) => {
                self.blocked.remove(&duty);
                let notice = summary.map(|summary| duty.notice(&self.executor, EventKind::Done(duty.kind()), summary));
                notice.map(|notice| self.alerts.tell(notice)).is_some()
            }
            Err(failure) => {
                self.note_blocked(&duty, failure, true);
                false
            }
        }
    }

    /// Each of the guard's steps is taken only if those before it have nothing more to give.
    fn guard(&mut self, view: &View) -> Vec<Duty> {
        if !guard::is_in_danger(view) {
            return Vec::new();
        }
        let mut due = vec![Duty::GuardCancel, Duty::GuardTopUp];
        let is_cancelling = self.consider(view, &Duty::GuardCancel) && !self.blocked.contains_key(&Duty::GuardCancel);
        if is_cancelling {
            return due;
        }
        let is_topping_up = self.consider(view, &Duty::GuardTopUp);
        // With money at hand, a top-up gets a second try before anything is sold.
        let has_money = guard::top_up_available(&self.executor, view).is_ok();
        let is_hopeless =
            |top_up: &Blocked| top_up.failure.kind == FailureKind::Refused && (!has_money || top_up.tries > 1);
        if view.policy().margin_guard_reduce
            && !is_topping_up
            && self.blocked.get(&Duty::GuardTopUp).is_some_and(is_hopeless)
        {
            due.push(Duty::GuardReduce);
            self.consider(view, &Duty::GuardReduce);
        }
        due
    }

    fn others(&self, view: &View, may_judge_loss: bool) -> Result<Vec<Duty>> {
        let mut due = vec![Duty::ReduceOnlyTrim, Duty::ExpiredOrders];
        if may_judge_loss && !tidying::is_withdrawing(view)? {
            let message = tidying::loss_at_limit(&self.executor, view)?.map(|loss| {
                format!(
                    "Equity has fallen {} in 24 hours, which uses up max_daily_loss_usdc. New risk is refused, and \
                     resting orders that add risk are cancelled.",
                    loss.dollars()
                )
            });
            due.extend(message.is_some().then_some(Duty::LossCancel));
            if message.is_some() || !tidying::may_hide_a_loss(view)? {
                self.alerts.set(Condition::LossLimit, message);
            }
        }
        // One date at a time: one whose price is fixed settles even while a stale oracle blocks another.
        due.extend(settlement::matured(view).into_iter().map(|expiry| {
            match (settlement::needs_losers(view, expiry), settlement::has_price(view, expiry)) {
                (false, _) => Duty::Settlement(expiry),
                (true, false) => Duty::SettlementPrice(expiry),
                (true, true) => Duty::SettlementAfterLosers(expiry),
            }
        }));
        due.extend(tidying::expected_callers(&self.executor, view.policy())?.into_iter().map(Duty::HeartbeatCancel));
        Ok(due)
    }

    /// Starts a duty unless this reading shows that to be in vain. Returns whether it is now under way.
    fn consider(&mut self, view: &View, duty: &Duty) -> bool {
        let running_for = self.running.get(duty).map(|(_, started)| started.elapsed());
        if let Some(under_way_for) = running_for.max(self.in_flight_for(view, duty)) {
            if duty.lane() == Lane::Exit && under_way_for >= SLOW_EXIT {
                let cause =
                    "It is under way, but the node or the signer is slow, or its transaction is not being mined."
                        .to_owned();
                self.note_blocked(duty, Failure { cause, kind: FailureKind::Trouble }, false);
            }
            return true;
        }
        let first_action = if duty.books() == Books::None || duty.books() == view.books {
            match duty.plan(&self.executor, view) {
                Ok(plan) if plan.steps.is_empty() => {
                    self.blocked.remove(duty);
                    return false;
                }
                Ok(plan) => plan.actions_from(0).into_iter().next(),
                Err(error) => {
                    self.note_blocked(duty, error.into(), false);
                    return false;
                }
            }
        } else {
            duty.guess(&self.executor, view)
        };
        if self.blocked.get(duty).is_some_and(|blocked| Instant::now() < blocked.retry_at) {
            return false;
        }
        let task = self.tasks.spawn(perform(Arc::clone(&self.executor), duty.clone(), first_action.into()));
        self.running.insert(duty.clone(), (task.id(), Instant::now()));
        true
    }

    /// How long ago this duty signed something that may yet land. Acting again before that is known could do it twice.
    fn in_flight_for(&self, view: &View, duty: &Duty) -> Option<Duration> {
        let request = duty.request();
        let own = view.pending.iter().filter(|pending| pending.caller == Caller::Watcher).find(|pending| {
            let operation = self.executor.journal.operation(pending.operation);
            operation.ok().is_none_or(|operation| operation.request.asks_the_same_as(&request))
        });
        own.map(|pending| self.executor.now().distance(pending.signed))
    }

    fn note_blocked(&mut self, duty: &Duty, failure: Failure, was_tried: bool) {
        let now = Instant::now();
        let earlier = self.blocked.remove(duty);
        let tries = earlier.as_ref().map_or(0, |earlier| earlier.tries) + u32::from(was_tried);
        let doublings = if duty.lane() == Lane::Exit { 0 } else { tries.saturating_sub(1).min(MAX_DOUBLINGS) };
        let retry_at = if was_tried { now + self.interval * (RETRY_READINGS << doublings) } else { now };
        let is_known = |earlier: &Blocked| earlier.reported.elapsed() < REMINDER;
        let reported = earlier.filter(is_known).map(|earlier| earlier.reported).unwrap_or_else(|| {
            if failure.kind != FailureKind::WaitingForFund {
                let message = format!("The {duty} is blocked, and will be retried. {}", failure.cause);
                self.alerts.tell(duty.notice(&self.executor, EventKind::Blocked(duty.kind()), message));
            }
            now
        });
        self.blocked.insert(duty.clone(), Blocked { failure, reported, tries, retry_at });
    }
}

/// The node tries the `likely` transaction while the account is read again, which saves a round if it is the one.
async fn perform(executor: Arc<Executor>, duty: Duty, likely: Likely) -> std::result::Result<Option<String>, Failure> {
    let planner = |view: &View| duty.plan(&executor, view);
    let submission = || Submission::new(duty.request(), duty.books(), &planner);
    let mut outcome = executor.submit(&executor.node.context(), Submission { likely, ..submission() }).await?;
    if matches!(&outcome, Outcome::Journaled(operation) if jobs::lost_race(&executor, operation)) {
        outcome = executor.submit(&executor.node.context(), submission()).await?;
    }
    let Some(report) = OperationReport::of_outcome(&executor, &outcome) else { return Ok(None) };
    let kind = if matches!(report.status, Status::Refused | Status::Reverted) {
        FailureKind::Refused
    } else {
        FailureKind::Trouble
    };
    let report = report.into_result().map_err(|error| Failure { cause: error.cause, kind })?;
    Ok(report.signed.then(|| report.summary()))
}
