//! When the jobs get a pass. The watcher's own reading holds no book, so that jobs never slow the way to a stop.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hashpower_core::{DAY, Market, Order, Price, Quantity, Timestamp, Usdc};
use tokio::task::JoinSet;

use super::alerts::Alerts;
use super::pace::JobRation;
use crate::engine::{Executor, Result, View};
use crate::jobs::{self, Pass, Trading};
use crate::model::{Agent, EventKind, Job, JobId, JobState, Notice, OperationId};
use crate::policy::Policy;

/// A smaller move of the index leaves no order stale.
const NOTABLE_MOVE_BPS: u64 = 15;
/// A pass that left something undone is repeated after one reading, and then ever more seldom.
const MAX_DOUBLINGS: u32 = 8;
/// In readings: how often the jobs get a turn on Hyperliquid while Hashpower cannot be read.
const READINGS_WITHOUT_CHAIN: u32 = 20;

/// All but the index and the time that a job's next move depends on, as far as a reading without books shows it.
#[derive(Debug, PartialEq, Eq)]
struct Situation {
    jobs: Vec<(JobId, JobState, OperationId)>,
    /// For each job, whether its caller is stopped, and if that is an agent, its record and whether it has lapsed.
    callers: Vec<(bool, Option<(Agent, bool)>)>,
    positions: Vec<(Market, Quantity)>,
    orders: Vec<Order>,
    /// In the vault, and in the wallet.
    funds: [Usdc; 2],
    fired: Vec<Market>,
    is_open: bool,
    policy: Policy,
    trading: Trading,
}

#[derive(Debug)]
pub(super) struct JobTurns {
    executor: Arc<Executor>,
    alerts: Arc<Alerts>,
    interval: Duration,
    ration: JobRation,
    /// At most one pass. Each gives the requests that were made while it ran.
    running: JoinSet<(Result<Pass>, u64)>,
    /// As it was when the last pass began, with the index.
    seen: Option<(Situation, Option<Price>)>,
    next_look: Option<Timestamp>,
    retry_at: Option<Instant>,
    unfinished_in_a_row: u32,
    last_without_chain: Option<Instant>,
    /// When each job was last reported as blocked, on the chain's clock.
    reported: BTreeMap<JobId, Timestamp>,
    chain_time: Timestamp,
    is_any_running: bool,
}

impl JobTurns {
    pub fn new(executor: Arc<Executor>, alerts: Arc<Alerts>, interval: Duration, ration: JobRation) -> Self {
        Self {
            executor,
            alerts,
            interval,
            ration,
            running: JoinSet::new(),
            seen: None,
            next_look: None,
            retry_at: None,
            unfinished_in_a_row: 0,
            last_without_chain: None,
            reported: BTreeMap::new(),
            chain_time: Timestamp::ZERO,
            is_any_running: false,
        }
    }

    pub fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    /// As of the last reading. A paused hedge counts.
    pub fn is_any_running(&self) -> bool {
        self.is_any_running
    }

    /// How long until a pass is due even if nothing changes, given the chain's time.
    pub fn due_in(&self, now: Timestamp) -> Option<Duration> {
        let look = self.next_look.map(|look| Duration::from_secs(look.seconds_since(now)));
        let retry = self.retry_at.map(|at| at.saturating_duration_since(Instant::now()));
        look.into_iter().chain(retry).min().filter(|_| self.is_any_running)
    }

    /// Starts a pass if one is due and `is_clear` of exits. Returns whether the jobs have had their say on this reading.
    pub fn consider(&mut self, view: &View, is_clear: bool) -> Result<bool> {
        let spare_requests = self.ration.spare(Instant::now());
        let trading = if spare_requests == 0 { Trading::Rationed } else { Trading::Allowed };
        let jobs = self.executor.journal.open_jobs(view.ledger)?;
        self.is_any_running = jobs.iter().any(Job::is_at_work);
        if jobs.is_empty() {
            return Ok(self.is_idle());
        }
        let situation = self.situation(view, &jobs, trading)?;
        if !self.is_idle() || !is_clear || !view.pending.is_empty() {
            return Ok(false);
        }
        let index = view.exchange().index().ok();
        self.chain_time = view.time();
        if !self.is_due(&situation, index) {
            return Ok(true);
        }
        self.seen = Some((situation, index));
        let executor = Arc::clone(&self.executor);
        let ledger = view.ledger;
        let block = view.block();
        self.running.spawn(async move {
            let before = executor.node.app().rpc_calls();
            let pass = jobs::pass(&executor, ledger, block, spare_requests).await;
            (pass, executor.node.app().rpc_calls().saturating_sub(before))
        });
        Ok(false)
    }

    /// Starts a pass of what the jobs can do while the node is down or far behind, if one is due.
    pub fn consider_without_chain(&mut self) {
        let is_due =
            self.last_without_chain.is_none_or(|last| last.elapsed() >= self.interval * READINGS_WITHOUT_CHAIN);
        if !self.is_idle() || !is_due {
            return;
        }
        self.last_without_chain = Some(Instant::now());
        // The first reading that comes is followed by a whole pass.
        self.seen = None;
        let executor = Arc::clone(&self.executor);
        self.running.spawn(async move { (jobs::pass_without_chain(&executor).await.map(|()| Pass::default()), 0) });
    }

    /// Waits for a pass to end. Returns whether it sent anything, so that a new reading is due.
    pub async fn next_finished(&mut self) -> bool {
        let Some(joined) = self.running.join_next().await else { return std::future::pending().await };
        let now = Instant::now();
        let (pass, requests) = joined.map_or((None, 0), |(pass, requests)| (pass.ok(), requests));
        let pass = pass.unwrap_or(Pass { is_unfinished: true, next_look: self.next_look, ..Pass::default() });
        self.ration.spend(requests, now);
        self.next_look = pass.next_look.filter(|look| *look > self.chain_time);
        self.retry_at = pass.is_unfinished.then(|| now + self.interval * (1 << self.unfinished_in_a_row));
        self.unfinished_in_a_row = if pass.is_unfinished { MAX_DOUBLINGS.min(self.unfinished_in_a_row + 1) } else { 0 };
        if pass.has_sent {
            self.seen = None;
        }
        for (job, cause) in pass.blocked {
            if self.reported.get(&job.id).is_none_or(|last| self.chain_time.seconds_since(*last) >= DAY) {
                self.reported.insert(job.id, self.chain_time);
                let message = format!("Job {} is blocked, and will be retried. {cause}", job.id);
                self.alerts.tell(Notice::new(EventKind::JobBlocked, message).for_caller(&job.caller));
            }
        }
        pass.has_sent
    }

    fn is_due(&self, situation: &Situation, index: Option<Price>) -> bool {
        let Some((seen, seen_index)) = &self.seen else { return true };
        let is_retry_due = self.retry_at.is_some_and(|at| Instant::now() >= at);
        if situation.trading == Trading::Rationed {
            // Only cancels are sent now, and a paused or ended job is told by its state.
            return seen.trading != situation.trading
                || seen.jobs != situation.jobs
                || seen.callers != situation.callers
                || seen.orders != situation.orders
                || is_retry_due;
        }
        let moved = index.zip(*seen_index).and_then(|(index, seen)| index.bps_above(seen).ok());
        seen != situation
            || is_retry_due
            || (self.is_any_running && moved.is_some_and(|bps| bps.unsigned_abs() >= NOTABLE_MOVE_BPS))
            || self.next_look.is_some_and(|look| self.chain_time >= look)
    }

    fn situation(&self, view: &View, jobs: &[Job], trading: Trading) -> Result<Situation> {
        let executor = &self.executor;
        let mut callers = Vec::new();
        for job in jobs {
            let agent =
                executor.agent(&job.caller)?.map(|agent| (agent.clone(), agent.lapse(executor.now()).is_some()));
            callers.push((executor.is_stopped(&job.caller)?, agent));
        }
        let exchange = view.exchange();
        let account = exchange.account(view.wallet());
        let triggers = executor.journal.triggers(view.ledger)?;
        Ok(Situation {
            jobs: jobs.iter().map(|job| (job.id, job.state, job.revision)).collect(),
            callers,
            positions: account.positions().map(|(market, position)| (market, position.quantity)).collect(),
            orders: exchange.orders_of(view.wallet()).copied().collect(),
            funds: [account.balance, view.wallet_usdc()],
            fired: triggers.iter().filter(|trigger| trigger.fired.is_some()).map(|trigger| trigger.market).collect(),
            is_open: !exchange.vault.halted && exchange.index().is_ok(),
            policy: view.policy().clone(),
            trading,
        })
    }
}
