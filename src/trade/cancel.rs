//! Which resting orders a cancel names.

use std::collections::BTreeSet;

use alloy_primitives::Address;
use hashpower_core::compact::CollectTree;
use hashpower_core::plan::Scope;
use hashpower_core::preview::MarketName;
use hashpower_core::{Exchange, Order, OrderId, Price, Quantity, Venue};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{check_scope, limit_list, scope};
use crate::args::{ExpiryArg, Hash32};
use crate::read::Portfolio;
use crate::wording::counted;
use crate::{Context, ToolError, ToolResult};

const MAX_IDS: usize = 2_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CancelArgs {
    pub order_ids: Option<Vec<Hash32>>,
    pub venue: Option<Venue>,
    pub expiration_at: Option<ExpiryArg>,
}

/// A resting order, as results show it.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Resting {
    pub order_id: OrderId,
    #[serde(flatten)]
    pub market: MarketName,
    pub price: Price,
    pub quantity: Quantity,
}

impl From<&Order> for Resting {
    fn from(order: &Order) -> Self {
        Self { order_id: order.id, market: order.market.into(), price: order.price, quantity: order.quantity }
    }
}

impl CancelArgs {
    /// Whether orders at expired dates could be meant. It also refuses malformed arguments before any read.
    pub fn covers_futures(&self) -> ToolResult<bool> {
        if let Some(ids) = &self.order_ids {
            limit_list("orderIds", ids, MAX_IDS)?;
            if ids.is_empty() {
                return Err(ToolError::argument(
                    "orderIds",
                    "is empty.",
                    "List the ids, or omit it to cancel every order.",
                ));
            }
        }
        Ok(scope(self.venue, self.expiration_at)? != Scope::Venue(Venue::Perps))
    }

    /// The wallet's resting orders that these arguments name.
    pub fn select(&self, cx: &Context, portfolio: &Portfolio) -> ToolResult<Vec<Order>> {
        let scope = scope(self.venue, self.expiration_at)?;
        check_scope(portfolio, scope)?;
        let Some(ids) = &self.order_ids else {
            return Ok(portfolio
                .exchange
                .orders_of(portfolio.wallet)
                .filter(|order| scope.covers(order.market))
                .copied()
                .collect());
        };
        let ids: BTreeSet<OrderId> = ids.iter().copied().map(OrderId::from).collect_tree();
        let found = ids.iter().map(|id| find_order(&portfolio.exchange, portfolio.wallet, scope, *id).transpose());
        let orders: Vec<Order> = found.flatten().collect::<ToolResult<_>>()?;
        if orders.is_empty() {
            return Err(not_resting("None of the ids"));
        }
        if orders.len() < ids.len() {
            cx.warn(format!(
                "Left out {} that no longer rest or are not this wallet's.",
                counted(ids.len() - orders.len(), "id")
            ));
        }
        Ok(orders)
    }
}

/// The wallet's resting order with this id. Each venue counts its own, so an id alone can be ambiguous.
pub(super) fn find_order(exchange: &Exchange, wallet: Address, scope: Scope, id: OrderId) -> ToolResult<Option<Order>> {
    let resting = Venue::ALL.into_iter().filter_map(|venue| exchange.order(venue, id));
    let mut own = resting.filter(|order| order.owner == wallet && scope.covers(order.market));
    match (own.next(), own.next()) {
        (order, None) => Ok(order.copied()),
        _ => Err(ToolError::argument(
            "venue",
            format!("is needed, since the wallet has an order {id} on both."),
            "Add it.",
        )),
    }
}

/// The id is not repeated: it may be a key pasted by mistake.
pub(super) fn not_resting(subject: &str) -> ToolError {
    let cause = format!("{subject} is a resting order of this wallet there: filled, cancelled or never placed.");
    ToolError::new(
        ToolError::NOT_FOUND,
        cause,
        "get_account lists what rests; get_positions with `orderId` tells an order's fate.",
    )
}
