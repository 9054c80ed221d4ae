//! The SQLite journal: what was asked, signed and spent. Any number of processes may have it open.
//!
//! The tables are in `migrations/`, and the JSON inside them is in `stored/`. Those two are the format on disk, so the
//! rest of the program can be renamed freely.

mod agents;
mod copies;
mod database;
mod dispatches;
mod equity;
mod events;
mod facts;
mod hyperliquid;
mod jobs;
mod kept_plans;
mod operations;
mod orders;
mod reserve;
mod seal;
mod spending;
mod stored;
mod transactions;

pub use self::database::{Journal, JournalError, JournalResult};
