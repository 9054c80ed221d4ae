//! Finding out that a copied journal is older than the chain, before anything is done twice.

use std::time::Duration;

use hashpower_core::{Exchange, Timestamp};

use super::Tracker;
use crate::journal::JournalResult;
use crate::model::TransactionState::{Displaced, Lost, Pending, Replaced, Retried, Reverted, Succeeded};
use crate::model::{EventKind, Trigger};

/// Whatever the copied home had sent is mined within this time.
const DOUBT_LIFE: Duration = Duration::from_secs(600);
const JOB_IS_BEHIND: &str = "The journal is older than the chain, so the job may have traded more than it shows. If it \
                             has, stop it and start another for the rest.";

impl Tracker<'_> {
    /// Whether a reading may show what the wallet did after the journal was copied.
    pub fn may_postdate_copy(&self, exchange: &Exchange, block: u64) -> JournalResult<bool> {
        let may_be_copy = self.journal.doubted_from()?.or(self.journal.missing_transactions()?).is_some();
        Ok(may_be_copy && self.is_surprising(exchange, block)?)
    }

    /// Holds a journal that may be a copy against a reading, with `mined` transactions, before that is recorded.
    pub fn check_copy(&self, mined: u64, exchange: &Exchange, block: u64) -> JournalResult<()> {
        self.settle_doubt(mined, exchange.now)?;
        // Not only when it is found out, since a late node shows what is missing a part at a time.
        if self.journal.missing_transactions()?.is_some() && self.is_surprising(exchange, block)? {
            self.journal.atomically(|| self.remove_shares_of_changed_positions(exchange))?;
        }
        Ok(())
    }

    fn settle_doubt(&self, mined: u64, block_time: Timestamp) -> JournalResult<()> {
        // A late node counts too few, so the doubt lasts until a newer transaction is mined, or a much newer block.
        let reached = block_time.min(self.now.seconds());
        let is_outlived = || self.journal.sealed_at().is_some_and(|at| (at + DOUBT_LIFE).seconds() < reached);
        let due = || JournalResult::Ok(self.journal.doubted_from()?.filter(|first| mined > *first || is_outlived()));
        if due()?.is_none() {
            return Ok(());
        }
        self.journal.atomically(|| {
            let Some(first) = due()? else { return Ok(()) };
            let state = |nonce| JournalResult::Ok(self.journal.transaction(self.ledger, nonce)?.map(|it| it.state));
            match state(first)? {
                _ if mined <= first => {}
                Some(Pending) if state(mined - 1)?.is_some() => return Ok(()),
                None | Some(Pending | Displaced | Lost) => self.hold(mined - first)?,
                Some(Succeeded | Reverted | Retried | Replaced) => {}
            }
            self.journal.set_doubted_from(None)
        })
    }

    fn hold(&self, missing: u64) -> JournalResult<()> {
        self.journal.set_missing_transactions(Some(missing))?;
        self.journal.open_jobs(self.ledger)?.iter().try_for_each(|job| self.pause_job(job.id, JOB_IS_BEHIND))
    }

    fn remove_shares_of_changed_positions(&self, exchange: &Exchange) -> JournalResult<()> {
        let last = self.journal.snapshot(self.ledger)?;
        let account = exchange.account(self.owner.wallet);
        let mut triggers = self.journal.triggers(self.ledger)?;
        for trigger in &mut triggers {
            let held = account.position(trigger.market).quantity;
            if last.as_ref().is_some_and(|last| last.held(trigger.market) != held) {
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
