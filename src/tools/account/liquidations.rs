//! An account's past liquidations.

use std::cmp::Reverse;

use alloy_primitives::Address;
use futures_util::future::{join_all, try_join_all};
use hashpower_core::compact::sort_by_key;
use hashpower_core::preview::MarketName;
use hashpower_core::{DAY, OrderId, Quantity, Timestamp, Usdc, Venue};
use schemars::JsonSchema;
use serde::Serialize;

use crate::read::Head;
use crate::read::past::Liquidations;
use crate::read::subgraphs::liquidations::LiquidationRows;
use crate::tools::freshness::Freshness;
use crate::{Context, wording};

const MAX_LISTED: usize = 5;
/// An older liquidation is listed, and left out of the summary.
const RECENT_SECONDS: u64 = 30 * DAY;

/// A position that a liquidator closed, or an order that one removed.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Liquidation {
    #[serde(flatten)]
    pub market: MarketName,
    /// Signed like the position. Zero for an order.
    pub closed_quantity: Quantity,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order_id: Option<OrderId>,
    pub realized_pnl: Usdc,
    pub fee: Usdc,
    pub timestamp: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transaction_hash: Option<String>,
}

/// Each venue's rows, in the order of [`Venue::ALL`].
pub(super) async fn read(cx: &Context, wallet: Address) -> Vec<Liquidations> {
    join_all(Venue::ALL.map(|venue| Liquidations::ask(cx, wallet, venue, MAX_LISTED))).await
}

/// The newest few, or `None` with a warning if a subgraph cannot say. One that is well behind `head` is warned of too.
pub(super) async fn newest(cx: &Context, asked: Vec<Liquidations>, head: Head) -> Option<Vec<Liquidation>> {
    let venues = try_join_all(asked.into_iter().map(|venue| venue.checked(cx)).collect::<Vec<_>>()).await;
    let venues =
        venues.inspect_err(|error| cx.warn(format!("Past liquidations are not known. {}", error.cause))).ok()?;
    let mut all = Vec::new();
    for (venue, rows) in Venue::ALL.into_iter().zip(venues) {
        Freshness::new(cx, venue, Some(head), Some(rows.indexed));
        all.extend(of_venue(venue, rows));
    }
    sort_by_key(&mut all, |liquidation| (Reverse(liquidation.timestamp), liquidation.order_id));
    all.truncate(MAX_LISTED);
    Some(all)
}

/// A sentence on the newest, after a space, if it is recent.
pub(super) fn in_brief(liquidations: &[Liquidation], now: Timestamp) -> Option<String> {
    let newest = liquidations.first().filter(|newest| now.seconds_since(newest.timestamp) < RECENT_SECONDS)?;
    let what = match newest.order_id {
        Some(_) => "An order".to_owned(),
        None => format!("A position of {}", wording::contracts(newest.market.venue, newest.closed_quantity)),
    };
    Some(format!(" {what} in {} was liquidated on {}.", wording::market(newest.market.into()), newest.timestamp.date()))
}

fn of_venue(venue: Venue, rows: LiquidationRows) -> impl Iterator<Item = Liquidation> {
    let positions = rows.positions.into_iter().map(move |row| Liquidation {
        market: MarketName { venue, expiration_at: row.expiration_at },
        closed_quantity: row.trade_quantity.negated(),
        order_id: None,
        realized_pnl: row.realized_pnl,
        fee: row.liquidation_fee.unwrap_or_default(),
        timestamp: row.timestamp,
        transaction_hash: Some(row.transaction_hash.to_string()),
    });
    positions.chain(rows.orders.into_iter().map(move |row| Liquidation {
        market: MarketName { venue, expiration_at: row.expiration_at },
        closed_quantity: Quantity::ZERO,
        order_id: Some(row.id),
        realized_pnl: Usdc::ZERO,
        fee: row.liquidation_fee.unwrap_or_default(),
        timestamp: row.closed_at,
        transaction_hash: None,
    }))
}
