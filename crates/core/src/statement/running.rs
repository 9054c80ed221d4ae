//! Positions, replayed with the contracts' arithmetic. The indexers' own PnL of a fill is an estimate, so it is not used.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Change, ChangeKind, Entry, EntryKind, Fact, Record};
use crate::compact::{CollectTree, sort_by_key};
use crate::{Market, Overflow, Position, Quantity, Usdc};

/// None is flat.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Positions(pub BTreeMap<Market, Held>);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Held {
    pub position: Position,
    /// Some of its history is missing, so its entry value means nothing until it is closed.
    pub is_cost_unknown: bool,
}

impl Positions {
    fn quantity(&self, market: Market) -> Quantity {
        self.0.get(&market).map_or(Quantity::ZERO, |held| held.position.quantity)
    }

    /// Whether `change` starts from the position that is held.
    pub(super) fn is_followed_by(&self, change: &Change) -> bool {
        change.before() == Some(self.quantity(change.market))
    }

    pub(super) fn apply(&mut self, record: &Record, change: &Change) -> Result<Entry, Overflow> {
        let Change { market, kind, price, quantity, after, fee } = *change;
        let before = change.before().ok_or(Overflow)?;
        let mut held = self.0.remove(&market).unwrap_or_default();
        if held.position.quantity != before {
            let position = Position { quantity: before, entry_value: market.venue().value(price, before)? };
            held = Held { position, is_cost_unknown: !before.is_zero() };
        }
        let pnl = held.position.fill(market.venue(), price, quantity)?;
        let replayed = (!held.is_cost_unknown || !quantity.opposes(before)).then_some(pnl);
        held.is_cost_unknown &= !after.opposes(before);
        if !after.is_zero() {
            self.0.insert(market, held);
        }

        let (kind, amount) = match kind {
            ChangeKind::TakerFill => (EntryKind::TakerFill, replayed),
            ChangeKind::MakerFill => (EntryKind::MakerFill, replayed),
            ChangeKind::Liquidation(pnl) => (EntryKind::Liquidation, Some(pnl)),
            ChangeKind::Settlement(pnl) => (EntryKind::Settlement, Some(pnl)),
        };
        let entry = Entry::of(record, kind, Usdc::ZERO).at(market);
        Ok(Entry { trade: Some((quantity, price)), amount, fee: fee.negated(), ..entry })
    }

    pub(super) fn drift(&mut self, gain: Usdc) -> Result<(), Overflow> {
        if let Some(Held { position, .. }) = self.0.get_mut(&Market::Perps) {
            position.entry_value = position.entry_value.checked_sub(gain)?;
        }
        Ok(())
    }

    /// One block's records in the order in which they happened.
    ///
    /// Liquidations and settlements have no log index. Each goes where the position is the one that it starts from.
    pub(super) fn in_order<'a>(&self, block: &'a [Record]) -> Vec<&'a Record> {
        let (mut logged, mut unplaced): (Vec<&Record>, Vec<&Record>) =
            block.iter().partition(|record| record.log.is_some());
        sort_by_key(&mut logged, |record| record.log);
        if unplaced.is_empty() {
            return logged;
        }
        let mut held: BTreeMap<_, _> =
            self.0.iter().map(|(market, held)| (*market, held.position.quantity)).collect_tree();
        let mut ordered = Vec::with_capacity(block.len());
        let mut logged = logged.into_iter().peekable();
        loop {
            let starts_here = |record: &&Record| match record.fact {
                Fact::Change(change) => change.before() == Some(held.get(&change.market).copied().unwrap_or_default()),
                _ => true,
            };
            let next = logged
                .next_if(starts_here)
                .or_else(|| unplaced.iter().position(starts_here).map(|at| unplaced.remove(at)))
                .or_else(|| logged.next())
                .or_else(|| unplaced.pop());
            let Some(record) = next else { return ordered };
            if let Fact::Change(change) = record.fact {
                held.insert(change.market, change.after);
            }
            ordered.push(record);
        }
    }
}
