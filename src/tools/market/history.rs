//! `get_oracle_history`.

use futures_util::future::join;
use hashpower_core::{Timestamp, decimal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::paging::{Paging, more};
use crate::args::{Both, Count, zero_as_absent};
use crate::read::Head;
use crate::read::subgraphs::Integer;
use crate::read::subgraphs::oracle::{self, Interval, LatestRates, OracleQuery, OracleRows, RawTime, Series};
use crate::tools::freshness::{Freshness, chain_head};
use crate::tools::{Report, Tool};
use crate::upstream::Sharing;
use crate::wording::{counted, feed_dollars};
use crate::{Context, Subgraph, ToolResult};

/// Hashes in an exahash, as a power of ten.
const EXA: u8 = 18;

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct HistoryArgs {
    #[serde(default)]
    series: Series,
    #[serde(default)]
    interval: Interval,
    #[serde(default, deserialize_with = "zero_as_absent")]
    first: Count<1, 200, 48>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct History {
    series: Series,
    interval: Interval,
    decimals: Option<u8>,
    #[serde(flatten)]
    freshness: Freshness,
    latest_rates: Option<LatestRates>,
    #[serde(skip_serializing_if = "Option::is_none")]
    points: Option<Vec<Point>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) candles: Option<Vec<Candle>>,
    next_cursor: Option<String>,
    note: &'static str,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Point {
    value: Integer,
    scaled: Option<String>,
    timestamp_unix: Timestamp,
    timestamp_raw: RawTime,
    block_number: Integer,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Candle {
    pub(super) open: Integer,
    pub(super) high: Integer,
    pub(super) low: Integer,
    close: Integer,
    open_scaled: Option<String>,
    high_scaled: Option<String>,
    low_scaled: Option<String>,
    close_scaled: Option<String>,
    sum: Integer,
    count: Integer,
    pub(super) timestamp_unix: Timestamp,
    timestamp_raw: RawTime,
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "get_oracle_history",
        "Oracle history",
        "Candles or ticks, newest first. More: They are of hashprice, BTC/USD or the network's hashrate.",
        get_oracle_history,
    )
}

async fn get_oracle_history(cx: &Context, Both(args, paging): Both<HistoryArgs, Paging>) -> ToolResult<History> {
    let HistoryArgs { series, interval, first } = args;
    let window = paging.window(first.get(), |text| interval.cursor(text))?;
    let (ticks, candles) =
        if interval == Interval::Tick { (Some(window), None) } else { (None, Some((interval, window))) };
    let query = OracleQuery { series, ticks, candles, unfinished: true, latest_rates: true };
    let (head, rows) = join(chain_head(cx, Sharing::Shared), query.send(cx)).await;
    Ok(History::new(cx, series, interval, head, rows?))
}

impl History {
    pub(super) fn new(cx: &Context, series: Series, interval: Interval, head: Option<Head>, rows: OracleRows) -> Self {
        let decimals = series.decimals();
        let is_ticks = interval == Interval::Tick;
        let scaled = |value: &Integer| decimals.map(|decimals| decimal::format(value, decimals));
        let point = |tick: oracle::Tick| Point {
            scaled: scaled(&tick.value),
            value: tick.value,
            timestamp_unix: tick.timestamp.seconds(),
            timestamp_raw: tick.timestamp,
            block_number: tick.block_number,
        };
        let candle = |oracle::Candle { timestamp, open, high, low, close, sum, count }| Candle {
            open_scaled: scaled(&open),
            high_scaled: scaled(&high),
            low_scaled: scaled(&low),
            close_scaled: scaled(&close),
            open,
            high,
            low,
            close,
            sum,
            count,
            timestamp_unix: timestamp.seconds(),
            timestamp_raw: timestamp,
        };
        Self {
            series,
            interval,
            decimals,
            freshness: Freshness::new(cx, Subgraph::Oracles, head, Some(rows.indexed)),
            latest_rates: rows.latest_rates,
            points: is_ticks.then(|| rows.ticks.rows.into_iter().map(point).collect()),
            candles: (!is_ticks).then(|| rows.candles.rows.into_iter().map(candle).collect()),
            next_cursor: if is_ticks { rows.ticks.next } else { rows.candles.next }.map(|cursor| cursor.to_string()),
            note: match is_ticks {
                true => "Newest first. Ticks can share a timestamp.",
                false => {
                    "Newest first, dated by their start. The newest may be unfinished; a period without ticks has none."
                }
            },
        }
    }
}

impl Report for History {
    fn summary(&self) -> String {
        let (count, noun, newest) = match (&self.points, &self.candles) {
            (Some(points), _) => (points.len(), "tick", points.first().map(|point| &point.value)),
            (_, candles) => {
                let candles = candles.as_deref().unwrap_or_default();
                (candles.len(), "candle", candles.first().map(|candle| &candle.close))
            }
        };
        let Some(newest) = newest else { return format!("The oracles subgraph has no {noun} that matches.") };
        let decimals = self.decimals.unwrap_or(EXA);
        let value = decimal::format(newest, decimals);
        let dollars = newest.parse().map_or_else(|| format!("${value}"), |answer| feed_dollars(answer, decimals));
        let value = match self.series {
            Series::HashpriceUsd => format!("{dollars} per PH/s-day"),
            Series::HashpriceBtc => format!("{value} BTC per PH/s-day"),
            Series::BtcUsd => format!("{dollars} per BTC"),
            Series::NetworkHashrate1d | Series::NetworkHashrate7d => format!("{value} EH/s"),
        };
        format!("{}, ending at {value}{}.", counted(count, noun), more(self.next_cursor.as_ref()))
    }
}
