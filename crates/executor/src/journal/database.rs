//! The connection: opening and migrating, transactions, and carrying on when the disk is full.

use std::fs::File;
use std::path::{Path, PathBuf};

use hashpower_core::Overflow;
use parking_lot::ReentrantMutex;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Row, ToSql, Transaction, TransactionBehavior};
use rusqlite_migration::{M, Migrations};

use super::reserve::Reserve;
use super::seal::Seal;
use crate::home::write_new;

/// A journal's format is the number of these that it has had. Never edit one: add another.
const MIGRATIONS: [M<'static>; 3] = [
    M::up(include_str!("migrations/1.sql")),
    M::up(include_str!("migrations/2.sql")),
    M::up(concat!(
        include_str!("migrations/3/jobs.sql"),
        include_str!("migrations/3/events.sql"),
        include_str!("migrations/3/hyperliquid.sql"),
    )),
];

pub type JournalResult<T> = Result<T, JournalError>;
type Parameters<'a> = &'a [&'a dyn ToSql];
type ReadRow<T> = fn(&Row) -> rusqlite::Result<T>;

#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    #[error("The journal cannot be used: {0}.")]
    Database(#[from] rusqlite::Error),
    #[error("The journal cannot be brought to this release's format: {0}.")]
    Migration(Box<dyn std::error::Error + Send + Sync>),
    #[error("{} has format {found}, and this release reads up to format {}.", path.display(), MIGRATIONS.len())]
    NewerFormat { path: PathBuf, found: usize },
    #[error("An amount is too large to record.")]
    Overflow(#[from] Overflow),
}

impl JournalError {
    /// SQLite calls a full disk an IO error when it is the WAL's index that cannot grow.
    fn may_be_full_disk(&self) -> bool {
        let Self::Database(error) = self else { return false };
        matches!(
            error.sqlite_error_code(),
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure | ErrorCode::CannotOpen)
        )
    }
}

#[derive(Debug)]
pub struct Journal {
    connection: ReentrantMutex<Connection>,
    reserve: Reserve,
    pub(super) seal: Seal,
}

impl Journal {
    pub fn open(path: &Path) -> JournalResult<Self> {
        if !path.exists() {
            // SQLite would let other users read it. If this fails, another process was first, or opening fails too.
            let _ = write_new(path, &[]);
        }
        let reserve = Reserve::beside(path);
        let connection = loop {
            match connect(path) {
                Err(error) if error.may_be_full_disk() && reserve.release_slice().unwrap_or(false) => {}
                outcome => break outcome?,
            }
        };
        let journal = Self { connection: ReentrantMutex::new(connection), reserve, seal: Seal::beside(path) };
        journal.has_room();
        Ok(journal)
    }

    /// Whether the disk has room for more than exits. Asking also refills the reserve.
    pub fn has_room(&self) -> bool {
        self.reserve.refill().unwrap_or(false)
    }

    /// Runs `work` as one transaction, which is on disk when this returns. Nested calls join the outer one.
    ///
    /// If the disk is full, `work` runs again once there is room.
    pub fn atomically<T>(&self, work: impl Fn() -> JournalResult<T>) -> JournalResult<T> {
        let connection = self.connection.lock();
        if !connection.is_autocommit() {
            return work();
        }
        let attempt = || {
            let transaction = Transaction::new_unchecked(&connection, TransactionBehavior::Immediate)?;
            let value = work()?;
            transaction.commit()?;
            Ok(value)
        };
        let mut outcome: JournalResult<T> = attempt();
        let mut is_first_retry = true;
        // A restarted WAL is written over, which takes no new space, so that is tried before the reserve.
        while outcome.as_ref().is_err_and(JournalError::may_be_full_disk)
            && (is_first_retry || self.reserve.release_slice().unwrap_or(false))
        {
            let _ = connection.execute_batch("PRAGMA wal_checkpoint(RESTART)");
            outcome = attempt();
            is_first_retry = false;
        }
        outcome
    }

    /// As [`Self::atomically`], without waiting for the disk: for what can be read from the chain again.
    pub fn without_fsync<T>(&self, work: impl Fn() -> JournalResult<T>) -> JournalResult<T> {
        let connection = self.connection.lock();
        if !connection.is_autocommit() {
            return work();
        }
        connection.execute_batch("PRAGMA synchronous = NORMAL")?;
        let outcome = self.atomically(work);
        connection.execute_batch("PRAGMA synchronous = FULL")?;
        outcome
    }

    /// Returns how many rows changed.
    pub(super) fn run(&self, sql: &str, parameters: Parameters) -> JournalResult<usize> {
        self.atomically(|| Ok(self.connection.lock().prepare_cached(sql)?.execute(parameters)?))
    }

    pub(super) fn one<T>(&self, sql: &str, parameters: Parameters, read: ReadRow<T>) -> JournalResult<Option<T>> {
        Ok(self.connection.lock().prepare_cached(sql)?.query_row(parameters, read).optional()?)
    }

    pub(super) fn all<T>(&self, sql: &str, parameters: Parameters, read: ReadRow<T>) -> JournalResult<Vec<T>> {
        Ok(self.connection.lock().prepare_cached(sql)?.query_map(parameters, read)?.collect::<Result<_, _>>()?)
    }

    /// A sum or maximum, which is 0 over no rows.
    pub(super) fn number(&self, sql: &str, parameters: Parameters) -> JournalResult<i64> {
        Ok(self.one(sql, parameters, |row| row.get::<_, Option<i64>>(0))?.flatten().unwrap_or(0))
    }
}

fn connect(path: &Path) -> JournalResult<Connection> {
    let mut connection = Connection::open(path)?;
    connection.set_prepared_statement_cache_capacity(64);
    connection.execute_batch(
        "PRAGMA busy_timeout = 10000; PRAGMA journal_mode = WAL; PRAGMA fullfsync = ON; PRAGMA synchronous = FULL",
    )?;
    let found: usize = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if found > MIGRATIONS.len() {
        return Err(JournalError::NewerFormat { path: path.to_owned(), found });
    }
    if found < MIGRATIONS.len() {
        migrate(&mut connection, path).map_err(JournalError::Migration)?;
    }
    Ok(connection)
}

fn migrate(connection: &mut Connection, path: &Path) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    // The library reads the version before its transaction begins, so two processes must not run it at once.
    let turn = File::create(path.with_extension("lock"))?;
    turn.lock()?;
    Ok(Migrations::new(MIGRATIONS.to_vec()).to_latest(connection)?)
}
