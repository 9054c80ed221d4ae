//! Events for the owner, and the count of requests to the RPC.

use rusqlite::{Row, params};

use hashpower_core::DAY;

use super::stored::{Json, StoredMarket, load_optional};
use super::{Journal, JournalResult};
use crate::model::{Caller, EventKind, Notice, RecordedNotice, WallTime};

/// The condition on what a caller may see. Its parameter is null for one that sees everything.
const VISIBLE: &str = "(?1 IS NULL OR caller IS NULL OR caller = ?1)";

impl Journal {
    pub fn add_event(&self, notice: &Notice, now: WallTime) -> JournalResult<()> {
        let sql = "INSERT INTO events (time_ms, kind, message, caller, market) VALUES (?, ?, ?, ?, ?)";
        let market = notice.market.map(|market| Json(StoredMarket::from(market)));
        self.run(sql, params![now, notice.kind.to_string(), notice.message, notice.caller, market]).map(drop)
    }

    /// The newest events, newest first.
    pub fn latest_events(&self, limit: u32) -> JournalResult<Vec<RecordedNotice>> {
        self.all("SELECT * FROM events ORDER BY id DESC LIMIT ?", params![limit], read)
    }

    pub fn event_after(&self, id: i64) -> JournalResult<Option<RecordedNotice>> {
        self.one("SELECT * FROM events WHERE id > ? ORDER BY id LIMIT 1", params![id], read)
    }

    /// The id of the newest event, or 0.
    pub fn newest_event(&self) -> JournalResult<i64> {
        self.number("SELECT max(id) FROM events", params![])
    }

    /// The first `limit` events after one id and up to another. With `only`, they are that caller's and the wallet's.
    pub fn events_between(
        &self,
        after: i64,
        until: i64,
        only: Option<&Caller>,
        limit: u32,
    ) -> JournalResult<Vec<RecordedNotice>> {
        let sql = format!("SELECT * FROM events WHERE {VISIBLE} AND id > ?2 AND id <= ?3 ORDER BY id LIMIT ?4");
        self.all(&sql, params![only, after, until, limit], read)
    }

    /// The id after which there are `count` events of those that [`Self::events_between`] gives, or 0 if there are fewer.
    pub fn before_last_events(&self, only: Option<&Caller>, count: u32) -> JournalResult<i64> {
        let sql = format!("SELECT id FROM events WHERE {VISIBLE} ORDER BY id DESC LIMIT 1 OFFSET ?2");
        self.number(&sql, params![only, count])
    }

    /// For each market, the last event since then that told of a position changed by another hand, newest first.
    pub fn outside_changes_since(&self, since: WallTime) -> JournalResult<Vec<RecordedNotice>> {
        let sql = "SELECT *, max(id) FROM events WHERE kind IN (?, ?) AND market IS NOT NULL AND time_ms > ?
                   GROUP BY market ORDER BY id DESC";
        self.all(sql, params![EventKind::Liquidated.to_string(), EventKind::PositionChanged.to_string(), since], read)
    }

    pub fn last_event_of(&self, kind: EventKind) -> JournalResult<Option<RecordedNotice>> {
        self.one("SELECT * FROM events WHERE kind = ? ORDER BY id DESC LIMIT 1", params![kind.to_string()], read)
    }

    pub fn add_rpc_requests(&self, count: u64, now: WallTime) -> JournalResult<()> {
        let sql = "INSERT INTO rpc_requests VALUES (?1, ?2) ON CONFLICT DO UPDATE SET count = count + ?2";
        self.run(sql, params![day_of(now), count]).map(drop)
    }

    /// Since midnight UTC, by every process of the home.
    pub fn rpc_requests_today(&self, now: WallTime) -> JournalResult<u64> {
        Ok(self.number("SELECT count FROM rpc_requests WHERE day = ?", params![day_of(now)])?.unsigned_abs())
    }
}

fn day_of(time: WallTime) -> u64 {
    time.seconds().get() / DAY
}

fn read(row: &Row) -> rusqlite::Result<RecordedNotice> {
    Ok(RecordedNotice {
        id: row.get("id")?,
        time: row.get("time_ms")?,
        kind: row.get("kind")?,
        message: row.get("message")?,
        market: load_optional::<StoredMarket, _>(row, "market")?,
    })
}
