//! Telling the owner. An alert goes to the journal, and if that cannot be written, straight on to be delivered.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::engine::Executor;
use crate::model::{Condition, EventKind, Notice, RecordedNotice};

const HOUR: Duration = Duration::from_secs(3_600);
/// More than an hour of anything real. The oldest are dropped beyond it, though the log has them.
const MAX_UNRECORDED: usize = 1_000;

#[derive(Debug)]
pub(super) struct Alerts {
    executor: Arc<Executor>,
    active: Mutex<BTreeMap<Condition, Active>>,
    /// For the webhook.
    pub unrecorded: Mutex<VecDeque<RecordedNotice>>,
}

#[derive(Debug)]
struct Active {
    reported: Instant,
    severity: u32,
}

impl Alerts {
    pub fn new(executor: Arc<Executor>) -> Self {
        Self { executor, active: Mutex::default(), unrecorded: Mutex::default() }
    }

    pub fn report(&self, kind: EventKind, message: impl Into<String>) {
        self.tell(Notice::new(kind, message));
    }

    pub fn tell(&self, notice: Notice) {
        let now = self.executor.now();
        if self.executor.journal.add_event(&notice, now).is_err() {
            let notice = RecordedNotice { id: None, time: now, kind: notice.kind.to_string(), message: notice.message };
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
        let mut active = self.active.lock();
        let Some((severity, message)) = problem else {
            if active.remove(&condition).is_some() {
                self.report(
                    EventKind::Cleared(condition),
                    format!("Over: {}.", condition.to_string().replace('_', " ")),
                );
            }
            return;
        };
        let is_known = |known: &Active| severity <= known.severity && known.reported.elapsed() < reminder(condition);
        if !active.get(&condition).is_some_and(is_known) {
            active.insert(condition, Active { reported: Instant::now(), severity });
            self.report(EventKind::Began(condition), message);
        }
    }

    pub fn is_active(&self, condition: Condition) -> bool {
        self.active.lock().contains_key(&condition)
    }
}

/// What may rightly last for days is repeated less often, so that the urgent alerts are still read.
fn reminder(condition: Condition) -> Duration {
    use Condition::{Debt, GuardUnfunded, GuardUnset, PolicyExpiring, SettlementWaiting, TriggerIneffective};
    match condition {
        Debt | GuardUnfunded | GuardUnset | PolicyExpiring | SettlementWaiting | TriggerIneffective => 24 * HOUR,
        _ => HOUR,
    }
}
