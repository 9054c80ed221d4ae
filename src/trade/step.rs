//! An unsigned transaction.

use alloy_primitives::{Address, B256, Bytes};
use hashpower_core::Action;
use schemars::JsonSchema;
use serde::Serialize;

use crate::Context;

/// Goes with every built transaction.
pub const UNSIGNED: &str =
    "Unsigned: nothing was sent. Check each step, then sign and send them in order from your own wallet.";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub to: String,
    pub data: String,
    pub value: &'static str,
    pub chain_id: u64,
    pub description: String,
}

impl Step {
    pub fn new(cx: &Context, action: &Action) -> Self {
        let contracts = &cx.config().contracts;
        Self::call(cx, action.to(contracts), &action.calldata(contracts), action.to_string())
    }

    pub fn all(cx: &Context, actions: &[Action]) -> Vec<Self> {
        actions.iter().map(|action| Self::new(cx, action)).collect()
    }

    pub(crate) fn call(cx: &Context, to: Address, data: &Bytes, description: String) -> Self {
        let chain_id = cx.config().network.chain_id();
        Self { to: to.to_checksum(None), data: data.to_string(), value: "0", chain_id, description }
    }
}

/// Where a person can look a transaction up. The sandbox has no explorer.
pub fn explorer_url(cx: &Context, hash: B256) -> Option<String> {
    cx.config().network.explorer().map(|origin| format!("{origin}/tx/{hash}"))
}
