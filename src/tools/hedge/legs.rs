//! A plan's orders. A leg's `price` and `quantity` are as the contracts take them.

use hashpower_core::hedge::{Collateral, Leg, Roll};
use hashpower_core::{Action, Expiry, Overflow, Price, Quantity, TimeInForce, Usdc, Venue};
use schemars::JsonSchema;
use serde::Serialize;

use super::dollars::Dollars;
use crate::Context;
use crate::trade::Step;

/// One of the `orders` that the tools that trade take.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OrderRow {
    #[serde(skip_serializing_if = "Option::is_none")]
    expiration_at: Option<Expiry>,
    quantity: Quantity,
    price: Price,
    time_in_force: TimeInForce,
}

impl From<&Leg> for OrderRow {
    fn from(Leg { order, .. }: &Leg) -> Self {
        Self {
            expiration_at: order.market.expiry(),
            quantity: order.quantity,
            price: order.price,
            time_in_force: order.time_in_force,
        }
    }
}

/// The plan's terms, so that legs passed on by themselves still get its deposit.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct DepositTerms {
    rise_percent: String,
    /// In base units.
    #[serde(skip_serializing_if = "Option::is_none")]
    reserve: Option<Usdc>,
}

impl From<&Collateral> for DepositTerms {
    fn from(Collateral { rise, reserve, .. }: &Collateral) -> Self {
        Self { rise_percent: rise.percent_text(), reserve: (!reserve.is_zero()).then_some(*reserve) }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct LegRow {
    venue: Venue,
    #[serde(flatten)]
    order: OrderRow,
    #[serde(skip_serializing_if = "Option::is_none")]
    expiry: Option<String>,
    contracts: String,
    resting: String,
    average_price_usd: Dollars,
    fee_usd: Dollars,
    #[serde(flatten)]
    terms: DepositTerms,
    tx: Step,
}

impl LegRow {
    pub(super) fn new(cx: &Context, leg: &Leg, collateral: &Collateral) -> Result<Self, Overflow> {
        Ok(Self {
            venue: leg.order.market.venue(),
            order: leg.into(),
            expiry: leg.order.market.expiry().map(Expiry::date),
            contracts: leg.contracts.to_string(),
            resting: leg.order.market.venue().contracts(leg.resting),
            average_price_usd: leg.average_price()?.into(),
            fee_usd: leg.fee.into(),
            terms: collateral.into(),
            tx: Step::new(cx, &Action::Place(leg.order)),
        })
    }
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RollLeg {
    venue: Venue,
    #[serde(flatten)]
    order: OrderRow,
    #[serde(flatten)]
    terms: DepositTerms,
}

/// Its legs have no transactions of their own, since a buy-back without its sale would undo the hedge.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct RollReport {
    contracts: String,
    due_contracts: String,
    /// Spread and fees.
    cost_usd: Dollars,
    /// For `execute_hedge`.
    legs: Vec<RollLeg>,
    /// The same, for a futures batch in `preview_order` or `place_order`.
    orders: Vec<OrderRow>,
    /// Null if nothing can be rolled now.
    tx: Option<Step>,
}

impl RollReport {
    pub(super) fn new(cx: &Context, roll: &Roll, collateral: &Collateral) -> Self {
        let leg = |leg: &Leg| RollLeg { venue: Venue::Futures, order: leg.into(), terms: collateral.into() };
        Self {
            contracts: roll.contracts.to_string(),
            due_contracts: roll.due.to_string(),
            cost_usd: roll.cost.into(),
            legs: roll.legs.iter().map(leg).collect(),
            orders: roll.legs.iter().map(OrderRow::from).collect(),
            tx: (roll.contracts > 0).then(|| Step::new(cx, &roll.action())),
        }
    }
}
