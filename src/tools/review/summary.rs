//! What a link's steps would do, in one plain sentence.

use hashpower_core::{Overflow, Quantity, Side, Usdc, Venue, Wide, decimal};

use super::rehearsal::Rehearsal;
use crate::trade::Leg;
use crate::wording::counted;

pub(super) fn of(rehearsal: &Rehearsal) -> Result<String, Overflow> {
    let mut clauses = Vec::new();
    if !rehearsal.deposited.is_zero() {
        clauses.push(format!("deposit {} of USDC as collateral", rehearsal.deposited.dollars()));
    }
    if !rehearsal.cancelled.is_empty() {
        clauses.push(format!("cancel {}", counted(rehearsal.cancelled.len(), "order")));
    }
    if rehearsal.settled > 0 {
        clauses.push(format!("settle {}", counted(rehearsal.settled, "expired future")));
    }
    for venue in [Venue::Futures, Venue::Perps] {
        for side in Side::BOTH {
            let legs = rehearsal.orders.iter().map(|order| &order.leg);
            let alike: Vec<&Leg> =
                legs.filter(|leg| leg.market.venue == venue && leg.quantity.side() == side).collect();
            clauses.extend(trades(venue, side, &alike)?);
        }
    }
    if !rehearsal.withdrawn.is_zero() {
        clauses.push(format!("withdraw {} to your wallet", rehearsal.withdrawn.dollars()));
    }
    Ok(match clauses.split_last() {
        None => "Nothing trades at today's prices. The steps below say what else changes.".to_owned(),
        Some((only, [])) => format!("You {only}."),
        Some((last, others)) => format!("You {} and {last}.", others.join(", ")),
    })
}

/// What orders on one side of one venue would trade at once, and what they would leave on the book.
fn trades(venue: Venue, side: Side, legs: &[&Leg]) -> Result<Vec<String>, Overflow> {
    let mut filled = Quantity::ZERO;
    let mut value = Usdc::ZERO;
    for fill in legs.iter().flat_map(|leg| &leg.outcome.fills) {
        filled = filled.checked_add(fill.quantity.abs())?;
        value = value.checked_add(venue.value(fill.price, fill.quantity.abs())?)?;
    }
    let resting: Quantity = legs.iter().map(|leg| Wide::of(leg.outcome.resting_quantity)).sum::<Wide>().get()?;
    let kind = if venue == Venue::Futures { "futures contract" } else { "perpetual contract" };
    let contracts = |size: Quantity| counted(decimal::format(size.abs(), venue.quantity_decimals()), kind);

    let mut clauses = Vec::new();
    if !filled.is_zero() {
        let price = venue.average_price(value, filled)?.dollars();
        clauses.push(format!("{side} {} at an average of {price}", contracts(filled)));
    }
    if !resting.is_zero() {
        clauses.push(format!("leave an offer to {side} {} on the book", contracts(resting)));
    }
    Ok(clauses)
}
