//! A wallet and the books it would trade on, read at one block into a core [`Exchange`].
//!
//! The chain is the authority and the core explains it: the model must first reproduce the wallet's present margins,
//! and a [`Portfolio`] carries the reasons, if any, why its figures may not be exact.

mod assemble;
mod counterparties;
mod hints;
mod levels;
mod own_place;
mod reader;
mod reconcile;
mod request;

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::Address;
use hashpower_core::{
    Exchange, Execution, Intent, Market, Match, OrderId, Price, Revert, Shortfall, Side, Timestamp, Usdc,
};

use self::levels::is_unknown_maker;
pub use self::request::Request;
use super::{Conditions, Funds, Head, Holdings};
use crate::{Context, ToolResult};

/// The empty account of a portfolio that was loaded without a wallet.
const NOBODY: Address = Address::repeat_byte(0xfd);

#[derive(Clone, Debug)]
pub struct Portfolio {
    pub head: Head,
    pub conditions: Conditions,
    /// Holds the wallet's whole account, and the books as far as they were asked for.
    pub exchange: Exchange,
    /// The wallet asked for, or an empty stand-in.
    pub wallet: Address,
    /// What the wallet holds outside the vault. Zero for the stand-in.
    pub funds: Funds,
    /// Why margins from `exchange` may differ from the chain's, as sentences.
    pub doubts: Vec<String>,
    /// False if orders at expired dates were asked for and the subgraph could not say.
    pub has_expired_orders: bool,
    /// False if the other holders of an expiry were asked for, and the subgraph could not say or named too many.
    pub has_all_holders: bool,
    /// For each side of each book read, where its orders stop being known.
    first_unread: BTreeMap<(Market, Side), Option<Price>>,
    /// The other wallets whose balance is loaded, each with a market where its position is.
    others_read: BTreeSet<(Address, Market)>,
}

/// An exchange holding only a guess of the wallet's orders, with those `named` if they rest.
///
/// For an order not seen before that takes a round, which also warms the next read.
pub async fn guess_orders(cx: &Context, wallet: Address, named: &[OrderId]) -> ToolResult<Exchange> {
    let mut orders = Holdings::last_seen(cx, wallet).unwrap_or_default().orders;
    if named.iter().any(|id| orders.iter().all(|order| order.id != *id)) {
        orders = hints::warm_up(cx, wallet, named).await?;
    }
    let mut exchange = Exchange::new(cx.config().contracts, Timestamp::ZERO);
    for order in orders {
        // A node's word may be nonsense, and a guess can do without it.
        if exchange.order(order.market.venue(), order.id).is_none() && exchange.load_order(order).is_err() {
            break;
        }
    }
    Ok(exchange)
}

impl Portfolio {
    pub fn has_wallet(&self) -> bool {
        self.wallet != NOBODY
    }

    pub fn balance(&self) -> Usdc {
        self.exchange.account(self.wallet).balance
    }

    /// The exchange as if its oracle's last answer were fresh, for saying what can be said while it is stale.
    pub fn at_last_price(&self) -> Exchange {
        let mut exchange = self.exchange.clone();
        if self.is_stale() {
            exchange.oracle.updated_at = exchange.now;
        }
        exchange
    }

    pub fn is_stale(&self) -> bool {
        self.conditions.oracle_fault == Some(Revert::OracleStale)
    }

    /// Says why figures from [`Self::at_last_price`] may not be the chain's, and returns whether they are exact.
    pub fn warn_of_estimates(&self, cx: &Context) -> bool {
        self.doubts.iter().for_each(|doubt| cx.warn(doubt));
        if self.is_stale() {
            cx.warn("Marks, PnL and margins are at the oracle's last price, which is stale.");
        }
        self.doubts.is_empty() && self.conditions.oracle_fault.is_none()
    }

    /// Whether every level that `intent` could take was read with its size.
    pub fn covers(&self, intent: &Intent) -> bool {
        let Intent { market, price: limit, quantity, .. } = *intent;
        let side = quantity.side();
        match self.first_unread.get(&(market, side.opposite())) {
            Some(&Some(unread)) if side.accepts(limit, unread) => {
                let known =
                    self.exchange.book(market).levels(side.opposite()).take_while(|(price, _)| *price != unread);
                known.fold(0_i128, |total, (_, level)| total.saturating_add(level.size.get())) >= quantity.abs().get()
            }
            read => read.is_some(),
        }
    }

    /// Whether a level was read whose orders are not known one by one.
    pub fn has_unknown_queue(&self, market: Market) -> bool {
        let mut accounts = self.exchange.accounts();
        accounts.any(|(owner, account)| is_unknown_maker(owner) && !account.order_ids(market).is_empty())
    }

    /// The trades of `execution` with levels whose orders are not known one by one.
    pub fn unverified_trades<'a>(&self, execution: &'a Execution) -> impl Iterator<Item = &'a Match> + use<'a> {
        execution.matches().filter(|trade| is_unknown_maker(trade.maker))
    }

    /// The price of a level at which `execution` may meet the wallet's own order where it seems to trade.
    pub fn uncertain_self_cross(&self, execution: &Execution) -> Option<Price> {
        let is_left_behind = |trade: &&Match| {
            let mut own = execution.after.orders_of(self.wallet);
            own.any(|it| (it.market, it.price) == (trade.market, trade.price) && it.quantity.opposes(trade.quantity))
        };
        self.unverified_trades(execution).find(is_left_behind).map(|trade| trade.price)
    }

    /// Why the figures of `execution` may differ from the chain's. Empty means that they are exact.
    pub fn doubts_about(&self, execution: &Execution) -> Vec<String> {
        let mut doubts = self.doubts.clone();
        doubts.extend(self.unverified_trades(execution).next().map(|trade| {
            format!(
                "The subgraph's orders at {} are missing or do not match the chain's total, so fees and PnL, which round \
                 per resting order, may be off by a few base units.",
                trade.price.dollars()
            )
        }));
        doubts.extend(self.uncertain_self_cross(execution).map(|price| {
            format!("The wallet's place in the queue at {} is not known, and is taken to be last.", price.dollars())
        }));
        doubts.extend(self.doubt_about_payment(execution));
        doubts
    }

    /// A sentence for a gain in `execution` that may be paid otherwise than the model says.
    pub fn doubt_about_payment(&self, execution: &Execution) -> Option<String> {
        let doubt =
            "The insurance fund is small and the makers are not known, so a gain may be paid more or less fully.";
        (self.exchange.rules.shortfall == Shortfall::Lost && self.lacks_makers_of(execution)).then(|| doubt.to_owned())
    }
}
