//! A transaction's activity in plain words.

use hashpower_core::preview::{Activity, ChangeKind, Outcome, Settlement};
use hashpower_core::{Side, Usdc, Venue};

use crate::wording::{self, counted};

/// More new orders than this are counted, not told one by one.
const MAX_ORDERS_TOLD: usize = 2;

/// Clauses such as `sold 16 at $37.66; fees $0.60`.
pub fn activity_in_words(activity: &Activity) -> String {
    let mut clauses = changes(activity);
    if activity.orders.len() > MAX_ORDERS_TOLD {
        clauses.push(format!("placed {}", counted(activity.orders.len(), "order")));
    } else {
        clauses.extend(activity.orders.iter().map(|placed| outcome_in_words(&placed.outcome, placed.market.venue)));
    }
    clauses.extend(activity.settlements.iter().map(settlement));
    clauses.extend(amounts(activity));
    if clauses.is_empty() { "nothing changed on the exchange for this wallet".to_owned() } else { clauses.join("; ") }
}

/// What became of one order, such as `bought 30 at $37.70, 5 resting`.
fn outcome_in_words(outcome: &Outcome, venue: Venue) -> String {
    let verb = if outcome.filled_quantity.side() == Side::Sell { "sold" } else { "bought" };
    let mut clauses = vec![match outcome.average_price {
        Some(price) => format!("{verb} {} at {}", wording::size(venue, outcome.filled_quantity), price.dollars()),
        None => "no trade".to_owned(),
    }];
    if !outcome.resting_quantity.is_zero() {
        clauses.push(format!("{} resting", wording::size(venue, outcome.resting_quantity)));
    }
    if !outcome.self_crossed_order_ids.is_empty() {
        let crossed = counted(outcome.self_crossed_order_ids.len(), "order");
        clauses.push(format!("cancelled against {crossed} of its own"));
    }
    clauses.join(", ")
}

fn changes(activity: &Activity) -> Vec<String> {
    let verbs = [
        (ChangeKind::Cancelled, "cancelled"),
        (ChangeKind::Reduced, "shrank"),
        (ChangeKind::Filled, "had fills on"),
        (ChangeKind::Liquidated, "lost to liquidation"),
    ];
    let clause = |(kind, verb)| {
        let count = activity.changes.iter().filter(|change| change.change == kind).count();
        (count > 0).then(|| format!("{verb} {}", counted(count, "order")))
    };
    verbs.into_iter().filter_map(clause).collect()
}

fn settlement(settlement: &Settlement) -> String {
    let verb = if settlement.is_liquidation { "lost to liquidation" } else { "settled" };
    let size = wording::contracts(settlement.market.venue, settlement.closed_quantity);
    format!("{verb} {size} for a PnL of {}", settlement.realized_pnl.dollars())
}

fn amounts(activity: &Activity) -> impl Iterator<Item = String> {
    let fee = if activity.fee < Usdc::ZERO { "rebate" } else { "fees" };
    let funding = if activity.funding < Usdc::ZERO { "funding received" } else { "funding paid" };
    let amounts = [
        ("deposited", activity.deposited),
        ("withdrew", activity.withdrawn),
        (fee, activity.fee),
        (funding, activity.funding),
        ("could not pay", activity.unpaid),
        ("lost for want of money in the insurance fund:", activity.unpaid_gain),
    ];
    let amounts = amounts.into_iter().filter(|(_, amount)| !amount.is_zero());
    amounts.map(|(label, amount)| format!("{label} {}", amount.abs().dollars()))
}
