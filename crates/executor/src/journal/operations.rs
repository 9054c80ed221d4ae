//! Operations: one row for each request id.

use std::time::Duration;

use rusqlite::{Row, params};

use super::stored::{Json, StoredPlan, StoredRefusal, load, load_optional};
use super::{Journal, JournalResult};
use crate::model::{CONFIRMATION_TIME, Caller, Ending, Lane, Ledger, Operation, OperationId, Plan, Request, WallTime};

/// Operations that signed nothing are forgotten beyond this, oldest first, so that a loop cannot fill the disk.
const MAX_UNSIGNED_BYTES: i64 = 2 << 20;
/// A row's other columns and its index entries.
const ROW_OVERHEAD_BYTES: i64 = 512;
/// One operation in this many looks for rows to forget.
const FORGET_EVERY: i64 = 8;
/// Processes on one machine may disagree about the time by this much.
const CLOCK_SLACK: Duration = Duration::from_secs(1);

impl Journal {
    /// Adds an operation. With a `challenge` it waits for the owner until `deadline`.
    pub fn add_operation(
        &self,
        ledger: Ledger,
        request: &Request,
        plan: &Plan,
        challenge: Option<&str>,
        deadline: WallTime,
        now: WallTime,
    ) -> JournalResult<OperationId> {
        let Request { caller, id, tool, arguments, validity, lane, job } = request;
        let plan = stored(plan)?;
        let valid_ms = i64::try_from(validity.as_millis()).unwrap_or(i64::MAX);
        let is_exit = *lane == Lane::Exit;
        self.atomically(|| {
            let id = self.number(
                "INSERT INTO operations (ledger, caller, request_id, tool, arguments, plan, valid_ms, created_ms,
                                         challenge, deadline_ms, is_exit, unsigned_bytes, job)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, length(?5) + length(?6) + ?12, ?13)
                 RETURNING id",
                params![
                    ledger,
                    caller,
                    id,
                    tool,
                    Json(arguments),
                    plan,
                    valid_ms,
                    now,
                    challenge,
                    deadline,
                    is_exit,
                    ROW_OVERHEAD_BYTES,
                    job
                ],
            )?;
            if id % FORGET_EVERY == 0 {
                self.forget_oldest_unsigned(now)?;
            }
            Ok(id)
        })
    }

    pub fn operation(&self, id: OperationId) -> JournalResult<Operation> {
        let found = self.one("SELECT * FROM operations WHERE id = ?", params![id], read)?;
        self.with_transactions(found.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    pub fn find_operation(
        &self,
        ledger: Ledger,
        caller: &Caller,
        request_id: &str,
    ) -> JournalResult<Option<Operation>> {
        let sql = "SELECT * FROM operations WHERE ledger = ? AND caller = ? AND request_id = ?";
        self.one(sql, params![ledger, caller, request_id], read)?.map(|found| self.with_transactions(found)).transpose()
    }

    /// Operations older than `before`, newest first.
    pub fn operations(
        &self,
        ledger: Ledger,
        only: Option<&Caller>,
        before: OperationId,
        limit: u32,
    ) -> JournalResult<Vec<Operation>> {
        let rows = match only {
            Some(caller) => self.all(
                "SELECT * FROM operations WHERE ledger = ? AND caller = ? AND id < ? ORDER BY id DESC LIMIT ?",
                params![ledger, caller, before, limit],
                read,
            ),
            None => self.all(
                "SELECT * FROM operations WHERE ledger = ? AND id < ? ORDER BY id DESC LIMIT ?",
                params![ledger, before, limit],
                read,
            ),
        };
        rows?.into_iter().map(|operation| self.with_transactions(operation)).collect()
    }

    /// Operations whose deadline has not passed, oldest first.
    pub fn live_operations(&self, now: WallTime) -> JournalResult<Vec<Operation>> {
        let sql = "SELECT * FROM operations INDEXED BY operations_by_deadline WHERE deadline_ms >= ? ORDER BY id";
        self.all(sql, params![now], read)?.into_iter().map(|operation| self.with_transactions(operation)).collect()
    }

    /// Operations that wait for the owner, oldest first.
    pub fn awaiting_approval(&self, now: WallTime) -> JournalResult<Vec<Operation>> {
        let sql = "SELECT * FROM operations INDEXED BY operations_by_deadline
                   WHERE deadline_ms >= ? AND challenge IS NOT NULL AND failure IS NULL AND NOT is_declined ORDER BY id";
        self.all(sql, params![now], read)
    }

    /// Those of [`Self::awaiting_approval`] that no client is asking about.
    pub fn awaiting_terminal(&self, now: WallTime) -> JournalResult<Vec<Operation>> {
        let challenges = self.left_to_terminal()?;
        let mut waiting = self.awaiting_approval(now)?;
        waiting.retain(|operation| operation.challenge.as_ref().is_some_and(|it| challenges.contains(it)));
        Ok(waiting)
    }

    /// Records the owner's consent, once, and starts the time in which the operation may be signed.
    pub fn confirm_operation(&self, id: OperationId, challenge: &str, now: WallTime) -> JournalResult<()> {
        let sql = "UPDATE operations SET challenge = NULL, deadline_ms = ?3 + valid_ms
                   WHERE id = ?1 AND challenge = ?2 AND deadline_ms >= ?3 AND failure IS NULL AND NOT is_declined";
        self.run(sql, params![id, challenge, now]).map(drop)
    }

    /// Records the owner's refusal, unless the question was already answered.
    pub fn decline_operation(&self, id: OperationId, challenge: &str) -> JournalResult<()> {
        let sql = "UPDATE operations SET is_declined = 1 WHERE id = ? AND challenge = ? AND failure IS NULL";
        self.run(sql, params![id, challenge]).map(drop)
    }

    /// Ends an operation that has not ended yet: no further step is signed.
    pub fn end_operation(&self, id: OperationId, ending: &Ending) -> JournalResult<()> {
        let refusal = match ending {
            Ending::Declined => None,
            Ending::Refused(answer) => Some(Json(StoredRefusal::from(answer.clone()))),
        };
        let sql = "UPDATE operations
                   SET failure = ?1, is_declined = ?1 IS NULL, unsigned_bytes = unsigned_bytes + coalesce(length(?1), 0)
                   WHERE id = ?2 AND failure IS NULL AND NOT is_declined";
        self.run(sql, params![refusal, id]).map(drop)
    }

    /// Brings the deadline forward to now, so that what is pending is replaced and not sent again.
    pub fn cut_operation_short(&self, id: OperationId, now: WallTime) -> JournalResult<()> {
        self.run("UPDATE operations SET deadline_ms = min(deadline_ms, ? - 1) WHERE id = ?", params![now, id]).map(drop)
    }

    /// Expires what a clock that was set back would otherwise keep valid for longer than was asked.
    ///
    /// That is every operation whose time has not yet begun, and with `has_stepped`, every one that is live.
    pub fn expire_after_clock_step(&self, now: WallTime, has_stepped: bool) -> JournalResult<()> {
        let sql = "SELECT id FROM operations INDEXED BY operations_by_deadline
                   WHERE deadline_ms >= ?1 AND (?2 OR deadline_ms - iif(challenge IS NULL, valid_ms, ?3) > ?4)";
        let question_ms = CONFIRMATION_TIME.as_secs() * 1000;
        let ids = self.all(sql, params![now, has_stepped, question_ms, now + CLOCK_SLACK], |row| row.get(0))?;
        ids.into_iter().try_for_each(|id| self.cut_operation_short(id, now))
    }

    pub fn set_next_step(&self, id: OperationId, step: usize) -> JournalResult<()> {
        self.run("UPDATE operations SET next_step = ? WHERE id = ?", params![step, id]).map(drop)
    }

    /// Moves an operation past `step`. Now that something is signed for it, it is never forgotten.
    pub(super) fn note_step_signed(&self, id: OperationId, step: usize) -> JournalResult<()> {
        self.run("UPDATE operations SET next_step = ?, unsigned_bytes = NULL WHERE id = ?", params![step + 1, id])
            .map(drop)
    }

    /// For a step that was split. The steps before it must be the same.
    pub fn replace_plan(&self, id: OperationId, plan: &Plan) -> JournalResult<()> {
        self.run("UPDATE operations SET plan = ? WHERE id = ?", params![stored(plan)?, id]).map(drop)
    }

    fn forget_oldest_unsigned(&self, now: WallTime) -> JournalResult<()> {
        let sql = "DELETE FROM operations WHERE id IN (
                       SELECT id FROM (SELECT id, deadline_ms, sum(unsigned_bytes) OVER (ORDER BY id DESC) AS newer
                                       FROM operations INDEXED BY operations_unsigned WHERE unsigned_bytes IS NOT NULL)
                       WHERE newer > ? AND deadline_ms < ?)";
        self.run(sql, params![MAX_UNSIGNED_BYTES, now]).map(drop)
    }

    fn with_transactions(&self, operation: Operation) -> JournalResult<Operation> {
        Ok(Operation {
            transactions: self.transactions_of(operation.id)?,
            dispatches: self.dispatches_of(operation.id)?,
            ..operation
        })
    }
}

fn stored(plan: &Plan) -> rusqlite::Result<Json<StoredPlan>> {
    StoredPlan::try_from(plan.clone()).map(Json).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}

fn read(row: &Row) -> rusqlite::Result<Operation> {
    let refused = load_optional::<StoredRefusal, _>(row, "failure")?.map(Ending::Refused);
    Ok(Operation {
        id: row.get("id")?,
        ledger: row.get("ledger")?,
        request: Request {
            caller: row.get("caller")?,
            id: row.get("request_id")?,
            tool: row.get("tool")?,
            arguments: row.get("arguments").map(|Json(arguments)| arguments)?,
            validity: Duration::from_millis(row.get("valid_ms")?),
            lane: if row.get("is_exit")? { Lane::Exit } else { Lane::Ordinary },
            job: row.get("job")?,
        },
        plan: load::<StoredPlan, _>(row, "plan")?,
        created: row.get("created_ms")?,
        challenge: row.get("challenge")?,
        deadline: row.get("deadline_ms")?,
        next_step: row.get("next_step")?,
        ending: if row.get("is_declined")? { Some(Ending::Declined) } else { refused },
        transactions: Vec::new(),
        dispatches: Vec::new(),
    })
}
