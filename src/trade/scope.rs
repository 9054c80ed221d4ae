//! The markets that a cancel or a close is about.

use hashpower_core::plan::Scope;
use hashpower_core::{Expiry, Market, Venue};

use super::check_listed;
use crate::args::ExpiryArg;
use crate::read::Portfolio;
use crate::{ToolError, ToolResult};

/// The markets that an optional `venue` and `expirationAt` name. An expiry alone means that future.
pub fn scope(venue: Option<Venue>, expiration_at: Option<ExpiryArg>) -> ToolResult<Scope> {
    match (venue, expiration_at) {
        (Some(Venue::Perps), Some(ExpiryArg(Expiry::ZERO))) => Ok(Scope::Venue(Venue::Perps)),
        // Taking it for absent would widen one market to all of them.
        (_, Some(ExpiryArg(Expiry::ZERO))) => Err(ToolError::argument(
            "expirationAt",
            "is zero, which names no future.",
            "Send a date from get_expirations, or leave it out to mean every date.",
        )),
        (Some(Venue::Perps), Some(_)) => Err(ToolError::argument(
            "expirationAt",
            "names a future, but `venue` is perps.",
            "Drop it for the perpetual, or set `venue` to futures.",
        )),
        (_, Some(expiry)) => Ok(Scope::Market(Market::Futures(expiry.0))),
        (Some(venue), None) => Ok(Scope::Venue(venue)),
        (None, None) => Ok(Scope::Account),
    }
}

/// Refuses a date that was never a market, so that a mistyped one does not pass for an account with nothing there.
pub fn check_scope(portfolio: &Portfolio, scope: Scope) -> ToolResult<()> {
    let Scope::Market(market @ Market::Futures(expiry)) = scope else { return Ok(()) };
    let exchange = &portfolio.exchange;
    if expiry.has_passed(exchange.now) || exchange.account(portfolio.wallet).holding(market).is_some() {
        return Ok(());
    }
    check_listed(exchange, market)
}
