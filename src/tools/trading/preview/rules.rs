//! Every rule that a proposal breaks. A contract stops at the first, so each is set aside in turn to find the next.

use alloy_primitives::Address;
use hashpower_core::{
    Action, Event, Exchange, Execution, Intent, Market, Price, Quantity, Revert, Side, TimeInForce, Usdc, plan,
};
use schemars::JsonSchema;
use serde::Serialize;

use super::Proposal;
use super::conditions::own_conditions;
use crate::read::portfolio::Portfolio;
use crate::tools::market::check_terms;
use crate::{ToolError, ToolResult};

/// More than there are kinds of rule, so that a batch can break one several times.
pub(super) const MAX_RULES: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct BrokenRule {
    /// The contract's error, or `ReduceOnly` or `PostOnly`.
    pub rule: &'static str,
    pub detail: String,
}

/// Refuses a price, quantity or expiry that no order may have.
pub fn check_form(exchange: &Exchange, intent: &Intent) -> ToolResult<()> {
    check_terms(intent)?;
    exchange.validate(intent).map_err(|revert| {
        let problem = format!("is not valid. {}", malformed(exchange, intent, &revert));
        ToolError::argument("expirationAt", problem, "Use one of those.").with_detail("revert", revert.name())
    })
}

/// Refuses a market that takes no orders.
pub fn check_listed(exchange: &Exchange, market: Market) -> ToolResult<()> {
    check_form(
        exchange,
        &Intent { market, price: Price::TICK, quantity: Quantity::new(1), time_in_force: TimeInForce::Gtc },
    )
}

/// The contract's rules first, in the order that it meets them.
pub(super) fn broken(portfolio: &Portfolio, proposal: &Proposal) -> ToolResult<Vec<BrokenRule>> {
    let (mut exchange, mut action) = (portfolio.exchange.clone(), proposal.action.clone());
    let mut rules = Vec::new();
    while rules.len() < MAX_RULES {
        let run = exchange.attempt(portfolio.wallet, &action);
        let Err(revert) = run.verdict.clone() else { break };
        let (detail, is_set_aside) = match drop_refused_change(&exchange, &mut action, &proposal.action, &run) {
            Some(detail) => (detail, true),
            None => explain(portfolio, &mut exchange, &mut action, &run, &revert)?,
        };
        if portfolio.has_wallet() || revert != Revert::InsufficientMarginBalance {
            rules.push(BrokenRule { rule: revert.name(), detail });
        }
        if !is_set_aside {
            break;
        }
    }
    rules.dedup();
    rules.extend(own_conditions(&portfolio.exchange, portfolio.wallet, proposal));
    Ok(rules)
}

/// A sentence for a revert of which no more is known.
pub(super) fn in_general(revert: &Revert) -> String {
    format!("That means {revert}.")
}

/// If `run` stopped at a cancel or a reduction, takes that out of the batch and says which of the `original` it was.
fn drop_refused_change(exchange: &Exchange, action: &mut Action, original: &Action, run: &Execution) -> Option<String> {
    let (Action::Update { venue, cancels, reductions, .. }, Action::Update { cancels: all, reductions: asked, .. }) =
        (action, original)
    else {
        return None;
    };
    let revert = run.verdict.as_ref().err().filter(|revert| {
        matches!(revert, Revert::OrderNotBelongToSender | Revert::OrderNotExists | Revert::InvalidReduceQuantity)
    })?;
    // Each cancel and reduction that passed has logged once. Ids are not repeated: one may be a key pasted by mistake.
    let is_change = |event: &&Event| matches!(event, Event::OrderCancelled { .. } | Event::OrderUpdated { .. });
    let passed = run.events.iter().filter(is_change).count();
    let Some(place) = passed.checked_sub(cancels.len()) else {
        let entry = passed + all.len() - cancels.len();
        cancels.remove(passed);
        return Some(format!("`cancels[{entry}]` does not rest: {revert}, or the batch names it twice."));
    };
    let (entry, reduction) = (place + asked.len() - reductions.len(), *reductions.get(place)?);
    reductions.remove(place);
    Some(match exchange.order(*venue, reduction.id).filter(|_| *revert == Revert::InvalidReduceQuantity) {
        Some(order) => {
            format!("`reductions[{entry}]` would keep {} of {}: {revert}.", reduction.quantity, order.quantity)
        }
        None => format!("`reductions[{entry}]` does not rest: {revert}."),
    })
}

/// Says why `run` reverted, and changes the exchange or the action so that the same rule no longer would, if it can.
fn explain(
    portfolio: &Portfolio,
    exchange: &mut Exchange,
    action: &mut Action,
    run: &Execution,
    revert: &Revert,
) -> ToolResult<(String, bool)> {
    let plain = in_general(revert);
    // An order fails on the book after it is logged, and fails validation before.
    let placed = run.events.iter().filter(|event| matches!(event, Event::OrderCreated(_))).count();
    let last_placed = placed.checked_sub(1).and_then(|index| action.intents_mut().get_mut(index));
    Ok(match (revert, last_placed) {
        (Revert::TradingHalted, _) => {
            exchange.vault.halted = false;
            (portfolio.conditions.halt_block().unwrap_or(plain), true)
        }
        (Revert::OracleStale, _) => {
            exchange.oracle.updated_at = exchange.now;
            (portfolio.conditions.oracle_block().unwrap_or(plain), true)
        }
        (Revert::InsufficientMarginBalance, _) => {
            let deposit = plan::deposit_needed(exchange, run.sender, std::slice::from_ref(action))?;
            (short_of_margin(exchange, run, deposit)?, false)
        }
        (Revert::TimeInForceNotFilled, Some(intent)) => {
            let detail = unfilled(exchange, run.sender, intent)?;
            intent.time_in_force = TimeInForce::Gtc;
            (detail, true)
        }
        (Revert::MaxPriceLevelsReached, Some(intent)) => {
            let most = std::mem::replace(&mut exchange.caps.levels, usize::MAX);
            let (market, price) = (intent.market, intent.price.dollars());
            (
                format!("That side of {market} has {most} prices, the most allowed, and {price} would be a new one."),
                true,
            )
        }
        (
            Revert::MaxOrdersPerParticipantReached | Revert::MaxOrdersPerParticipantPerExpirationReached,
            Some(intent),
        ) => {
            let most = std::mem::replace(&mut exchange.caps.orders, usize::MAX);
            (format!("The wallet would have more than {most} orders resting in {}.", intent.market), true)
        }
        _ => match action.intents_mut().iter_mut().find(|intent| exchange.validate(intent).as_ref() == Err(revert)) {
            Some(intent) => {
                let detail = malformed(exchange, intent, revert);
                // The nearest tick can stand in only if it lies in the part of the book that was read.
                intent.price = passive_tick(intent);
                (detail, *revert == Revert::InvalidPrice && intent.price.is_valid())
            }
            None => (plain, false),
        },
    })
}

/// The nearest tick that is no worse for the sender than the order's price.
pub(super) fn passive_tick(intent: &Intent) -> Price {
    match intent.quantity.side() {
        Side::Buy => intent.price.tick_below(),
        Side::Sell => intent.price.tick_above(),
    }
}

fn malformed(exchange: &Exchange, intent: &Intent, revert: &Revert) -> String {
    match revert {
        Revert::InvalidPrice if intent.price < Price::TICK => {
            format!(
                "The price {} is {}: prices are in base units, 1000000 to the dollar.",
                intent.price,
                intent.price.dollars()
            )
        }
        Revert::InvalidPrice if intent.price < Price::MAX => {
            let [price, below, above] =
                [intent.price, intent.price.tick_below(), intent.price.tick_above()].map(Price::dollars);
            format!("The price {price} is off the one-cent tick: the nearest are {below} and {above}.")
        }
        Revert::InvalidPrice => {
            format!("The price is {}, and the most allowed is {}.", intent.price.dollars(), Price::MAX.dollars())
        }
        Revert::InvalidQty => format!(
            "The quantity is {}, and its size must be from 1 to {}.",
            intent.quantity,
            intent.market.venue().max_quantity()
        ),
        _ => {
            let open = exchange.open_markets().into_iter().filter_map(Market::expiry);
            let dates: Vec<String> = open.map(|date| date.to_string()).collect();
            format!("For {}, {revert}. The tradable dates are {}.", intent.market, dates.join(", "))
        }
    }
}

fn unfilled(exchange: &Exchange, wallet: Address, intent: &Intent) -> ToolResult<String> {
    let Intent { market, price, quantity, time_in_force } = *intent;
    let available = exchange.simulate(wallet, market, price, quantity)?.filled.abs();
    let best = exchange.book(market).best(quantity.side().opposite());
    let best =
        best.map_or_else(|| "that side is empty".to_owned(), |best| format!("the best price is {}", best.dollars()));
    let [wanted, available] = [quantity.abs(), available].map(|size| market.venue().contracts(size));
    Ok(format!("The {time_in_force} is for {wanted}, and {available} can be had within {}; {best}.", price.dollars()))
}

fn short_of_margin(exchange: &Exchange, run: &Execution, deposit: Option<Usdc>) -> ToolResult<String> {
    let (balance, after) = (run.after.account(run.sender).balance, run.after.margins(run.sender)?);
    let short = deposit.map_or_else(String::new, |deposit| format!(" It is {} short.", deposit.dollars()));
    if run.realized_pnl < Usdc::ZERO && balance.is_zero() {
        let held = exchange.account(run.sender).balance.dollars();
        return Ok(format!("The balance of {held} cannot pay the loss that this realises.{short}"));
    }
    let before = exchange.margins(run.sender)?.initial.dollars();
    Ok(format!(
        "Initial margin would go from {before} to {}, against a balance of {}.{short}",
        after.initial.dollars(),
        balance.dollars()
    ))
}
