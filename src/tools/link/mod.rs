//! Signing links. A link's fragment holds an intent and its worst prices, and never calldata or a contract's address.

mod reading;
mod writing;

use alloy_primitives::Address;
use hashpower_core::hedge::Ratio;
use hashpower_core::preview::Proposal;
use hashpower_core::{Action, Intent, Market, Side, Timestamp, Usdc, Venue};
use schemars::JsonSchema;
use serde::Serialize;

pub(super) use self::writing::{page_origin, sign_url};
use super::{Fields, Report};
use crate::read::Portfolio;
use crate::trade::{CancelArgs, CloseArgs};

/// How a link names the perpetual. It names a future by its expiry.
const PERPETUAL: &str = "perp";

/// A link as it was read. Anyone can write one, so none of it is trusted.
#[derive(Debug)]
pub(super) struct Link {
    pub goal: Goal,
    /// Without one, any wallet may sign.
    pub wallet: Option<Address>,
    pub made_at: Option<Timestamp>,
    /// The block at which it was made, or 0 if it does not say.
    pub made_in: u64,
    /// The [`holdings`] that the goal was sized for.
    pub held: String,
}

/// What a link asks for. The price of each intent is the worst that it may trade at.
#[derive(Debug)]
pub(super) enum Goal {
    Deposit(Usdc),
    /// Without an amount, the most allowed.
    Withdraw(Option<Usdc>),
    Cancel(CancelArgs),
    Close {
        args: CloseArgs,
        worst: Vec<Intent>,
    },
    Trade(Proposal),
    Hedge {
        roll: Vec<Intent>,
        legs: Vec<Intent>,
        rise: Ratio,
        /// Collateral that funding and the halving are expected to take.
        reserve: Usdc,
    },
}

impl Goal {
    /// Whether it would be wrong for an account that holds anything else than it did: done twice, it would double.
    pub(super) fn depends_on_holdings(&self) -> bool {
        match self {
            Self::Hedge { .. } => true,
            Self::Close { args, .. } => args.fraction_bps.0 < 10_000,
            _ => false,
        }
    }
}

/// One venue's legs as the transaction that trades all of them or none, if it has any.
pub(super) fn all_or_none(venue: Venue, legs: &[Intent]) -> Option<Action> {
    let intents: Vec<Intent> = legs.iter().copied().filter(|leg| leg.market.venue() == venue).collect();
    (!intents.is_empty()).then_some(Action::PlaceBatch { venue, intents })
}

/// The wallet's position less its asks, in each open market. An ask that fills leaves this as it was.
pub(super) fn holdings(portfolio: &Portfolio) -> String {
    let exchange = &portfolio.exchange;
    let held = |market: Market| {
        let orders = exchange.orders_of(portfolio.wallet);
        let asks = orders.filter(|order| order.market == market && order.quantity.side() == Side::Sell);
        let position = exchange.account(portfolio.wallet).position(market).quantity;
        let size = asks.map(|ask| ask.quantity.get()).fold(position.get(), i128::saturating_add);
        (size != 0).then(|| format!("{}:{size}", market_name(market)))
    };
    exchange.open_markets().into_iter().filter_map(held).collect::<Vec<_>>().join(",")
}

fn market_name(market: Market) -> String {
    market.expiry().map_or_else(|| PERPETUAL.to_owned(), |expiry| expiry.get().to_string())
}

// A result with the link that signs it. A doc comment here would become every such result's description.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Signable<T> {
    /// A page where the user signs this in their own wallet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sign_url: Option<String>,
    #[serde(flatten)]
    pub report: T,
}

impl<T: Report> Report for Signable<T> {
    const BRIEF: Option<fn(&mut Fields)> = T::BRIEF;

    fn summary(&self) -> String {
        self.report.summary()
    }

    fn abridged(self) -> Self {
        Self { report: self.report.abridged(), ..self }
    }
}
