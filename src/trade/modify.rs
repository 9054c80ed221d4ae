//! From the arguments of a change to the one transaction that makes it.

use alloy_primitives::Address;
use hashpower_core::plan::{self, Change, ChangeError, Scope};
use hashpower_core::{Action, Exchange, Venue};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cancel::{find_order, not_resting};
use super::{MAX_BATCH, limit_list};
use crate::args::{Hash32, PriceArg, QuantityArg, zero_as_absent};
use crate::read::Portfolio;
use crate::{ToolError, ToolResult};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ModifyArgs {
    pub venue: Option<Venue>,
    #[serde(default, deserialize_with = "zero_as_absent")]
    pub order_id: Option<Hash32>,
    #[serde(default, deserialize_with = "zero_as_absent")]
    pub price: Option<PriceArg>,
    /// Signed size to leave; "0" cancels.
    pub quantity: Option<QuantityArg>,
    /// More: For a ladder on one venue.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub orders: Vec<OrderEdit>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OrderEdit {
    pub order_id: Hash32,
    #[serde(default, deserialize_with = "zero_as_absent")]
    pub price: Option<PriceArg>,
    pub quantity: Option<QuantityArg>,
}

impl ModifyArgs {
    /// The one transaction that makes these changes. Whether it passes is for a preview to say.
    pub fn action(&self, portfolio: &Portfolio) -> ToolResult<Action> {
        self.action_on(&portfolio.exchange, portfolio.wallet)
    }

    /// The same from an exchange that holds only the wallet's orders.
    pub fn action_on(&self, exchange: &Exchange, wallet: Address) -> ToolResult<Action> {
        let changes = self.changes()?;
        let mut venue = self.venue;
        // One unambiguous id settles the venue for the rest.
        let mut ambiguity = None;
        for change in changes.iter().filter(|_| self.venue.is_none()) {
            match find_order(exchange, wallet, Scope::Account, change.id) {
                Ok(order) => venue = venue.or(order.map(|order| order.market.venue())),
                Err(error) => ambiguity = Some(error),
            }
        }
        let venue = venue.ok_or_else(|| ambiguity.unwrap_or_else(|| not_resting("No id")))?;
        plan::modify(exchange, wallet, venue, &changes).map_err(|error| match error {
            ChangeError::NotResting(_) => not_resting(&format!("On {venue}, not every id")),
            ChangeError::OtherSide(_) => ToolError::argument(
                "quantity",
                format!("would change sides: {error}."),
                "Keep the sign: positive buys and negative sells. To switch sides, cancel and place a new order.",
            ),
            _ => ToolError::argument(
                "orders",
                format!("cannot be applied: {error}."),
                "Name each order once, with a new price or quantity.",
            ),
        })
    }

    /// The changes asked for. It refuses malformed arguments before any read.
    pub fn changes(&self) -> ToolResult<Vec<Change>> {
        limit_list("orders", &self.orders, MAX_BATCH)?;
        let single = self.order_id.map(|order_id| OrderEdit { order_id, price: self.price, quantity: self.quantity });
        let has_quantity = self.quantity.is_some_and(|quantity| !quantity.0.is_zero());
        if single.is_none() && (self.orders.is_empty() || self.price.is_some() || has_quantity) {
            return Err(ToolError::argument("orderId", "is required.", "Name one order, or list several in `orders`."));
        }
        let change = |edit: &OrderEdit| Change {
            id: edit.order_id.into(),
            price: edit.price.map(|price| price.0),
            quantity: edit.quantity.map(|quantity| quantity.0),
        };
        Ok(single.iter().chain(&self.orders).map(change).collect())
    }
}
