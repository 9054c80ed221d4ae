//! `build_deposit_tx`.

use alloy_primitives::Address;
use hashpower_core::{Action, Usdc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::permit::{self, Permit, PermitSlots};
use super::{Step, UNSIGNED};
use crate::args::{Text, TimestampArg, UsdcArg, Wallet};
use crate::read::chain::Batch;
use crate::read::portfolio::{Funds, FundsSlots};
use crate::tools::Report;
use crate::upstream::Sharing;
use crate::wording::counted;
use crate::{Context, ToolError, ToolResult};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DepositArgs {
    /// USDC base units (6 decimals).
    pub amount: UsdcArg,
    pub wallet: Option<Wallet>,
    /// The wallet's signature of `permit.typedData`.
    pub permit_signature: Option<Text>,
    /// That permit's deadline.
    pub permit_deadline: Option<TimestampArg>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Deposit {
    pub warning: &'static str,
    pub chain_id: u64,
    pub steps: Vec<Step>,
    pub amount: Usdc,
    /// The route that needs no approval, when `steps` has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permit: Option<Permit>,
}

impl Report for Deposit {
    fn summary(&self) -> String {
        format!("Deposits {} of collateral in {}.", self.amount.dollars(), counted(self.steps.len(), "transaction"))
    }
}

pub async fn build_deposit_tx(cx: &Context, args: DepositArgs) -> ToolResult<Deposit> {
    let amount = args.amount.0;
    let signed = match (&args.permit_signature, args.permit_deadline, args.wallet) {
        (None, None, _) => None,
        (Some(signature), Some(deadline), Some(_)) => Some((permit::signature(&signature.0)?, deadline.0)),
        _ => {
            let problem = "goes with `permitDeadline` and `wallet`.";
            return Err(ToolError::argument("permitSignature", problem, "Send all three, or neither permit argument."));
        }
    };
    let mut deposit = Deposit {
        warning: UNSIGNED,
        chain_id: cx.config().network.chain_id(),
        steps: Step::all(cx, &actions(amount, None)?),
        amount,
        permit: None,
    };
    if amount < Usdc::new(1_000_000) {
        cx.warn(format!("This deposits only {}: amounts are in base units, 1000000 to the dollar.", amount.dollars()));
    }
    let Some(Wallet(wallet)) = args.wallet else { return Ok(deposit) };

    let mut batch = Batch::default();
    let slots = (FundsSlots::plan(cx, &mut batch, wallet), PermitSlots::plan(cx, &mut batch, wallet));
    let reply = batch.send(cx, None, Sharing::Fresh).await?;
    let funds = slots.0.read(&reply)?;
    deposit.steps = Step::all(cx, &actions(amount, Some(&funds))?);
    warn_without_gas(cx, wallet, &funds);
    if let Some((signature, deadline)) = signed {
        deposit.steps = vec![permit::checked_step(cx, wallet, amount, deadline, signature).await?];
    } else if deposit.steps.len() > 1 {
        deposit.permit = slots.1.offer(cx, &reply, wallet, amount);
    }
    Ok(deposit)
}

/// An approval of exactly `amount`, unless `funds` show that none is needed, and then the deposit.
pub fn actions(amount: Usdc, funds: Option<&Funds>) -> ToolResult<Vec<Action>> {
    if amount.is_zero() {
        return Err(ToolError::argument("amount", "is zero.", "Send a positive amount: $1 is \"1000000\"."));
    }
    if let Some(funds) = funds.filter(|funds| funds.usdc < amount) {
        let cause =
            format!("The wallet holds {} of USDC, and the deposit is {}.", funds.usdc.dollars(), amount.dollars());
        let less =
            if funds.usdc.is_zero() { String::new() } else { format!(", or deposit \"{}\" or less", funds.usdc) };
        let fix = format!("First send the wallet the CollateralToken of get_deployments{less}.");
        return Err(ToolError::new("insufficient_usdc", cause, fix));
    }
    let approval = funds.is_none_or(|funds| funds.allowance < amount.uint()).then_some(Action::Approve { amount });
    Ok(approval.into_iter().chain([Action::Deposit { amount }]).collect())
}

fn warn_without_gas(cx: &Context, wallet: Address, funds: &Funds) {
    if funds.eth.is_zero() {
        cx.warn(format!("{wallet:#x} has no ETH on this network to pay for gas."));
    }
}
