//! How near liquidation an account will be once a future that it holds has expired.
//!
//! Offsetting positions need next to no margin. When one of them expires, the others need all of theirs at once.

use alloy_primitives::Address;

use super::distance::{is_nearer, liquidation_distance_bps};
use crate::compact::sort;
use crate::{Exchange, Expiry, Market, Revert, Timestamp};

/// An account just after an expiry, if the price stays where it is.
#[derive(Debug, Clone)]
pub struct AfterExpiry {
    /// The last future to have gone.
    pub expiry: Expiry,
    /// The exchange without the wallet's positions up to that one.
    pub exchange: Exchange,
    /// The distance to liquidation there. Zero means that anyone could liquidate at once.
    pub distance_bps: u64,
}

/// Of the expiries up to `until`, the one that leaves liquidation nearest, if that is nearer than it is now.
pub fn nearest_after_expiry(
    exchange: &Exchange,
    wallet: Address,
    until: Timestamp,
) -> Result<Option<AfterExpiry>, Revert> {
    let held = exchange.account(wallet).positions().filter_map(|(market, _)| market.expiry());
    let mut expiring: Vec<Expiry> = held.filter(|expiry| expiry.has_passed(until)).collect();
    if expiring.is_empty() {
        return Ok(None);
    }
    sort(&mut expiring);
    let mut least = liquidation_distance_bps(exchange, wallet)?;
    let mut nearest = None;
    let mut state = exchange.clone();
    for expiry in expiring {
        let market = Market::Futures(expiry);
        let quantity = state.account(wallet).position(market).quantity;
        state.assume_fill(wallet, market, state.position_mark(market, quantity.side())?, quantity.negated())?;
        let distance = liquidation_distance_bps(&state, wallet)?;
        let holds_others = state.account(wallet).positions().next().is_some();
        if let Some(distance_bps) = distance.filter(|_| holds_others && is_nearer(distance, least)) {
            least = distance;
            nearest = Some(AfterExpiry { expiry, exchange: state.clone(), distance_bps });
        }
    }
    Ok(nearest)
}
