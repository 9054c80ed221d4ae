//! Reading the journal's events, and waiting for the next.

use std::time::Duration;

use hashpower_core::plan::Scope;
use hashpower_core::{Action, DAY};
use hashpower_mcp::{Context, Network, ToolError};
use tokio::time::{Instant, sleep};

use super::error::{Error, Refusal, Result};
use super::executor::Executor;
use super::view::{Books, View};
use crate::journal::JournalResult;
use crate::model::{Caller, Operation, RecordedNotice, Step};

/// Other processes write events too, so the journal is polled.
const POLL: Duration = Duration::from_millis(100);
/// How often a waiting caller shows that it is still there, and is checked for still being allowed.
const SIGN_OF_LIFE: Duration = Duration::from_secs(1);
/// How often a process reads the account for those who wait, while no watcher does. It fits a free RPC plan.
const LIVE_LOOK_INTERVAL: Duration = Duration::from_secs(5);
const SANDBOX_LOOK_INTERVAL: Duration = Duration::from_secs(1);
/// An older liquidation is not why a position is missing.
const EXPLAINS_FOR: Duration = Duration::from_secs(30 * DAY);
/// How many of the newest operations are searched for a later trade.
const OPERATIONS_SEARCHED: u32 = 200;

#[derive(Debug, Clone, Copy)]
pub struct EventQuery {
    /// Without one the page holds the newest events, or with a `wait` the first that are still to come.
    pub after: Option<i64>,
    pub limit: u32,
    /// How long to wait if there is no event yet.
    pub wait: Duration,
}

#[derive(Debug)]
pub struct EventPage {
    /// Oldest first.
    pub events: Vec<RecordedNotice>,
    /// Where the next page begins.
    pub cursor: i64,
    pub has_more: bool,
}

impl Executor {
    /// The events that `caller` may see. What keeps them from being complete goes to `cx` as a warning.
    pub async fn events(&self, cx: &Context, caller: &Caller, query: EventQuery) -> Result<EventPage> {
        let only = caller.confinement();
        let newest = self.journal.newest_event()?;
        if query.after.is_some_and(|after| !(0..=newest).contains(&after)) {
            let fix = "Pass the last nextCursor, 0 for every event, or none for the newest.";
            return Err(ToolError::argument("cursor", "is not one that this journal gave.", fix).into());
        }
        let give_up = Instant::now() + query.wait;
        let mut last_block = self.look_if_unwatched(cx, None).await?;
        let mut after = match query.after {
            Some(after) => after,
            None if query.wait.is_zero() => self.journal.before_last_events(only, query.limit)?,
            None => newest,
        };
        let mut next_sign = Instant::now() + SIGN_OF_LIFE;
        loop {
            let page = self.page_of_events(after, only, query.limit)?;
            if !page.events.is_empty() || Instant::now() >= give_up {
                return Ok(page);
            }
            after = page.cursor;
            sleep(POLL).await;
            if cx.is_cancelled() {
                return Err(Error::Cancelled);
            }
            if Instant::now() >= next_sign {
                next_sign = Instant::now() + SIGN_OF_LIFE;
                self.note_still_waiting(cx, caller)?;
                if self.is_due_to_look() {
                    last_block = self.look_if_unwatched(cx, last_block).await?;
                }
            }
        }
    }

    /// Sentences on how positions in `scope` went by another hand, as by a liquidation, with no trade made here since.
    pub(super) fn outside_changes(&self, view: &View, scope: Scope) -> JournalResult<Vec<String>> {
        let operations = self.journal.operations(view.ledger, None, i64::MAX, OPERATIONS_SEARCHED)?;
        let is_last_word = |event: &RecordedNotice| {
            let has_traded_there = |operation: &Operation| {
                let steps = operation.mined_orders().filter_map(|mined| operation.plan.steps.get(mined.step));
                steps.filter_map(Step::action).flat_map(Action::intents).any(|order| Some(order.market) == event.market)
            };
            let mut later = operations.iter().filter(|operation| operation.created >= event.time);
            event.market.is_some_and(|market| scope.covers(market)) && !later.any(has_traded_there)
        };
        let changes = self.journal.outside_changes_since(self.now() - EXPLAINS_FOR)?.into_iter().filter(is_last_word);
        Ok(changes.map(|event| format!("Noticed at {}: {}", event.time, event.message)).collect())
    }

    fn page_of_events(&self, after: i64, only: Option<&Caller>, limit: u32) -> JournalResult<EventPage> {
        // Read first, so that an event written meanwhile cannot fall behind the cursor unseen.
        let newest = self.journal.newest_event()?;
        let mut events = self.journal.events_between(after, newest, only, limit.saturating_add(1))?;
        let has_more = events.len() > limit as usize;
        events.truncate(limit as usize);
        let cursor = events.last().and_then(|last| last.id).filter(|_| has_more).unwrap_or(newest);
        Ok(EventPage { events, cursor, has_more })
    }

    /// A caller that waits is not quiet, and one whose token has ended hears no more.
    fn note_still_waiting(&self, cx: &Context, caller: &Caller) -> Result<()> {
        if let Some(lapse) = self.agent(caller)?.and_then(|agent| agent.lapse(self.now())) {
            return Err(Refusal::TokenLapsed(lapse).into());
        }
        let _ = self.journal.without_fsync(|| self.journal.set_last_heard(caller, self.now()));
        cx.progress("Waiting for an event.");
        Ok(())
    }

    /// Fills and liquidations become events only when someone reads the account. Returns the block that was read.
    async fn look_if_unwatched(&self, cx: &Context, last_block: Option<u64>) -> Result<Option<u64>> {
        let Some(problem) = self.watcher_status()?.problem() else { return Ok(None) };
        cx.warn(format!("{problem} Fills and changes of position are still noticed, but no alert is raised."));
        *self.looked_for_events.lock() = Some(Instant::now());
        let reading = match last_block {
            Some(_) => self.glance(&Books::None, last_block).await,
            None => self.view(Books::None).await,
        };
        let warn = |error: Error| cx.warn(format!("The newest events may be missing. {}", error.cause()));
        Ok(reading.map(|view| view.block()).map_err(warn).ok())
    }

    /// One reading serves all who wait in this process.
    fn is_due_to_look(&self) -> bool {
        let interval = if self.network() == Network::Sandbox { SANDBOX_LOOK_INTERVAL } else { LIVE_LOOK_INTERVAL };
        self.looked_for_events.lock().is_none_or(|looked| looked.elapsed() >= interval)
    }
}
