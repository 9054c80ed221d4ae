//! Reduce-only and post-only, which the contracts do not have. They hold for one block only.

use std::collections::BTreeMap;

use alloy_primitives::Address;

use super::broken_rule::MAX_RULES;
use super::{BrokenRule, Proposal};
use crate::{Action, Exchange, Market, Quantity, Side, TimeInForce, plan};

/// Where the proposal's orders are not reduce-only or post-only as it asks.
pub fn unmet_conditions(exchange: &Exchange, wallet: Address, proposal: &Proposal) -> Vec<BrokenRule> {
    let mut rules = Vec::new();
    if !proposal.reduce_only && !proposal.post_only {
        return rules;
    }
    let cleared = before_new_orders(exchange, wallet, &proposal.action);
    let account = cleared.account(wallet);
    let mut totals: BTreeMap<(Market, Side), Quantity> = BTreeMap::new();
    let intents = proposal.action.intents();
    for (place, intent) in intents.iter().enumerate() {
        let market = intent.market;
        let side = intent.quantity.side();
        let total = totals.entry((market, side)).or_default();
        *total = Quantity::new(total.get().saturating_add(intent.quantity.get()));
        if proposal.reduce_only && !account.is_reducing(market, *total) {
            let held = account.position(market).quantity;
            rules.push(BrokenRule::NotReducing { market, held, reducible: account.reducible(market), asked: *total });
        }
        if !proposal.post_only {
            continue;
        }
        let on_book = cleared.book(market).best(side.opposite()).filter(|best| side.accepts(intent.price, *best));
        // The earlier orders of a batch are on the book by then.
        let earlier = intents.iter().take(place).find(|earlier| plan::crosses(intent, **earlier));
        match on_book.or(earlier.map(|earlier| earlier.price)) {
            Some(at) => rules.push(BrokenRule::WouldTake { intent: *intent, at }),
            None if intent.time_in_force != TimeInForce::Gtc => {
                rules.push(BrokenRule::NeverRests(intent.time_in_force))
            }
            None => {}
        }
    }
    rules.truncate(MAX_RULES);
    rules
}

/// The exchange once a batch's cancels and reductions have run.
fn before_new_orders(exchange: &Exchange, wallet: Address, action: &Action) -> Exchange {
    let mut withdrawals = action.clone();
    let Action::Update { intents, .. } = &mut withdrawals else { return exchange.clone() };
    intents.clear();
    exchange.attempt(wallet, &withdrawals).after
}
