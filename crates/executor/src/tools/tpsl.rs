//! `set_tpsl`.

use hashpower_core::Venue;
use hashpower_mcp::args::{self, ExpiryArg, PriceArg};
use hashpower_mcp::{Context, ToolError, ToolResult};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use super::write::{Write, unsigned};
use crate::engine::{Books, Likely, View, hedges_others, trigger_problems};
use crate::model::{Plan, Step, TriggerChange, TriggerKind};
use crate::report::OperationReport;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TpslArgs {
    venue: Venue,
    /// Required for futures.
    expiration_at: Option<ExpiryArg>,
    /// A mark price, in USDC base units (6 decimals).
    #[serde(default, deserialize_with = "args::zero_as_absent")]
    take_profit: Option<PriceArg>,
    #[serde(default, deserialize_with = "args::zero_as_absent")]
    stop_loss: Option<PriceArg>,
    #[serde(default, deserialize_with = "legs")]
    #[schemars(with = "Option<String>", extend("enum" = ["takeProfit", "stopLoss", "both"]), skip_serializing_if = "Vec::is_empty")]
    remove: Vec<TriggerKind>,
}

/// A leg, `both` or `true`, or a list of those.
fn legs<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<TriggerKind>, D::Error> {
    let named =
        |value: &Value| match value.to_string().trim_matches('"').to_lowercase().replace(['_', '-'], "").as_str() {
            "takeprofit" => Ok(vec![TriggerKind::TakeProfit]),
            "stoploss" => Ok(vec![TriggerKind::StopLoss]),
            "both" | "all" | "true" => Ok(vec![TriggerKind::TakeProfit, TriggerKind::StopLoss]),
            "false" | "0" => Ok(Vec::new()),
            _ => Err(de::Error::custom("must be takeProfit, stopLoss or both.")),
        };
    match Value::deserialize(deserializer)? {
        Value::Array(values) => Ok(values.iter().map(named).collect::<Result<Vec<_>, _>>()?.concat()),
        value => named(&value),
    }
}

pub async fn set_tpsl(cx: &Context, write: Write<TpslArgs>) -> ToolResult<OperationReport> {
    let (submission, args) = write.open(cx, "set_tpsl")?;
    let market = args::market(args.venue, args.expiration_at).map_err(unsigned)?;
    let mut legs = Vec::new();
    for (leg, field, level) in
        [(TriggerKind::TakeProfit, "takeProfit", args.take_profit), (TriggerKind::StopLoss, "stopLoss", args.stop_loss)]
    {
        let level = level.map(|level| level.0);
        let is_removed = args.remove.contains(&leg);
        if level.is_some() && is_removed {
            return Err(unsigned(ToolError::argument(field, "is both set and removed.", "Do one or the other.")));
        } else if level.is_some_and(|level| !level.is_valid()) {
            let fix = "Use a multiple of 10000, in base units: $37.68 is \"37680000\".";
            return Err(unsigned(ToolError::argument(field, "is not a price that the mark can have.", fix)));
        }
        legs.extend((level.is_some() || is_removed).then_some((leg, level)));
    }
    if legs.is_empty() {
        return Err(unsigned(ToolError::argument("stopLoss", "or `takeProfit` or `remove` is required.", "Add one.")));
    }
    let planner = |view: &View| {
        let change = TriggerChange { market, side: view.held(market).side(), legs: legs.clone() };
        let problems = trigger_problems(view.exchange(), view.wallet(), view.policy(), market, change.levels());
        let is_hedge = change.levels().next().is_some() && hedges_others(view.exchange(), view.wallet(), market);
        let mut plan = Plan { steps: vec![Step::Triggers(change)], ..Plan::default() };
        plan.add_notes(is_hedge.then(|| "This position hedges others, so closing it leaves them open.".to_owned()));
        plan.add_notes(problems.iter().map(ToString::to_string));
        problems.iter().for_each(|problem| cx.warn(problem.to_string()));
        Ok(plan)
    };
    submission.run(Books::None, Likely::Unknown, &planner).await
}
