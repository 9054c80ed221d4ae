//! What a confirmed operation left undone, because the account or the book changed on its way.

use hashpower_core::{Action, Quantity, Wide};
use hashpower_mcp::tools::trading::MarketName;
use hashpower_mcp::tools::trading::activity::{Activity, ChangeKind, Placed};

use crate::operation::Plan;
use crate::policy::assessment::sizes_by_side;

/// Sentences on where `done` falls short of the plan. Empty if it does not.
pub fn shortfall(plan: &Plan, done: &Activity) -> String {
    let actions = plan.actions_from(0);
    let unclosed = if plan.closes { unclosed(&actions, done) } else { Vec::new() };
    uncancelled(&actions, done).into_iter().chain(unclosed).collect::<Vec<_>>().join(" ")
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

fn unclosed(actions: &[Action], done: &Activity) -> Vec<String> {
    let mut sentences = Vec::new();
    for ((market, _), planned) in sizes_by_side(actions.iter().flat_map(Action::intents)).unwrap_or_default() {
        let total = |size: fn(&Placed) -> Quantity| -> Wide {
            let orders = done.orders.iter().filter(|order| order.market == MarketName::from(market));
            orders.map(|order| Wide::of(size(order).abs())).sum()
        };
        let (sent, filled) = (total(|order| order.quantity), total(|order| order.outcome.filled_quantity));
        for (size, fate) in [
            (sent - filled, "did not fill and stays open"),
            (Wide::of(planned) - sent, "was not sent, as the position had shrunk or other orders cover it"),
        ] {
            if let Some(size) = size.get::<Quantity>().ok().filter(|size| size.get() > 0) {
                sentences.push(format!("{} of {market} {fate}.", market.venue().contracts(size)));
            }
        }
    }
    sentences
}
