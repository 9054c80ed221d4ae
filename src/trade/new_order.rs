//! One new order, alone or in a batch, before the book has given it a price or a size.

use hashpower_core::{Intent, Market, Price, Quantity, Side, TimeInForce, Usdc, Venue, Wide, plan};

use crate::read::{Markets, Quote, Sweep, SweepLimit};
use crate::{ToolError, ToolResult, wording};

#[derive(Clone, Copy)]
pub(super) struct NewOrder {
    pub market: Market,
    pub amount: Amount,
    pub limit: SweepLimit,
    pub time_in_force: Option<TimeInForce>,
}

/// How an order is sized.
#[derive(Clone, Copy)]
pub(super) enum Amount {
    Quantity(Quantity),
    Notional(Usdc),
}

impl Amount {
    pub fn side(self) -> Side {
        match self {
            Self::Quantity(quantity) => quantity.side(),
            Self::Notional(notional) => Quantity::new(notional.get()).side(),
        }
    }
}

impl NewOrder {
    /// The part of its book that it could take.
    pub fn sweep(&self) -> Sweep {
        let size = match (self.amount, self.limit) {
            (Amount::Quantity(quantity), _) => Some(quantity.abs()),
            (Amount::Notional(notional), SweepLimit::Price(price)) => {
                size_for(self.market.venue(), notional, price).ok().map(Quantity::abs)
            }
            (Amount::Notional(_), SweepLimit::Slippage(_)) => None,
        };
        Sweep { markets: Markets::One(self.market, self.amount.side()), limit: self.limit, size }
    }

    /// Whether the book's best prices give its limit, or the price at which a sale's notional is sized.
    pub fn needs_quote(&self) -> bool {
        let sells_a_notional = matches!(self.amount, Amount::Notional(notional) if notional < Usdc::ZERO);
        self.slippage_bps().is_some() || sells_a_notional
    }

    pub fn slippage_bps(&self) -> Option<u32> {
        match self.limit {
            SweepLimit::Slippage(bps) => Some(bps),
            SweepLimit::Price(_) => None,
        }
    }

    /// The order on a book with these best prices, and for a notional, the part of it that is too small to trade.
    ///
    /// A limit that is taken from the book goes no further than `bound`.
    pub fn resolve(&self, quote: Quote, bound: Option<Price>) -> ToolResult<(Intent, Option<Usdc>)> {
        let market = self.market;
        let side = self.amount.side();
        let is_from_book = self.slippage_bps().is_some();
        let price = self.limit.price(side, quote.bid, quote.ask).ok_or_else(|| no_liquidity(market, side))?;
        let price = if is_from_book { plan::within(side, price.min(Price::MAX), bound) } else { price };
        let mut dust = None;
        let quantity = match self.amount {
            Amount::Quantity(quantity) => quantity,
            Amount::Notional(notional) => {
                // A sale fills above its limit, so sizing on the limit alone could trade more than was asked.
                let reference = match is_from_book {
                    true => plan::reference_price(side, quote.bid, quote.ask),
                    false => quote.bid.filter(|_| side == Side::Sell),
                };
                let basis = reference.map_or(price, |reference| reference.max(price));
                let quantity = size_for(market.venue(), notional, basis)?;
                dust = Some(notional.checked_sub(market.venue().value(basis, quantity)?)?.abs());
                quantity
            }
        };
        let usual = if is_from_book { TimeInForce::Ioc } else { TimeInForce::Gtc };
        Ok((Intent { market, price, quantity, time_in_force: self.time_in_force.unwrap_or(usual) }, dust))
    }
}

fn no_liquidity(market: Market, side: Side) -> ToolError {
    let cause = format!(
        "The book of {} has no {}, so no price can be derived.",
        wording::market(market),
        if side == Side::Buy { "asks" } else { "bids" }
    );
    ToolError::new("no_liquidity", cause, "Give a `price`, and the order rests until someone takes it.")
}

/// The most that `notional` buys at `price`, rounded toward zero.
fn size_for(venue: Venue, notional: Usdc, price: Price) -> ToolResult<Quantity> {
    let quantity: Quantity = (Wide::of(notional) * venue.one_contract() / price.max(Price::new(1))).get()?;
    if !quantity.is_zero() {
        return Ok(quantity);
    }
    let least: Usdc = Wide::of(price).div_ceil(venue.one_contract()).get()?;
    let problem = format!(
        "is {}, and the smallest order at {} is worth {}.",
        notional.abs().exact_dollars(),
        price.dollars(),
        least.exact_dollars()
    );
    Err(ToolError::argument(
        "notional",
        problem,
        format!("Send at least \"{least}\". It is in base units, 1000000 to the dollar."),
    ))
}
