//! What orders would do to the Hyperliquid account, in the terms that the limits use.

use hashpower_core::{Overflow, Side, Usdc, Wide};
use hashpower_hyperliquid::{CoinPrice, Fees, Size};

use super::reading::Reading;
use crate::engine::{Executor, Result};
use crate::model::{BitcoinOrder, Caller, day_before};
use crate::policy::{BitcoinRisk, Usage};

/// An order that could add to the position: its signed size, and its limit.
type Commitment = (Size, CoinPrice);

impl Reading {
    /// What is used of Hyperliquid's limits on size and of the shared rate, by one caller or by all. It has no loss.
    pub fn usage(&self, executor: &Executor, only: Option<&Caller>) -> Result<Usage> {
        let journal = &executor.journal;
        let filled = journal.filled_since(self.own_ledger, only, day_before(self.account.time.timestamp()))?;
        let committed: Wide = self.commitments(only).into_iter().map(|order| self.notional(order)).sum();
        Ok(Usage {
            notional: (committed + filled).get()?,
            orders_this_minute: journal.orders_in_the_last_minute(self.ledger, only, executor.now())?,
            ..Usage::default()
        })
    }

    /// The largest position that the orders which rest or are in flight could leave, at the mark.
    pub fn gross_position(&self) -> std::result::Result<Usdc, Overflow> {
        self.largest_position(&self.commitments(None))
    }

    pub(super) fn risk_of(&self, order: &BitcoinOrder) -> std::result::Result<BitcoinRisk, Overflow> {
        let new = (order.signed_size(), order.price);
        let mut all = self.commitments(None);
        let committed_cost: Wide = all.iter().map(|order| self.cost(*order)).sum();
        all.push(new);

        let mark = self.market.mark;
        let mut after = self.account.cross(&self.market.tiers)?;
        for &(size, limit) in all.iter().filter(|(size, _)| size.side() == order.side) {
            // A limit that is better than the mark fills only once the mark has moved, so it is no gain now.
            let price = if order.side.accepts(limit, mark) { limit } else { mark };
            let value = size.abs().value_at(price)?;
            after = after.after_trade(size, value, Fees::BASE.taker.of(value)?)?;
        }
        let position = self.largest_position(&all)?;
        let others = self.account.other_positions.iter().filter(|other| other.leverage.is_cross);
        Ok(BitcoinRisk {
            notional: self.notional(new).get()?,
            cost: self.cost(new).get()?,
            committed_cost: committed_cost.get()?,
            position,
            exposure: others.fold(Wide::of(position), |sum, other| sum + other.value).get()?,
            equity: after.equity_at(mark)?,
            liquidation_price: after.liquidation_price(&self.market.tiers)?,
        })
    }

    /// The venue keeps a reduce-only order within the position, so those are left out.
    fn commitments(&self, only: Option<&Caller>) -> Vec<Commitment> {
        let resting = self.plain_orders(only).filter(|open| !open.order.reduce_only);
        let in_flight = self.in_flight(only).filter(|order| !order.reduce_only);
        let resting = resting.map(|open| (open.left(), open.order.price));
        resting.chain(in_flight.map(|order| (order.signed_size(), order.price))).collect()
    }

    fn notional(&self, (size, limit): Commitment) -> Wide {
        let price = if size.side() == Side::Sell { limit.max(self.market.mark) } else { limit };
        Wide::of(size.abs()) * price / Size::ONE
    }

    fn cost(&self, (size, limit): Commitment) -> Wide {
        ((Wide::of(limit) - self.market.mark) * size).positive_part() / Size::ONE
    }

    fn largest_position(&self, orders: &[Commitment]) -> std::result::Result<Usdc, Overflow> {
        let mut largest = Size::ZERO;
        for side in Side::BOTH {
            let on_side = orders.iter().filter(|(size, _)| size.side() == side);
            let end: Size = on_side.fold(Wide::of(self.held()), |held, (size, _)| held + *size).get()?;
            largest = largest.max(end.abs());
        }
        largest.value_at(self.market.mark)
    }
}
