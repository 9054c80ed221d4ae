//! The requests to `/info`. `user` is always the account's address: an API wallet's reads as an empty account.

use alloy_primitives::Address;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::account::{AccountMode, ApiWallet, Leverage, PerpsState, Role, SpotState};
use crate::book::Book;
use crate::costs::Fees;
use crate::history::{Day, Fill, FundingPayment, FundingRate, LedgerEntry};
use crate::market::{COIN, Market};
use crate::order::{Order, OrderRecord, OrderRef};
use crate::query::{Pages, Query, Source, Unreadable, parse};
use crate::units::Millis;

const LIGHT: u32 = 2;
const ORDINARY: u32 = 20;
const HEAVY: u32 = 60;

const PAGE: usize = 500;
const PAGE_OF_FILLS: usize = 2_000;

fn about_user(kind: &str, user: Address) -> String {
    format!(r#""type":"{kind}","user":"{user:#x}""#)
}

fn about_coin(kind: &str) -> String {
    format!(r#""type":"{kind}","coin":"{COIN}""#)
}

fn query<T>(fields: &str, weight: u32, read: fn(&[u8]) -> Result<T, Unreadable>) -> Query<T> {
    Query { body: format!("{{{fields}}}"), weight, rows: |_| 0, read }
}

fn whole<T: DeserializeOwned>(body: &[u8]) -> Result<T, Unreadable> {
    parse(body)
}

/// The bitcoin perpetual's terms, mark and funding.
pub fn market() -> Query<Market> {
    query(r#""type":"metaAndAssetCtxs""#, ORDINARY, Market::read)
}

/// The top of its book, and the venue's clock.
pub fn book() -> Query<Book> {
    query(&about_coin("l2Book"), LIGHT, whole)
}

/// The positions, for [`Account::of`](crate::Account::of), and the venue's clock.
pub fn perps_state(user: Address) -> Query<PerpsState> {
    query(&about_user("clearinghouseState", user), LIGHT, whole)
}

/// The spot balances, for [`Account::of`](crate::Account::of).
pub fn spot_state(user: Address) -> Query<SpotState> {
    query(&about_user("spotClearinghouseState", user), LIGHT, whole)
}

/// Which balance margins the positions, for [`Account::of`](crate::Account::of).
pub fn account_mode(user: Address) -> Query<AccountMode> {
    query(&about_user("userAbstraction", user), ORDINARY, whole)
}

/// The margin mode and leverage chosen for bitcoin, with or without a position.
pub fn leverage(user: Address) -> Query<Leverage> {
    #[derive(Deserialize)]
    struct Reply {
        leverage: Leverage,
    }
    let fields = format!(r#"{},"coin":"{COIN}""#, about_user("activeAssetData", user));
    query(&fields, ORDINARY, |body| parse(body).map(|reply: Reply| reply.leverage))
}

/// The orders in the bitcoin perpetual that rest or wait for a trigger.
pub fn open_orders(user: Address) -> Query<Vec<Order>> {
    query(&about_user("frontendOpenOrders", user), ORDINARY, |body| {
        let mut orders: Vec<Order> = parse(body)?;
        orders.retain(|order| order.coin == COIN);
        Ok(orders)
    })
}

/// What became of an order, or none if the venue knows of no such order. One in flight may yet arrive, until the
/// venue's clock passes its request's expiry. The venue also forgets old orders.
pub fn order_status(user: Address, order: OrderRef) -> Query<Option<OrderRecord>> {
    #[derive(Deserialize)]
    struct Reply {
        status: String,
        order: Option<OrderRecord>,
    }
    let id = match order {
        OrderRef::Venue(oid) => oid.to_string(),
        OrderRef::Client(cloid) => format!(r#""{cloid}""#),
    };
    query(&format!(r#"{},"oid":{id}"#, about_user("orderStatus", user)), LIGHT, |body| {
        let Reply { status, order } = parse(body)?;
        match (status.as_str(), order) {
            ("order", Some(record)) => Ok(Some(record)),
            ("unknownOid", None) => Ok(None),
            _ => Err(Unreadable::new("it neither gives the order nor says that there is none")),
        }
    })
}

/// The API wallets that the account has approved by name.
pub fn api_wallets(user: Address) -> Query<Vec<ApiWallet>> {
    query(&about_user("extraAgents", user), ORDINARY, whole)
}

/// What any address is, an unnamed API wallet's included.
pub fn role(address: Address) -> Query<Role> {
    query(&about_user("userRole", address), HEAVY, whole)
}

/// The fees that the account pays.
pub fn fees(user: Address) -> Query<Fees> {
    query(&about_user("userFees", user), ORDINARY, whole)
}

/// The fills in every market. Only the latest [`Fill::KEPT`] can be read, and the venue does not say if there were more.
pub fn fills(user: Address, from: Millis, to: Millis) -> Pages<Fill> {
    let fields = about_user("userFillsByTime", user);
    Pages::new(Source { fields, weight: ORDINARY, page_size: PAGE_OF_FILLS, time_of: |fill| fill.time }, from, to)
}

/// The funding on every position.
pub fn funding_payments(user: Address, from: Millis, to: Millis) -> Pages<FundingPayment> {
    let fields = about_user("userFunding", user);
    Pages::new(Source { fields, weight: ORDINARY, page_size: PAGE, time_of: |payment| payment.time }, from, to)
}

/// Deposits, withdrawals and transfers.
pub fn ledger(user: Address, from: Millis, to: Millis) -> Pages<LedgerEntry> {
    let fields = about_user("userNonFundingLedgerUpdates", user);
    Pages::new(Source { fields, weight: ORDINARY, page_size: PAGE, time_of: |entry| entry.time }, from, to)
}

/// The bitcoin perpetual's days between two times, both included. The venue keeps the last 5,000.
pub fn days(Millis(from): Millis, Millis(to): Millis) -> Query<Vec<Day>> {
    let range = format!(r#""coin":"{COIN}","interval":"1d","startTime":{from},"endTime":{to}"#);
    query(&format!(r#""type":"candleSnapshot","req":{{{range}}}"#), ORDINARY, whole)
}

/// The bitcoin perpetual's past funding. One page holds 20 days.
pub fn funding_rates(from: Millis, to: Millis) -> Pages<FundingRate> {
    let fields = about_coin("fundingHistory");
    Pages::new(Source { fields, weight: ORDINARY, page_size: PAGE, time_of: |hour| hour.time }, from, to)
}
