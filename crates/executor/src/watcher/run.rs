//! The watcher's loop, and the chores that run beside it.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::{Either, join3, join4, select};
use tokio::time::{sleep, sleep_until};

use super::alerts::Alerts;
use super::chore::Chore;
use super::conditions::Conditions;
use super::delivery::{keep_logging, keep_posting};
use super::gas_watch::GasWatch;
use super::heartbeat::Heartbeat;
use super::hyperliquid;
use super::job_turns::JobTurns;
use super::metrics::Metrics;
use super::options::WatchOptions;
use super::pace::Pace;
use super::reminders::Reminders;
use super::rolls;
use super::schedule::Schedule;
use super::signer_watch::keep_probing;
use crate::engine::{Error, Executor, Result, View};
use crate::home::{FileError, Lock};
use crate::model::{Condition, EventKind, JobState, WatcherRecord};

/// Any node fails now and then, so this many failed readings in a row are not yet news.
const PASSING_FAILURES: u32 = 2;
const HEARTBEAT: Duration = Duration::from_secs(1);
/// An audit that keeps failing is tried once in this many readings.
const SLOWEST_AUDIT: u32 = 128;
/// A transaction that will not be mined must not use up the day's requests.
const SLOWEST_RETRY: u32 = 4;

#[derive(Debug)]
pub enum WatchError {
    AlreadyRunning,
    Engine(Error),
}

/// Runs until the process ends, or is asked to.
pub async fn watch(executor: Arc<Executor>, options: WatchOptions) -> std::result::Result<(), WatchError> {
    let lock = executor.home.locks().take(Lock::Watcher, Duration::from_secs(1)).await;
    let _lock = lock.map_err(|error| WatchError::Engine(error.into()))?.ok_or(WatchError::AlreadyRunning)?;
    let logged = executor.journal.newest_event().map_err(|error| WatchError::Engine(error.into()))?;
    let alerts = Arc::new(Alerts::new(Arc::clone(&executor)));
    let metrics = Arc::new(Metrics::new(Arc::clone(&executor), Arc::clone(&alerts)));
    let pace = Pace::new(executor.network(), options.interval, Instant::now());
    let on_hyperliquid = hyperliquid::keep_watching(&executor, &alerts, pace.interval());
    let watcher = Watcher {
        schedule: Schedule::new(Arc::clone(&executor), Arc::clone(&alerts), pace.interval()),
        jobs: JobTurns::new(Arc::clone(&executor), Arc::clone(&alerts), pace.interval(), pace.job_ration()),
        executor: Arc::clone(&executor),
        alerts: Arc::clone(&alerts),
        metrics: Arc::clone(&metrics),
        heartbeat: Heartbeat::new(options.heartbeat, pace.interval()),
        reminders: options.only_alerts.then(Reminders::default),
        pace,
        conditions: Conditions::default(),
        last_block: None,
        has_stakes: true,
        gas: GasWatch::default(),
        following: Chore::default(),
        auditing: Chore::default(),
        stopping: Chore::default(),
    };
    update_record(&executor, |record| record.read_at = record.alive_at);
    alerts.report(EventKind::WatcherStarted, format!("Watching {}.", executor.wallet()));
    let beating = async {
        let mut conditions = Conditions::default();
        loop {
            update_record(&executor, |_| {});
            executor.count_requests();
            let _ = conditions.check_home(&executor, &alerts);
            sleep(HEARTBEAT).await;
        }
    };
    let beating = join3(beating, keep_probing(&executor, &alerts), on_hyperliquid);
    let watching = join4(
        watcher.run(),
        beating,
        keep_logging(&executor, &metrics, logged),
        keep_posting(&executor, &alerts, options.webhook.as_ref()),
    );
    let Some(listener) = options.metrics else { match watching.await.0 {} };
    // A listener takes over the signals that would have ended the process, so the watcher ends with it.
    tokio::select! {
        (never, ..) = watching => match never {},
        served = Arc::clone(&metrics).serve(listener) => {
            served.map_err(|error| WatchError::Engine(FileError::at("the metrics port")(error).into()))
        }
    }
}

struct Watcher {
    executor: Arc<Executor>,
    alerts: Arc<Alerts>,
    metrics: Arc<Metrics>,
    pace: Pace,
    schedule: Schedule,
    jobs: JobTurns,
    /// In place of the duties, for a wallet that is only watched.
    reminders: Option<Reminders>,
    heartbeat: Heartbeat,
    conditions: Conditions,
    last_block: Option<u64>,
    /// Whether the last reading showed anything to protect.
    has_stakes: bool,
    gas: GasWatch,
    following: Chore,
    auditing: Chore,
    stopping: Chore,
}

impl Watcher {
    async fn run(mut self) -> Infallible {
        let mut failures = 0;
        loop {
            let started = Instant::now();
            let problem =
                self.look().await.err().map(|error| format!("The account cannot be watched. {}", error.cause()));
            failures = if problem.is_some() { failures + 1 } else { 0 };
            self.alerts.set(Condition::Unreachable, problem.filter(|_| failures > PASSING_FAILURES));
            if failures == 0 {
                self.heartbeat.beat(&self.alerts);
            }
            let pause = self.pace.pause(self.has_stakes, self.executor.node.app().rpc_calls(), Instant::now());
            self.rest(started + pause).await;
        }
    }

    /// One reading, and all that follows from it.
    async fn look(&mut self) -> Result<()> {
        let executor = Arc::clone(&self.executor);
        let was_idle = self.schedule.is_idle() && !self.stopping.is_running();
        let jobs_were_idle = self.jobs.is_idle();
        let asked = Instant::now();
        let reading = executor.glance(&self.schedule.books(), self.last_block).await.map(Arc::new);
        self.metrics.count_reading(reading.as_ref().ok(), asked.elapsed());
        let view = reading?;
        self.last_block = Some(view.block());
        let tracker = executor.tracker(view.ledger);

        // A withdrawal made elsewhere looks like a loss until it has been looked for.
        let is_unaudited = !tracker.spans_to_audit(view.time())?.is_empty();
        let started = match &mut self.reminders {
            Some(reminders) => reminders.check(&executor, &self.alerts, &view),
            None => self.schedule.start_due(&view, !is_unaudited || self.auditing.has_been_tried()),
        };
        self.start_chores(&view)?;
        let gas_price = self.gas.price(&executor, &view);
        let checked = self.conditions.check_account(&executor, &self.alerts, &view, gas_price);
        let _ = rolls::report_due(&executor, &view);

        let jobs_are_done = self.jobs.consider(&view, self.schedule.is_idle() && !self.stopping.is_running());

        let is_done = was_idle
            && jobs_were_idle
            && matches!(jobs_are_done, Ok(true))
            && self.schedule.is_idle()
            && !self.stopping.is_running()
            && view.pending.iter().all(|it| it.caller.is_delegate());
        update_record(&executor, |record| {
            record.read_at = record.alive_at;
            record.block = if is_done { view.block() } else { record.block };
        });
        let holds_any = view.exchange().account(view.wallet()).holdings().next().is_some();
        self.has_stakes = holds_any
            || self.jobs.is_any_running()
            || !view.pending.is_empty()
            || !executor.journal.unfinished_stops()?.is_empty();
        started.and(checked).and(jobs_are_done.map(drop))
    }

    fn start_chores(&mut self, view: &Arc<View>) -> Result<()> {
        let executor = || Arc::clone(&self.executor);
        self.following.run_if(!view.pending.is_empty(), SLOWEST_RETRY, || {
            let executor = executor();
            async move { drop(executor.follow_unattended().await) }
        });
        self.auditing.run_if(self.executor.tracker(view.ledger).needs_audit(view.time())?, SLOWEST_AUDIT, || {
            let executor = executor();
            let view = Arc::clone(view);
            async move { drop(executor.audit(&view).await) }
        });
        let stoppers = self.executor.journal.unfinished_stops()?;
        if stoppers.is_empty() {
            self.alerts.set(Condition::StopUnfinished, None);
        }
        self.stopping.run_if(!stoppers.is_empty(), SLOWEST_RETRY, || {
            let executor = executor();
            let alerts = Arc::clone(&self.alerts);
            async move {
                for caller in stoppers {
                    if let Err(error) = executor.finish_stop(&executor.node.context(), &caller).await {
                        alerts.set(Condition::StopUnfinished, Some(error.cause()));
                    }
                }
            }
        });
        Ok(())
    }

    /// Waits for the next reading, which is at once if a duty has sent something or another process has.
    async fn rest(&mut self, until: Instant) {
        let activity = self.activity();
        loop {
            let pause = std::pin::pin!(sleep_until(until.min(Instant::now() + self.pace.interval()).into()));
            // Duties come first, so that they are collected even when a slow reading has left no time to rest.
            let finished = {
                let duty = std::pin::pin!(self.schedule.next_finished());
                let jobs = std::pin::pin!(self.jobs.next_finished());
                match select(select(duty, jobs), pause).await {
                    Either::Left((Either::Left((has_sent, _)) | Either::Right((has_sent, _)), _)) => Some(has_sent),
                    Either::Right(_) => None,
                }
            };
            let is_time = || Instant::now() >= until || (!self.has_stakes && self.activity() != activity);
            if finished.unwrap_or_else(is_time) {
                return;
            }
        }
    }

    /// Changes when any process of the home signs something, stops trading, starts a job or finds something to protect.
    fn activity(&self) -> Option<(u64, usize, usize, bool)> {
        let journal = &self.executor.journal;
        let ledger = journal.current_ledger().ok()??;
        let holds_any =
            journal.snapshot(ledger).ok()?.is_some_and(|it| !it.positions.is_empty() || !it.orders.is_empty());
        let running = journal.open_jobs(ledger).ok()?.iter().filter(|job| job.state == JobState::Running).count();
        Some((journal.next_nonce(ledger).ok()?, journal.unfinished_stops().ok()?.len(), running, holds_any))
    }
}

/// A journal that cannot be written shows as a quiet watcher, which is the truth.
fn update_record(executor: &Executor, change: impl Fn(&mut WatcherRecord)) {
    let journal = &executor.journal;
    let _ = journal.without_fsync(|| {
        let mut record = WatcherRecord { alive_at: executor.now(), ..journal.watcher()?.unwrap_or_default() };
        change(&mut record);
        journal.set_watcher(record)
    });
}
