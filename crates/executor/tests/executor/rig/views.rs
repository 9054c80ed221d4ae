//! Changing what a Multicall answers.

use alloy_primitives::{Address, Bytes, U256, address};
use alloy_sol_types::SolCall;
use hashpower_core::abi::IMulticall3::{Call3, CallResult, aggregate3Call};
use serde_json::{Value, json};

use super::Passing;

pub const FEE_ORACLE: Address = address!("0x420000000000000000000000000000000000000F");

impl Passing {
    /// Forwards the request. If it is a Multicall, each view for which `answer` has a number gives that number.
    pub fn forward_with_views(&self, answer: impl Fn(&Call3) -> Option<u64>) -> Option<Value> {
        let bytes = |value: &Value| serde_json::from_value::<Bytes>(value.clone()).unwrap_or_default();
        let reply = self.forward()?;
        let asked = aggregate3Call::abi_decode(&bytes(&self.body["params"][0]["data"]));
        let answered = aggregate3Call::abi_decode_returns(&bytes(&reply["result"]));
        let (Ok(asked), Ok(mut results)) = (asked, answered) else { return Some(reply) };
        for (view, result) in asked.calls.iter().zip(&mut results) {
            if let Some(number) = answer(view) {
                *result = CallResult { success: true, returnData: U256::from(number).to_be_bytes_vec().into() };
            }
        }
        self.answer(json!(Bytes::from(aggregate3Call::abi_encode_returns(&results))))
    }
}
