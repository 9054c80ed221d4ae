//! What no view answers: liquidation prices, and the edges of what an account can do.

use alloy_primitives::Address;

use super::Exchange;
use crate::search::{Trial, last_with_slack};
use crate::{Fees, Market, Overflow, Price, Quantity, Revert, Side, Usdc};

/// The nearest index on each side at which the account can be liquidated, or `None` if there is none.
///
/// A long has both, since its margin grows with the price and its gain is not credited. For an account that can be
/// liquidated already, both are the present index.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct LiquidationPrices {
    /// At or under the present index.
    pub below: Option<Price>,
    /// At or over the present index.
    pub above: Option<Price>,
}

impl LiquidationPrices {
    /// How far the nearer price is from `index`, in basis points.
    pub fn distance_bps(&self, index: Price) -> Result<Option<u64>, Overflow> {
        let distance = |price: Option<Price>| price.map(|price| price.bps_above(index)).transpose();
        Ok([distance(self.below)?, distance(self.above)?].into_iter().flatten().map(i64::unsigned_abs).min())
    }
}

impl Exchange {
    /// This exchange with a fresh oracle at `index`, and every mark moved in proportion.
    pub fn at_index(&self, index: Price) -> Result<Self, Revert> {
        Ok(Self { oracle: self.oracle.moved_to(index, self.now)?, ..self.clone() })
    }

    /// The most that can be withdrawn now. Exactly this much succeeds.
    pub fn withdrawable(&self, wallet: Address) -> Result<Usdc, Revert> {
        if self.vault.halted {
            return Err(Revert::Halted);
        }
        Ok(self.account(wallet).balance.checked_sub(self.margins(wallet)?.initial)?.max(Usdc::ZERO))
    }

    /// The index prices at which the wallet becomes liquidatable, to the tick, if nothing else changes.
    pub fn liquidation_prices(&self, wallet: Address) -> Result<LiquidationPrices, Revert> {
        let index = self.index()?;
        let balance = self.account(wallet).balance;
        if !self.is_healthy(wallet)? {
            return Ok(LiquidationPrices { below: Some(index), above: Some(index) });
        }
        let tick = i128::from(Price::TICK.get());
        let mut moved = self.clone();
        let mut health_at = |ticks: i128| -> Result<Trial, Revert> {
            moved.oracle = self.oracle.moved_to(Price::try_from(ticks * tick)?, self.now)?;
            let slack = balance.checked_sub(moved.margins(wallet)?.maintenance)?.get();
            Ok(Trial { passes: slack >= 0, slack: Some(slack) })
        };
        // Maintenance margin is convex in the price, so the healthy prices form one interval.
        let mut first_unhealthy = |end: Price| -> Result<Option<Price>, Revert> {
            let start = i128::from(index.get()) / tick;
            let end = i128::from(end.get()) / tick;
            let at_end = health_at(end)?;
            if at_end.passes {
                return Ok(None);
            }
            let known = at_end.slack.map(|slack| (end, slack));
            let edge = last_with_slack(start, end, known, &mut health_at)? + (end - start).signum();
            Ok(Some(Price::try_from(edge * tick)?))
        };
        Ok(LiquidationPrices { below: first_unhealthy(Price::TICK)?, above: first_unhealthy(Price::MAX)? })
    }

    /// [`Price::reference`] for one of these books.
    pub fn reference_price(&self, market: Market, side: Side) -> Option<Price> {
        let book = self.book(market);
        Price::reference(side, book.best(Side::Buy), book.best(Side::Sell))
    }

    /// Supposes that the wallet took `quantity` at `price`: no book and no margin check, but the taker's fee.
    pub fn assume_fill(
        &mut self,
        wallet: Address,
        market: Market,
        price: Price,
        quantity: Quantity,
    ) -> Result<(), Revert> {
        let mut execution = self.begin(wallet);
        let venue = market.venue();
        if market == Market::Perps {
            execution.checkpoint_funding()?;
            execution.settle_funding(wallet)?;
        }
        execution.fill(wallet, market, price, quantity)?;
        let fee = Fees::portion(venue.value(price, quantity.abs())?, self.fees(venue).taker_bps)?;
        execution.settle_fee(venue, wallet, fee)?;
        *self = execution.after;
        Ok(())
    }
}
