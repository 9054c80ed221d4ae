//! Profit with and without a hedge.

use alloy_primitives::Address;

use super::fleet::Fleet;
use super::leg::Leg;
use super::measures::HashDays;
use super::period::Period;
use crate::{Exchange, Market, Overflow, Price, Side, Usdc, Wide};

/// Production sold forward, and what it was sold for. Both are negative for a long.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Short {
    /// Sold or offered.
    pub size: HashDays,
    /// The part of `size` that is only offered, and locks nothing until it fills.
    pub resting: HashDays,
    /// Less the fees still to be paid.
    pub proceeds: Usdc,
}

impl Short {
    /// A wallet's position in one market, with its resting asks as if they had filled.
    pub(crate) fn held(exchange: &Exchange, wallet: Address, market: Market) -> Result<Self, Overflow> {
        let position = exchange.account(wallet).position(market);
        let asks = exchange.account(wallet).resting(market, Side::Sell);
        // Drift is in the entry value once it has been settled.
        let drift = if market == Market::Perps { exchange.account(wallet).pending_drift } else { Usdc::ZERO };
        Ok(Self {
            size: HashDays::of_quantity(market.venue(), asks.size.checked_sub(position.quantity)?)?,
            resting: HashDays::of_quantity(market.venue(), asks.size)?,
            proceeds: asks.value.checked_sub(position.entry_value)?.checked_add(drift)?,
        })
    }

    pub(crate) fn plus(self, other: Self) -> Result<Self, Overflow> {
        Ok(Self {
            size: self.size.checked_add(other.size)?,
            resting: self.resting.checked_add(other.resting)?,
            proceeds: self.proceeds.checked_add(other.proceeds)?,
        })
    }

    /// As much of it as fits in `most`, at the same price.
    pub(crate) fn at_most(self, most: HashDays) -> Result<Self, Overflow> {
        if self.size <= most {
            return Ok(self);
        }
        Ok(Self {
            size: most,
            resting: (Wide::of(self.resting) * most / self.size).get()?,
            proceeds: (Wide::of(self.proceeds) * most / self.size).get()?,
        })
    }

    pub(super) fn with_legs<'a>(self, legs: impl IntoIterator<Item = &'a Leg>) -> Result<Self, Overflow> {
        legs.into_iter().try_fold(self, |short, leg| {
            let venue = leg.order.market.venue();
            short.plus(Self {
                size: HashDays::of_quantity(venue, leg.order.quantity.negated())?,
                resting: HashDays::of_quantity(venue, leg.resting)?,
                proceeds: leg.proceeds()?,
            })
        })
    }

    /// The same proceeds, for `more` production.
    pub(crate) fn stretched(self, more: HashDays) -> Result<Self, Overflow> {
        Ok(Self { size: self.size.checked_add(more)?, ..self })
    }

    /// The average price locked in, after fees.
    pub fn price(self) -> Option<Price> {
        self.size.price_for(self.proceeds)
    }

    /// What it gains, or loses if negative, by settling at `hashprice`.
    pub fn gain_at(self, hashprice: Price) -> Result<Usdc, Overflow> {
        self.proceeds.checked_sub(self.size.value(hashprice)?)
    }
}

/// The period's profit if hashprice stays at one price and every leg settles at it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Scenario {
    /// From mining alone. A site that is switched off costs only its fixed costs.
    pub unhedged: Usdc,
    /// With the short's gain or loss.
    pub hedged: Usdc,
}

impl Scenario {
    /// For a fleet that holds `short` through `period`.
    pub fn at(hashprice: Price, fleet: &Fleet, period: Period, short: Short) -> Result<Self, Overflow> {
        let unhedged = fleet.output_at(period, hashprice)?.profit(hashprice)?;
        Ok(Self { unhedged, hedged: unhedged.checked_add(short.gain_at(hashprice)?)? })
    }
}
