//! The part of a snapshot that a trader reads first. Whatever could not be read is null, and a warning says why.

use hashpower_core::{DAY, Expiry, Price, Quantity, Timestamp, Venue, decimal};
use schemars::JsonSchema;
use serde::Serialize;

use super::{CurvePoint, Full};
use crate::read::Head;
use crate::read::subgraphs::Integer;
use crate::read::subgraphs::oracle::Series;
use crate::tools::market::funding::Rate;
use crate::tools::market::history::Candle;
use crate::tools::market::orderbook::{self, Orderbook, quantity_units};
use crate::tools::market::stats::Stats;
use crate::tools::market::trades::Trades;

const LEVELS: usize = 3;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Brief {
    chain_head: Integer,
    index: Option<Index>,
    perpetual: Option<Top>,
    funding: Option<Rate>,
    nearest_future: Option<Top>,
    curve: Option<Vec<CurvePoint>>,
    note: &'static str,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Index {
    answer: Integer,
    scaled: String,
    age_seconds: u64,
    /// Over the hourly candles of the last day, in dollars.
    day: Option<Range>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Range {
    open: String,
    high: String,
    low: String,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Top {
    #[serde(skip_serializing_if = "Option::is_none")]
    expiration_at: Option<Expiry>,
    best_bid: Option<Price>,
    best_ask: Option<Price>,
    spread: Option<Price>,
    mid: Option<Price>,
    market_price: Option<Price>,
    bids: Vec<Level>,
    asks: Vec<Level>,
    quantity_units: &'static str,
    last_trade: Option<LastTrade>,
    taker_fee_bps: Option<i16>,
    maker_fee_bps: Option<i16>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Level {
    price: Price,
    quantity: Quantity,
}

#[derive(Debug, Serialize, JsonSchema)]
struct LastTrade {
    price: Price,
    timestamp: Timestamp,
}

impl Brief {
    pub(super) fn new(Full { hashprice, perps, futures, oracle_hourly, .. }: Full, head: Head) -> Self {
        let candles = oracle_hourly.value.and_then(|history| history.candles).unwrap_or_default();
        Self {
            chain_head: Integer::of(head.number),
            index: hashprice.value.map(|it| Index {
                answer: it.answer,
                scaled: it.scaled,
                age_seconds: it.age_seconds,
                day: Range::of_last_day(&candles, head.time),
            }),
            perpetual: perps
                .book
                .value
                .map(|book| Top::new(Venue::Perps, &book, perps.stats.value, perps.trades.value)),
            funding: perps.funding.value.and_then(|funding| funding.current_rate),
            nearest_future: futures
                .book
                .value
                .flatten()
                .map(|book| Top::new(Venue::Futures, &book, futures.stats.value, futures.trades.value)),
            curve: futures.curve.value,
            note: "Prices are USDC with 6 decimals per contract of 1 PH/s-day. Funding is positive when longs pay.",
        }
    }
}

impl Range {
    fn of_last_day(newest_first: &[Candle], now: Timestamp) -> Option<Self> {
        let day = || newest_first.iter().filter(|candle| now.seconds_since(candle.timestamp_unix) < DAY);
        let dollars = |value: Option<i128>| Some(decimal::format(value?, Series::HashpriceUsd.decimals()?));
        Some(Self {
            open: dollars(day().next_back()?.open.parse())?,
            high: dollars(day().filter_map(|candle| candle.high.parse()).max())?,
            low: dollars(day().filter_map(|candle| candle.low.parse()).min())?,
        })
    }
}

impl Top {
    fn new(venue: Venue, book: &Orderbook, stats: Option<Stats>, trades: Option<Trades>) -> Self {
        let stats = stats.as_ref().and_then(|stats| stats.of(venue));
        let best = |levels: &[orderbook::Level]| {
            levels.iter().take(LEVELS).map(|level| Level { price: level.price, quantity: level.quantity }).collect()
        };
        let last = trades.iter().flat_map(|tape| &tape.trades).find(|trade| trade.is_on_book());
        Self {
            expiration_at: book.expiration_at,
            best_bid: book.best_bid,
            best_ask: book.best_ask,
            spread: book.spread,
            mid: book.mid,
            market_price: stats.and_then(|stats| stats.market_price),
            bids: best(&book.bids),
            asks: best(&book.asks),
            quantity_units: quantity_units(venue),
            last_trade: last.map(|trade| LastTrade { price: trade.price, timestamp: trade.timestamp }),
            taker_fee_bps: stats.map(|stats| stats.taker_fee_bps),
            maker_fee_bps: stats.map(|stats| stats.maker_fee_bps),
        }
    }
}
