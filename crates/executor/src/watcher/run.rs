//! The watcher's loop, and the chores that run beside it.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::{OptionFuture, join3, join4};
use tokio::time::{sleep, sleep_until};

use super::activity::Activity;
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
use super::pace::{Pace, room_for_jobs};
use super::pushes::Pushes;
use super::reminders::Reminders;
use super::rolls;
use super::schedule::Schedule;
use super::signer_watch::keep_probing;
use super::subscription::Subscription;
use crate::engine::{Error, Executor, Result, View};
use crate::home::{FileError, Lock};
use crate::model::{Condition, EventKind, WatcherRecord};

/// Any node fails now and then, so this many failed readings in a row are not yet news.
const PASSING_FAILURES: u32 = 2;
const HEARTBEAT: Duration = Duration::from_secs(1);
/// Between readings, the journal is looked at this often.
const ACTIVITY_CHECK: Duration = Duration::from_secs(1);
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
    let subscription = Subscription::new(&executor.node);
    let metrics = Arc::new(Metrics::new(Arc::clone(&executor), Arc::clone(&alerts), subscription.clone()));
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
        pushes: subscription.clone().map(|subscription| Pushes::new(subscription, pace.interval())),
        pace,
        conditions: Conditions::default(),
        last_block: None,
        has_stakes: true,
        quiet_for: Duration::ZERO,
        gas: GasWatch::default(),
        following: Chore::default(),
        auditing: Chore::default(),
        stopping: Chore::default(),
    };
    update_record(&executor, |record| {
        record.read_at = record.alive_at;
        record.socket = watcher.pushes.as_ref().map(Pushes::state);
    });
    if let Some(subscription) = &subscription {
        tokio::spawn(Arc::clone(subscription).keep_open(watcher.pace.interval()));
    }
    alerts.report(EventKind::WatcherStarted, format!("Watching {}.", executor.wallet()));
    let beating = async {
        let mut conditions = Conditions::default();
        loop {
            update_record(&executor, |_| {});
            executor.count_requests();
            subscription.iter().for_each(|subscription| subscription.count_messages(&executor));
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
    /// `None` if no RPC is a socket.
    pushes: Option<Pushes>,
    schedule: Schedule,
    jobs: JobTurns,
    /// In place of the duties, for a wallet that is only watched.
    reminders: Option<Reminders>,
    heartbeat: Heartbeat,
    conditions: Conditions,
    last_block: Option<u64>,
    /// Whether the last reading showed anything to protect.
    has_stakes: bool,
    /// How long after the last reading nothing is due, unless something changes.
    quiet_for: Duration,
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
            let activity = Activity::of(&self.executor);
            self.quiet_for = Duration::ZERO;
            self.pushes.iter_mut().for_each(Pushes::begin_reading);
            let problem =
                self.look().await.err().map(|error| format!("The account cannot be watched. {}", error.cause()));
            failures = if problem.is_some() { failures + 1 } else { 0 };
            self.alerts.set(Condition::Unreachable, problem.filter(|_| failures > PASSING_FAILURES));
            if failures > PASSING_FAILURES || self.alerts.is_active(Condition::NodeBehind) {
                self.jobs.consider_without_chain();
            }
            if failures == 0 {
                self.heartbeat.beat(&self.alerts);
            }
            if let Some(pushes) = &mut self.pushes {
                pushes.report(&self.alerts);
                update_record(&self.executor, |record| record.socket = Some(pushes.state()));
            }
            let pause = self.pause(failures == 0);
            self.rest(started + pause, activity.or_else(|| Activity::of(&self.executor))).await;
        }
    }

    /// The time from one reading to the next, unless something prompts that sooner.
    fn pause(&mut self, has_read: bool) -> Duration {
        let now = Instant::now();
        let requests = self.executor.node.app().rpc_calls() + self.pushes.as_ref().map_or(0, Pushes::messages);
        let spacing = self.executor.node.context().rpc_spacing_ms().filter(|_| !self.jobs.is_idle());
        let for_jobs = spacing.map_or(Duration::ZERO, |ms| room_for_jobs(Duration::from_millis(ms)));
        let polling = self.pace.pause(self.has_stakes, requests, now).max(for_jobs);
        let Some(pushes) = self.pushes.as_ref().filter(|_| has_read) else { return polling };
        let quiet = pushes.are_enough().then(|| polling.max(self.quiet_for));
        let within_allowance = self.pace.with_pushes(polling, pushes.catch_up_in().or(quiet), now);
        // A stop depends on a price, so that is caught up with even when the allowance is overdrawn.
        pushes.catch_up_with_price_in().unwrap_or(within_allowance)
    }

    /// How long a finished reading holds if no log is pushed. Time alone brings an expiry, a job's turn or a retry.
    fn holds_for(&self, view: &View) -> Duration {
        let expiries = view.exchange().account(view.wallet()).holdings().filter_map(|(market, _)| market.expiry());
        let expiring = expiries
            .filter(|expiry| !expiry.has_passed(view.time()))
            .map(|expiry| Duration::from_secs(expiry.get().saturating_sub(view.time().get())));
        let due = expiring.chain(self.schedule.due_in()).chain(self.jobs.due_in(view.time()));
        due.fold(self.pace.quiet_interval(), Duration::min)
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
        self.pushes.iter_mut().for_each(|pushes| pushes.check(&view));
        let gas_price = self.gas.price(&executor, &view, self.pushes.as_ref().is_some_and(Pushes::are_enough));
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
        let awaits_audit = is_unaudited && !self.auditing.has_been_tried();
        if is_done && view.pending.is_empty() && !awaits_audit && executor.journal.unfinished_stops()?.is_empty() {
            self.quiet_for = self.holds_for(&view);
        }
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

    /// Waits for the next reading, which is at once if a log is pushed, a duty has sent something, or the home is no
    /// longer as it was `before` the last one.
    async fn rest(&mut self, until: Instant, before: Option<Activity>) {
        let pushes = self.pushes.as_ref();
        // A quoting wallet's own logs can use up the allowance. Prices and rules are few, and exits depend on them.
        let minds_wallet = !self.pace.is_overdrawn(Instant::now());
        let minds_activity = !self.has_stakes || (minds_wallet && pushes.is_some_and(Pushes::are_enough));
        loop {
            let next_check = until.min(Instant::now() + self.pace.interval().min(ACTIVITY_CHECK));
            let is_time = tokio::select! {
                // Duties come first, so that they are collected even when a slow reading has left no time to rest.
                biased;
                has_sent = self.schedule.next_finished() => has_sent,
                has_sent = self.jobs.next_finished() => has_sent,
                Some(()) = OptionFuture::from(pushes.map(|pushes| pushes.news(self.has_stakes, minds_wallet))) => true,
                () = sleep_until(next_check.into()) => {
                    Instant::now() >= until || (minds_activity && Activity::of(&self.executor) != before)
                }
            };
            if is_time {
                return;
            }
        }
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
