//! A kept hedge's plan against its outcome.

use super::hedge::{Allowance, Hedge};
use super::layout::{Leg, Move};
use crate::hedge::{Collateral, HashDays, Short};
use crate::{Market, Price, Revert, Usdc, Wide};

/// Where a hedge stands. Sizes are in PH/s-days, which are contracts.
#[derive(Debug, Clone)]
pub struct Standing {
    /// For the whole period, or as far as the horizon reaches.
    pub target: HashDays,
    /// Settled or bought back as its production was mined.
    pub delivered: HashDays,
    /// Still short.
    pub open: HashDays,
    /// How much more production those hedge, since days after a halving need only half a contract.
    pub deferred: HashDays,
    /// The part of `open` that is stacked for the days that no listed expiry reaches.
    pub unlisted_stack: HashDays,
    /// Still to be sold.
    pub missing: HashDays,
    /// Short beyond the production that is left.
    pub excess: HashDays,
    /// What all that was sold has fixed on average, settled legs included, after rolls, fees, funding and a halving.
    pub locked_price: Option<Price>,
    /// Paid into the balance so far, after costs.
    pub realized: Usdc,
    /// What the open shorts have gained or lost at the mark.
    pub unrealized: Usdc,
    /// What the account should hold for its present shorts and offers.
    pub advised: Usdc,
    /// What the account should hold once all that is missing is sold.
    pub collateral: Collateral,
    /// By expiry.
    pub legs: Vec<Leg>,
    /// The rolls that are due.
    pub moves: Vec<Move>,
}

impl Hedge<'_> {
    /// It needs no more of the books than their best prices.
    pub fn standing(&self, allowance: &Allowance) -> Result<Standing, Revert> {
        let missing = self.missing()?;
        let mut open = Wide::ZERO;
        let mut unrealized = Wide::ZERO;
        for (&market, position) in self.record.positions.iter().filter(|(_, held)| !held.quantity.is_zero()) {
            open = open + self.record.short_in(market)?;
            let mark = self.exchange.position_mark(market, position.quantity.side())?;
            unrealized = unrealized + position.pnl_at(market.venue(), mark)?;
        }
        let offered = self.orders.iter().map(|order| (order.market, order.quantity.abs())).collect();
        let to_sell = missing.iter().map(|(market, size)| HashDays::of_quantity(market.venue(), *size));
        let target = HashDays::of_contracts(self.terms.target_by(self.exchange.now)?)?;
        let (regrowth, deferred) = (self.layout.regrowth, self.layout.deferred.total()?);
        let proceeds = regrowth.value(self.exchange.mark(Market::Perps)?.high)?;
        let to_come = Short { size: regrowth, proceeds, ..Short::default() }.stretched(deferred)?;
        let mut locked = self.record.locked(target, to_come)?;
        let funding = self.funding_owed()?;
        locked.proceeds = (Wide::of(locked.proceeds) + self.terms.carried - funding).get()?;
        let drift = self.drift_in_entry();
        Ok(Standing {
            target,
            delivered: self.record.all_delivered()?,
            open: open.get()?,
            deferred,
            unlisted_stack: self.layout.unlisted_stack,
            missing: (to_sell.map(|size| size.map(Wide::of)).sum::<Result<Wide, _>>()? + regrowth).get()?,
            excess: self.layout.excess.values().copied().map(Wide::of).sum::<Wide>().get()?,
            locked_price: locked.price(),
            realized: (drift + self.record.realized).get()?,
            unrealized: (unrealized - funding - drift).get()?,
            advised: self.collateral(&offered, allowance)?.advised,
            collateral: self.collateral(&missing, allowance)?,
            legs: self.layout.legs.clone(),
            moves: self.layout.moves.clone(),
        })
    }

    /// Settled drift is recorded as a cost, but the contract puts it in the entry value, so it is paid only as the short
    /// is bought back. That part can be told only while the wallet's position is all the hedge's.
    fn drift_in_entry(&self) -> Wide {
        let whole = self.exchange.account(self.wallet).position(Market::Perps);
        let own = self.record.positions.get(&Market::Perps).filter(|own| own.quantity == whole.quantity);
        own.map_or(Wide::ZERO, |own| Wide::of(whole.entry_value) - own.entry_value)
    }

    /// The hedge's share of the funding, and of the drift ahead of a halving, that the wallet has run up and not yet paid.
    fn funding_owed(&self) -> Result<Usdc, Revert> {
        let whole = self.exchange.account(self.wallet).position(Market::Perps).quantity;
        let own = self.record.positions.get(&Market::Perps).map(|held| held.quantity).unwrap_or_default();
        if whole.get() >= 0 {
            return Ok(Usdc::ZERO);
        }
        let drift = self.exchange.account(self.wallet).pending_drift;
        Ok(((Wide::of(self.exchange.pending_funding(self.wallet)?) - drift) * own.max(whole) / whole).get()?)
    }
}
