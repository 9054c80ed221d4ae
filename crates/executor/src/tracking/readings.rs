//! Comparing each reading of the account with the one before.

use hashpower_core::{Exchange, Fees, Side, Usdc};

use super::Tracker;
use super::inference::{Interval, MakerFill};
use super::news::news;
use super::triggers::Held;
use crate::journal::JournalResult;
use crate::model::{AccountSnapshot, BlockSpan, EndedTrigger, EquitySample, Notice, Spend, Spent};

/// Rounding stays under this.
const ROUNDING: Usdc = Usdc::CENT;
/// The funding that a maker's fill settles is not seen, and is taken to be under this.
const UNSEEN_FUNDING: Usdc = Usdc::DOLLAR;
/// More than any day brings. Beyond it the oldest are joined.
const MAX_UNAUDITED_SPANS: usize = 64;

/// What a reading showed that the journal does not hold.
#[derive(Debug, Clone, Default)]
pub struct Observation {
    /// Fills that were inferred while a transaction was pending.
    pub unrecorded_fills: Vec<Spend>,
    /// What the owner should hear, if the journal could not be written.
    pub unrecorded_news: Vec<Notice>,
}

/// What happened between the last recorded reading and this one.
struct Comparison {
    last: AccountSnapshot,
    now: AccountSnapshot,
    on_the_way: Vec<Held>,
    fills: Vec<Spend>,
    news: Vec<Notice>,
    /// Money that came or went beyond the known transfers, if the change in positions is understood.
    outside_money: Option<Usdc>,
    /// Whether a position may have been closed and opened again by resting orders.
    filled_both_ways: bool,
    has_unexpected_order: bool,
    could_be_liquidated: bool,
}

impl Tracker<'_> {
    /// Whether a reading shows the account otherwise than the journal expects, as a reorg of an own transaction would.
    pub fn is_surprising(&self, exchange: &Exchange, block: u64) -> JournalResult<bool> {
        let comparison = self.compare(exchange, block)?;
        Ok(comparison.has_unexpected_order
            || !comparison.fills.is_empty()
            || comparison.outside_money != Some(Usdc::ZERO))
    }

    /// Records a reading. Every own transaction mined by `block` must be recorded or pending.
    pub fn observe(&self, exchange: &Exchange, block: u64) -> JournalResult<Observation> {
        let comparison = self.compare(exchange, block)?;
        let Comparison { last, now, .. } = &comparison;
        if last.block > block {
            return Ok(Observation::default());
        }
        let has_traded_since = |ended: &EndedTrigger| {
            comparison.on_the_way.iter().any(|held| held.market == ended.trigger.market && held.block > ended.block)
        };
        self.rearm_triggers(|ended| block >= ended.block && ended.is_undone_in(now) && !has_traded_since(ended))?;
        self.end_triggers(last, now, &comparison.on_the_way, comparison.could_be_liquidated)?;
        // A pending transaction may already be in this reading. Saving it as the snapshot would count that transaction twice.
        if !self.journal.pending_transactions(self.ledger)?.is_empty() {
            return Ok(Observation { unrecorded_fills: comparison.fills, unrecorded_news: Vec::new() });
        }

        let span = BlockSpan { after: last.block, until: block };
        comparison.fills.iter().try_for_each(|fill| self.journal.add_spend(self.ledger, fill))?;
        comparison.news.iter().try_for_each(|notice| self.journal.add_event(notice, self.now))?;
        // Many RPCs will not serve the logs, and a deposit taken for a gain would hide as much loss.
        if let Some(amount) = comparison.outside_money.filter(|amount| *amount > Usdc::ZERO) {
            self.journal.add_inferred_deposit(self.ledger, span, amount)?;
        }
        if span.blocks() > 0 && (comparison.outside_money != Some(Usdc::ZERO) || comparison.filled_both_ways) {
            self.note_unaudited(span)?;
        }
        if let Ok(equity) = exchange.equity(self.owner.wallet) {
            self.sample_equity(EquitySample { time: exchange.now, block, equity })?;
        }
        self.journal.set_snapshot(self.ledger, Some(comparison.now))?;
        Ok(Observation::default())
    }

    /// As [`Self::observe`], for a journal that cannot be written.
    pub fn observe_without_recording(&self, exchange: &Exchange, block: u64) -> JournalResult<Observation> {
        let comparison = self.compare(exchange, block)?;
        Ok(Observation { unrecorded_fills: comparison.fills, unrecorded_news: comparison.news })
    }

    /// Forgets the last reading if the chain is known to have gone back to `block`, and arms what ended since.
    pub fn note_lower_head(&self, block: u64) -> JournalResult<()> {
        if self.journal.snapshot(self.ledger)?.is_some_and(|snapshot| snapshot.block > block) {
            self.journal.set_snapshot(self.ledger, None)?;
            self.journal.forget_equity_from(self.ledger, block)?;
            self.rearm_triggers(|ended| ended.block > block)?;
        }
        Ok(())
    }

    fn compare(&self, exchange: &Exchange, block: u64) -> JournalResult<Comparison> {
        let wallet = self.owner.wallet;
        let now = AccountSnapshot::of(exchange, wallet, block)?;
        let last = self.journal.snapshot(self.ledger)?.unwrap_or_else(|| now.clone());
        let span = BlockSpan { after: last.block, until: block };
        let mined = self.journal.transactions_mined(self.ledger, span)?;
        let logs = || mined.iter().filter_map(|mined| mined.receipt.as_ref()).flat_map(|receipt| &receipt.logs);
        let own: Vec<_> = logs().filter_map(|log| self.event_in(log)).collect();

        let interval = Interval { wallet, last: &last, own: &own, now: &now };
        let fills = interval.maker_fills()?;
        let outside_money = match interval.cash_moved(&fills)? {
            Some(moved) => Some(self.beyond_what_is_known(exchange, moved, span, &fills)?),
            None => None,
        };
        let could_be_liquidated = interval.could_be_liquidated(exchange.oracle.last_index().ok());
        let has_filled = |side: Side| fills.iter().any(|fill| fill.quantity.side() == side);
        let spends = fills.iter().map(|fill| self.spend_for(fill, &now)).collect::<JournalResult<Vec<_>>>()?;
        let with_callers: Vec<_> = spends.iter().map(|spend| &spend.caller).zip(&fills).collect();
        Ok(Comparison {
            on_the_way: self.positions_in(logs()),
            news: news(&interval, &with_callers, could_be_liquidated)?,
            could_be_liquidated,
            filled_both_ways: Side::BOTH.into_iter().all(has_filled),
            fills: spends,
            has_unexpected_order: interval.has_unexpected_order()?,
            outside_money,
            last,
            now,
        })
    }

    /// `moved`, less the known transfers and the makers' fees. Zero if what is left is too small to tell from rounding.
    fn beyond_what_is_known(
        &self,
        exchange: &Exchange,
        mut moved: Usdc,
        span: BlockSpan,
        fills: &[MakerFill],
    ) -> JournalResult<Usdc> {
        for transfer in self.journal.transfers(self.ledger, span)? {
            moved = moved.checked_sub(transfer.amount)?;
        }
        for fill in fills {
            let fee_bps = exchange.fees(fill.order.market.venue()).maker_bps;
            moved = moved.checked_add(Fees::portion(fill.value()?.abs(), fee_bps)?)?;
        }
        let noise = if fills.is_empty() { ROUNDING } else { UNSEEN_FUNDING };
        Ok(if moved.abs() < noise { Usdc::ZERO } else { moved })
    }

    fn spend_for(&self, fill: &MakerFill, now: &AccountSnapshot) -> JournalResult<Spend> {
        let venue = fill.order.market.venue();
        Ok(Spend {
            amount: Spent::Notional(fill.value()?.abs()),
            source: format!("fill:{venue}:{}:{}", fill.order.id, now.block),
            caller: self.journal.order_owner(self.ledger, venue, fill.order.id)?,
            time: now.time,
            inferred_from: Some(fill.evidence),
        })
    }

    fn note_unaudited(&self, span: BlockSpan) -> JournalResult<()> {
        let mut spans = self.journal.unaudited_spans(self.ledger)?;
        spans.push(span);
        if spans.len() > MAX_UNAUDITED_SPANS {
            let oldest = spans.remove(0);
            spans.iter_mut().take(1).for_each(|next| next.after = oldest.after);
        }
        self.journal.set_unaudited_spans(self.ledger, &spans)
    }
}
