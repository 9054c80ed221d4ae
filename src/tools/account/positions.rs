//! `get_positions`. The chain says what exists, and the subgraph adds each row's history.

use std::collections::HashMap;

use hashpower_core::compact::sort_by_key;
use hashpower_core::{Expiry, Market, Order, OrderId, Position, Price, Quantity, Side, Timestamp, Usdc, Venue};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::order_fate::{Fate, resting_status};
use crate::args::{Both, Hash32, Wallet, zero_as_absent};
use crate::read::past::HoldingsWithPast;
use crate::read::subgraphs::wallet::{OrderRow, Session, WalletRows};
use crate::read::{Head, Holdings};
use crate::tools::freshness::{Freshness, or_gap};
use crate::tools::venues::Venues;
use crate::tools::{Report, Tool, out_of_range};
use crate::trade::{WalletArg, WriteTools};
use crate::wording::{self, counted};
use crate::{Context, ToolResult};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct PositionsArgs {
    #[serde(default)]
    venue: Venues,
    /// Adds its fate. More: That is, what became of this order.
    #[serde(default, deserialize_with = "zero_as_absent")]
    order_id: Option<Hash32>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub(super) struct Positions {
    wallet: Wallet,
    #[serde(skip_serializing_if = "Option::is_none")]
    futures: Option<Held>,
    #[serde(skip_serializing_if = "Option::is_none")]
    perps: Option<Held>,
    note: &'static str,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Held {
    #[serde(flatten)]
    freshness: Freshness,
    #[serde(skip_serializing_if = "Option::is_none")]
    order: Option<Fate>,
    open_orders: Vec<OpenOrder>,
    open_positions: Vec<OpenPosition>,
}

/// Marks a row whose history is not as current as its size and price.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum HistoryGap {
    Missing,
    Stale,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OpenOrder {
    id: OrderId,
    price: Price,
    quantity: Quantity,
    original_quantity: Option<Quantity>,
    filled_quantity: Option<Quantity>,
    is_buy: bool,
    status: &'static str,
    created_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expiration_at: Option<Expiry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    history: Option<HistoryGap>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OpenPosition {
    id: Option<String>,
    net_quantity: Quantity,
    entry_price: Price,
    net_entry_value: Usdc,
    realized_pnl: Option<Usdc>,
    status: &'static str,
    /// Perps only.
    #[serde(skip_serializing_if = "Option::is_none")]
    funding_fees: Option<Option<Usdc>>,
    trading_fees: Option<Usdc>,
    max_quantity: Option<Quantity>,
    liquidated_quantity: Option<Quantity>,
    opened_at: Option<Timestamp>,
    last_trade_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expiration_at: Option<Expiry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    settlement_price: Option<Price>,
    #[serde(skip_serializing_if = "Option::is_none")]
    history: Option<HistoryGap>,
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "get_positions",
        "Positions and orders",
        "Open orders and positions. More: It gives all of a wallet's, checked on chain.",
        get_positions,
    )
}

async fn get_positions(cx: &Context, Both(who, args): Both<WalletArg, PositionsArgs>) -> ToolResult<Positions> {
    let wallet = who.address(cx)?;
    let venues = args.venue.list();
    let asked = args.order_id.map(OrderId::from);
    let HoldingsWithPast { conditions, holdings, rows: histories } =
        HoldingsWithPast::read(cx, wallet, venues, asked).await?;
    conditions.warn(cx);

    let note = "Sizes and prices are the chain's. The rest is the subgraph's, and a row says so in `history` where that \
                is missing or stale. An order's quantity is unsigned; perps quantities have 6 decimals.";
    let mut positions = Positions { wallet: Wallet(wallet), futures: None, perps: None, note };
    for (&venue, rows) in venues.iter().zip(&histories) {
        let held = Some(Held::new(cx, venue, conditions.head, &holdings, or_gap(cx, rows), asked)?);
        match venue {
            Venue::Futures => positions.futures = held,
            Venue::Perps => positions.perps = held,
        }
    }
    Ok(positions)
}

impl Held {
    fn new(
        cx: &Context,
        venue: Venue,
        head: Head,
        holdings: &Holdings,
        rows: Option<&WalletRows>,
        asked: Option<OrderId>,
    ) -> ToolResult<Self> {
        let orders = || holdings.orders.iter().filter(|order| order.market.venue() == venue);
        let known: HashMap<_, _> = rows.iter().flat_map(|rows| &rows.orders).map(|row| (row.id, row)).collect();
        let mut open_orders: Vec<_> =
            orders().map(|order| OpenOrder::new(order, known.get(&order.id).copied())).collect();
        sort_by_key(&mut open_orders, |order| std::cmp::Reverse(order.id));

        let mut open_positions = Vec::new();
        for (&market, position) in holdings.positions.iter().filter(|(market, _)| market.venue() == venue) {
            // A session on the other side is one that has since been closed.
            let is_current =
                |it: &&Session| it.expiration_at == market.expiry() && !it.net_quantity.opposes(position.quantity);
            let session = rows.and_then(|rows| rows.sessions.iter().find(is_current));
            let settlement_price = market.expiry().and_then(|expiry| holdings.settlement_prices.get(&expiry).copied());
            open_positions.push(OpenPosition::new(market, position, session, settlement_price)?);
        }
        sort_by_key(&mut open_positions, |position| std::cmp::Reverse(position.last_trade_at.unwrap_or(head.time)));

        let tools = WriteTools::of(cx);
        let has_passed = |expiry: &Expiry| expiry.has_passed(head.time);
        for expiry in open_positions.iter().filter_map(|position| position.expiration_at).filter(has_passed) {
            cx.warn(format!(
                "The position in the {} expiry has matured and is unsettled; {} settles it.",
                expiry.date(),
                tools.close
            ));
        }
        for expiry in open_orders.iter().filter_map(|order| order.expiration_at).filter(has_passed) {
            cx.warn(format!(
                "Orders in the {} expiry can no longer fill; {} removes them.",
                expiry.date(),
                tools.cancel
            ));
        }
        if venue == Venue::Futures && rows.is_none() {
            cx.warn("Without the futures subgraph, orders left at expired dates may be missing. They cannot fill.");
        }
        Ok(Self {
            freshness: Freshness::new(cx, venue, Some(head), rows.map(|rows| rows.indexed)),
            order: asked.map(|id| Fate::new(venue, id, orders().find(|order| order.id == id), rows, head)),
            open_orders,
            open_positions,
        })
    }
}

impl HistoryGap {
    fn between(on_chain: Quantity, indexed: Option<Quantity>) -> Option<Self> {
        indexed.map_or(Some(Self::Missing), |indexed| (indexed != on_chain).then_some(Self::Stale))
    }
}

impl OpenOrder {
    fn new(order: &Order, row: Option<&OrderRow>) -> Self {
        Self {
            id: order.id,
            price: order.price,
            quantity: order.quantity.abs(),
            original_quantity: row.map(|row| row.original_quantity),
            filled_quantity: row.map(|row| row.filled_quantity),
            is_buy: order.quantity.side() == Side::Buy,
            status: resting_status(row),
            created_at: row.map(|row| row.created_at),
            expiration_at: order.market.expiry(),
            history: HistoryGap::between(order.quantity.abs(), row.map(|row| row.quantity)),
        }
    }
}

impl OpenPosition {
    fn new(market: Market, position: &Position, session: Option<&Session>, settled: Option<Price>) -> ToolResult<Self> {
        Ok(Self {
            id: session.map(|it| it.id.clone()),
            net_quantity: position.quantity,
            entry_price: position.entry_price(market.venue()).map_err(out_of_range)?,
            net_entry_value: position.entry_value,
            realized_pnl: session.map(|it| it.realized_pnl),
            status: "OPEN",
            funding_fees: (market == Market::Perps).then(|| session.and_then(|it| it.funding_fees)),
            trading_fees: session.map(|it| it.trading_fees),
            max_quantity: session.map(|it| it.max_quantity),
            liquidated_quantity: session.map(|it| it.liquidated_quantity),
            opened_at: session.map(|it| it.opened_at),
            last_trade_at: session.map(|it| it.last_trade_at),
            expiration_at: market.expiry(),
            settlement_price: settled,
            history: HistoryGap::between(position.quantity, session.map(|it| it.net_quantity)),
        })
    }
}

impl Report for Positions {
    fn summary(&self) -> String {
        let venues = || [(Venue::Futures, &self.futures), (Venue::Perps, &self.perps)].into_iter();
        let held = || venues().filter_map(|(venue, held)| Some((venue, held.as_ref()?)));
        let fates: Vec<&str> = held().filter_map(|(_, held)| Some(held.order.as_ref()?.outcome.as_str())).collect();
        if !fates.is_empty() {
            return fates.join(" ");
        }
        let describe = |venue: Venue, position: &OpenPosition| {
            let market = position.expiration_at.map_or(Market::Perps, Market::Futures);
            let held = wording::position(venue, position.net_quantity);
            format!("{held} of {market} at {}", position.entry_price.dollars())
        };
        let positions: Vec<String> =
            held().flat_map(|(venue, held)| held.open_positions.iter().map(move |it| describe(venue, it))).collect();
        let positions = if positions.is_empty() { "flat".to_owned() } else { positions.join(", ") };
        let orders = counted(held().map(|(_, held)| held.open_orders.len()).sum::<usize>(), "open order");
        let scope = venues().find(|(_, held)| held.is_none()).map(|(venue, _)| format!(", leaving {venue} aside"));
        format!("The wallet is {positions}, with {orders}{}.", scope.unwrap_or_default())
    }
}
