//! Holding a batch of futures to one net price.
//!
//! The contracts know only each order's own limit. So every leg is sent as a FOK, with limits that meet the net price
//! even if each leg fills at its worst.

use alloy_primitives::Address;

use super::within;
use crate::{Exchange, Intent, Market, Order, Overflow, Price, Quantity, Side, TimeInForce, Usdc, Wide};

/// The furthest that spare room moves a leg's limit past what the book needs now. More would only invite a bad fill.
const MOST_SPARE_BPS: u32 = 50;

/// Why legs cannot all trade within a net price.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum NetPriceError {
    /// A book holds too little within its leg's own limit.
    #[error("only {} of {market} can be had within that leg's limit", market.venue().contracts(*available))]
    TooThin {
        /// The leg's book.
        market: Market,
        /// The unsigned size on offer.
        available: Quantity,
    },
    /// A leg would cancel the wallet's own order instead of trading.
    #[error("the {} leg would meet the wallet's own order at {}", .0.market, .0.price.dollars())]
    OwnOrder(Order),
    /// The limits that would fill every leg add up to more.
    #[error("the lowest net price that these books can guarantee is {}", least.exact_dollars())]
    TooDear {
        /// The lowest net price that would pass.
        least: Usdc,
    },
    /// A size or a price is too large to compute with.
    #[error(transparent)]
    Overflow(#[from] Overflow),
}

/// What `legs` cost at their limits, buys less sales, for each contract of the larger side. It is rounded up.
///
/// A negative price is received. Buying 10 at $37.00 and selling 10 at $37.50 has a net price of -$0.50.
pub fn net_price(legs: &[Intent]) -> Result<Usdc, Overflow> {
    let size = larger_side(legs)?;
    let cost: i128 = cost(legs).get()?;
    let rounded_down = cost.checked_neg().and_then(|received| received.checked_div_euclid(size)).ok_or(Overflow)?;
    Ok(Usdc::new(rounded_down).negated())
}

/// `legs` as FOK orders that all fill on these books, and whose [`net_price`] is at most `most`.
///
/// Each leg comes with its own worst price, which it never passes. What `most` leaves spare is shared between the legs,
/// so that a small move does not make the batch revert.
pub fn meet_net_price(
    exchange: &Exchange,
    wallet: Address,
    legs: &[Intent],
    most: Usdc,
) -> Result<Vec<Intent>, NetPriceError> {
    let mut tight: Vec<Intent> = Vec::new();
    for leg in legs {
        let price = price_to_fill(exchange, wallet, leg, &tight)?;
        tight.push(Intent { price, time_in_force: TimeInForce::Fok, ..*leg });
    }
    let least = net_price(&tight)?;
    if least > most {
        return Err(NetPriceError::TooDear { least });
    }
    let contracts: Wide = legs.iter().map(|leg| Wide::of(leg.quantity.abs())).sum();
    let spare_each = (Wide::of(most) * larger_side(legs)? - cost(&tight)) / contracts;
    let loosened = |(tight, leg): (&Intent, &Intent)| {
        let side = leg.quantity.side();
        let price = match side {
            Side::Buy => (spare_each + tight.price).get::<Price>()?.tick_below(),
            Side::Sell => (-spare_each + tight.price).positive_part().get::<Price>()?.tick_above(),
        };
        let price = within(side, price, Some(tight.price.slipped(side, MOST_SPARE_BPS)?));
        Ok(Intent { price: within(side, price, Some(leg.price)), ..*tight })
    };
    tight.iter().zip(legs).map(loosened).collect()
}

/// The last price that `leg` must reach, once the `earlier` legs have taken their share of its book.
fn price_to_fill(
    exchange: &Exchange,
    wallet: Address,
    leg: &Intent,
    earlier: &[Intent],
) -> Result<Price, NetPriceError> {
    let alike = earlier.iter().filter(|other| other.market == leg.market && !other.quantity.opposes(leg.quantity));
    let taken_before: Quantity = alike.map(|other| Wide::of(other.quantity)).sum::<Wide>().get()?;
    let wanted = taken_before.checked_add(leg.quantity)?;
    let mut found = Quantity::ZERO;
    for (order, taken) in exchange.walk(leg.market, leg.price, wanted) {
        if order.owner == wallet {
            return Err(NetPriceError::OwnOrder(order));
        }
        found = found.checked_add(taken)?;
        if found == wanted {
            return Ok(order.price);
        }
    }
    let available = found.abs().checked_sub(taken_before.abs())?.max(Quantity::ZERO);
    Err(NetPriceError::TooThin { market: leg.market, available })
}

fn cost(legs: &[Intent]) -> Wide {
    legs.iter().map(|leg| Wide::of(leg.price) * leg.quantity).sum()
}

/// The contracts bought or the contracts sold, whichever are more.
fn larger_side(legs: &[Intent]) -> Result<i128, Overflow> {
    let total = |side: Side| {
        let on_side = legs.iter().filter(|leg| leg.quantity.side() == side);
        on_side.map(|leg| Wide::of(leg.quantity.abs())).sum::<Wide>().get::<i128>()
    };
    Ok(total(Side::Buy)?.max(total(Side::Sell)?))
}
