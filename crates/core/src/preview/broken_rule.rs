//! The reasons for which a proposal can fail.

use crate::{Intent, Market, Price, Quantity, Revert, TimeInForce, Usdc};

/// More than there are kinds of rule, so that a batch can break one several times.
pub(super) const MAX_RULES: usize = 12;

/// One reason why a proposal would not succeed, with the figures behind it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum BrokenRule {
    /// A revert of which no more is known, such as a halt or a stale oracle.
    Other(Revert),
    /// A batch cancels an order that does not rest, or names it twice.
    Cancel {
        /// Its place among the cancels, from zero.
        entry: usize,
        /// The contract's error.
        revert: Revert,
    },
    /// A batch shrinks an order that does not rest, or to a size that is not smaller.
    Reduction {
        /// Its place among the reductions, from zero.
        entry: usize,
        /// The signed size that it would keep.
        kept: Quantity,
        /// The order's size, if it rests.
        resting: Option<Quantity>,
        /// The contract's error.
        revert: Revert,
    },
    /// An order has a price, size or expiry that no order may have.
    Malformed {
        /// The order.
        intent: Intent,
        /// The contract's error.
        revert: Revert,
    },
    /// The balance is too small.
    Margin(MarginShortfall),
    /// An IOC finds nothing, or a FOK not enough.
    Unfilled {
        /// The order.
        intent: Intent,
        /// The unsigned size on offer within its limit.
        available: Quantity,
        /// The best price on the other side.
        best: Option<Price>,
    },
    /// An order would rest at a new price on a side that has no room for one.
    TooManyLevels {
        /// The order.
        intent: Intent,
        /// The prices that a side may have.
        most: usize,
    },
    /// The wallet would have too many orders in one market.
    TooManyOrders {
        /// That market.
        market: Market,
        /// The orders that a wallet may have there.
        most: usize,
        /// The contract's error.
        revert: Revert,
    },
    /// The transaction needs more gas than one may use, or so nearly that it is not safe to send.
    OverGasCap {
        /// The model's estimate.
        needed: u64,
    },
    /// Reduce-only orders would grow or flip a position.
    NotReducing {
        /// Where the position is.
        market: Market,
        /// Its signed size.
        held: Quantity,
        /// The signed size that would reduce it, after the orders that already rest.
        reducible: Quantity,
        /// The signed size asked for.
        asked: Quantity,
    },
    /// A post-only order would meet the other side.
    WouldTake {
        /// The order.
        intent: Intent,
        /// The price that it would meet.
        at: Price,
    },
    /// A post-only order is an IOC or a FOK.
    NeverRests(TimeInForce),
}

/// How an account falls short of what its orders need.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MarginShortfall {
    /// The balance before the orders.
    pub balance_before: Usdc,
    /// The balance after their fees and realised losses.
    pub balance_after: Usdc,
    /// Initial margin before the orders.
    pub initial_before: Usdc,
    /// Initial margin after them.
    pub initial_after: Usdc,
    /// Whether a loss that the orders realise takes the whole balance.
    pub loss_exceeds_balance: bool,
    /// The least deposit that lets them pass, if one would.
    pub deposit: Option<Usdc>,
}

impl BrokenRule {
    /// The name for running out of gas, for which the contracts have none.
    pub const OUT_OF_GAS: &str = "OutOfGas";

    /// The contract's word for the error, or `OutOfGas`, `ReduceOnly` or `PostOnly`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Other(revert)
            | Self::Cancel { revert, .. }
            | Self::Reduction { revert, .. }
            | Self::Malformed { revert, .. }
            | Self::TooManyOrders { revert, .. } => revert.name(),
            Self::Margin(_) => Revert::InsufficientMarginBalance.name(),
            Self::Unfilled { .. } => Revert::TimeInForceNotFilled.name(),
            Self::TooManyLevels { .. } => Revert::MaxPriceLevelsReached.name(),
            Self::OverGasCap { .. } => Self::OUT_OF_GAS,
            Self::NotReducing { .. } => "ReduceOnly",
            Self::WouldTake { .. } | Self::NeverRests(_) => "PostOnly",
        }
    }

    /// Whether this is one of the proposal's own conditions, which the contracts would not enforce.
    pub fn is_own_condition(&self) -> bool {
        matches!(self, Self::NotReducing { .. } | Self::WouldTake { .. } | Self::NeverRests(_))
    }
}
