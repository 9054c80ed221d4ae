//! A market in the form that results give it.

use serde::Serialize;

use crate::{Expiry, Market, Venue};

/// A market as two keys, `venue` and `expirationAt`, to be flattened into a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct MarketName {
    /// The contract that holds the book.
    pub venue: Venue,
    /// Absent for the perpetual.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expiration_at: Option<Expiry>,
}

impl From<Market> for MarketName {
    fn from(market: Market) -> Self {
        Self { venue: market.venue(), expiration_at: market.expiry() }
    }
}

impl From<MarketName> for Market {
    fn from(name: MarketName) -> Self {
        name.expiration_at.map_or(Self::Perps, Self::Futures)
    }
}
