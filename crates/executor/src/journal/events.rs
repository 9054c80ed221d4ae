//! Events for the owner, and the count of requests to the RPC.

use rusqlite::{Row, params};

use hashpower_core::DAY;

use super::{Journal, JournalResult};
use crate::model::{EventKind, Notice, RecordedNotice, WallTime};

impl Journal {
    pub fn add_event(&self, notice: &Notice, now: WallTime) -> JournalResult<()> {
        let sql = "INSERT INTO events (time_ms, kind, message) VALUES (?, ?, ?)";
        self.run(sql, params![now, notice.kind.to_string(), notice.message]).map(drop)
    }

    /// The newest events, newest first.
    pub fn latest_events(&self, limit: u32) -> JournalResult<Vec<RecordedNotice>> {
        self.all("SELECT * FROM events ORDER BY id DESC LIMIT ?", params![limit], read)
    }

    pub fn event_after(&self, id: i64) -> JournalResult<Option<RecordedNotice>> {
        self.one("SELECT * FROM events WHERE id > ? ORDER BY id LIMIT 1", params![id], read)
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
    })
}
