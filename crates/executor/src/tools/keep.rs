//! `keep_hedge`.

use hashpower_core::Price;
use hashpower_core::hedge::parse_dollars;
use hashpower_mcp::args::{self, Both, Count, Text};
use hashpower_mcp::tools::hedge::{PlanHedgeArgs, history};
use hashpower_mcp::{Context, ToolError, ToolResult};
use schemars::JsonSchema;
use serde::Deserialize;

use super::jobs::{JobIdArg, JobStarted, start};
use super::write::{Submission, Write, unsigned};
use crate::engine::{Books, View};
use crate::jobs::{self, BitcoinArguments, HedgeArguments};
use crate::model::Task;

/// A rolling hedge that names no end lasts this long.
const ROLLING_DAYS: u32 = 365;
const USUAL_ROLL_COST_BPS: u32 = 300;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KeepArgs {
    /// Dollars per PH/s-day: "$35". More: Nothing is sold for less.
    lowest_price_usd: Text,
    /// Hedge only this far ahead, rolling. More: One more day is added each day, and the period is then a year by
    /// default.
    #[serde(default, deserialize_with = "args::zero_as_absent")]
    horizon_days: Option<Count<30, 1_830>>,
    /// More: The most that a roll may cost for each month. Default 300.
    #[serde(default, deserialize_with = "args::zero_as_absent")]
    max_roll_cost_bps: Option<Count<1, 6_000>>,
    /// To change that job; resend every argument. More: It gets these terms from today on, and resumes if paused.
    #[serde(default, deserialize_with = "args::zero_as_absent")]
    job_id: Option<JobIdArg>,
}

pub async fn keep_hedge(cx: &Context, write: Write<Both<PlanHedgeArgs, KeepArgs>>) -> ToolResult<JobStarted> {
    let (submission, Both(plan, own)) = write.open(cx, "keep_hedge")?;
    let executor = submission.executor;
    let mut asked = read(&submission, plan, &own).map_err(unsigned)?;
    if asked.replaces.is_none() {
        // Without them, the shorts that it takes over count at their entry prices, and it says so.
        asked.past = history(cx, Some(executor.wallet())).await;
    }
    let old_leg = asked.replaces.as_ref().and_then(|(_, task)| task.bitcoin);
    let bitcoin = BitcoinArguments::read(executor, cx, &asked.plan, old_leg).await;
    asked.bitcoin = bitcoin.map_err(|error| unsigned(error.into()))?;
    let books = Books::Orders(jobs::hedge_sweeps(asked.plan.slippage_bps.map_or(0, |bps| bps.0)));
    let propose = |view: &View| jobs::propose_hedge(executor, view, &submission.request.caller, &asked);
    start(&submission, books, &propose).await
}

fn read(submission: &Submission, mut plan: PlanHedgeArgs, own: &KeepArgs) -> ToolResult<HedgeArguments> {
    let Submission { executor, request, .. } = submission;
    if plan.wallet.is_some_and(|wallet| wallet.0 != executor.wallet()) {
        return Err(ToolError::argument("wallet", "is not this executor's.", "Leave it out."));
    }
    let job = own.job_id.map(|id| executor.job_of(&request.caller, id.0.into())).transpose()?;
    let replaces = match job.as_ref().map(|job| &job.terms.task) {
        None => None,
        Some(Task::Hedge(task)) => job.clone().zip(Some((**task).clone())),
        Some(other) => {
            return Err(ToolError::argument("jobId", format!("names a {} job.", other.tool()), "get_jobs lists them."));
        }
    };
    let period = replaces.as_ref().map(|(_, task)| task.terms.period);
    if is_left_out(plan.start_date.as_ref()) {
        plan.start_date = period.map(|period| Text(period.start.date()));
    }
    if plan.days.is_none() && is_left_out(plan.end_date.as_ref()) {
        let rolling = own.horizon_days.map(|horizon| horizon.0.max(ROLLING_DAYS));
        plan.days = period.map(|period| period.days.into()).or(rolling).map(Count);
    }
    Ok(HedgeArguments {
        replaces,
        plan,
        lowest_price: lowest_price(&own.lowest_price_usd.0)?,
        horizon_days: own.horizon_days.and_then(|days| days.0.try_into().ok()),
        roll_cost_bps: own.max_roll_cost_bps.map_or(USUAL_ROLL_COST_BPS, |bps| bps.0),
        past: Vec::new(),
        bitcoin: None,
    })
}

/// Some clients send a zero for whatever they would leave out.
fn is_left_out(date: Option<&Text>) -> bool {
    date.is_none_or(|date| date.0.trim() == "0")
}

fn lowest_price(text: &str) -> ToolResult<Price> {
    let price = parse_dollars(text.trim()).ok().and_then(|amount| Price::try_from(amount.get()).ok());
    // Under a dollar it is most likely per TH/s, and would be no floor at all.
    let is_sane = |price: &Price| (Price::new(1_000_000)..=Price::MAX).contains(price);
    price.filter(is_sane).map(Price::tick_above).ok_or_else(|| {
        let fix = "Send dollars per PH/s-day, such as \"$35\", not base units.";
        ToolError::argument("lowestPriceUsd", "must be from $1 to $10,000.", fix)
    })
}
