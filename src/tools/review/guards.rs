//! What stops a link before any step is shown. Anyone can write a link, and an honest one can grow old.

use alloy_primitives::Address;
use hashpower_core::{Action, Exchange, Intent, Side, Usdc, decimal};

use crate::read::Portfolio;
use crate::tools::link::{Goal, Link, holdings};
use crate::trade::far_against_wallet;
use crate::{Context, ToolError, ToolResult, wording};

const OLD_LINK_SECONDS: u64 = 3_600;
/// A worst price further than this from the mark is allowed, and the page says what it can cost.
const COSTLY_BPS: u32 = 200;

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

/// A hedge's roll buys back shorts. A purchase of more would leave a miner long, with twice the risk.
pub(super) fn check_roll(link: &Link, portfolio: &Portfolio) -> ToolResult<()> {
    let Goal::Hedge { roll, .. } = &link.goal else { return Ok(()) };
    let purchases = || roll.iter().filter(|leg| leg.quantity.side() == Side::Buy);
    let ends_long = |purchase: &Intent| {
        let held = portfolio.exchange.account(portfolio.wallet).position(purchase.market).quantity;
        let bought = purchases().filter(|leg| leg.market == purchase.market).map(|leg| leg.quantity.get());
        bought.fold(held.get(), i128::saturating_add) > 0
    };
    let Some(purchase) = purchases().find(|purchase| ends_long(purchase)) else { return Ok(()) };
    Err(ToolError::new(
        "not_a_hedge",
        format!("This link calls itself a hedge, but would leave you long in {}.", wording::market(purchase.market)),
        "No plan does that. Make a new one yourself.",
    ))
}

/// Refuses a limit that would give money away. One that is far in the wallet's favour only draws the preview's warning.
pub(super) fn check_prices(exchange: &Exchange, actions: &[Action]) -> ToolResult<()> {
    for intent in actions.iter().flat_map(Action::intents) {
        if let Some(distance) = far_against_wallet(exchange, intent) {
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

/// A link can stay just inside the limit of [`check_prices`], and on a large order that is still a large sum.
pub(super) fn warn_of_cost(cx: &Context, exchange: &Exchange, actions: &[Action]) -> ToolResult<()> {
    let mut cost = Usdc::ZERO;
    for intent in actions.iter().flat_map(Action::intents) {
        let side = intent.quantity.side();
        let Ok(mark) = exchange.mark(intent.market).map(|mark| mark.for_side(side)) else { continue };
        if !side.accepts(mark.slipped(side, COSTLY_BPS)?, intent.price) {
            let value_at = |price| intent.market.venue().value(price, intent.quantity.abs());
            cost = cost.checked_add(value_at(intent.price)?.checked_sub(value_at(mark)?)?.abs())?;
        }
    }
    if !cost.is_zero() {
        cx.warn(format!(
            "This allows prices over {}% worse than the mark, which can cost you {}. Sign only if you chose them.",
            decimal::format(u64::from(COSTLY_BPS), 2),
            cost.dollars()
        ));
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
