//! How values are written in the journal's columns. A field may be added here, with a default, but never renamed.
//!
//! Of the core's types only those appear whose JSON is also the tools' documented JSON, such as amounts and venues.

mod account;
mod bitcoin_leg;
mod hedge;
mod hyperliquid;
mod job;
mod kept_plan;
mod plan;
mod records;
mod unseen_close;

use hashpower_core::{Timestamp, Usdc};
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, ValueRef};
use rusqlite::{Row, ToSql};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::account::{StoredEndedTrigger, StoredMarket, StoredSnapshot, StoredTrigger};
pub use self::bitcoin_leg::StoredBitcoinLook;
pub use self::hedge::StoredHedgeLook;
pub use self::hyperliquid::{StoredApproval, StoredEffect, StoredHyperliquidSnapshot, StoredHyperliquidStep};
pub use self::job::{StoredExpectedPositions, StoredTerms, StoredTrade, StoredTrail};
pub use self::kept_plan::StoredKeptPlan;
pub use self::plan::StoredPlan;
pub use self::records::{StoredReceipt, StoredRefusal, StoredReserved, StoredScope, StoredShrunkOrder, StoredWatcher};
pub use self::unseen_close::StoredUnseenClose;
use crate::model::{Caller, Ledger, WallTime};

/// A column that holds JSON.
pub struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        let text = serde_json::to_string(&self.0);
        Ok(text.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?.into())
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}

/// Reads a JSON column of stored form `S`.
pub fn load<S: DeserializeOwned, T: From<S>>(row: &Row, column: &str) -> rusqlite::Result<T> {
    row.get(column).map(|Json(stored): Json<S>| stored.into())
}

pub fn load_optional<S: DeserializeOwned, T: From<S>>(row: &Row, column: &str) -> rusqlite::Result<Option<T>> {
    Ok(row.get::<_, Option<Json<S>>>(column)?.map(|Json(stored)| stored.into()))
}

fn convert<A, B: From<A>>(items: impl IntoIterator<Item = A>) -> Vec<B> {
    items.into_iter().map(B::from).collect()
}

/// The column's integer for an amount. Limits are far below the point where it saturates, and sums cannot overflow.
pub fn usdc_column(amount: Usdc) -> i64 {
    const MOST: i64 = i64::MAX / 1024;
    i64::try_from(amount.get().clamp((-MOST).into(), MOST.into())).unwrap_or_default()
}

pub fn usdc_from(column: i64) -> Usdc {
    Usdc::new(column.into())
}

pub fn time_column(time: Timestamp) -> i64 {
    time.get().try_into().unwrap_or(i64::MAX / 2)
}

pub fn time_from(column: i64) -> Timestamp {
    Timestamp::new(column.max(0).unsigned_abs())
}

pub fn caller_column(caller: &Caller) -> String {
    match caller {
        Caller::Client => "client".to_owned(),
        Caller::Terminal => "terminal".to_owned(),
        Caller::Watcher => "watcher".to_owned(),
        Caller::Agent(name) => format!("agent:{name}"),
    }
}

pub fn caller_from(column: &str) -> Caller {
    match column {
        "client" => Caller::Client,
        "terminal" => Caller::Terminal,
        "watcher" => Caller::Watcher,
        _ => Caller::Agent(column.trim_start_matches("agent:").to_owned()),
    }
}

impl ToSql for Caller {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(caller_column(self).into())
    }
}

impl FromSql for Caller {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_str().map(caller_from)
    }
}

impl ToSql for Ledger {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(self.row().into())
    }
}

impl FromSql for Ledger {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_i64().map(Self::new)
    }
}

impl ToSql for WallTime {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(self.unix_ms().into())
    }
}

impl FromSql for WallTime {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_i64().map(Self::from_unix_ms)
    }
}

/// Millionths are plain numbers, which the limits on a fleet keep far inside 64 bits.
type Millionths = i64;

fn narrow(millionths: i128) -> Millionths {
    millionths.try_into().unwrap_or(Millionths::MAX)
}
