//! Placing, shrinking and cancelling orders, and the margin check that follows.

use super::{Exchange, Execution};
use crate::{
    Caps, Event, Intent, Market, Order, OrderId, Quantity, ReduceLimits, Reduction, Revert, TimeInForce, Venue,
};

impl Exchange {
    /// Checks an order's price, expiry and quantity, in the contracts' order.
    pub fn validate(&self, intent: &Intent) -> Result<(), Revert> {
        let Intent { price, quantity, .. } = *intent;
        if price.is_zero() || price != price.tick_below() || price > self.rules.max_price {
            return Err(Revert::InvalidPrice);
        }
        if let Market::Futures(expiry) = intent.market {
            if expiry.has_passed(self.now) {
                return Err(Revert::ExpirationDateShouldBeInTheFuture);
            }
            if !self.schedule.lists(expiry, self.now) {
                return Err(Revert::ExpirationDateNotAvailable);
            }
        }
        if self.rules.quantity_cap || quantity.is_zero() { intent.check_quantity() } else { Ok(()) }
    }
}

impl Execution {
    pub(super) fn require_trading(&self) -> Result<(), Revert> {
        if self.after.vault.halted { Err(Revert::TradingHalted) } else { Ok(()) }
    }

    pub(super) fn place_one(&mut self, intent: &Intent) -> Result<(), Revert> {
        self.require_trading()?;
        self.after.validate(intent)?;
        if intent.market == Market::Perps {
            self.checkpoint_funding()?;
            self.settle_funding(self.sender)?;
        }
        let account = self.after.account(self.sender);
        let limits = if account.is_reducing(intent.market, intent.quantity) {
            Some(self.after.margins(self.sender)?.reduce_limits(account.balance)?)
        } else {
            None
        };
        self.place(intent)?;
        self.require_margin(limits.unwrap_or_default())
    }

    pub(super) fn update(
        &mut self,
        venue: Venue,
        cancels: &[OrderId],
        reductions: &[Reduction],
        intents: &[Intent],
    ) -> Result<(), Revert> {
        let places = !intents.is_empty();
        if places {
            self.require_trading()?;
        }
        // Perps validates every intent first. Futures validates each when its turn comes.
        if venue == Venue::Perps {
            intents.iter().try_for_each(|intent| self.after.validate(intent))?;
            self.checkpoint_funding()?;
            if places {
                self.settle_funding(self.sender)?;
            }
        }
        for id in cancels {
            let order = self.after.order(venue, *id).filter(|order| order.owner == self.sender);
            self.cancel(*order.ok_or(Revert::OrderNotBelongToSender)?)?;
        }
        for reduction in reductions {
            self.reduce(venue, reduction)?;
        }
        for intent in intents {
            self.after.validate(intent)?;
            self.place(intent)?;
        }
        if places { self.require_margin(ReduceLimits::default()) } else { Ok(()) }
    }

    fn require_margin(&mut self, limits: ReduceLimits) -> Result<(), Revert> {
        let margins = *self.checked_margins.insert(self.after.margins(self.sender)?);
        let is_met = self.after.covers(self.after.account(self.sender).balance, margins, limits)?;
        if is_met { Ok(()) } else { Err(Revert::InsufficientMarginBalance) }
    }

    pub(super) fn cancel(&mut self, order: Order) -> Result<(), Revert> {
        self.after.resize_order(&order, Quantity::ZERO)?;
        self.events.push(Event::OrderCancelled { venue: order.market.venue(), id: order.id, owner: order.owner });
        Ok(())
    }

    pub(super) fn resize(&mut self, order: Order, kept: Quantity) -> Result<(), Revert> {
        self.after.resize_order(&order, kept)?;
        self.log_size(&order, kept);
        Ok(())
    }

    fn reduce(&mut self, venue: Venue, reduction: &Reduction) -> Result<(), Revert> {
        let order = *self.after.order(venue, reduction.id).ok_or(Revert::OrderNotExists)?;
        if order.owner != self.sender {
            return Err(Revert::OrderNotBelongToSender);
        }
        let kept = reduction.quantity;
        if kept.is_zero() || kept.opposes(order.quantity) || kept.abs() >= order.quantity.abs() {
            return Err(Revert::InvalidReduceQuantity);
        }
        self.work.reductions += 1;
        self.resize(order, kept)
    }

    fn place(&mut self, intent: &Intent) -> Result<(), Revert> {
        let Intent { market, price, quantity, time_in_force } = *intent;
        let id = self.after.take_order_id(market.venue())?;
        let order = Order { id, owner: self.sender, market, price, quantity };
        self.events.push(Event::OrderCreated(order));
        let left = self.sweep(&order)?;
        match time_in_force {
            TimeInForce::Ioc if left == quantity => return Err(Revert::TimeInForceNotFilled),
            TimeInForce::Fok if !left.is_zero() => return Err(Revert::TimeInForceNotFilled),
            TimeInForce::Ioc | TimeInForce::Fok => self.log_size(&order, Quantity::ZERO),
            TimeInForce::Gtc => {
                if left != quantity {
                    self.log_size(&order, left);
                }
                if !left.is_zero() {
                    self.rest(Order { quantity: left, ..order })?;
                }
            }
        }
        Ok(())
    }

    fn rest(&mut self, order: Order) -> Result<(), Revert> {
        let Caps { orders, levels } = self.after.caps;
        if self.after.account(order.owner).order_ids(order.market).len() >= orders {
            return Err(match order.market {
                Market::Perps => Revert::MaxOrdersPerParticipantReached,
                Market::Futures(_) => Revert::MaxOrdersPerParticipantPerExpirationReached,
            });
        }
        let book = self.after.book(order.market);
        let side = order.quantity.side();
        if book.level(side, order.price).is_none() {
            if book.level_count(side) >= levels {
                return Err(Revert::MaxPriceLevelsReached);
            }
            self.work.levels_passed += book.levels_better_than(side, order.price) as u64;
        }
        self.work.orders_rested += 1;
        Ok(self.after.load_order(order)?)
    }

    fn log_size(&mut self, order: &Order, quantity: Quantity) {
        self.events.push(Event::OrderUpdated {
            venue: order.market.venue(),
            id: order.id,
            owner: order.owner,
            quantity,
        });
    }
}
