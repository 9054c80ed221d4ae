//! Fees and funding.

use hashpower_core::{Overflow, Usdc};
use serde::Deserialize;

use crate::units::{CoinPrice, Rate, Size};

/// An account's fees, as shares of what a trade is worth. [`Rate::of`] gives the amount.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub struct Fees {
    /// For an order that takes from the book.
    #[serde(rename = "userCrossRate")]
    pub taker: Rate,
    /// For one that rested. It is negative for the largest makers.
    #[serde(rename = "userAddRate")]
    pub maker: Rate,
}

impl Fees {
    /// What an account with no volume, stake or referral pays, which is the most: 0.045% and 0.015%.
    pub const BASE: Self = Self { taker: Rate::new(450_000_000), maker: Rate::new(150_000_000) };
}

impl Rate {
    /// An hour's funding while the perpetual trades near the oracle's price: 0.00125%, paid by longs to shorts.
    pub const NEUTRAL_FUNDING: Self = Self::new(12_500_000);
}

/// What a position of `size` receives at the end of an hour, or pays if negative. The oracle values it, not the mark.
pub fn funding_received(size: Size, oracle: CoinPrice, hourly: Rate) -> Result<Usdc, Overflow> {
    hourly.of(size.negated().value_at(oracle)?)
}
