//! The oracles subgraph: ticks and candles of hashprice and its inputs.

use hashpower_core::{DAY, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::query::{Entity, Filter, Query, Sort, selected, unreadable};
use super::{Cursor, Indexed, Integer, Page, Window};
use crate::upstream::Sharing;
use crate::{Context, Subgraph, ToolResult, UpstreamFailure};

const MICROSECONDS: u64 = 1_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Series {
    #[default]
    HashpriceUsd,
    HashpriceBtc,
    BtcUsd,
    NetworkHashrate1d,
    NetworkHashrate7d,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Interval {
    Tick,
    #[default]
    Hour,
    Day,
}

impl Series {
    /// Fixed by the feeds. The subgraph's own record of them is no longer written, and hashrate has none.
    pub fn decimals(self) -> Option<u8> {
        match self {
            Self::HashpriceUsd | Self::BtcUsd => Some(8),
            Self::HashpriceBtc => Some(16),
            Self::NetworkHashrate1d | Self::NetworkHashrate7d => None,
        }
    }

    /// Its ticks and its candles.
    fn entities(self) -> (Entity, Entity) {
        match self {
            Self::HashpriceUsd => {
                (Entity("HashpriceUsd", "hashpriceUsds"), Entity("HashpriceUsdCandle", "hashpriceUsdCandles"))
            }
            Self::HashpriceBtc => {
                (Entity("HashpriceBtc", "hashpriceBtcs"), Entity("HashpriceBtcCandle", "hashpriceBtcCandles"))
            }
            Self::BtcUsd => (Entity("BtcUsd", "btcUsds"), Entity("BtcUsdCandle", "btcUsdCandles")),
            Self::NetworkHashrate1d => (
                Entity("NetworkHashrate1d", "networkHashrate1Ds"),
                Entity("NetworkHashrate1dCandle", "networkHashrate1DCandles"),
            ),
            Self::NetworkHashrate7d => (
                Entity("NetworkHashrate7d", "networkHashrate7Ds"),
                Entity("NetworkHashrate7dCandle", "networkHashrate7DCandles"),
            ),
        }
    }
}

impl Interval {
    fn candle_seconds(self) -> u64 {
        if self == Self::Day { DAY } else { 3_600 }
    }

    /// The same candles, with bounds between periods. graph-node builds the running candle from the ticks that pass
    /// the filter, so a bound inside it would give a part of it as the whole.
    fn whole_periods(self, window: &Window) -> Window {
        let period = self.candle_seconds();
        Window {
            since: window.since.map(|since| Timestamp::new(since.get().div_ceil(period).saturating_mul(period))),
            until: window.until.map(|until| Timestamp::new((until.get() / period * period).saturating_add(period - 1))),
            ..window.clone()
        }
    }

    pub fn cursor(self, text: &str) -> Option<Cursor> {
        Cursor::parse(text, |id| if self == Self::Tick { id.parse::<i64>().is_ok() } else { id.is_empty() })
    }
}

/// The subgraph's `Timestamp`, which counts microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RawTime(Timestamp);

impl RawTime {
    /// Values too small to be microseconds are seconds, which early mappings stored.
    pub fn seconds(self) -> Timestamp {
        if self.0.get() > 10_000_000_000 { Timestamp::new(self.0.get() / MICROSECONDS) } else { self.0 }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tick {
    id: Integer,
    #[serde(rename = "price", alias = "hashrateHpS")]
    pub value: Integer,
    pub timestamp: RawTime,
    pub block_number: Integer,
}

/// `sum / count` is a mean over ticks, not over time. A period without ticks has no candle.
#[derive(Clone, Debug)]
pub struct Candle {
    /// The start of the UTC hour or day.
    pub timestamp: RawTime,
    pub open: Integer,
    pub high: Integer,
    pub low: Integer,
    pub close: Integer,
    pub sum: Integer,
    pub count: Integer,
}

/// graph-node gives a row of nulls for an unfinished period that has no ticks yet.
#[derive(Deserialize)]
struct CandleRow {
    timestamp: Option<RawTime>,
    open: Option<Integer>,
    high: Option<Integer>,
    low: Option<Integer>,
    close: Option<Integer>,
    sum: Option<Integer>,
    count: Option<Integer>,
}

impl CandleRow {
    fn whole(self) -> Option<Candle> {
        let Self { timestamp, open, high, low, close, sum, count } = self;
        Some(Candle {
            timestamp: timestamp?,
            open: open?,
            high: high?,
            low: low?,
            close: close?,
            sum: sum?,
            count: count?,
        })
    }
}

/// Times here are in seconds.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LatestRates {
    hashprice_btc_price: Option<Integer>,
    hashprice_btc_updated_at: Option<Integer>,
    btc_usd_price: Option<Integer>,
    btc_usd_updated_at: Option<Integer>,
    network_hashrate1d_hp_s: Option<Integer>,
    network_hashrate7d_hp_s: Option<Integer>,
}

/// What to read of one series, in one request. The default reads only how far the subgraph has got.
#[derive(Clone, Debug, Default)]
pub struct OracleQuery {
    pub series: Series,
    pub ticks: Option<Window>,
    pub candles: Option<(Interval, Window)>,
    /// Whether the candles include the period still running.
    pub unfinished: bool,
    pub latest_rates: bool,
}

/// Lists that were not asked for are empty.
#[derive(Clone, Debug)]
pub struct OracleRows {
    pub indexed: Indexed,
    pub ticks: Page<Tick>,
    pub candles: Page<Candle>,
    pub latest_rates: Option<LatestRates>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Data {
    #[serde(rename = "_meta")]
    indexed: Indexed,
    ticks: Option<Vec<Tick>>,
    candles: Option<Vec<Option<CandleRow>>>,
    latest_rates: Option<LatestRates>,
}

impl OracleQuery {
    pub async fn send(&self, cx: &Context) -> ToolResult<OracleRows> {
        // Asking for the running period where no tick matches fails the request, so leave it out of any other stretch.
        let reaches = |now: u64| {
            self.unfinished
                && self.candles.as_ref().is_some_and(|(interval, window)| {
                    let Window { since, until, after, .. } = interval.whole_periods(window);
                    after.is_none()
                        && since.is_none_or(|since| since.get() <= now)
                        && until.is_none_or(|until| now <= until.get())
                })
        };
        let mut unfinished = reaches(cx.now());
        let mut data = self.ask(cx, unfinished).await?;
        // It is the subgraph's clock that counts, and that can be behind this host's.
        if !unfinished && data.indexed.time.is_some_and(|time| reaches(time.get())) {
            unfinished = true;
            data = self.ask(cx, unfinished).await?;
        }

        let rows = selected(Subgraph::Oracles, self.candles.is_some(), data.candles)?;
        let count = rows.len();
        let candles: Vec<Candle> = rows.into_iter().filter_map(|row| row?.whole()).collect();
        if count - candles.len() > usize::from(unfinished) {
            return Err(unreadable(Subgraph::Oracles));
        }
        let ticks = selected(Subgraph::Oracles, self.ticks.is_some(), data.ticks)?;
        let cursor = |time: RawTime, id| Cursor { timestamp: time.0.get(), id };
        let candle_window = self.candles.clone().map(|(_, window)| window).unwrap_or_default();
        Ok(OracleRows {
            indexed: data.indexed,
            ticks: self
                .ticks
                .clone()
                .unwrap_or_default()
                .page(ticks, |tick| cursor(tick.timestamp, tick.id.to_string())),
            candles: candle_window.page(candles, |candle| cursor(candle.timestamp, String::new())),
            latest_rates: data.latest_rates,
        })
    }

    async fn ask(&self, cx: &Context, unfinished: bool) -> ToolResult<Data> {
        let ask = |unfinished| self.query(unfinished).send::<Data>(cx, Subgraph::Oracles, Sharing::Shared);
        match ask(unfinished).await {
            Err(error) if unfinished && error.upstream() == Some(&UpstreamFailure::SchemaMismatch) => {
                let data = ask(false).await?;
                cx.warn("The subgraph has no candle yet for the period now running.");
                Ok(data)
            }
            answer => answer,
        }
    }

    fn query(&self, unfinished: bool) -> Query {
        let mut query = Query::default();
        let (ticks, Entity(candle, candles)) = self.series.entities();
        if let Some(window) = &self.ticks {
            let value = if self.series.decimals().is_some() { "price" } else { "hashrateHpS" };
            let filter = window.narrow(Filter::default(), MICROSECONDS);
            query.list(
                "ticks",
                ticks,
                Sort::NEWEST,
                window.first + 1,
                filter,
                &format!("id {value} timestamp blockNumber"),
            );
        }
        if let Some((interval, window)) = &self.candles {
            query.filter("candles", candle, interval.whole_periods(window).narrow(Filter::default(), MICROSECONDS));
            let interval = if *interval == Interval::Day { "day" } else { "hour" };
            // One row more tells whether there is another page, and a second makes up for a row of nulls.
            let first = window.first + 2;
            let order = Sort::NEWEST;
            let current = if unfinished { ", current: include" } else { "" };
            query.select(format_args!(
                "candles: {candles}(interval: \"{interval}\"{current}, first: {first}, {order}, where: $candles) \
                 {{ timestamp open high low close sum count }}"
            ));
        }
        if self.latest_rates {
            query.select(format_args!(
                "latestRates(id: 0) {{ hashpriceBtcPrice hashpriceBtcUpdatedAt btcUsdPrice btcUsdUpdatedAt \
                 networkHashrate1dHpS networkHashrate7dHpS }}"
            ));
        }
        query
    }
}

/// The dollar hashprice over the last `days` finished UTC days, newest first, with 8 decimals.
pub async fn daily_hashprice(cx: &Context, days: usize) -> ToolResult<Vec<Candle>> {
    let query = OracleQuery { candles: Some((Interval::Day, Window::newest(days))), ..OracleQuery::default() };
    Ok(query.send(cx).await?.candles.rows)
}
