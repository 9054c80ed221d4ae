//! Depositing with an EIP-2612 permit: one transaction in place of two.

use alloy_primitives::{Address, Signature, U256};
use alloy_sol_types::{Eip712Domain, SolCall};
use hashpower_core::abi::{IToken, IVault};
use hashpower_core::{Revert, Timestamp, Usdc};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::read::{Batch, Reply, ViewSlot};
use crate::trade::Step;
use crate::upstream::{CallOutcome, EthCall, Sharing};
use crate::{Context, ToolError, ToolResult};

const VALID_SECONDS: u64 = 1_800;
/// A token need not say which it signs under. Circle's USDC uses 2 and OpenZeppelin's default is 1.
const DOMAIN_VERSIONS: [&str; 2] = ["1", "2"];

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Permit {
    pub note: &'static str,
    pub deadline: Timestamp,
    /// For `eth_signTypedData_v4`.
    pub typed_data: Map<String, Value>,
}

pub(super) struct PermitSlots {
    name: ViewSlot<IToken::nameCall>,
    separator: ViewSlot<IToken::DOMAIN_SEPARATORCall>,
    nonce: ViewSlot<IToken::noncesCall>,
}

impl PermitSlots {
    pub(super) fn plan(cx: &Context, batch: &mut Batch, owner: Address) -> Self {
        let token = cx.config().contracts.token;
        Self {
            name: batch.add(token, IToken::nameCall {}),
            separator: batch.add(token, IToken::DOMAIN_SEPARATORCall {}),
            nonce: batch.add(token, IToken::noncesCall { owner }),
        }
    }

    /// The permit to sign, if a domain can be built that hashes to the token's own separator.
    pub(super) fn offer(&self, cx: &Context, reply: &Reply, owner: Address, amount: Usdc) -> Option<Permit> {
        let permit = self.typed_data(cx, reply, owner, amount);
        if permit.is_none() {
            cx.warn("No permit is offered, because the token's EIP-712 domain could not be confirmed.");
        }
        permit
    }

    fn typed_data(&self, cx: &Context, reply: &Reply, owner: Address, amount: Usdc) -> Option<Permit> {
        let contracts = &cx.config().contracts;
        let chain_id = cx.config().network.chain_id();
        let name = reply.get(self.name).ok()?;
        let separator = reply.get(self.separator).ok()?;
        let version = DOMAIN_VERSIONS.into_iter().find(|version| {
            let name = Some(name.clone().into());
            let version = Some((*version).into());
            Eip712Domain::new(name, version, Some(U256::from(chain_id)), Some(contracts.token), None).separator()
                == separator
        })?;
        let deadline = Timestamp::new(reply.head.time.get().saturating_add(VALID_SECONDS));
        let fields = |fields: &[(&str, &str)]| -> Value {
            fields.iter().map(|(name, kind)| json!({ "name": name, "type": kind })).collect()
        };
        let typed_data = json!({
            "types": {
                "EIP712Domain": fields(&[("name", "string"), ("version", "string"), ("chainId", "uint256"), ("verifyingContract", "address")]),
                "Permit": fields(&[("owner", "address"), ("spender", "address"), ("value", "uint256"), ("nonce", "uint256"), ("deadline", "uint256")]),
            },
            "primaryType": "Permit",
            "domain": { "name": name, "version": version, "chainId": chain_id, "verifyingContract": contracts.token },
            "message": {
                "owner": owner,
                "spender": contracts.vault,
                "value": amount,
                "nonce": reply.get(self.nonce).ok()?.to_string(),
                "deadline": deadline,
            },
        });
        Some(Permit {
            note: "In place of the steps: sign typedData, then call again with permitSignature and permitDeadline.",
            deadline,
            typed_data: typed_data.as_object()?.clone(),
        })
    }
}

pub(super) fn signature(text: &str) -> ToolResult<Signature> {
    let fix = "Send what eth_signTypedData_v4 returned: 0x and 130 hex digits.";
    text.parse().map_err(|_| ToolError::argument("permitSignature", "is not a 65-byte signature.", fix))
}

/// The deposit, once the chain has accepted the signature in a call from the wallet at `block`.
pub(super) async fn checked_step(
    cx: &Context,
    wallet: Address,
    amount: Usdc,
    deadline: Timestamp,
    signature: Signature,
    block: u64,
) -> ToolResult<Step> {
    let vault = cx.config().contracts.vault;
    let [r, s] = [signature.r(), signature.s()].map(Into::into);
    let data = IVault::depositForPermitCall::new((wallet, amount.uint(), deadline.uint(), signature.v_byte(), r, s))
        .abi_encode();
    match cx.eth_call(EthCall { to: vault, data: &data, from: Some(wallet), block: Some(block) }, Sharing::Fresh).await? {
        CallOutcome::Returned(_) => {
            Ok(Step::call(cx, vault, &data.into(), format!("deposit {} into the vault by permit", amount.exact_dollars())))
        }
        CallOutcome::Reverted(data) => Err(ToolError::new(
            "would_revert",
            "The token refuses the permit: it has lapsed or been used, or was signed for another wallet, amount or deadline.",
            "Call again without the permit arguments, and sign the new typedData.",
        )
        .with_detail("revert", Revert::decode(&data).name())),
    }
}
