//! `set_tpsl`.

use hashpower_core::{Market, Price};
use hashpower_hyperliquid::CoinPrice;
use hashpower_mcp::args::{self, Count, ExpiryArg, PriceArg};
use hashpower_mcp::{Context, ToolError, ToolResult, wording};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use super::routing::VenueArg;
use super::write::{Submission, Write, unsigned};
use crate::engine::{self, Books, IN_BASE_UNITS, Likely, View, check_scale, hedges_others, trigger_problems};
use crate::hyperliquid::plan_stops;
use crate::model::{Lane, Level, Plan, Step, Trail, TriggerChange, TriggerKind};
use crate::report::OperationReport;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TpslArgs {
    venue: VenueArg,
    /// More: Required for futures.
    expiration_at: Option<ExpiryArg>,
    /// More: A mark price.
    #[serde(default, deserialize_with = "args::zero_as_absent")]
    take_profit: Option<PriceArg>,
    #[serde(default, deserialize_with = "args::zero_as_absent")]
    stop_loss: Option<PriceArg>,
    /// Makes the stop trail. More: It follows the best mark at this distance.
    #[serde(default, deserialize_with = "args::zero_as_absent")]
    trailing_bps: Option<Count<1, 9_999>>,
    /// More: The share of the position that each leg set here closes. Default: all.
    #[serde(default, deserialize_with = "args::zero_as_absent")]
    fraction_bps: Option<Count<1, 10_000>>,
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
    args.check().map_err(unsigned)?;
    let Some(venue) = args.venue.on_hashpower() else { return set_on_hyperliquid(&submission, &args).await };
    let market = args::market(venue, args.expiration_at).map_err(unsigned)?;
    let planner = |view: &View| {
        let change = args.change(view, market)?;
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

async fn set_on_hyperliquid(submission: &Submission<'_>, args: &TpslArgs) -> ToolResult<OperationReport> {
    if args.trailing_bps.is_some() {
        let problem = "cannot be used on Hyperliquid, which holds a stop at a fixed level.";
        return Err(unsigned(ToolError::argument("trailingBps", problem, "Send `stopLoss`, and move it as you wish.")));
    }
    let named = args.prices().into_iter().filter(|(leg, _, price)| price.is_some() || args.remove.contains(leg));
    let legs: Vec<_> =
        named.map(|(leg, _, price)| (leg, price.map(|price| CoinPrice::new(price.get().into())))).collect();
    submission.run_on_hyperliquid(Lane::Exit, &|reading| plan_stops(reading, &legs, args.fraction_bps())).await
}

impl TpslArgs {
    fn fraction_bps(&self) -> u16 {
        self.fraction_bps.and_then(|bps| bps.0.try_into().ok()).unwrap_or(Level::WHOLE_BPS)
    }

    /// Each leg with its argument's name and the price given for it.
    fn prices(&self) -> [(TriggerKind, &'static str, Option<Price>); 2] {
        [(TriggerKind::TakeProfit, "takeProfit", self.take_profit), (TriggerKind::StopLoss, "stopLoss", self.stop_loss)]
            .map(|(leg, field, price)| (leg, field, price.map(|price| price.0)))
    }

    fn trailing_bps(&self, leg: TriggerKind) -> Option<u32> {
        self.trailing_bps.filter(|_| leg == TriggerKind::StopLoss).map(|bps| bps.0)
    }

    /// What needs no reading to refuse.
    fn check(&self) -> ToolResult<()> {
        let mut sets_a_level = false;
        for (leg, field, price) in self.prices() {
            let is_set = price.is_some() || self.trailing_bps(leg).is_some();
            if is_set && self.remove.contains(&leg) {
                return Err(ToolError::argument(field, "is both set and removed.", "Do one or the other."));
            } else if self.venue.on_hashpower().is_some() && price.is_some_and(|price| !price.is_valid()) {
                return Err(ToolError::argument(field, "is not a price that the mark can have.", IN_BASE_UNITS));
            }
            sets_a_level |= is_set;
        }
        if !sets_a_level && self.fraction_bps.is_some() {
            let fix = "Send it with `takeProfit`, `stopLoss` or `trailingBps`.";
            return Err(ToolError::argument("fractionBps", "applies to the legs that the same call sets.", fix));
        }
        if !sets_a_level && self.remove.is_empty() {
            let problem = "or `takeProfit`, `trailingBps` or `remove` is required.";
            return Err(ToolError::argument("stopLoss", problem, "Add one."));
        }
        Ok(())
    }

    fn change(&self, view: &View, market: Market) -> engine::Result<TriggerChange> {
        let held = view.held(market);
        let side = held.side();
        let fraction_bps = self.fraction_bps();
        let mut legs = Vec::new();
        for (leg, field, price) in self.prices() {
            if let (Some(price), Ok(mark)) = (price, view.exchange().position_mark(market, side)) {
                check_scale(field, price, mark)?;
            }
            let mut level = price.map(|price| Level { price, fraction_bps, trail: None });
            if let Some(distance_bps) = self.trailing_bps(leg) {
                // With a price too, the stop starts at whichever is nearer the mark.
                let trail = Trail { distance_bps, best: view.exchange().position_mark(market, side)? };
                let price = price.unwrap_or(trail.stop(side)?);
                level = Some(Level { price, fraction_bps, trail: Some(trail) }.following(side, trail.best)?);
            }
            if !held.is_zero() && level.is_some_and(|level| level.share_of(held).is_ok_and(|share| share.is_zero())) {
                let problem = format!("of {} rounds down to nothing.", wording::contracts(market.venue(), held));
                return Err(ToolError::argument("fractionBps", problem, "Send a larger share.").into());
            }
            legs.extend((level.is_some() || self.remove.contains(&leg)).then_some((leg, level)));
        }
        Ok(TriggerChange { market, side, legs })
    }
}
