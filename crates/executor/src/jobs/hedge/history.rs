//! Telling a hedge's trades from the rest of the wallet's, which share its positions.

use std::collections::{BTreeMap, BTreeSet};

use hashpower_core::keep::Trade;
use hashpower_core::{Market, Overflow, Quantity, Usdc, Wide};

use crate::engine::{Executor, Result, View};
use crate::model::{HedgeTask, JobId, JobTrade, TradeCause};

#[derive(Debug, Default)]
pub(super) struct History {
    pub trades: Vec<Trade>,
    /// Whether a price in it is only the index at the time, or a settled gain may not have been paid in full.
    pub has_estimates: bool,
    own: BTreeMap<Market, Quantity>,
    others: BTreeMap<Market, Quantity>,
}

impl History {
    /// With no `job`, the hedge has yet to start.
    pub fn of(executor: &Executor, view: &View, task: &HedgeTask, job: Option<JobId>) -> Result<Self> {
        let mut history = Self { others: task.opening.others.iter().copied().collect(), ..Self::default() };
        task.opening.adopted.iter().try_for_each(|trade| history.keep(*trade))?;
        for trade in job.map(|job| executor.journal.job_trades(job)).transpose()?.unwrap_or_default() {
            history.add(trade)?;
        }
        let markets: BTreeSet<Market> = history.own.keys().copied().collect();
        markets.into_iter().try_for_each(|market| history.reconcile(view, market))?;
        Ok(history)
    }

    fn add(&mut self, seen: JobTrade) -> std::result::Result<(), Overflow> {
        let JobTrade { cause, time, market, price, quantity, cost, is_estimate } = seen;
        let short = self.own.get(&market).copied().unwrap_or_default().negated();
        let others = self.others.entry(market).or_default();
        let others_short = others.negated().max(Quantity::ZERO);
        let whole_short = short.checked_add(others_short)?.get().max(1);
        let share_of_cost = (Wide::of(cost) * short / whole_short).get()?;
        let (quantity, cost) = match cause {
            TradeCause::Own => (quantity, cost),
            TradeCause::Funding => (Quantity::ZERO, share_of_cost),
            TradeCause::Settlement => {
                *others = Quantity::ZERO;
                (short, share_of_cost)
            }
            // Another's purchase closes the wallet's other shorts before it reaches the hedge.
            TradeCause::Another => {
                let closed = quantity.checked_sub(others_short)?.min(short).max(Quantity::ZERO);
                *others = (Wide::of(*others) + quantity - closed).get()?;
                (closed, (Wide::of(cost) * closed / quantity.get().max(1)).get()?)
            }
        };
        if quantity.is_zero() && cost.is_zero() {
            return Ok(());
        }
        self.has_estimates |= is_estimate;
        self.keep(Trade { time, market, price, quantity, cost, is_settlement: cause == TradeCause::Settlement })
    }

    /// The chain has the last word, as when a short was closed while the owner was still being asked.
    fn reconcile(&mut self, view: &View, market: Market) -> std::result::Result<(), Overflow> {
        let expected: Wide =
            [&self.own, &self.others].iter().filter_map(|it| it.get(&market)).map(|it| Wide::of(*it)).sum();
        let held = view.held(market);
        let is_settled = held.is_zero() && market.expiry().is_some_and(|expiry| expiry.has_passed(view.time()));
        let exchange = view.exchange();
        self.add(JobTrade {
            cause: if is_settled { TradeCause::Settlement } else { TradeCause::Another },
            time: view.time(),
            market,
            price: exchange.settlement_price(market).or(exchange.oracle.last_index().ok()).unwrap_or_default(),
            quantity: (Wide::of(held) - expected).get()?,
            cost: Usdc::ZERO,
            is_estimate: true,
        })
    }

    fn keep(&mut self, trade: Trade) -> std::result::Result<(), Overflow> {
        let own = self.own.entry(trade.market).or_default();
        *own = own.checked_add(trade.quantity)?;
        self.trades.push(trade);
        Ok(())
    }
}
