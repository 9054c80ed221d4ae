//! Jobs, and the orders that they placed.

use hashpower_core::{OrderId, Venue};
use rusqlite::types::FromSqlError;
use rusqlite::{Row, params};

use super::orders::key;
use super::spending::{DEPOSIT, GAS_IN_GWEI};
use super::stored::{Json, StoredTerms, StoredTrade, StoredTrail, load, time_column, time_from, usdc_from};
use super::{Journal, JournalResult};
use crate::model::{Caller, Job, JobId, JobOrder, JobRecord, JobTrade, Ledger, Operation, Wei};

impl Journal {
    /// Adds a job, or replaces the one with its id.
    pub fn put_job(&self, job: &Job) -> JournalResult<()> {
        let Job { id, ledger, caller, terms, state, reason, started, revision } = job;
        let terms = Json(StoredTerms::from(terms.clone()));
        self.atomically(|| {
            self.run(
                "INSERT INTO jobs VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
                 ON CONFLICT DO UPDATE SET terms = ?4, state = ?5, reason = ?6, set_by = ?8",
                params![id, ledger, caller, terms, state.to_string(), reason, time_column(*started), revision],
            )?;
            // Were it forgotten, a repeat of its request would start the job again.
            self.run("UPDATE operations SET unsigned_bytes = NULL WHERE id = ?", params![revision]).map(drop)
        })
    }

    /// Changes a job as it is now, in one transaction, and returns it.
    pub fn update_job(&self, id: JobId, change: impl Fn(&mut Job)) -> JournalResult<Job> {
        self.atomically(|| {
            let old = self.job(id)?.ok_or(rusqlite::Error::QueryReturnedNoRows)?;
            let mut job = old.clone();
            change(&mut job);
            if job != old {
                self.put_job(&job)?;
            }
            Ok(job)
        })
    }

    pub fn job(&self, id: JobId) -> JournalResult<Option<Job>> {
        self.one("SELECT * FROM jobs WHERE id = ?", params![id], read)
    }

    /// The jobs that have not ended, and those that a reorg has left with an order, oldest first.
    pub fn open_jobs(&self, ledger: Ledger) -> JournalResult<Vec<Job>> {
        let sql = "SELECT * FROM jobs WHERE id IN (
                       SELECT id FROM jobs WHERE ledger = ?1 AND state IN ('running', 'paused', 'stopping')
                       UNION SELECT job FROM job_orders WHERE ledger = ?1 AND is_open) ORDER BY id";
        self.all(sql, params![ledger], read)
    }

    /// Those that have not ended come first, and then the newest.
    pub fn jobs(&self, ledger: Ledger, only: Option<&Caller>, limit: usize) -> JournalResult<Vec<Job>> {
        let sql = "SELECT * FROM jobs WHERE ledger = ?1 AND (?2 IS NULL OR caller = ?2)
                   ORDER BY state IN ('running', 'paused', 'stopping') DESC, id DESC LIMIT ?3";
        self.all(sql, params![ledger, only, limit], read)
    }

    /// The newest operation that a job sent.
    pub fn last_child(&self, job: JobId) -> JournalResult<Option<Operation>> {
        let sql = "SELECT id FROM operations WHERE job = ? ORDER BY id DESC LIMIT 1";
        self.one(sql, params![job], |row| row.get(0))?.map(|id| self.operation(id)).transpose()
    }

    pub fn job_record(&self, job: JobId) -> JournalResult<JobRecord> {
        let spent = |kind: &str| {
            let sql = "SELECT sum(amount) FROM operations CROSS JOIN transactions own CROSS JOIN usage
                       WHERE job = ? AND own.operation = operations.id AND usage.ledger = own.ledger
                         AND usage.source = 'nonce:' || own.nonce AND +usage.kind = ?";
            self.number(sql, params![job, kind])
        };
        let last = self.last_child(job)?.and_then(|mut child| child.transactions.pop());
        Ok(JobRecord {
            deposited: usdc_from(spent(DEPOSIT)?),
            gas: Wei::from_gwei(spent(GAS_IN_GWEI)?.unsigned_abs()),
            last_sent: last.map(|last| last.reserved.chain_time),
            ..JobRecord::of(&self.all("SELECT * FROM job_orders WHERE job = ?", params![job], read_order)?)?
        })
    }

    pub fn put_job_order(&self, ledger: Ledger, placed: &JobOrder) -> JournalResult<()> {
        let id = key(placed.order.market.venue(), placed.order.id);
        let row = params![placed.job, ledger, id, placed.source, !placed.left.is_zero(), Json(StoredTrail::of(placed))];
        self.run("INSERT OR REPLACE INTO job_orders VALUES (?, ?, ?, ?, ?, ?)", row).map(drop)
    }

    /// `None` unless a job placed it.
    pub fn job_order(&self, ledger: Ledger, venue: Venue, id: OrderId) -> JournalResult<Option<JobOrder>> {
        let sql = "SELECT * FROM job_orders WHERE ledger = ? AND order_id = ?";
        self.one(sql, params![ledger, key(venue, id)], read_order)
    }

    /// The jobs' orders that were resting when they were last seen.
    pub fn open_job_orders(&self, ledger: Ledger) -> JournalResult<Vec<JobOrder>> {
        self.all("SELECT * FROM job_orders WHERE ledger = ? AND is_open", params![ledger], read_order)
    }

    pub fn add_job_trade(&self, ledger: Ledger, job: JobId, source: &str, trade: JobTrade) -> JournalResult<()> {
        let sql = "INSERT INTO job_trades (job, ledger, source, trade) VALUES (?, ?, ?, ?)";
        self.run(sql, params![job, ledger, source, Json(StoredTrade::from(trade))]).map(drop)
    }

    pub fn remove_job_trades(&self, ledger: Ledger, source: &str) -> JournalResult<()> {
        self.run("DELETE FROM job_trades WHERE ledger = ? AND source = ?", params![ledger, source]).map(drop)
    }

    /// Oldest first.
    pub fn job_trades(&self, job: JobId) -> JournalResult<Vec<JobTrade>> {
        let sql = "SELECT trade FROM job_trades WHERE job = ? ORDER BY id";
        self.all(sql, params![job], |row| load::<StoredTrade, _>(row, "trade"))
    }

    /// Forgets the orders of one transaction, and returns them.
    pub fn remove_job_orders(&self, ledger: Ledger, source: &str) -> JournalResult<Vec<JobOrder>> {
        let sql = "DELETE FROM job_orders WHERE ledger = ? AND source = ? RETURNING *";
        self.atomically(|| self.all(sql, params![ledger, source], read_order))
    }
}

fn read(row: &Row) -> rusqlite::Result<Job> {
    Ok(Job {
        id: row.get("id")?,
        ledger: row.get("ledger")?,
        caller: row.get("caller")?,
        terms: load::<StoredTerms, _>(row, "terms")?,
        state: row.get::<_, String>("state")?.parse().map_err(FromSqlError::other)?,
        reason: row.get("reason")?,
        started: row.get("started").map(time_from)?,
        revision: row.get("set_by")?,
    })
}

fn read_order(row: &Row) -> rusqlite::Result<JobOrder> {
    let Json(trail): Json<StoredTrail> = row.get("trail")?;
    Ok(trail.into_order(row.get("job")?, row.get("source")?))
}
