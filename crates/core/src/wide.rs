//! Checked 256-bit arithmetic, written like the contracts' formulas.

use std::ops::{Add, Div, Mul, Neg, Sub};

use alloy_primitives::{I256, U256};

/// 100% in basis points.
pub const BPS: i128 = 10_000;
/// 1.0 in the contracts' 18-decimal fractions.
pub const WAD: i128 = 1_000_000_000_000_000_000;

/// A result that does not fit its type, or a division by zero.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the amount is too large to compute with")]
pub struct Overflow;

/// An intermediate value. Division truncates toward zero, and an overflow surfaces when the result is taken.
///
/// ```
/// # use hashpower_core::{BPS, Overflow, Usdc, Wide};
/// let notional = Usdc::new(376_600_000);
/// assert_eq!((Wide::of(notional) * 5 / BPS).get(), Ok(Usdc::new(188_300)));
/// assert_eq!((Wide::of(notional) / 0).get::<Usdc>(), Err(Overflow));
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Wide(Repr);

/// Nearly every value fits 128 bits, where arithmetic is several times cheaper.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Repr {
    Narrow(i128),
    Full(I256),
    Overflowed,
}

impl Wide {
    /// Zero.
    pub const ZERO: Self = Self(Repr::Narrow(0));

    /// Starts a formula from an integer or one of the unit types.
    pub fn of(value: impl Into<Self>) -> Self {
        value.into()
    }

    /// The result as a narrower integer or one of the unit types.
    pub fn get<T: TryFrom<i128>>(self) -> Result<T, Overflow> {
        match self.0 {
            Repr::Narrow(value) => T::try_from(value).map_err(|_| Overflow),
            _ => Err(Overflow),
        }
    }

    /// The result with all 256 bits.
    pub fn full(self) -> Result<I256, Overflow> {
        match self.0 {
            Repr::Narrow(value) => I256::try_from(value).map_err(|_| Overflow),
            Repr::Full(value) => Ok(value),
            Repr::Overflowed => Err(Overflow),
        }
    }

    /// The value, or zero in place of a negative one.
    #[must_use]
    pub fn positive_part(self) -> Self {
        match self.0 {
            Repr::Narrow(value) if value < 0 => Self::ZERO,
            Repr::Full(value) if value.is_negative() => Self::ZERO,
            _ => self,
        }
    }

    /// Division of a non-negative value, rounding up.
    #[must_use]
    pub fn div_ceil(self, divisor: impl Into<Self>) -> Self {
        let divisor = divisor.into();
        (self + divisor - 1) / divisor
    }

    /// The square root, rounding up.
    #[must_use]
    pub fn sqrt_ceil(self) -> Self {
        let root = match self.0 {
            Repr::Narrow(value) => value.checked_isqrt().map_or(Self(Repr::Overflowed), Self::from),
            Repr::Full(value) if value.is_positive() => value.into_raw().root(2).into(),
            _ => Self(Repr::Overflowed),
        };
        if root * root == self { root } else { root + 1 }
    }

    #[inline]
    fn combine(
        self,
        other: Self,
        narrow: fn(i128, i128) -> Option<i128>,
        full: fn(I256, I256) -> Option<I256>,
    ) -> Self {
        if let (Repr::Narrow(left), Repr::Narrow(right)) = (self.0, other.0)
            && let Some(result) = narrow(left, right)
        {
            return result.into();
        }
        self.combine_full(other, full)
    }

    #[cold]
    fn combine_full(self, other: Self, operation: fn(I256, I256) -> Option<I256>) -> Self {
        let operands = self.full().ok().zip(other.full().ok());
        operands.and_then(|(left, right)| operation(left, right)).map_or(Self(Repr::Overflowed), Self::from)
    }
}

impl Default for Wide {
    fn default() -> Self {
        Self::ZERO
    }
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Wide {
            fn from(value: $integer) -> Self {
                Self(Repr::Narrow(value.into()))
            }
        }
    )*};
}
from_integers!(i16, u16, i32, u32, i64, u64, i128);

impl From<u128> for Wide {
    fn from(value: u128) -> Self {
        i128::try_from(value).map_or_else(|_| U256::from(value).into(), Self::from)
    }
}

impl From<I256> for Wide {
    fn from(value: I256) -> Self {
        Self(i128::try_from(value).map_or(Repr::Full(value), Repr::Narrow))
    }
}

impl From<U256> for Wide {
    fn from(value: U256) -> Self {
        I256::try_from(value).map_or(Self(Repr::Overflowed), Self::from)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $checked:ident),*) => {$(
        impl<T: Into<Wide>> $name<T> for Wide {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.combine(other.into(), i128::$checked, I256::$checked)
            }
        }
    )*};
}
operators!(Add add checked_add, Sub sub checked_sub, Mul mul checked_mul, Div div checked_div);

impl Neg for Wide {
    type Output = Self;

    fn neg(self) -> Self {
        Self::ZERO - self
    }
}

impl std::iter::Sum for Wide {
    fn sum<I: Iterator<Item = Self>>(values: I) -> Self {
        values.fold(Self::ZERO, Add::add)
    }
}
