//! Settling the perpetual's funding and matured futures.

use alloy_primitives::{Address, I256};

use super::{Exchange, Execution};
use crate::{Event, Expiry, Funding, Market, OrderId, Overflow, Position, Price, Revert, Usdc, Venue, Wide};

impl Exchange {
    /// What the wallet would pay in funding if it were settled now. Negative is due to it.
    pub fn pending_funding(&self, wallet: Address) -> Result<Usdc, Overflow> {
        let account = self.account(wallet);
        let quantity = account.position(Market::Perps).quantity;
        if quantity.is_zero() {
            return Ok(Usdc::ZERO);
        }
        let change = Wide::of(self.funding.index) + self.accrued_funding()?.unwrap_or_default();
        Funding::owed(quantity, change - account.funding_snapshot)?.checked_add(account.funding_carried)
    }

    /// The index's move since the last checkpoint, or `None` if a checkpoint would leave the clock alone.
    fn accrued_funding(&self) -> Result<Option<I256>, Overflow> {
        let seconds = self.now.seconds_since(self.funding.updated_at);
        if !self.funding.is_on() || seconds == 0 {
            return Ok(None);
        }
        // With a side empty the interval is lost. With the oracle unusable it is charged later.
        let Some(mid) = self.book(Market::Perps).mid() else { return Ok(Some(I256::ZERO)) };
        let mark = self.mark(Market::Perps).ok().map(|range| range.low).filter(|mark| !mark.is_zero());
        mark.map(|mark| self.funding.accrual(self.funding.rate(mid, mark)?, mark, seconds)).transpose()
    }
}

impl Execution {
    pub(super) fn checkpoint_funding(&mut self) -> Result<(), Revert> {
        let Some(delta) = self.after.accrued_funding()? else { return Ok(()) };
        let funding = &mut self.after.funding;
        let time = self.after.now;
        funding.index = (Wide::of(funding.index) + delta).full()?;
        funding.updated_at = time;
        if !delta.is_zero() {
            self.events.push(Event::FundingUpdated { delta, index: funding.index, time });
        }
        Ok(())
    }

    /// Settles drift, then funding. It follows a checkpoint, and precedes any change to a perps position.
    pub(super) fn settle_funding(&mut self, user: Address) -> Result<(), Overflow> {
        let owed = self.after.pending_funding(user)?;
        let index = self.after.funding.index;
        let account = self.after.account_mut(user);
        (account.funding_snapshot, account.funding_carried) = (index, Usdc::ZERO);
        let drift = std::mem::take(&mut account.pending_drift);
        if !drift.is_zero() {
            let position = account.position(Market::Perps);
            let entry_value = position.entry_value.checked_sub(drift)?;
            account.set_position(Market::Perps, Position { entry_value, ..position });
            self.events.push(Event::DriftSettled { user, amount: drift });
        }
        if owed > Usdc::ZERO {
            self.settle_gain(Venue::Perps, user, owed.negated())?;
        } else if owed < Usdc::ZERO {
            // Unlike other gains, funding that the fund cannot pay is lost without a log.
            self.pay_gain(user, owed.abs())?;
        }
        if !owed.is_zero() {
            self.events.push(Event::FundingSettled { user, amount: owed });
        }
        Ok(())
    }

    /// The first call fixes the price at the index of that moment, however late it comes.
    pub(super) fn record_settlement_price(&mut self, expiry: Expiry) -> Result<Price, Revert> {
        if !expiry.has_passed(self.after.now) {
            return Err(Revert::SettlementDateNotReached);
        }
        if let Some(price) = self.after.settlement_prices.get(&expiry) {
            return Ok(*price);
        }
        let price = self.after.index()?;
        if price.is_zero() {
            return Err(Revert::InvalidPrice);
        }
        self.after.settlement_prices.insert(expiry, price);
        self.events.push(Event::SettlementPriceRecorded { expiry, price, recorded_by: self.sender });
        Ok(price)
    }

    pub(super) fn settle_position(&mut self, user: Address, expiry: Expiry) -> Result<(), Revert> {
        if !expiry.has_passed(self.after.now) {
            return Err(Revert::PositionExpirationNotStartedYet);
        }
        let closed = self.after.account(user).position(Market::Futures(expiry)).quantity;
        if closed.is_zero() {
            return Err(Revert::PositionNotExists);
        }
        let price = self.record_settlement_price(expiry)?;
        let (_, pnl) = self.fill(user, Market::Futures(expiry), price, closed.negated())?;
        self.events.push(Event::PositionSettled { expiry, user, closed, pnl, price, settled_by: self.sender });
        Ok(())
    }

    pub(super) fn remove_outdated(&mut self, ids: &[OrderId]) -> Result<(), Revert> {
        for id in ids {
            let outdated = |expiry: Expiry| expiry.get() < self.after.now.get();
            let order = self.after.order(Venue::Futures, *id);
            if let Some(order) = order.filter(|order| order.market.expiry().is_some_and(outdated)) {
                self.cancel(*order)?;
            }
        }
        Ok(())
    }
}
