//! `get_market_snapshot`: the other market tools' answers, from one Multicall and one query to each subgraph.

mod brief;
mod reader;

use std::collections::BTreeMap;

use futures_util::future::{join, join3};
use hashpower_core::{Expiry, Market, Price, Timestamp, Venue};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::brief::Brief;
use self::reader::{Scan, SnapshotReader};
use super::expirations::Expirations;
use super::funding::Funding;
use super::hashprice::Hashprice;
use super::history::History;
use super::orderbook::{MaxLevels, Orderbook, SPARE_ROWS};
use super::stats::Stats;
use super::status::Trading;
use super::trades::Trades;
use crate::args::{Count, ExpiryArg, zero_as_absent};
use crate::read::subgraphs::Window;
use crate::read::subgraphs::oracle::{Interval, OracleQuery, Series};
use crate::read::subgraphs::venue::{Tape, VenueQuery, VenueRows, coming_books};
use crate::read::{Batch, Confirmed, Head, PricesSlot, Reader, Reply, confirm};
use crate::tools::freshness::gap;
use crate::tools::{Fields, Report, Tool};
use crate::upstream::Sharing;
use crate::{Context, ToolResult, views};

const FUNDING_UPDATES: usize = 5;
const HOURS: usize = 24;
/// The nearest unsettled date may just have expired.
const CANDIDATE_DATES: usize = 3;
/// A year of dates.
const EXPIRATIONS: usize = 12;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct SnapshotArgs {
    #[serde(default, deserialize_with = "zero_as_absent")]
    max_levels: MaxLevels,
    #[serde(default, deserialize_with = "zero_as_absent")]
    trades: Count<1, 100, 20>,
    /// More: The futures book and tape. Default: the nearest expiry.
    #[serde(default, deserialize_with = "zero_as_absent")]
    expiration_at: Option<ExpiryArg>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Snapshot {
    /// The server's clock.
    scanned_at: Timestamp,
    block_time: Timestamp,
    trading: Trading,
    #[serde(flatten)]
    body: Body,
    #[serde(skip)]
    summary: String,
    #[serde(skip)]
    head: Head,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "detail", rename_all = "lowercase")]
enum Body {
    Full(Box<Full>),
    Brief(Box<Brief>),
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Full {
    note: &'static str,
    hashprice: Section<Hashprice>,
    perps: Perps,
    futures: Futures,
    oracle_hourly: Section<History>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Perps {
    book: Section<Orderbook>,
    stats: Section<Stats>,
    trades: Section<Trades>,
    funding: Section<Funding>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Futures {
    expirations: Section<Expirations>,
    nearest_expiration_at: Option<Expiry>,
    curve: Section<Vec<CurvePoint>>,
    /// Null when nothing is tradable.
    book: Section<Option<Orderbook>>,
    stats: Section<Stats>,
    trades: Section<Trades>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Section<T> {
    ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CurvePoint {
    expiration_at: Expiry,
    best_bid: Option<Price>,
    best_ask: Option<Price>,
    mid: Option<Price>,
    /// Of the mid over the index.
    premium_bps: Option<i64>,
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "get_market_snapshot",
        "Market snapshot",
        "Start here: hashprice, books, forward curve, trades and funding. More: It also gives fees and hourly \
         candles.",
        get_market_snapshot,
    )
    .view(views::MARKET)
}

async fn get_market_snapshot(cx: &Context, args: SnapshotArgs) -> ToolResult<Snapshot> {
    let depth = args.max_levels.get();
    let tape = Tape { window: Window::newest(args.trades.get()), ..Tape::default() };
    let perps_query = VenueQuery {
        tape: Some(tape.clone()),
        totals: true,
        funding: Some(Window::newest(FUNDING_UPDATES)),
        ..Orderbook::query(Market::Perps, depth)
    };
    let oracle_query = OracleQuery {
        series: Series::HashpriceUsd,
        ticks: Some(Window::newest(1)),
        candles: Some((Interval::Hour, Window::newest(HOURS))),
        unfinished: true,
        latest_rates: true,
    };
    let reader = SnapshotReader::new(cx, depth, args.expiration_at.map(|expiry| expiry.0));
    let (scan, perps, oracle) =
        join3(scan(cx, reader, depth, &tape), perps_query.send(cx, Venue::Perps), oracle_query.send(cx)).await;
    let (Confirmed { value: scan, reply }, futures) = scan?;

    let Scan { ref conditions, ref listed, expiry, ref views, .. } = scan;
    let head = reply.head;
    conditions.warn(cx);
    if let Some(expiry) = expiry {
        listed.warn_unless_tradable(cx, Market::Futures(expiry), head.time);
    }
    let book = |book, rows| Orderbook::new(cx, head, &book, depth, rows).map(Orderbook::trimmed);
    let futures_book = scan.futures.and_then(|depth| depth.map(|depth| book(depth, &futures)).transpose());
    let perps_book = scan.perps.and_then(|depth| book(depth, &perps));
    let futures_tape = Tape { expiry, ..tape.clone() };
    let mut gaps = Gaps::default();
    let full = Full {
        note: "Prices are USDC with 6 decimals per contract of 1 PH/s-day. All chain figures are from one block.",
        hashprice: gaps.section("hashprice", Hashprice::new(cx, conditions, Some(&oracle))),
        perps: Perps {
            book: gaps.section("perpsBook", perps_book),
            stats: gaps.section("perpsStats", Stats::new(cx, &reply, [(views.perps_stats, &perps)])),
            funding: gaps.section("funding", Funding::new(cx, views.funding, &reply, &perps)),
            trades: gaps
                .section("perpsTrades", perps.map(|rows| Trades::new(cx, Venue::Perps, &tape, Some(head), rows))),
        },
        futures: Futures {
            expirations: gaps.section("expirations", Ok(Expirations::new(cx, head, listed, &futures))),
            nearest_expiration_at: expiry,
            curve: gaps.section("curve", curve(&views.curve, &reply, conditions.index())),
            book: gaps.section("futuresBook", futures_book),
            stats: gaps.section("futuresStats", Stats::new(cx, &reply, [(views.futures_stats, &futures)])),
            trades: gaps.section(
                "futuresTrades",
                futures.map(|rows| Trades::new(cx, Venue::Futures, &futures_tape, Some(head), rows)),
            ),
        },
        oracle_hourly: gaps.section(
            "oracle",
            oracle.map(|rows| History::new(cx, Series::HashpriceUsd, Interval::Hour, Some(head), rows)),
        ),
    };
    gaps.warn(cx);
    Ok(Snapshot {
        scanned_at: Timestamp::new(cx.now()),
        block_time: head.time,
        trading: Trading::under(conditions),
        summary: full.summary(),
        body: Body::Full(Box::new(full)),
        head,
    })
}

/// Reads the chain, and the futures subgraph for the date that the chain says is nearest.
async fn scan(
    cx: &Context,
    mut reader: SnapshotReader,
    depth: usize,
    tape: &Tape,
) -> ToolResult<(Confirmed<Scan>, ToolResult<VenueRows>)> {
    if reader.expiry().is_none() {
        // Sizes need prices, and prices need the date. The subgraph's prices save one of those three rounds.
        let mut batch = Batch::default();
        let slots = reader.plan(cx, &mut batch);
        let (reply, books) =
            join(batch.send(cx, None, Sharing::Shared), coming_books(cx, CANDIDATE_DATES, depth + SPARE_ROWS)).await;
        reader.read(cx, slots, &reply?)?;
        match books {
            // Asking again would double the wait for one that has stalled, or add to its throttle.
            Err(outage) if outage.retryable => return Ok((confirm(cx, Sharing::Shared, reader).await?, Err(outage))),
            books => reader.suggest(&books.unwrap_or_default()),
        }
    }
    let ask = |expiry: Option<Expiry>| async move {
        let book = expiry.map(|expiry| Orderbook::query(Market::Futures(expiry), depth)).unwrap_or_default();
        let tape = Some(Tape { expiry, ..tape.clone() });
        VenueQuery { tape, totals: true, expirations: Some(EXPIRATIONS), ..book }.send(cx, Venue::Futures).await
    };
    let guessed = reader.expiry();
    let (chain, rows) = join(confirm(cx, Sharing::Shared, reader), ask(guessed)).await;
    let chain = chain?;
    let rows = if chain.value.expiry == guessed { rows } else { ask(chain.value.expiry).await };
    Ok((chain, rows))
}

fn curve(slots: &[(Expiry, PricesSlot)], reply: &Reply, index: Option<Price>) -> ToolResult<Vec<CurvePoint>> {
    let point = |&(expiration_at, slot): &(Expiry, PricesSlot)| {
        let quote = slot.quote(reply)?;
        let premium_bps = quote.mid().zip(index).and_then(|(mid, index)| mid.bps_above(index).ok());
        Ok(CurvePoint { expiration_at, best_bid: quote.bid, best_ask: quote.ask, mid: quote.mid(), premium_bps })
    };
    slots.iter().map(point).collect()
}

/// The labels of the sections that failed, by cause.
#[derive(Default)]
struct Gaps(BTreeMap<String, Vec<&'static str>>);

impl Gaps {
    fn section<T>(&mut self, label: &'static str, outcome: ToolResult<T>) -> Section<T> {
        let error = outcome.as_ref().err().map(|error| {
            self.0.entry(error.cause.clone()).or_default().push(label);
            format!("{label}: {error}")
        });
        Section { ok: error.is_none(), value: outcome.ok(), error }
    }

    /// One warning for each cause, in place of the one that the sections which survived it gave.
    fn warn(self, cx: &Context) {
        let repeated: Vec<String> = self.0.keys().map(|cause| gap(cause)).collect();
        for warning in cx.take_warnings().into_iter().filter(|warning| !repeated.contains(warning)) {
            cx.warn(warning);
        }
        for (cause, labels) in self.0 {
            cx.warn(format!("{} Sections left unavailable: {}.", gap(&cause), labels.join(", ")));
        }
    }
}

impl Full {
    fn summary(&self) -> String {
        let index = self
            .hashprice
            .value
            .as_ref()
            .map_or("unavailable".to_owned(), |it| format!("{} per PH/s-day", it.in_words));
        let quoted = |book: Option<&Orderbook>| book.map_or("unavailable".to_owned(), Orderbook::quoted);
        let futures = match self.futures.nearest_expiration_at {
            Some(expiry) => {
                format!(
                    "{}: {}",
                    Market::Futures(expiry),
                    quoted(self.futures.book.value.as_ref().and_then(Option::as_ref))
                )
            }
            None => "no future is tradable".to_owned(),
        };
        let rate = self.perps.funding.value.as_ref().and_then(|funding| funding.current_rate.as_ref());
        let funding = rate.map(|rate| format!(", funding {}% a day", rate.percent_per_day)).unwrap_or_default();
        format!("Hashprice is {index}; perps: {}{funding}; {futures}.", quoted(self.perps.book.value.as_ref()))
    }
}

impl Report for Snapshot {
    // Its brief form has keys of its own, all of which stay.
    const BRIEF: Option<fn(&mut Fields)> = Some(|_| {});

    fn summary(&self) -> String {
        self.summary.clone()
    }

    fn abridged(self) -> Self {
        let Body::Full(full) = self.body else { return self };
        Self { body: Body::Brief(Box::new(Brief::new(*full, self.head))), ..self }
    }
}
