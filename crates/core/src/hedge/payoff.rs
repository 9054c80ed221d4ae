//! Profit with and without a hedge.

use alloy_primitives::Address;

use super::leg::Leg;
use super::measures::HashDays;
use crate::{Exchange, Market, Overflow, Price, Side, Usdc, Wide};

/// Production sold forward, and what it was sold for. Both are negative for a long.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Short {
    pub size: HashDays,
    /// The part of `size` that is only offered, and locks nothing until it fills.
    pub resting: HashDays,
    /// Less the fees still to be paid.
    pub proceeds: Usdc,
}

impl Short {
    /// A wallet's position in one market, with its resting asks as if they had filled.
    pub(super) fn held(exchange: &Exchange, wallet: Address, market: Market) -> Result<Self, Overflow> {
        let account = exchange.account(wallet);
        let (position, asks) = (account.position(market), account.resting(market, Side::Sell));
        let size = HashDays::of_quantity(market.venue(), asks.size.checked_sub(position.quantity)?)?;
        let resting = HashDays::of_quantity(market.venue(), asks.size)?;
        Ok(Self { size, resting, proceeds: asks.value.checked_sub(position.entry_value)? })
    }

    pub(super) fn plus(self, other: Self) -> Result<Self, Overflow> {
        let (size, resting) = (self.size.checked_add(other.size)?, self.resting.checked_add(other.resting)?);
        Ok(Self { size, resting, proceeds: self.proceeds.checked_add(other.proceeds)? })
    }

    /// As much of it as fits in `most`, at the same price.
    pub(super) fn at_most(self, most: HashDays) -> Result<Self, Overflow> {
        if self.size <= most {
            return Ok(self);
        }
        let part = |whole: i128| Wide::of(whole) * most.0 / self.size.0;
        Ok(Self {
            size: most,
            resting: HashDays(part(self.resting.0).get()?),
            proceeds: part(self.proceeds.get()).get()?,
        })
    }

    pub(super) fn with_legs(self, legs: &[Leg]) -> Result<Self, Overflow> {
        legs.iter().try_fold(self, |short, leg| {
            let size = HashDays::of_contracts(leg.contracts)?;
            let resting = HashDays::of_quantity(leg.order.market.venue(), leg.resting)?;
            short.plus(Self { size, resting, proceeds: leg.proceeds.checked_sub(leg.fee)? })
        })
    }

    /// The average price locked in, after fees.
    pub fn price(self) -> Option<Price> {
        self.size.price_for(self.proceeds)
    }
}

/// The period's profit if hashprice averages one price and every leg settles at it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Scenario {
    pub unhedged: Usdc,
    pub hedged: Usdc,
}

impl Scenario {
    pub fn at(hashprice: Price, exposure: HashDays, costs: Usdc, short: Short) -> Result<Self, Overflow> {
        let unhedged = exposure.value(hashprice)?.checked_sub(costs)?;
        let hedged = (Wide::of(unhedged) + short.proceeds - short.size.value(hashprice)?).get()?;
        Ok(Self { unhedged, hedged })
    }
}
