//! What must be known of a subgraph before a wallet's history is read from it: its schema, its reach, and where to start.

use std::collections::BTreeMap;

use alloy_primitives::{Address, I256};
use hashpower_core::compact::CollectTree;
use hashpower_core::statement::Period;
use hashpower_core::{Expiry, Market, Price, Timestamp, Usdc, Venue};
use serde::Deserialize;

use super::query::{Entity, Filter, MAX_ROWS, Query, Sort, unreadable};
use super::queue::ORDERS;
use super::venue::expiry_field;
use super::wallet::SESSIONS;
use super::{Indexed, Integer};
use crate::upstream::Sharing;
use crate::{Context, Subgraph, ToolResult};

const FUNDING_UPDATES: Entity = Entity("FundingUpdate", "fundingUpdates");

#[derive(Clone, Copy, Debug, Deserialize)]
struct Dated {
    time: Timestamp,
}

#[derive(Debug, Deserialize)]
struct Named {
    name: String,
}

/// A type of the schema.
#[derive(Debug, Deserialize)]
struct Declared {
    fields: Vec<Named>,
}

/// Asks whether the schema has a type. Deployments differ, and one unknown name fails a whole query.
fn probe(query: &mut Query, alias: &str, name: &str) {
    query.select(format_args!("{alias}: __type(name: \"{name}\") {{ fields {{ name }} }}"));
}

/// Selects the time of the oldest row.
fn oldest(query: &mut Query, alias: &str, entity: Entity, field: &'static str, filter: Filter) {
    query.list(alias, entity, Sort::Ascending(field), 1, filter, &format!("time: {field}"));
}

fn time_of(rows: &[Dated]) -> Option<Timestamp> {
    rows.first().map(|row| row.time)
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct VenueOutline {
    #[serde(rename = "_meta")]
    pub indexed: Indexed,
    root: Option<VenueRoot>,
    first_order: Vec<Dated>,
    wallet_since: Vec<Dated>,
    open: Vec<Session>,
    closed_since: Vec<Dated>,
    settled: Option<Vec<Settled>>,
    drift: Option<Declared>,
    funding: Option<Declared>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct VenueRoot {
    start_block: Integer,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Session {
    opened_at: Timestamp,
    expiration_at: Option<Expiry>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settled {
    expiration_at: Expiry,
    settlement_price: Price,
    settled_at: Timestamp,
}

impl VenueOutline {
    pub(crate) async fn read(cx: &Context, wallet: Address, venue: Venue, period: Period) -> ToolResult<Self> {
        let mut query = Query::default();
        let own = Filter::default().with("user", wallet);
        oldest(&mut query, "firstOrder", ORDERS, "createdAt", Filter::default());
        oldest(&mut query, "walletSince", Entity("User", "users"), "createdAt", Filter::default().with("id", wallet));
        let spanning = own.clone().with("openedAt_lt", period.start).with("lastTradeAt_gte", period.start);
        oldest(&mut query, "closedSince", SESSIONS, "openedAt", spanning);
        let fields = format!("openedAt {}", expiry_field(venue));
        query.list("open", SESSIONS, Sort::Ascending("openedAt"), MAX_ROWS, own.with("status", "OPEN"), &fields);
        query.select(format_args!("root: {venue}(id: 0) {{ startBlock }}"));
        if venue == Venue::Perps {
            probe(&mut query, "drift", "DriftSettlement");
            probe(&mut query, "funding", "FundingSettlement");
        } else {
            let recorded = Filter::default().with("settledAt_gt", "0").maybe("settledAt_lt", period.end);
            let expirations = Entity("FuturesExpiration", "futuresExpirations");
            let fields = "expirationAt settlementPrice settledAt";
            query.list("settled", expirations, Sort::Descending("settledAt"), MAX_ROWS, recorded, fields);
        }
        let outline: Self = query.send(cx, venue.into(), Sharing::Fresh).await?;
        let is_whole = if venue == Venue::Perps { outline.funding.is_some() } else { outline.settled.is_some() };
        if is_whole && !outline.indexed.has_errors { Ok(outline) } else { Err(unreadable(venue.into())) }
    }

    /// When the oldest position that was held at `start` was opened, or `start` if there was none.
    pub(crate) fn replay_from(&self, start: Timestamp) -> Timestamp {
        let open = self.open.iter().map(|session| session.opened_at);
        open.chain(time_of(&self.closed_since)).fold(start, Timestamp::min)
    }

    pub(crate) fn has_open_position(&self, market: Market) -> bool {
        self.open.iter().any(|session| session.expiration_at == market.expiry())
    }

    pub(crate) fn start_block(&self) -> u64 {
        self.root.as_ref().and_then(|root| root.start_block.parse()).unwrap_or_default()
    }

    /// The time of anyone's first order.
    pub(crate) fn first_row(&self) -> Option<Timestamp> {
        time_of(&self.first_order)
    }

    pub(crate) fn wallet_since(&self) -> Option<Timestamp> {
        time_of(&self.wallet_since)
    }

    pub(crate) fn settled_before(&self, time: Timestamp) -> BTreeMap<Expiry, Price> {
        let recorded = self.settled.iter().flatten().filter(|row| row.settled_at < time);
        recorded.map(|row| (row.expiration_at, row.settlement_price)).collect_tree()
    }

    pub(crate) fn has_drift(&self) -> bool {
        self.drift.is_some()
    }

    /// The indexer that counts funding received as positive also keeps running totals of it. Older ones count it as paid.
    pub(crate) fn counts_funding_as_received(&self) -> bool {
        self.funding.iter().flat_map(|it| &it.fields).any(|field| field.name == "cumulativeFundingReceived")
    }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct VaultOutline {
    #[serde(rename = "_meta")]
    pub indexed: Indexed,
    root: Option<Dated>,
    first_user: Vec<Dated>,
    account: Vec<VaultAccount>,
    wallet_since: Vec<Dated>,
    first_deposit: Vec<FirstDeposit>,
    minted: Option<Declared>,
    debts: Option<Declared>,
    shortfalls: Option<Declared>,
}

#[derive(Debug, Deserialize)]
struct VaultAccount {
    amount: Usdc,
}

#[derive(Debug, Deserialize)]
struct FirstDeposit {
    block: Integer,
}

impl VaultOutline {
    pub(crate) async fn read(cx: &Context, wallet: Address) -> ToolResult<Self> {
        let mut query = Query::default();
        let users = Entity("VaultUser", "vaultUsers");
        query.select(format_args!("root: vault(id: \"0\") {{ time: initializedAt }}"));
        oldest(&mut query, "firstUser", users, "createdAt", Filter::default());
        oldest(&mut query, "walletSince", users, "createdAt", Filter::default().with("id", wallet));
        query.list("account", users, Sort::Ascending("id"), 1, Filter::default().with("id", wallet), "amount: balance");
        let deposits = Entity("VaultDeposit", "vaultDeposits");
        let own = Filter::default().with("user", wallet);
        query.list("firstDeposit", deposits, Sort::Ascending("blockNumber"), 1, own, "block: blockNumber");
        probe(&mut query, "minted", "InsuranceDebtEvent");
        probe(&mut query, "debts", "AccountDebtEvent");
        probe(&mut query, "shortfalls", "BadDebtEvent");
        let outline: Self = query.send(cx, Subgraph::Vault, Sharing::Fresh).await?;
        if outline.indexed.has_errors { Err(unreadable(Subgraph::Vault)) } else { Ok(outline) }
    }

    /// The wallet's balance at the block indexed, as the subgraph has summed it.
    pub(crate) fn balance(&self) -> Usdc {
        self.account.first().map_or(Usdc::ZERO, |account| account.amount)
    }

    /// The wallet's debt at the same block, which only newer schemas have, so it takes a request.
    pub(crate) async fn debt(&self, cx: &Context, wallet: Address) -> ToolResult<Usdc> {
        #[derive(Deserialize)]
        struct Data {
            debts: Vec<VaultAccount>,
        }

        if !self.lists_debts() {
            return Ok(Usdc::ZERO);
        }
        let mut query = Query::default();
        let block = self.indexed.number;
        query.filter("own", "VaultUser", Filter::default().with("id", wallet));
        query.select(format_args!(
            "debts: vaultUsers(where: $own, block: {{ number: {block} }}) {{ amount: accountDebt }}"
        ));
        let Data { debts } = query.send(cx, Subgraph::Vault, Sharing::Fresh).await?;
        Ok(debts.first().map_or(Usdc::ZERO, |account| account.amount))
    }

    /// When the vault was last initialised, which the upgrade that let it borrow did again. Zero if that was not indexed.
    pub(crate) fn initialized_at(&self) -> Timestamp {
        self.root.map_or(Timestamp::ZERO, |root| root.time)
    }

    /// When anyone's balance first changed.
    pub(crate) fn first_row(&self) -> Option<Timestamp> {
        time_of(&self.first_user)
    }

    pub(crate) fn wallet_since(&self) -> Option<Timestamp> {
        time_of(&self.wallet_since)
    }

    pub(crate) fn first_deposit_block(&self) -> Option<u64> {
        self.first_deposit.first()?.block.parse()
    }

    pub(crate) fn lists_mints(&self) -> bool {
        self.minted.is_some()
    }

    pub(crate) fn lists_debts(&self) -> bool {
        self.debts.is_some()
    }

    pub(crate) fn lists_shortfalls(&self) -> bool {
        self.shortfalls.is_some()
    }
}

/// How far the funding index had moved just before `time`, since the perpetual last settled the wallet's funding.
///
/// It takes two requests. Placing an order, a fill and a liquidation each settle, and log nothing if nothing is due.
pub(crate) async fn funding_accrued(cx: &Context, wallet: Address, time: Timestamp) -> ToolResult<I256> {
    #[derive(Deserialize)]
    struct Settling {
        order: Vec<Dated>,
        trade: Vec<Dated>,
        payment: Vec<Dated>,
    }
    #[derive(Deserialize)]
    struct Update {
        index: Integer,
        step: Integer,
    }
    #[derive(Deserialize)]
    struct Updates {
        first: Vec<Update>,
        last: Vec<Update>,
    }

    let mut query = Query::default();
    let lists = [
        ("order", ORDERS, "createdAt"),
        ("trade", Entity("Trade", "trades"), "timestamp"),
        ("payment", Entity("FundingSettlement", "fundingSettlements"), "timestamp"),
    ];
    for (alias, entity, field) in lists {
        let filter = Filter::default().with("user", wallet).with(&format!("{field}_lt"), time);
        query.list(alias, entity, Sort::Descending(field), 1, filter, &format!("time: {field}"));
    }
    let Settling { order, trade, payment } = query.send(cx, Subgraph::Perps, Sharing::Fresh).await?;
    let Some(settled) = [order, trade, payment].iter().filter_map(|rows| time_of(rows)).max() else {
        return Ok(I256::ZERO);
    };

    let mut query = Query::default();
    let since = Filter::default().with("timestamp_gt", settled).with("timestamp_lt", time);
    let fields = "index: cumulativeFundingPerUnit step: fundingRate";
    query.list("first", FUNDING_UPDATES, Sort::Ascending("timestamp"), 1, since.clone(), fields);
    query.list("last", FUNDING_UPDATES, Sort::NEWEST, 1, since, fields);
    let Updates { first, last } = query.send(cx, Subgraph::Perps, Sharing::Fresh).await?;
    let Some((first, last)) = first.first().zip(last.first()) else { return Ok(I256::ZERO) };
    let moved = || last.index.parse::<I256>()?.checked_sub(first.index.parse()?)?.checked_add(first.step.parse()?);
    moved().ok_or_else(|| unreadable(Subgraph::Perps))
}
