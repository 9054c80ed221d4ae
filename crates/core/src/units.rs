//! The exchange's units. Each is an integer, and a decimal string in JSON.
//!
//! None has arithmetic operators: use the checked methods, or [`Wide`] for a formula.

use std::fmt;

use alloy_primitives::{I256, U256};
use chrono::DateTime;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Overflow, Side, Wide, decimal};

/// In seconds.
pub const DAY: u64 = 86_400;

macro_rules! unit {
    ($(#[$doc:meta])* $name:ident($integer:ty)) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name($integer);

        impl $name {
            /// Zero, which is also the default.
            pub const ZERO: Self = Self(0);

            /// Whether this is zero.
            pub fn is_zero(self) -> bool {
                self.0 == 0
            }

            /// Reads an ABI word. One too large becomes the largest value, which every limit then refuses.
            pub fn saturating_from(word: U256) -> Self {
                Self(word.saturating_to())
            }

            /// The ABI's unsigned word, or zero for a negative value.
            pub fn uint(self) -> U256 {
                U256::saturating_from(self.0.max(0))
            }
        }

        impl From<$name> for Wide {
            fn from(value: $name) -> Self {
                value.0.into()
            }
        }

        impl TryFrom<i128> for $name {
            type Error = Overflow;

            fn try_from(value: i128) -> Result<Self, Overflow> {
                Wide::of(value).get().map(Self)
            }
        }

        impl TryFrom<U256> for $name {
            type Error = Overflow;

            fn try_from(word: U256) -> Result<Self, Overflow> {
                Wide::of(word).get()
            }
        }

        impl TryFrom<I256> for $name {
            type Error = Overflow;

            fn try_from(word: I256) -> Result<Self, Overflow> {
                Wide::of(word).get()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(itoa::Buffer::new().format(self.0))
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_str(IntegerText)?.try_into().map_err(de::Error::custom)
            }
        }

        #[cfg(feature = "schemars")]
        impl schemars::JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                String::json_schema(generator)
            }
        }
    };
}

macro_rules! same_integer {
    ($($name:ident($integer:ty)),*) => {$(
        impl $name {
            /// Takes an integer that is already in this unit's scale.
            pub const fn new(value: $integer) -> Self {
                Self(value)
            }

            /// The integer, in this unit's scale.
            pub const fn get(self) -> $integer {
                self.0
            }
        }
    )*};
}

/// Checked arithmetic for a unit that wraps a signed integer.
macro_rules! arithmetic {
    ($name:ident) => {
        impl $name {
            /// The sum, unless it overflows.
            pub fn checked_add(self, other: Self) -> Result<Self, Overflow> {
                self.0.checked_add(other.0).map(Self).ok_or(Overflow)
            }

            /// The difference, unless it overflows.
            pub fn checked_sub(self, other: Self) -> Result<Self, Overflow> {
                self.0.checked_sub(other.0).map(Self).ok_or(Overflow)
            }

            /// The magnitude, saturating at the one value that has none.
            #[must_use]
            pub fn abs(self) -> Self {
                Self(self.0.saturating_abs())
            }
        }
    };
}

pub(crate) use {arithmetic, same_integer};

macro_rules! signed {
    ($name:ident) => {
        arithmetic!($name);

        impl $name {
            /// The opposite, saturating at the one value that has none.
            #[must_use]
            pub fn negated(self) -> Self {
                Self(self.0.saturating_neg())
            }

            /// Reads a signed ABI word, saturating like [`Self::saturating_from`].
            pub fn saturating_from_signed(word: I256) -> Self {
                let magnitude = Self::saturating_from(word.unsigned_abs());
                if word.is_negative() { magnitude.negated() } else { magnitude }
            }

            /// The ABI's signed word.
            pub fn int(self) -> I256 {
                I256::try_from(self.0).unwrap_or_default()
            }
        }
    };
}

unit! {
    /// An amount of USDC in base units, 10^6 to the dollar.
    Usdc(i128)
}
unit! {
    /// USDC base units per contract, which is 1 PH/s for one day.
    ///
    /// Venues before 6.12 accept any price, so a book can hold one far above 64 bits.
    Price(u128)
}
unit! {
    /// A size in its venue's scale: whole futures contracts, or millionths of a perpetual one. Negative sells.
    Quantity(i128)
}
unit! {
    /// Unix seconds.
    Timestamp(u64)
}
unit! {
    /// The Unix second at which a future expires, which also names its book.
    Expiry(u64)
}
same_integer!(Usdc(i128), Quantity(i128), Timestamp(u64), Expiry(u64));
signed!(Usdc);
signed!(Quantity);

impl Usdc {
    /// A dollar is 10^6 base units.
    pub const DECIMALS: u8 = 6;

    /// A balance that no order exhausts and no sum overflows, for asking what would happen if money were no object.
    pub const AMPLE: Self = Self(10_i128.pow(30));

    /// $0.01.
    pub const CENT: Self = Self(10_000);

    /// $1.
    pub const DOLLAR: Self = Self(1_000_000);

    /// For prose, to the nearest cent. An amount under ten cents keeps its digits, since cents would hide it.
    ///
    /// ```
    /// # use hashpower_core::Usdc;
    /// assert_eq!(Usdc::new(-1_234_567_891).dollars(), "-$1,234.57");
    /// assert_eq!(Usdc::new(4_583).dollars(), "$0.004583");
    /// ```
    pub fn dollars(self) -> String {
        if self.abs().0 < 10 * Self::CENT.0 {
            return self.exact_dollars();
        }
        Self(self.0.saturating_add(self.0.signum() * Self::CENT.0 / 2) / Self::CENT.0 * Self::CENT.0).exact_dollars()
    }

    /// For an amount that is needed, so that paying the figure shown is enough: up to the next cent.
    pub fn dollars_rounded_up(self) -> String {
        Self(self.0.saturating_add(Self::CENT.0 - 1).div_euclid(Self::CENT.0) * Self::CENT.0).exact_dollars()
    }

    /// For an amount that is available, so that the figure shown can be spent: down to the cent.
    pub fn dollars_rounded_down(self) -> String {
        Self(self.0.div_euclid(Self::CENT.0).saturating_mul(Self::CENT.0)).exact_dollars()
    }

    /// Every digit, for an amount that is about to be signed or is wrong in its last places: `$1,234.567891`.
    pub fn exact_dollars(self) -> String {
        let digits = decimal::grouped(decimal::format(self.abs(), Self::DECIMALS));
        let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
        format!("{}${whole}.{fraction:0<2}", if self.0 < 0 { "-" } else { "" })
    }
}

impl Price {
    /// One cent.
    pub const TICK: Self = Self(10_000);
    /// $10,000, the most that an order or a mark may be.
    pub const MAX: Self = Self(10_000_000_000);

    /// The highest price that can be computed with, for venues that set no limit.
    pub const UNCAPPED: Self = Self(i128::MAX as u128);

    /// Takes an integer that is already in base units. For a wider one, use `try_from`.
    pub const fn new(value: u64) -> Self {
        Self(value as u128)
    }

    /// The integer, which stops at `u64::MAX`, about $18 trillion. `i128::from` and [`Wide`] keep every digit.
    pub const fn get(self) -> u64 {
        if self.0 > u64::MAX as u128 { u64::MAX } else { self.0 as u64 }
    }

    /// Halfway to `other`, rounded down.
    #[must_use]
    pub fn midpoint(self, other: Self) -> Self {
        Self(self.0.midpoint(other.0))
    }

    /// Whether this price is on the tick, above zero and at most [`Self::MAX`], which every version accepts.
    pub fn is_valid(self) -> bool {
        !self.is_zero() && self <= Self::MAX && self == self.tick_below()
    }

    /// The highest tick at or below this price.
    #[must_use]
    pub fn tick_below(self) -> Self {
        Self(self.0 - self.0 % Self::TICK.0)
    }

    /// The lowest tick at or above this price.
    #[must_use]
    pub fn tick_above(self) -> Self {
        Self(self.0.saturating_add(Self::TICK.0 - 1)).tick_below()
    }

    /// The nearest tick, halves up.
    #[must_use]
    pub fn nearest_tick(self) -> Self {
        Self(self.0.saturating_add(Self::TICK.0 / 2)).tick_below()
    }

    /// The price that slippage is measured from: the mid, or the only side that an order on `side` could take.
    pub fn reference(side: Side, bid: Option<Self>, ask: Option<Self>) -> Option<Self> {
        match (bid, ask, side) {
            (Some(bid), Some(ask), _) => Some(bid.midpoint(ask)),
            (_, _, Side::Buy) => ask,
            (_, _, Side::Sell) => bid,
        }
    }

    /// The worst tick within `bps` of this price for an order on `side`.
    pub fn slipped(self, side: Side, bps: u32) -> Result<Self, Overflow> {
        let offset = Wide::of(self) * bps / crate::BPS;
        Ok(match side {
            Side::Buy => (offset + self).get::<Self>()?.tick_below(),
            Side::Sell => (-offset + self).positive_part().get::<Self>()?.tick_above(),
        })
    }

    /// How far above `reference` this price is, in basis points, truncated. It stops at `i64::MAX`.
    pub fn bps_above(self, reference: Self) -> Result<i64, Overflow> {
        let bps = ((Wide::of(self) - reference) * crate::BPS / reference).full()?;
        Ok(bps.try_into().unwrap_or(i64::MAX))
    }

    /// For prose, as [`Usdc::dollars`].
    pub fn dollars(self) -> String {
        Usdc::saturating_from(self.uint()).dollars()
    }

    /// Every digit, for a price that is wrong for being off the tick.
    pub fn exact_dollars(self) -> String {
        Usdc::saturating_from(self.uint()).exact_dollars()
    }
}

/// Exact for every price that a book can hold.
impl From<Price> for i128 {
    fn from(price: Price) -> Self {
        price.0.min(Price::UNCAPPED.0) as Self
    }
}

impl Quantity {
    /// The side that trades this quantity. Zero counts as a buy.
    pub fn side(self) -> Side {
        if self.0 < 0 { Side::Sell } else { Side::Buy }
    }

    /// This magnitude with the sign of `side`.
    #[must_use]
    pub fn on(self, side: Side) -> Self {
        match side {
            Side::Buy => self.abs(),
            Side::Sell => self.abs().negated(),
        }
    }

    /// Whether both are non-zero and of different signs.
    pub fn opposes(self, other: Self) -> bool {
        self.0.signum() * other.0.signum() < 0
    }
}

impl Timestamp {
    /// For prose, the day in UTC: `2027-03-31`. A time beyond the calendar stays in seconds.
    pub fn date(self) -> String {
        let moment = i64::try_from(self.0).ok().and_then(|seconds| DateTime::from_timestamp(seconds, 0));
        moment.map_or_else(|| self.to_string(), |moment| moment.date_naive().to_string())
    }

    /// Seconds from `earlier` to this time, or zero if `earlier` is later.
    pub fn seconds_since(self, earlier: Self) -> u64 {
        self.0.saturating_sub(earlier.0)
    }
}

impl Expiry {
    /// For prose, the day in UTC on which it falls.
    ///
    /// ```
    /// # use hashpower_core::Expiry;
    /// assert_eq!(Expiry::new(1_800_878_400).date(), "2027-01-25");
    /// ```
    pub fn date(self) -> String {
        Timestamp(self.0).date()
    }

    /// Whether trading has ended and settlement may begin.
    pub fn has_passed(self, now: Timestamp) -> bool {
        now.0 >= self.0
    }
}

struct IntegerText;

impl de::Visitor<'_> for IntegerText {
    type Value = i128;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an integer in a string")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<i128, E> {
        text.parse().map_err(E::custom)
    }
}
