//! `get_outlook`: what Bitcoin's rules will do to hashprice, and what the market pays against that.

mod bitcoin;
mod curve;
mod percent;
mod reader;
mod summary;
mod volatility;

use futures_util::future::join;
use hashpower_core::Price;
use schemars::JsonSchema;
use serde::Serialize;

use self::bitcoin::{BitcoinReport, usable_state};
use self::curve::{Baseline, ExpiryRow, Perpetual};
use self::reader::OutlookReader;
use self::volatility::Volatility;
use crate::args::NoArgs;
use crate::read::{confirm, large_retarget};
use crate::tools::freshness::{Freshness, or_gap};
use crate::tools::{Tool, out_of_range};
use crate::upstream::Sharing;
use crate::{Context, Subgraph, ToolResult};

/// Whatever could not be read is null, and a warning says why.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Outlook {
    #[serde(flatten)]
    freshness: Freshness,
    /// The index.
    hashprice: Option<Price>,
    /// If so, every figure starts from the oracle's last answer.
    oracle_stale: bool,
    #[serde(flatten)]
    bitcoin: BitcoinReport,
    volatility: Option<Volatility>,
    expiries: Vec<ExpiryRow>,
    perpetual: Perpetual,
    note: &'static str,
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "get_outlook",
        "Hashprice outlook",
        "For timing a hedge: the next retarget and halving against each expiry's price. More: It gives the \
         hashprice that each implies, recent volatility, and each expiry's premium and the perpetual's carry \
         against that. It forecasts no bitcoin price.",
        get_outlook,
    )
}

async fn get_outlook(cx: &Context, _: NoArgs) -> ToolResult<Outlook> {
    let chain = confirm(cx, Sharing::Shared, OutlookReader::new(cx));
    let (chain, history) = join(chain, Volatility::query().send(cx)).await;
    let chain = chain?;
    let (conditions, views) = chain.value;
    let reply = &chain.reply;
    let now = reply.head.time;
    conditions.warn(cx);

    let index = conditions.index();
    if index.is_none() {
        cx.warn("The oracle gives no hashprice, so nothing is measured against it.");
    }
    let state = usable_state(cx, &conditions);
    if let Some(warning) = state.zip(views.shocks(reply).ok()).and_then(|(state, shocks)| large_retarget(state, shocks))
    {
        cx.warn(warning);
    }
    let difficulty = views.difficulty(reply).map_err(Into::into);
    let difficulty = state.and_then(|_| or_gap(cx, &difficulty));
    let bitcoin = state.map(|state| BitcoinReport::new(state, now, index, difficulty.copied()));

    let baseline = state.zip(index).map(|(bitcoin, index)| Baseline { now, index, bitcoin });
    let row = |(expiry, quote)| ExpiryRow::new(expiry, quote, baseline).map_err(out_of_range);
    let expiries = views.futures(reply)?.into_iter().map(row).collect::<ToolResult<_>>()?;
    let perpetual = Perpetual::new(cx, views.perpetual.quote(reply)?, views.perpetual.rate(cx, reply)?, baseline);

    let history = or_gap(cx, &history);
    Ok(Outlook {
        freshness: Freshness::new(cx, Subgraph::Oracles, Some(reply.head), history.map(|rows| rows.indexed)),
        hashprice: index,
        oracle_stale: conditions.oracle_fault.is_some(),
        bitcoin: bitcoin.transpose().map_err(out_of_range)?.unwrap_or_default(),
        volatility: history.and_then(|rows| Volatility::measure(cx, &rows.candles.rows, now)),
        expiries,
        perpetual: perpetual.map_err(out_of_range)?,
        note: "Prices are USDC with 6 decimals. impliedHashprice is the index after the next retarget, if counted, and \
               any halving, with bitcoin's price, fees and later difficulty unchanged. Premium and carry are against \
               it, before trading fees; positive favours a seller. breakEvenGrowthPercent is the difficulty growth at \
               each uncounted retarget that would bring hashprice to the bid.",
    })
}
