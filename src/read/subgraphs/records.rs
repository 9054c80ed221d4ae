//! The lists that hold a wallet's whole history, read oldest first as the core's records.

use alloy_primitives::{Address, B256, Bytes};
use hashpower_core::statement::{Change, ChangeKind, Fact, Place, Record};
use hashpower_core::{Expiry, Market, Price, Quantity, Timestamp, Usdc};
use serde::Deserialize;

use super::query::{Entity, Filter, MAX_ROWS, Query, Sort, unreadable};
use super::queue::ORDERS;
use super::{Indexed, Integer};
use crate::upstream::Sharing;
use crate::{Context, Subgraph, ToolResult};

/// The most rows that one [`Ask`] can get.
pub(crate) const LARGEST_PAGE: usize = MAX_ROWS;

pub(super) const DEPOSITS: Entity = Entity("VaultDeposit", "vaultDeposits");
pub(super) const WITHDRAWALS: Entity = Entity("VaultWithdrawal", "vaultWithdrawals");
const TRADES: Entity = Entity("Trade", "trades");
const PAYMENTS: Entity = Entity("VaultInternalTransfer", "vaultInternalTransfers");

/// One list of a venue's subgraph, or from `Deposits` on of the vault's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum List {
    Fills,
    /// Liquidations and settlements, which are trades without fills.
    OffBook,
    OwnOrdersLiquidated,
    OthersLiquidated,
    OthersOrdersLiquidated,
    FundingReceived,
    /// The same list, where an older indexer counts what was paid as positive.
    FundingPaid,
    Drift,
    Deposits,
    Withdrawals,
    Received,
    Paid,
    Minted,
    Debts,
    Shortfalls,
}

/// One page of a list.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ask {
    pub list: List,
    pub from: Place,
    /// Exclusive.
    pub until: Place,
    pub rows: usize,
}

/// A reply of up to seven lists.
#[derive(Deserialize)]
pub(super) struct Lists {
    #[serde(rename = "_meta")]
    pub indexed: Indexed,
    pub list0: Option<Vec<Row>>,
    list1: Option<Vec<Row>>,
    list2: Option<Vec<Row>>,
    list3: Option<Vec<Row>>,
    list4: Option<Vec<Row>>,
    list5: Option<Vec<Row>>,
    list6: Option<Vec<Row>>,
}

/// Any list's row. The queries give like fields one alias.
#[derive(Deserialize)]
pub(super) struct Row {
    id: Option<Bytes>,
    pub time: Timestamp,
    block: Option<Integer>,
    expiry: Option<Expiry>,
    amount: Option<Usdc>,
    price: Option<Price>,
    quantity: Option<Quantity>,
    after: Option<Quantity>,
    fee: Option<Usdc>,
    forced: Option<bool>,
    kind: Option<Kind>,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "UPPERCASE")]
enum Kind {
    Maker,
    Taker,
    Accrued,
    Recovered,
}

impl List {
    /// Whether it matters before a period, since it makes the positions held at its start.
    pub(crate) fn shapes_positions(self) -> bool {
        matches!(self, Self::Fills | Self::OffBook | Self::Drift)
    }

    /// An order says when it was removed, but not in which block or transaction.
    fn has_only_times(self) -> bool {
        matches!(self, Self::OwnOrdersLiquidated | Self::OthersOrdersLiquidated)
    }

    /// Its entity, the wallet's rows of that, and their fields beyond the time and the market.
    fn selection(self, wallet: Address) -> (Entity, Filter, &'static str) {
        let by = |field| Filter::default().with(field, wallet);
        match self {
            Self::Fills => (
                Entity("Fill", "fills"),
                by("user"),
                "kind: side price: fillPrice quantity: fillQuantity after: netQuantityAfter fee: tradingFee",
            ),
            Self::OffBook => (
                TRADES,
                by("user").with("fillCount", 0),
                "forced: isLiquidation price: tradePrice quantity: tradeQuantity after: netQuantityAfter \
                 amount: realizedPnl fee: liquidationFee",
            ),
            Self::OwnOrdersLiquidated => (ORDERS, by("user").with("status", "LIQUIDATED"), "fee: liquidationFee"),
            Self::OthersLiquidated => (TRADES, by("liquidator"), ""),
            Self::OthersOrdersLiquidated => (ORDERS, by("liquidator"), ""),
            Self::FundingReceived | Self::FundingPaid => {
                (Entity("FundingSettlement", "fundingSettlements"), by("user"), "amount")
            }
            Self::Drift => (Entity("DriftSettlement", "driftSettlements"), by("user"), "amount"),
            Self::Deposits => (DEPOSITS, by("user"), "amount"),
            Self::Withdrawals => (WITHDRAWALS, by("user"), "amount"),
            Self::Received => (PAYMENTS, by("to"), "amount"),
            Self::Paid => (PAYMENTS, by("from"), "amount"),
            Self::Minted => (Entity("InsuranceDebtEvent", "insuranceDebtEvents"), by("to"), "amount"),
            Self::Debts => (Entity("AccountDebtEvent", "accountDebtEvents"), by("user"), "kind amount"),
            Self::Shortfalls => (Entity("BadDebtEvent", "badDebtEvents"), by("payer"), "amount"),
        }
    }

    fn fact(self, row: &Row, market: Market) -> Option<Fact> {
        let change = |kind, price| {
            let fee = row.fee.unwrap_or_default();
            Some(Fact::Change(Change { market, kind, price, quantity: row.quantity?, after: row.after?, fee }))
        };
        match self {
            Self::Fills => {
                let kind = if row.kind? == Kind::Maker { ChangeKind::MakerFill } else { ChangeKind::TakerFill };
                row.fee.and(change(kind, row.price?))
            }
            // The indexer works the price back from the PnL, which can leave it just off the mark.
            Self::OffBook if row.forced? => change(ChangeKind::Liquidation(row.amount?), row.price?.nearest_tick()),
            Self::OffBook if market.expiry().is_some_and(|expiry| expiry.has_passed(row.time)) => {
                change(ChangeKind::Settlement(row.amount?), row.price?)
            }
            Self::OffBook => change(ChangeKind::MakerFill, row.price?),
            Self::OwnOrdersLiquidated => Some(Fact::OrderLiquidated(market, row.fee?)),
            Self::OthersLiquidated | Self::OthersOrdersLiquidated => Some(Fact::Liquidator(market)),
            Self::FundingReceived => row.amount.map(Fact::Funding),
            Self::FundingPaid => row.amount.map(Usdc::negated).map(Fact::Funding),
            Self::Drift => row.amount.map(Fact::Drift),
            Self::Deposits => row.amount.map(Fact::Transfer),
            Self::Withdrawals => row.amount.map(Usdc::negated).map(Fact::Transfer),
            Self::Received => row.amount.map(Fact::Payment),
            Self::Paid => row.amount.map(Usdc::negated).map(Fact::Payment),
            Self::Minted => row.amount.map(Fact::Minted),
            Self::Debts if row.kind? == Kind::Accrued => row.amount.map(Fact::Debt),
            Self::Debts => row.amount.map(Usdc::negated).map(Fact::Debt),
            Self::Shortfalls => row.amount.map(Fact::Shortfall),
        }
    }

    /// An id is the transaction's hash, and then for a log's row its index and for a fill its leg, each little-endian.
    fn record(self, subgraph: Subgraph, row: &Row) -> Option<Record> {
        let market = if subgraph == Subgraph::Futures { Market::Futures(row.expiry?) } else { Market::Perps };
        let fact = self.fact(row, market)?;
        if self.has_only_times() {
            return Some(Record { place: Place::start_of(row.time), transaction: None, log: None, fact });
        }
        let (hash, rest) = row.id.as_ref()?.split_first_chunk::<32>()?;
        let word = |at: usize| rest.get(at..)?.first_chunk().copied().map(u32::from_le_bytes);
        let is_trade = matches!(self, Self::OffBook | Self::OthersLiquidated);
        let log = if is_trade { None } else { Some((word(0)?, word(4).unwrap_or_default())) };
        let place = Place { time: row.time, block: row.block.as_ref()?.parse()? };
        Some(Record { place, transaction: Some(B256::from(*hash)), log, fact })
    }
}

impl Ask {
    fn select(&self, query: &mut Query, alias: &str, subgraph: Subgraph, wallet: Address) {
        let (entity, filter, fields) = self.list.selection(wallet);
        let expiry = if subgraph == Subgraph::Futures { "expiry: expirationAt" } else { "" };
        if self.list.has_only_times() {
            // Such a row stands before every block of its second.
            let second = |place: Place| place.time.get().saturating_add((place.block > 0).into()).to_string();
            let filter = filter.with("closedAt_gte", second(self.from)).with("closedAt_lt", second(self.until));
            let fields = format!("time: closedAt {expiry} {fields}");
            return query.list(alias, entity, Sort::Ascending("closedAt"), self.rows, filter, &fields);
        }
        let filter = filter.with("timestamp_gte", self.from.time).with("blockNumber_gte", self.from.block.to_string());
        let filter = match self.until.block {
            0 => filter.with("timestamp_lt", self.until.time),
            block => filter.with("blockNumber_lt", block.to_string()),
        };
        let fields = format!("id time: timestamp block: blockNumber {expiry} {fields}");
        query.list(alias, entity, Sort::Ascending("blockNumber"), self.rows, filter, &fields);
    }
}

/// One request for up to seven pages, which come back in the order asked.
pub(crate) async fn pages(
    cx: &Context,
    subgraph: Subgraph,
    wallet: Address,
    asks: &[Ask],
) -> ToolResult<(Indexed, Vec<Vec<Record>>)> {
    let mut query = Query::default();
    for (index, ask) in asks.iter().enumerate() {
        ask.select(&mut query, &format!("list{index}"), subgraph, wallet);
    }
    let Lists { indexed, list0, list1, list2, list3, list4, list5, list6 } =
        query.send(cx, subgraph, Sharing::Fresh).await?;
    let mut lists = [list0, list1, list2, list3, list4, list5, list6].into_iter();
    let read = |ask: &Ask| {
        let rows = lists.next()??;
        let records: Vec<_> = rows.iter().map(|row| ask.list.record(subgraph, row)).collect::<Option<_>>()?;
        let is_as_asked = records.is_sorted_by_key(|record| record.place)
            && records.first().is_none_or(|first| ask.from <= first.place);
        is_as_asked.then_some(records)
    };
    let pages = asks.iter().map(read).collect::<Option<_>>().filter(|_| !indexed.has_errors);
    Ok((indexed, pages.ok_or_else(|| unreadable(subgraph))?))
}
