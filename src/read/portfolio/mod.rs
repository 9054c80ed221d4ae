//! A wallet and the books it would trade on, read at one block into a core [`Exchange`].
//!
//! The chain is the authority and the core explains it: the model must first reproduce the wallet's present margins,
//! and a [`Portfolio`] carries the reasons, if any, why its figures may not be exact.

mod assemble;
mod reader;

use std::collections::BTreeMap;

use alloy_primitives::Address;
use futures_util::future::join4;
use hashpower_core::{Exchange, Execution, Intent, Market, OrderId, Price, Revert, Side, Timestamp, Usdc};

use self::reader::PortfolioReader;
use super::book::Queues;
pub use super::{Funds, Limit, Markets, Sweep};
use crate::read::{Conditions, Head, Holdings, confirm_beside};
use crate::upstream::Sharing;
use crate::{Context, ToolResult};

/// Stands in for the owners of a level whose queue is not known.
const UNKNOWN_MAKER: Address = Address::repeat_byte(0xfe);
/// The empty account of a portfolio that was loaded without a wallet.
const NOBODY: Address = Address::repeat_byte(0xfd);

/// What to load. The default is the market's parameters and the perpetual's best prices.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub wallet: Option<Address>,
    /// The parts of the books that orders might take.
    pub sweeps: Vec<Sweep>,
    /// Lists every price of those books, for orders that may rest. A sweep of one market always does.
    pub counts_levels: bool,
    /// Also finds orders left at expired dates, which only the futures subgraph can name. They carry no margin.
    pub expired_orders: bool,
    /// Orders that the wallet may have. Their dates are read even if they have expired.
    pub known_orders: Vec<(Market, OrderId)>,
}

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
    /// For each side of each book read, where its orders stop being known.
    first_unread: BTreeMap<(Market, Side), Option<Price>>,
}

impl Request {
    pub fn wallet(wallet: Address) -> Self {
        Self { wallet: Some(wallet), ..Self::default() }
    }

    /// One chain request when its guesses hold. It succeeds with a stale oracle, a halt or the subgraphs down.
    pub async fn load(&self, cx: &Context) -> ToolResult<Portfolio> {
        let reader = PortfolioReader::new(cx, self);
        let queues = Queues::read(cx, &self.sweeps);
        let hints = join4(reader.order_hints(cx), reader.book_hints(cx), reader.holding_hints(cx), queues);
        let (confirmed, (orders, .., mut queues)) =
            confirm_beside(cx, Sharing::Fresh, reader, hints, |reader, hints| {
                reader.learn(cx, &hints.0, &hints.1, hints.2.clone());
            })
            .await;
        let reading = confirmed?.value;
        queues.extend_to(cx, &reading.books).await;

        let mut portfolio = assemble::portfolio(cx, reading, &queues)?;
        if let (true, Some(Err(error))) = (self.expired_orders, orders) {
            portfolio.has_expired_orders = false;
            cx.warn(format!("Orders left at expired dates may be missing; all live ones are here. {}", error.cause));
        }
        Ok(portfolio)
    }
}

/// An exchange holding only the orders that `wallet` had when it was last loaded. It is a guess, of any age.
pub fn last_seen_orders(cx: &Context, wallet: Address) -> Option<Exchange> {
    let mut exchange = Exchange::new(cx.config().contracts, Timestamp::ZERO);
    cx.recall::<Holdings>(wallet)?.orders.iter().try_for_each(|order| exchange.load_order(*order)).ok()?;
    Some(exchange)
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

    /// Whether a level was read whose orders the subgraph did not account for.
    pub fn has_unknown_queue(&self, market: Market) -> bool {
        !self.exchange.account(UNKNOWN_MAKER).order_ids(market).is_empty()
    }

    /// Why the figures of `execution` may differ from the chain's. Empty means that they are exact.
    pub fn doubts_about(&self, execution: &Execution) -> Vec<String> {
        let unknown_queue = execution.matches().find(|trade| trade.maker == UNKNOWN_MAKER).map(|trade| {
            format!(
                "The subgraph's orders at {} are missing or do not match the chain's total, so fees and PnL, which round \
                 per resting order, may be off by a few base units, and the wallet's own orders there are assumed to be \
                 last.",
                trade.price.dollars()
            )
        });
        self.doubts.iter().cloned().chain(unknown_queue).collect()
    }
}
