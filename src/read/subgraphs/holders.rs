//! Who holds positions in an expiry. No view lists them.

use std::cmp::Reverse;

use alloy_primitives::Address;
use hashpower_core::compact::sort_by_key;
use hashpower_core::{Expiry, Quantity};
use serde::Deserialize;

use super::query::{Filter, MAX_ROWS, Query, Sort};
use super::venue::Reference;
use super::wallet::SESSIONS;
use crate::upstream::Sharing;
use crate::{Context, Subgraph, ToolResult};

/// The wallets with an unsettled position in any of `expiries`, largest first, up to 1,000.
pub(crate) async fn holders(cx: &Context, expiries: &[Expiry]) -> ToolResult<Vec<(Address, Expiry)>> {
    #[derive(Deserialize)]
    struct Data {
        sessions: Vec<Row>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Row {
        user: Reference<Address>,
        expiration_at: Expiry,
        net_quantity: Quantity,
    }

    let mut query = Query::default();
    let open = Filter::default().with("expirationAt_in", expiries).with("status", "OPEN");
    let fields = "user { id } expirationAt netQuantity";
    query.list("sessions", SESSIONS, Sort::Descending("maxQuantity"), MAX_ROWS, open, fields);
    let sharing = if cx.is_busy(Subgraph::Futures).await { Sharing::Lasting } else { Sharing::Fresh };
    let mut rows = query.send::<Data>(cx, Subgraph::Futures, sharing).await?.sessions;
    sort_by_key(&mut rows, |row| Reverse(row.net_quantity.abs()));
    Ok(rows.into_iter().map(|row| (row.user.id, row.expiration_at)).collect())
}
