//! Other wallets whose accounts decide whether this one is paid.
//!
//! Gains and losses pass through the insurance fund. While that is large they concern nobody else. Once it is small,
//! a maker who realises a loss in the same trade, or a loser who is settled first, is where a gain comes from.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::Address;
use hashpower_core::compact::CollectTree;
use hashpower_core::{Action, Event, Execution, Expiry, Market, Overflow, Usdc, Wide};

use super::Portfolio;
use super::levels::is_unknown_maker;
use crate::read::Batch;
use crate::read::subgraphs::holders::holders;
use crate::read::subgraphs::if_time_allows;
use crate::read::venue_views::PositionSlot;
use crate::read::wallet::LedgerSlots;
use crate::upstream::Sharing;
use crate::{Context, ToolResult};

/// More than one transaction can settle.
const MAX_HOLDERS: usize = 150;
/// Makers are paid before the taker. What they take is assumed to be under this many times the value traded.
const MAKERS_GAIN_BOUND: i128 = 10;

impl Portfolio {
    /// Loads the makers that `actions` would trade with, if the fund is small enough for them to matter.
    ///
    /// Returns whether any were loaded, which takes one more round.
    pub async fn load_makers(&mut self, cx: &Context, actions: &[Action]) -> ToolResult<bool> {
        let mut state = self.exchange.clone();
        let mut makers = BTreeSet::new();
        for action in actions {
            let execution = state.attempt(self.wallet, action);
            if self.payment_depends_on_makers(&execution) {
                makers.extend(execution.matches().map(|trade| (trade.maker, trade.market)));
            }
            state = execution.after;
        }
        makers.retain(|(maker, _)| !is_unknown_maker(*maker));
        self.load_others(cx, makers).await
    }

    /// Loads the other holders of each matured future whose gain the fund alone could not pay.
    pub async fn load_losers(&mut self, cx: &Context) -> ToolResult<()> {
        let mut state = self.exchange.clone();
        let matured = self.exchange.account(self.wallet).positions().filter_map(|(market, _)| market.expiry());
        let mut underfunded = Vec::new();
        for expiry in matured.filter(|expiry| expiry.has_passed(self.exchange.now)) {
            let run = state.attempt(self.wallet, &Action::Settle { positions: vec![(self.wallet, expiry)] });
            underfunded.extend((run.halts_vault() || !run.unpaid_gain().is_zero()).then_some(expiry));
            state = run.after;
        }
        self.load_holders(cx, &underfunded).await
    }

    pub(super) async fn load_holders(&mut self, cx: &Context, expiries: &[Expiry]) -> ToolResult<()> {
        if expiries.is_empty() {
            return Ok(());
        }
        let holders = if_time_allows(cx, holders(cx, expiries)).await.unwrap_or_else(|error| {
            cx.warn(format!("Losers cannot be settled first, since it is not known who they are. {}", error.cause));
            self.has_all_holders = false;
            Vec::new()
        });
        self.has_all_holders &= holders.len() <= MAX_HOLDERS;
        let largest = holders.into_iter().take(MAX_HOLDERS).map(|(holder, expiry)| (holder, Market::Futures(expiry)));
        self.load_others(cx, largest.collect_tree()).await.map(drop)
    }

    /// Whether what the wallet is paid in `execution` rests on a maker whose account was not read.
    pub(super) fn lacks_makers_of(&self, execution: &Execution) -> bool {
        self.payment_depends_on_makers(execution)
            && execution.matches().any(|trade| !self.others_read.contains(&(trade.maker, trade.market)))
    }

    fn payment_depends_on_makers(&self, execution: &Execution) -> bool {
        let account = self.exchange.account(self.wallet);
        let closes = execution.matches().any(|trade| trade.quantity.opposes(account.position(trade.market).quantity));
        let is_owed_funding = execution.events.iter().any(|event| {
            matches!(event, Event::FundingSettled { user, amount } if *user == self.wallet && *amount < Usdc::ZERO)
        });
        let Ok(Some(available)) = self.exchange.largest_safe_gain() else { return false };
        (closes || is_owed_funding) && most_paid_out(execution).is_ok_and(|most| most > available)
    }

    /// Reads balances and positions at the portfolio's block.
    async fn load_others(&mut self, cx: &Context, mut wanted: BTreeSet<(Address, Market)>) -> ToolResult<bool> {
        wanted.retain(|held| held.0 != self.wallet && !self.others_read.contains(held));
        if wanted.is_empty() {
            return Ok(false);
        }
        let mut batch = Batch::default();
        let mut ledgers = BTreeMap::new();
        let mut positions = Vec::new();
        for &(holder, market) in &wanted {
            ledgers.entry(holder).or_insert_with(|| LedgerSlots::plan(cx, &mut batch, holder));
            positions.push((holder, market, PositionSlot::plan(cx, &mut batch, holder, market)));
        }
        let reply = batch.send(cx, Some(self.head.number), Sharing::Fresh).await?;
        for (holder, market, position) in positions {
            self.exchange.load_position(holder, market, position.read(&reply)?);
        }
        for (holder, ledger) in ledgers {
            ledger.read(&reply)?.load(&mut self.exchange, holder)?;
        }
        self.others_read.extend(wanted);
        Ok(true)
    }
}

/// A bound on what the fund pays the sender and the makers in one transaction.
fn most_paid_out(execution: &Execution) -> Result<Usdc, Overflow> {
    let mut most = Wide::of(execution.realized_pnl).positive_part();
    for trade in execution.matches() {
        most = most + Wide::of(trade.market.venue().value(trade.price, trade.quantity.abs())?) * MAKERS_GAIN_BOUND;
    }
    for event in &execution.events {
        if let Event::FundingSettled { amount, .. } = event {
            most = most + amount.abs();
        }
    }
    most.get()
}
