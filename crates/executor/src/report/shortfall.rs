//! What a confirmed operation left undone, because the account or the book changed on its way.

use hashpower_core::exposure::sizes_by_side;
use hashpower_core::preview::{Activity, ChangeKind, MarketName, Placed};
use hashpower_core::{Action, Quantity, TimeInForce, Wide};

use crate::model::Plan;

/// Sentences on where `done` falls short of the plan. Empty if it does not.
pub fn shortfall(plan: &Plan, done: &Activity) -> String {
    let actions = plan.actions_from(0);
    uncancelled(&actions, done).into_iter().chain(unfilled(plan, &actions, done)).collect::<Vec<_>>().join(" ")
}

fn uncancelled(actions: &[Action], done: &Activity) -> Option<String> {
    let cancels = |action: &Action| match action {
        Action::Cancel { .. } => 1,
        Action::Update { cancels, .. } => cancels.len(),
        _ => 0,
    };
    let planned: usize = actions.iter().map(cancels).sum();
    let missed = planned.saturating_sub(done.changes.iter().filter(|it| it.change == ChangeKind::Cancelled).count());
    (missed > 0).then(|| format!("Not cancelled: {missed} of {planned}, which had already filled or gone."))
}

/// What was to trade at once and did not. An order that may rest says so itself.
fn unfilled(plan: &Plan, actions: &[Action], done: &Activity) -> Vec<String> {
    let intents = || actions.iter().flat_map(Action::intents);
    let mut sentences = Vec::new();
    for ((market, side), planned) in sizes_by_side(intents()).unwrap_or_default() {
        let takes = intents()
            .any(|it| (it.market, it.quantity.side()) == (market, side) && it.time_in_force == TimeInForce::Ioc);
        if !takes {
            continue;
        }
        let total = |size: fn(&Placed) -> Quantity| -> Wide {
            let here = |order: &&Placed| order.market == MarketName::from(market) && order.quantity.side() == side;
            done.orders.iter().filter(here).map(|order| Wide::of(size(order).abs())).sum()
        };
        let sent = total(|order| order.quantity);
        let placed = total(|order| order.outcome.filled_quantity) + total(|order| order.outcome.resting_quantity);
        let parts = if plan.closes {
            vec![
                (sent - placed, "did not fill and stays open"),
                (
                    Wide::of(planned) - sent,
                    "was not sent, as the position or the book had shrunk, or other orders cover it",
                ),
            ]
        } else {
            vec![(Wide::of(planned) - placed, "did not fill, and does not rest")]
        };
        for (size, fate) in parts {
            if let Some(size) = size.get::<Quantity>().ok().filter(|size| *size > Quantity::ZERO) {
                sentences.push(format!("{} of {market} {fate}.", market.venue().contracts(size)));
            }
        }
    }
    sentences
}
