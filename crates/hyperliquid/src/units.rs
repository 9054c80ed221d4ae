//! The venue's units. Each is an integer, and plain decimal text on the wire. Money is the core's [`Usdc`].

use std::fmt;

use hashpower_core::decimal::{self, ParseError};
use hashpower_core::{Overflow, Side, Timestamp, Usdc, Wide};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

macro_rules! unit {
    ($(#[$doc:meta])* $name:ident, $decimals:literal) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(i128);

        impl $name {
            /// Zero, which is also the default.
            pub const ZERO: Self = Self(0);
            /// How many decimals the integer holds.
            pub const DECIMALS: u8 = $decimals;
            /// What the venue writes as `1`.
            pub const ONE: Self = Self(10_i128.pow($decimals));

            /// Takes an integer that is already in this unit's scale.
            pub const fn new(value: i128) -> Self {
                Self(value)
            }

            /// The integer, in this unit's scale.
            pub const fn get(self) -> i128 {
                self.0
            }

            /// Whether this is zero.
            pub const fn is_zero(self) -> bool {
                self.0 == 0
            }
        }

        impl From<$name> for Wide {
            fn from(value: $name) -> Self {
                value.0.into()
            }
        }

        impl From<i128> for $name {
            fn from(value: i128) -> Self {
                Self(value)
            }
        }

        /// Decimal text, exactly: surplus decimals are refused.
        impl std::str::FromStr for $name {
            type Err = ParseError;

            fn from_str(text: &str) -> Result<Self, ParseError> {
                decimal::parse(text, $decimals).map(Self)
            }
        }

        /// Decimal text with no trailing zeros, which is the form that is signed.
        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str(&decimal::format(self.0, $decimals))
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_str(DecimalText($decimals)).map(Self)
            }
        }
    };
}

unit! {
    /// An amount of a coin, 10^8 to the coin: satoshis, for bitcoin. Negative sells, or is short.
    Size, 8
}
unit! {
    /// USDC base units for one coin.
    CoinPrice, 6
}
unit! {
    /// A fraction, 10^12 to the whole: a fee, or one hour's funding.
    Rate, 12
}

impl Size {
    /// The sum, unless it overflows.
    pub fn checked_add(self, other: Self) -> Result<Self, Overflow> {
        (Wide::of(self) + other).get()
    }

    /// The difference, unless it overflows.
    pub fn checked_sub(self, other: Self) -> Result<Self, Overflow> {
        (Wide::of(self) - other).get()
    }

    /// The magnitude, saturating at the one value that has none.
    #[must_use]
    pub const fn abs(self) -> Self {
        Self(self.0.saturating_abs())
    }

    /// The opposite, saturating at the one value that has none.
    #[must_use]
    pub const fn negated(self) -> Self {
        Self(self.0.saturating_neg())
    }

    /// The side that trades this size. Zero counts as a buy.
    pub const fn side(self) -> Side {
        if self.0 < 0 { Side::Sell } else { Side::Buy }
    }

    /// This magnitude with the sign of `side`.
    #[must_use]
    pub const fn on(self, side: Side) -> Self {
        match side {
            Side::Buy => self.abs(),
            Side::Sell => self.abs().negated(),
        }
    }

    /// Whether both are non-zero and of different signs.
    pub const fn opposes(self, other: Self) -> bool {
        self.0.signum() * other.0.signum() < 0
    }

    /// What this is worth at `price`, with this size's sign. It is exact for any size and price on the venue's grid.
    pub fn value_at(self, price: CoinPrice) -> Result<Usdc, Overflow> {
        (Wide::of(self) * price / Self::ONE).get()
    }
}

impl CoinPrice {
    /// The price at which `size` is worth `value`, whatever their signs.
    pub fn average(value: Usdc, size: Size) -> Result<Self, Overflow> {
        (Wide::of(value.abs()) * Size::ONE / size.abs()).get()
    }

    /// For prose, as [`Usdc::dollars`].
    pub fn dollars(self) -> String {
        Usdc::new(self.0).dollars()
    }
}

impl Rate {
    /// This share of `amount`, truncated.
    pub fn of(self, amount: Usdc) -> Result<Usdc, Overflow> {
        (Wide::of(amount) * self / Self::ONE).get()
    }
}

/// Unix milliseconds, which is how the venue tells time and what a nonce should be.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Millis(pub u64);

impl Millis {
    /// The whole second that this falls in.
    pub const fn timestamp(self) -> Timestamp {
        Timestamp::new(self.0 / 1_000)
    }

    /// This many milliseconds later, saturating.
    #[must_use]
    pub const fn plus(self, milliseconds: u64) -> Self {
        Self(self.0.saturating_add(milliseconds))
    }
}

impl From<Timestamp> for Millis {
    fn from(time: Timestamp) -> Self {
        Self(time.get().saturating_mul(1_000))
    }
}

/// Reads a field of dollars, for `deserialize_with`.
pub(crate) fn dollars<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Usdc, D::Error> {
    deserializer.deserialize_str(DecimalText(Usdc::DECIMALS)).map(Usdc::new)
}

/// Dollars inside an option or a tuple.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub(crate) struct Dollars(#[serde(deserialize_with = "dollars")] pub Usdc);

/// Reads decimal text to the nearest unit. The venue prints through floats, so a deposit of $2,703,997.45 arrives as
/// `2703997.4500000002`, and it gives averages with more digits than money has.
struct DecimalText(u8);

impl de::Visitor<'_> for DecimalText {
    type Value = i128;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a decimal number in a string")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<i128, E> {
        let kept = text.find('.').map_or(text.len(), |point| point + 1 + usize::from(self.0));
        let (digits, surplus) = text.split_at_checked(kept).unwrap_or((text, ""));
        if !surplus.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(E::custom(ParseError::Malformed));
        }
        let truncated = decimal::parse(digits, self.0).map_err(E::custom)?;
        let away_from_zero = if text.starts_with('-') { -1 } else { 1 };
        Ok(if surplus >= "5" { truncated.saturating_add(away_from_zero) } else { truncated })
    }
}
