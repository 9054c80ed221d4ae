//! Finding out how a job's position went, when the last reading to show it was followed by one after its settlement.
//!
//! The two readings look the same whether a keeper settled it or somebody closed it first, at another price. So it
//! stands as an estimated settlement until the wallet's history has been read.

use futures_util::future::join;
use hashpower_core::{DAY, Event, Quantity, Timestamp, Usdc, Venue};

use super::Tracker;
use super::job_states::OUTSIDER;
use crate::chain::{Node, WalletTopic};
use crate::journal::JournalResult;
use crate::model::{JobTrade, MinedLog, TradeCause, UnseenClose};

/// After this long without a history, the owner decides whether the job goes on.
const PATIENCE_SECONDS: u64 = DAY;

/// What happened to a position before its expiry, and no receipt showed.
#[derive(Debug, Default)]
struct Before {
    others: Vec<JobTrade>,
    /// Whether an order of a job traded, which the job's record then lacks.
    has_job_fill: bool,
}

impl Tracker<'_> {
    pub(super) fn note_unseen_close(&self, close: UnseenClose) -> JournalResult<()> {
        let mut closes = self.journal.unseen_closes(self.ledger)?;
        closes.push(close);
        self.journal.set_unseen_closes(self.ledger, closes)?;
        self.note_settlement(&close, close.quantity, true)
    }

    /// Explains those that it can at the chain's `time`. Returns whether none is left.
    pub async fn explain_unseen_closes(&self, node: &Node, time: Timestamp) -> JournalResult<bool> {
        for close in self.journal.unseen_closes(self.ledger)? {
            let before = match self.indexed_before(node, &close).await? {
                None if self.is_settled_in_logs(node, &close).await => Some(Before::default()),
                indexed => indexed,
            };
            if before.is_none() && time.seconds_since(close.seen_at) < PATIENCE_SECONDS {
                continue;
            }
            self.journal.without_fsync(|| {
                let mut closes = self.journal.unseen_closes(self.ledger)?;
                // The owner may have confirmed the job again meanwhile.
                let Some(place) = closes.iter().position(|other| *other == close) else { return Ok(()) };
                closes.remove(place);
                self.journal.set_unseen_closes(self.ledger, closes)?;
                before.as_ref().map_or_else(|| self.pause_in_doubt(&close), |before| self.rewrite(&close, before))
            })?;
        }
        Ok(self.journal.unseen_closes(self.ledger)?.is_empty())
    }

    /// The subgraph is asked first, since it spends none of the RPC's quota and has a liquidation's price.
    async fn indexed_before(&self, node: &Node, close: &UnseenClose) -> JournalResult<Option<Before>> {
        let found = join(node.indexed_trades(Venue::Futures, close.span), node.indexed_liquidations(close.span)).await;
        let (Some(trades), Some(liquidations)) = found else { return Ok(None) };
        let market = close.market();
        let anothers = |time, price, quantity, cost| JobTrade {
            cause: TradeCause::Another,
            time,
            market,
            price,
            quantity,
            cost,
            is_estimate: false,
        };
        let receipts =
            self.journal.transactions_mined(self.ledger, close.span)?.into_iter().filter_map(|it| it.receipt);
        let counted: Vec<String> = receipts.flat_map(|receipt| receipt.logs).map(|log| log.source()).collect();

        let mut before = Before::default();
        for trade in trades.iter().filter(|trade| trade.market == market && !counted.contains(&trade.source)) {
            let placed = trade.resting_order.map(|id| self.journal.job_order(self.ledger, Venue::Futures, id));
            match placed.transpose()?.flatten() {
                Some(_) => before.has_job_fill = true,
                None => before.others.push(anothers(trade.time, trade.price, trade.quantity, trade.fee)),
            }
        }
        let liquidations = liquidations.iter().filter(|row| row.expiry == close.expiry);
        before.others.extend(liquidations.map(|row| anothers(row.time, row.price, row.quantity, row.fee)));
        before.others.sort_by_key(|trade| trade.time);
        Ok(Some(before))
    }

    /// Whether a settlement closed exactly what was last seen.
    async fn is_settled_in_logs(&self, node: &Node, close: &UnseenClose) -> bool {
        let settles_it = |log: &MinedLog| match self.event_in(log) {
            Some(Event::PositionSettled { expiry, closed, .. }) => {
                expiry == close.expiry && closed.negated() == close.quantity
            }
            _ => false,
        };
        let futures = [self.owner.contracts.futures];
        node.wallet_logs(&futures, WalletTopic::Subject, close.span)
            .await
            .is_some_and(|logs| logs.iter().any(settles_it))
    }

    /// Puts what really happened in place of the estimate.
    fn rewrite(&self, close: &UnseenClose, before: &Before) -> JournalResult<()> {
        self.journal.remove_job_trades(self.ledger, &close.source())?;
        let mut held = close.quantity.negated();
        for trade in &before.others {
            self.note_trade(&close.source(), None, JobTrade { is_estimate: before.has_job_fill, ..*trade })?;
            self.pause_for_reduction(close.market(), held, trade.quantity, None, OUTSIDER)?;
            held = held.checked_add(trade.quantity)?;
        }
        self.note_settlement(close, held.negated(), before.has_job_fill || close.may_be_unpaid)
    }

    fn pause_in_doubt(&self, close: &UnseenClose) -> JournalResult<()> {
        let jobs = self.journal.open_jobs(self.ledger)?;
        let mut affected = jobs.iter().filter(|job| job.terms.task.covers(close.market()));
        affected.try_for_each(|job| self.pause_job(job.id, &close.doubt()))
    }

    fn note_settlement(&self, close: &UnseenClose, quantity: Quantity, is_estimate: bool) -> JournalResult<()> {
        let trade = JobTrade {
            cause: TradeCause::Settlement,
            time: close.seen_at,
            market: close.market(),
            price: close.price,
            quantity,
            cost: Usdc::ZERO,
            is_estimate,
        };
        if quantity.is_zero() { Ok(()) } else { self.note_trade(&close.source(), None, trade) }
    }
}
