//! A fix as the arguments to change, and a sentence.

use hashpower_core::preview::{Fix, Preparation};
use hashpower_core::{Action, Order, OrderId, Price, Quantity, TimeInForce, Usdc, Venue};
use schemars::JsonSchema;
use serde::Serialize;

use crate::Context;
use crate::read::Portfolio;
use crate::trade::Step;
use crate::wording::{self, counted};

const MAX_ORDERS_SPELLED_OUT: usize = 4;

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
    /// How many of a batch's new orders to keep, from its start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order_count: Option<usize>,
    /// The transactions to send, where they are several or a changed batch.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CancelFirst {
    pub venue: Venue,
    pub order_ids: Vec<OrderId>,
}

impl FixReport {
    pub(super) fn new(cx: &Context, portfolio: &Portfolio, original: &Action, fix: &Fix) -> Self {
        let instead = in_words(original, fix);
        let and_then = instead.as_ref().map(|instead| format!(", then {instead}")).unwrap_or_default();
        let mut report = match &fix.first {
            None => Self { description: format!("Instead, {}.", instead.unwrap_or_default()), ..Self::default() },
            Some(Preparation::Deposit(deposit)) => Self::deposit_first(portfolio, *deposit, &and_then),
            Some(Preparation::Cancel(orders)) => Self::cancel_first(orders, &and_then),
        };
        let mut needs_steps = fix.parts.len() > 1;
        match (fix.action.intents(), original.intents()) {
            ([new], [old]) => {
                report.price = Some(new.price).filter(|price| *price != old.price);
                report.quantity = Some(new.quantity).filter(|quantity| *quantity != old.quantity);
                report.time_in_force = Some(new.time_in_force).filter(|kind| *kind != old.time_in_force);
            }
            (new, old) if old.starts_with(new) => report.order_count = Some(new.len()).filter(|_| new != old),
            _ => needs_steps = true,
        }
        if needs_steps && portfolio.has_wallet() {
            report.steps = Step::all(cx, &fix.parts);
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

/// What to send, if it is not simply the original.
fn in_words(original: &Action, fix: &Fix) -> Option<String> {
    let orders = fix.action.intents();
    let what = match fix.action == *original {
        true if fix.parts.len() == 1 => return None,
        true => "send it".to_owned(),
        false if orders.len() <= MAX_ORDERS_SPELLED_OUT => fix.action.to_string(),
        false if original.intents().starts_with(orders) => format!("send only its first {} orders", orders.len()),
        false => "send the batch with its orders changed as in `steps`".to_owned(),
    };
    Some(match fix.parts.len() {
        1 => what,
        parts => format!("{what} in {parts} transactions, each of which succeeds or fails by itself"),
    })
}
