//! Whether the watcher can be relied on, and whether anything relies on it.

use std::time::Duration;

use hashpower_mcp::wording;

use super::error::Result;
use super::executor::Executor;
use crate::home::Lock;
use crate::model::{Caller, SocketState, WallTime, WatcherRecord};

const HUNG_AFTER: Duration = Duration::from_secs(10);
/// Longer than an idle watcher waits between readings.
const BLIND_AFTER: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy)]
pub struct WatcherStatus {
    is_running: bool,
    record: Option<WatcherRecord>,
    now: WallTime,
}

impl WatcherStatus {
    pub fn has_ever_run(&self) -> bool {
        self.record.is_some()
    }

    /// `None` unless a watcher is running, and has a socket.
    pub fn socket(&self) -> Option<SocketState> {
        self.record.filter(|_| self.is_running)?.socket
    }

    /// Why the watcher cannot be relied on, if it cannot.
    pub fn problem(&self) -> Option<String> {
        let Some(record) = self.record else { return Some("No watcher is running.".to_owned()) };
        let silent = self.now.distance(record.alive_at);
        let blind = self.now.distance(record.read_at);
        let [silent_for, blind_for] = [silent, blind].map(|time| wording::duration(time.as_secs()));
        if !self.is_running {
            Some(format!("No watcher is running: the last went quiet {silent_for} ago."))
        } else if silent > HUNG_AFTER {
            Some(format!("The watcher has been quiet for {silent_for}."))
        } else {
            (blind > BLIND_AFTER).then(|| format!("The watcher is quiet: it last read the chain {blind_for} ago."))
        }
    }
}

impl Executor {
    pub fn watcher_status(&self) -> Result<WatcherStatus> {
        let is_running = self.home.locks().is_held(Lock::Watcher)?;
        Ok(WatcherStatus { is_running, record: self.journal.watcher()?, now: self.now() })
    }

    /// What keeps a running watcher from signing or alerting, which only it can tell.
    pub fn watcher_handicap(&self) -> Result<Option<String>> {
        let is_running = self.watcher_status()?.is_running;
        Ok(self.journal.watcher_handicap()?.filter(|_| is_running))
    }

    /// A sentence, if the watcher cannot be relied on and something depends on it. It goes by the last reading.
    pub fn unwatched(&self) -> Result<Option<String>> {
        let Some(problem) = self.watcher_status()?.problem() else { return Ok(None) };
        let dependants = self.dependants()?;
        Ok((!dependants.is_empty()).then(|| format!("{problem} These depend on it: {}.", dependants.join(", "))))
    }

    fn dependants(&self) -> Result<Vec<&'static str>> {
        let Some(ledger) = self.journal.current_ledger()? else { return Ok(Vec::new()) };
        let policy = self.policy()?.policy;
        let snapshot = self.journal.snapshot(ledger)?;
        let positions = snapshot.as_ref().map_or(&[][..], |snapshot| &snapshot.positions);
        let mut has_reduce_only = false;
        let mut has_heartbeat = false;
        for order in snapshot.iter().flat_map(|snapshot| &snapshot.orders) {
            let venue = order.market.venue();
            has_reduce_only |= self.journal.is_reduce_only(ledger, venue, order.id)?;
            has_heartbeat |= match self.journal.order_owner(ledger, venue, order.id)? {
                Caller::Client => policy.heartbeat_seconds > 0,
                Caller::Agent(name) => {
                    self.journal.agent(&name)?.is_some_and(|agent| agent.scope.heartbeat_seconds > 0)
                }
                Caller::Terminal | Caller::Watcher => false,
            };
        }
        let all = [
            (!self.journal.triggers(ledger)?.is_empty(), "triggers"),
            (policy.margin_guard && !positions.is_empty(), "the margin guard"),
            (positions.iter().any(|(market, _)| market.expiry().is_some()), "settling futures"),
            (!self.journal.open_jobs(ledger)?.is_empty(), "jobs"),
            (has_reduce_only, "reduce-only orders"),
            (has_heartbeat, "heartbeats"),
            (
                self.last_on_hyperliquid(ledger, &policy)?.is_some_and(|last| !last.size.is_zero()),
                "Hyperliquid's alerts",
            ),
        ];
        Ok(all.into_iter().filter_map(|(depends, name)| depends.then_some(name)).collect())
    }
}
