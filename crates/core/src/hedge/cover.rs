//! How many contracts hedge a day that comes after a halving.
//!
//! Such a day earns about half of today's hashprice, so it gains or loses half as much when hashprice moves. A market
//! that still trades at today's level therefore hedges it with half a contract.

use super::measures::{HashDays, Ratio};
use super::period::Period;
use crate::{Exchange, Expiry, Market, Overflow, Revert, Schedule, Timestamp, Usdc, WAD, Wide};

/// Fees are not halved, but their share changes by the hour, and a size that followed it would be traded back and forth.
pub(crate) const HALF: Ratio = Ratio::percent(50);
/// Rounding to the tick keeps a halved mark from being exactly half.
const NEARLY_WHOLE: Ratio = Ratio::new(999_000);

/// Which markets have yet to fall for the next halving.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cover {
    pub halving_at: Option<Timestamp>,
    perpetual: Ratio,
    last_listed: Option<Expiry>,
}

impl Cover {
    pub fn new(exchange: &Exchange, halving_at: Option<Timestamp>) -> Result<Self, Overflow> {
        // The newest oracle lowers the perpetual's mark over the days before a halving.
        let lowered = exchange.oracle.marks.get(&Market::Perps).zip(exchange.oracle.last_index().ok());
        let share = lowered.map_or(Ok(HALF), |(mark, index)| Ratio::between(HALF.of(index), mark.high))?;
        let perpetual = if share >= NEARLY_WHOLE { Ratio::WHOLE } else { share.max(HALF) };
        Ok(Self { halving_at, perpetual, last_listed: exchange.expiries().pop() })
    }

    /// The part of a contract in `market` that hedges one PH/s-day after the halving.
    pub fn share(&self, market: Market) -> Ratio {
        match (self.halving_at, market) {
            (Some(_), Market::Perps) => self.perpetual,
            (Some(at), Market::Futures(expiry)) if expiry.get() < at.get() => HALF,
            _ => Ratio::WHOLE,
        }
    }

    /// The contracts that a roll sells for each one that it buys back.
    pub fn sold_for_each(&self, from: Expiry, to: Expiry) -> i128 {
        if self.share(Market::Futures(from)) < self.share(Market::Futures(to)) { 2 } else { 1 }
    }

    /// Those of the `days` of `expiry`, or of no listed one, that `market` hedges at its [share](Self::share).
    ///
    /// A stack goes by the expiry that it will be rolled into, since that one reading will stand for all of its days.
    pub fn halved(&self, market: Market, expiry: Option<Expiry>, days: Period) -> Period {
        let none = days.skip(days.days);
        let Some(at) = self.halving_at.filter(|_| self.share(market) < Ratio::WHOLE) else { return none };
        match (market, expiry, self.last_listed) {
            (Market::Futures(_), Some(expiry), _) if expiry.get() < at.get() => none,
            (Market::Futures(_), None, Some(last)) if last.get() < at.get() => {
                let months = (at.get() - last.get() - 1) / Schedule::INTERVAL_SECONDS;
                days.past_reach_of(Expiry::new(last.get() + months * Schedule::INTERVAL_SECONDS))
            }
            (Market::Futures(_), ..) => days,
            (Market::Perps, ..) => days.after(at),
        }
    }

    /// At which `market` hedges those days, of which `mined` gives the production.
    pub fn rate(
        &self,
        market: Market,
        expiry: Option<Expiry>,
        days: Period,
        mined: impl Fn(Period) -> Result<HashDays, Overflow>,
    ) -> Result<Rate, Overflow> {
        let halved = self.halved(market, expiry, days);
        if halved.days == 0 {
            return Ok(Rate::ONE);
        }
        let (production, halved) = (mined(days)?, mined(halved)?);
        let contracts: HashDays = (self.share(market).of(halved) + production - halved).get()?;
        Ok(if contracts > HashDays::ZERO { Rate { contracts, production } } else { Rate::ONE })
    }
}

/// So many contracts for so much production: from one for two, to one for one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Rate {
    contracts: HashDays,
    production: HashDays,
}

impl Rate {
    pub const ONE: Self = Self { contracts: HashDays::new(1), production: HashDays::new(1) };

    pub fn of_share(share: Ratio) -> Self {
        Self { contracts: HashDays::new(share.get()), production: HashDays::new(Ratio::WHOLE.get()) }
    }

    pub fn contracts_for(self, production: HashDays) -> Result<HashDays, Overflow> {
        (Wide::of(production) * self.contracts / self.production).get()
    }

    pub fn production_of(self, contracts: HashDays) -> Result<HashDays, Overflow> {
        (Wide::of(contracts) * self.production / self.contracts).get()
    }

    /// Rounded down, so that no sale is more than its days need.
    pub fn whole_contracts_for(self, days: i128) -> i128 {
        (Wide::of(days) * self.contracts / self.production).get().unwrap_or(days)
    }

    /// Rounded up, so that what is left of a month never calls for another contract.
    pub fn whole_days_of(self, contracts: i128) -> i128 {
        (Wide::of(contracts) * self.production).div_ceil(self.contracts).get().unwrap_or(contracts)
    }

    /// Takes from `held` the contracts that hedge up to `wanted`, and returns them with what they hedge.
    pub fn draw(self, held: &mut HashDays, wanted: HashDays) -> Result<Drawn, Overflow> {
        let needed = self.contracts_for(wanted)?;
        let contracts = needed.min(*held);
        *held = held.checked_sub(contracts)?;
        Ok(Drawn { contracts, production: if contracts == needed { wanted } else { self.production_of(contracts)? } })
    }
}

/// Contracts, and the production that they hedge.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Drawn {
    pub contracts: HashDays,
    pub production: HashDays,
}

/// How much more production is hedged than contracts are held. A roll, or the perpetual's regrowth, will sell these.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Deferred {
    pub in_futures: HashDays,
    in_perpetual: HashDays,
}

impl Deferred {
    pub fn add(&mut self, market: Market, drawn: Drawn) -> Result<(), Overflow> {
        let sum = if market == Market::Perps { &mut self.in_perpetual } else { &mut self.in_futures };
        *sum = (Wide::of(*sum) + drawn.production - drawn.contracts).get()?;
        Ok(())
    }

    pub fn total(&self) -> Result<HashDays, Overflow> {
        self.in_futures.checked_add(self.in_perpetual)
    }

    /// What the account can be down by until the index itself halves, where the marks follow the index: the rolled
    /// stack is marked and margined at twice its price, and the perpetual pays the step as funding before it gains it.
    pub fn reserve(&self, exchange: &Exchange) -> Result<Usdc, Revert> {
        let margin = Wide::of(self.in_futures) * exchange.shocks.maintenance / WAD;
        let size: HashDays = (HALF.of(self.in_perpetual) + self.in_futures + margin).get()?;
        Ok(size.value(exchange.index()?)?)
    }
}
