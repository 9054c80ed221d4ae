//! The miner's units. Each is an integer count of millionths.

use std::fmt;

use crate::units::{arithmetic, same_integer};
use crate::{Overflow, Price, Quantity, Usdc, Venue, Wide, decimal};

pub(super) const MILLION: i128 = 1_000_000;

macro_rules! millionths {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
        pub struct $name(pub(super) i128);

        impl $name {
            /// None at all.
            pub const ZERO: Self = Self(0);
        }

        same_integer!($name(i128));
        arithmetic!($name);

        impl From<$name> for Wide {
            fn from(value: $name) -> Self {
                value.0.into()
            }
        }

        impl TryFrom<i128> for $name {
            type Error = Overflow;

            fn try_from(millionths: i128) -> Result<Self, Overflow> {
                Ok(Self(millionths))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str(&decimal::format(self.0, 6))
            }
        }
    };
}

millionths! {
    /// Millionths of a PH/s.
    Hashrate
}
millionths! {
    /// Millionths of a joule per terahash.
    Efficiency
}
millionths! {
    /// Millionths of a PH/s-day, which is one contract.
    HashDays
}
millionths! {
    /// Millionths of the whole.
    Ratio
}

impl HashDays {
    /// The production that whole contracts stand for.
    pub fn of_contracts(contracts: i128) -> Result<Self, Overflow> {
        Self::of_quantity(Venue::Futures, Quantity::new(contracts))
    }

    /// The production that a venue's quantity stands for, with its sign.
    pub fn of_quantity(venue: Venue, quantity: Quantity) -> Result<Self, Overflow> {
        (Wide::of(quantity) * MILLION / venue.one_contract()).get()
    }

    /// Whole contracts, rounded down.
    pub fn floor(self) -> i128 {
        self.0.div_euclid(MILLION)
    }

    /// Whole contracts, rounded up.
    pub fn ceil(self) -> i128 {
        self.floor() + i128::from(self.0 % MILLION != 0)
    }

    /// What this much earns at `price`.
    pub fn value(self, price: Price) -> Result<Usdc, Overflow> {
        (Wide::of(self) * price / MILLION).get()
    }

    /// The price at which this much is worth `value`, if both are positive.
    pub fn price_for(self, value: Usdc) -> Option<Price> {
        (Wide::of(value) * MILLION / self).get().ok().filter(|_| self.0 > 0 && value.get() > 0)
    }
}

impl Ratio {
    /// 100%.
    pub const WHOLE: Self = Self(MILLION);

    /// A whole number of percent.
    pub const fn percent(percent: i32) -> Self {
        Self(percent as i128 * MILLION / 100)
    }

    /// `part` as a share of `whole`, truncated.
    pub fn between(part: impl Into<Wide>, whole: impl Into<Wide>) -> Result<Self, Overflow> {
        (part.into() * MILLION / whole).get()
    }

    /// How far `to` lies above `from`.
    pub fn change(from: Price, to: Price) -> Result<Self, Overflow> {
        Self::between(Wide::of(to) - from, from)
    }

    /// This share of `amount`, truncated.
    pub fn of(self, amount: impl Into<Wide>) -> Wide {
        amount.into() * self / MILLION
    }

    /// `price` changed by this ratio, rounded up to a price that the oracle can give.
    pub fn move_price(self, price: Price) -> Result<Price, Overflow> {
        let moved = ((Wide::of(self) + MILLION) * price).positive_part().div_ceil(MILLION);
        Ok(moved.get::<Price>()?.tick_above().clamp(Price::TICK, Price::MAX))
    }

    /// As an exact percentage, such as `2.5`.
    pub fn percent_text(self) -> String {
        decimal::format(self.0, 4)
    }

    /// As a percentage truncated to two decimals, such as `33.33`.
    pub fn short_percent_text(self) -> String {
        decimal::format(self.0 / 100, 2)
    }
}

/// Whole shares in proportion to `weights`. Rounding the running total, not each share, makes them add up.
pub(super) fn apportion(amount: i128, weights: impl Iterator<Item = i128> + Clone) -> Result<Vec<i128>, Overflow> {
    let all = Wide::of(total(weights.clone())?.max(1));
    let mut weighed = Wide::ZERO;
    let mut given = 0;
    let share = |weight: i128| {
        weighed = weighed + weight;
        let due: i128 = ((weighed * amount.saturating_abs() * 2 + all) / (all * 2) * amount.signum()).get()?;
        Ok(due - std::mem::replace(&mut given, due))
    };
    weights.map(share).collect()
}

pub(super) fn total(contracts: impl IntoIterator<Item = i128>) -> Result<i128, Overflow> {
    contracts.into_iter().map(Wide::of).sum::<Wide>().get()
}
