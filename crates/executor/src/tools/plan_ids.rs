//! `planId`: the executor keeps each plan that it shows, so that `execute_hedge` can send it without a copy.

use alloy_primitives::hex;
use hashpower_core::hedge::Collateral;
use hashpower_core::{Action, Price, Usdc};
use hashpower_mcp::tools::hedge::{self, HedgePlan, PlanHedgeArgs, PlanTerms};
use hashpower_mcp::tools::{Fields, Report, Tool};
use hashpower_mcp::{Context, ToolError, ToolResult};
use schemars::JsonSchema;
use serde::Serialize;

use super::session::Session;
use crate::engine::{Error, Executor, Refusal, Result, Staleness, View};
use crate::model::Operation;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct KeptPlan {
    /// Absent if the plan is for another wallet, or has no orders.
    #[serde(skip_serializing_if = "Option::is_none")]
    plan_id: Option<String>,
    #[serde(flatten)]
    plan: HedgePlan,
}

impl Report for KeptPlan {
    const BRIEF: Option<fn(&mut Fields)> = HedgePlan::BRIEF;

    fn summary(&self) -> String {
        self.plan.summary()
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
        return Ok(KeptPlan { plan_id: None, plan });
    }
    // Random, so that a mistyped id names no other plan.
    let id = format!("plan-{}", hex::encode(rand::random::<[u8; 5]>()));
    let journal = &executor.journal;
    let kept = journal.without_fsync(|| journal.keep_plan(caller, &id, terms));
    if kept.is_err() {
        cx.warn("The journal could not keep this plan, so it has no planId. Give execute_hedge its legs.");
    }
    Ok(KeptPlan { plan_id: kept.ok().map(|()| id), plan })
}

pub(super) fn unknown_plan() -> Error {
    let cause = "No plan of yours has this planId: it is mistyped, was shown to another caller, or has made way for newer ones.";
    ToolError::new(ToolError::NOT_FOUND, cause, "Call plan_hedge again, and show the user the new plan.").into()
}

/// Refuses a plan that is too old, or that would add to a hedge which it did not count.
pub(super) fn check_current(executor: &Executor, view: &View, plan: &PlanTerms) -> Result<()> {
    if view.time() > plan.valid_until {
        return Err(Refusal::PlanStale(Staleness::PastValidUntil).into());
    }
    if is_hedge_under_way(executor, view, plan)? {
        let cause = "Another hedge, or an order in this plan's markets, awaits the owner or is not yet mined.";
        let fix = "Wait for its outcome, which get_operation gives if it is yours. Then call plan_hedge again.";
        return Err(ToolError::new("hedge_under_way", cause, fix).into());
    }
    if plan.held != PlanTerms::held_in(&view.portfolio) {
        return Err(Refusal::PlanStale(Staleness::HoldingsChanged).into());
    }
    Ok(())
}

/// An operation is journaled before it gives up its turn, so of two that start together the second sees the first.
fn is_hedge_under_way(executor: &Executor, view: &View, plan: &PlanTerms) -> Result<bool> {
    let now = executor.now();
    let is_open_hedge = |operation: &Operation| {
        operation.ledger == view.ledger && operation.plan.hedge.is_some() && !operation.status(now).is_final()
    };
    let is_planned = |market| plan.roll.iter().chain(&plan.legs).any(|leg| leg.market == market);
    Ok(executor.journal.live_operations(now)?.iter().any(is_open_hedge)
        || view.in_flight()?.iter().flat_map(Action::intents).any(|order| is_planned(order.market)))
}

/// The plan's deposit, less whatever has been added since. It is an error if that is no longer enough at `survives`.
pub(super) fn deposit_for(view: &View, plan: &PlanTerms, needs: &Collateral, survives: Price) -> Result<Usdc> {
    let balance = view.portfolio.balance();
    let deposit = plan.after_deposit.checked_sub(balance)?.max(Usdc::ZERO).min(plan.deposit);
    let needed = needs.needed_at(survives)?.checked_add(plan.reserve)?.max(needs.to_open);
    if balance.checked_add(deposit)? < needed {
        return Err(Refusal::PlanStale(Staleness::CollateralTooSmall).into());
    }
    Ok(deposit)
}
