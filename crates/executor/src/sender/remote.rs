//! A signer in another program, such as Web3Signer or Clef, which keeps the key in a KMS or in hardware.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use alloy_consensus::{TxEip1559, TxEnvelope};
use alloy_eips::Decodable2718;
use alloy_primitives::{Address, Bytes, U64, U128};
use hashpower_mcp::config::SecretUrl;
use hashpower_mcp::host::{Fetch, FetchError};
use hashpower_mcp::{Host, upstream};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

pub const SIGNER_VARIABLE: &str = "HASHPOWER_SIGNER_URL";
/// Time for a person to press a button. It is less than other operations wait for their turn.
const SIGNING_PATIENCE: Duration = Duration::from_secs(20);
/// A signer that takes longer than this to name its accounts would be late with a stop.
const PROBE_PATIENCE: Duration = Duration::from_secs(5);
const METHOD_NOT_FOUND: i64 = -32601;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("The signer at {origin} {problem}.")]
pub struct SignerError {
    origin: String,
    pub problem: SignerProblem,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SignerProblem {
    #[error("did not answer within {} seconds", .0.as_secs())]
    Slow(Duration),
    #[error("cannot be reached: {0}")]
    Unreachable(String),
    #[error("refused: {0}")]
    Refused(String),
    #[error("does not offer {0}")]
    NoSuchMethod(&'static str),
    #[error("gave an answer that is not what a signer gives (HTTP {0})")]
    Garbled(u16),
    #[error("does not hold the key of {0}")]
    LacksKey(Address),
    #[error("signed for chain {signed}, not chain {asked}")]
    OtherChain { signed: u64, asked: u64 },
    #[error("signed another transaction than the one that it was given")]
    OtherTransaction,
    #[error("signed with another key than that of {0}")]
    OtherKey(Address),
}

#[derive(Clone)]
pub struct RemoteSigner {
    host: Arc<dyn Host>,
    url: SecretUrl,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Reply<T> {
    Failure { error: Failure },
    Success { result: T },
}

#[derive(Deserialize)]
struct Failure {
    code: i64,
    message: String,
}

/// Web3Signer gives the bytes alone. Clef and geth give them beside the transaction's fields.
#[derive(Deserialize)]
#[serde(untagged)]
enum SignedBytes {
    Bare(Bytes),
    Beside { raw: Bytes },
}

impl RemoteSigner {
    pub fn new(host: Arc<dyn Host>, url: SecretUrl) -> Self {
        Self { host, url }
    }

    /// The accounts that it holds. Clef asks its owner first.
    pub async fn accounts(&self) -> Result<Vec<Address>, SignerError> {
        self.ask_either(["eth_accounts", "account_list"], json!([]), SIGNING_PATIENCE).await
    }

    /// Whether it answers promptly, and as far as it will say without asking its owner, holds the wallet's key.
    pub async fn probe(&self, wallet: Address) -> Result<(), SignerError> {
        match self.ask::<Vec<Address>>("eth_accounts", &json!([]), PROBE_PATIENCE).await {
            Ok(accounts) if accounts.contains(&wallet) => Ok(()),
            Ok(_) => Err(self.error(SignerProblem::LacksKey(wallet))),
            Err(SignerError { problem: SignerProblem::NoSuchMethod(_), .. }) => {
                self.ask::<IgnoredAny>("account_version", &json!([]), PROBE_PATIENCE).await.map(drop)
            }
            Err(error) => Err(error),
        }
    }

    /// `transaction` with the wallet's signature. Anything else that comes back is an error.
    pub(super) async fn sign(&self, wallet: Address, transaction: &TxEip1559) -> Result<TxEnvelope, SignerError> {
        // Clef refuses an address without its checksum.
        let fields = json!({
            "type": "0x2",
            "chainId": U64::from(transaction.chain_id),
            "from": wallet.to_checksum(None),
            "to": transaction.to.to().map(|to| to.to_checksum(None)),
            "nonce": U64::from(transaction.nonce),
            "gas": U64::from(transaction.gas_limit),
            "maxFeePerGas": U128::from(transaction.max_fee_per_gas),
            "maxPriorityFeePerGas": U128::from(transaction.max_priority_fee_per_gas),
            "value": transaction.value,
            "data": transaction.input,
        });
        let methods = ["eth_signTransaction", "account_signTransaction"];
        let (SignedBytes::Bare(raw) | SignedBytes::Beside { raw }) =
            self.ask_either(methods, json!([fields]), SIGNING_PATIENCE).await?;
        verified(&raw, wallet, transaction).map_err(|problem| self.error(problem))
    }

    /// Clef has the standard methods under names of its own.
    async fn ask_either<T: DeserializeOwned>(
        &self,
        [standard, clefs]: [&'static str; 2],
        params: Value,
        patience: Duration,
    ) -> Result<T, SignerError> {
        let is_unknown = |answer: &Result<T, SignerError>| {
            matches!(answer, Err(SignerError { problem: SignerProblem::NoSuchMethod(_), .. }))
        };
        let first = self.ask(standard, &params, patience).await;
        if !is_unknown(&first) {
            return first;
        }
        drop(first);
        let second = self.ask(clefs, &params, patience).await;
        if is_unknown(&second) { Err(self.error(SignerProblem::NoSuchMethod(standard))) } else { second }
    }

    async fn ask<T: DeserializeOwned>(
        &self,
        method: &'static str,
        params: &Value,
        patience: Duration,
    ) -> Result<T, SignerError> {
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string();
        let request = Fetch { url: &self.url, body: Some(&body), timeout_ms: patience.as_secs() * 1_000 };
        let problem = match self.host.fetch(request).await {
            Ok(reply) => match serde_json::from_slice(&reply.body) {
                Ok(Reply::Success { result }) => return Ok(result),
                Ok(Reply::Failure { error }) if error.code == METHOD_NOT_FOUND => SignerProblem::NoSuchMethod(method),
                Ok(Reply::Failure { error }) => SignerProblem::Refused(upstream::quote(&self.url, &error.message)),
                Err(_) => SignerProblem::Garbled(reply.status),
            },
            Err(FetchError::Timeout) => SignerProblem::Slow(patience),
            Err(error) => SignerProblem::Unreachable(error.to_string()),
        };
        Err(self.error(problem))
    }

    fn error(&self, problem: SignerProblem) -> SignerError {
        SignerError { origin: self.url.origin().to_owned(), problem }
    }
}

fn verified(raw: &[u8], wallet: Address, asked: &TxEip1559) -> Result<TxEnvelope, SignerProblem> {
    let Ok(TxEnvelope::Eip1559(signed)) = TxEnvelope::decode_2718_exact(raw) else {
        return Err(SignerProblem::OtherTransaction);
    };
    if signed.tx().chain_id != asked.chain_id {
        return Err(SignerProblem::OtherChain { signed: signed.tx().chain_id, asked: asked.chain_id });
    }
    if signed.tx() != asked {
        return Err(SignerProblem::OtherTransaction);
    }
    // This recovery refuses a high `s`, as nodes do.
    match alloy_consensus::transaction::SignerRecoverable::recover_signer(&signed) {
        Ok(signer) if signer == wallet => Ok(signed.into()),
        _ => Err(SignerProblem::OtherKey(wallet)),
    }
}

impl fmt::Debug for RemoteSigner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RemoteSigner").field(&self.url).finish()
    }
}
