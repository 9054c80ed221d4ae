//! `stop_all`.

use hashpower_core::Quantity;
use hashpower_core::preview::MarketName;
use hashpower_mcp::tools::Report;
use hashpower_mcp::{Context, ToolError, ToolResult};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de::IgnoredAny};

use super::session::Session;
use crate::engine::{Executor, StopReport, position_in_words};
use crate::report::{OperationReport, TransactionReport};

/// An emergency stop is not refused over a stray argument.
#[derive(Debug, JsonSchema)]
pub struct Anything {}

impl<'de> Deserialize<'de> for Anything {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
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
    let report = executor.finish_stop(cx, caller).await.map_err(|error| {
        let mut error = ToolError::from(error);
        error.cause = format!("Trading is stopped, but orders may still rest. {}", error.cause);
        error.fix = "Call stop_all again. A running watcher also keeps trying.".to_owned();
        error.with_detail("stopped", true)
    })?;
    Ok(Stopped::of(executor, &report))
}

impl Stopped {
    pub fn of(executor: &Executor, report: &StopReport) -> Self {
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
        }
    }
}

impl Report for Stopped {
    fn summary(&self) -> String {
        let open: Vec<_> = self.positions.iter().map(|position| position.words.as_str()).collect();
        let open = if open.is_empty() { "none".to_owned() } else { open.join(", ") };
        format!(
            "Stopped until the owner resumes; orders cancelled: {}; positions left open: {open}.",
            self.cancelled_orders
        )
    }
}
