//! Telling that the journal may be a copy, such as a restored backup.
//!
//! Each signature touches an empty file, and the journal records when the file system says that was. No tool can copy
//! that time, and an older journal holds an older one. A `chown` changes it too, so a mismatch is only a doubt, which
//! the chain settles.

use std::fs::{File, Metadata};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::facts::Fact;
use super::{Journal, JournalResult};
use crate::model::WallTime;

#[derive(Debug)]
pub(super) struct Seal(PathBuf);

impl Seal {
    pub fn beside(journal: &Path) -> Self {
        Self(journal.with_file_name("seal"))
    }

    fn read(&self) -> Option<String> {
        self.0.metadata().ok().as_ref().map(stamp)
    }

    fn touch(&self) -> Option<String> {
        File::create(&self.0).ok().and_then(|_| self.read())
    }
}

#[cfg(unix)]
fn stamp(metadata: &Metadata) -> String {
    use std::os::unix::fs::MetadataExt;
    format!("{}.{:09}", metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn stamp(metadata: &Metadata) -> String {
    format!("{:?} {:?}", metadata.created().ok(), metadata.modified().ok())
}

impl Journal {
    /// Puts the journal in doubt if it is not the one that last signed in this folder.
    pub fn check_seal(&self) -> JournalResult<()> {
        let recorded = || self.get::<String>(Fact::Seal);
        if recorded()?.is_some_and(|recorded| self.seal.read() == Some(recorded)) {
            return Ok(());
        }
        // Again under the lock, since another process may have been signing.
        self.atomically(|| {
            if recorded()? != self.seal.read() {
                self.doubt()?;
            }
            self.renew_seal()
        })
    }

    /// Has the next readings check that the wallet has sent nothing that the journal lacks.
    pub fn doubt(&self) -> JournalResult<()> {
        let next = self.current_ledger()?.map_or(Ok(0), |ledger| self.next_nonce(ledger))?;
        self.set_doubted_from(Some(next))
    }

    /// When this folder last signed, or was found to have been moved.
    pub fn sealed_at(&self) -> Option<WallTime> {
        let since_epoch = self.seal.0.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
        Some(WallTime::from_unix_ms(0) + since_epoch)
    }

    /// A seal that cannot be touched must not hold up an exit.
    pub(super) fn renew_seal(&self) -> JournalResult<()> {
        self.seal.touch().map_or(Ok(()), |stamp| self.set(Fact::Seal, stamp))
    }
}
