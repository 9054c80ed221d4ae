//! The two venues and their markets.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Expiry, Overflow, Price, Quantity, Usdc, Wide, decimal};

/// One of the exchange's two trading contracts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Venue {
    /// Dated futures, with one book for each expiry.
    Futures,
    /// The perpetual.
    Perps,
}

impl Venue {
    /// Both venues.
    pub const ALL: [Self; 2] = [Self::Futures, Self::Perps];
    /// Resting orders that one wallet may have in one market.
    pub const MAX_ORDERS: usize = 100;
    /// Distinct prices on one side of one book.
    pub const MAX_LEVELS: usize = 200;

    /// The decimals of a [`Quantity`] here: futures trade whole contracts, and perps millionths.
    pub fn quantity_decimals(self) -> u8 {
        match self {
            Self::Futures => 0,
            Self::Perps => 6,
        }
    }

    /// The quantity that is one contract.
    pub fn one_contract(self) -> Quantity {
        match self {
            Self::Futures => Quantity::new(1),
            Self::Perps => Quantity::new(1_000_000),
        }
    }

    /// The largest order, a trillion contracts, on venues that have a limit.
    pub fn max_quantity(self) -> Quantity {
        Quantity::new(self.one_contract().get() * 1_000_000_000_000)
    }

    /// Price times quantity, truncated, with the quantity's sign.
    pub fn value(self, price: Price, quantity: Quantity) -> Result<Usdc, Overflow> {
        (Wide::of(price) * quantity / self.one_contract()).get()
    }

    /// The price at which `quantity` is worth `value`, truncated, or zero for no quantity.
    pub fn average_price(self, value: Usdc, quantity: Quantity) -> Result<Price, Overflow> {
        if quantity.is_zero() {
            return Ok(Price::ZERO);
        }
        (Wide::of(value.abs()) * self.one_contract() / quantity.abs()).get()
    }

    /// For prose: a quantity as a number of contracts.
    pub fn contracts(self, quantity: Quantity) -> String {
        decimal::format(quantity, self.quantity_decimals())
    }
}

impl fmt::Display for Venue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Futures => "futures",
            Self::Perps => "perps",
        })
    }
}

/// One book, and one position per wallet.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Market {
    /// The future that expires at this time.
    Futures(Expiry),
    /// The perpetual.
    Perps,
}

impl Market {
    /// The contract that runs this market.
    pub fn venue(self) -> Venue {
        match self {
            Self::Futures(_) => Venue::Futures,
            Self::Perps => Venue::Perps,
        }
    }

    /// When it expires, or `None` for the perpetual.
    pub fn expiry(self) -> Option<Expiry> {
        match self {
            Self::Futures(expiry) => Some(expiry),
            Self::Perps => None,
        }
    }
}

impl fmt::Display for Market {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Futures(expiry) => write!(formatter, "futures {}", expiry.date()),
            Self::Perps => formatter.write_str("perps"),
        }
    }
}
