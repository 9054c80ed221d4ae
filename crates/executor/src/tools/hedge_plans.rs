//! The executor's `plan_hedge`. It keeps each plan under a `planId`, and says if `execute_hedge` would refuse it.

use std::time::Duration;

use alloy_primitives::hex;
use hashpower_mcp::tools::hedge::{self, HedgePlan, PlanHedgeArgs, PlanTerms};
use hashpower_mcp::tools::{Fields, Report, Tool};
use hashpower_mcp::{Context, ToolError, ToolResult};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::time::timeout;

use super::hedge::{books_of_kept, plan_kept};
use super::session::Session;
use super::tool_sets::is_in_set;
use crate::engine::{Error, Executor, Refusal, Result, Submission, View};
use crate::model::{Caller, Lane, Request};
use crate::policy::{Breach, Limit};

const EXECUTE: &str = "execute_hedge";
const WOULD_REFUSE: &str = "execute_hedge would refuse this plan now.";
/// A plan is worth having without its dry run, so a slow node holds it up for no longer.
const DRY_RUN_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct KeptPlan {
    /// Absent if the plan is for another wallet, or has no orders.
    #[serde(skip_serializing_if = "Option::is_none")]
    plan_id: Option<String>,
    /// Whether a dry run of `execute_hedge` passed. If not, a warning says why. Absent if none was made.
    #[serde(skip_serializing_if = "Option::is_none")]
    executable: Option<bool>,
    #[serde(flatten)]
    plan: HedgePlan,
}

impl Report for KeptPlan {
    const BRIEF: Option<fn(&mut Fields)> = HedgePlan::BRIEF;

    fn summary(&self) -> String {
        match self.executable {
            Some(false) => format!("{} {WOULD_REFUSE}", self.plan.summary()),
            _ => self.plan.summary(),
        }
    }

    fn abridged(self) -> Self {
        Self { plan: self.plan.abridged(), ..self }
    }
}

/// The keyless server's `tool`, which if it is `plan_hedge` now keeps its plans.
pub(super) fn keeping_plans(tool: Tool) -> Tool {
    if tool.name == "plan_hedge" { tool.handled_by(plan_hedge) } else { tool }
}

async fn plan_hedge(cx: &Context, args: PlanHedgeArgs) -> ToolResult<KeptPlan> {
    let Session { executor, caller } = Session::of(cx)?;
    let plan = hedge::plan_hedge(cx, args).await?;
    let terms = &plan.terms;
    if terms.wallet != executor.wallet() || (terms.roll.is_empty() && terms.legs.is_empty()) {
        return Ok(KeptPlan { plan_id: None, executable: None, plan });
    }
    // Random, so that a mistyped id names no other plan.
    let id = format!("plan-{}", hex::encode(rand::random::<[u8; 5]>()));
    let journal = &executor.journal;
    let kept = journal.without_fsync(|| journal.keep_plan(caller, &id, terms));
    if kept.is_err() {
        cx.warn("The journal could not keep this plan, so it has no planId. Give execute_hedge its legs.");
    }
    let executable = try_out(cx, executor, caller, terms).await;
    Ok(KeptPlan { plan_id: kept.ok().map(|()| id), executable, plan })
}

/// Whether `execute_hedge` would send the plan now, with a warning unless it would.
async fn try_out(cx: &Context, executor: &Executor, caller: &Caller, plan: &PlanTerms) -> Option<bool> {
    if !is_in_set(cx.config().tool_set, EXECUTE) {
        return None;
    }
    let cause = match timeout(DRY_RUN_PATIENCE, dry_run(cx, executor, caller, plan)).await {
        Ok(Ok(())) => return Some(true),
        Ok(Err(error @ (Error::Refused(_) | Error::ExchangeClosed(_) | Error::DiskFull))) => {
            cx.warn(format!("{WOULD_REFUSE} {}", cause_and_fix(error)));
            return Some(false);
        }
        Ok(Err(error)) => error.cause(),
        Err(_) => "The node is slow.".to_owned(),
    };
    cx.warn(format!("This plan could not be checked against the policy. {cause} execute_hedge with dryRun checks it."));
    None
}

async fn dry_run(cx: &Context, executor: &Executor, caller: &Caller, plan: &PlanTerms) -> Result<()> {
    let planner = |view: &View| plan_kept(executor, view, plan);
    let request = Request::internal(caller.clone(), EXECUTE, Lane::Ordinary);
    let submission = Submission { dry_run: true, ..Submission::new(request, books_of_kept(plan), &planner) };
    executor.submit(cx, submission).await.map(drop)
}

/// The policy's own fix is for a request that was sent, and no request has been.
fn cause_and_fix(error: Error) -> String {
    let for_a_plan = match &error {
        Error::Refused(Refusal::Policy { breaches, .. }) => Some(fix_for(breaches)),
        _ => None,
    };
    let ToolError { cause, fix, .. } = error.into();
    format!("{cause} {}", for_a_plan.unwrap_or(fix))
}

fn fix_for(breaches: &[Breach]) -> String {
    let mut limits: Vec<&str> = breaches.iter().map(|breach| breach.limit.name()).collect();
    // The owner's limit and an agent's have one name.
    limits.sort_unstable();
    limits.dedup();
    let change = format!("The owner can change {}, and this planId then works until validUntil.", limits.join(" and "));
    // One other way is named only if it puts every breach right.
    let mut ways = breaches.iter().map(other_way);
    match ways.next().flatten().filter(|first| ways.all(|way| way == Some(first))) {
        Some(way) => format!("{change} Or {way}."),
        None => change,
    }
}

fn other_way(breach: &Breach) -> Option<&'static str> {
    match breach.limit {
        _ if breach.retry_after.is_some() => Some("wait a minute"),
        Limit::MaxOrderUsdc | Limit::MaxDailyUsdc | Limit::MaxPositionUsdc | Limit::MaxDailyDepositUsdc => {
            Some("plan a smaller hedge")
        }
        Limit::MinLiquidationDistanceBps => Some("plan with a higher risePercent"),
        Limit::MaxSlippageBps => Some("plan with a lower slippageBps"),
        Limit::MaxGasGwei => Some("wait for gas to fall"),
        _ => None,
    }
}
