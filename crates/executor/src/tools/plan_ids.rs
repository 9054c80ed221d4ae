//! What `execute_hedge` asks of a plan that it is given by `planId`.

use hashpower_core::hedge::Collateral;
use hashpower_core::{Price, Usdc};
use hashpower_mcp::ToolError;
use hashpower_mcp::tools::hedge::PlanTerms;

use crate::engine::{Error, Executor, Refusal, Result, Staleness, View};
use crate::model::Operation;

pub(super) fn unknown_plan() -> Error {
    let cause = "No plan of yours has this planId: it is mistyped, was shown to another caller, or has made way for newer ones.";
    ToolError::new(ToolError::NOT_FOUND, cause, "Call plan_hedge again, and show the user the new plan.").into()
}

/// An operation is journaled before it gives up its turn, so of two that start together the second sees the first.
pub(super) fn check_no_hedge_is_open(executor: &Executor, view: &View) -> Result<()> {
    let now = executor.now();
    let is_open_hedge = |operation: &Operation| {
        operation.ledger == view.ledger && operation.plan.hedge.is_some() && !operation.status(now).is_final()
    };
    if executor.journal.live_operations(now)?.iter().any(is_open_hedge) {
        return Err(Refusal::HedgeUnderWay.into());
    }
    Ok(())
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
