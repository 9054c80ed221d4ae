//! How much hashprice has moved lately, from the oracle's daily candles.

use hashpower_core::hedge::Ratio;
use hashpower_core::{DAY, Oracle, Overflow, Price, Timestamp, Wide};
use schemars::JsonSchema;
use serde::Serialize;

use super::percent::Percent;
use crate::Context;
use crate::read::subgraphs::oracle::{Candle, Interval, OracleQuery};
use crate::read::subgraphs::{Integer, Window};
use crate::tools::freshness::gap;
use crate::wording::counted;

const MONTH_DAYS: u64 = 30;
/// A month of daily moves takes one close more.
const CLOSES: u64 = MONTH_DAYS + 1;
const FEWEST_MOVES: usize = 7;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Volatility {
    /// The daily moves measured, of the last 30.
    pub(super) days: usize,
    /// The root mean square of the moves from one UTC close to the next.
    daily_percent: Percent,
    /// The same over 30 days, if days are independent.
    pub(super) monthly_percent: Percent,
    /// The lowest and highest close.
    pub(super) low: Price,
    pub(super) high: Price,
}

struct Close {
    day: Timestamp,
    price: Price,
}

impl Volatility {
    pub(super) fn query() -> OracleQuery {
        OracleQuery { candles: Some((Interval::Day, Window::newest(CLOSES as usize))), ..OracleQuery::default() }
    }

    /// `None`, with a warning, unless the last month has a week of moves.
    pub(super) fn measure(cx: &Context, newest_first: &[Candle], now: Timestamp) -> Option<Self> {
        let recent = newest_first.iter().filter(|candle| now.seconds_since(candle.timestamp.seconds()) / DAY <= CLOSES);
        let close = |candle: &Candle| Some(Close { day: candle.timestamp.seconds(), price: price(&candle.close)? });
        let closes: Option<Vec<Close>> = recent.map(close).collect();
        let cause = match closes.as_deref().map(Self::of_closes) {
            Some(Ok(Some(volatility))) => return Some(volatility),
            Some(Ok(None)) => format!(
                "The oracle's history has under {} of the last month, too few to measure volatility.",
                counted(FEWEST_MOVES, "day")
            ),
            Some(Err(Overflow)) | None => gap("The oracle's history holds a candle that makes no sense."),
        };
        cx.warn(cause);
        None
    }

    fn of_closes(newest_first: &[Close]) -> Result<Option<Self>, Overflow> {
        // A day without ticks has no candle, and a move across it is not one day's.
        let pairs = newest_first.iter().zip(newest_first.iter().skip(1));
        let adjacent = pairs.filter(|(later, earlier)| later.day.seconds_since(earlier.day) == DAY);
        let moves: Vec<Ratio> =
            adjacent.map(|(later, earlier)| Ratio::change(earlier.price, later.price)).collect::<Result<_, _>>()?;
        if moves.len() < FEWEST_MOVES {
            return Ok(None);
        }
        let variance = moves.iter().map(|change| Wide::of(*change) * *change).sum::<Wide>() / moves.len() as u64;
        let prices = || newest_first.iter().map(|close| close.price);
        Ok(Some(Self {
            days: moves.len(),
            daily_percent: Percent(variance.sqrt_ceil().get()?),
            monthly_percent: Percent((variance * MONTH_DAYS).sqrt_ceil().get()?),
            low: prices().min().unwrap_or_default(),
            high: prices().max().unwrap_or_default(),
        }))
    }
}

/// A candle's value, as the index that it gave.
fn price(answer: &Integer) -> Option<Price> {
    Oracle { answer: answer.parse()?, ..Oracle::default() }.last_index().ok()
}
