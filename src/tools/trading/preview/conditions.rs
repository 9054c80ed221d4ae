//! `reduceOnly` and `postOnly`, which the contracts do not have. They hold for this block only.

use std::collections::BTreeMap;

use alloy_primitives::Address;
use hashpower_core::{Action, Exchange, Market, Quantity, Side, TimeInForce};

use super::rules::MAX_RULES;
use super::{BrokenRule, Proposal};

pub(super) fn own_conditions(exchange: &Exchange, wallet: Address, proposal: &Proposal) -> Vec<BrokenRule> {
    let mut rules = Vec::new();
    if !proposal.reduce_only && !proposal.post_only {
        return rules;
    }
    let mut cleared = exchange.clone();
    if let Action::Update { venue, cancels, reductions, .. } = &proposal.action {
        let first = Action::Update {
            venue: *venue,
            cancels: cancels.clone(),
            reductions: reductions.clone(),
            intents: Vec::new(),
        };
        cleared = exchange.attempt(wallet, &first).after;
    }
    let mut totals: BTreeMap<(Market, Side), Quantity> = BTreeMap::new();
    let intents = proposal.action.intents();
    for (place, intent) in intents.iter().enumerate() {
        let (market, side, account) = (intent.market, intent.quantity.side(), cleared.account(wallet));
        let total = totals.entry((market, side)).or_default();
        *total = Quantity::new(total.get().saturating_add(intent.quantity.get()));
        if proposal.reduce_only && !account.is_reducing(market, *total) {
            let contracts = |quantity| market.venue().contracts(quantity);
            let (held, reducible) =
                (contracts(account.position(market).quantity), contracts(account.reducible(market)));
            let detail = format!(
                "The position in {market} is {held}, and after resting orders {reducible} would reduce it, not {}.",
                contracts(*total)
            );
            rules.push(BrokenRule { rule: "ReduceOnly", detail });
        }
        // The earlier orders of a batch are on the book by then.
        let earlier = intents.iter().take(place).filter(|it| it.market == market && it.quantity.side() != side);
        let mut facing = cleared.book(market).best(side.opposite()).into_iter().chain(earlier.map(|it| it.price));
        let crossed = facing.find(|price| side.accepts(intent.price, *price));
        if proposal.post_only && (crossed.is_some() || intent.time_in_force != TimeInForce::Gtc) {
            let detail = match crossed {
                Some(best) => format!("An order to {intent} would meet the book at {}.", best.dollars()),
                None => format!("An {} order never rests.", intent.time_in_force),
            };
            rules.push(BrokenRule { rule: "PostOnly", detail });
        }
    }
    rules.truncate(MAX_RULES);
    rules
}
