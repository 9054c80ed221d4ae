//! Paper trading on a live network's prices: read it every second, and have the makers show the same.

mod mirror;
mod reads;
mod source;
mod tickets;

pub(crate) use mirror::Mirror;
pub(crate) use source::{PASSING_FAILURES, POLL_INTERVAL, Snapshot, Source};
