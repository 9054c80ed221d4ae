//! Finding out that a copied journal is older than the chain, before anything is done twice.

use hashpower_core::Exchange;

use super::Tracker;
use crate::journal::JournalResult;
use crate::model::TransactionState::{Displaced, Lost, Pending, Replaced, Retried, Reverted, Succeeded};
use crate::model::{EventKind, Trigger};

const JOB_IS_BEHIND: &str = "The journal is older than the chain, so the job may have traded more than it shows. If it \
                             has, stop it and start another for the rest.";

impl Tracker<'_> {
    /// Settles any doubt about the journal, given how many of the wallet's transactions are `mined`.
    ///
    /// It comes before the reading of `exchange` is recorded, since it compares that with the copy's last.
    pub fn settle_doubt(&self, mined: u64, exchange: &Exchange) -> JournalResult<()> {
        // A late node counts too few, so the doubt lasts until a newer transaction is mined.
        let due = || JournalResult::Ok(self.journal.doubted_from()?.filter(|first| mined > *first));
        if due()?.is_none() {
            return Ok(());
        }
        self.journal.atomically(|| {
            let Some(first) = due()? else { return Ok(()) };
            let state = |nonce| JournalResult::Ok(self.journal.transaction(self.ledger, nonce)?.map(|it| it.state));
            match state(first)? {
                Some(Pending) if state(mined - 1)?.is_some() => return Ok(()),
                None | Some(Pending | Displaced | Lost) => self.hold(mined - first, exchange)?,
                Some(Succeeded | Reverted | Retried | Replaced) => {}
            }
            self.journal.set_doubted_from(None)
        })
    }

    fn hold(&self, missing: u64, exchange: &Exchange) -> JournalResult<()> {
        self.journal.set_missing_transactions(Some(missing))?;
        self.journal.open_jobs(self.ledger)?.iter().try_for_each(|job| self.pause_job(job.id, JOB_IS_BEHIND))?;
        let last = self.journal.snapshot(self.ledger)?;
        let account = exchange.account(self.owner.wallet);
        let mut triggers = self.journal.triggers(self.ledger)?;
        for trigger in &mut triggers {
            let held = account.position(trigger.market).quantity;
            if last.as_ref().is_none_or(|last| last.held(trigger.market) != held) {
                self.remove_shares(trigger)?;
            }
        }
        triggers.retain(|trigger| !trigger.levels.is_empty());
        self.journal.set_triggers(self.ledger, triggers)
    }

    /// A leg that is recorded as fired knows the size to leave. Any other would take its share a second time.
    fn remove_shares(&self, trigger: &mut Trigger) -> JournalResult<()> {
        let fired = trigger.fired;
        let removed: Vec<_> =
            trigger.levels.extract_if(.., |(leg, level)| level.is_partial() && fired != Some(*leg)).collect();
        removed.into_iter().try_for_each(|(leg, level)| {
            let message = format!(
                "The {leg} at {level} for {} of the {} position is removed: the journal is older than the chain, and \
                 it may have fired already. Set it again if it has not.",
                level.share_in_words(),
                trigger.market
            );
            self.journal.add_event(&trigger.notice(EventKind::TriggerEnded, message), self.now)
        })
    }
}
