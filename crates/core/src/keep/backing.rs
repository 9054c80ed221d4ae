//! The collateral that a kept hedge should have, by the planner's rule.

use std::collections::BTreeMap;

use super::hedge::{Allowance, Hedge};
use super::terms::not_begun;
use crate::hedge::{Collateral, HashDays, Ratio, collateral_for, history};
use crate::search::last_passing;
use crate::{BPS, Intent, Market, Overflow, Quantity, Revert, Side, TimeInForce, Timestamp, Usdc, Wide};

/// A top-up goes this far past the advised level, so that not every tick calls for another.
const HEADROOM: Ratio = Ratio::percent(5);

/// Unsigned sizes to sell.
pub(super) type Sales = BTreeMap<Market, Quantity>;

impl Hedge<'_> {
    /// For the whole account, once `sales` are made. It holds accrued funding, and what rolls and a halving cost.
    pub(super) fn collateral(&self, sales: &Sales, allowance: &Allowance) -> Result<Collateral, Revert> {
        let mut orders = Vec::new();
        for (&market, size) in sales.iter().filter(|(_, size)| !size.is_zero()) {
            let price = self.quote(market, Side::Sell, allowance)?.limit;
            orders.push(Intent { market, price, quantity: size.negated(), time_in_force: TimeInForce::Gtc });
        }
        let mut trading = self.cleared.clone();
        trading.vault.halted = false;
        let rise = self.rise()?.max(allowance.least_rise);
        let reserve = self.deferred(sales)?.reserve(self.exchange)?;
        collateral_for(&trading, self.wallet, &orders, rise)?.with_reserve((rise.of(reserve) + reserve).get()?)
    }

    /// What to deposit now towards `advised`, which may be less than it lacks, or nothing.
    pub(super) fn top_up(&self, advised: Usdc, allowance: &Allowance) -> Result<Usdc, Overflow> {
        let balance = self.balance();
        if balance >= advised {
            return Ok(Usdc::ZERO);
        }
        let level = (HEADROOM.of(advised) + advised).get::<Usdc>()?.min(self.terms.budget);
        let amount = level.checked_sub(balance)?.min(allowance.deposit).max(Usdc::ZERO);
        (Wide::of(amount) / Usdc::DOLLAR * Usdc::DOLLAR).get()
    }

    /// `sales` cut in proportion until the present balance backs them.
    pub(super) fn affordable(&self, sales: &Sales, allowance: &Allowance) -> Result<Sales, Revert> {
        let share = |bps: i128| {
            let part = |(market, size): (&Market, &Quantity)| {
                let one = market.venue().one_contract();
                Ok((*market, (Wide::of(*size) * bps / BPS / one * one).get()?))
            };
            sales.iter().map(part).collect::<Result<Sales, Overflow>>()
        };
        let is_backed = |bps| Ok::<_, Revert>(self.collateral(&share(bps)?, allowance)?.advised <= self.balance());
        Ok(share(if is_backed(0)? { last_passing(0, BPS, is_backed)? } else { 0 })?)
    }

    pub(super) fn balance(&self) -> Usdc {
        self.exchange.account(self.wallet).balance
    }

    /// Each leg counts until its own expiry, wherever it sits now, and the perpetual until its days are mined.
    fn rise(&self) -> Result<Ratio, Overflow> {
        let now = self.exchange.now;
        let mut parts = Vec::new();
        for leg in &self.layout.legs {
            let midway = not_begun(leg.days, now).middle();
            let ends = leg.expiry.map_or(midway, |expiry| Timestamp::new(expiry.get()));
            let in_futures: HashDays = (Wide::of(leg.own) + leg.stacked + leg.missing).get()?;
            let own_market = self.market_for(leg).unwrap_or(Market::Perps);
            for (market, size, ends) in [(own_market, in_futures, ends), (Market::Perps, leg.in_perpetual, midway)] {
                let size = self.rate(market, leg)?.contracts_for(size)?;
                parts.push(history::Held { contracts: size.ceil(), seconds: ends.seconds_since(now) });
            }
        }
        parts.retain(|part| part.contracts > 0 && part.seconds > 0);
        self.terms.rise.map_or_else(|| history::rise_to_survive(&parts), Ok)
    }
}
