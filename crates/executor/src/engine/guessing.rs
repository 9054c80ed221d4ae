//! Guessing a plan's first transaction, so that the node can run it while the account is being read.
//!
//! The node's verdict is used only if the plan then makes the very same call. A wrong guess costs a round.

use std::collections::BTreeMap;

use hashpower_core::{Action, Market, plan};
use hashpower_mcp::Context;
use hashpower_mcp::read::Quote;
use hashpower_mcp::trade::{CancelArgs, ModifyArgs, OrderArgs};

use super::executor::Executor;
use super::planning::CloseTerms;
use super::view::View;
use crate::model::Caller;

/// The transaction that a plan will probably begin with, or what to work it out from.
#[derive(Debug, Clone)]
pub enum Likely {
    Unknown,
    Action(Action),
    Order(Box<OrderArgs>, Caller),
    Cancel(CancelArgs, Caller),
    Close(CloseTerms),
}

impl From<Option<Action>> for Likely {
    fn from(action: Option<Action>) -> Self {
        action.map_or(Self::Unknown, Self::Action)
    }
}

impl Executor {
    /// What these changes would be if the wallet's orders are as expected.
    pub fn likely_change(&self, args: &ModifyArgs) -> Option<Action> {
        args.action(&self.expected_view()?.portfolio).ok()
    }

    /// It makes a request only for the prices of a book that this process has never seen.
    pub(super) async fn guess(&self, cx: &Context, likely: &Likely, expected: Option<&View>) -> Option<Action> {
        match likely {
            Likely::Unknown => None,
            Likely::Action(action) => Some(action.clone()),
            Likely::Order(args, caller) => match args.guess(cx, self.likely_quotes(cx, args, expected)).await {
                None => self.likely_batch(args, caller, expected?),
                guessed => guessed,
            },
            Likely::Cancel(args, caller) => {
                let view = expected?;
                let own = self.orders_of(view, caller.confinement()).ok()?;
                let named = args.select(cx, &view.portfolio).ok()?;
                plan::cancel(own.iter().filter(|order| named.contains(order))).into_iter().next()
            }
            Likely::Close(terms) => expected?.likely_close(*terms)?.into_iter().next(),
        }
    }

    /// The best prices that any tool last saw, or if that was the last reading, what the wallet has left of them.
    fn likely_quotes(&self, cx: &Context, args: &OrderArgs, expected: Option<&View>) -> BTreeMap<Market, Quote> {
        let quotes_in = |view: &View| args.quotes(&view.portfolio);
        let last_read = self.last_view.lock().as_ref().map(quotes_in).unwrap_or_default();
        let left = expected.map(quotes_in).unwrap_or_default();
        let likely = |market: Market| {
            let seen = Quote::last_seen(cx, market)?;
            let after_own_trades = left.get(&market).filter(|_| last_read.get(&market) == Some(&seen));
            Some((market, after_own_trades.copied().unwrap_or(seen)))
        };
        args.quoted_markets().into_iter().filter_map(likely).collect()
    }

    /// For orders that depend on the wallet's others, or on a book's depth.
    fn likely_batch(&self, args: &OrderArgs, caller: &Caller, view: &View) -> Option<Action> {
        let own = self.without_jobs(view, self.orders_of(view, Some(caller)).ok()?).ok()?;
        args.proposal_replacing(&view.portfolio, &own).ok().map(|proposal| proposal.action)
    }
}

impl View {
    /// The steps of a close, where a book whose depth was not read is taken to hold the whole order.
    pub fn likely_close(&self, terms: CloseTerms) -> Option<Vec<Action>> {
        let close = self.close(terms).ok()?;
        let unread = close.legs.into_iter().filter(|leg| !self.portfolio.covers(leg));
        Some(close.steps.into_iter().chain(unread.map(Action::Place)).collect())
    }
}
