//! The gap between a month's average and one settlement reading, from the oracle's daily candles.

use hashpower_core::Price;
use hashpower_core::hedge::{BasisRisk, DailyPrice, Gap};
use schemars::JsonSchema;
use serde::Serialize;

use crate::Context;
use crate::read::subgraphs::oracle::{Candle, daily_hashprice};
use crate::wording::counted;

/// Six separate months. Each further day is parsed on every call.
const HISTORY_DAYS: usize = 180;
/// Candles have 8 decimals and prices have 6.
const CANDLE_UNITS_PER_PRICE_UNIT: u128 = 100;
const RISK: &str = "You earn a month's average hashprice, but a future settles on one oracle reading.";

#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BasisReport {
    summary: String,
    /// Null if the history could not be read.
    history_days: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    measured: Option<Measured>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Measured {
    window_days: u64,
    overlapping_windows: usize,
    reading_mid_window: GapRow,
    reading_at_window_end: GapRow,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GapRow {
    mean_gap_percent: String,
    worst_gap_percent: String,
}

impl From<Gap> for GapRow {
    fn from(gap: Gap) -> Self {
        Self { mean_gap_percent: gap.mean.short_percent_text(), worst_gap_percent: gap.worst.short_percent_text() }
    }
}

impl BasisReport {
    /// A plan stands without this, so a failure is a marked gap and a warning.
    pub(super) async fn read(cx: &Context) -> Self {
        let candles = daily_hashprice(cx, HISTORY_DAYS).await.map_err(|error| error.cause);
        candles.and_then(|candles| Self::measure(&candles)).unwrap_or_else(|cause| {
            cx.warn(format!("The gap between average and settlement prices was not measured. {cause}"));
            Self {
                summary: format!("{RISK} The oracle's history is unavailable, so the gap is unknown."),
                ..Self::default()
            }
        })
    }

    fn measure(candles: &[Candle]) -> Result<Self, String> {
        let unusable = || "The oracle's history holds a candle that makes no sense.".to_owned();
        let days: Vec<DailyPrice> = candles.iter().map(daily_price).collect::<Option<_>>().ok_or_else(unusable)?;
        let history_days = Some(days.len());
        let history = counted(days.len(), "day");
        let Some(risk) = BasisRisk::measure(&days).map_err(|_| unusable())? else {
            let summary = format!("{RISK} The oracle has only {history} of history, too little to measure the gap.");
            return Ok(Self { summary, history_days, measured: None });
        };
        let summary = format!(
            "{RISK} Over {} days, a reading in the middle, where this strip puts it, missed the average by {}% \
             typically and {}% at worst; one at the end missed by up to {}%. That rests on only {history} of history, \
             or {}, so expect larger gaps.",
            risk.window_days,
            risk.mid_window.mean.short_percent_text(),
            risk.mid_window.worst.short_percent_text(),
            risk.window_end.worst.short_percent_text(),
            counted(days.len() as u64 / risk.window_days, "separate window"),
        );
        let measured = Measured {
            window_days: risk.window_days,
            overlapping_windows: risk.windows,
            reading_mid_window: risk.mid_window.into(),
            reading_at_window_end: risk.window_end.into(),
        };
        Ok(Self { summary, history_days, measured: Some(measured) })
    }
}

fn daily_price(candle: &Candle) -> Option<DailyPrice> {
    let price = |units: u128| (units / CANDLE_UNITS_PER_PRICE_UNIT).try_into().ok().map(Price::new);
    let mean = candle.sum.parse::<u128>()?.checked_div(candle.count.parse()?)?;
    Some(DailyPrice { start: candle.timestamp.seconds(), mean: price(mean)?, close: price(candle.close.parse()?)? })
}
