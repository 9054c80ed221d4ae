//! `deposit` and `withdraw`. Both move USDC only between the wallet and the vault.

use hashpower_core::search::last_passing;
use hashpower_core::{Action, Revert, Usdc};
use hashpower_mcp::args::UsdcArg;
use hashpower_mcp::tools::trading::withdraw::{amount_or_max, checked_amount};
use hashpower_mcp::{Context, ToolError, ToolResult};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::write::Write;
use crate::engine::{Books, Likely, View};
use crate::operation::Plan;
use crate::policy::Policy;
use crate::policy::assessment::{after, liquidation_distance_bps};
use crate::report::OperationReport;

/// The policy is applied again once the owner has answered, and funding accrues meanwhile.
const LEEWAY_BPS: u64 = 10;
/// The exchange's own maximum is seldom the policy's.
const TAKE_LESS: &str = "Under a new requestId, withdraw \"max\", which is the most that the exchange and the policy allow; \
                         dryRun shows how much. Cancelling orders or closing positions frees more.";

#[derive(Debug, Deserialize, JsonSchema)]
pub struct DepositArgs {
    /// USDC base units (6 decimals).
    amount: UsdcArg,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct WithdrawArgs {
    /// USDC base units (6 decimals), or "max".
    #[serde(deserialize_with = "amount_or_max")]
    #[schemars(with = "String")]
    amount: Option<UsdcArg>,
}

pub async fn deposit(cx: &Context, write: Write<DepositArgs>) -> ToolResult<OperationReport> {
    let (submission, DepositArgs { amount: UsdcArg(amount) }) = write.open(cx, "deposit")?;
    submission
        .run(Books::None, Likely::Action(Action::Approve { amount }), |view| view.deposit_steps(amount).map(Plan::of))
        .await
}

pub async fn withdraw(cx: &Context, write: Write<WithdrawArgs>) -> ToolResult<OperationReport> {
    let (submission, args) = write.open(cx, "withdraw")?;
    let wanted = args.amount.map(|amount| amount.0);
    let plan = |view: &View| {
        let amount = match (checked_amount(&view.portfolio, wanted), wanted) {
            (Ok(most), None) => within_policy(view, &submission.executor.rules()?.policy, most)?.unwrap_or(most),
            (amount, _) => amount?,
        };
        let action = Action::Withdraw { amount };
        Ok(Plan { note: view.outlook(&action), ..Plan::of(vec![action]) })
    };
    let outcome = submission.run(Books::None, wanted.map(|amount| Action::Withdraw { amount }).into(), plan).await;
    outcome.map_err(|error| match wanted {
        Some(_) if is_too_much(&error) => ToolError { fix: TAKE_LESS.to_owned(), ..error },
        _ => error,
    })
}

/// The largest part of `most` that keeps liquidation as far off as the policy asks, if any does.
fn within_policy(view: &View, policy: &Policy, most: Usdc) -> ToolResult<Option<Usdc>> {
    let least = u64::from(policy.min_liquidation_distance_bps.unwrap_or(0)) + LEEWAY_BPS;
    let passes = |amount: i128| {
        let left = after(view.exchange(), view.wallet(), &[Action::Withdraw { amount: Usdc::new(amount) }]);
        Ok::<_, Revert>(liquidation_distance_bps(&left, view.wallet())?.is_none_or(|distance| distance >= least))
    };
    if passes(most.get())? {
        return Ok(Some(most));
    }
    Ok(passes(1)?.then(|| last_passing(1, most.get(), passes)).transpose()?.map(Usdc::new))
}

fn is_too_much(error: &ToolError) -> bool {
    let is_too_near = error.details.get("limits") == Some(&json!(["min_liquidation_distance_bps"]));
    is_too_near || error.details.get("withdrawable").is_some()
}
