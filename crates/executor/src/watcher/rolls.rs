//! Saying when an executed hedge is about to run out.

use std::collections::BTreeSet;

use hashpower_core::{DAY, Expiry, Market, Timestamp, Venue};
use hashpower_mcp::wording;

use crate::engine::{Executor, View};
use crate::journal::JournalResult;
use crate::model::{EventKind, Notice, utc};

const NOTICE_SECONDS: u64 = 3 * DAY;

pub(super) fn report_due(executor: &Executor, view: &View) -> JournalResult<()> {
    let journal = &executor.journal;
    let held = |expiry: &Expiry| view.held(Market::Futures(*expiry));
    let notice_until = Timestamp::new(view.time().get().saturating_add(NOTICE_SECONDS));
    let is_due = |expiry: &Expiry| {
        expiry.has_passed(view.time()) || (expiry.has_passed(notice_until) && !held(expiry).is_zero())
    };
    if !journal.hedge_ends(view.ledger)?.iter().any(is_due) {
        return Ok(());
    }
    journal.atomically(|| {
        let (due, later): (BTreeSet<_>, BTreeSet<_>) = journal.hedge_ends(view.ledger)?.into_iter().partition(is_due);
        for expiry in due.iter().filter(|expiry| !held(expiry).is_zero()) {
            let message = format!(
                "A hedge is due to roll: its last {} contracts expire at {}. Plan the next with plan_hedge.",
                wording::size(Venue::Futures, held(expiry)),
                utc(Timestamp::new(expiry.get()))
            );
            journal.add_event(&Notice::new(EventKind::HedgeDueToRoll, message), executor.now())?;
        }
        journal.set_hedge_ends(view.ledger, &later)
    })
}
