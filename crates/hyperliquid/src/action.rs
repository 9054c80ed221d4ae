//! What `/exchange` is asked to do. None of these moves funds.
//!
//! The signature covers the fields in the order in which they are declared here, so that order must not change.

use hashpower_core::Side;
use serde::{Deserialize, Serialize};

use crate::order::{Cloid, Oid};
use crate::units::{CoinPrice, Millis, Size};

/// An action that an API wallet may sign.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Action {
    /// Places orders, each of which succeeds or fails alone.
    Order {
        /// The orders.
        orders: Vec<OrderRequest>,
        /// How their triggers relate to the position.
        grouping: Grouping,
    },
    /// Cancels orders by the venue's ids.
    Cancel {
        /// The orders.
        cancels: Vec<Cancel>,
    },
    /// Cancels orders by the client's ids.
    CancelByCloid {
        /// The orders.
        cancels: Vec<CancelByCloid>,
    },
    /// Sets the margin mode of an asset, and the leverage that opening a position is held to.
    UpdateLeverage {
        /// See [`Market::asset`](crate::Market::asset).
        asset: u32,
        /// Cross margin, rather than isolated.
        is_cross: bool,
        /// From 1 to the asset's most.
        leverage: u32,
    },
    /// Cancels every order at a later time, stops included.
    ScheduleCancel {
        /// None calls it off.
        #[serde(skip_serializing_if = "Option::is_none")]
        time: Option<Millis>,
    },
    /// Only spends the nonce, so that a request in flight with the same one can no longer act.
    Noop,
}

impl Action {
    /// How many orders or cancels it holds, which is how many statuses its answer should have. Others count as one.
    pub fn batch_length(&self) -> usize {
        match self {
            Self::Order { orders, .. } => orders.len(),
            Self::Cancel { cancels } => cancels.len(),
            Self::CancelByCloid { cancels } => cancels.len(),
            Self::UpdateLeverage { .. } | Self::ScheduleCancel { .. } | Self::Noop => 1,
        }
    }

    /// What it counts towards [`WEIGHT_PER_MINUTE`](crate::WEIGHT_PER_MINUTE).
    pub fn weight(&self) -> u32 {
        u32::try_from(1 + self.batch_length() / 40).unwrap_or(u32::MAX)
    }
}

/// An order to place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct OrderRequest {
    /// See [`Market::asset`](crate::Market::asset).
    #[serde(rename = "a")]
    pub asset: u32,
    /// Its side.
    #[serde(rename = "b")]
    pub is_buy: bool,
    /// The worst price that it may trade at.
    #[serde(rename = "p")]
    pub price: CoinPrice,
    /// Without a sign. Zero, for a trigger in [`Grouping::PositionTpsl`], is the whole position when it fires.
    #[serde(rename = "s")]
    pub size: Size,
    /// Whether it can only shrink the position.
    #[serde(rename = "r")]
    pub reduce_only: bool,
    /// When it trades.
    #[serde(rename = "t")]
    pub kind: OrderKind,
    /// The id to ask for it by, should the answer be lost.
    #[serde(rename = "c", skip_serializing_if = "Option::is_none")]
    pub cloid: Option<Cloid>,
}

impl OrderRequest {
    /// Its side.
    pub const fn side(&self) -> Side {
        if self.is_buy { Side::Buy } else { Side::Sell }
    }
}

/// When an order trades.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum OrderKind {
    /// It goes to the book at once.
    Limit {
        /// What it does there.
        tif: Tif,
    },
    /// The venue holds it until the mark reaches a price.
    Trigger {
        /// Whether it then takes what it can, within 10%, rather than resting at its limit.
        is_market: bool,
        /// The mark at which it fires.
        trigger_px: CoinPrice,
        /// From which direction.
        tpsl: Tpsl,
    },
}

/// Time in force.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tif {
    /// Post-only: refused if it would trade at once.
    Alo,
    /// Takes what it can at once, and no more.
    Ioc,
    /// Takes what it can, and the rest stays.
    Gtc,
}

/// The purpose of a trigger.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tpsl {
    /// Take profit: a sale fires on a rise, and a purchase on a fall.
    Tp,
    /// Stop loss: a sale fires on a fall, and a purchase on a rise.
    Sl,
}

/// How the triggers in an action relate to the position.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Grouping {
    /// Each order stands alone.
    Na,
    /// The first order is the parent of the triggers after it, which are placed once it fills.
    NormalTpsl,
    /// The triggers belong to the position.
    PositionTpsl,
}

/// An order to cancel.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cancel {
    /// See [`Market::asset`](crate::Market::asset).
    #[serde(rename = "a")]
    pub asset: u32,
    /// The venue's id.
    #[serde(rename = "o")]
    pub oid: Oid,
}

/// An order to cancel.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct CancelByCloid {
    /// See [`Market::asset`](crate::Market::asset).
    pub asset: u32,
    /// The client's id.
    pub cloid: Cloid,
}
