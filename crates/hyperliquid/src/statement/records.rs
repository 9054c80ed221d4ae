//! What a statement is made from, and how much of each history is there.

use std::ops::Range;

use alloy_primitives::Address;
use serde::de::DeserializeOwned;

use crate::account::{Account, AccountMode};
use crate::history::{Day, Fill, FundingPayment, LedgerEntry};
use crate::query::Pages;
use crate::units::{CoinPrice, Millis};

const DAY_MS: u64 = 86_400_000;

/// An account, and its history up to the moment at which it was read.
#[derive(Debug, Clone)]
pub struct Records {
    /// Its address.
    pub address: Address,
    /// Its mode now, which is taken to have always been its mode.
    pub mode: AccountMode,
    /// As it is now.
    pub account: Account,
    /// See [`History::as_kept`].
    pub fills: History<Fill>,
    /// In every market.
    pub funding: History<FundingPayment>,
    /// Deposits, withdrawals and transfers.
    pub ledger: History<LedgerEntry>,
    /// The days before the period's start and before its end, and any others.
    pub days: Vec<Day>,
}

/// Records, oldest first, and the times within which none is missing.
#[derive(Debug, Clone)]
pub struct History<T> {
    /// Some may lie outside `whole`.
    pub items: Vec<T>,
    /// The end is not included.
    pub whole: Range<Millis>,
}

impl<T: DeserializeOwned> History<T> {
    /// From what has been read of the time before `start`, and of the time since. Either may be unfinished.
    pub fn joined(before: Pages<T>, start: Millis, since: Pages<T>) -> Self {
        let until = if since.is_cut_short { start } else { since.unread_from().unwrap_or(Millis(u64::MAX)) };
        let has_all_before = before.unread_from().is_none() && !before.is_cut_short;
        let (mut items, from) = if has_all_before { (before.items, Millis(0)) } else { (Vec::new(), start) };
        items.extend(since.items);
        Self { items, whole: from..until }
    }
}

impl History<Fill> {
    /// Allows for the venue dropping old fills without a word. If it gave as many as it keeps, there may have been more.
    #[must_use]
    pub fn as_kept(mut self) -> Self {
        if let Some(oldest) = self.items.first().filter(|_| self.items.len() >= Fill::KEPT) {
            self.whole.start = oldest.time.plus(1);
        }
        self
    }
}

impl<T> History<T> {
    /// The records in `span`, unless some may be missing.
    pub(super) fn within(&self, span: &Range<Millis>, time_of: fn(&T) -> Millis) -> Option<Vec<&T>> {
        let is_whole = span.is_empty() || (self.whole.start <= span.start && span.end <= self.whole.end);
        is_whole.then(|| self.items.iter().filter(|item| span.contains(&time_of(item))).collect())
    }
}

impl Records {
    /// The start of the day whose last price values a position at `midnight`.
    pub fn day_before(midnight: Millis) -> Millis {
        Millis(midnight.0.saturating_sub(DAY_MS))
    }

    pub(super) fn close_before(&self, midnight: Millis) -> Option<CoinPrice> {
        self.days.iter().find(|day| day.start == Self::day_before(midnight)).map(|day| day.close)
    }
}
