//! What a test may see of a home's journal while the program runs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags, Row};

#[derive(Debug, Clone)]
pub struct Event {
    pub kind: String,
    pub message: String,
}

pub struct Journal(PathBuf);

impl Journal {
    pub fn in_home(home: &Path) -> Self {
        Self(home.join("journal.sqlite"))
    }

    /// Oldest first.
    pub fn events(&self) -> Vec<Event> {
        let read = |row: &Row| Ok(Event { kind: row.get(0)?, message: row.get(1)? });
        self.rows("SELECT kind, message FROM events ORDER BY id", read)
    }

    /// The last block whose duties the watcher has done.
    pub fn watched_block(&self) -> Option<u64> {
        let query = "SELECT value ->> 'block' FROM facts WHERE ledger = 0 AND name = 'watcher'";
        self.rows(query, |row| row.get(0)).pop()
    }

    /// The step that each operation takes next, by request id.
    pub fn next_steps(&self) -> BTreeMap<String, u64> {
        let read = |row: &Row| Ok((row.get(0)?, row.get(1)?));
        self.rows("SELECT request_id, next_step FROM operations", read).into_iter().collect()
    }

    /// The secrets of the questions that await an answer.
    pub fn challenges(&self) -> Vec<String> {
        self.rows("SELECT challenge FROM operations WHERE challenge IS NOT NULL", |row| row.get(0))
    }

    /// The bytes that hold rows.
    pub fn size(&self) -> u64 {
        let query = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        self.rows(query, |row| row.get(0))[0]
    }

    /// Moves every operation's times ahead, which is how they look once the clock has stepped back.
    pub fn step_clock_back(&self, seconds: u64) {
        let update = "UPDATE operations SET created_ms = created_ms + ?1, deadline_ms = deadline_ms + ?1";
        assert!(Connection::open(&self.0).unwrap().execute(update, [seconds * 1000]).unwrap() > 0);
    }

    /// There are none until the program has made the journal.
    fn rows<T>(&self, query: &str, read: impl Fn(&Row) -> rusqlite::Result<T>) -> Vec<T> {
        let Ok(connection) = Connection::open_with_flags(&self.0, OpenFlags::SQLITE_OPEN_READ_WRITE) else {
            return Vec::new();
        };
        connection.busy_timeout(std::time::Duration::from_secs(60)).unwrap();
        if !connection.table_exists(None, "events").unwrap() {
            return Vec::new();
        }
        let mut statement = connection.prepare(query).unwrap();
        statement.query_map([], read).unwrap().map(Result::unwrap).collect()
    }
}
