//! The two sides of a book.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The direction of an order or a position.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// A bid, or a long position.
    Buy,
    /// An ask, or a short position.
    Sell,
}

impl Side {
    /// Buy, then sell.
    pub const BOTH: [Self; 2] = [Self::Buy, Self::Sell];

    /// The side that trades with this one.
    #[must_use]
    pub fn opposite(self) -> Self {
        match self {
            Self::Buy => Self::Sell,
            Self::Sell => Self::Buy,
        }
    }

    /// Whether an order on this side, limited to `limit`, may trade at `price`.
    pub fn accepts<P: Ord>(self, limit: P, price: P) -> bool {
        match self {
            Self::Buy => price <= limit,
            Self::Sell => price >= limit,
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Buy => "buy",
            Self::Sell => "sell",
        })
    }
}
