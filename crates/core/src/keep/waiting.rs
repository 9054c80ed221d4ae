//! What a kept hedge is waiting for.

use std::fmt;

use super::layout::Move;
use crate::hedge::HashDays;
use crate::{Expiry, Market, Price, Quantity, Revert, Usdc};

/// Something that should be done, and cannot be yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Wait {
    /// The exchange takes no orders.
    Halt,
    /// This much is still to be sold here, and a part of it is on offer.
    Buyers(Market, Quantity),
    /// The market is under the lowest price.
    Price(Market, Price),
    /// The owner's limits leave no room for a sale here.
    Limits(Market),
    /// The balance is under the advised level, and no more can be deposited now.
    Collateral {
        /// For what it holds, and would sell or offer now.
        advised: Usdc,
        /// What the vault holds.
        balance: Usdc,
    },
    /// The wallet has sold or offered this much outside the hedge, which sells that much less.
    OtherShorts(HashDays),
    /// A leg has expired, and has yet to be paid.
    Settlement(Expiry),
    /// A roll is due.
    Roll(Move, Obstacle),
    /// The perpetual must grow by this much for a halving.
    Regrowth(HashDays, Obstacle),
    /// A short has no production behind it.
    BuyBack(Market, HashDays, Obstacle),
}

/// Why not even one contract can be rolled or bought back.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Obstacle {
    /// This book offers nothing within the slippage.
    ThinBook(Market),
    /// This book trades further from its mark than the owner's limits allow.
    FarFromMark(Market),
    /// The two books are too far apart.
    NetPrice {
        /// What moving a contract would cost.
        least: Usdc,
        /// What the terms allow.
        most: Usdc,
    },
    /// The gain could be lost, or halt the exchange, with this in the insurance fund.
    Fund(Usdc),
    /// The owner's limits leave no room.
    Limits,
    /// It would not fit in a transaction.
    Gas,
    /// The wallet no longer has the short, or bids for it already.
    NotHeld,
    /// The contracts would refuse.
    Reverts(Revert),
}

impl fmt::Display for Wait {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Halt => write!(formatter, "The exchange is halted."),
            Self::Buyers(market, size) => {
                write!(formatter, "It waits for buyers of {} of {market}.", market.venue().contracts(*size))
            }
            Self::Price(market, lowest) => {
                write!(formatter, "It waits for {market} to reach its lowest price, {}.", lowest.dollars())
            }
            Self::Limits(market) => write!(formatter, "It waits for room under the policy's limits to sell {market}."),
            Self::Collateral { advised, balance } => write!(
                formatter,
                "It should have {} of collateral and has {}, so it sells only what that backs.",
                advised.dollars(),
                balance.dollars()
            ),
            Self::OtherShorts(size) => {
                write!(formatter, "The wallet has sold or offered {size} besides, so it sells that much less.")
            }
            Self::Settlement(expiry) => write!(formatter, "It waits for the leg of {} to be settled.", expiry.date()),
            Self::Roll(Move { from, to, contracts, .. }, obstacle) => {
                write!(formatter, "It waits to roll {contracts} from {} to {}: {obstacle}.", from.date(), to.date())
            }
            Self::Regrowth(size, obstacle) => {
                write!(
                    formatter,
                    "It waits to sell {size} more of the perpetual, which has fallen for the halving: {obstacle}."
                )
            }
            Self::BuyBack(market, size, obstacle) => {
                write!(formatter, "It waits to buy back {size} of {market}: {obstacle}.")
            }
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ThinBook(market) => write!(formatter, "nobody will trade {market} within its slippage"),
            Self::FarFromMark(market) => {
                write!(
                    formatter,
                    "{market} trades further from its mark than the policy's max_futures_basis_bps allows"
                )
            }
            Self::NetPrice { least, most } => {
                write!(formatter, "that would cost {} a contract, and it may pay {}", least.dollars(), most.dollars())
            }
            Self::Fund(fund) => {
                write!(formatter, "the insurance fund holds {}, too little to be sure of the gain", fund.dollars())
            }
            Self::Limits => formatter.write_str("the policy's limits leave no room"),
            Self::Gas => formatter.write_str("it would meet too many small orders for one transaction"),
            Self::NotHeld => formatter.write_str("the wallet has no such short that it is not bidding for already"),
            Self::Reverts(revert) => revert.fmt(formatter),
        }
    }
}
