//! What the calls of one instance share: plain data behind locks, with no IO and with the time passed in.
//!
//! A Worker may end a request without running its destructors, so every claim or wait noted here lapses by itself.

mod endpoint;
mod guesses;
mod head;
mod pace;
mod shared_reads;
mod weight;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use endpoint::Endpoint;
pub(crate) use guesses::Guesses;
pub use head::BlockStamp;
pub(crate) use head::{Head, Verdict};
pub(crate) use pace::{DEFAULT_PAUSE_MS, Lane};
pub(crate) use shared_reads::{Claim, ReadKey, ReadState, SharedReads};
pub(crate) use weight::Weight;

/// Locks plain data that stays valid even if another holder panicked.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
