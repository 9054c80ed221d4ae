//! Walking the book, and what each trade does to both wallets.

use alloy_primitives::Address;

use super::{Exchange, Execution};
use crate::{Event, Fees, Market, Match, Order, Overflow, Position, Price, Quantity, Revert, Usdc};

/// What the contracts' `simulateOrder` returns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Simulation {
    /// Includes what would only cancel the sender's own orders.
    pub filled: Quantity,
    /// Over other wallets' orders, or zero if there are none.
    pub average_price: Price,
    /// What would be left of the order, signed.
    pub remaining: Quantity,
}

impl Exchange {
    /// Each resting order that an order would meet, with the size taken from it, signed like `quantity`.
    pub fn walk(&self, market: Market, limit: Price, quantity: Quantity) -> impl Iterator<Item = (Order, Quantity)> {
        let side = quantity.side();
        let mut left = quantity.abs();
        let resting = self.book(market).crossed_by(side, limit).filter_map(move |id| self.order(market.venue(), id));
        resting.map_while(move |order| {
            let taken = left.min(order.quantity.abs());
            left = left.checked_sub(taken).ok()?;
            (!taken.is_zero()).then_some((*order, taken.on(side)))
        })
    }

    /// Walks the book as the contracts' view does: no validation, fees, margin or time in force.
    pub fn simulate(
        &self,
        sender: Address,
        market: Market,
        limit: Price,
        quantity: Quantity,
    ) -> Result<Simulation, Overflow> {
        let mut filled = Quantity::ZERO;
        let mut traded = Quantity::ZERO;
        let mut notional = Usdc::ZERO;
        for (order, taken) in self.walk(market, limit, quantity) {
            filled = filled.checked_add(taken)?;
            if order.owner != sender {
                traded = traded.checked_add(taken)?;
                notional = notional.checked_add(market.venue().value(order.price, taken)?)?;
            }
        }
        let average_price = market.venue().average_price(notional, traded)?;
        Ok(Simulation { filled, average_price, remaining: quantity.checked_sub(filled)? })
    }
}

impl Execution {
    /// Matches an incoming order and returns what is left of it.
    pub(super) fn sweep(&mut self, incoming: &Order) -> Result<Quantity, Revert> {
        let met: Vec<_> = self.after.walk(incoming.market, incoming.price, incoming.quantity).collect();
        let mut left = incoming.quantity;
        for (resting, taken) in met {
            left = left.checked_sub(taken)?;
            let kept = resting.quantity.checked_add(taken)?;
            if resting.owner != self.sender {
                let trade = self.trade(&resting, taken)?;
                self.resize(resting, kept)?;
                self.events.push(Event::OrderMatched(trade));
            } else if kept.is_zero() {
                self.cancel(resting)?;
            } else {
                self.work.reductions += 1;
                self.resize(resting, kept)?;
            }
        }
        Ok(left)
    }

    fn trade(&mut self, resting: &Order, quantity: Quantity) -> Result<Match, Revert> {
        let Order { id, owner: maker, market, price, .. } = *resting;
        let venue = market.venue();
        let taker = self.sender;
        if market == Market::Perps {
            self.settle_funding(maker)?;
        }
        let (maker_position, _) = self.fill(maker, market, price, quantity.negated())?;
        let taker_funds = self.after.account(taker).balance;
        let (taker_position, taker_pnl) = self.fill(taker, market, price, quantity)?;
        if self.after.rules.strict_reductions && taker_pnl.negated() > taker_funds {
            return Err(Revert::InsufficientMarginBalance);
        }

        // Each resting order's fee rounds separately.
        let fees = self.after.fees(venue);
        let notional = venue.value(price, quantity.abs())?;
        let maker_fee = Fees::portion(notional, fees.maker_bps)?;
        let taker_fee = Fees::portion(notional, fees.taker_bps)?;
        let mut payments = [(maker, maker_fee), (taker, taker_fee)];
        if maker_fee < Usdc::ZERO {
            // The taker's fee funds the rebate.
            payments.reverse();
        }
        for (wallet, fee) in payments {
            self.settle_fee(venue, wallet, fee)?;
        }
        Ok(Match {
            market,
            maker_order: id,
            maker,
            taker,
            price,
            quantity,
            maker_fee,
            taker_fee,
            maker_position: maker_position.quantity,
            taker_position: taker_position.quantity,
            maker_entry: maker_position.entry_price(venue)?,
            taker_entry: taker_position.entry_price(venue)?,
        })
    }

    /// Changes a position and settles the PnL that this realises. Returns both.
    pub(super) fn fill(
        &mut self,
        wallet: Address,
        market: Market,
        price: Price,
        quantity: Quantity,
    ) -> Result<(Position, Usdc), Overflow> {
        let account = self.after.account_mut(wallet);
        let mut position = account.position(market);
        let pnl = position.fill(market.venue(), price, quantity)?;
        account.set_position(market, position);
        self.settle_gain(market.venue(), wallet, pnl)?;
        if wallet == self.sender {
            self.realized_pnl = self.realized_pnl.checked_add(pnl)?;
        }
        Ok((position, pnl))
    }
}
