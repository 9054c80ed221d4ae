//! What can go wrong only on Hyperliquid, in words.

use hashpower_hyperliquid::{Reason, Refusal as VenueRefusal};
use hashpower_mcp::ToolError;

use crate::engine::{Error, Refusal};
use crate::home::keys::KeyError;
use crate::home::{API_KEY_VARIABLE, Link};

pub const RENEW: &str =
    "The owner must run `hashpower-executor hyperliquid init --renew`, and approve the new address.";

/// A refusal, which ends the operation.
pub(super) fn refused(code: &'static str, cause: impl Into<String>, fix: impl Into<String>) -> Error {
    Refusal::Shared(ToolError::new(code, cause, fix)).into()
}

/// Trouble that passes, after which the same request may be made again.
pub(super) fn passing(code: &'static str, cause: impl Into<String>, fix: impl Into<String>) -> Error {
    Error::Chain(ToolError::new(code, cause, fix).retryable().into())
}

pub fn not_linked() -> Error {
    let fix =
        "The owner must run `hashpower-executor hyperliquid init`, and add \"hyperliquid\" to `venues` in policy.toml.";
    refused("setup_needed", "This executor is not set up for Hyperliquid.", fix)
}

pub(super) fn no_key(link: Link, error: &KeyError) -> Error {
    let cause = format!("The key of the API wallet {} did not open. {error}", link.api_wallet);
    let fix = format!(
        "The owner must give this process its password, or {API_KEY_VARIABLE} if it is kept there. If it is lost: {RENEW}"
    );
    passing("setup_needed", cause, fix)
}

/// The venue's own refusal, which it sends with HTTP 200.
pub(super) fn venue_refusal(refusal: &VenueRefusal) -> ToolError {
    let fix = match refusal.reason {
        Reason::UnknownSigner => format!("The API wallet has expired or was replaced. {RENEW}"),
        Reason::Margin => "Trade less, or have the owner add USDC on Hyperliquid. Use a new requestId.".to_owned(),
        Reason::NoMatch => "Nothing was offered at that price. Price it anew, under a new requestId.".to_owned(),
        _ => "Read get_limits again, and if it is still wanted, send it under a new requestId.".to_owned(),
    };
    ToolError::new("hyperliquid_refused", format!("Hyperliquid refused it, saying \"{refusal}\"."), fix)
}
