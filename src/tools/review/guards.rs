//! What stops a link before any step is shown. Anyone can write a link, and an honest one can grow old.

use alloy_primitives::Address;
use hashpower_core::{Action, Exchange, Intent};

use crate::read::Portfolio;
use crate::tools::link::{Link, holdings};
use crate::trade::far_from_mark;
use crate::{Context, ToolError, ToolResult, wording};

const OLD_LINK_SECONDS: u64 = 3_600;

/// The wallet to build for: the connected one, or until one is connected the link's.
pub(super) fn signer(link: &Link, connected: Option<Address>) -> ToolResult<Option<Address>> {
    match link.wallet.zip(connected).filter(|(meant, connected)| meant != connected) {
        None => Ok(connected.or(link.wallet)),
        Some((meant, connected)) => Err(ToolError::new(
            "other_wallet",
            format!("This link was made for another wallet, {meant}, and yours is {connected}."),
            "Switch to that account if it is yours, or ask for a link for this one.",
        )),
    }
}

pub(super) fn check_holdings(link: &Link, portfolio: &Portfolio) -> ToolResult<()> {
    if !link.goal.depends_on_holdings() || link.held == holdings(portfolio) {
        return Ok(());
    }
    Err(ToolError::new(
        "account_changed",
        "This link was sized for other positions and orders than this wallet has now. It may have been signed already.",
        "Check the account, and plan again with this wallet.",
    ))
}

/// Refuses a limit that would give money away. One that is far in the wallet's favour only draws the preview's warning.
pub(super) fn check_prices(exchange: &Exchange, actions: &[Action]) -> ToolResult<()> {
    let gives_away = |intent: &&Intent| {
        let side = intent.quantity.side();
        exchange.mark(intent.market).is_ok_and(|mark| !side.accepts(mark.for_side(side), intent.price))
    };
    for intent in actions.iter().flat_map(Action::intents).filter(gives_away) {
        if let Some(distance) = far_from_mark(exchange, intent) {
            let side = intent.quantity.side();
            let market = wording::market(intent.market);
            return Err(ToolError::new(
                "far_from_mark",
                format!("This link would {side} in {market} at a price far from the market: {distance}."),
                "Either the market has moved, or someone wrote the link to take your money. Make a new one yourself.",
            ));
        }
    }
    Ok(())
}

/// A node that has not seen the last step would have it sent again, or refuse the next.
pub(super) fn check_block(portfolio: &Portfolio, since: Option<u64>) -> ToolResult<()> {
    if since.is_none_or(|block| block <= portfolio.head.number) {
        return Ok(());
    }
    Err(ToolError::new("step_not_seen", "The server's node has not seen your last step yet.", "Wait a moment.")
        .retryable())
}

pub(super) fn warn_of_age(cx: &Context, link: &Link, portfolio: &Portfolio) {
    let age = link.made_at.map(|made_at| portfolio.head.time.seconds_since(made_at));
    if let Some(age) = age.filter(|age| *age >= OLD_LINK_SECONDS) {
        cx.warn(format!("This link was made {} ago. Check that you still want it.", wording::duration(age)));
    }
}
