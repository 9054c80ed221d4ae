//! Asking the followed network: JSON-RPC over its URLs, and views batched through Multicall3.

use std::marker::PhantomData;
use std::time::Duration;

use alloy_primitives::{Address, Bytes, U64};
use alloy_sol_types::SolCall;
use hashpower_core::abi::IMulticall3::{self, Call3, CallResult};
use hashpower_core::abi::within_its_size;
use hashpower_core::{MULTICALL3, Revert};
use reqwest::Url;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Error;

const TIMEOUT: Duration = Duration::from_secs(10);
/// Keeps each `eth_call` far below a public node's gas cap.
const CALLS_PER_REQUEST: usize = 1_000;

#[derive(Debug)]
pub(super) struct Rpc {
    client: reqwest::Client,
    /// They may hold API keys, so no message shows one or repeats what its server said.
    urls: Vec<Url>,
    /// The chain that answered first. Every later read checks it, whichever URL serves that.
    pub chain: u64,
}

impl Rpc {
    pub(super) async fn connect(urls: &[&str]) -> Result<Self, Error> {
        let parse = |url: &&str| Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let urls = urls.iter().map(parse).collect::<Option<_>>();
        let urls =
            urls.ok_or_else(|| Error::Source("HASHPOWER_RPC_URL must be http(s) URLs, comma-separated".into()))?;
        let agent = concat!("hashpower-sandbox/", env!("CARGO_PKG_VERSION"));
        let client = reqwest::Client::builder().user_agent(agent).timeout(TIMEOUT).build();
        let rpc = Self { client: client.map_err(|error| Error::Source(error.to_string()))?, urls, chain: 0 };
        Ok(Self { chain: rpc.request::<U64>("eth_chainId", json!([])).await?.to(), ..rpc })
    }

    /// Puts the first URL last.
    pub(super) fn prefer_next(&mut self) {
        self.urls.rotate_left(1);
    }

    /// Tries each URL in turn.
    pub(super) async fn request<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T, Error> {
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let mut faults = Vec::new();
        for url in &self.urls {
            match self.request_from(url, &body).await {
                Ok(result) => return Ok(result),
                Err(fault) => faults.push(fault),
            }
        }
        Err(Error::Source(format!("{method} {}", faults.join(", then "))))
    }

    async fn request_from<T: DeserializeOwned>(&self, url: &Url, body: &Value) -> Result<T, String> {
        let describe = |error: reqwest::Error| match error.status() {
            Some(status) => format!("got HTTP {status}"),
            None if error.is_timeout() => "timed out".to_owned(),
            None if error.is_decode() => "got a reply that is not JSON".to_owned(),
            None => "could not connect".to_owned(),
        };
        let response = self.client.post(url.clone()).json(body).send().await.and_then(|it| it.error_for_status());
        let reply: Value = response.map_err(describe)?.json().await.map_err(describe)?;
        if let Some(code) = reply.pointer("/error/code").and_then(Value::as_i64) {
            return Err(format!("got error {code}"));
        }
        T::deserialize(reply.get("result").unwrap_or(&Value::Null)).map_err(|_| "got a malformed result".to_owned())
    }
}

/// Views to be read together.
#[derive(Default)]
pub(super) struct Reads(Vec<Call3>);

/// Where one view's answer will be.
#[derive(Debug)]
pub(super) struct Ticket<C>(usize, PhantomData<C>);

pub(super) struct Answers(Vec<CallResult>);

impl Reads {
    pub(super) fn add<C: SolCall>(&mut self, target: Address, call: C) -> Ticket<C> {
        self.0.push(Call3 { target, allowFailure: true, callData: call.abi_encode().into() });
        Ticket(self.0.len() - 1, PhantomData)
    }

    /// Reads at `block`, or at the newest.
    pub(super) async fn run(mut self, rpc: &Rpc, block: Option<u64>) -> Result<Answers, Error> {
        let chain = self.add(MULTICALL3, IMulticall3::getChainIdCall);
        let block = block.map_or(json!("latest"), |number| json!(U64::from(number)));
        let mut answers = Vec::new();
        for calls in self.0.chunks(CALLS_PER_REQUEST) {
            let data = Bytes::from(IMulticall3::aggregate3Call { calls: calls.to_vec() }.abi_encode());
            let output: Bytes = rpc.request("eth_call", json!([{ "to": MULTICALL3, "data": data }, block])).await?;
            let results =
                IMulticall3::aggregate3Call::abi_decode_returns_with_config(&output, within_its_size(&output)).ok();
            let results = results.filter(|results| results.len() == calls.len());
            answers.extend(results.ok_or_else(|| Error::Source("Multicall3's answer is malformed".into()))?);
        }
        let answers = Answers(answers);
        match answers.get(&chain)?.saturating_to::<u64>() {
            chain if chain == rpc.chain => Ok(answers),
            chain => Err(Error::Source(format!("an RPC URL serves chain {chain}, not {}", rpc.chain))),
        }
    }
}

impl Answers {
    /// For a view that an older deployment lacks, or that fails while the oracle is stale.
    pub(super) fn optional<C: SolCall>(&self, ticket: &Ticket<C>) -> Option<C::Return> {
        let answer = self.0.get(ticket.0).filter(|answer| answer.success)?;
        C::abi_decode_returns(&answer.returnData).ok()
    }

    pub(super) fn get<C: SolCall>(&self, ticket: &Ticket<C>) -> Result<C::Return, Error> {
        self.optional(ticket).ok_or_else(|| {
            let revert = self.0.get(ticket.0).map_or(Revert::Empty, |answer| Revert::decode(&answer.returnData));
            Error::Source(format!("{} failed with {}", C::SIGNATURE, revert.name()))
        })
    }
}
