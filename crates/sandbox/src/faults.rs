//! What can be made to go wrong with a node, a subgraph or the chain.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The name of the node at `/`.
pub const MAIN_NODE: &str = "main";

/// How one node misbehaves. The default is healthy.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Faults {
    /// It still passes transactions on at once, but sees them only when it reaches their blocks.
    pub lag: Option<Lag>,
    /// Calls in any one second. Each call of a batch counts, and a batch that does not fit is refused whole.
    pub rate_limit: Option<u32>,
    /// Every call is refused: with Infura's 402, or else with Alchemy's 429.
    pub out_of_quota: bool,
    /// The most blocks in one `eth_getLogs`. At 0 it is refused as Base's public node refuses it.
    pub log_range: Option<u64>,
    /// How long the answer to `eth_getLogs` is held back.
    pub log_stall_seconds: u64,
    /// The most gas in one `eth_call`.
    pub call_gas_cap: Option<u64>,
    /// Every call gets a 503.
    pub down: bool,
    /// Whose error codes and words it uses.
    pub provider: Provider,
    /// What is wrong with its WebSockets alone.
    pub socket: Option<SocketFault>,
}

impl Faults {
    pub(crate) fn refuses_sockets(&self) -> bool {
        self.down || self.out_of_quota || self.socket == Some(SocketFault::Refused)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum SocketFault {
    /// The open sockets are cut, once. New ones work.
    Dropped,
    /// The open sockets are cut, and new ones get a 503.
    Refused,
    /// Sockets stay open and send nothing, not even an answer to a ping.
    Silent,
    /// Sockets answer pings and calls, but lose every subscription.
    Unsubscribed,
}

/// How far behind the chain a node or a subgraph is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Lag {
    Blocks(u64),
    /// Each new block shows this long after it was mined, by the wall clock.
    Seconds(u64),
    /// It stays at the block that is now the newest.
    Frozen,
    /// It stays at this block.
    FrozenAt(u64),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[value(rename_all = "lower")]
pub enum Provider {
    #[default]
    Alchemy,
    /// Base's public node.
    Base,
    Infura,
    QuickNode,
}

/// How one subgraph misbehaves. The default is healthy.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct SubgraphFaults {
    /// Every query gets a 503.
    pub down: bool,
    pub lag: Option<Lag>,
}

/// What one node has been asked since the sandbox started. Control methods are not counted.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    /// HTTP requests and messages on a socket, so a batch is one.
    pub requests: u64,
    /// JSON-RPC calls, refused or not.
    pub calls: u64,
    /// The calls refused for the rate, the quota or an outage.
    pub refused: u64,
    /// The notifications that its sockets have sent.
    #[serde(default)]
    pub pushes: u64,
    /// The calls by method.
    pub methods: BTreeMap<String, u64>,
}

/// Takes back the newest blocks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Reorg {
    /// How many.
    pub depth: u64,
    /// Their transactions go back to the pool, to be mined again. Otherwise they are dropped.
    #[serde(default)]
    pub requeue: bool,
    /// The head falls. Otherwise as many empty blocks, with new hashes, take their place.
    #[serde(default)]
    pub shorten: bool,
}
