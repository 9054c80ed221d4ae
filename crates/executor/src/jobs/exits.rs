//! Keeping the jobs' resting orders from costing a stop a transaction.

use hashpower_core::{Action, Order, gas};

use crate::engine::{Executor, Result, View};
use crate::model::{Operation, Plan, Status, Step};

/// A close cancels the orders in its market and then trades. If those are all the jobs', it does both at once.
pub fn close_at_once(executor: &Executor, view: &View, mut plan: Plan) -> Result<Plan> {
    let Some(both) = as_one_batch(executor, view, &plan)? else { return Ok(plan) };
    // A batch gets no exception from the margin check for reducing.
    let run = view.exchange().attempt(view.wallet(), &both);
    if run.verdict.is_ok() && gas::limit(run.gas(), &both) < gas::TRANSACTION_CAP / 2 {
        plan.steps = vec![Step::Exchange(both)];
    }
    Ok(plan)
}

/// The one action that [`close_at_once`] would try for this close. It needs no book.
pub fn as_one_batch(executor: &Executor, view: &View, plan: &Plan) -> Result<Option<Action>> {
    let [Step::Exchange(cancel), Step::Exchange(Action::Place(close))] = &plan.steps[..] else { return Ok(None) };
    let cancels = match cancel {
        Action::Cancel { id, .. } => vec![*id],
        Action::Update { cancels, .. } if plan.steps.first().is_some_and(Step::only_cancels) => cancels.clone(),
        _ => return Ok(None),
    };
    let venue = close.market.venue();
    let orders: Vec<Order> = cancels.iter().filter_map(|id| view.exchange().order(venue, *id)).copied().collect();
    // With a transaction in flight the close must be cut down when it is signed, which a batch is not.
    if !view.pending.is_empty() || !executor.without_jobs(view, orders)?.is_empty() {
        return Ok(None);
    }
    Ok(Some(Action::Update { venue, cancels, reductions: Vec::new(), intents: vec![*close] }))
}

/// Whether such a close failed, as it does if one of the orders fills first. It is then worth planning again at once.
pub fn lost_race(executor: &Executor, operation: &Operation) -> bool {
    let is_batch = |step: &Step| matches!(step, Step::Exchange(Action::Update { intents, .. }) if !intents.is_empty());
    operation.status(executor.now()) == Status::Reverted && operation.plan.steps.iter().any(is_batch)
}
