//! The miner's units. Each is an integer count of millionths.

use std::fmt;

use crate::{Overflow, Price, Quantity, Timestamp, Usdc, Venue, Wide, decimal};

pub(super) const MILLION: i128 = 1_000_000;
pub(super) const DAY: u64 = 86_400;

/// Millionths of a PH/s.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hashrate(pub i128);

/// Millionths of a joule per terahash.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Efficiency(pub i128);

/// Millionths of a PH/s-day, which is one contract.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct HashDays(pub i128);

/// Millionths of the whole.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ratio(pub i128);

impl HashDays {
    pub const ZERO: Self = Self(0);

    pub fn of_contracts(contracts: i128) -> Result<Self, Overflow> {
        Self::of_quantity(Venue::Futures, Quantity::new(contracts))
    }

    pub fn of_quantity(venue: Venue, quantity: Quantity) -> Result<Self, Overflow> {
        (Wide::of(quantity) * MILLION / venue.one_contract()).get().map(Self)
    }

    pub fn checked_add(self, other: Self) -> Result<Self, Overflow> {
        self.0.checked_add(other.0).map(Self).ok_or(Overflow)
    }

    /// Whole contracts, rounded down.
    pub fn floor(self) -> i128 {
        self.0.div_euclid(MILLION)
    }

    /// Whole contracts, rounded up.
    pub fn ceil(self) -> i128 {
        self.floor() + i128::from(self.0 % MILLION != 0)
    }

    pub fn value(self, price: Price) -> Result<Usdc, Overflow> {
        (Wide::of(self.0) * price / MILLION).get()
    }

    /// The price at which this much is worth `value`, if both are positive.
    pub fn price_for(self, value: Usdc) -> Option<Price> {
        (Wide::of(value) * MILLION / self.0).get().ok().filter(|_| self.0 > 0 && value.get() > 0)
    }
}

impl Ratio {
    pub const ZERO: Self = Self(0);
    pub const WHOLE: Self = Self(MILLION);

    pub const fn percent(percent: i32) -> Self {
        Self(percent as i128 * MILLION / 100)
    }

    pub fn between(part: impl Into<Wide>, whole: impl Into<Wide>) -> Result<Self, Overflow> {
        (part.into() * MILLION / whole).get().map(Self)
    }

    /// How far `to` lies above `from`.
    pub fn change(from: Price, to: Price) -> Result<Self, Overflow> {
        Self::between(Wide::of(to) - from, from)
    }

    /// This share of `amount`, truncated.
    pub fn of(self, amount: impl Into<Wide>) -> Wide {
        amount.into() * self.0 / MILLION
    }

    /// `price` changed by this ratio, rounded up to a price that the oracle can give.
    pub fn move_price(self, price: Price) -> Result<Price, Overflow> {
        let moved = ((Wide::of(self.0) + MILLION) * price).positive_part().div_ceil(MILLION);
        Ok(moved.get::<Price>()?.tick_above().clamp(Price::TICK, Price::MAX))
    }

    /// As an exact percentage, such as `2.5`.
    pub fn percent_text(self) -> String {
        decimal::format(self.0, 4)
    }
}

macro_rules! display_millionths {
    ($($name:ident),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str(&decimal::format(self.0, 6))
            }
        }
    )*};
}
display_millionths!(Hashrate, Efficiency, HashDays);

/// Whole days of production.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Period {
    pub start: Timestamp,
    pub days: u16,
}

impl Period {
    /// The middle of each day.
    pub(super) fn middays(self) -> impl Iterator<Item = Timestamp> {
        (0..u64::from(self.days)).map(move |day| Timestamp::new(self.start.get().saturating_add(day * DAY + DAY / 2)))
    }
}
