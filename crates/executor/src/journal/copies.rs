//! Telling that the journal may be a copy, such as a restored backup.
//!
//! Each signature touches the seal, and the journal records when the file system says that was. An older journal holds
//! an older time. A `chown` changes it too, so a mismatch is only a doubt, which the chain settles.

use super::facts::Fact;
use super::{Journal, JournalResult};
use crate::model::WallTime;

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
        self.seal.touched_at()
    }

    /// A seal that cannot be touched must not hold up an exit.
    pub(super) fn renew_seal(&self) -> JournalResult<()> {
        self.seal.touch().map_or(Ok(()), |stamp| self.set(Fact::Seal, stamp))
    }
}
