//! One reading of the account, lined up with the journal.

use alloy_primitives::Address;
use hashpower_core::hedge::Halving;
use hashpower_core::plan::Scope;
use hashpower_core::{Action, Exchange, Expiry, Market, Quantity, Timestamp, Usdc};
use hashpower_mcp::read::{Markets, Portfolio, Sweep, SweepLimit};

use super::error::Result;
use crate::chain::{GasVerdict, L1Fees, WalletState};
use crate::model::{Call, Ledger, Transaction, Wei};
use crate::policy::{Policy, PolicyInForce};
use crate::tracking::Observation;

/// What a plan needs to have been read beside the account.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Books {
    None,
    /// What it takes to close the positions in this scope, with the losers who could pay for a matured gain.
    Closing(Scope),
    /// The books of every position, and nothing that needs a subgraph.
    Exits,
    Orders(Vec<Sweep>),
    /// No book, but the other wallets that hold this expiry.
    Holders(Expiry),
}

impl Books {
    /// For the steps of a plan that was made on an earlier reading.
    pub fn for_actions(actions: &[Action]) -> Self {
        let settles_others = actions.iter().find_map(|action| match action {
            Action::Settle { positions } if positions.len() > 1 => positions.last().map(|(_, expiry)| *expiry),
            _ => None,
        });
        let orders = || Self::Orders(actions.iter().flat_map(Action::intents).map(Sweep::of).collect());
        settles_others.map_or_else(orders, Self::Holders)
    }

    /// Each level's queue comes from a subgraph, which no signature should wait for, so it is left out.
    pub(super) fn sweeps(&self) -> Vec<Sweep> {
        let without_queue = |sweep: &Sweep| match sweep.markets {
            Markets::One(market, side) => Sweep { markets: Markets::Open(Scope::Market(market), side), ..*sweep },
            _ => *sweep,
        };
        let held = |scope| Sweep { markets: Markets::Held(scope), limit: SweepLimit::Slippage(9_999), size: None };
        match self {
            Self::None | Self::Holders(_) => Vec::new(),
            Self::Closing(scope) => vec![held(*scope)],
            Self::Exits => vec![held(Scope::Account)],
            Self::Orders(sweeps) => sweeps.iter().map(without_queue).collect(),
        }
    }
}

/// The account at one block, which includes every own transaction that the journal knows to be mined.
#[derive(Debug, Clone)]
pub struct View {
    pub ledger: Ledger,
    pub portfolio: Portfolio,
    pub books: Books,
    /// Signed, and not known to be in this reading.
    pub pending: Vec<Transaction>,
    pub observation: Observation,
    /// Read once, just after the account. All that is decided on this view goes by it.
    pub in_force: PolicyInForce,
    /// Whether it has news for a job that a reorg might explain, and the node could not rule one out.
    pub may_follow_reorg: bool,
    /// The journal's next nonce when `pending` was listed. If it has moved on, this view is out of date.
    pub(super) next_nonce: u64,
    /// Absent from the watcher's readings, which sign nothing.
    pub(super) wallet_state: Option<WalletState>,
    pub(super) l1_fees: L1Fees,
    /// The node's verdict on the [`Likely`](super::Likely) transaction.
    pub(super) guessed: Option<(Call, GasVerdict)>,
}

impl View {
    pub fn exchange(&self) -> &Exchange {
        &self.portfolio.exchange
    }

    pub fn policy(&self) -> &Policy {
        &self.in_force.policy
    }

    pub fn wallet(&self) -> Address {
        self.portfolio.wallet
    }

    pub fn wallet_usdc(&self) -> Usdc {
        self.portfolio.funds.usdc
    }

    pub fn wallet_eth(&self) -> Wei {
        Wei::saturating_from(self.portfolio.funds.eth)
    }

    pub fn block(&self) -> u64 {
        self.portfolio.head.number
    }

    pub fn time(&self) -> Timestamp {
        self.exchange().now
    }

    /// `None` if Bitcoin's state could not be read.
    pub fn next_halving(&self) -> Option<Halving> {
        self.portfolio.conditions.bitcoin.as_ref()?.as_ref().ok()?.next_halving().ok()
    }

    pub fn held(&self, market: Market) -> Quantity {
        self.exchange().account(self.wallet()).position(market).quantity
    }

    pub fn has_positions(&self) -> bool {
        self.exchange().account(self.wallet()).positions().next().is_some()
    }

    /// The price of gas when this was read, if that was asked.
    pub fn gas_price(&self) -> Option<Wei> {
        self.wallet_state.map(|wallet| wallet.prices.total)
    }

    /// What the pending transactions would do on the exchange.
    pub fn in_flight(&self) -> Result<Vec<Action>> {
        let mut actions = Vec::new();
        for transaction in &self.pending {
            let call = transaction.call()?;
            actions.extend(Action::decode(&self.exchange().contracts, call.to, &call.data));
        }
        Ok(actions)
    }
}
