//! Asking the chain whether a transaction would succeed.

use alloy_primitives::Address;
use hashpower_core::{Action, Revert, gas};

use crate::upstream::{CallOutcome, EthCall, Sharing};
use crate::{Context, ToolResult, UpstreamFailure};

/// What the chain said of an action, from its sender.
pub type Verdict = Result<(), Revert>;

/// The verdict on an action that needs more gas than a transaction may use. Behind a proxy, that reverts with no data.
pub const OUT_OF_GAS: Verdict = Err(Revert::Empty);

/// Runs the action on the chain as the wallet, with the most gas that a transaction may use. It changes nothing.
pub async fn ask_chain(cx: &Context, wallet: Address, action: &Action, block: Option<u64>) -> ToolResult<Verdict> {
    let contracts = &cx.config().contracts;
    let call = EthCall { to: action.to(contracts), data: &action.calldata(contracts), from: Some(wallet), block };
    match cx.eth_call_with_gas(call, gas::TRANSACTION_CAP, Sharing::Fresh).await {
        Ok(CallOutcome::Returned(_)) => Ok(Ok(())),
        Ok(CallOutcome::Reverted(data)) => Ok(Err(Revert::decode(&data))),
        Err(error) if error.upstream() == Some(&UpstreamFailure::OutOfGas) => Ok(OUT_OF_GAS),
        Err(error) => Err(error),
    }
}
