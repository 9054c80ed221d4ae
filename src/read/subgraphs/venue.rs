//! A venue's subgraph: price levels, the tape, funding, expiries and totals, in one request.

use alloy_primitives::{Address, Bytes};
use hashpower_core::compact::CollectTree;
use hashpower_core::{Expiry, Market, OrderId, Price, Quantity, Timestamp, Usdc, Venue};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::query::{Entity, Filter, Query, Sort, selected};
use super::{Cursor, Indexed, Integer, Page, Window};
use crate::upstream::Sharing;
use crate::{Context, Subgraph, ToolResult};

const LEVEL_FIELDS: &str = "price totalQuantity orderCount";
pub(super) const EXPIRATIONS: Entity = Entity("FuturesExpiration", "futuresExpirations");
pub(super) const LATEST_EXPIRY: Sort = Sort::Descending("expirationAt");

const MAX_FILLS_OF_A_TRADE: usize = 100;
/// A fill's id is its transaction's hash, its log's index and its leg. This is the hex of the first two.
const MATCH_ID_CHARS: usize = 2 + 2 * (32 + 4);

/// Another entity, of which only the id was selected.
#[derive(Clone, Debug, Deserialize)]
pub struct Reference<T> {
    pub id: T,
}

pub(super) fn expiry_field(venue: Venue) -> &'static str {
    if venue == Venue::Futures { "expirationAt" } else { "" }
}

/// Reads the cursor of a list of trades, matches or funding updates.
pub fn event_cursor(text: &str) -> Option<Cursor> {
    Cursor::parse(text, |id| id.starts_with("0x") && id.len() <= 256 && id.parse::<Bytes>().is_ok())
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LevelRow {
    pub price: Price,
    pub total_quantity: Quantity,
    pub order_count: u32,
}

/// Each side is best first.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Levels {
    pub expiration_at: Option<Expiry>,
    pub bids: Vec<LevelRow>,
    pub asks: Vec<LevelRow>,
}

/// One wallet's side of a transaction or, for a list of matches, of one match.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TradeRow {
    pub id: String,
    #[serde(rename = "tradePrice", alias = "fillPrice")]
    pub price: Price,
    #[serde(rename = "tradeQuantity", alias = "fillQuantity")]
    pub quantity: Quantity,
    pub timestamp: Timestamp,
    pub transaction_hash: String,
    pub user: Reference<Address>,
    pub expiration_at: Option<Expiry>,
    #[serde(default)]
    pub is_liquidation: bool,
    /// Zero for a row that never touched the book. A match has none.
    pub fill_count: Option<u32>,
    pub trading_fee: Option<Usdc>,
    pub realized_pnl: Option<Usdc>,
    pub liquidation_fee: Option<Usdc>,
    order: Option<Reference<OrderId>>,
    #[serde(default)]
    fills: Vec<FillOrder>,
}

#[derive(Clone, Debug, Deserialize)]
struct FillOrder {
    order: Reference<OrderId>,
}

impl TradeRow {
    /// The wallet's own orders that traded, ascending. Only a wallet's rows have them.
    pub fn order_ids(&self) -> Vec<OrderId> {
        let orders = self.order.iter().chain(self.fills.iter().map(|fill| &fill.order));
        orders.map(|order| order.id).collect_tree::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    pub fn has_all_order_ids(&self) -> bool {
        self.fills.len() < MAX_FILLS_OF_A_TRADE
    }

    /// Adds the other half of a fill that flipped a position, which the subgraph splits in two.
    fn absorb(&mut self, half: &Self) -> Option<()> {
        self.id.get(..MATCH_ID_CHARS).filter(|id| half.id.starts_with(id))?;
        let sum = |a: Option<Usdc>, b: Option<Usdc>| a?.checked_add(b?).ok();
        self.quantity = self.quantity.checked_add(half.quantity).ok()?;
        self.trading_fee = sum(self.trading_fee, half.trading_fee);
        self.realized_pnl = sum(self.realized_pnl, half.realized_pnl);
        self.id.clone_from(&half.id);
        Some(())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FundingUpdate {
    id: String,
    /// The step in the funding index, not a rate.
    funding_rate: Integer,
    cumulative_funding_per_unit: Integer,
    timestamp: Timestamp,
    block_number: Integer,
    transaction_hash: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FundingSettlement {
    id: String,
    amount: Usdc,
    timestamp: Timestamp,
    transaction_hash: String,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Expiration {
    pub expiration_at: Expiry,
    pub settlement_price: Option<Price>,
    pub settled_at: Option<Timestamp>,
}

/// What only the subgraph counts. The venue's settings are read from the chain.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    total_users: u64,
    total_orders: u64,
    active_orders: u64,
    total_trades: u64,
    pub total_volume: Usdc,
    total_liquidations: u64,
    last_updated_at: Timestamp,
}

#[derive(Clone, Debug, Default)]
pub struct Tape {
    pub window: Window,
    pub wallet: Option<Address>,
    pub expiry: Option<Expiry>,
    /// One row for each match, from the wallet's side or else the taker's.
    pub per_match: bool,
}

/// What to read. The default reads only how far the subgraph has got.
#[derive(Clone, Debug, Default)]
pub struct VenueQuery {
    /// With the number of levels a side.
    pub levels: Option<(Market, usize)>,
    pub tape: Option<Tape>,
    pub totals: bool,
    /// Perps only.
    pub funding: Option<Window>,
    /// Perps only.
    pub settlements: Option<(Address, Window)>,
    /// Futures only: this many of the latest dates.
    pub expirations: Option<usize>,
}

/// Lists that were not asked for are empty.
#[derive(Clone, Debug)]
pub struct VenueRows {
    pub indexed: Indexed,
    pub levels: Levels,
    pub tape: Page<TradeRow>,
    /// `None` until the venue's first event.
    pub totals: Option<Totals>,
    pub funding: Page<FundingUpdate>,
    pub settlements: Page<FundingSettlement>,
    /// The latest dates that ever had an order or a price, earliest first.
    pub expirations: Vec<Expiration>,
    pub has_earlier_expirations: bool,
}

#[derive(Deserialize)]
pub(super) struct Data {
    #[serde(rename = "_meta")]
    indexed: Indexed,
    bids: Option<Vec<LevelRow>>,
    asks: Option<Vec<LevelRow>>,
    pub(super) tape: Option<Vec<TradeRow>>,
    #[serde(rename = "datedTape")]
    pub(super) dated_tape: Option<Vec<TradeRow>>,
    totals: Option<Totals>,
    funding: Option<Vec<FundingUpdate>>,
    settlements: Option<Vec<FundingSettlement>>,
    expirations: Option<Vec<Expiration>>,
}

impl VenueQuery {
    /// Takes what was asked for from a reply, which may hold more of each list.
    pub(super) fn rows(&self, from: Subgraph, data: Data) -> ToolResult<VenueRows> {
        let side = |rows| {
            let mut rows = selected(from, self.levels.is_some(), rows)?;
            rows.truncate(self.levels.map_or(0, |(_, depth)| depth));
            ToolResult::Ok(rows)
        };
        let expiration_at = self.levels.and_then(|(market, _)| market.expiry());
        let levels = Levels { expiration_at, bids: side(data.bids)?, asks: side(data.asks)? };
        let tape = self.tape.clone().unwrap_or_default();
        let mut trades = selected(from, self.tape.is_some(), data.tape)?;
        if tape.per_match {
            trades.dedup_by(|half, kept| kept.absorb(half).is_some());
        }
        let updates = selected(from, self.funding.is_some(), data.funding)?;
        let settlements = selected(from, self.settlements.is_some(), data.settlements)?;
        let settlement_window = self.settlements.clone().unwrap_or_default().1;
        let dates = selected(from, self.expirations.is_some(), data.expirations)?;
        let date_count = self.expirations.unwrap_or_default();
        let cursor = |timestamp: Timestamp, id: &str| Cursor { timestamp: timestamp.get(), id: id.to_owned() };
        Ok(VenueRows {
            indexed: data.indexed,
            levels,
            tape: tape.window.page(trades, |row| cursor(row.timestamp, &row.id)),
            totals: data.totals.filter(|_| self.totals),
            funding: self.funding.clone().unwrap_or_default().page(updates, |row| cursor(row.timestamp, &row.id)),
            settlements: settlement_window.page(settlements, |row| cursor(row.timestamp, &row.id)),
            has_earlier_expirations: self.expirations.is_some() && dates.len() > date_count,
            expirations: dates.into_iter().take(date_count).rev().collect(),
        })
    }

    pub(super) fn query(&self, venue: Venue) -> Query {
        let mut query = Query::default();
        if let Some((market, depth)) = self.levels {
            for (alias, order, live) in book_sides() {
                let filter = live.maybe("expirationAt", market.expiry());
                query.list(alias, Entity("PriceLevel", "priceLevels"), order, depth, filter, LEVEL_FIELDS);
            }
        }
        if let Some(tape) = &self.tape {
            select_tape(&mut query, "tape", venue, tape);
        }
        if self.totals {
            query.select(format_args!(
                "totals: {venue}(id: 0) {{ totalUsers totalOrders activeOrders totalTrades totalVolume \
                 totalLiquidations lastUpdatedAt }}"
            ));
        }
        if let Some(window) = &self.funding {
            let entity = Entity("FundingUpdate", "fundingUpdates");
            let filter = window.narrow(Filter::default(), 1);
            let fields = "id fundingRate cumulativeFundingPerUnit timestamp blockNumber transactionHash";
            query.list("funding", entity, Sort::NEWEST, window.first + 1, filter, fields);
        }
        if let Some((wallet, window)) = &self.settlements {
            let filter = window.narrow(Filter::default().with("user", wallet), 1);
            let entity = Entity("FundingSettlement", "fundingSettlements");
            let fields = "id amount timestamp transactionHash";
            query.list("settlements", entity, Sort::NEWEST, window.first + 1, filter, fields);
        }
        if let Some(count) = self.expirations {
            let fields = "expirationAt settlementPrice settledAt";
            query.list("expirations", EXPIRATIONS, LATEST_EXPIRY, count + 1, Filter::default(), fields);
        }
        query
    }
}

/// The best levels of the next few unsettled futures dates, for guessing books before the chain has listed its dates.
pub async fn coming_books(cx: &Context, dates: usize, depth: usize) -> ToolResult<Vec<Levels>> {
    #[derive(Deserialize)]
    struct Data {
        books: Vec<Levels>,
    }

    let mut query = Query::default();
    let mut fields = "expirationAt".to_owned();
    for (alias, order, live) in book_sides() {
        query.filter(alias, "PriceLevel", live);
        fields += &format!(" {alias}: priceLevels(first: {depth}, {order}, where: ${alias}) {{ {LEVEL_FIELDS} }}");
    }
    select_coming_dates(cx, &mut query, dates, &fields);
    Ok(query.send::<Data>(cx, Venue::Futures.into(), Sharing::Shared).await?.books)
}

/// Selects as `books` the next few unsettled futures dates.
pub(super) fn select_coming_dates(cx: &Context, query: &mut Query, dates: usize, fields: &str) {
    // Whole hours, so that requests are equal and can be shared. A wrong clock only spoils a guess.
    let coming =
        Filter::default().with("settlementPrice", ()).with("expirationAt_gt", Expiry::new(cx.now() / 3_600 * 3_600));
    query.list("books", EXPIRATIONS, Sort::Ascending("expirationAt"), dates, coming, fields);
}

/// A futures price at which several orders rest.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CrowdedLevel {
    pub expiration_at: Expiry,
    pub price: Price,
    pub order_count: u32,
}

/// What the gas of a sale of futures goes by, and the chain does not count.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Crowding {
    /// The bids that hold the most orders, over every date.
    pub levels: Vec<CrowdedLevel>,
    /// Wallets with resting orders.
    pub makers: Vec<serde::de::IgnoredAny>,
}

/// Up to `first` of each.
pub async fn crowding(cx: &Context, first: usize) -> ToolResult<Crowding> {
    let mut query = Query::default();
    let crowded = Filter::default().with("isBid", true).with("orderCount_gt", 1).with("price_lte", Price::MAX);
    let entity = Entity("PriceLevel", "priceLevels");
    query.list("levels", entity, Sort::Descending("orderCount"), first, crowded, "expirationAt price orderCount");
    let active = Filter::default().with("activeOrderCount_gt", 0);
    query.list("makers", Entity("User", "users"), Sort::Descending("activeOrderCount"), first, active, "id");
    let sharing = if cx.is_busy(Subgraph::Futures).await { Sharing::Lasting } else { Sharing::Shared };
    query.send(cx, Subgraph::Futures, sharing).await
}

/// Each side's alias, its order from the best price, and a filter that leaves out emptied levels, which are kept.
fn book_sides() -> [(&'static str, Sort, Filter); 2] {
    let live = Filter::default().with("orderCount_gt", 0).with("price_lte", Price::UNCAPPED);
    [
        ("bids", Sort::Descending("price"), live.clone().with("isBid", true)),
        ("asks", Sort::Ascending("price"), live.with("isBid", false)),
    ]
}

/// `isBackstopAssignment` is missing from older schemas and is not needed: such a row's user is the backstop.
pub(super) fn select_tape(query: &mut Query, alias: &str, venue: Venue, tape: &Tape) {
    let Tape { window, wallet, expiry, per_match } = tape;
    let mut fields = format!("id timestamp transactionHash user {{ id }} {}", expiry_field(venue));
    let filter = Filter::default().maybe("user", wallet.as_ref()).maybe("expirationAt", expiry.as_ref());
    if wallet.is_some() {
        fields += " tradingFee realizedPnl";
        fields += &match per_match {
            true => " order { id }".to_owned(),
            false => format!(" liquidationFee fills(first: {MAX_FILLS_OF_A_TRADE}) {{ order {{ id }} }}"),
        };
    }
    if *per_match {
        let filter = window.narrow(filter.maybe("side", wallet.is_none().then_some("TAKER")), 1);
        // Every match may be two fills.
        let first = 2 * window.first + 1;
        query.list(alias, Entity("Fill", "fills"), Sort::NEWEST, first, filter, &(fields + " fillPrice fillQuantity"));
    } else {
        fields += " tradePrice tradeQuantity isLiquidation fillCount";
        query.list(alias, Entity("Trade", "trades"), Sort::NEWEST, window.first + 1, window.narrow(filter, 1), &fields);
    }
}
