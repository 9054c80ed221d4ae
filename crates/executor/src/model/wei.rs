//! Ether, and the price of gas.

use alloy_primitives::U256;
use hashpower_core::decimal;

const GWEI: u128 = 1_000_000_000;

/// An amount of ether, or a price for one unit of gas. Sums saturate, far above all the ether there is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Wei(u128);

impl Wei {
    pub const ZERO: Self = Self(0);
    pub const MAX: Self = Self(u128::MAX);

    pub const fn new(wei: u128) -> Self {
        Self(wei)
    }

    pub const fn from_gwei(gwei: u64) -> Self {
        Self(gwei as u128 * GWEI)
    }

    pub fn saturating_from(word: U256) -> Self {
        Self(word.saturating_to())
    }

    pub const fn get(self) -> u128 {
        self.0
    }

    pub fn gwei_rounded_up(self) -> u64 {
        self.0.div_ceil(GWEI).try_into().unwrap_or(u64::MAX)
    }

    #[must_use]
    pub fn saturating_add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }

    #[must_use]
    pub fn saturating_sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }

    #[must_use]
    pub fn times(self, factor: u64) -> Self {
        Self(self.0.saturating_mul(factor.into()))
    }

    /// Rounds down. Shared among nothing, it is unlimited.
    #[must_use]
    pub fn divided_by(self, divisor: u64) -> Self {
        self.0.checked_div(divisor.into()).map_or(Self::MAX, Self)
    }

    /// As a decimal number of ether.
    pub fn eth(self) -> String {
        decimal::format(self.0, 18)
    }

    /// As a decimal number of gwei.
    pub fn gwei(self) -> String {
        decimal::format(self.0, 9)
    }
}

impl std::iter::Sum for Wei {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Self::saturating_add)
    }
}
