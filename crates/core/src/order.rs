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

/// What becomes of the part of an order that cannot trade at once. The discriminant is the contracts' code.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum TimeInForce {
    /// Good till cancelled: it rests on the book.
    #[default]
    Gtc = 0,
    /// Immediate or cancel: it is dropped. The order reverts if it meets nothing.
    Ioc = 1,
    /// Fill or kill: the whole order reverts.
    Fok = 2,
}

impl TimeInForce {
    /// Each of them, in the order of their codes.
    pub const ALL: [Self; 3] = [Self::Gtc, Self::Ioc, Self::Fok];

    /// Reads the contracts' code.
    pub fn from_code(code: u8) -> Option<Self> {
        Self::ALL.get(usize::from(code)).copied()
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
    /// The book to trade on.
    pub market: Market,
    /// The worst price accepted. Trades are at the resting orders' prices.
    pub price: Price,
    /// Positive buys and negative sells.
    pub quantity: Quantity,
    /// What becomes of the part that cannot trade at once.
    pub time_in_force: TimeInForce,
}

impl Intent {
    /// Refuses a price that not every version of the contracts accepts.
    pub fn check_price(&self) -> Result<(), Revert> {
        if self.price.is_valid() { Ok(()) } else { Err(Revert::InvalidPrice) }
    }

    /// Refuses a size of zero or above [`Venue::max_quantity`](crate::Venue::max_quantity).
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
    /// The order to shrink.
    pub id: OrderId,
    /// The signed size to keep.
    pub quantity: Quantity,
}

/// An order on a book.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order {
    /// Unique within its venue. Ids rise with time.
    pub id: OrderId,
    /// The wallet that placed it.
    pub owner: Address,
    /// The book that it is on.
    pub market: Market,
    /// Its limit.
    pub price: Price,
    /// What is left, signed.
    pub quantity: Quantity,
}
