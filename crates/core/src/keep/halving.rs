//! What a halving will take from a kept hedge, by the planner's rule.

use super::backing::Sales;
use super::hedge::Hedge;
use super::layout::{Leg, Move};
use super::terms::not_begun;
use crate::hedge::{Halving, HashDays, Tranche, apportion};
use crate::{Expiry, Market, Overflow, Revert, Timestamp, Usdc, Wide};

impl Hedge<'_> {
    /// The same hedge with a halving ahead, which its locked price, its collateral and its rolls then allow for.
    #[must_use]
    pub fn facing(self, halving: Option<Halving>) -> Self {
        Self { halving, ..self }
    }

    /// What rolls and the perpetual have yet to give back for the halving, at today's hashprice, once `sales` are made.
    pub(super) fn halving_cost(&self, sales: &Sales) -> Result<Usdc, Revert> {
        let index = self.exchange.index()?;
        // The newest oracle lowers the perpetual's mark ahead of time, and shorts pay that part as it falls.
        let paid = (Wide::of(index) - self.exchange.mark(Market::Perps)?.high).positive_part();
        let mut cost = Wide::ZERO;
        for tranche in self.tranches(sales)? {
            let paid = if tranche.market == Market::Perps { paid } else { Wide::ZERO };
            let step = (Wide::of(tranche.halving_step(self.halving, index)?) - paid).positive_part();
            cost = cost + step * tranche.contracts;
        }
        Ok(cost.get()?)
    }

    /// What a contract gives up for the halving when it is rolled across it.
    pub(super) fn halving_step(&self, due: Move) -> Result<Usdc, Revert> {
        let moved = Tranche { market: Market::Futures(due.from), contracts: 1, ends: Timestamp::new(due.to.get()) };
        Ok(moved.halving_step(self.halving, self.exchange.index()?)?)
    }

    /// The shorts and `sales` that stand in for a later expiry.
    fn tranches(&self, sales: &Sales) -> Result<Vec<Tranche>, Overflow> {
        let legs = &self.layout.legs;
        let stacks = self.layout.stacks.iter().map(|stack| (Market::Futures(stack.held_in), stack.leg, stack.size));
        let mut parts: Vec<_> = stacks.collect();
        parts.extend(legs.iter().map(|leg| (Market::Perps, *leg, leg.in_perpetual)));
        if let Some(unlisted) = legs.iter().find(|leg| leg.expiry.is_none())
            && let Some(market) = self.market_for(unlisted)
        {
            let sale = HashDays::of_quantity(market.venue(), sales.get(&market).copied().unwrap_or_default())?;
            let own_days = legs.iter().find(|leg| leg.expiry.map(Market::Futures) == Some(market));
            let beyond = sale.checked_sub(own_days.map(|leg| leg.missing).unwrap_or_default())?;
            parts.push((market, *unlisted, beyond.min(unlisted.missing)));
        }
        let mut tranches = Vec::new();
        for (market, leg, size) in parts.into_iter().filter(|(.., size)| size.floor() > 0) {
            tranches.extend(self.spread(market, &leg, size.floor())?);
        }
        Ok(tranches)
    }

    /// Shares out contracts that are held for `leg` among the expiries that its days belong to, listed or not.
    fn spread(&self, market: Market, leg: &Leg, contracts: i128) -> Result<Vec<Tranche>, Overflow> {
        let now = self.exchange.now;
        let last_listed = self.exchange.expiries().pop().unwrap_or(Expiry::new(leg.days.start.get()));
        let months = leg.expiry.map_or_else(|| leg.days.by_later_expiry(last_listed), |it| vec![(it, leg.days)]);
        let wanted = months.iter().map(|(_, days)| self.terms.contracts_for(*days, now));
        let wanted = wanted.collect::<Result<Vec<_>, _>>()?;
        let shares = apportion(contracts, wanted.iter().map(|wanted| *wanted.max(&1)))?;
        let tranches = months.into_iter().zip(shares).map(|((expiry, days), contracts)| {
            let ends =
                if market == Market::Perps { not_begun(days, now).middle() } else { Timestamp::new(expiry.get()) };
            Tranche { market, contracts, ends }
        });
        Ok(tranches.collect())
    }
}
