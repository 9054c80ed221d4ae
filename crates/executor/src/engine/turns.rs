//! Who may sign next.
//!
//! Ordinary operations take turns, from reading the account until their transaction is sent. An exit takes no such
//! turn: it only shows that it is under way, and ordinary operations stand back. What makes that safe is the check in
//! `committing.rs` that nothing was signed since the account was read.

use std::fs::File;
use std::time::Duration;

use hashpower_core::Action;
use tokio::sync::MutexGuard;
use tokio::time::{sleep, timeout};

use super::error::{Error, Result};
use super::executor::Executor;
use crate::home::Lock;
use crate::model::Lane;

const PATIENCE: Duration = Duration::from_secs(30);
const DEPOSIT_PATIENCE: Duration = Duration::from_secs(10);
const EXIT_POLL: Duration = Duration::from_millis(10);

pub(super) struct Turn<'a> {
    _lock: File,
    _place: Option<MutexGuard<'a, ()>>,
}

impl Executor {
    pub(super) async fn take_turn(&self, lane: Lane) -> Result<Turn<'_>> {
        let locks = self.home.locks();
        if lane == Lane::Exit {
            return Ok(Turn { _lock: locks.take(Lock::Exit, PATIENCE).await?.ok_or(Error::Busy)?, _place: None });
        }
        let waiting = async {
            let place = self.arrivals.lock().await;
            let lock = locks.take(Lock::Signing, PATIENCE).await?.ok_or(Error::Busy)?;
            while locks.is_held(Lock::Exit)? {
                sleep(EXIT_POLL).await;
            }
            Ok(Turn { _lock: lock, _place: Some(place) })
        };
        timeout(PATIENCE, waiting).await.unwrap_or(Err(Error::Busy))
    }

    /// Whether an operation in `lane` must let an exit go first.
    pub(super) fn must_give_way(&self, lane: Lane) -> Result<bool> {
        Ok(lane == Lane::Ordinary && self.home.locks().is_held(Lock::Exit)?)
    }

    /// Held from an approval to the end of its operation.
    pub(super) async fn take_deposit_turn(&self) -> Result<File> {
        self.home.locks().take(Lock::Deposit, DEPOSIT_PATIENCE).await?.ok_or(Error::DepositUnderWay)
    }
}

pub(super) fn uses_allowance(actions: &[Action]) -> bool {
    actions.iter().any(|action| matches!(action, Action::Approve { .. } | Action::Deposit { .. }))
}
