//! What a transaction did, as the contracts log it.

use alloy_primitives::{Address, I256};

use crate::{Expiry, Market, Order, OrderId, Price, Quantity, Timestamp, Usdc, Venue};

/// One log of the venues or the vault, decoded. [`Event::decode`] reads one from a receipt.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Event {
    /// Logged for every order, with its full size, before matching.
    OrderCreated(Order),
    /// The signed size left. This is a trade only if an `OrderMatched` goes with it.
    OrderUpdated {
        /// Where the order is.
        venue: Venue,
        /// The order.
        id: OrderId,
        /// The wallet that placed it.
        owner: Address,
        /// What is left of it, signed. Zero when it is finished.
        quantity: Quantity,
    },
    /// An order was removed by its owner, by meeting its owner's new order, by liquidation or after expiry.
    OrderCancelled {
        /// Where the order was.
        venue: Venue,
        /// The order.
        id: OrderId,
        /// The wallet that placed it.
        owner: Address,
    },
    /// The taker's order is the last one created.
    OrderMatched(Match),
    /// `delta` is the change of the funding index, not a rate.
    FundingUpdated {
        /// What one long contract paid since the last update, in USDC base units times 10^18.
        delta: I256,
        /// The new [`Funding::index`](crate::Funding::index).
        index: I256,
        /// The block's time.
        time: Timestamp,
    },
    /// Positive when the user paid.
    FundingSettled {
        /// The wallet whose funding was settled.
        user: Address,
        /// What was due, even where less could be paid.
        amount: Usdc,
    },
    /// Positive when the user gained.
    DriftSettled {
        /// The wallet whose drift was settled.
        user: Address,
        /// Taken off the position's entry value. No USDC moves.
        amount: Usdc,
    },
    /// Follows the `OrderCancelled` of an order that a liquidator removed.
    OrderLiquidated {
        /// Where the order was.
        venue: Venue,
        /// The order.
        id: OrderId,
        /// The account liquidated.
        user: Address,
        /// The transaction's sender.
        liquidator: Address,
        /// What the account paid, of which the liquidator gets a share.
        fee: Usdc,
    },
    /// `closed` has the position's sign, and `fee` is the whole fee, not the liquidator's share.
    PositionLiquidated {
        /// Where the position was.
        market: Market,
        /// The account liquidated.
        user: Address,
        /// The transaction's sender.
        liquidator: Address,
        /// The size closed.
        closed: Quantity,
        /// Realised at the mark, before the fee.
        pnl: Usdc,
        /// What the account paid.
        fee: Usdc,
    },
    /// The backstop took over a liquidated position. Venues before 6.7 have no backstop.
    BackstopAssigned {
        /// Where the position is.
        market: Market,
        /// The account liquidated.
        user: Address,
        /// Signed as the backstop now holds it.
        quantity: Quantity,
        /// The mark at which it changed hands.
        price: Price,
    },
    /// A matured future was closed at its settlement price.
    PositionSettled {
        /// The future's date.
        expiry: Expiry,
        /// The wallet that held it.
        user: Address,
        /// The whole position, with its sign.
        closed: Quantity,
        /// What was due. See [`unpaid_at_settlement`](crate::unpaid_at_settlement) for what did not arrive.
        pnl: Usdc,
        /// The settlement price.
        price: Price,
        /// The transaction's sender.
        settled_by: Address,
    },
    /// A date's settlement price was fixed. This happens once.
    SettlementPriceRecorded {
        /// The future's date.
        expiry: Expiry,
        /// The index at that moment.
        price: Price,
        /// The transaction's sender.
        recorded_by: Address,
    },
    /// USDC entered the vault.
    Deposited {
        /// The account credited.
        user: Address,
        /// How much.
        amount: Usdc,
        /// The wallet that the USDC came from.
        sender: Address,
    },
    /// USDC left the vault.
    Withdrawn {
        /// The account debited.
        user: Address,
        /// How much.
        amount: Usdc,
        /// The wallet that the USDC went to.
        recipient: Address,
    },
    /// What `payer` owed `receiver` and could not pay. If the insurance fund is the payer, a winner lost this much.
    BadDebt {
        /// A trader, the backstop or the insurance fund.
        payer: Address,
        /// `None` on 6.5, where the venue logs this and not the vault.
        receiver: Option<Address>,
        /// The part that was not paid.
        amount: Usdc,
        /// The address of the venue that asked for the payment.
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
    /// Where it traded.
    pub market: Market,
    /// The resting order.
    pub maker_order: OrderId,
    /// The resting order's owner.
    pub maker: Address,
    /// The incoming order's owner.
    pub taker: Address,
    /// The resting order's price.
    pub price: Price,
    /// Signed as the taker traded it.
    pub quantity: Quantity,
    /// Negative for a rebate. Both fees are as computed, even where less could be paid.
    pub maker_fee: Usdc,
    /// Negative for a rebate.
    pub taker_fee: Usdc,
    /// The maker's signed position after the trade.
    pub maker_position: Quantity,
    /// The taker's signed position after the trade.
    pub taker_position: Quantity,
    /// The maker's average entry price after the trade, or zero if it is flat.
    pub maker_entry: Price,
    /// The taker's average entry price after the trade, or zero if it is flat.
    pub taker_entry: Price,
}
