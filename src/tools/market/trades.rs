//! `get_trades`.

use futures_util::future::join;
use hashpower_core::{BACKSTOP, Expiry, OrderId, Price, Quantity, Side, Timestamp, Usdc, Venue};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::paging::{Paging, more};
use crate::args::{Both, Count, ExpiryArg, Wallet, zero_as_absent};
use crate::read::Head;
use crate::read::subgraphs::venue::{Tape, TradeRow, VenueQuery, VenueRows, event_cursor};
use crate::tools::freshness::{Freshness, chain_head};
use crate::tools::{Report, Tool};
use crate::upstream::Sharing;
use crate::wording::{self, counted};
use crate::{Context, ToolResult};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct TradesArgs {
    venue: Venue,
    #[serde(default, deserialize_with = "zero_as_absent")]
    first: Count<1, 100, 25>,
    #[serde(default, deserialize_with = "zero_as_absent")]
    wallet: Option<Wallet>,
    /// More: Only this futures expiry.
    #[serde(default, deserialize_with = "zero_as_absent")]
    expiration_at: Option<ExpiryArg>,
    /// One row per match, not per side. More: Use it for volume.
    #[serde(default)]
    per_match: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Trades {
    venue: Venue,
    wallet: Option<Wallet>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expiration_at: Option<Expiry>,
    #[serde(flatten)]
    freshness: Freshness,
    pub(super) trades: Vec<Trade>,
    next_cursor: Option<String>,
    note: &'static str,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Trade {
    id: String,
    pub(super) price: Price,
    pub(super) quantity: Quantity,
    side: Side,
    pub(super) timestamp: Timestamp,
    transaction_hash: String,
    is_liquidation: bool,
    tag: Option<Tag>,
    /// Only on a futures position's settlement at expiry.
    #[serde(skip_serializing_if = "Option::is_none")]
    is_settlement: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expiration_at: Option<Expiry>,
    user: Wallet,
    #[serde(skip_serializing_if = "Option::is_none")]
    trading_fee: Option<Usdc>,
    #[serde(skip_serializing_if = "Option::is_none")]
    liquidation_fee: Option<Usdc>,
    #[serde(skip_serializing_if = "Option::is_none")]
    realized_pnl: Option<Usdc>,
    #[serde(skip_serializing_if = "Option::is_none")]
    order_ids: Option<Vec<OrderId>>,
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Tag {
    Backstop,
    Liquidation,
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "get_trades",
        "Trades",
        "Trades, newest first. More: A wallet's add fees, realised PnL and order ids.",
        get_trades,
    )
}

async fn get_trades(cx: &Context, Both(args, paging): Both<TradesArgs, Paging>) -> ToolResult<Trades> {
    let tape = Tape {
        window: paging.window(args.first.get(), event_cursor)?,
        wallet: args.wallet.map(|wallet| wallet.0),
        expiry: args.expiration_at.map(|expiry| expiry.0).filter(|_| args.venue == Venue::Futures),
        per_match: args.per_match,
    };
    let query = VenueQuery { tape: Some(tape.clone()), ..VenueQuery::default() };
    let sharing = if tape.wallet.is_some() { Sharing::Fresh } else { Sharing::Shared };
    let (head, rows) = join(chain_head(cx, sharing), query.send(cx, args.venue)).await;
    Ok(Trades::new(cx, args.venue, &tape, head, rows?))
}

impl Trades {
    pub(super) fn new(cx: &Context, venue: Venue, tape: &Tape, head: Option<Head>, rows: VenueRows) -> Self {
        if !rows.tape.rows.iter().all(TradeRow::has_all_order_ids) {
            cx.warn("A trade has too many fills for orderIds to be complete. Pass perMatch to see them all.");
        }
        Self {
            venue,
            wallet: tape.wallet.map(Wallet),
            expiration_at: tape.expiry,
            freshness: Freshness::new(cx, venue, head, Some(rows.indexed)),
            trades: rows.tape.rows.into_iter().map(|row| Trade::new(row, tape.wallet.is_some())).collect(),
            next_cursor: rows.tape.next.map(|cursor| cursor.to_string()),
            note: match (tape.wallet, tape.per_match) {
                (None, false) => "A match shows twice, once a side: for volume, use perMatch.",
                (None, true) => {
                    "One row per match, from the taker's side. Liquidations and settlements are not matches."
                }
                (Some(_), _) => {
                    "tradingFee is positive when paid. realizedPnl is before fees and funding, and can differ from the \
                     chain's by a few base units."
                }
            },
        }
    }
}

impl Trade {
    fn new(row: TradeRow, is_own: bool) -> Self {
        let tag =
            if row.user.id == BACKSTOP { Some(Tag::Backstop) } else { row.is_liquidation.then_some(Tag::Liquidation) };
        // The subgraph has no flag for it: it is the one other row that never touched the book.
        let is_settlement = tag.is_none() && row.fill_count == Some(0) && row.expiration_at.is_some();
        Self {
            order_ids: is_own.then(|| row.order_ids()),
            id: row.id,
            price: row.price,
            quantity: row.quantity,
            side: row.quantity.side(),
            timestamp: row.timestamp,
            transaction_hash: row.transaction_hash,
            is_liquidation: row.is_liquidation,
            tag,
            is_settlement: is_settlement.then_some(true),
            expiration_at: row.expiration_at,
            user: Wallet(row.user.id),
            trading_fee: row.trading_fee,
            liquidation_fee: row.liquidation_fee,
            realized_pnl: row.realized_pnl,
        }
    }

    pub(super) fn is_on_book(&self) -> bool {
        self.tag.is_none() && self.is_settlement.is_none()
    }
}

impl Report for Trades {
    fn summary(&self) -> String {
        let Some(last) = self.trades.first() else {
            return format!("The {} subgraph has no trade that matches.", self.venue);
        };
        let kind = match (last.is_settlement, last.is_liquidation) {
            (Some(true), _) => "settlement".to_owned(),
            (_, true) => "liquidation".to_owned(),
            _ => last.side.to_string(),
        };
        format!(
            "{}; the newest is a {kind} of {} {} contracts at {}{}.",
            counted(self.trades.len(), "row"),
            wording::size(self.venue, last.quantity),
            self.venue,
            last.price.dollars(),
            more(self.next_cursor.as_ref()),
        )
    }
}
