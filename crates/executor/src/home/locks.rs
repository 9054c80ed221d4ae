//! Locks that every process of a home shares. They are files, so a process that dies holds nobody up.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::files::FileError;

const POLL: Duration = Duration::from_millis(2);

/// A task that holds several takes them in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Lock {
    /// Held by the one watcher for as long as it runs.
    Watcher,
    /// Held from an approval to its deposit, since the wallet has one allowance and each approval overwrites it.
    Deposit,
    /// Held by an ordinary operation from reading the account until its transaction is sent.
    Signing,
    /// The same for an exit, which does not take [`Self::Signing`]. Ordinary operations wait while it is held.
    Exit,
}

#[derive(Debug, Clone)]
pub struct Locks {
    folder: PathBuf,
}

impl Locks {
    pub(super) fn in_folder(folder: &Path) -> Self {
        Self { folder: folder.to_owned() }
    }

    /// Takes a lock until the file is dropped, or returns `None` if `patience` runs out.
    pub async fn take(&self, lock: Lock, patience: Duration) -> Result<Option<File>, FileError> {
        let file = self.open(lock)?;
        let give_up = Instant::now() + patience;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Some(file)),
                Err(TryLockError::Error(error)) => return Err(FileError::at(&self.folder)(error)),
                Err(TryLockError::WouldBlock) if Instant::now() >= give_up => return Ok(None),
                Err(TryLockError::WouldBlock) => sleep(POLL).await,
            }
        }
    }

    pub fn is_held(&self, lock: Lock) -> Result<bool, FileError> {
        Ok(matches!(self.open(lock)?.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Makes the files now, since a full disk may refuse even an empty one.
    pub fn prepare(&self) -> Result<(), FileError> {
        [Lock::Watcher, Lock::Deposit, Lock::Signing, Lock::Exit]
            .into_iter()
            .try_for_each(|lock| self.open(lock).map(drop))
    }

    fn open(&self, lock: Lock) -> Result<File, FileError> {
        let path = self.folder.join(format!("{lock}.lock"));
        File::options().create(true).write(true).truncate(false).open(&path).map_err(FileError::at(&path))
    }
}
