//! The perpetual's growth as its mark falls for a halving.

use super::record::Trade;
use super::terms::Terms;
use crate::hedge::{Cover, HALF, Halving, HashDays, Ratio};
use crate::{DAY, Market, Overflow, Quantity, Timestamp, Wide};

/// The perpetual's mark has not begun to fall this long before a halving.
const SECONDS_BEFORE: u64 = 10 * DAY;
/// A past halving is dated from the blocks mined since, which says less with every week.
const SECONDS_AFTER: u64 = 30 * DAY;

/// What the perpetual must hold around a halving, to go on hedging the days that it had been sold for.
#[derive(Debug, Clone, Copy)]
pub(super) struct Regrown {
    pub contracts: HashDays,
    /// By how much those fall for each contract that is bought back now.
    pub for_each: Ratio,
}

impl Regrown {
    /// `None` unless a halving is near, or has just been.
    pub fn of(cover: &Cover, terms: &Terms, trades: &[Trade], now: Timestamp) -> Result<Option<Self>, Overflow> {
        let Some(next) = cover.halving_at.map(Timestamp::get) else { return Ok(None) };
        let last = next.saturating_sub(Halving::INTERVAL_SECONDS);
        let is_ahead = now.get().saturating_add(SECONDS_BEFORE) >= next;
        if !is_ahead && now.get() > last.saturating_add(SECONDS_AFTER) {
            return Ok(None);
        }
        let (at, share) = if is_ahead { (next, cover.share(Market::Perps)) } else { (last, Ratio::WHOLE) };
        let growth = Ratio::between(share, HALF)?;
        let (mut before, mut since) = (Wide::ZERO, Wide::ZERO);
        for trade in trades.iter().filter(|trade| trade.market == Market::Perps) {
            // A sale near the halving may be regrowth itself, so it adds nothing.
            if trade.quantity > Quantity::ZERO || trade.time.get().saturating_add(SECONDS_BEFORE) < at {
                let sum = if is_ahead || trade.time.get() < at { &mut before } else { &mut since };
                *sum = *sum - HashDays::of_quantity(trade.market.venue(), trade.quantity)?;
            }
        }
        // The perpetual hedges the last days first. What it holds beyond those after the halving does not grow.
        let later_days = HashDays::of_contracts(terms.contracts_for(terms.period.after(Timestamp::new(at)), now)?)?;
        let for_earlier_days: HashDays = (before - HALF.of(later_days)).positive_part().get()?;
        let contracts = (growth.of(before - for_earlier_days) + for_earlier_days + since).positive_part().get()?;
        let is_growing = is_ahead && for_earlier_days == HashDays::ZERO;
        Ok(Some(Self { contracts, for_each: if is_growing { growth } else { Ratio::WHOLE } }))
    }
}
