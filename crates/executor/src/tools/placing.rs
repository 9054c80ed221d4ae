//! The plan of `place_order`, with what `replace` and `maxNetPrice` mean for a caller of the executor.

use hashpower_core::preview::Proposal;
use hashpower_core::{Action, Intent, Order, Side, Usdc, plan};
use hashpower_mcp::trade::{OrderArgs, hold_to_net_price};

use crate::engine::{Error, Executor, Result, View};
use crate::model::{Caller, Plan, Replacement};

pub(super) fn plan_placing(executor: &Executor, view: &View, caller: &Caller, args: &OrderArgs) -> Result<Plan> {
    let own = if args.replaces() { executor.orders_of(view, Some(caller))? } else { Vec::new() };
    let proposal = args.proposal_replacing(&view.portfolio, &executor.without_jobs(view, own)?)?;
    if args.replaces() && has_order_in_flight(view, caller, &proposal.action)? {
        return Err(Error::OrderInFlight);
    }
    let mut plan = match proposal.max_net_price {
        Some(most) => plan_whole(executor, view, proposal, most)?,
        None => executor.plan_order(view, proposal)?,
    };
    if args.replaces() && !plan.trades_whole {
        plan.replaces = pair_by_price(executor, view, &plan)?;
    }
    Ok(plan)
}

/// `replace` names no order, so on each side the best new one takes the place of the best old one, and so on.
fn pair_by_price(executor: &Executor, view: &View, plan: &Plan) -> Result<Vec<Replacement>> {
    let best_first = |order: &Intent| {
        let price = i128::from(order.price);
        if order.quantity.side() == Side::Buy { -price } else { price }
    };
    let mut old: Vec<Order> = plan.replaces.iter().map(|pair| pair.old).collect();
    old.sort_by_key(|order| best_first(&Intent::from(*order)));
    let mut new: Vec<Intent> = plan.actions_from(0).iter().flat_map(Action::intents).copied().collect();
    new.sort_by_key(best_first);
    let mut pairs = Replacement::pair(&old, &new);
    // A new order must not become reduce-only without having asked to.
    for pair in pairs.iter_mut().filter(|_| !plan.reduce_only) {
        if executor.journal.is_reduce_only(view.ledger, pair.old.market.venue(), pair.old.id)? {
            pair.new = None;
        }
    }
    Ok(pairs)
}

/// Whether the caller has signed an order in one of these markets that has no id yet, and so would be left resting.
fn has_order_in_flight(view: &View, caller: &Caller, new: &Action) -> Result<bool> {
    let is_placing = view.pending.iter().any(|pending| pending.caller == *caller && pending.reserved.orders > 0);
    let in_flight = view.in_flight()?;
    let mut coming = in_flight.iter().flat_map(Action::intents);
    Ok(is_placing && coming.any(|order| new.intents().iter().any(|intent| intent.market == order.market)))
}

fn plan_whole(executor: &Executor, view: &View, mut proposal: Proposal, most: Usdc) -> Result<Plan> {
    if let Some(batch) = within_policy(view, &proposal.action, most) {
        proposal.action = batch;
    }
    let net = plan::net_price(proposal.action.intents())?;
    let mut plan = Plan { trades_whole: true, ..executor.plan_order(view, proposal)? };
    // A leg that shrank would change the net price.
    plan.replaces.iter_mut().for_each(|pair| pair.new = None);
    let worst = match net < Usdc::ZERO {
        true => format!("receiving at least {}", net.abs().exact_dollars()),
        false => format!("paying at most {}", net.exact_dollars()),
    };
    plan.add_notes([format!("All legs trade or none does, {worst} net for each contract, before fees.")]);
    Ok(plan)
}

/// The batch with its spare room kept inside the policy's price limit. `None` if the books need more than that allows.
fn within_policy(view: &View, batch: &Action, most: Usdc) -> Option<Action> {
    let mut batch = batch.clone();
    for leg in batch.intents_mut() {
        let side = leg.quantity.side();
        leg.price = plan::within(side, leg.price, Some(view.price_bound(leg.market, side, false)?));
    }
    hold_to_net_price(view.exchange(), view.wallet(), &mut batch, most).ok().map(|()| batch)
}
