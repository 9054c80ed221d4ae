//! What every part of tracking works with.

use hashpower_core::Event;

use crate::journal::Journal;
use crate::model::{Ledger, MinedLog, Transfer, WallTime, WalletOnExchange};

/// One ledger of the journal, at one moment.
#[derive(Debug, Clone, Copy)]
pub struct Tracker<'a> {
    pub journal: &'a Journal,
    pub ledger: Ledger,
    pub owner: WalletOnExchange,
    pub now: WallTime,
}

impl Tracker<'_> {
    pub(super) fn event_in(&self, log: &MinedLog) -> Option<Event> {
        log.event(&self.owner.contracts)
    }

    /// The wallet's deposit or withdrawal in a log.
    pub(super) fn transfer_in(&self, log: &MinedLog) -> Option<Transfer> {
        let amount = match self.event_in(log)? {
            Event::Deposited { user, amount, .. } if user == self.owner.wallet => amount,
            Event::Withdrawn { user, amount, .. } if user == self.owner.wallet => amount.negated(),
            _ => return None,
        };
        Some(Transfer { source: log.source(), block: log.block, amount })
    }
}
