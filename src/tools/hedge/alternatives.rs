//! The two ways to hedge days that no listed expiry reaches, each planned and costed.

use alloy_primitives::Address;
use hashpower_core::hedge::{Extension, PerpCarry, Plan, Request, Rolls, plan};
use hashpower_core::{Exchange, Revert, Timestamp, Usdc};
use schemars::JsonSchema;
use serde::Serialize;

use super::dollars::Dollars;
use crate::wording::counted;
use crate::wording::{date, expiry_date};

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Alternative {
    extend: Extension,
    /// Whether the plan's legs include it.
    pub(super) chosen: bool,
    pub(super) summary: String,
    contracts: String,
    /// For the whole hedge.
    advised_collateral_usd: Dollars,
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

impl Alternative {
    /// Both, if the plan has days past the calendar that the wallet has not hedged.
    pub(super) fn offer(
        exchange: &Exchange,
        wallet: Address,
        request: &Request,
        made: &Plan,
    ) -> Result<Vec<Self>, Revert> {
        if !made.months.last().is_some_and(|month| month.expiry.is_none() && month.needed() > 0) {
            return Ok(Vec::new());
        }
        let describe = |extension| match request.extension {
            Some(chosen) if chosen == extension => Self::new(exchange, request, extension, made),
            _ => {
                let variant = plan(exchange, wallet, &Request { extension: Some(extension), ..*request })?;
                Self::new(exchange, request, extension, &variant)
            }
        };
        [Extension::Stack, Extension::Perp].into_iter().map(describe).collect()
    }

    fn new(exchange: &Exchange, request: &Request, extend: Extension, plan: &Plan) -> Result<Self, Revert> {
        let (days, needed, sell) = plan.months.last().map_or((0, 0, 0), |tail| (tail.days, tail.needed(), tail.sell));
        let tail = format!("{} for the last {}", counted(needed, "contract"), counted(days, "day"));
        // Terms for no contracts would read as free, so those are given for the whole tail.
        let (costed, sale) = match sell {
            0 => (needed, format!("would sell {tail}, had it the bids and the budget (GTC orders need no bids)")),
            _ if sell == needed => (sell, format!("sells {tail}")),
            _ => (sell, format!("sells {sell} of the {tail}")),
        };
        let mut rolls = Vec::new();
        let (summary, later_cost, carry) = match extend {
            Extension::Stack => {
                let stack = Rolls::estimate(exchange, request.period, costed)?;
                rolls.extend(stack.rolls.iter().map(|roll| RollRow {
                    at: roll.on,
                    date: date(roll.on),
                    into_expiry: expiry_date(roll.into),
                    contracts: roll.contracts.to_string(),
                }));
                let first = rolls.first().map(|roll| format!(", from {}", roll.date)).unwrap_or_default();
                let summary = format!(
                    "Stacking on the last expiry (extend \"stack\") {sale}. Buy them back and sell each new \
                     expiry as it is listed: {}{first}, costing {}. The gap between the two expiries at each roll is \
                     not locked, and a missed roll leaves those days unhedged.",
                    counted(rolls.len(), "roll"),
                    estimate(stack.cost),
                );
                (summary, stack.cost, stack.curve_gain)
            }
            Extension::Perp => {
                let carry = PerpCarry::estimate(exchange, request.period, days, costed)?;
                let summary = format!(
                    "The perpetual (extend \"perp\") {sale}. Buy it back as you mine, costing {}. At today's \
                     funding of {}% a day you would {} {}; at the cap you would pay {}. Funding comes out of the \
                     collateral and is not locked.",
                    estimate(carry.exit_cost),
                    carry.daily_rate.percent_text(),
                    if carry.funding < Usdc::ZERO { "pay" } else { "receive" },
                    carry.funding.abs().dollars(),
                    carry.worst_funding.dollars(),
                );
                (summary, carry.exit_cost, Some(carry.funding))
            }
        };
        Ok(Self {
            extend,
            chosen: request.extension == Some(extend),
            summary,
            contracts: sell.to_string(),
            advised_collateral_usd: plan.collateral.advised.into(),
            later_cost_usd: later_cost.map(Dollars::from),
            carry_usd: carry.map(Dollars::from),
            rolls,
        })
    }
}

fn estimate(cost: Option<Usdc>) -> String {
    cost.map_or_else(
        || "an unknown spread and fees".to_owned(),
        |cost| format!("about {} in spread and fees", cost.dollars()),
    )
}
