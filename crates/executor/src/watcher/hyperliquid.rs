//! Watching the Hyperliquid account, in a loop of its own that nothing on Hashpower waits for.
//!
//! It alerts, cancels orders and finishes what a stop began. It never moves funds or removes a stop.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use futures_util::future::join;
use hashpower_core::DAY;
use hashpower_hyperliquid::{Account, Millis};
use tokio::time::sleep;

use super::alerts::Alerts;
use super::hyperliquid_duty::perform;
use super::margin_alert::AlertDistance;
use super::{hyperliquid_stops, tidying};
use crate::engine::{Executor, Result};
use crate::home::Link;
use crate::hyperliquid::{OpenOrder, RENEW, Reading, Standing, finish_stop, follow, open_key, plan_cancel, standing};
use crate::model::{Caller, Condition, DispatchId, DutyKind, EventKind, Lane, Ledger, Plan, utc};
use crate::policy::{Policy, bitcoin_distance_bps};

/// A look weighs 4 of the venue's 1,200 a minute, and 2 more for each stop, so this pace takes 80 to 160.
const LEAST_LIVE_INTERVAL: Duration = Duration::from_secs(3);
/// After a look that read history or orders, or failed, the next waits this many intervals.
const SLOW_FACTOR: u32 = 5;
/// Any server fails now and then, so this many failed looks in a row are not yet news.
const PASSING_FAILURES: u32 = 2;
/// In intervals: how often orders are looked for again while a reason to cancel them lasts.
const TIDY_AGAIN: u32 = 60;
/// In intervals, and by the venue's clock: how often the API wallet is asked about.
const WALLET_CHECK: u32 = 100;
const WALLET_CHECK_MS: u64 = 3_600_000;
/// Approving another takes the account's own key, which may be in a safe.
const WALLET_NOTICE_MS: u64 = 14 * DAY * 1_000;

/// A reason to take orders off the book.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Tidying {
    Guard,
    LossLimit,
    Quiet { caller: Caller, note: String },
}

struct Watch<'a> {
    executor: &'a Executor,
    alerts: &'a Alerts,
    interval: Duration,
    /// What was last tidied for, after which dispatch, and when.
    tidied: Option<(Vec<Tidying>, DispatchId, Instant)>,
    blocked: BTreeSet<Tidying>,
    wallet_checked: Option<(Link, Millis, Instant)>,
}

/// Runs until the process ends. While Hyperliquid is not in use, it reads only the home.
pub(super) async fn keep_watching(executor: &Executor, alerts: &Alerts, interval: Duration) {
    let interval = if executor.network().keeps_real_time() { interval.max(LEAST_LIVE_INTERVAL) } else { interval };
    let mut watch = Watch { executor, alerts, interval, tidied: None, blocked: BTreeSet::new(), wallet_checked: None };
    let mut failures = 0;
    let looking = async {
        loop {
            let looked = watch.look().await;
            let is_light = matches!(looked, Ok(true));
            let problem =
                looked.err().map(|error| format!("The Hyperliquid account cannot be watched. {}", error.cause()));
            failures = if problem.is_some() { failures + 1 } else { 0 };
            alerts.set(Condition::HyperliquidUnreachable, problem.filter(|_| failures > PASSING_FAILURES));
            sleep(if is_light { interval } else { interval * SLOW_FACTOR }).await;
        }
    };
    // A keystore's password can be typed now, and not when the first cancel is due.
    let opening = async {
        if let Ok(Some(link)) = executor.home.link()
            && let Err(error) = open_key(executor, link).await
        {
            tracing::warn!("{}", error.cause());
        }
    };
    join(looking, opening).await;
}

impl Watch<'_> {
    /// Returns whether it took only light requests.
    async fn look(&mut self) -> Result<bool> {
        let executor = self.executor;
        let policy = executor.policy()?.policy;
        let Some((link, ledger)) = executor.link_in_use(&policy)?.zip(executor.journal.current_ledger()?) else {
            return Ok(true);
        };
        let tracker = executor.tracker(ledger).hyperliquid(link.account)?;
        let account = executor.node.in_lane(Lane::Exit).hyperliquid_account(link.account).await?;
        let distance = self.check_margin(&account, &policy)?;
        let stops = hyperliquid_stops::follow(executor, self.alerts, tracker).await;
        if let Ok(stops) = &stops {
            self.alerts.set(Condition::HyperliquidStopSpent, stops.problem.clone());
        }
        let has_history = tracker.needs_history(&account)?;
        let tracked = executor.track_hyperliquid(tracker, &account, Lane::Ordinary).await;
        let has_pending = !executor.journal.pending_dispatches(ledger)?.is_empty();
        let followed = follow(executor, ledger, Lane::Ordinary).await;

        let is_at_loss_limit = self.alerts.is_active(Condition::LossLimit)
            || tracked.as_ref().is_ok_and(|snapshot| policy.is_loss_limit_reached(snapshot.loss));
        let is_in_danger = distance.zip(policy.guard_distance_bps()).is_some_and(|(distance, least)| distance < least);
        let mut due = Vec::from_iter(is_in_danger.then_some(Tidying::Guard));
        due.extend(is_at_loss_limit.then_some(Tidying::LossLimit));
        for caller in tidying::expected_callers(executor, &policy)? {
            due.extend(tidying::why_gone(executor, &policy, &caller)?.map(|note| Tidying::Quiet { caller, note }));
        }
        let has_stopped = self.finish_stops().await?;
        let has_tidied = self.tidy(ledger, due).await?;
        let has_checked = self.check_wallet(tracker.ledger(), link, account.time).await?;
        tracked.and(followed)?;
        Ok(!(stops?.has_read || has_history || has_pending || has_stopped || has_tidied || has_checked))
    }

    /// Returns the distance to liquidation, by the venue's own figure.
    fn check_margin(&self, account: &Account, policy: &Policy) -> Result<Option<u64>> {
        let alert = AlertDistance::new(
            policy.hyperliquid_alert_distance_bps(),
            self.alerts.is_active(Condition::HyperliquidMarginLow),
        );
        let mut distance = None;
        let mut warning = None;
        if let Some(held) = &account.position
            && let Some(price) = held.liquidation_price
        {
            let bps = *distance.insert(bitcoin_distance_bps(price, held.mark()?)?);
            let message = format!(
                "On Hyperliquid, liquidation of {} BTC is {bps} bps from the mark, at {}. Nothing tops that account \
                 up: add USDC there, or reduce.",
                held.size,
                price.dollars()
            );
            warning = alert.is_inside(bps).then(|| (alert.severity(bps), message));
        }
        self.alerts.set_graded(Condition::HyperliquidMarginLow, warning);
        Ok(distance)
    }

    /// Returns whether there were any.
    async fn finish_stops(&self) -> Result<bool> {
        let stoppers = self.executor.journal.unfinished_hyperliquid_stops()?;
        let mut problem = None;
        for caller in &stoppers {
            problem = problem.or(finish_stop(self.executor, &self.executor.node.context(), caller).await.err());
        }
        self.alerts.set(Condition::HyperliquidStopUnfinished, problem.map(|error| error.cause()));
        Ok(!stoppers.is_empty())
    }

    /// Cancels for each reason, unless that was just done and nothing has been sent since. Returns whether it looked.
    async fn tidy(&mut self, ledger: Ledger, due: Vec<Tidying>) -> Result<bool> {
        self.blocked.retain(|blocked| due.contains(blocked));
        let (last_dispatch, _) = self.executor.journal.last_dispatch(ledger)?;
        let is_done = self.tidied.as_ref().is_some_and(|(reasons, dispatch, at)| {
            *reasons == due && *dispatch == last_dispatch && at.elapsed() < self.interval * TIDY_AGAIN
        });
        if due.is_empty() || (is_done && self.blocked.is_empty()) {
            return Ok(false);
        }
        let is_settled = self.executor.journal.pending_dispatches(ledger)?.is_empty();
        for reason in &due {
            match perform(self.executor, reason.kind(), &|reading| Ok(reason.plan(reading))).await {
                Ok(summary) => {
                    self.blocked.remove(reason);
                    summary.inspect(|summary| self.alerts.report(EventKind::Done(reason.kind()), summary));
                }
                Err(cause) if self.blocked.insert(reason.clone()) => {
                    let message = format!("The cancel on Hyperliquid is blocked, and will be retried. {cause}");
                    self.alerts.report(EventKind::Blocked(reason.kind()), message);
                }
                Err(_) => {}
            }
        }
        self.tidied = is_settled.then(|| (due, last_dispatch, Instant::now()));
        Ok(true)
    }

    /// Returns whether it asked the venue.
    async fn check_wallet(&mut self, ledger: Ledger, link: Link, now: Millis) -> Result<bool> {
        let executor = self.executor;
        // Using the wallet shows sooner than the next check that it has been approved, or has ended.
        let is_usable = executor.journal.approval(ledger, link.api_wallet)?.is_some_and(|known| known.is_good_at(now));
        let is_as_reported = is_usable != self.alerts.is_active(Condition::ApiWalletUnusable);
        let is_checked = self.wallet_checked.is_some_and(|(checked, time, at)| {
            checked == link && now < time.plus(WALLET_CHECK_MS) && at.elapsed() < self.interval * WALLET_CHECK
        });
        if is_checked && is_as_reported {
            return Ok(false);
        }
        let standing = standing(executor, ledger, link, now, Lane::Ordinary).await?;
        self.wallet_checked = Some((link, now, Instant::now()));
        let consequence = "Nothing can be sent there, and the stops that it holds stay.";
        let problem = standing.problem(executor, link).map(|(cause, fix)| format!("{cause} {consequence} {fix}"));
        self.alerts.set(Condition::ApiWalletUnusable, problem);
        let until = if let Standing::Approved { until } = standing { until } else { None };
        let ending = until.filter(|until| now.plus(WALLET_NOTICE_MS) >= *until).map(|until| {
            format!("The Hyperliquid API wallet {} expires at {}. {RENEW}", link.api_wallet, utc(until.timestamp()))
        });
        self.alerts.set(Condition::ApiWalletExpiring, ending);
        Ok(true)
    }
}

impl Tidying {
    fn kind(&self) -> DutyKind {
        match self {
            Self::Guard => DutyKind::GuardCancel,
            Self::LossLimit => DutyKind::LossCancel,
            Self::Quiet { .. } => DutyKind::HeartbeatCancel,
        }
    }

    fn plan(&self, reading: &Reading) -> Plan {
        let adds_risk = |open: &&OpenOrder| !open.order.reduce_only;
        match self {
            Self::Guard | Self::LossLimit => plan_cancel(reading.plain_orders(None).filter(adds_risk)),
            Self::Quiet { caller, note } => {
                Plan { note: note.clone(), ..plan_cancel(reading.plain_orders(Some(caller))) }
            }
        }
    }
}
