//! One order, priced from its own book.

use alloy_primitives::Address;

use crate::{
    Action, Exchange, Fees, Intent, Market, Overflow, Price, Quantity, Revert, Side, TimeInForce, Usdc, Venue, Wide,
    gas,
};

/// Past this spread a mid says little: one stray order would drag it, and the limit with it, far from the market.
const WIDEST_SPREAD_BPS: i64 = 1_000;

/// What one book offers an order on one side.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Quote {
    /// The book.
    pub market: Market,
    /// Of the order that would take from it.
    pub side: Side,
    /// What slippage is measured from.
    pub reference: Price,
    /// The worst price within the slippage.
    pub limit: Price,
    /// Whole contracts that rest at the limit or better.
    pub depth: i128,
    /// The book is one-sided or very wide, so the mark stands in for its mid.
    pub from_mark: bool,
    /// The limit was drawn in before an order of the wallet's own, which it would cancel instead of trading.
    pub avoids_own_order: bool,
}

impl Quote {
    pub(crate) fn read(
        exchange: &Exchange,
        wallet: Address,
        market: Market,
        side: Side,
        slippage_bps: u32,
    ) -> Result<Self, Revert> {
        let book = exchange.book(market);
        let spread =
            book.best(Side::Buy).zip(book.best(Side::Sell)).map(|(bid, ask)| ask.bps_above(bid)).transpose()?;
        let mid = book.mid().filter(|_| spread.is_some_and(|bps| bps <= WIDEST_SPREAD_BPS));
        let better = |one: Price, other: Price| if side.accepts(one, other) { other } else { one };
        let reference = match mid {
            Some(mid) => mid,
            None => book.best(side.opposite()).into_iter().fold(exchange.mark(market)?.high, better),
        };
        let bound = reference.slipped(side, slippage_bps)?.clamp(Price::TICK, Price::MAX);
        let own_orders =
            exchange.orders_of(wallet).filter(|order| order.market == market && order.quantity.side() != side);
        let one_tick_short_of = |price: Price| match side {
            Side::Buy => Price::new(price.get().saturating_sub(Price::TICK.get())),
            Side::Sell => Price::new(price.get().saturating_add(Price::TICK.get())),
        };
        let limit = own_orders.map(|order| one_tick_short_of(order.price)).fold(bound, better);
        let levels = book.levels(side.opposite()).take_while(|(price, _)| side.accepts(limit, *price));
        let size: Wide = levels.map(|(_, level)| Wide::of(level.size)).sum();
        let depth = (size / market.venue().one_contract()).get()?;
        Ok(Self { market, side, reference, limit, depth, from_mark: mid.is_none(), avoids_own_order: limit != bound })
    }

    /// What taking `contracts` costs in fees and in distance from the reference, or `None` if there is nothing to take.
    /// More than the depth is taken in helpings, each after the book has refilled.
    pub(super) fn cost_of_taking(&self, exchange: &Exchange, contracts: i128) -> Result<Option<Usdc>, Overflow> {
        if self.depth == 0 {
            return Ok(None);
        }
        let cost = |helping| Leg::price(exchange, self, 0, helping, TimeInForce::Fok)?.cost_against(self.reference);
        let whole_helpings = Wide::of(cost(self.depth.min(contracts))?) * (contracts / self.depth);
        (whole_helpings + cost(contracts % self.depth)?).get().map(Some)
    }
}

/// An order of the hedge. What would rest is counted as traded at the limit, for the maker's fee.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Leg {
    /// As it is to be sent.
    pub order: Intent,
    /// Unsigned.
    pub contracts: i128,
    /// Unsigned, in the venue's scale.
    pub resting: Quantity,
    /// Unsigned, and before the fee.
    pub notional: Usdc,
    /// The taker's on what trades now, and the maker's on what rests.
    pub fee: Usdc,
}

impl Leg {
    /// Prices `contracts` after an earlier order has taken the first `taken_before` from the book.
    pub(super) fn price(
        exchange: &Exchange,
        quote: &Quote,
        taken_before: i128,
        contracts: i128,
        time_in_force: TimeInForce,
    ) -> Result<Self, Overflow> {
        let venue = quote.market.venue();
        let size: Quantity = (Wide::of(contracts) * venue.one_contract()).get()?;
        let mut to_skip: Quantity = (Wide::of(taken_before) * venue.one_contract()).get()?;
        let order = Intent { market: quote.market, price: quote.limit, quantity: size.on(quote.side), time_in_force };
        let mut leg = Self { order, contracts, resting: size, notional: Usdc::ZERO, fee: Usdc::ZERO };
        let fees = exchange.fees(venue);
        for (maker, met) in exchange.walk(order.market, order.price, size.checked_add(to_skip)?.on(quote.side)) {
            let skipped = met.abs().min(to_skip);
            let taken = met.abs().checked_sub(skipped)?;
            to_skip = to_skip.checked_sub(skipped)?;
            leg.resting = leg.resting.checked_sub(taken)?;
            leg.add_trade(venue.value(maker.price, taken)?, fees.taker_bps)?;
        }
        leg.add_trade(venue.value(order.price, leg.resting)?, fees.maker_bps)?;
        Ok(leg)
    }

    /// Before the fee.
    pub fn average_price(&self) -> Result<Price, Overflow> {
        self.order.market.venue().average_price(self.notional, self.order.quantity)
    }

    /// The whole contracts that trade at once.
    pub fn taken_now(&self) -> Result<i128, Overflow> {
        let resting: i128 = Wide::of(self.resting).div_ceil(self.order.market.venue().one_contract()).get()?;
        Ok(self.contracts - resting)
    }

    /// What the wallet receives after the fee. It is negative for a purchase.
    pub fn proceeds(&self) -> Result<Usdc, Overflow> {
        let is_sale = self.order.quantity.side() == Side::Sell;
        if is_sale { self.notional } else { self.notional.negated() }.checked_sub(self.fee)
    }

    /// How much worse it is than trading at `price` for no fee.
    pub(super) fn cost_against(&self, price: Price) -> Result<Usdc, Overflow> {
        self.order.market.venue().value(price, self.order.quantity.negated())?.checked_sub(self.proceeds()?)
    }

    fn add_trade(&mut self, notional: Usdc, fee_bps: i16) -> Result<(), Overflow> {
        self.notional = self.notional.checked_add(notional)?;
        self.fee = self.fee.checked_add(Fees::portion(notional, fee_bps)?)?;
        Ok(())
    }
}

/// One venue's legs as the transaction that trades all of them or none.
pub(super) fn batch(venue: Venue, legs: &[Leg]) -> Action {
    let intents = legs.iter().map(|leg| leg.order).filter(|order| order.market.venue() == venue).collect();
    Action::PlaceBatch { venue, intents }
}

/// Whether that transaction stays under the chain's cap on gas, whatever the wallet's balance.
pub(super) fn fits_in_gas(exchange: &Exchange, wallet: Address, venue: Venue, legs: &[Leg]) -> bool {
    let mut funded = exchange.clone();
    funded.account_mut(wallet).balance = Usdc::AMPLE;
    gas::fits(funded.attempt(wallet, &batch(venue, legs)).gas())
}
