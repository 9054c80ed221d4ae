//! Asking the chain whether a transaction would succeed.

use alloy_primitives::Address;
use hashpower_core::{Action, Revert};

use crate::upstream::{CallOutcome, EthCall, Sharing};
use crate::{Context, ToolResult};

/// What the chain said of an action, from its sender.
pub type Verdict = Result<(), Revert>;

/// Runs the action on the chain as the wallet, without a key and changing nothing.
pub async fn ask_chain(cx: &Context, wallet: Address, action: &Action, block: Option<u64>) -> ToolResult<Verdict> {
    let contracts = &cx.config().contracts;
    let call = EthCall { to: action.to(contracts), data: &action.calldata(contracts), from: Some(wallet), block };
    Ok(match cx.eth_call(call, Sharing::Fresh).await? {
        CallOutcome::Returned(_) => Ok(()),
        CallOutcome::Reverted(data) => Err(Revert::decode(&data)),
    })
}
