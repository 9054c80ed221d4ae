//! The transactions that anyone may send to the exchange.

use std::fmt;

use alloy_primitives::Address;
use serde::{Deserialize, Serialize};

use crate::{Expiry, Intent, Market, OrderId, Quantity, Reduction, Usdc, Venue};

/// One transaction. Every intent in a batch must be for the batch's venue.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    /// Lets the vault take this much USDC. The token is not part of an [`Exchange`](crate::Exchange).
    Approve {
        /// The new allowance, which replaces the old one.
        amount: Usdc,
    },
    /// Moves USDC from the wallet into the vault. It needs an allowance.
    Deposit {
        /// How much to move.
        amount: Usdc,
    },
    /// Moves USDC from the vault to the wallet. Initial margin must stay behind.
    Withdraw {
        /// How much to move.
        amount: Usdc,
    },
    /// `createOrder`, the only call with the reducing exception to the margin check.
    Place(Intent),
    /// `createOrders`.
    PlaceBatch {
        /// The venue called.
        venue: Venue,
        /// Placed in turn, with one margin check at the end. There must be at least one.
        intents: Vec<Intent>,
    },
    /// `updateOrders`: the cancels, then the reductions, then the intents, all or nothing.
    Update {
        /// The venue called.
        venue: Venue,
        /// The sender's orders to remove.
        cancels: Vec<OrderId>,
        /// The sender's orders to shrink.
        reductions: Vec<Reduction>,
        /// The orders to place. Without any, there is no margin check.
        intents: Vec<Intent>,
    },
    /// Removes one of the sender's orders. It needs no margin and no oracle.
    Cancel {
        /// Where the order rests.
        venue: Venue,
        /// The order to remove.
        id: OrderId,
    },
    /// Shrinks one of the sender's orders. It needs no margin and no oracle.
    Reduce {
        /// Where the order rests.
        venue: Venue,
        /// The order and its new size.
        reduction: Reduction,
    },
    /// Brings the perpetual's funding index up to date. It settles nobody's funding.
    UpdateFunding,
    /// Deletes expired futures orders, skipping ids that are not.
    RemoveOutdated {
        /// Anyone's orders.
        ids: Vec<OrderId>,
    },
    /// Fixes a matured date's settlement price at the present index, unless it has one. It pays nobody.
    RecordSettlementPrice {
        /// The date to price.
        expiry: Expiry,
    },
    /// Settles matured futures, all or nothing.
    Settle {
        /// Each wallet and date, settled in this order. A loser's payment can fund a later winner.
        positions: Vec<(Address, Expiry)>,
    },
    /// Removes one order of an account that is under maintenance margin, and charges it the fee.
    LiquidateOrder {
        /// Where the order rests.
        venue: Venue,
        /// The account being liquidated.
        user: Address,
        /// The order to remove.
        id: OrderId,
    },
    /// Liquidates orders in turn until the account is healthy, skipping ids that are not its own.
    LiquidateOrders {
        /// Where the orders rest.
        venue: Venue,
        /// The account being liquidated.
        user: Address,
        /// The orders to remove.
        ids: Vec<OrderId>,
    },
    /// Closes a position at the mark, for an account that is under maintenance margin and has no orders.
    LiquidatePosition {
        /// Where the position is.
        market: Market,
        /// The account being liquidated.
        user: Address,
        /// The most to close, unsigned.
        size: Quantity,
    },
    /// Liquidates futures in turn, until the account is healthy.
    LiquidatePositions {
        /// The account being liquidated.
        user: Address,
        /// Each date, with the most to close there.
        legs: Vec<(Expiry, Quantity)>,
    },
}

impl Action {
    /// The new orders that this places.
    pub fn intents(&self) -> &[Intent] {
        match self {
            Self::Place(intent) => std::slice::from_ref(intent),
            Self::PlaceBatch { intents, .. } | Self::Update { intents, .. } => intents,
            _ => &[],
        }
    }

    /// As [`Self::intents`], to change them.
    pub fn intents_mut(&mut self) -> &mut [Intent] {
        match self {
            Self::Place(intent) => std::slice::from_mut(intent),
            Self::PlaceBatch { intents, .. } | Self::Update { intents, .. } => intents,
            _ => &mut [],
        }
    }

    /// The venue called, or `None` for the token and the vault.
    pub fn venue(&self) -> Option<Venue> {
        match self {
            Self::Approve { .. } | Self::Deposit { .. } | Self::Withdraw { .. } => None,
            Self::Place(Intent { market, .. }) | Self::LiquidatePosition { market, .. } => Some(market.venue()),
            Self::PlaceBatch { venue, .. }
            | Self::Update { venue, .. }
            | Self::Cancel { venue, .. }
            | Self::Reduce { venue, .. }
            | Self::LiquidateOrder { venue, .. }
            | Self::LiquidateOrders { venue, .. } => Some(*venue),
            Self::UpdateFunding => Some(Venue::Perps),
            Self::RemoveOutdated { .. }
            | Self::RecordSettlementPrice { .. }
            | Self::Settle { .. }
            | Self::LiquidatePositions { .. } => Some(Venue::Futures),
        }
    }
}

/// Plain words, for a person about to sign.
impl fmt::Display for Action {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let placed = self.intents().iter().map(Intent::to_string);
        let clauses: Vec<String> = match self {
            Self::Approve { amount } => vec![format!("let the vault take {} of USDC", amount.exact_dollars())],
            Self::Deposit { amount } => vec![format!("deposit {} into the vault", amount.exact_dollars())],
            Self::Withdraw { amount } => vec![format!("withdraw {} from the vault", amount.exact_dollars())],
            Self::Place(_) | Self::PlaceBatch { .. } => placed.collect(),
            Self::Update { venue, cancels, reductions, .. } => {
                let cancelled = (!cancels.is_empty()).then(|| format!("cancel {}", orders(*venue, cancels.len())));
                let shrunk = reductions.iter().map(|reduction| shrink(*venue, reduction));
                cancelled.into_iter().chain(shrunk).chain(placed).collect()
            }
            Self::Cancel { venue, id } => vec![format!("cancel {venue} order {id}")],
            Self::Reduce { venue, reduction } => vec![shrink(*venue, reduction)],
            Self::UpdateFunding => vec!["update the funding index".to_owned()],
            Self::RemoveOutdated { ids } => vec![format!("clear {} past expiry", orders(Venue::Futures, ids.len()))],
            Self::RecordSettlementPrice { expiry } => {
                vec![format!("fix the settlement price of {}", Market::Futures(*expiry))]
            }
            Self::Settle { positions } => {
                let runs = positions.chunk_by(|(_, one), (_, next)| one == next);
                runs.filter_map(|run| Some(settle(run.first()?.1, run.len()))).collect()
            }
            Self::LiquidateOrder { user, .. } | Self::LiquidateOrders { user, .. } => {
                vec![format!("liquidate orders of {user:#x}")]
            }
            Self::LiquidatePosition { user, .. } | Self::LiquidatePositions { user, .. } => {
                vec![format!("liquidate positions of {user:#x}")]
            }
        };
        formatter.write_str(&clauses.join("; "))
    }
}

fn orders(venue: Venue, count: usize) -> String {
    format!("{count} {venue} order{}", if count == 1 { "" } else { "s" })
}

fn settle(expiry: Expiry, wallets: usize) -> String {
    let whose = if wallets == 1 { String::new() } else { format!(" for {wallets} wallets") };
    format!("settle matured {}{whose}", Market::Futures(expiry))
}

fn shrink(venue: Venue, reduction: &Reduction) -> String {
    format!("shrink {venue} order {} to {}", reduction.id, venue.contracts(reduction.quantity.abs()))
}
