//! What is signed for an action, and the body that carries the signature. The key stays with the caller.

use alloy_primitives::{Address, B256, Signature, U256, keccak256};
use alloy_sol_types::{Eip712Domain, SolStruct, eip712_domain, sol};
use serde::{Deserialize, Serialize};

use crate::action::Action;
use crate::network::Network;
use crate::units::Millis;

sol! {
    struct Agent {
        string source;
        bytes32 connectionId;
    }
}

/// The same on both networks, which `Agent::source` tells apart.
const DOMAIN: Eip712Domain = eip712_domain! {
    name: "Exchange",
    version: "1",
    chain_id: 1337,
    verifying_contract: Address::ZERO,
};

const NO_VAULT: u8 = 0;
const EXPIRY_FOLLOWS: u8 = 0;

/// An action could not be put in MessagePack.
#[derive(Debug, thiserror::Error)]
#[error("the action could not be encoded: {0}")]
pub struct Unsignable(#[from] rmp_serde::encode::Error);

/// An action with what makes it act at most once.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    /// What to do.
    pub action: Action,
    /// New for the signer, above the least of its highest hundred, and from two days before the venue's clock to one after.
    pub nonce: Millis,
    /// The time on the venue's clock after which it is refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_after: Option<Millis>,
}

impl Request {
    /// The EIP-712 hash to sign, for the signer's own account or the one that approved it.
    pub fn digest(&self, network: Network) -> Result<B256, Unsignable> {
        let mut bytes = rmp_serde::to_vec_named(&self.action)?;
        bytes.extend(self.nonce.0.to_be_bytes());
        bytes.push(NO_VAULT);
        if let Some(expiry) = self.expires_after {
            bytes.push(EXPIRY_FOLLOWS);
            bytes.extend(expiry.0.to_be_bytes());
        }
        let source = match network {
            Network::Mainnet => "a",
            Network::Testnet => "b",
        };
        Ok(Agent { source: source.into(), connectionId: keccak256(bytes) }.eip712_signing_hash(&DOMAIN))
    }

    /// Adds the signature of [`Self::digest`].
    pub fn signed(self, signature: Signature) -> SignedRequest {
        let signature = WireSignature { r: signature.r(), s: signature.s(), v: 27 + u8::from(signature.v()) };
        SignedRequest { request: self, signature }
    }
}

/// A signature as the venue writes it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct WireSignature {
    r: U256,
    s: U256,
    v: u8,
}

impl WireSignature {
    /// Who signed `digest`. A signature of anything else gives some other address.
    pub fn signer(self, digest: B256) -> Option<Address> {
        let parity = match self.v {
            27 => false,
            28 => true,
            _ => return None,
        };
        Signature::new(self.r, self.s, parity).recover_address_from_prehash(&digest).ok()
    }
}

/// The body of a request to `/exchange`. Sending it again is safe while the signer stays approved.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SignedRequest {
    /// What was signed.
    #[serde(flatten)]
    pub request: Request,
    /// The signature.
    pub signature: WireSignature,
}

impl SignedRequest {
    /// The JSON to post.
    pub fn body(&self) -> String {
        // Only a map with keys that are not text can fail, and there is none.
        serde_json::to_string(self).unwrap_or_default()
    }
}
