//! What has happened on the venue.

use alloy_primitives::Address;
use hashpower_core::Usdc;
use hashpower_hyperliquid::{Cloid, CoinPrice, Millis, Oid, Rate, Size};
use serde::{Deserialize, Serialize};

use super::account::Order;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Record {
    /// Zero for a day's prices.
    pub account: Address,
    pub time: Millis,
    pub what: Happening,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Happening {
    Fill(Fill),
    Funding(Funding),
    /// A deposit, or a withdrawal if it is negative.
    Transfer(Usdc),
    /// The liquidator's vault took this position, when it and the account had these values.
    Backstop {
        size: Size,
        value: Usdc,
        equity: Usdc,
    },
    Ended(Order, Ending),
    Day(Candle),
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Fill {
    pub trade: Trade,
    pub oid: Oid,
    pub cloid: Option<Cloid>,
    /// Negative sells.
    pub size: Size,
    pub start_position: Size,
    pub closed_pnl: Usdc,
    pub fee: Usdc,
    pub is_taker: bool,
}

/// What both sides of a trade share.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Trade {
    pub id: u64,
    pub price: CoinPrice,
    pub liquidation: Option<Liquidation>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Liquidation {
    pub account: Address,
    pub mark: CoinPrice,
    pub is_backstop: bool,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Funding {
    pub size: Size,
    pub rate: Rate,
    pub received: Usdc,
}

/// An order's last status, in the venue's words.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Ending {
    Filled,
    Canceled,
    MarginCanceled,
    SelfTradeCanceled,
    ReduceOnlyCanceled,
    LiquidatedCanceled,
    TickRejected,
    MinTradeNtlRejected,
    PerpMarginRejected,
    PerpMaxPositionRejected,
    ReduceOnlyRejected,
    BadAloPxRejected,
    BadTriggerPxRejected,
    IocCancelRejected,
}

/// One UTC day's prices.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Candle {
    pub start: Millis,
    pub open: CoinPrice,
    pub high: CoinPrice,
    pub low: CoinPrice,
    pub close: CoinPrice,
}

impl Candle {
    pub(super) fn flat(start: Millis, price: CoinPrice) -> Self {
        Self { start, open: price, high: price, low: price, close: price }
    }

    pub(super) fn with(self, price: CoinPrice) -> Self {
        Self { high: self.high.max(price), low: self.low.min(price), close: price, ..self }
    }
}
