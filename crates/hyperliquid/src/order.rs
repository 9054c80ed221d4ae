//! Orders as the venue reports them, and their ids.

use std::fmt;
use std::str::FromStr;

use alloy_primitives::{B128, hex};
use hashpower_core::Side;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::units::{CoinPrice, Millis, Size};

/// The venue's id for an order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Oid(pub u64);

/// An id that the client chooses. The venue does not refuse a second order with the same one: only a nonce does that.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cloid(pub [u8; 16]);

impl fmt::Display for Oid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl fmt::Display for Cloid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&hex::encode_prefixed(self.0))
    }
}

impl FromStr for Cloid {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        B128::from_str(text).map(|bytes| Self(bytes.0))
    }
}

/// Text in every format, since the text is what is signed.
impl Serialize for Cloid {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Cloid {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

/// Either id of an order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum OrderRef {
    /// The venue's.
    Venue(Oid),
    /// The client's.
    Client(Cloid),
}

/// An order in any of the account's markets.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Order {
    /// Its market, which is [`COIN`](crate::COIN) for the bitcoin perpetual.
    pub coin: String,
    /// The venue's id.
    pub oid: Oid,
    /// The client's id.
    pub cloid: Option<Cloid>,
    /// Its side.
    #[serde(deserialize_with = "side")]
    pub side: Side,
    /// Its limit.
    #[serde(rename = "limitPx")]
    pub price: CoinPrice,
    /// What has not filled, without a sign. It is zero for a stop on the whole position.
    #[serde(rename = "sz")]
    pub remaining: Size,
    /// What was ordered, without a sign.
    #[serde(rename = "origSz")]
    pub original: Size,
    /// When it was placed.
    #[serde(rename = "timestamp")]
    pub placed_at: Millis,
    /// Whether it can only shrink the position.
    pub reduce_only: bool,
    /// Whether it waits for the mark to reach `trigger_px`, and so is not in the book.
    pub is_trigger: bool,
    /// Zero unless `is_trigger`.
    pub trigger_px: CoinPrice,
    /// Whether it is tied to the position, and goes when that does.
    pub is_position_tpsl: bool,
    /// The venue's words, such as `Limit`, `Stop Market` or `Take Profit Limit`.
    pub order_type: String,
}

impl Order {
    /// Whether it is a trigger that takes a profit, rather than one that stops a loss or a plain order.
    pub fn is_take_profit(&self) -> bool {
        self.order_type.starts_with("Take Profit")
    }
}

/// Where an order stands. The venue adds statuses from time to time, and each keeps its word here.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(from = "String")]
pub enum OrderState {
    /// It rests, or waits for its trigger. Part may have filled.
    Open,
    /// It traded and is over. An IOC order may have traded only part: its fills say how much.
    Filled,
    /// Its trigger was reached. Its fills say what it then did.
    Triggered,
    /// It is over, and part may have filled first.
    Canceled(String),
    /// It was never placed.
    Rejected(String),
    /// A status that is none of those. The order may be live, and may have traded.
    Unknown(String),
}

impl From<String> for OrderState {
    fn from(word: String) -> Self {
        match word.as_str() {
            "open" => Self::Open,
            "filled" => Self::Filled,
            "triggered" => Self::Triggered,
            "canceled" | "scheduledCancel" => Self::Canceled(word),
            "rejected" => Self::Rejected(word),
            _ if word.ends_with("Canceled") => Self::Canceled(word),
            _ if word.ends_with("Rejected") => Self::Rejected(word),
            _ => Self::Unknown(word),
        }
    }
}

/// An order and what became of it.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct OrderRecord {
    /// The order.
    pub order: Order,
    /// Where it stands.
    #[serde(rename = "status")]
    pub state: OrderState,
    /// Since when.
    #[serde(rename = "statusTimestamp")]
    pub at: Millis,
}

/// Reads the venue's letters for a bid and an ask.
pub(crate) fn side<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Side, D::Error> {
    match char::deserialize(deserializer)? {
        'B' => Ok(Side::Buy),
        'A' => Ok(Side::Sell),
        _ => Err(de::Error::custom("a side is neither A nor B")),
    }
}
