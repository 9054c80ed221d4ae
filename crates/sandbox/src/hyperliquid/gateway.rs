//! The API server in front of the venue: its limit on weight, its count of requests, and how it can fail.

use std::collections::VecDeque;

use axum::http::StatusCode;
use hashpower_core::Overflow;
use hashpower_hyperliquid::{CoinPrice, Millis, WEIGHT_PER_MINUTE};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::exchange::Signed;
use super::info::Question;
use super::venue::Venue;
use crate::{Error, Traffic};

const MINUTE_MS: u64 = 60_000;
const MOST_LATE_REQUESTS: u32 = 1_000;

/// How the sandbox's Hyperliquid misbehaves. The default is healthy. The counts run down as requests to `/exchange` come.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::Args)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct HyperliquidFaults {
    /// Answer everything with a 502
    #[arg(long)]
    pub down: bool,
    /// Answer the next N actions with a 502, and do nothing
    #[arg(long, value_name = "N", default_value_t)]
    pub drop_requests: u32,
    /// Do the next N actions, and then cut the connection
    #[arg(long, value_name = "N", default_value_t)]
    pub drop_replies: u32,
    /// Answer the next N actions with a 504, and deliver them later
    #[arg(long, value_name = "N", default_value_t, requires = "delay_seconds")]
    pub late_requests: u32,
    /// How much later, by the sandbox's clock
    #[arg(long, value_name = "SECONDS", default_value_t)]
    pub delay_seconds: u32,
    /// Answer every read as of now, while actions go on
    #[arg(long)]
    pub freeze: bool,
    /// Serve this much weight a minute [default: 1200, or no limit while the clock is frozen]
    #[arg(long, value_name = "WEIGHT")]
    pub weight_limit: Option<u32>,
    /// Quote this share of the usual sizes, where 0 empties the book
    #[arg(long, value_name = "PERCENT")]
    pub depth_percent: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Route {
    Info,
    Exchange,
}

#[derive(Debug)]
pub(crate) enum Reply {
    Json(Value),
    Failure(StatusCode, &'static str),
    /// The connection closes with no answer.
    Cut,
}

const MALFORMED: Reply =
    Reply::Failure(StatusCode::UNPROCESSABLE_ENTITY, "Failed to deserialize the JSON body into the target type");
const OVER_WEIGHT: Reply = Reply::Failure(StatusCode::TOO_MANY_REQUESTS, "null");
const BAD_GATEWAY: Reply = Reply::Failure(StatusCode::BAD_GATEWAY, "<html><h1>502 Bad Gateway</h1></html>");
const TIMED_OUT: Reply = Reply::Failure(StatusCode::GATEWAY_TIMEOUT, "<html><h1>504 Gateway Time-out</h1></html>");

#[derive(Debug, Default)]
pub(crate) struct Gateway {
    pub venue: Venue,
    pub traffic: Traffic,
    /// Whether time passes by itself. If not, a minute's weight would never come back.
    pub clock_runs: bool,
    faults: HyperliquidFaults,
    /// What reads are answered from, while they are frozen.
    stale: Option<Box<Venue>>,
    /// Actions on their way, each with when it arrives, soonest first.
    late: Vec<(Millis, Signed)>,
    /// The last minute's requests.
    weights: VecDeque<(Millis, u32)>,
}

impl Gateway {
    pub(crate) fn set_faults(&mut self, faults: HyperliquidFaults) -> Result<(), Error> {
        if faults.late_requests > MOST_LATE_REQUESTS || faults.depth_percent > Some(100) {
            return Err(Error::refused(format!(
                "at most {MOST_LATE_REQUESTS} requests can be late, and depth is 0 to 100%"
            )));
        }
        self.faults = faults;
        self.venue.maker.depth_percent = faults.depth_percent.unwrap_or(100);
        self.venue.tend()?;
        self.stale = faults.freeze.then(|| self.venue.clone().into());
        Ok(())
    }

    /// [`Venue::observe`], with the late requests arriving on the way.
    pub(crate) fn observe(&mut self, time: Millis, oracle: CoinPrice) -> Result<(), Overflow> {
        let arrived = self.late.partition_point(|(arrival, _)| *arrival <= time);
        for (arrival, request) in Vec::from_iter(self.late.drain(..arrived)) {
            self.venue.observe(arrival, self.venue.mark())?;
            self.venue.exchange(&request);
        }
        self.venue.observe(time, oracle)
    }

    pub(crate) fn answer(&mut self, route: Route, body: &[u8]) -> Reply {
        self.traffic.requests += 1;
        self.traffic.calls += 1;
        let reply = match route {
            _ if self.faults.down => BAD_GATEWAY,
            Route::Info => self.read(body),
            Route::Exchange => self.act(body),
        };
        self.traffic.refused += u64::from(matches!(reply, Reply::Failure(..)));
        reply
    }

    /// Answers a request to `/info` with no fault, limit or count.
    pub(crate) fn inspect(&self, body: &str) -> Result<Value, Error> {
        let question = serde_json::from_str(body).map_err(|error| Error::refused(error.to_string()))?;
        Ok(self.venue.info(&question)?)
    }

    fn read(&mut self, body: &[u8]) -> Reply {
        let body: Value = serde_json::from_slice(body).unwrap_or_default();
        let kind = body.get("type").and_then(Value::as_str);
        let Some((kind, question)) = kind.zip(Question::deserialize(&body).ok()) else { return MALFORMED };
        if !self.admit(kind, question.weight()) {
            return OVER_WEIGHT;
        }
        let Ok(answer) = self.stale.as_deref().unwrap_or(&self.venue).info(&question) else {
            return Reply::Failure(StatusCode::INTERNAL_SERVER_ERROR, "null");
        };
        self.charge(question.weight_of(&answer));
        Reply::Json(answer)
    }

    fn act(&mut self, body: &[u8]) -> Reply {
        let Some(request) = Signed::parse(body) else { return MALFORMED };
        if !self.admit(request.kind(), request.weight()) {
            return OVER_WEIGHT;
        }
        if count_down(&mut self.faults.drop_requests) {
            return BAD_GATEWAY;
        }
        if count_down(&mut self.faults.late_requests) {
            self.late.push((self.venue.now.plus(u64::from(self.faults.delay_seconds) * 1_000), request));
            self.late.sort_by_key(|(arrival, _)| *arrival);
            return TIMED_OUT;
        }
        let answer = self.venue.exchange(&request);
        if count_down(&mut self.faults.drop_replies) { Reply::Cut } else { Reply::Json(answer) }
    }

    /// Counts a request of this kind, and says whether it fits the minute's weight.
    fn admit(&mut self, kind: &str, weight: u32) -> bool {
        *self.traffic.methods.entry(kind.to_owned()).or_default() += 1;
        let now = self.venue.now;
        self.weights.retain(|(time, _)| time.plus(MINUTE_MS) > now);
        let spent = self.weights.iter().fold(weight, |sum, (_, weight)| sum.saturating_add(*weight));
        let fits = self.limit().is_none_or(|limit| spent <= limit);
        if fits {
            self.charge(weight);
        }
        fits
    }

    fn charge(&mut self, weight: u32) {
        if weight > 0 && self.limit().is_some() {
            self.weights.push_back((self.venue.now, weight));
        }
    }

    fn limit(&self) -> Option<u32> {
        self.faults.weight_limit.or(self.clock_runs.then_some(WEIGHT_PER_MINUTE))
    }
}

/// Takes one off, and says whether there was one.
fn count_down(count: &mut u32) -> bool {
    std::mem::replace(count, count.saturating_sub(1)) > 0
}
