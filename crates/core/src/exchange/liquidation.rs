//! Liquidation: orders first, then positions, which close at the mark and pass to the backstop if there is one.

use alloy_primitives::Address;

use super::Execution;
use crate::{BACKSTOP, Event, Expiry, Fees, Market, Order, OrderId, Quantity, Revert, Usdc, Venue};

impl Execution {
    pub(super) fn liquidate_order(&mut self, venue: Venue, user: Address, id: OrderId) -> Result<(), Revert> {
        self.refuse_backstop(user)?;
        let order = self.order_of(venue, user, id).ok_or(Revert::OrderNotBelongToUser);
        // Perps looks at the order before the account's health, and futures after.
        if venue == Venue::Perps {
            order.clone()?;
            self.checkpoint_funding()?;
        }
        self.require_liquidatable(user)?;
        self.seize_order(order?)
    }

    pub(super) fn liquidate_orders(&mut self, venue: Venue, user: Address, ids: &[OrderId]) -> Result<(), Revert> {
        self.refuse_backstop(user)?;
        if venue == Venue::Perps {
            self.checkpoint_funding()?;
        }
        let mut verdict = Err(Revert::NotLiquidatable);
        for id in ids {
            // A stale id is skipped before the oracle is read.
            let Some(order) = self.order_of(venue, user, *id) else { continue };
            if self.after.is_healthy(user)? {
                break;
            }
            self.seize_order(order)?;
            verdict = Ok(());
        }
        verdict
    }

    pub(super) fn liquidate_position(&mut self, market: Market, user: Address, size: Quantity) -> Result<(), Revert> {
        self.require_no_orders(user)?;
        if market != Market::Perps {
            self.require_liquidatable(user)?;
        }
        if size.is_zero() {
            return Err(Revert::InvalidQty);
        }
        if self.is_past_liquidation(market) {
            return Err(Revert::PositionMatured);
        }
        if self.after.account(user).position(market).quantity.is_zero() {
            return Err(Revert::NotLiquidatable);
        }
        if market == Market::Perps {
            self.checkpoint_funding()?;
            self.settle_funding(user)?;
            self.require_liquidatable(user)?;
        }
        self.seize_position(market, user, size)
    }

    pub(super) fn liquidate_futures(&mut self, user: Address, legs: &[(Expiry, Quantity)]) -> Result<(), Revert> {
        self.require_no_orders(user)?;
        self.require_liquidatable(user)?;
        let mut verdict = Err(Revert::NotLiquidatable);
        for &(expiry, size) in legs {
            if self.after.is_healthy(user)? {
                break;
            }
            let held = self.after.account(user).position(Market::Futures(expiry)).quantity;
            if !(size.is_zero() || held.is_zero() || self.is_past_liquidation(Market::Futures(expiry))) {
                self.seize_position(Market::Futures(expiry), user, size)?;
                verdict = Ok(());
            }
        }
        verdict
    }

    fn seize_order(&mut self, order: Order) -> Result<(), Revert> {
        let venue = order.market.venue();
        let user = order.owner;
        self.cancel(order)?;
        let fee = self.charge_liquidation_fee(venue, user, venue.value(order.price, order.quantity.abs())?)?;
        self.events.push(Event::OrderLiquidated { venue, id: order.id, user, liquidator: self.sender, fee });
        Ok(())
    }

    fn seize_position(&mut self, market: Market, user: Address, size: Quantity) -> Result<(), Revert> {
        let held = self.after.account(user).position(market).quantity;
        let closed = size.min(held.abs()).on(held.side());
        let price = self.after.mark(market)?.for_side(held.side());
        let (_, pnl) = self.fill(user, market, price, closed.negated())?;
        if self.after.rules.backstop {
            if market == Market::Perps {
                self.settle_funding(BACKSTOP)?;
            }
            self.fill(BACKSTOP, market, price, closed)?;
            self.events.push(Event::BackstopAssigned { market, user, quantity: closed, price });
        }

        let fee = self.charge_liquidation_fee(market.venue(), user, market.venue().value(price, closed.abs())?)?;
        let margins = self.after.margins(user)?;
        if margins.initial > margins.maintenance && self.after.account(user).balance > margins.initial {
            return Err(Revert::OverLiquidation);
        }
        self.events.push(Event::PositionLiquidated { market, user, liquidator: self.sender, closed, pnl, fee });
        Ok(())
    }

    fn charge_liquidation_fee(&mut self, venue: Venue, user: Address, notional: Usdc) -> Result<Usdc, Revert> {
        let fees = self.after.fees(venue);
        let pot = self.after.contracts.venue(venue);
        let fee = self.transfer_available(user, pot, Fees::portion(notional, fees.liquidation_bps)?)?;
        self.transfer_available(pot, self.sender, Fees::portion(fee, fees.liquidator_share_bps)?)?;
        Ok(fee)
    }

    fn order_of(&self, venue: Venue, user: Address, id: OrderId) -> Option<Order> {
        self.after.order(venue, id).filter(|order| order.owner == user).copied()
    }

    fn require_liquidatable(&self, user: Address) -> Result<(), Revert> {
        if self.after.is_healthy(user)? { Err(Revert::NotLiquidatable) } else { Ok(()) }
    }

    fn require_no_orders(&self, user: Address) -> Result<(), Revert> {
        self.refuse_backstop(user)?;
        let open = Venue::ALL.into_iter().any(|venue| self.after.has_live_orders(user, venue));
        if open { Err(Revert::OrdersStillOpen) } else { Ok(()) }
    }

    fn refuse_backstop(&self, user: Address) -> Result<(), Revert> {
        if self.after.rules.backstop && user == BACKSTOP { Err(Revert::BackstopAccount) } else { Ok(()) }
    }

    /// The backstop cannot inherit a matured position, so where there is one, such a position can only be settled.
    fn is_past_liquidation(&self, market: Market) -> bool {
        self.after.rules.backstop && market.expiry().is_some_and(|expiry| expiry.has_passed(self.after.now))
    }
}
