//! What a transaction did, as the contracts log it.

use alloy_primitives::{Address, I256};

use crate::{Expiry, Market, Order, OrderId, Price, Quantity, Timestamp, Usdc, Venue};

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Event {
    /// Logged for every order, with its full size, before matching.
    OrderCreated(Order),
    /// The signed size left. This is a trade only if an `OrderMatched` goes with it.
    OrderUpdated {
        venue: Venue,
        id: OrderId,
        owner: Address,
        quantity: Quantity,
    },
    OrderCancelled {
        venue: Venue,
        id: OrderId,
        owner: Address,
    },
    /// The taker's order is the last one created.
    OrderMatched(Match),
    /// `delta` is the change of the funding index, not a rate.
    FundingUpdated {
        delta: I256,
        index: I256,
        time: Timestamp,
    },
    /// Positive when the user paid.
    FundingSettled {
        user: Address,
        amount: Usdc,
    },
    /// Positive when the user gained.
    DriftSettled {
        user: Address,
        amount: Usdc,
    },
    OrderLiquidated {
        venue: Venue,
        id: OrderId,
        user: Address,
        liquidator: Address,
        fee: Usdc,
    },
    /// `closed` has the position's sign, and `fee` is the whole fee, not the liquidator's share.
    PositionLiquidated {
        market: Market,
        user: Address,
        liquidator: Address,
        closed: Quantity,
        pnl: Usdc,
        fee: Usdc,
    },
    BackstopAssigned {
        market: Market,
        user: Address,
        quantity: Quantity,
        price: Price,
    },
    PositionSettled {
        expiry: Expiry,
        user: Address,
        closed: Quantity,
        pnl: Usdc,
        price: Price,
        settled_by: Address,
    },
    SettlementPriceRecorded {
        expiry: Expiry,
        price: Price,
        recorded_by: Address,
    },
    Deposited {
        user: Address,
        amount: Usdc,
        sender: Address,
    },
    Withdrawn {
        user: Address,
        amount: Usdc,
        recipient: Address,
    },
    /// What `payer` owed `receiver` and could not pay. If the insurance fund is the payer, a winner lost this much.
    BadDebt {
        payer: Address,
        /// `None` on 6.5, where the venue logs this and not the vault.
        receiver: Option<Address>,
        amount: Usdc,
        venue: Address,
    },
}

impl Event {
    /// The trade, if this is one.
    pub fn as_match(&self) -> Option<&Match> {
        match self {
            Self::OrderMatched(trade) => Some(trade),
            _ => None,
        }
    }
}

/// One trade against one resting order, at that order's price.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Match {
    pub market: Market,
    pub maker_order: OrderId,
    pub maker: Address,
    pub taker: Address,
    pub price: Price,
    /// Signed as the taker traded it.
    pub quantity: Quantity,
    /// Negative for a rebate. Both fees are as computed, even where less could be paid.
    pub maker_fee: Usdc,
    pub taker_fee: Usdc,
    pub maker_position: Quantity,
    pub taker_position: Quantity,
    pub maker_entry: Price,
    pub taker_entry: Price,
}
