//! `stop_all`.

use futures_util::future::join;
use hashpower_core::Quantity;
use hashpower_core::preview::MarketName;
use hashpower_hyperliquid::Size;
use hashpower_mcp::tools::Report;
use hashpower_mcp::{Context, ToolError, ToolResult};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de::IgnoredAny};

use super::session::Session;
use crate::engine::{Executor, Result, StopReport, position_in_words};
use crate::hyperliquid;
use crate::model::Caller;
use crate::report::{OperationReport, TransactionReport};

/// An emergency stop is not refused over a stray argument.
#[derive(Debug, JsonSchema)]
pub struct Anything {}

impl<'de> Deserialize<'de> for Anything {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        IgnoredAny::deserialize(deserializer).map(|_| Self {})
    }
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Stopped {
    stopped: bool,
    cancelled_orders: usize,
    /// Left open.
    positions: Vec<OpenPosition>,
    transactions: Vec<TransactionReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hyperliquid: Option<LeftOnHyperliquid>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct LeftOnHyperliquid {
    #[schemars(with = "String")]
    position_btc: Size,
    stops_standing: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
struct OpenPosition {
    #[serde(flatten)]
    market: MarketName,
    quantity: Quantity,
    #[serde(skip)]
    words: String,
}

pub async fn stop_all(cx: &Context, _: Anything) -> ToolResult<Stopped> {
    let Session { executor, caller } = Session::of(cx)?;
    executor.block_signing(caller)?;
    Stopped::finish(executor, cx, caller).await.map_err(|error| {
        let mut error = ToolError::from(error);
        error.cause = format!("Trading is stopped, but orders may still rest. {}", error.cause);
        error.fix = "Call stop_all again. A running watcher also keeps trying.".to_owned();
        error.with_detail("stopped", true)
    })
}

impl Stopped {
    /// Clears both venues at once, so that trouble on one leaves no order on the other.
    pub async fn finish(executor: &Executor, cx: &Context, caller: &Caller) -> Result<Self> {
        let (report, elsewhere) =
            join(executor.finish_stop(cx, caller), hyperliquid::finish_stop(executor, cx, caller)).await;
        let mut stopped = Self::of(executor, &report?);
        if let Some(hyperliquid::StopReport { cancelled_orders, position, stops_standing }) = elsewhere? {
            stopped.cancelled_orders += cancelled_orders;
            stopped.hyperliquid = Some(LeftOnHyperliquid { position_btc: position, stops_standing });
        }
        Ok(stopped)
    }

    fn of(executor: &Executor, report: &StopReport) -> Self {
        let cancels: Vec<_> = report.cancels.iter().map(|operation| OperationReport::of(executor, operation)).collect();
        let positions = report.positions.iter().map(|&(market, quantity)| OpenPosition {
            market: market.into(),
            quantity,
            words: position_in_words(market, quantity),
        });
        Self {
            stopped: true,
            cancelled_orders: cancels.iter().map(|cancel| cancel.activity.changes.len()).sum(),
            positions: positions.collect(),
            transactions: cancels.into_iter().flat_map(|cancel| cancel.transactions).collect(),
            hyperliquid: None,
        }
    }
}

impl Report for Stopped {
    fn summary(&self) -> String {
        let mut open: Vec<_> = self.positions.iter().map(|position| position.words.clone()).collect();
        let held = self.hyperliquid.as_ref().filter(|left| !left.position_btc.is_zero());
        open.extend(held.map(|left| format!("{} BTC on Hyperliquid", left.position_btc)));
        let open = if open.is_empty() { "none".to_owned() } else { open.join(", ") };
        let elsewhere = held.map(|left| format!(" Stops left standing there: {}.", left.stops_standing));
        format!(
            "Stopped until the owner resumes; orders cancelled: {}; positions left open: {open}.{}",
            self.cancelled_orders,
            elsewhere.unwrap_or_default()
        )
    }
}
