//! Dispatches: one row for each nonce on Hyperliquid, written before its payload leaves the process.

use std::str::FromStr;

use alloy_primitives::Address;
use hashpower_hyperliquid::{Cloid, Millis, Oid};
use rusqlite::types::FromSqlError;
use rusqlite::{Row, params};

use super::stored::{Json, StoredEffect, StoredHyperliquidStep, load};
use super::{Journal, JournalResult};
use crate::model::{
    Dispatch, DispatchEffect, DispatchId, DispatchState, JobId, Ledger, OperationId, SignedStep, WallTime,
};

const SELECT: &str =
    "SELECT own.*, caller, deadline_ms FROM dispatches own JOIN operations ON operations.id = operation";

impl Journal {
    /// Adds the dispatch of an operation's `step`, as about to be sent for the first time.
    pub fn add_dispatch(
        &self,
        operation: OperationId,
        step: usize,
        signed: &SignedStep,
        now: WallTime,
    ) -> JournalResult<DispatchId> {
        let SignedStep { account, api_wallet, cloid, nonce, expires, payload, .. } = signed;
        let stored = Json(StoredHyperliquidStep::from(signed.step.clone()));
        let [account, api_wallet] = [account, api_wallet].map(Address::to_string);
        let cloid = cloid.map(|cloid| cloid.to_string());
        self.atomically(|| {
            self.note_step_signed(operation, step)?;
            self.number(
                "INSERT INTO dispatches (operation, step, account, api_wallet, cloid, nonce, expires_ms, payload, sent_ms)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                params![operation, stored, account, api_wallet, cloid, nonce.0, expires.0, payload, now],
            )
        })
    }

    /// Counts one more sending. Returns `false` if another process has sent or settled it since it was `seen`.
    pub fn note_dispatch_resent(&self, seen: &Dispatch, now: WallTime) -> JournalResult<bool> {
        let sql =
            "UPDATE dispatches SET sends = sends + 1, sent_ms = ? WHERE id = ? AND sends = ? AND state = 'pending'";
        Ok(self.run(sql, params![now, seen.id, seen.sends])? == 1)
    }

    pub fn note_dispatch_failure(&self, id: DispatchId, cause: &str) -> JournalResult<()> {
        let sql = "UPDATE dispatches SET send_failure = ? WHERE id = ? AND state = 'pending'";
        self.run(sql, params![cause, id]).map(drop)
    }

    /// Returns `false` if it was settled already.
    pub fn settle_dispatch(&self, id: DispatchId, state: DispatchState, effect: DispatchEffect) -> JournalResult<bool> {
        let sql = "UPDATE dispatches SET state = ?, oid = ?, effect = ? WHERE id = ? AND state = 'pending'";
        let oid = effect.oid.map(|oid| oid.0);
        Ok(self.run(sql, params![state.to_string(), oid, Json(StoredEffect::from(effect)), id])? == 1)
    }

    pub fn dispatch(&self, id: DispatchId) -> JournalResult<Dispatch> {
        let found = self.dispatches_where("own.id = ?", params![id])?.pop();
        Ok(found.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    /// Here and below, `ledger` is that of the operations.
    pub fn pending_dispatches(&self, ledger: Ledger) -> JournalResult<Vec<Dispatch>> {
        self.dispatches_where("state = 'pending' AND +ledger = ? ORDER BY own.id", params![ledger])
    }

    /// Newest first.
    pub fn latest_dispatches(&self, ledger: Ledger, limit: u32) -> JournalResult<Vec<Dispatch>> {
        self.dispatches_where("+ledger = ? ORDER BY own.id DESC LIMIT ?", params![ledger, limit])
    }

    /// The newest dispatch and its nonce, which is the highest. Both are 0 if there is none.
    pub fn last_dispatch(&self, ledger: Ledger) -> JournalResult<(DispatchId, Millis)> {
        let last = self.latest_dispatches(ledger, 1)?.pop();
        Ok(last.map(|last| (last.id, last.signed.nonce)).unwrap_or_default())
    }

    /// The dispatch that placed an order, if the executor did.
    pub fn dispatch_of_order(&self, ledger: Ledger, oid: Oid, cloid: Option<Cloid>) -> JournalResult<Option<Dispatch>> {
        let cloid = cloid.map(|cloid| cloid.to_string());
        Ok(self.dispatches_where("(oid = ? OR cloid = ?) AND +ledger = ?", params![oid.0, cloid, ledger])?.pop())
    }

    pub fn dispatches_of_job(&self, job: JobId) -> JournalResult<Vec<Dispatch>> {
        self.dispatches_where("job = ? ORDER BY own.id", params![job])
    }

    pub(super) fn dispatches_of(&self, operation: OperationId) -> JournalResult<Vec<Dispatch>> {
        self.dispatches_where("operation = ? ORDER BY own.id", params![operation])
    }

    fn dispatches_where(&self, condition: &str, parameters: &[&dyn rusqlite::ToSql]) -> JournalResult<Vec<Dispatch>> {
        let found = self.all(&format!("{SELECT} WHERE {condition}"), parameters, read)?;
        found.into_iter().map(|it| Ok(Dispatch { fills: self.bitcoin_fills_of(it.id)?, ..it })).collect()
    }
}

fn parse<T: FromStr<Err: std::error::Error + Send + Sync + 'static>>(text: String) -> rusqlite::Result<T> {
    Ok(text.parse().map_err(FromSqlError::other)?)
}

fn read(row: &Row) -> rusqlite::Result<Dispatch> {
    Ok(Dispatch {
        id: row.get("id")?,
        operation: row.get("operation")?,
        caller: row.get("caller")?,
        signed: SignedStep {
            step: load::<StoredHyperliquidStep, _>(row, "step")?,
            account: parse(row.get("account")?)?,
            api_wallet: parse(row.get("api_wallet")?)?,
            cloid: row.get::<_, Option<String>>("cloid")?.map(parse).transpose()?,
            nonce: Millis(row.get("nonce")?),
            expires: Millis(row.get("expires_ms")?),
            payload: row.get("payload")?,
        },
        sends: row.get("sends")?,
        last_sent: row.get("sent_ms")?,
        deadline: row.get("deadline_ms")?,
        state: parse(row.get("state")?)?,
        effect: load::<StoredEffect, _>(row, "effect")?,
        fills: Vec::new(),
        send_failure: row.get("send_failure")?,
    })
}
