//! `get_expirations`.

use futures_util::future::join;
use hashpower_core::{Expiry, Price, Timestamp, Venue};
use schemars::JsonSchema;
use serde::Serialize;

use crate::args::NoArgs;
use crate::read::subgraphs::venue::{Expiration, VenueQuery, VenueRows};
use crate::read::{Head, Listed, Plain};
use crate::tools::freshness::{Freshness, or_gap, read_chain};
use crate::tools::{Report, Tool};
use crate::upstream::Sharing;
use crate::wording::{counted, duration};
use crate::{Context, ToolResult};

/// Four years of dates.
const HISTORY: usize = 50;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Expirations {
    address: String,
    /// The block's time.
    now: Timestamp,
    #[serde(flatten)]
    freshness: Freshness,
    tradable: Vec<Date>,
    expired: Vec<Date>,
    subgraph_expirations: Option<Vec<Expiration>>,
    /// Whether the subgraph has dates before these.
    has_earlier: bool,
    note: &'static str,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Date {
    expiration_at: Expiry,
    tradable: bool,
    settlement_price: Option<Price>,
    settled_at: Option<Timestamp>,
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "get_expirations",
        "Futures expiries",
        "Futures dates and settlement prices. More: Pass a tradable date as `expirationAt`.",
        get_expirations,
    )
}

async fn get_expirations(cx: &Context, _: NoArgs) -> ToolResult<Expirations> {
    let query = VenueQuery { expirations: Some(HISTORY), ..VenueQuery::default() };
    let chain = read_chain(cx, Sharing::Shared, Plain::new(|batch| Listed::plan(cx, batch)));
    let (chain, rows) = join(chain, query.send(cx, Venue::Futures)).await;
    let chain = chain?;
    Ok(Expirations::new(cx, chain.reply.head, &chain.value.1.read(cx, &chain.reply)?, &rows))
}

impl Expirations {
    pub(super) fn new(cx: &Context, head: Head, listed: &Listed, rows: &ToolResult<VenueRows>) -> Self {
        let rows = or_gap(cx, rows);
        let date = |&expiry: &Expiry| {
            let row = rows.and_then(|rows| rows.expirations.iter().find(|row| row.expiration_at == expiry));
            Date {
                expiration_at: expiry,
                tradable: !expiry.has_passed(head.time),
                settlement_price: row.and_then(|row| row.settlement_price),
                settled_at: row.and_then(|row| row.settled_at),
            }
        };
        let (tradable, expired) = listed.0.iter().map(date).partition(|date| date.tradable);
        Self {
            address: cx.config().contracts.futures.to_string(),
            now: head.time,
            freshness: Freshness::new(cx, Venue::Futures, Some(head), rows.map(|rows| rows.indexed)),
            tradable,
            expired,
            subgraph_expirations: rows.map(|rows| rows.expirations.clone()),
            has_earlier: rows.is_some_and(|rows| rows.has_earlier_expirations),
            note: "The contract drops a date as it expires, so past settlements are in subgraphExpirations.",
        }
    }
}

impl Report for Expirations {
    fn summary(&self) -> String {
        let Some(Date { expiration_at: nearest, .. }) = self.tradable.first() else {
            return "No futures date is tradable.".to_owned();
        };
        format!(
            "{} can be traded; the nearest, {}, expires in {}.",
            counted(self.tradable.len(), "futures date"),
            nearest.date(),
            duration(Timestamp::new(nearest.get()).seconds_since(self.now))
        )
    }
}
