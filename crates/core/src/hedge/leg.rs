//! One sale, priced from its own book.

use alloy_primitives::Address;

use crate::{Exchange, Fees, Intent, Market, Overflow, Price, Quantity, Revert, Side, TimeInForce, Usdc, Wide};

/// Past this spread a mid says little: one stray bid would drag it, and the limit with it, far below the market.
const WIDEST_SPREAD_BPS: i64 = 1_000;

/// What one book offers a seller.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Quote {
    pub market: Market,
    pub limit: Price,
    /// Whole contracts bid at the limit or better.
    pub depth: i128,
    /// The book is one-sided or very wide, so the limit is measured from the mark.
    pub from_mark: bool,
    /// The limit was raised above a bid of the wallet's own, which a sale would cancel instead of trading.
    pub above_own_bid: bool,
}

impl Quote {
    pub(super) fn read(
        exchange: &Exchange,
        wallet: Address,
        market: Market,
        slippage_bps: u32,
    ) -> Result<Self, Revert> {
        let book = exchange.book(market);
        let (bid, ask) = (book.best(Side::Buy), book.best(Side::Sell));
        let spread = bid.zip(ask).map(|(bid, ask)| ask.bps_above(bid)).transpose()?;
        let mid = book.mid().filter(|_| spread.is_some_and(|bps| bps <= WIDEST_SPREAD_BPS));
        let reference = match mid {
            Some(mid) => mid,
            None => exchange.mark(market)?.high.max(bid.unwrap_or_default()),
        };
        let bound = reference.slipped(Side::Sell, slippage_bps)?.max(Price::TICK);
        let own_bids = exchange.orders_of(wallet).filter(|order| order.market == market && order.quantity.get() > 0);
        let above_own = own_bids.map(|order| Price::new(order.price.get().saturating_add(Price::TICK.get()))).max();
        let limit = bound.max(above_own.unwrap_or_default());
        let bids = book.levels(Side::Buy).take_while(|(price, _)| *price >= limit);
        let depth =
            (bids.map(|(_, level)| Wide::of(level.size)).sum::<Wide>() / market.venue().one_contract()).get()?;
        Ok(Self { market, limit, depth, from_mark: mid.is_none(), above_own_bid: limit > bound })
    }
}

/// An order of the hedge. What would rest is counted as sold at the limit, for the maker's fee.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Leg {
    pub order: Intent,
    pub contracts: i128,
    /// Unsigned, in the venue's scale.
    pub resting: Quantity,
    /// Before the fee.
    pub proceeds: Usdc,
    pub fee: Usdc,
}

impl Leg {
    pub(super) fn price(
        exchange: &Exchange,
        quote: &Quote,
        contracts: i128,
        time_in_force: TimeInForce,
    ) -> Result<Self, Overflow> {
        let (market, venue) = (quote.market, quote.market.venue());
        let size: Quantity = (Wide::of(contracts) * venue.one_contract()).get()?;
        let order = Intent { market, price: quote.limit, quantity: size.negated(), time_in_force };
        let mut leg = Self { order, contracts, resting: size, proceeds: Usdc::ZERO, fee: Usdc::ZERO };
        let fees = exchange.fees(venue);
        for (bid, taken) in exchange.walk(market, order.price, order.quantity) {
            leg.resting = leg.resting.checked_add(taken)?;
            leg.sell(venue.value(bid.price, taken.abs())?, fees.taker_bps)?;
        }
        leg.sell(venue.value(order.price, leg.resting)?, fees.maker_bps)?;
        Ok(leg)
    }

    pub fn average_price(&self) -> Result<Price, Overflow> {
        self.order.market.venue().average_price(self.proceeds, self.order.quantity)
    }

    fn sell(&mut self, notional: Usdc, fee_bps: i16) -> Result<(), Overflow> {
        self.proceeds = self.proceeds.checked_add(notional)?;
        self.fee = self.fee.checked_add(Fees::portion(notional, fee_bps)?)?;
        Ok(())
    }
}
