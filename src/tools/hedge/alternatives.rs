//! The two ways to hedge days that no listed expiry reaches, priced for the same size.

use alloy_primitives::Address;
use hashpower_core::hedge::{Extension, LaterRolls, Month, PerpCarry, Plan, Request, Target, plan};
use hashpower_core::{Exchange, Revert, TimeInForce, Timestamp, Usdc, decimal};
use schemars::JsonSchema;
use serde::Serialize;

use super::dollars::Dollars;
use super::perpetual;
use crate::wording::counted;

/// A five-year stack has sixty rolls, of which the later ones would say nothing new.
const ROLLS_LISTED: usize = 12;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Alternative {
    extend: Extension,
    /// Whether the plan's legs include it.
    pub(super) chosen: bool,
    pub(super) summary: String,
    /// What it would sell for those days, within the bids and the budget.
    contracts: String,
    /// All that those days need. The figures below are for this size.
    priced_contracts: String,
    /// Through the bids. Null if they cannot take it all.
    average_price_usd: Option<Dollars>,
    /// For the whole target. Null if that could not be placed.
    advised_collateral_usd: Option<Dollars>,
    deposit_usd: Option<Dollars>,
    rise_percent: Option<String>,
    /// Spread and fees still to come: the rolls, or buying the perpetual back.
    later_cost_usd: Option<Dollars>,
    /// Received, or paid if negative: along today's curve, or at today's funding rate.
    carry_usd: Option<Dollars>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    rolls: Vec<RollRow>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RollRow {
    at: Timestamp,
    date: String,
    into_expiry: String,
    contracts: String,
}

/// What holding one alternative involves after its sale.
struct Upkeep {
    words: String,
    later_cost: Option<Usdc>,
    carry: Option<Usdc>,
    rolls: Vec<RollRow>,
}

impl Alternative {
    /// Both, if the plan has days past the calendar that the wallet has not hedged.
    pub(super) fn offer(
        exchange: &Exchange,
        wallet: Address,
        request: &Request,
        made: &Plan,
    ) -> Result<Vec<Self>, Revert> {
        let Some(tail) = made.months.last().filter(|month| month.expiry.is_none() && month.contracts_needed() > 0)
        else {
            return Ok(Vec::new());
        };
        [Extension::Stack, Extension::Perp]
            .into_iter()
            .map(|extend| Self::new(exchange, wallet, request, made, tail, extend))
            .collect()
    }

    fn new(
        exchange: &Exchange,
        wallet: Address,
        request: &Request,
        made: &Plan,
        tail: &Month,
        extend: Extension,
    ) -> Result<Self, Revert> {
        let chosen = request.extension == Some(extend);
        // A target of costs comes to another size at other prices, so both take the size that this plan found.
        let same_size = Request { extension: Some(extend), target: Target::Size(made.target), ..request.clone() };
        let variant = if chosen { made.clone() } else { plan(exchange, wallet, &same_size)? };
        let sells = variant.months.last().map_or(0, Month::sold);
        let needed = variant.months.last().map_or(0, Month::contracts_needed);
        let is_whole = variant.months.iter().all(|month| month.contracts_uncovered() == 0 && month.sell_perp == 0);
        let resting = Request { time_in_force: TimeInForce::Gtc, budget: None, ..same_size };
        let whole = if is_whole {
            Some(variant)
        } else {
            plan(exchange, wallet, &resting).ok().filter(|whole| whole.uncovered.gas == 0)
        };
        let collateral = whole.as_ref().map(|whole| &whole.collateral);
        let deposit = collateral.map(|collateral| collateral.deposit(exchange.account(wallet).balance)).transpose()?;

        let halved = if needed < tail.needed() { " (days after the halving need half as many)" } else { "" };
        let days = format!("{} for the last {}{halved}", counted(needed, "contract"), counted(tail.period.days, "day"));
        let sale = match sells {
            0 => format!("would sell {days}, had it the bids and the budget (GTC orders need no bids)"),
            _ if sells >= needed => format!("sells {days}"),
            _ => format!("sells {} now of the {days}", decimal::grouped(sells)),
        };
        let (name, upkeep) = match extend {
            Extension::Stack => {
                ("Stacking on the last expiry (extend \"stack\")", Upkeep::of_stack(exchange, wallet, request, tail)?)
            }
            Extension::Perp => {
                ("The perpetual (extend \"perp\")", Upkeep::of_perp(exchange, wallet, request, tail, needed)?)
            }
        };
        let funding = deposit.map(|deposit| match deposit {
            Usdc::ZERO => " The whole target then needs no further deposit.".to_owned(),
            _ => format!(" The whole target then needs a deposit of {}.", deposit.dollars()),
        });
        Ok(Self {
            extend,
            chosen,
            summary: format!("{name} {sale}. {}{}", upkeep.words, funding.unwrap_or_default()),
            contracts: sells.to_string(),
            priced_contracts: needed.to_string(),
            average_price_usd: whole.as_ref().and_then(|whole| whole.tail_price).map(Dollars::from),
            advised_collateral_usd: collateral.map(|collateral| collateral.advised.into()),
            deposit_usd: deposit.map(Dollars::from),
            rise_percent: collateral.map(|collateral| collateral.rise.percent_text()),
            later_cost_usd: upkeep.later_cost.map(Dollars::from),
            carry_usd: upkeep.carry.map(Dollars::from),
            rolls: upkeep.rolls,
        })
    }
}

impl Upkeep {
    fn of_stack(exchange: &Exchange, wallet: Address, request: &Request, tail: &Month) -> Result<Self, Revert> {
        let stack = LaterRolls::estimate(exchange, wallet, request, tail.needed())?;
        let contracts = stack.rolls.first().map_or(0, |roll| roll.contracts);
        let first = stack.rolls.first().map(|roll| format!(", from {}", roll.on.date())).unwrap_or_default();
        let helpings = if (1..contracts).contains(&stack.at_once) {
            format!(" Today's book would roll only {} at a time.", decimal::grouped(stack.at_once))
        } else {
            String::new()
        };
        let words = format!(
            "Plan again as each new expiry is listed, for the roll that is due: {}{first}, costing {}.{helpings} The \
             gap between the two expiries at each roll is not locked, and a missed roll leaves those days unhedged.",
            counted(stack.rolls.len(), "roll"),
            estimate(stack.cost),
        );
        let rolls = stack.rolls.iter().take(ROLLS_LISTED).map(|roll| RollRow {
            at: roll.on,
            date: roll.on.date(),
            into_expiry: roll.into.date(),
            contracts: roll.contracts.to_string(),
        });
        Ok(Self { words, later_cost: stack.cost, carry: stack.curve_gain, rolls: rolls.collect() })
    }

    fn of_perp(
        exchange: &Exchange,
        wallet: Address,
        request: &Request,
        tail: &Month,
        contracts: i128,
    ) -> Result<Self, Revert> {
        let carry = PerpCarry::estimate(exchange, wallet, request, tail.period, contracts)?;
        let words = format!(
            "Buy it back as you mine, costing {}. {}",
            estimate(carry.exit_cost),
            perpetual::funding_words(carry.funding)
        );
        Ok(Self { words, later_cost: carry.exit_cost, carry: Some(carry.funding.at_todays_rate), rolls: Vec::new() })
    }
}

fn estimate(cost: Option<Usdc>) -> String {
    cost.map_or_else(
        || "an unknown spread and fees".to_owned(),
        |cost| format!("about {} in spread and fees", cost.dollars()),
    )
}
