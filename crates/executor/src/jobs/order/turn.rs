//! What a worked order sends next.

use hashpower_core::exposure::without_new_orders;
use hashpower_core::work::{self, Bounds, Leg, Move};
use hashpower_core::{Action, Intent, TimeInForce, Timestamp, Usdc};

use super::collateral::{comfortable_deposit, least_deposit};
use crate::engine::Result;
use crate::jobs::standing::{Next, Standing};
use crate::model::{OrderTask, Plan};

/// It looks at the books about this often in all, and no less often than every quarter of an hour.
const LOOKS: u64 = 100;
const LONGEST_WAIT_SECONDS: u64 = 900;

pub fn look_seconds(task: &OrderTask) -> u64 {
    (task.seconds / LOOKS).clamp(1, LONGEST_WAIT_SECONDS)
}

pub fn next(standing: &Standing, task: &OrderTask) -> Result<Next> {
    let Standing { view, job, record, .. } = standing;
    let side = task.quantity.side();
    if record.traded()? >= task.quantity.abs() {
        return Ok(Next::Finish("All of it has traded.".to_owned()));
    }
    if task.market.expiry().is_some_and(|expiry| expiry.has_passed(view.time())) {
        return Ok(Next::Wait("Its future has expired.".to_owned()));
    }
    let leg = Leg {
        market: task.market,
        size: task.quantity.abs().checked_sub(task.filled_before)?.on(side),
        filled: record.traded()?.checked_sub(task.filled_before)?,
        display: task.display,
        starts: Timestamp::new(job.terms.ends.get().saturating_sub(task.seconds)),
        ends: job.terms.ends,
        last_sent: record.last_sent,
        bounds: standing.bounds(task.market, side, task.worst)?,
    };
    let move_within = |bounds| work::next(view.exchange(), view.wallet(), &Leg { bounds, ..leg }, &standing.orders);
    let action = match move_within(leg.bounds)? {
        Move::Send(action) => action,
        Move::Wait(wait) => return Ok(Next::Wait(wait.to_string())),
        Move::Done => return Ok(Next::Finish("What is left is too small for an order.".to_owned())),
    };
    // If a large take is refused, it can still take a display's worth, or failing that keep its order in place.
    let mut actions = vec![action];
    let shown = task.market.venue().value(task.worst.max(view.exchange().index()?), task.display)?;
    if let Move::Send(smaller) = move_within(Bounds { most: leg.bounds.most.min(shown), ..leg.bounds })? {
        actions.push(smaller);
    }
    if actions.iter().flat_map(Action::intents).any(|intent| intent.time_in_force == TimeInForce::Ioc) {
        let resting = work::next_resting(view.exchange(), view.wallet(), &leg, &standing.orders)?;
        actions.extend(if let Move::Send(action) = resting { Some(action) } else { None });
    }
    actions.dedup();
    with_collateral(standing, &leg, actions)
}

/// The plans for those `actions` that the account can bear, with a deposit in the place of one that it cannot.
fn with_collateral(standing: &Standing, leg: &Leg, actions: Vec<Action>) -> Result<Next> {
    let view = standing.view;
    let mut plans = Vec::new();
    let mut lacking = Usdc::ZERO;
    for action in actions {
        lacking = least_deposit(view, &action)?;
        if lacking.is_zero() {
            plans.push(standing.plan(action)?);
            continue;
        }
        let room = standing.deposit_room()?;
        if lacking <= room {
            let quantity = leg.left()?.on(leg.side());
            let rest =
                Intent { market: leg.market, price: leg.bounds.worst, quantity, time_in_force: TimeInForce::Gtc };
            plans.push(standing.deposit(comfortable_deposit(view, &rest)?.clamp(lacking, room))?);
        }
        plans.extend(without_new_orders(&action).map(|cancel| Plan::of(vec![cancel])));
    }
    plans.dedup();
    if !plans.is_empty() {
        return Ok(Next::Send(plans));
    }
    Ok(Next::Wait(format!(
        "It waits for collateral: its next order needs {} more in the vault. Its terms, the wallet's USDC and its share \
         of max_daily_deposit_usdc let it deposit {} now.",
        lacking.dollars_rounded_up(),
        standing.deposit_room()?.dollars()
    )))
}
