//! What an operation did, for a model, the terminal and the watcher's log alike.

mod brief;
mod failure;
mod hyperliquid;
mod operation;
mod shortfall;
mod unpaid;

pub use self::operation::{NOTHING_SIGNED, OperationReport, TransactionReport};
