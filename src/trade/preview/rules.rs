//! A broken rule as a sentence.

use hashpower_core::preview::{BrokenRule, MarginShortfall};
use hashpower_core::{Exchange, Intent, Price, Quantity, Revert, decimal, gas};
use schemars::JsonSchema;
use serde::Serialize;

use crate::read::Portfolio;
use crate::trade::terms::untradable;
use crate::wording;

const NO_DATA: &str = "It reverts with no data, as it does when it needs more gas than a transaction may use.";

/// One reason why an order would fail.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct RuleReport {
    /// The contract's error, or `OutOfGas`, `ReduceOnly` or `PostOnly`.
    pub rule: &'static str,
    pub detail: String,
}

impl RuleReport {
    pub(super) fn new(portfolio: &Portfolio, rule: &BrokenRule) -> Self {
        Self { rule: rule.name(), detail: detail(portfolio, rule) }
    }
}

/// Order ids are not repeated: one may be a key pasted by mistake.
fn detail(portfolio: &Portfolio, rule: &BrokenRule) -> String {
    match *rule {
        BrokenRule::Other(ref revert) => {
            let block = match revert {
                Revert::TradingHalted => portfolio.conditions.halt_block(),
                Revert::OracleStale => portfolio.conditions.oracle_block(),
                Revert::Empty => Some(NO_DATA.to_owned()),
                _ => None,
            };
            block.unwrap_or_else(|| format!("That means {revert}."))
        }
        BrokenRule::Cancel { entry, ref revert } => {
            format!("`cancels[{entry}]` does not rest: {revert}, or the batch names it twice.")
        }
        BrokenRule::Reduction { entry, kept, resting: Some(resting), ref revert } => {
            format!("`reductions[{entry}]` would keep {kept} of {resting}: {revert}.")
        }
        BrokenRule::Reduction { entry, ref revert, .. } => format!("`reductions[{entry}]` does not rest: {revert}."),
        BrokenRule::Malformed { ref intent, ref revert } => malformed(&portfolio.exchange, intent, revert),
        BrokenRule::Margin(ref shortfall) => short_of_margin(shortfall),
        BrokenRule::Unfilled { ref intent, available, best } => unfilled(intent, available, best),
        BrokenRule::TooManyLevels { intent, most } => format!(
            "That side of {} has {most} prices, the most allowed, and {} would be a new one.",
            wording::market(intent.market),
            intent.price.dollars()
        ),
        BrokenRule::TooManyOrders { market, most, .. } => {
            format!("The wallet would have more than {most} orders resting in {}.", wording::market(market))
        }
        BrokenRule::OverGasCap { needed } => format!(
            "It needs about {} gas. One transaction may use {}, and a tenth of that is kept spare.",
            decimal::grouped(needed.next_multiple_of(100_000)),
            decimal::grouped(gas::TRANSACTION_CAP)
        ),
        BrokenRule::NotReducing { market, held, reducible, asked } => format!(
            "The wallet is {} in {}, and after its resting orders {} can be closed. This would {} {}.",
            wording::position(market.venue(), held),
            wording::market(market),
            wording::size(market.venue(), reducible),
            asked.side(),
            wording::size(market.venue(), asked)
        ),
        BrokenRule::WouldTake { intent, at } => {
            format!("An order to {intent} would meet the book at {}.", at.dollars())
        }
        BrokenRule::NeverRests(time_in_force) => format!("{time_in_force} orders never rest."),
    }
}

fn malformed(exchange: &Exchange, intent: &Intent, revert: &Revert) -> String {
    let price = intent.price;
    match revert {
        Revert::InvalidPrice if price < Price::TICK => {
            format!("The price {price} is {}: prices are in base units, 1000000 to the dollar.", price.exact_dollars())
        }
        Revert::InvalidPrice if price < exchange.rules.max_price => format!(
            "The price {} is off the one-cent tick: the nearest are {} and {}.",
            price.exact_dollars(),
            price.tick_below().dollars(),
            price.tick_above().dollars()
        ),
        Revert::InvalidPrice => {
            format!(
                "The price is {}, and the most allowed is {}.",
                price.exact_dollars(),
                exchange.rules.max_price.dollars()
            )
        }
        Revert::InvalidQty => format!(
            "The quantity is {}, and its size must be from 1 to {}.",
            intent.quantity,
            intent.market.venue().max_quantity()
        ),
        _ => untradable(exchange, intent.market, revert),
    }
}

fn unfilled(intent: &Intent, available: Quantity, best: Option<Price>) -> String {
    let venue = intent.market.venue();
    let best = match best {
        Some(best) => format!("the best price is {}", best.dollars()),
        None => "that side is empty".to_owned(),
    };
    format!(
        "The {} is for {}, and {} can be had within {}; {best}.",
        intent.time_in_force,
        wording::size(venue, intent.quantity),
        wording::size(venue, available),
        intent.price.dollars()
    )
}

fn short_of_margin(shortfall: &MarginShortfall) -> String {
    let short = shortfall.deposit.map(|deposit| format!(" It is {} short.", deposit.dollars_rounded_up()));
    let short = short.unwrap_or_default();
    if shortfall.loss_exceeds_balance {
        let balance = shortfall.balance_before.dollars();
        return format!("The balance of {balance} cannot pay the loss that this realises.{short}");
    }
    format!(
        "Initial margin would go from {} to {}, against a balance of {}.{short}",
        shortfall.initial_before.dollars(),
        shortfall.initial_after.dollars(),
        shortfall.balance_after.dollars()
    )
}
