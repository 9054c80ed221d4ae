//! What a careful trader would want pointed out about an order that is allowed.

use hashpower_core::preview::Proposal;
use hashpower_core::{DAY, Exchange, Execution, Intent, Price, decimal, plan};

use super::Preview;
use crate::read::Portfolio;
use crate::trade::payment::warn_of_small_fund;
use crate::trade::{MarginSummary, warn_of_scale};
use crate::{Context, wording};

const NEAR_EXPIRY_SECONDS: u64 = 2 * DAY;
const NEAR_LIQUIDATION_BPS: u64 = 1_000;
/// A ladder would otherwise repeat itself.
const MAX_ORDERS_WARNED: usize = 3;

pub(super) fn give(
    cx: &Context,
    portfolio: &Portfolio,
    run: Option<&Execution>,
    proposal: &Proposal,
    preview: &Preview,
) {
    let before = &portfolio.exchange;
    let intents = proposal.action.intents();
    preview.payment.in_words(before).into_iter().for_each(|warning| cx.warn(warning));
    warn_of_terms(cx, before, intents);
    warn_of_small_fund(cx, before, portfolio.wallet, intents);
    if let Some(dust) = proposal.dust.filter(|dust| dust.get() >= i128::from(Price::TICK)) {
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
    if let (Some(run), Some(old), Some(new)) = (run, &preview.before, &preview.after) {
        warn_of_broken_hedge(cx, portfolio, intents, old, new);
        if run.verdict.is_ok() && is_near_liquidation(before, new) {
            cx.warn(format!("Afterwards the account is within 10% of liquidation: {}.", new.liquidation()));
        }
        if let Some(cushion) = new.thin_cushion().filter(|_| run.verdict.is_ok()) {
            cx.warn(format!("Afterwards the account can be liquidated with no move in the price: {cushion}."));
        }
    }
}

fn warn_of_terms(cx: &Context, exchange: &Exchange, intents: &[Intent]) {
    for distance in intents.iter().filter_map(|intent| far_from_mark(exchange, intent)).take(MAX_ORDERS_WARNED) {
        cx.warn(format!("The price {distance}. Check its scale, and the book."));
    }
    for warning in intents.iter().filter_map(|intent| near_expiry(exchange, intent)).take(MAX_ORDERS_WARNED) {
        cx.warn(warning);
    }
    intents.iter().take(MAX_ORDERS_WARNED).for_each(|intent| warn_of_scale(cx, intent));
}

fn warn_of_broken_hedge(
    cx: &Context,
    portfolio: &Portfolio,
    intents: &[Intent],
    old: &MarginSummary,
    new: &MarginSummary,
) {
    let account = portfolio.exchange.account(portfolio.wallet);
    let only_closes = |intent: &Intent| account.only_closes(intent.market, intent.quantity);
    if account.positions().count() > 1 && new.initial_margin > old.initial_margin && intents.iter().all(only_closes) {
        cx.warn(format!(
            "This close raises initial margin from {} to {}: the position was a hedge for another.",
            old.initial_margin.dollars(),
            new.initial_margin.dollars()
        ));
    }
}

pub fn is_near_liquidation(exchange: &Exchange, margins: &MarginSummary) -> bool {
    let Ok(index) = exchange.index() else { return false };
    let is_near = |price: Price| price.bps_above(index).is_ok_and(|bps| bps.unsigned_abs() < NEAR_LIQUIDATION_BPS);
    let prices = [margins.liquidation_price_below, margins.liquidation_price_above];
    !margins.liquidatable && prices.into_iter().flatten().any(is_near)
}

/// For prose, if the price is outside the fair range: `$5.00 is 86.72% below the mark of $37.66`.
fn far_from_mark(exchange: &Exchange, intent: &Intent) -> Option<String> {
    let mark = exchange.mark(intent.market).ok()?.for_side(intent.quantity.side());
    let bps = intent.price.bps_above(mark).ok()?;
    (bps.unsigned_abs() > u64::from(plan::fair_range_bps(intent.market.venue()))).then(|| {
        let percent = decimal::format(bps.unsigned_abs(), 2);
        let direction = if bps < 0 { "below" } else { "above" };
        format!("{} is {percent}% {direction} the mark of {}", intent.price.dollars(), mark.dollars())
    })
}

/// For prose, if the price is outside the fair range on the side that loses the wallet money.
pub fn far_against_wallet(exchange: &Exchange, intent: &Intent) -> Option<String> {
    let side = intent.quantity.side();
    let mark = exchange.mark(intent.market).ok()?.for_side(side);
    far_from_mark(exchange, intent).filter(|_| !side.accepts(mark, intent.price))
}

fn near_expiry(exchange: &Exchange, intent: &Intent) -> Option<String> {
    let seconds_left = intent.market.expiry()?.get().checked_sub(exchange.now.get())?;
    (1..NEAR_EXPIRY_SECONDS).contains(&seconds_left).then(|| {
        format!(
            "Trading in {} ends {} from now, and it settles on one oracle reading.",
            wording::market(intent.market),
            wording::duration(seconds_left)
        )
    })
}
