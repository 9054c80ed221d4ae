//! History and detail that only the subgraphs have. They lag the chain, so every answer says how far it had got.
//!
//! One unknown field fails a whole query, so only fields that every published schema has are selected.

pub(crate) mod deeds;
pub(super) mod digest;
pub mod history;
pub(super) mod holders;
pub mod liquidations;
pub mod oracle;
pub(super) mod order_ids;
pub(super) mod outline;
pub mod points;
pub(crate) mod position_changes;
mod query;
pub mod queue;
pub(super) mod queue_reads;
pub(super) mod records;
pub mod venue;
mod venue_reads;
pub mod wallet;

pub(crate) use query::Asking;
pub(super) use query::if_time_allows;
pub use query::{Cursor, Indexed, Integer, Page, Window};
