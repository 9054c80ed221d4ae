//! Orders: as sent, and as they rest.

use std::fmt;

use alloy_primitives::{Address, B256};
use serde::{Deserialize, Serialize};

use crate::{Market, Price, Quantity, Revert};

/// Unique within a venue. The two venues count separately, so the same id can exist on both.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(inline))]
#[serde(transparent)]
pub struct OrderId(#[cfg_attr(feature = "schemars", schemars(with = "String"))] pub B256);

impl OrderId {
    /// The id that a venue gives its `number`th order.
    pub fn numbered(number: u64) -> Self {
        Self(B256::left_padding_from(&number.to_be_bytes()))
    }
}

impl fmt::Display for OrderId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "UPPERCASE")]
pub enum TimeInForce {
    #[default]
    Gtc = 0,
    Ioc = 1,
    Fok = 2,
}

impl TimeInForce {
    pub fn from_code(code: u8) -> Option<Self> {
        [Self::Gtc, Self::Ioc, Self::Fok].get(usize::from(code)).copied()
    }
}

impl fmt::Display for TimeInForce {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Gtc => "GTC",
            Self::Ioc => "IOC",
            Self::Fok => "FOK",
        })
    }
}

/// An order to be placed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Intent {
    pub market: Market,
    pub price: Price,
    pub quantity: Quantity,
    pub time_in_force: TimeInForce,
}

impl Intent {
    pub fn check_price(&self) -> Result<(), Revert> {
        if self.price.is_valid() { Ok(()) } else { Err(Revert::InvalidPrice) }
    }

    pub fn check_quantity(&self) -> Result<(), Revert> {
        let valid = !self.quantity.is_zero() && self.quantity.abs() <= self.market.venue().max_quantity();
        if valid { Ok(()) } else { Err(Revert::InvalidQty) }
    }
}

impl fmt::Display for Intent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { market, price, quantity, time_in_force } = self;
        let size = market.venue().contracts(quantity.abs());
        write!(formatter, "{} {size} of {market} at {} {time_in_force}", quantity.side(), price.exact_dollars())
    }
}

/// Shrinks a resting order, which keeps its place in the queue.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reduction {
    pub id: OrderId,
    /// The signed size to keep.
    pub quantity: Quantity,
}

/// An order on a book.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order {
    pub id: OrderId,
    pub owner: Address,
    pub market: Market,
    pub price: Price,
    /// What is left, signed.
    pub quantity: Quantity,
}
