//! Keeping the journal in step with the Hyperliquid account: its fills, its transfers and the day's loss.
//!
//! They go in a ledger of their own, through the same tables and sums as the wallet's.

use std::collections::BTreeMap;

use alloy_primitives::Address;
use futures_util::future::try_join3;
use hashpower_core::{DAY, Overflow, Side, Usdc, Wide};
use hashpower_hyperliquid::{Account, COIN, CoinPrice, Fill, LedgerEntry, Millis, Oid, Size, info};

use super::Tracker;
use crate::chain::{ChainResult, Node};
use crate::journal::JournalResult;
use crate::model::{
    Caller, Dispatch, EquitySample, EventKind, HyperliquidSnapshot, Ledger, Notice, Spend, Spent, Transfer,
};

/// The venue's history can trail its accounts, so each reading of it goes this far back into the last.
const OVERLAP_MS: u64 = 10 * 60_000;
/// History is read this often even if nothing seems to have happened.
const HISTORY_EVERY_MS: u64 = 5 * 60_000;
/// Equity moves with every reading, and a fall is sampled only this often.
const SAMPLE_MS: u64 = 60_000;
/// The executor's own fills that a reading is checked for.
const RECENT_DISPATCHES: u32 = 8;

/// A Hyperliquid account's part of the journal, at one moment.
#[derive(Debug, Clone, Copy)]
pub struct HyperliquidTracker<'a> {
    /// On the account's own ledger.
    own: Tracker<'a>,
    /// The wallet's, which holds the operations.
    pub operations: Ledger,
    pub account: Address,
    is_to_the_cent: bool,
}

/// What has changed an account's balance, up to a reading of it.
#[derive(Debug)]
pub struct History {
    fills: Vec<Fill>,
    transfers: Vec<Transfer>,
    /// When the venue's backstop took the account over, which may leave no fill.
    last_takeover: Option<Millis>,
}

impl<'a> Tracker<'a> {
    pub fn hyperliquid(self, account: Address) -> JournalResult<HyperliquidTracker<'a>> {
        let own = Self { ledger: self.journal.hyperliquid_ledger(self.ledger, account)?, ..self };
        Ok(HyperliquidTracker { own, operations: self.ledger, account, is_to_the_cent: false })
    }
}

impl HyperliquidTracker<'_> {
    /// For a reading to sign on, which must not miss even a small trade for the sake of fewer requests.
    #[must_use]
    pub fn to_the_cent(self) -> Self {
        Self { is_to_the_cent: true, ..self }
    }

    pub fn ledger(&self) -> Ledger {
        self.own.ledger
    }

    pub fn snapshot(&self) -> JournalResult<Option<HyperliquidSnapshot>> {
        self.own.journal.hyperliquid_snapshot(self.ledger())
    }

    /// History costs ten times what the account does, so it is read only when the account shows a reason.
    pub fn needs_history(&self, account: &Account) -> JournalResult<bool> {
        let Some(last) = self.snapshot()? else { return Ok(true) };
        let noise = if self.is_to_the_cent { Usdc::ZERO } else { account.cash_noise()? };
        Ok(last.size != account.size()
            || account.cash()?.checked_sub(last.cash)?.abs() >= noise.max(Usdc::CENT)
            || account.time >= last.history_until.plus(HISTORY_EVERY_MS)
            || self.lacks_own_fills(account.time)?)
    }

    /// Whether the venue has told of a fill, in answer to an order, that its history has not yet shown.
    pub fn lacks_own_fills(&self, now: Millis) -> JournalResult<bool> {
        for dispatch in self.own.journal.latest_dispatches(self.operations, RECENT_DISPATCHES)? {
            let is_recent = dispatch.signed.account == self.account && now < dispatch.signed.expires.plus(OVERLAP_MS);
            if is_recent && dispatch.traded()?.fee.is_none() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Reads what has happened between the `last` snapshot and `until`.
    pub async fn read_history(
        &self,
        node: &Node,
        last: Option<HyperliquidSnapshot>,
        until: Millis,
    ) -> ChainResult<History> {
        let from = Millis(match last {
            Some(last) => last.history_until.0.saturating_sub(OVERLAP_MS),
            None => until.0.saturating_sub(DAY * 1_000),
        });
        let (mut fills, entries, mode) = try_join3(
            node.hyperliquid_history(info::fills(self.account, from, until)),
            node.hyperliquid_history(info::ledger(self.account, from, until)),
            node.confirm_hyperliquid_mode(self.account),
        )
        .await?;
        fills.retain(|fill| fill.coin == COIN);
        let transfer = |entry: &LedgerEntry| {
            let amount = entry.transferred(self.account, &mode).ok()??;
            let source = format!("{}:{}:{}:{amount}", entry.hash, entry.time.0, entry.kind());
            Some(Transfer { source, block: entry.time.0, amount })
        };
        Ok(History {
            fills,
            transfers: entries.iter().filter_map(transfer).collect(),
            last_takeover: entries.iter().filter(|entry| entry.kind() == "liquidation").map(|entry| entry.time).max(),
        })
    }

    /// Records a reading, with its `history` if it [needs that](Self::needs_history).
    ///
    /// Returns the newest snapshot, which is a later one if this reading came from a server that is behind.
    pub fn observe(&self, account: &Account, history: Option<&History>) -> JournalResult<HyperliquidSnapshot> {
        let journal = self.own.journal;
        let last = self.snapshot()?;
        if let Some(history) = history {
            self.record_history(history, last)?;
        }
        if let Some(later) = last.filter(|last| last.time > account.time) {
            return Ok(later);
        }
        let sample = EquitySample { time: account.time.timestamp(), block: account.time.0, equity: account.equity };
        let is_covered = |last: EquitySample| sample.equity <= last.equity && sample.block < last.block + SAMPLE_MS;
        if history.is_some() || !journal.equity_at(self.ledger(), sample.time)?.is_some_and(is_covered) {
            self.own.sample_equity(sample)?;
        }
        let mut snapshot = HyperliquidSnapshot {
            time: account.time,
            read_at: self.own.now,
            size: account.size(),
            loss: self.own.daily_loss(sample)?,
            ..last.unwrap_or_default()
        };
        if history.is_some() {
            snapshot.history_until = account.time;
            snapshot.cash = account.cash()?;
        }
        journal.set_hyperliquid_snapshot(self.ledger(), snapshot)?;
        Ok(snapshot)
    }

    /// What came before the first reading is counted, and is no news.
    fn record_history(&self, history: &History, last: Option<HyperliquidSnapshot>) -> JournalResult<()> {
        let journal = self.own.journal;
        history.transfers.iter().try_for_each(|transfer| journal.add_transfer(self.ledger(), transfer))?;
        let mut by_order = BTreeMap::<Oid, (Option<Dispatch>, Vec<&Fill>)>::new();
        for fill in &history.fills {
            let dispatch = journal.dispatch_of_order(self.operations, fill.oid, fill.cloid)?;
            let source = format!("{}:{}:{}", fill.oid, fill.time.0, fill.tid.unwrap_or_default());
            if journal.add_bitcoin_fill(self.ledger(), &source, fill, dispatch.as_ref().map(|it| it.id))? {
                let spend = Spend {
                    amount: Spent::Notional(fill.size.value_at(fill.price)?),
                    source,
                    caller: dispatch.as_ref().map_or(Caller::Terminal, |it| it.caller.clone()),
                    time: fill.time.timestamp(),
                    inferred_from: None,
                };
                journal.add_spend(self.ledger(), &spend)?;
                by_order.entry(fill.oid).or_insert((dispatch, Vec::new())).1.push(fill);
            }
        }
        let Some(last) = last else { return Ok(()) };
        for (dispatch, fills) in by_order.values() {
            if let Some(notice) = self.news_of(dispatch.as_ref(), fills)? {
                journal.add_event(&notice, self.own.now)?;
            }
        }
        let is_told = history.fills.iter().any(|fill| fill.liquidated(self.account) && fill.time > last.history_until);
        if !is_told && history.last_takeover > Some(last.history_until) {
            let message = "The Hyperliquid account was liquidated: the venue took over its positions and margin.";
            journal.add_event(&Notice::new(EventKind::Liquidated, message), self.own.now)?;
        }
        Ok(())
    }

    /// What the owner should hear of one order's new fills. Those that its own result reported are no news.
    fn news_of(&self, dispatch: Option<&Dispatch>, fills: &[&Fill]) -> Result<Option<Notice>, Overflow> {
        let Some(latest) = fills.last() else { return Ok(None) };
        let size: Size = fills.iter().map(|fill| Wide::of(fill.size)).sum::<Wide>().get()?;
        let value: Usdc = fills.iter().map(|fill| Wide::of(fill.size) * fill.price / Size::ONE).sum::<Wide>().get()?;
        let trade = format!(
            "{} {size} BTC at {}, which leaves a position of {} BTC.",
            if latest.side == Side::Buy { "bought" } else { "sold" },
            CoinPrice::average(value, size).unwrap_or(latest.price).dollars(),
            latest.start_position.checked_add(latest.signed_size())?
        );
        if latest.liquidated(self.account) {
            return Ok(Some(Notice::new(
                EventKind::Liquidated,
                format!("Hyperliquid liquidated the account: it {trade}"),
            )));
        }
        let Some(dispatch) = dispatch else {
            let message = format!("On Hyperliquid, an order that was not placed here {trade}");
            return Ok(Some(Notice::new(EventKind::PositionChanged, message)));
        };
        let notice = match dispatch.order().and_then(|order| order.stop()) {
            Some((leg, level)) => Notice::new(
                EventKind::TriggerFired,
                format!("On Hyperliquid, the {leg} at {} fired and {trade}", level.dollars()),
            ),
            None if fills.iter().all(|fill| fill.crossed) => return Ok(None),
            None => Notice::new(EventKind::OrderFilled, format!("On Hyperliquid, a resting order {trade}")),
        };
        Ok(Some(notice.for_caller(&dispatch.caller)))
    }
}
