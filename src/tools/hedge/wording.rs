//! A plan's figures as a miner reads them.

use hashpower_core::hedge::Ratio;
use hashpower_core::{Market, Price, Usdc, decimal};
use schemars::JsonSchema;
use serde::Serialize;

use super::dates::expiry_date;

/// Dollars, as an exact decimal string.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Dollars(String);

impl From<Usdc> for Dollars {
    fn from(amount: Usdc) -> Self {
        Self(decimal::format(amount, Usdc::DECIMALS))
    }
}

impl From<Price> for Dollars {
    fn from(price: Price) -> Self {
        Usdc::new(price.get().into()).into()
    }
}

/// For prose: to the nearest cent, with its thousands marked.
pub(super) fn cents(amount: Usdc) -> String {
    amount.dollars()
}

pub(super) fn price_in_cents(price: Price) -> String {
    price.nearest_tick().dollars()
}

/// A percentage to two decimals, truncated.
pub(super) fn percent(ratio: Ratio) -> String {
    decimal::format(ratio.0 / 100, 2)
}

pub(super) fn market_name(market: Market) -> String {
    market.expiry().map_or_else(|| "the perpetual".to_owned(), |expiry| format!("the {} expiry", expiry_date(expiry)))
}
