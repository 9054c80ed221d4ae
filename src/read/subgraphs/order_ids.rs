//! The futures orders that the chain cannot name in time: those at expired dates, which no view lists, and any order
//! before the dates are known. They are asked for market-wide, and are guesses that the chain checks.

use alloy_primitives::Address;
use hashpower_core::{Expiry, Market, OrderId, Venue};
use serde::Deserialize;

use super::Asking;
use super::query::{MAX_ROWS, Query, Sort, if_time_allows};
use super::queue::{ORDERS, resting};
use super::venue::{HOUR, Reference, this_hour};
use super::wallet::{resting_of_traders, wallet_rows};
use crate::upstream::Sharing;
use crate::{Context, Subgraph, ToolResult};

const FIELDS: &str = "id user { id } expirationAt";

#[derive(Deserialize)]
struct Data {
    expired: Vec<Row>,
    #[serde(default)]
    others: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    id: OrderId,
    user: Reference<Address>,
    expiration_at: Expiry,
}

/// The wallet's orders before `first_listed`. Without that date, also its others, unless it is a market maker.
///
/// The reply can last, since no order can be added to a date that has expired.
pub(crate) async fn unlisted_orders(
    cx: &Context,
    wallet: Address,
    first_listed: Option<Expiry>,
) -> ToolResult<Vec<(Market, OrderId)>> {
    let mut query = Query::default();
    let before = first_listed.unwrap_or_else(|| Expiry::new(this_hour(cx).get().saturating_add(HOUR)));
    query.list("expired", ORDERS, Sort::Ascending("id"), MAX_ROWS, resting().with("expirationAt_lt", before), FIELDS);
    if first_listed.is_none() {
        query.list("others", ORDERS, Sort::Descending("id"), MAX_ROWS, resting_of_traders(), FIELDS);
    }
    let data = if_time_allows(cx, query.send_for_all::<Data>(cx, Subgraph::Futures, Sharing::Lasting)).await?;
    if data.expired.len() >= MAX_ROWS {
        let own = wallet_rows(cx, wallet, Venue::Futures, None, Asking::After(before.get(), Sharing::Lasting));
        return Ok(if_time_allows(cx, own).await?.orders.iter().map(|row| (row.market(), row.id)).collect());
    }
    let own = data.expired.iter().chain(&data.others).filter(|row| row.user.id == wallet);
    Ok(own.map(|row| (Market::Futures(row.expiration_at), row.id)).collect())
}
