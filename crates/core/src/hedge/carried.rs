//! What past rolls gained or lost, carried into the shorts that they opened.
//!
//! A roll pays its result into the balance and opens a short at that day's price. The hedge is the same hedge, though,
//! so its price is the new short's together with that result.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::B256;

use crate::compact::{CollectTree, sort_by_key};
use crate::{Account, Expiry, Market, Overflow, Quantity, Timestamp, Usdc, Wide};

/// What one transaction did to a wallet's position in one expiry. A flip from long to short, or back, is two of these.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PositionChange {
    /// The block that it was mined in.
    pub block: u64,
    /// The transaction's hash.
    pub transaction: B256,
    /// Of the position.
    pub expiry: Expiry,
    /// Negative is sold.
    pub quantity: Quantity,
    /// The position that it left.
    pub position_after: Quantity,
    /// The gain or loss on what it closed, before fees.
    pub realized: Usdc,
    /// The trading fee.
    pub fee: Usdc,
    /// False for a liquidation or a settlement, which is never part of a roll.
    pub is_trade: bool,
}

impl PositionChange {
    fn position_before(&self) -> Option<Quantity> {
        self.position_after.checked_sub(self.quantity).ok()
    }
}

/// The result of past rolls in each of a wallet's shorts, after their fees. The default is that of no rolls.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Carried {
    results: BTreeMap<Expiry, Option<Usdc>>,
    /// The expiries of shorts that were settled or liquidated, and so carry nothing on.
    ended: BTreeSet<Expiry>,
}

impl Carried {
    /// Follows `changes`, in any order, up to the positions of `account`. A short that they do not explain from its
    /// opening on, through every roll that led to it, has an unknown result.
    pub fn from_history(changes: &[PositionChange], account: &Account) -> Result<Self, Overflow> {
        let mut changes = changes.to_vec();
        sort_by_key(&mut changes, |change| (change.block, change.transaction, change.expiry));
        let mut replay = Replay::default();
        for block in changes.chunk_by(|a, b| a.block == b.block) {
            let mut transactions: Vec<_> = block.chunk_by(|a, b| a.transaction == b.transaction).collect();
            while let Some(transaction) = take_next(&mut transactions, |changes| replay.can_start(changes)) {
                replay.transact(transaction)?;
            }
        }
        let shorts = account.positions().filter(|(_, position)| position.quantity < Quantity::ZERO);
        let results = shorts.filter_map(|(market, position)| {
            let expiry = market.expiry()?;
            let replayed = replay.0.get(&expiry).filter(|held| held.position == position.quantity);
            Some((expiry, replayed.and_then(|held| held.carried)))
        });
        let ended = changes.iter().filter(|change| !change.is_trade && change.quantity > Quantity::ZERO);
        Ok(Self { results: results.collect_tree(), ended: ended.map(|change| change.expiry).collect() })
    }

    /// The latest expiry that has passed by `now` with the wallet short, whether or not it has been settled.
    pub fn last_expired(&self, now: Timestamp) -> Option<Expiry> {
        self.results.keys().chain(&self.ended).copied().filter(|expiry| expiry.has_passed(now)).max()
    }

    /// For the whole short in `market`. `None` if it is unknown.
    pub fn result_in(&self, market: Market) -> Option<Usdc> {
        market.expiry().and_then(|expiry| self.results.get(&expiry).copied()).unwrap_or(Some(Usdc::ZERO))
    }
}

#[derive(Debug, Clone, Copy, Default)]
struct Held {
    position: Quantity,
    /// `None` if part of the short's history is missing.
    carried: Option<Usdc>,
}

/// Shorts that one transaction closed or opened in one expiry, with what that brought in.
struct Lot {
    expiry: Expiry,
    contracts: i128,
    result: Option<Usdc>,
}

impl Lot {
    /// Takes some of its contracts away, and returns their share of the result.
    fn take(&mut self, contracts: i128) -> Result<Option<Usdc>, Overflow> {
        let share = self.result.map(|result| (Wide::of(result) * contracts / self.contracts).get::<Usdc>());
        let share = share.transpose()?;
        self.result = sum(self.result, share.map(Usdc::negated))?;
        self.contracts -= contracts;
        Ok(share)
    }
}

#[derive(Default)]
struct Replay(BTreeMap<Expiry, Held>);

impl Replay {
    fn continues(&self, change: &PositionChange) -> bool {
        change.position_before() == Some(self.0.get(&change.expiry).map_or(Quantity::ZERO, |held| held.position))
    }

    /// Changes have no place within their block, so their order is found from the positions that they start at.
    fn can_start(&self, transaction: &[PositionChange]) -> bool {
        let mut by_expiry = transaction.chunk_by(|a, b| a.expiry == b.expiry);
        by_expiry.all(|changes| changes.iter().any(|change| self.continues(change)))
    }

    fn transact(&mut self, transaction: &[PositionChange]) -> Result<(), Overflow> {
        let mut bought_back = Vec::new();
        let mut sold = Vec::new();
        for in_one_expiry in transaction.chunk_by(|a, b| a.expiry == b.expiry) {
            let mut changes = in_one_expiry.to_vec();
            while let Some(change) = take_next(&mut changes, |change| self.continues(change)) {
                let lot = self.apply(&change)?;
                let lots = if change.quantity > Quantity::ZERO { &mut bought_back } else { &mut sold };
                lots.extend(change.is_trade.then_some(lot));
            }
        }
        for from in &mut bought_back {
            for to in &mut sold {
                let contracts = from.contracts.min(to.contracts);
                if from.expiry < to.expiry && contracts > 0 {
                    let result = sum(from.take(contracts)?, to.take(contracts)?)?;
                    let held = self.0.entry(to.expiry).or_default();
                    held.carried = sum(held.carried, result)?;
                }
            }
        }
        Ok(())
    }

    /// Moves the position. Shorts that are closed take their share of what it carried with them.
    fn apply(&mut self, change: &PositionChange) -> Result<Lot, Overflow> {
        let short = |position: Quantity| position.get().saturating_neg().max(0);
        let before = short(change.position_after.checked_sub(change.quantity)?);
        let after = short(change.position_after);
        let expiry = change.expiry;
        let carried = match self.0.get(&expiry) {
            _ if before == 0 => Some(Usdc::ZERO),
            Some(held) if self.continues(change) => held.carried,
            _ => None,
        };
        let mut kept = Lot { expiry, contracts: before, result: carried };
        let mut result = Some(change.fee.negated());
        if after < before {
            result = sum(kept.take(before - after)?, Some(change.realized.checked_sub(change.fee)?))?;
        }
        self.0.insert(expiry, Held { position: change.position_after, carried: kept.result });
        Ok(Lot { expiry, contracts: (before - after).abs(), result })
    }
}

/// Unknown if either is.
fn sum(a: Option<Usdc>, b: Option<Usdc>) -> Result<Option<Usdc>, Overflow> {
    a.zip(b).map(|(a, b)| a.checked_add(b)).transpose()
}

/// Removes the first item that fits, or failing that the first of all.
fn take_next<T>(items: &mut Vec<T>, fits: impl Fn(&T) -> bool) -> Option<T> {
    let place = items.iter().position(fits).unwrap_or(0);
    (!items.is_empty()).then(|| items.remove(place))
}
