//! Keeping a hedge across a halving, by the planner's rule.

use super::backing::Sales;
use super::hedge::Hedge;
use super::layout::Leg;
use super::terms::{Terms, not_begun};
use crate::hedge::{Cover, Deferred, HashDays, Rate};
use crate::{Market, Overflow, Timestamp};

impl Leg {
    /// At which `market` hedges its days. The perpetual hedges only those that have not begun.
    pub(super) fn rate(&self, market: Market, cover: &Cover, terms: &Terms, now: Timestamp) -> Result<Rate, Overflow> {
        let days = if market == Market::Perps { not_begun(self.days, now) } else { self.days };
        cover.rate(market, self.expiry, days, |days| HashDays::of_contracts(terms.contracts_for(days, now)?))
    }
}

impl Hedge<'_> {
    pub(super) fn rate(&self, market: Market, leg: &Leg) -> Result<Rate, Overflow> {
        leg.rate(market, &self.cover, self.terms, self.exchange.now)
    }

    /// Once `sales` are made. An expiry sells its own days first, and the perpetual the last ones.
    pub(super) fn deferred(&self, sales: &Sales) -> Result<Deferred, Overflow> {
        let mut deferred = self.layout.deferred;
        for (&market, &size) in sales {
            let mut left = HashDays::of_quantity(market.venue(), size)?;
            let is_sold_here = |leg: &&Leg| market == Market::Perps || self.market_for(leg) == Some(market);
            let mut legs: Vec<_> = self.layout.legs.iter().filter(is_sold_here).collect();
            if market == Market::Perps {
                legs.reverse();
            }
            for leg in legs {
                deferred.add(market, self.rate(market, leg)?.draw(&mut left, leg.missing)?)?;
            }
        }
        Ok(deferred)
    }
}
