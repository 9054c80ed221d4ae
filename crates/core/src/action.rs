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
        amount: Usdc,
    },
    Deposit {
        amount: Usdc,
    },
    Withdraw {
        amount: Usdc,
    },
    /// `createOrder`, the only call with the reducing exception to the margin check.
    Place(Intent),
    /// `createOrders`.
    PlaceBatch {
        venue: Venue,
        intents: Vec<Intent>,
    },
    /// `updateOrders`: the cancels, then the reductions, then the intents, all or nothing.
    Update {
        venue: Venue,
        cancels: Vec<OrderId>,
        reductions: Vec<Reduction>,
        intents: Vec<Intent>,
    },
    Cancel {
        venue: Venue,
        id: OrderId,
    },
    Reduce {
        venue: Venue,
        reduction: Reduction,
    },
    UpdateFunding,
    /// Deletes expired futures orders, skipping ids that are not.
    RemoveOutdated {
        ids: Vec<OrderId>,
    },
    RecordSettlementPrice {
        expiry: Expiry,
    },
    /// Settles matured futures, all or nothing.
    Settle {
        positions: Vec<(Address, Expiry)>,
    },
    LiquidateOrder {
        venue: Venue,
        user: Address,
        id: OrderId,
    },
    LiquidateOrders {
        venue: Venue,
        user: Address,
        ids: Vec<OrderId>,
    },
    LiquidatePosition {
        market: Market,
        user: Address,
        size: Quantity,
    },
    /// Liquidates futures in turn, until the account is healthy.
    LiquidatePositions {
        user: Address,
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
