//! Posting a wallet's history, block by block.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::B256;
use serde::{Deserialize, Serialize};

use super::cash::without_deposits_taken_for_mints;
use super::matching::Transaction;
use super::parts::{Flows, add};
use super::running::Positions;
use super::{Cash, Entry, EntryKind, Fact, Place, Record, Terms};
use crate::{Market, Overflow, Timestamp, Usdc, Venue};

/// What has been posted so far. Its size follows the number of markets, not of records, so it fits in a cursor.
///
/// Post the venues' records from the opening of each position held at the period's start, and the vault's from the
/// period's start to a block whose balance is known.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Books {
    pub(super) positions: Positions,
    running_total: Usdc,
    unmatched: Unmatched,
    /// Nothing for the ledger's later pages, which need only the rest.
    pub(super) totals: Option<Totals>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Totals {
    pub opening: Positions,
    pub flows: BTreeMap<Market, Flows>,
    pub deposits: Usdc,
    pub withdrawals: Usdc,
    /// What the vault moved in the period, and after it.
    pub moved_within: Cash,
    pub moved_since: Cash,
    pub first_unexplained: Option<Timestamp>,
    /// Where a change in the period did not start from the position before it.
    pub broken: BTreeSet<Venue>,
}

/// What the vault moved in one second that no transaction's entries explain. A liquidated order has only a time, so
/// its fee and its liquidator's reward are matched here.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Unmatched {
    time: Timestamp,
    amount: Usdc,
    transaction: Option<B256>,
    liquidator_in: Option<Market>,
}

impl Books {
    /// Books that keep the period's totals.
    pub fn new() -> Self {
        Self { totals: Some(Totals::default()), ..Self::default() }
    }

    /// A copy that can go on with the ledger, and not make a statement.
    #[must_use]
    pub fn for_ledger(&self) -> Self {
        Self { positions: self.positions.clone(), totals: None, ..*self }
    }

    /// Posts all the records of one place, and returns the period's entries that they make.
    ///
    /// Places must come in order, and the last must be at or after the period's end, even if it has no records.
    pub fn post(&mut self, terms: &Terms, place: Place, block: &[Record]) -> Result<Vec<Entry>, Overflow> {
        let mut entries = Vec::new();
        if place.time > self.unmatched.time || place >= terms.end {
            entries.extend(std::mem::replace(&mut self.unmatched, Unmatched::at(place.time)).into_entry());
        }
        let block = without_deposits_taken_for_mints(block);
        if place >= terms.end {
            if let Some(totals) = &mut self.totals {
                block.iter().try_for_each(|record| totals.moved_since.count(record.fact))?;
            }
        } else if place.time >= terms.start {
            for transaction in self.read(&block)? {
                entries.extend(self.reconcile(terms, place, transaction)?);
            }
        } else {
            self.replay(&block)?;
        }
        entries.iter_mut().try_for_each(|entry| self.count(entry))?;
        Ok(entries)
    }

    /// Before the period only positions matter.
    fn replay(&mut self, block: &[Record]) -> Result<(), Overflow> {
        for record in self.positions.in_order(block) {
            match record.fact {
                Fact::Change(change) => drop(self.positions.apply(record, &change)?),
                Fact::Drift(gain) => self.positions.drift(gain)?,
                _ => {}
            }
        }
        if let Some(totals) = &mut self.totals {
            totals.opening.clone_from(&self.positions);
        }
        Ok(())
    }

    fn read(&mut self, block: &[Record]) -> Result<Vec<(Option<B256>, Transaction)>, Overflow> {
        let mut transactions: Vec<(Option<B256>, Transaction)> = Vec::new();
        for record in self.positions.in_order(block) {
            let entry = self.entry_of(record)?;
            if !transactions.iter().any(|(hash, _)| *hash == record.transaction) {
                transactions.push((record.transaction, Transaction::default()));
            }
            for (_, transaction) in transactions.iter_mut().filter(|(hash, _)| *hash == record.transaction) {
                transaction.entries.extend(entry);
                transaction.note(record.fact)?;
            }
        }
        Ok(transactions)
    }

    fn entry_of(&mut self, record: &Record) -> Result<Option<Entry>, Overflow> {
        if let Some(totals) = &mut self.totals {
            totals.moved_within.count(record.fact)?;
            if let Fact::Change(change) = record.fact {
                totals.broken.extend((!self.positions.is_followed_by(&change)).then_some(change.market.venue()));
            }
        }
        Ok(match record.fact {
            Fact::Change(change) => Some(self.positions.apply(record, &change)?),
            Fact::OrderLiquidated(market, fee) => Some(Entry {
                fee: fee.negated(),
                ..Entry::of(record, EntryKind::OrderLiquidation, Usdc::ZERO).at(market)
            }),
            Fact::Funding(amount) => Some(Entry::of(record, EntryKind::Funding, amount).at(Market::Perps)),
            Fact::Transfer(amount) if amount < Usdc::ZERO => Some(Entry::of(record, EntryKind::Withdrawal, amount)),
            Fact::Transfer(amount) => Some(Entry::of(record, EntryKind::Deposit, amount)),
            Fact::Drift(gain) => self.positions.drift(gain).map(|()| None)?,
            Fact::Liquidator(market) => {
                self.unmatched.liquidator_in = Some(market);
                None
            }
            Fact::Payment(_) | Fact::Minted(_) | Fact::Debt(_) | Fact::Shortfall(_) => None,
        })
    }

    fn reconcile(
        &mut self,
        terms: &Terms,
        place: Place,
        (hash, mut transaction): (Option<B256>, Transaction),
    ) -> Result<Vec<Entry>, Overflow> {
        if !terms.has_vault_at(place) {
            return Ok(transaction.entries);
        }
        let excess = match hash {
            Some(_) => transaction.reconcile(terms, self.unmatched.liquidator_in.is_some())?,
            None => transaction.excess()?,
        };
        if !excess.is_zero() {
            add(&mut self.unmatched.amount, excess)?;
            self.unmatched.transaction = hash.filter(|_| !self.unmatched.amount.is_zero());
        }
        Ok(transaction.entries)
    }

    fn count(&mut self, entry: &mut Entry) -> Result<(), Overflow> {
        let amount = entry.amount.unwrap_or_default();
        add(&mut self.running_total, amount.checked_add(entry.fee)?)?;
        entry.running_total = self.running_total;
        let Some(totals) = &mut self.totals else { return Ok(()) };
        match (entry.kind, entry.market) {
            (_, Some(market)) => totals.flows.entry(market).or_default().count(entry),
            (EntryKind::Deposit, _) => add(&mut totals.deposits, amount),
            (EntryKind::Withdrawal, _) => add(&mut totals.withdrawals, amount),
            _ => {
                totals.first_unexplained.get_or_insert(entry.time);
                Ok(())
            }
        }
    }

    /// When the vault first moved money in the period for a reason that no venue gave.
    pub fn first_unexplained(&self) -> Option<Timestamp> {
        self.totals.as_ref()?.first_unexplained
    }

    /// Whether rows of this venue are missing: a position jumped, or its cost at the period's start is not known.
    pub fn lacks_history_of(&self, venue: Venue) -> bool {
        self.totals.as_ref().is_some_and(|totals| {
            let mut opening = totals.opening.0.iter();
            totals.broken.contains(&venue)
                || opening.any(|(market, held)| market.venue() == venue && held.is_cost_unknown)
        })
    }
}

impl Unmatched {
    fn at(time: Timestamp) -> Self {
        Self { time, ..Self::default() }
    }

    fn into_entry(self) -> Option<Entry> {
        let entry = |kind| Entry::new(self.time, self.transaction, kind, self.amount);
        match self.liquidator_in {
            _ if self.amount.is_zero() => None,
            Some(market) if self.amount > Usdc::ZERO => Some(entry(EntryKind::LiquidatorReward).at(market)),
            _ => Some(entry(EntryKind::Unexplained)),
        }
    }
}
