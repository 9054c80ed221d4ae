//! Money in a plan's keys, which is in dollars and not in base units.

use hashpower_core::{Price, Usdc, decimal};
use hashpower_hyperliquid::CoinPrice;
use schemars::JsonSchema;
use serde::Serialize;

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

impl From<CoinPrice> for Dollars {
    fn from(price: CoinPrice) -> Self {
        Usdc::new(price.get()).into()
    }
}

impl Dollars {
    /// For an estimate, whose further digits would mean nothing. It is rounded to the nearest cent.
    pub(super) fn in_cents(amount: Usdc) -> Self {
        let cent = Usdc::CENT.get();
        Self(decimal::format(amount.get().saturating_add(cent / 2).div_euclid(cent), 2))
    }
}
