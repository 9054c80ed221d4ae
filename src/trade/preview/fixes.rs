//! A fix as the arguments to change, and a sentence.

use hashpower_core::preview::{Fix, Preparation};
use hashpower_core::{Action, Order, OrderId, Price, Quantity, TimeInForce, Usdc, Venue};
use schemars::JsonSchema;
use serde::Serialize;

use crate::read::Portfolio;
use crate::wording::{self, counted};

/// One whole way to succeed: do what it says first, then send the order with the values that it gives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FixReport {
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub price: Option<Price>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quantity: Option<Quantity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_in_force: Option<TimeInForce>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deposit: Option<Usdc>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cancel: Option<CancelFirst>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CancelFirst {
    pub venue: Venue,
    pub order_ids: Vec<OrderId>,
}

impl FixReport {
    pub(super) fn new(portfolio: &Portfolio, original: &Action, fix: &Fix) -> Self {
        let action = &fix.action;
        let and_then = if action == original { String::new() } else { format!(", then {action}") };
        let mut report = match &fix.first {
            None => Self { description: format!("Instead, {action}."), ..Self::default() },
            Some(Preparation::Deposit(deposit)) => Self::deposit_first(portfolio, *deposit, &and_then),
            Some(Preparation::Cancel(orders)) => Self::cancel_first(orders, &and_then),
        };
        if let ([new], [old]) = (action.intents(), original.intents()) {
            report.price = Some(new.price).filter(|price| *price != old.price);
            report.quantity = Some(new.quantity).filter(|quantity| *quantity != old.quantity);
            report.time_in_force = Some(new.time_in_force).filter(|kind| *kind != old.time_in_force);
        }
        report
    }

    fn deposit_first(portfolio: &Portfolio, deposit: Usdc, and_then: &str) -> Self {
        let mut description = format!(
            "Deposit {} first{and_then}. That is just enough now, so add some for the price to move.",
            deposit.dollars_rounded_up()
        );
        if portfolio.funds.usdc < deposit {
            description += &format!(" The wallet holds only {}.", portfolio.funds.usdc.dollars_rounded_down());
        }
        Self { description, deposit: Some(deposit), ..Self::default() }
    }

    fn cancel_first(orders: &[Order], and_then: &str) -> Self {
        let Some(first) = orders.first() else { return Self::default() };
        let description = format!(
            "First cancel {} to {} in {}{and_then}.",
            counted(orders.len(), "order"),
            first.quantity.side(),
            wording::market(first.market)
        );
        let order_ids = orders.iter().map(|order| order.id).collect();
        Self { description, cancel: Some(CancelFirst { venue: first.market.venue(), order_ids }), ..Self::default() }
    }
}
