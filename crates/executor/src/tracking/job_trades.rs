//! Each job's history: every change to a position that it covers, whoever made it.

use hashpower_core::{Event, Exchange, Fees, Market, Price, Quantity, Timestamp, Usdc, unpaid_at_settlement};

use super::Tracker;
use crate::journal::JournalResult;
use crate::model::{ExpectedPositions, JobId, JobOrder, JobTrade, TradeCause};

impl Tracker<'_> {
    /// Notes what one of the wallet's transactions did, for the job that `sent` it and for the others.
    pub(super) fn note_receipt_trades(
        &self,
        source: &str,
        sent: Option<JobId>,
        time: Timestamp,
        events: &[Event],
    ) -> JournalResult<()> {
        let wallet = self.owner.wallet;
        for (place, event) in events.iter().enumerate() {
            let (cause, market, price, quantity, cost) = match *event {
                Event::OrderMatched(trade) if trade.taker == wallet => {
                    (TradeCause::Own, trade.market, trade.price, trade.quantity, trade.taker_fee)
                }
                Event::PositionSettled { expiry, user, closed, price, .. } if user == wallet => {
                    let with_last = events.get(place.saturating_sub(1)..=place).unwrap_or_default();
                    let unpaid = unpaid_at_settlement(with_last, wallet)?;
                    (TradeCause::Settlement, Market::Futures(expiry), price, closed.negated(), unpaid)
                }
                Event::FundingSettled { user, amount } if user == wallet && !amount.is_zero() => {
                    let expected = self.journal.expected_positions(self.ledger)?;
                    let paid = expected.map(|expected| ExpectedPositions { funding_owed: Usdc::ZERO, ..expected });
                    self.journal.set_expected_positions(self.ledger, paid)?;
                    (TradeCause::Funding, Market::Perps, Price::ZERO, Quantity::ZERO, amount)
                }
                Event::DriftSettled { user, amount } if user == wallet => {
                    (TradeCause::Funding, Market::Perps, Price::ZERO, Quantity::ZERO, amount.negated())
                }
                _ => continue,
            };
            self.note_trade(source, sent, JobTrade { cause, time, market, price, quantity, cost, is_estimate: false })?;
        }
        Ok(())
    }

    /// Notes how a resting order's fills have changed.
    pub(super) fn note_maker_trade(&self, exchange: &Exchange, old: &JobOrder, new: &JobOrder) -> JournalResult<()> {
        let mut size = new.filled.checked_sub(old.filled)?;
        if size < Quantity::ZERO {
            self.journal.remove_job_trades(self.ledger, &new.fills_source())?;
            size = new.filled;
        }
        if size.is_zero() {
            return Ok(());
        }
        let market = new.order.market;
        let price = new.order.price;
        let trade = JobTrade {
            cause: TradeCause::Own,
            time: exchange.now,
            market,
            price,
            quantity: size.on(new.side()),
            cost: Fees::portion(market.venue().value(price, size)?, exchange.fees(market.venue()).maker_bps)?,
            is_estimate: false,
        };
        self.note_trade(&new.fills_source(), Some(new.job), trade)
    }

    /// Notes a liquidation or another program's trade. Only two readings show it, so its price is not known.
    pub(super) fn note_outside_trade(
        &self,
        exchange: &Exchange,
        market: Market,
        quantity: Quantity,
    ) -> JournalResult<()> {
        let price = exchange.settlement_price(market).or(exchange.oracle.last_index().ok()).unwrap_or_default();
        let trade = JobTrade {
            cause: TradeCause::Another,
            time: exchange.now,
            market,
            price,
            quantity,
            cost: Usdc::ZERO,
            is_estimate: true,
        };
        self.note_trade("reading", None, trade)
    }

    /// Notes the funding that a trade seen only in two readings must have settled: what was owed at the first.
    pub(super) fn note_unseen_funding(&self, time: Timestamp, cost: Usdc) -> JournalResult<()> {
        let trade = JobTrade {
            cause: TradeCause::Funding,
            time,
            market: Market::Perps,
            price: Price::ZERO,
            quantity: Quantity::ZERO,
            cost,
            is_estimate: false,
        };
        if cost.is_zero() { Ok(()) } else { self.note_trade("reading", None, trade) }
    }

    /// A trade is `Own` only for the job that made it.
    pub(super) fn note_trade(&self, source: &str, maker: Option<JobId>, trade: JobTrade) -> JournalResult<()> {
        let mut jobs = self.journal.open_jobs(self.ledger)?;
        jobs.retain(|job| job.terms.task.covers(trade.market));
        for job in jobs {
            let is_anothers = trade.cause == TradeCause::Own && maker != Some(job.id);
            let cause = if is_anothers { TradeCause::Another } else { trade.cause };
            self.journal.add_job_trade(self.ledger, job.id, source, JobTrade { cause, ..trade })?;
        }
        Ok(())
    }
}
