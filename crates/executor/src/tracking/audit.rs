//! Checking inferences in the logs, or where the RPC will not serve them, in the subgraphs. If neither answers, the
//! inference stands and is checked again later.

use std::collections::BTreeSet;

use futures_util::future::{join, join_all};
use hashpower_core::{Event, Quantity, Timestamp, Venue};

use super::Tracker;
use super::triggers::Held;
use crate::chain::{Node, WalletTopic};
use crate::journal::JournalResult;
use crate::model::{BlockSpan, EventKind, MinedLog, Notice, ShrunkOrder, Spend, Spent, Transfer, day_before};

const MAX_FILLS_AT_ONCE: u32 = 8;
const MAX_SPANS_AT_ONCE: usize = 8;

impl Tracker<'_> {
    /// Whether [`Self::audit`] has anything to check at the chain's `time`.
    pub fn needs_audit(&self, time: Timestamp) -> JournalResult<bool> {
        let has_fills = !self.journal.inferred_fills(self.ledger, day_before(time), 1)?.is_empty();
        Ok(has_fills || !self.spans_to_audit(time)?.is_empty())
    }

    /// The spans that still matter at the chain's `time`, newest first.
    pub fn spans_to_audit(&self, time: Timestamp) -> JournalResult<Vec<BlockSpan>> {
        let first_block = self.first_block_of_day(time)?;
        let spans = self.journal.unaudited_spans(self.ledger)?.into_iter().rev();
        Ok(spans.filter(|span| span.until > first_block).collect())
    }

    /// Replaces the day's inferred fills with the real ones, and finds what was done to the account elsewhere.
    pub async fn audit(&self, node: &Node, time: Timestamp) -> JournalResult<()> {
        let spans = async {
            for span in self.spans_to_audit(time)?.into_iter().take(MAX_SPANS_AT_ONCE) {
                if !self.audit_span(node, span).await? {
                    break;
                }
            }
            Ok(())
        };
        let (fills, spans) = join(self.audit_fills(node, time), spans).await;
        fills.and(spans)
    }

    /// Returns whether everything in the span was found.
    async fn audit_span(&self, node: &Node, span: BlockSpan) -> JournalResult<bool> {
        let contracts = self.owner.contracts;
        let logs =
            node.wallet_logs(&[contracts.vault, contracts.perps, contracts.futures], WalletTopic::Subject, span).await;
        let transfers = match &logs {
            Some(logs) => Some(logs.iter().filter_map(|log| self.transfer_in(log)).collect()),
            None => node.indexed_transfers(span).await,
        };
        let Some(transfers): Option<Vec<Transfer>> = transfers else { return Ok(false) };
        let on_the_way = self.positions_on_the_way(node, span).await?;
        self.journal.without_fsync(|| {
            let mut spans = self.journal.unaudited_spans(self.ledger)?;
            // Another process may have been first.
            if !spans.contains(&span) {
                return Ok(true);
            }
            self.journal.remove_inferred_deposit(self.ledger, span)?;
            transfers.iter().try_for_each(|transfer| self.journal.add_transfer(self.ledger, transfer))?;
            self.report_liquidation(logs.as_deref().unwrap_or_default())?;
            let Some(on_the_way) = &on_the_way else { return Ok(false) };
            if let Some(snapshot) = self.journal.snapshot(self.ledger)? {
                self.end_triggers(&snapshot, &snapshot, on_the_way, false)?;
            }
            spans.retain(|other| *other != span);
            self.journal.set_unaudited_spans(self.ledger, &spans).map(|()| true)
        })
    }

    /// A liquidation at a price that came and went between two readings was reported only as a change.
    fn report_liquidation(&self, logs: &[MinedLog]) -> JournalResult<()> {
        let last = |kind| JournalResult::Ok(self.journal.last_event_of(kind)?.and_then(|event| event.id));
        for log in logs {
            if let Some(Event::PositionLiquidated { market, pnl, fee, .. }) = self.event_in(log)
                && last(EventKind::Liquidated)? < last(EventKind::PositionChanged)?
            {
                let message = format!(
                    "The account was liquidated in {market}, for a PnL of {} and a fee of {}.",
                    pnl.dollars(),
                    fee.dollars()
                );
                self.journal.add_event(&Notice::new(EventKind::Liquidated, message).in_market(market), self.now)?;
            }
        }
        Ok(())
    }

    /// The sizes that positions with triggers went through in `span`. `None` if they cannot be had.
    async fn positions_on_the_way(&self, node: &Node, span: BlockSpan) -> JournalResult<Option<Vec<Held>>> {
        let triggers = self.journal.triggers(self.ledger)?;
        let older = triggers.iter().filter(|trigger| trigger.block < span.until);
        let venues: BTreeSet<Venue> = older.map(|trigger| trigger.market.venue()).collect();
        let mut on_the_way = Vec::new();
        for venue in venues {
            let address = [self.owner.contracts.venue(venue)];
            let as_maker = node.wallet_logs(&address, WalletTopic::Maker, span);
            let found = match join(as_maker, node.wallet_logs(&address, WalletTopic::Taker, span)).await {
                (Some(as_maker), Some(as_taker)) => Some(self.positions_in(as_maker.iter().chain(&as_taker))),
                _ => self.indexed_positions(node, venue, span).await?,
            };
            let Some(found) = found else { return Ok(None) };
            on_the_way.extend(found);
        }
        Ok(Some(on_the_way))
    }

    /// A subgraph's trades carry no position, so each is worked out backwards from the last reading.
    async fn indexed_positions(&self, node: &Node, venue: Venue, span: BlockSpan) -> JournalResult<Option<Vec<Held>>> {
        let Some(snapshot) = self.journal.snapshot(self.ledger)? else { return Ok(None) };
        let since = BlockSpan { after: span.after, until: snapshot.block };
        let Some(trades) = node.indexed_trades(venue, since).await else { return Ok(None) };
        let mut on_the_way: Vec<Held> = Vec::new();
        for trade in trades.iter().rev() {
            let after = on_the_way.iter().rfind(|held| held.market == trade.market).map(|held| held.quantity);
            let before = after.unwrap_or(snapshot.held(trade.market)).checked_sub(trade.quantity)?;
            on_the_way.push(Held { block: trade.block, market: trade.market, quantity: before });
        }
        Ok(Some(on_the_way))
    }

    async fn audit_fills(&self, node: &Node, time: Timestamp) -> JournalResult<()> {
        let inferred = self.journal.inferred_fills(self.ledger, day_before(time), MAX_FILLS_AT_ONCE)?;
        let found = join_all(inferred.iter().map(|fill| self.real_fills(node, fill))).await;
        for (fill, real) in inferred.iter().zip(found) {
            let Some(real) = real else { continue };
            self.journal.without_fsync(|| {
                if self.journal.remove_spends(self.ledger, &fill.source)? {
                    real.iter().try_for_each(|fill| self.journal.add_spend(self.ledger, fill))?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    async fn real_fills(&self, node: &Node, inferred: &Spend) -> Option<Vec<Spend>> {
        let order = inferred.inferred_from?;
        let spend = |source: &str, time, price, quantity: Quantity| {
            let amount = Spent::Notional(order.venue.value(price, quantity.abs()).ok()?);
            Some(Spend { amount, source: format!("fill:{source}"), time, inferred_from: None, ..inferred.clone() })
        };
        let Some(logs) = node.order_logs(self.owner.contracts.venue(order.venue), order.id, order.span).await else {
            let trades = node.indexed_trades(order.venue, order.span).await?.into_iter();
            let trades = trades.filter(|trade| trade.resting_order == Some(order.id));
            return trades.map(|trade| spend(&trade.source, trade.time, trade.price, trade.quantity)).collect();
        };
        let fills = logs.iter().filter_map(|log| match self.event_in(log)? {
            Event::OrderMatched(trade) if trade.maker_order == order.id => {
                Some(spend(&log.source(), log.time.unwrap_or(inferred.time), trade.price, trade.quantity))
            }
            _ => None,
        });
        self.reach_the_end(&logs, order).then(|| fills.collect())?
    }

    /// A lagging node answers with too few logs, which must not free the budget.
    fn reach_the_end(&self, logs: &[MinedLog], order: ShrunkOrder) -> bool {
        let last_word = logs.iter().rev().find_map(|log| match self.event_in(log)? {
            Event::OrderUpdated { id, quantity, .. } if id == order.id => Some(quantity.abs() == order.left),
            Event::OrderCancelled { id, .. } if id == order.id => Some(true),
            _ => None,
        });
        last_word == Some(true)
    }
}
