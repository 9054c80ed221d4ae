//! What the owner should hear of an interval: fills, liquidations, and positions that changed by another hand.
//!
//! It is told from two readings alone, so that it needs neither logs nor a subgraph.

use std::collections::{BTreeMap, BTreeSet};

use hashpower_core::{Market, Overflow, Quantity, Side};
use hashpower_mcp::wording;

use super::inference::{Interval, MakerFill};
use crate::model::{Caller, EventKind, Notice};

/// Each of the `fills` comes with the caller whose order it was.
pub fn news(
    interval: &Interval,
    fills: &[(&Caller, &MakerFill)],
    could_be_liquidated: bool,
) -> Result<Vec<Notice>, Overflow> {
    let Interval { last, now, .. } = *interval;
    let changes = interval.outside_changes()?;
    // The balance after the wallet's own transactions was never read.
    let balance = if interval.own.is_empty() {
        format!("The vault balance went from {} to {}.", last.balance.dollars(), now.balance.dollars())
    } else {
        format!("The vault balance is now {}.", now.balance.dollars())
    };

    let mut notices = Vec::new();
    let markets: BTreeSet<Market> = changes.markets().chain(fills.iter().map(|(_, fill)| fill.order.market)).collect();
    for market in markets {
        let fills: Vec<_> = fills.iter().filter(|(_, fill)| fill.order.market == market).collect();
        let filled = fills.iter().try_fold(Quantity::ZERO, |total, (_, fill)| total.checked_add(fill.quantity))?;
        let change = changes.of(market);
        let after_own_trades = now.held(market).checked_sub(change)?;
        // The wallet's own trades came first, unless the change only makes sense without them.
        let reduced = [after_own_trades, last.held(market)].into_iter().find(|held| change.opposes(*held));
        let before = position(market, reduced.unwrap_or(after_own_trades));
        let after = position(market, now.held(market));
        let has_matured = market.expiry().is_some_and(|expiry| expiry.has_passed(now.time));
        if change == filled {
            let mut by_caller = BTreeMap::<&Caller, Vec<String>>::new();
            for (caller, fill) in fills {
                by_caller.entry(caller).or_default().push(fill_in_words(fill));
            }
            notices.extend(by_caller.into_iter().map(|(caller, fills)| {
                let fills = fills.join(", ");
                let message = format!("Resting orders in {market} filled: {fills}. The position is {after}.");
                Notice::new(EventKind::OrderFilled, message).for_caller(caller).in_market(market)
            }));
            continue;
        }
        let notice = if could_be_liquidated && !change.is_zero() && reduced.is_some() {
            let message = format!("The account was liquidated: {market} went from {before} to {after}. {balance}");
            Notice::new(EventKind::Liquidated, message)
        } else if could_be_liquidated && change.is_zero() {
            let message = format!("The account was being liquidated, and lost resting orders in {market}. {balance}");
            Notice::new(EventKind::Liquidated, message)
        } else if change.is_zero() {
            continue;
        } else {
            let cause = if has_matured { "someone settled it" } else { "another program traded, or it was liquidated" };
            let message = format!("The position in {market} went from {before} to {after}: {cause}. {balance}");
            Notice::new(EventKind::PositionChanged, message)
        };
        notices.push(notice.in_market(market));
    }
    Ok(notices)
}

fn position(market: Market, held: Quantity) -> String {
    if held.is_zero() { "flat".to_owned() } else { wording::position(market.venue(), held) }
}

fn fill_in_words(fill: &MakerFill) -> String {
    let verb = if fill.quantity.side() == Side::Buy { "bought" } else { "sold" };
    format!("{verb} {} at {}", wording::size(fill.order.market.venue(), fill.quantity), fill.order.price.dollars())
}
