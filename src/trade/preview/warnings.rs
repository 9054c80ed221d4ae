//! What a careful trader would want pointed out about an order that is allowed.

use hashpower_core::preview::Proposal;
use hashpower_core::{Exchange, Execution, Intent, Price, Venue, decimal};

use super::Preview;
use crate::Context;
use crate::trade::warn_of_scale;

/// A fair forward can sit 8% from the mark.
const FAR_BPS_FUTURES: u64 = 1_000;
const FAR_BPS_PERPS: u64 = 300;
const NEAR_EXPIRY_SECONDS: u64 = 2 * 86_400;
const NEAR_LIQUIDATION_BPS: u64 = 1_000;
/// A ladder would otherwise repeat itself.
const MAX_ORDERS_WARNED: usize = 3;

pub(super) fn give(cx: &Context, before: &Exchange, run: Option<&Execution>, proposal: &Proposal, preview: &Preview) {
    let intents = proposal.action.intents();
    intents
        .iter()
        .filter_map(|intent| far_from_mark(before, intent))
        .take(MAX_ORDERS_WARNED)
        .for_each(|distance| cx.warn(format!("The price {distance}. Check its scale, and the book.")));
    intents.iter().filter_map(|intent| near_expiry(before, intent)).take(MAX_ORDERS_WARNED).for_each(|it| cx.warn(it));
    intents.iter().take(MAX_ORDERS_WARNED).for_each(|intent| warn_of_scale(cx, intent));
    if let Some(dust) = proposal.dust.filter(|dust| dust.get() >= i128::from(Price::TICK.get())) {
        cx.warn(format!("The size is rounded down, which leaves {} of the notional unused.", dust.dollars()));
    }
    if preview.legs().any(|leg| !leg.self_cancelled_quantity.is_zero()) {
        cx.warn("Part of this meets the wallet's own orders: both shrink, and that part does not trade.");
    }
    if proposal.reduce_only || proposal.post_only {
        cx.warn(
            "reduceOnly and postOnly were checked at this block. The contract has neither, so it cannot hold to them.",
        );
    }
    let (Some(run), Some(old), Some(new)) = (run, preview.before, preview.after) else { return };
    let closes = |intent: &Intent| intent.quantity.opposes(before.account(run.sender).position(intent.market).quantity);
    let within =
        |intent: &Intent| intent.quantity.abs() <= before.account(run.sender).position(intent.market).quantity.abs();
    let is_hedged = before.account(run.sender).positions().count() > 1;
    if is_hedged && new.initial_margin > old.initial_margin && intents.iter().all(|it| closes(it) && within(it)) {
        let (from, to) = (old.initial_margin.dollars(), new.initial_margin.dollars());
        cx.warn(format!("This close raises initial margin from {from} to {to}: the position was a hedge for another."));
    }
    let is_near = |price: Price| {
        before
            .index()
            .ok()
            .and_then(|index| price.bps_above(index).ok())
            .is_some_and(|bps| bps.unsigned_abs() < NEAR_LIQUIDATION_BPS)
    };
    if run.verdict.is_ok()
        && !new.liquidatable
        && [new.liquidation_price_below, new.liquidation_price_above].into_iter().flatten().any(is_near)
    {
        cx.warn(format!("Afterwards the account is within 10% of liquidation: {}.", new.liquidation()));
    }
}

/// For prose: `$5.00 is 86.72% below the mark of $37.66`.
pub fn far_from_mark(exchange: &Exchange, intent: &Intent) -> Option<String> {
    let mark = exchange.mark(intent.market).ok()?.for_side(intent.quantity.side());
    let bps = intent.price.bps_above(mark).ok()?;
    let far = if intent.market.venue() == Venue::Perps { FAR_BPS_PERPS } else { FAR_BPS_FUTURES };
    (bps.unsigned_abs() > far).then(|| {
        let (percent, direction) = (decimal::format(bps.unsigned_abs(), 2), if bps < 0 { "below" } else { "above" });
        format!("{} is {percent}% {direction} the mark of {}", intent.price.dollars(), mark.dollars())
    })
}

fn near_expiry(exchange: &Exchange, intent: &Intent) -> Option<String> {
    let left = intent
        .market
        .expiry()?
        .get()
        .checked_sub(exchange.now.get())
        .filter(|left| (1..NEAR_EXPIRY_SECONDS).contains(left))?;
    Some(format!(
        "Trading in {} ends at its expiry, {} minutes from now, and it settles on one oracle reading.",
        intent.market,
        left / 60
    ))
}
