//! What became of one order. The chain knows only whether it still rests; the subgraph knows how it ended.

use hashpower_core::{Expiry, Order, OrderId, Price, Quantity, Side, Timestamp, Usdc, Venue, Wide};
use schemars::JsonSchema;
use serde::Serialize;

use crate::read::Head;
use crate::read::subgraphs::wallet::{OrderFill, OrderRow, OrderStory, WalletRows};
use crate::wording;

/// The subgraph's words for an order that has left the book.
const FINAL: [&str; 4] = ["FILLED", "CANCELLED", "LIQUIDATED", "EXPIRED"];

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Fate {
    id: OrderId,
    /// One of the subgraph's statuses; `CLOSED` if it has left the book in a way not yet indexed; `NOT_FOUND`; or
    /// `UNKNOWN` if it is not on the book and the subgraph is down.
    status: &'static str,
    pub(super) outcome: String,
    #[serde(flatten)]
    terms: Option<Terms>,
    #[serde(flatten)]
    past: Option<Past>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Terms {
    price: Price,
    is_buy: bool,
    /// What still rests.
    quantity: Quantity,
    #[serde(skip_serializing_if = "Option::is_none")]
    expiration_at: Option<Expiry>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Past {
    original_quantity: Quantity,
    filled_quantity: Quantity,
    cancelled_quantity: Quantity,
    average_fill_price: Price,
    trading_fees: Option<Usdc>,
    realized_pnl: Option<Usdc>,
    liquidation_fee: Option<Usdc>,
    created_at: Timestamp,
    closed_at: Option<Timestamp>,
    /// Of the transaction that placed it.
    transaction_hash: String,
}

impl Fate {
    pub(super) fn new(
        venue: Venue,
        id: OrderId,
        resting: Option<&Order>,
        rows: Option<&WalletRows>,
        head: Head,
    ) -> Self {
        let story = rows.and_then(|rows| rows.story.as_ref());
        let row = story.map(|story| &story.row);
        let is_ahead = rows.is_some_and(|rows| rows.indexed.number > head.number);
        let ended = row.and_then(|row| FINAL.into_iter().find(|status| *status == row.status));
        // The chain has the last word, unless the subgraph has seen later blocks.
        let (status, left, state) = match (ended, resting, row) {
            (Some(status), ..) if resting.is_none() || is_ahead => {
                (status, Quantity::ZERO, format!("ended as {status}"))
            }
            (_, Some(order), _) => resting_state(venue, resting_status(row), order.quantity.abs()),
            (_, _, Some(row)) if is_ahead => resting_state(venue, resting_status(Some(row)), row.quantity),
            (_, _, Some(_)) => ("CLOSED", Quantity::ZERO, "has left the book, in a way not yet indexed".to_owned()),
            _ if rows.is_some() => {
                ("NOT_FOUND", Quantity::ZERO, "is not this wallet's, or is too new to have been indexed".to_owned())
            }
            _ => ("UNKNOWN", Quantity::ZERO, "is not on the book, and its history is unavailable".to_owned()),
        };
        let fills = story.map(|OrderStory { row, average_fill_price, .. }| {
            let filled = wording::size(venue, row.filled_quantity);
            let original = wording::contracts(venue, row.original_quantity);
            let price = (!row.filled_quantity.is_zero()).then(|| format!(" at {}", average_fill_price.dollars()));
            format!(", with {filled} of {original} known to be filled{}", price.unwrap_or_default())
        });
        let terms = match (resting, row) {
            (Some(order), _) => Some((order.price, order.quantity.side() == Side::Buy, order.market.expiry())),
            (None, row) => row.map(|row| (row.price, row.is_buy, row.expiration_at)),
        };
        Self {
            id,
            status,
            outcome: format!("On {venue}, the order {state}{}.", fills.unwrap_or_default()),
            terms: terms.map(|(price, is_buy, expiration_at)| Terms { price, is_buy, quantity: left, expiration_at }),
            past: story.map(Past::new),
        }
    }
}

/// The status of an order that is on the book.
pub(super) fn resting_status(row: Option<&OrderRow>) -> &'static str {
    if row.is_some_and(|row| !row.filled_quantity.is_zero()) { "PARTIALLY_FILLED" } else { "ACTIVE" }
}

fn resting_state(venue: Venue, status: &'static str, left: Quantity) -> (&'static str, Quantity, String) {
    (status, left, format!("rests on the book for {}", wording::contracts(venue, left)))
}

impl Past {
    fn new(story: &OrderStory) -> Self {
        let total = |amount: fn(&OrderFill) -> Usdc| {
            let sum: Wide = story.fills.iter().map(|fill| Wide::of(amount(fill))).sum();
            sum.get().ok().filter(|_| story.has_all_fills())
        };
        Self {
            original_quantity: story.row.original_quantity,
            filled_quantity: story.row.filled_quantity,
            cancelled_quantity: story.cancelled_quantity,
            average_fill_price: story.average_fill_price,
            trading_fees: total(|fill| fill.trading_fee),
            realized_pnl: total(|fill| fill.realized_pnl),
            liquidation_fee: story.liquidation_fee,
            created_at: story.row.created_at,
            closed_at: story.closed_at,
            transaction_hash: story.transaction_hash.clone(),
        }
    }
}
