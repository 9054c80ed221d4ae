//! `deposit` and `withdraw`. Both move USDC only between the wallet and the vault.

use hashpower_core::{Action, Usdc};
use hashpower_mcp::args::UsdcArg;
use hashpower_mcp::trade::{amount_or_max, warn_of_small_amount};
use hashpower_mcp::{Context, ToolResult};
use schemars::JsonSchema;
use serde::Deserialize;

use super::write::Write;
use crate::engine::{Books, Likely, View};
use crate::model::Plan;
use crate::report::OperationReport;

#[derive(Debug, Deserialize, JsonSchema)]
pub struct DepositArgs {
    amount: UsdcArg,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct WithdrawArgs {
    /// USDC, 6 decimals, or "max".
    #[serde(deserialize_with = "amount_or_max")]
    #[schemars(with = "String")]
    amount: Option<UsdcArg>,
}

pub async fn deposit(cx: &Context, write: Write<DepositArgs>) -> ToolResult<OperationReport> {
    let (submission, DepositArgs { amount: UsdcArg(amount) }) = write.open(cx, "deposit")?;
    let warnings = scale_warnings(cx, "deposits", Some(amount));
    let planner = |view: &View| {
        let mut plan = Plan::of(view.deposit_actions(amount)?);
        let held = view.held_by_debt(amount).inspect(|sentence| cx.warn(sentence));
        plan.add_notes(warnings.iter().cloned().chain(held));
        Ok(plan)
    };
    submission.run(Books::None, Likely::Action(Action::Approve { amount }), &planner).await
}

pub async fn withdraw(cx: &Context, write: Write<WithdrawArgs>) -> ToolResult<OperationReport> {
    let (submission, args) = write.open(cx, "withdraw")?;
    let wanted = args.amount.map(|amount| amount.0);
    let warnings = scale_warnings(cx, "withdraws", wanted);
    let planner = |view: &View| {
        let mut plan = submission.executor.plan_withdrawal(view, wanted)?;
        plan.add_notes(warnings.clone());
        Ok(plan)
    };
    submission.run(Books::None, wanted.map(|amount| Action::Withdraw { amount }).into(), &planner).await
}

/// They go to the result's warnings, and are returned for the words that the owner confirms.
fn scale_warnings(cx: &Context, verb: &str, amount: Option<Usdc>) -> Vec<String> {
    let aside = cx.sibling();
    amount.inspect(|amount| warn_of_small_amount(&aside, verb, *amount));
    let warnings = aside.take_warnings();
    warnings.iter().for_each(|warning| cx.warn(warning));
    warnings
}
