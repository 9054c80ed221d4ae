//! `build_deposit_tx`.

use alloy_primitives::Address;
use hashpower_core::Usdc;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::permit::{self, Permit, PermitSlots};
use crate::args::{Text, TimestampArg, UsdcArg, Wallet, zero_as_absent};
use crate::read::{Batch, Funds, FundsSlots};
use crate::tools::{Report, Tool};
use crate::trade::{Step, UNSIGNED, deposit_actions, warn_of_small_amount};
use crate::upstream::Sharing;
use crate::wording::counted;
use crate::{Context, ToolError, ToolResult};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DepositArgs {
    pub amount: UsdcArg,
    #[serde(default, deserialize_with = "zero_as_absent")]
    pub wallet: Option<Wallet>,
    /// The wallet's signature of `permit.typedData`.
    pub permit_signature: Option<Text>,
    /// That permit's deadline.
    #[serde(default, deserialize_with = "zero_as_absent")]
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

pub(super) fn tool() -> Tool {
    Tool::new(
        "build_deposit_tx",
        "Build a deposit",
        "Unsigned steps that deposit USDC as collateral. With `wallet` it checks the balance, skips a needless \
             approval and offers a one-transaction permit.",
        build_deposit_tx,
    )
}

async fn build_deposit_tx(cx: &Context, args: DepositArgs) -> ToolResult<Deposit> {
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
        steps: Step::all(cx, &deposit_actions(amount, None)?),
        amount,
        permit: None,
    };
    warn_of_small_amount(cx, "deposits", amount);
    let Some(Wallet(wallet)) = args.wallet else { return Ok(deposit) };

    let mut batch = Batch::default();
    let funds = FundsSlots::plan(cx, &mut batch, wallet);
    let permit = PermitSlots::plan(cx, &mut batch, wallet);
    let reply = batch.send(cx, None, Sharing::Fresh).await?;
    let funds = funds.read(&reply)?;
    deposit.steps = Step::all(cx, &deposit_actions(amount, Some(&funds))?);
    warn_without_gas(cx, wallet, &funds);
    if let Some((signature, deadline)) = signed {
        deposit.steps = vec![permit::checked_step(cx, wallet, amount, deadline, signature, reply.head.number).await?];
    } else if deposit.steps.len() > 1 {
        deposit.permit = permit.offer(cx, &reply, wallet, amount);
    }
    Ok(deposit)
}

fn warn_without_gas(cx: &Context, wallet: Address, funds: &Funds) {
    if funds.eth.is_zero() {
        cx.warn(format!("{wallet:#x} has no ETH on this network to pay for gas."));
    }
}
