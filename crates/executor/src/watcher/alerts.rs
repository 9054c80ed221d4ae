//! Telling the owner. An alert goes to the journal, and if that cannot be written, straight on to be delivered.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::engine::Executor;
use crate::model::{Caller, Condition, EventKind, Notice, RecordedNotice};

const HOUR: Duration = Duration::from_secs(3_600);
/// More than an hour of anything real. The oldest are dropped beyond it, though the log has them.
const MAX_UNRECORDED: usize = 1_000;

#[derive(Debug)]
pub(super) struct Alerts {
    executor: Arc<Executor>,
    active: Mutex<BTreeMap<(Condition, Option<Caller>), Active>>,
    /// For the webhook.
    pub unrecorded: Mutex<VecDeque<RecordedNotice>>,
    is_webhook_failing: AtomicBool,
}

#[derive(Debug)]
struct Active {
    reported: Instant,
    severity: u32,
}

impl Alerts {
    pub fn new(executor: Arc<Executor>) -> Self {
        Self {
            executor,
            active: Mutex::default(),
            unrecorded: Mutex::default(),
            is_webhook_failing: AtomicBool::default(),
        }
    }

    pub fn report(&self, kind: EventKind, message: impl Into<String>) {
        self.tell(Notice::new(kind, message));
    }

    pub fn tell(&self, notice: Notice) {
        let now = self.executor.now();
        if self.executor.journal.add_event(&notice, now).is_err() {
            let Notice { kind, message, market, .. } = notice;
            let notice = RecordedNotice { id: None, time: now, kind: kind.to_string(), message, market };
            tracing::warn!("{notice}");
            let mut unrecorded = self.unrecorded.lock();
            unrecorded.push_back(notice);
            if unrecorded.len() > MAX_UNRECORDED {
                unrecorded.pop_front();
            }
        }
    }

    /// Reports a condition when it begins, at intervals while there is a `problem`, and when it ends.
    pub fn set(&self, condition: Condition, problem: Option<String>) {
        self.set_graded(condition, problem.map(|problem| (0, problem)));
    }

    /// As [`Self::set`], and also whenever the problem's severity rises.
    pub fn set_graded(&self, condition: Condition, problem: Option<(u32, String)>) {
        self.update(condition, None, problem);
    }

    /// As [`Self::set`], for a condition that each caller has by itself. It is over for those who are not named.
    pub fn set_for_each(&self, condition: Condition, problems: BTreeMap<Caller, String>) {
        let active: Vec<_> = self.active.lock().keys().filter(|(active, _)| *active == condition).cloned().collect();
        for caller in active.into_iter().filter_map(|(_, caller)| caller).filter(|it| !problems.contains_key(it)) {
            self.update(condition, Some(caller), None);
        }
        problems.into_iter().for_each(|(caller, problem)| self.update(condition, Some(caller), Some((0, problem))));
    }

    /// Whether it holds for the wallet as a whole.
    pub fn is_active(&self, condition: Condition) -> bool {
        self.active.lock().contains_key(&(condition, None))
    }

    /// Whether it holds for the wallet or for any one caller.
    pub fn is_active_for_anyone(&self, condition: Condition) -> bool {
        self.active.lock().keys().any(|(active, _)| *active == condition)
    }

    /// Whether the webhook has left its last event untaken, so that alerts are not reaching the owner.
    pub fn is_webhook_failing(&self) -> bool {
        self.is_webhook_failing.load(Ordering::Relaxed)
    }

    pub fn set_webhook_failing(&self, is_failing: bool) {
        self.is_webhook_failing.store(is_failing, Ordering::Relaxed);
    }

    fn update(&self, condition: Condition, caller: Option<Caller>, problem: Option<(u32, String)>) {
        let mut active = self.active.lock();
        let key = (condition, caller.clone());
        let Some((severity, message)) = problem else {
            if active.remove(&key).is_some() {
                let message = format!("Over: {}.", condition.to_string().replace('_', " "));
                self.tell(Notice { caller, ..Notice::new(EventKind::Cleared(condition), message) });
            }
            return;
        };
        let is_known = |known: &Active| severity <= known.severity && known.reported.elapsed() < reminder(condition);
        if !active.get(&key).is_some_and(is_known) {
            active.insert(key, Active { reported: Instant::now(), severity });
            self.tell(Notice { caller, ..Notice::new(EventKind::Began(condition), message) });
        }
    }
}

/// What may rightly last for days is repeated less often, so that the urgent alerts are still read.
fn reminder(condition: Condition) -> Duration {
    use Condition::{
        Debt, GuardUnfunded, GuardUnset, PolicyExpiring, SettlementDue, SettlementWaiting, TriggerIneffective,
    };
    match condition {
        Debt | GuardUnfunded | GuardUnset | PolicyExpiring | SettlementDue | SettlementWaiting | TriggerIneffective => {
            24 * HOUR
        }
        Condition::ApiWalletExpiring => 24 * HOUR,
        _ => HOUR,
    }
}
