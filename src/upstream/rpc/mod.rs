//! JSON-RPC reads, with failover along the RPC list.

mod failover;
mod later_check;
mod logs;
mod node_error;
mod post;
mod reply;

use alloy_primitives::{Address, B256, U64, hex};
pub use later_check::LaterChainCheck;
pub use logs::LogQuery;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::failover::{ChainCheck, Read};
use self::reply::{Answer, REQUEST_ID};
use super::{BlockStamp, Sharing};
use crate::{Context, ToolError, ToolResult};

#[derive(Clone, Copy, Debug)]
pub struct EthCall<'a> {
    pub to: Address,
    pub data: &'a [u8],
    pub from: Option<Address>,
    /// `None` for the latest block.
    pub block: Option<u64>,
}

/// Attached to a [`Context`], it has dated calls offer one wei for gas. To a call that offers nothing, nodes show a
/// base fee of zero. Base's node, reth, takes so low an offer, and geth refuses it.
#[derive(Clone, Copy, Debug)]
pub struct PricedCalls;

/// What the EVM made of a call. Trouble with the RPC is never either of these.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CallOutcome {
    Returned(Vec<u8>),
    /// The revert data, which may be empty.
    Reverted(Vec<u8>),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    number: U64,
    timestamp: U64,
    parent_hash: Option<B256>,
}

impl<'a> EthCall<'a> {
    /// A call at the latest block, from nobody.
    pub fn new(to: Address, data: &'a [u8]) -> Self {
        Self { to, data, from: None, block: None }
    }

    /// `terms` are further fields of the call, each with its comma.
    fn request(&self, terms: &str) -> String {
        let to = hex::encode(self.to);
        let data = hex::encode(self.data);
        let from = self.from.map(|from| format!(r#""from":"0x{}","#, hex::encode(from))).unwrap_or_default();
        let block = self.block.map_or_else(|| "latest".to_owned(), |number| format!("{number:#x}"));
        request("eth_call", &format!(r#"[{{{from}{terms}"to":"0x{to}","data":"0x{data}"}},"{block}"]"#))
    }
}

fn request(method: &str, params: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{REQUEST_ID},"method":"{method}","params":{params}}}"#)
}

impl Context {
    /// Any read method. It is retried, so it must be safe to repeat. Use an `Option` for a result that may be null.
    ///
    /// The reply names no block, so it may come from a late node. Where that matters, ask for a block by its number.
    pub async fn rpc<T: DeserializeOwned>(
        &self,
        method: &str,
        params: impl Serialize,
        sharing: Sharing,
    ) -> ToolResult<T> {
        let params = serde_json::to_string(&params)
            .map_err(|error| ToolError::internal(format!("An RPC request could not be written: {error}.")))?;
        self.read_chain(&request(method, &params), sharing, ChainCheck::Beside, |answer| Ok((answer.result()?, None)))
            .await
    }

    /// One `eth_call`, on an RPC that is known to serve the configured chain.
    pub async fn eth_call(&self, call: EthCall<'_>, sharing: Sharing) -> ToolResult<CallOutcome> {
        self.read_outcome(&call.request(""), sharing).await
    }

    /// [`Context::eth_call`] with a gas limit. A call that needs more fails with [`ToolError::out_of_gas`].
    pub async fn eth_call_with_gas(&self, call: EthCall<'_>, gas: u64, sharing: Sharing) -> ToolResult<CallOutcome> {
        self.read_outcome(&call.request(&format!(r#""gas":"{gas:#x}","#)), sharing).await
    }

    /// An `eth_call` whose reply holds the chain id, which `decode` must check, and its block, which `decode` returns.
    ///
    /// At the latest block, the answer is no older than [`App::newest_block`](crate::App::newest_block). An error from
    /// `decode`, such as [`ToolError::wrong_chain`] or [`ToolError::bad_rpc_reply`], rejects the reply: it is not
    /// shared, and the next RPC is tried. [`ToolError::out_of_gas`] ends the read at once.
    pub async fn eth_call_dated<T>(
        &self,
        call: EthCall<'_>,
        sharing: Sharing,
        decode: impl Fn(CallOutcome) -> ToolResult<(T, BlockStamp)>,
    ) -> ToolResult<T> {
        let decode = |answer: Answer<'_>| match (decode(answer.call_outcome()?)?, call.block) {
            ((value, block), None) => Ok((value, Some(block))),
            ((value, block), Some(asked)) if block.number == asked => Ok((value, None)),
            _ => Err(ToolError::bad_rpc_reply("it is from another block than the one asked for")),
        };
        let price = if self.extension::<PricedCalls>().is_some() { r#""gasPrice":"0x1","# } else { "" };
        self.read_chain(&call.request(price), sharing, ChainCheck::InReply, decode).await
    }

    /// The latest block, which is no older than [`App::newest_block`](crate::App::newest_block).
    pub async fn latest_block(&self) -> ToolResult<BlockStamp> {
        let decode = |answer: Answer<'_>| {
            let Header { number, timestamp, parent_hash } = answer.result()?;
            let block = BlockStamp { number: number.to(), time: timestamp.to(), parent_hash, genesis_hash: None };
            Ok((block, Some(block)))
        };
        let request = request("eth_getBlockByNumber", r#"["latest",false]"#);
        self.read_chain(&request, Sharing::Fresh, ChainCheck::Beside, decode).await
    }

    async fn read_outcome(&self, request: &str, sharing: Sharing) -> ToolResult<CallOutcome> {
        self.read_chain(request, sharing, ChainCheck::Beside, |answer| Ok((answer.call_outcome()?, None))).await
    }

    async fn read_chain<T>(
        &self,
        request: &str,
        sharing: Sharing,
        chain_check: ChainCheck,
        decode: impl Fn(Answer<'_>) -> ToolResult<(T, Option<BlockStamp>)>,
    ) -> ToolResult<T> {
        let decode_shared = |body: &[u8]| decode(Answer::parse_shared(body)?).map(|(value, _)| value);
        let read = Read { request, chain_check, decode: &decode };
        self.share(sharing, ("rpc", request), None, decode_shared, self.fail_over(&read)).await
    }
}
