//! The futures orders that the chain cannot name in time: those at expired dates, which no view lists, and any order
//! before the dates are known. They are asked for market-wide, and are guesses that the chain checks.

use alloy_primitives::Address;
use hashpower_core::{Expiry, Market, OrderId};
use serde::Deserialize;

use super::query::{Filter, MAX_ROWS, Query, Sort, if_time_allows};
use super::queue::{ORDERS, resting};
use super::venue::{EXPIRATIONS, LATEST_EXPIRY, Reference};
use super::wallet::resting_of_traders;
use crate::upstream::Sharing;
use crate::{Context, Subgraph, ToolResult};

const FIELDS: &str = "id user { id } expirationAt";
const MAX_DATES: usize = 100;

#[derive(Deserialize)]
struct Data {
    orders: Vec<Row>,
    dates: Vec<Date>,
}

#[derive(Deserialize)]
struct Date {
    orders: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    id: OrderId,
    user: Reference<Address>,
    expiration_at: Expiry,
}

/// Orders that lead to every date before `first_listed` at which the wallet has any.
///
/// The reply can last, since no order can be added to a date that has expired. Without `first_listed` it is not known
/// which have, so it gives all of the wallet's orders, unless it is a market maker. Wherever the list may lack some of
/// the wallet's, it adds anyone's order at each date.
pub(crate) async fn unlisted_orders(
    cx: &Context,
    wallet: Address,
    first_listed: Option<Expiry>,
) -> ToolResult<Vec<(Market, OrderId)>> {
    let mut query = Query::default();
    let expired = resting().maybe("expirationAt_lt", first_listed);
    let listed = if first_listed.is_some() { expired.clone() } else { resting_of_traders() };
    query.list("orders", ORDERS, Sort::Descending("id"), MAX_ROWS, listed, FIELDS);
    query.filter("expired", "Order", expired);
    let any_order = format!("orders(first: 1, where: $expired) {{ {FIELDS} }}");
    query.list("dates", EXPIRATIONS, LATEST_EXPIRY, MAX_DATES, Filter::default(), &any_order);
    let data = if_time_allows(cx, query.send_for_all::<Data>(cx, Subgraph::Futures, Sharing::Lasting)).await?;

    let may_lack_some = first_listed.is_none() || data.orders.len() >= MAX_ROWS;
    let anyones = data.dates.iter().filter(|_| may_lack_some).flat_map(|date| &date.orders);
    let rows = data.orders.iter().filter(|row| row.user.id == wallet).chain(anyones);
    Ok(rows.map(|row| (Market::Futures(row.expiration_at), row.id)).collect())
}
