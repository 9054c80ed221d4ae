//! `get_orderbook`.

use futures_util::future::join;
use hashpower_core::{Expiry, Market, Price, Quantity, Venue, Wide};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::args::{self, Count, ExpiryArg, zero_as_absent};
use crate::read::subgraphs::venue::{LevelRow, VenueQuery, VenueRows};
use crate::read::{BookReader, Depth, Head, Ladder, Listed, Plain};
use crate::tools::freshness::{Freshness, or_gap, read_chain};
use crate::tools::{Report, Tool, out_of_range};
use crate::upstream::Sharing;
use crate::{Context, ToolResult, wording};

pub(super) type MaxLevels = Count<1, 50, 10>;

/// The most levels a side in `subgraphExtra`. To see deeper, ask the chain with a larger `maxLevels`.
const EXTRA_LEVELS: usize = 3;
/// Further levels asked of the subgraph, since one that lags still lists some that have gone.
pub(super) const SPARE_ROWS: usize = 8;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct OrderbookArgs {
    venue: Venue,
    #[serde(default, deserialize_with = "zero_as_absent")]
    max_levels: MaxLevels,
    /// For futures: Unix seconds or YYYY-MM-DD. More: It is required there, and `get_expirations` lists the dates.
    expiration_at: Option<ExpiryArg>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Orderbook {
    venue: Venue,
    address: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) expiration_at: Option<Expiry>,
    max_levels: usize,
    pub(super) bids: Vec<Level>,
    pub(super) asks: Vec<Level>,
    pub(super) best_bid: Option<Price>,
    pub(super) best_ask: Option<Price>,
    pub(super) spread: Option<Price>,
    pub(super) mid: Option<Price>,
    bid_depth: Quantity,
    ask_depth: Quantity,
    /// Whether either side goes on past `max_levels`.
    truncated: bool,
    subgraph_extra: Extra,
    #[serde(flatten)]
    freshness: Freshness,
    price_units: &'static str,
    quantity_units: &'static str,
    note: &'static str,
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Level {
    pub(super) price: Price,
    pub(super) quantity: Quantity,
    order_count: Option<u32>,
    subgraph_quantity: Option<Quantity>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Extra {
    bids: Vec<Level>,
    asks: Vec<Level>,
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "get_orderbook",
        "Order book",
        "One market's bids and asks. More: They come from the chain, best first.",
        get_orderbook,
    )
}

async fn get_orderbook(cx: &Context, args: OrderbookArgs) -> ToolResult<Orderbook> {
    let market = args::market(args.venue, args.expiration_at)?;
    let depth = args.max_levels.get();
    let dates = Plain::new(move |batch| market.expiry().map(|_| Listed::plan(cx, batch)));
    let chain = read_chain(cx, Sharing::Shared, (BookReader::new(cx, market, depth), dates));
    let (chain, rows) = join(chain, Orderbook::query(market, depth).send(cx, market.venue())).await;
    let chain = chain?;
    let (conditions, (book, dates)) = chain.value;
    if let Some(dates) = dates {
        dates.read(cx, &chain.reply)?.warn_unless_tradable(cx, market, conditions.head.time);
    }
    Orderbook::new(cx, conditions.head, &book, depth, &rows)
}

impl Orderbook {
    /// The subgraph's side of a book: the levels shown and the next few.
    pub(super) fn query(market: Market, depth: usize) -> VenueQuery {
        VenueQuery { levels: Some((market, depth + SPARE_ROWS)), ..VenueQuery::default() }
    }

    pub(super) fn new(
        cx: &Context,
        head: Head,
        book: &Depth,
        depth: usize,
        rows: &ToolResult<VenueRows>,
    ) -> ToolResult<Self> {
        let venue = book.market.venue();
        let quote = book.quote();
        let rows = or_gap(cx, rows);
        let (bids, extra_bids) = merge(&book.bids, rows.map_or(&[], |rows| &rows.levels.bids));
        let (asks, extra_asks) = merge(&book.asks, rows.map_or(&[], |rows| &rows.levels.asks));
        let total = |levels: &[Level]| levels.iter().map(|level| Wide::of(level.quantity)).sum::<Wide>().get();
        Ok(Self {
            venue,
            address: cx.config().contracts.venue(venue).to_string(),
            expiration_at: book.market.expiry(),
            max_levels: depth,
            best_bid: quote.bid,
            best_ask: quote.ask,
            spread: quote.spread(),
            mid: quote.mid(),
            bid_depth: total(&bids).map_err(out_of_range)?,
            ask_depth: total(&asks).map_err(out_of_range)?,
            bids,
            asks,
            truncated: !book.bids.deeper.is_empty() || !book.asks.deeper.is_empty(),
            subgraph_extra: Extra { bids: extra_bids, asks: extra_asks },
            freshness: Freshness::new(cx, venue, Some(head), rows.map(|rows| rows.indexed)),
            price_units: "USDC per contract, 6 decimals",
            quantity_units: quantity_units(venue),
            note: "orderCount and subgraphExtra, the next levels, can lag.",
        })
    }

    /// With one level a side in `subgraphExtra`, for a snapshot, where space is short.
    pub(super) fn trimmed(mut self) -> Self {
        self.subgraph_extra.bids.truncate(1);
        self.subgraph_extra.asks.truncate(1);
        self
    }

    /// For prose.
    pub(super) fn quoted(&self) -> String {
        let side =
            |name, price: Option<Price>| price.map_or(format!("no {name}"), |it| format!("{name} {}", it.dollars()));
        format!("{}, {}", side("bid", self.best_bid), side("ask", self.best_ask))
    }
}

pub(super) fn quantity_units(venue: Venue) -> &'static str {
    match venue {
        Venue::Futures => "whole contracts of 1 PH/s-day",
        Venue::Perps => "contracts of 1 PH/s-day, 6 decimals",
    }
}

/// The chain's levels with the subgraph's counts, and the subgraph's deeper levels that the chain still lists.
fn merge(ladder: &Ladder, rows: &[LevelRow]) -> (Vec<Level>, Vec<Level>) {
    let row_at = |price: Price| rows.iter().find(|row| row.price == price);
    let level = |price, quantity, row: Option<&LevelRow>| Level {
        price,
        quantity,
        order_count: row.map(|row| row.order_count),
        subgraph_quantity: row.map(|row| row.total_quantity),
    };
    let deeper = ladder.deeper.iter().take(EXTRA_LEVELS.min(ladder.levels.len())).filter_map(|price| row_at(*price));
    (
        ladder.levels.iter().map(|it| level(it.price, it.size, row_at(it.price))).collect(),
        deeper.map(|row| level(row.price, row.total_quantity, Some(row))).collect(),
    )
}

impl Report for Orderbook {
    fn summary(&self) -> String {
        let market = self.expiration_at.map_or(Market::Perps, Market::Futures);
        let bids = wording::contracts(self.venue, self.bid_depth);
        let asks = wording::size(self.venue, self.ask_depth);
        format!("The {market} book has {}, with {bids} bid and {asks} offered in the levels shown.", self.quoted())
    }
}
