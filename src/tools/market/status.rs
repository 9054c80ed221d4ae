//! `get_status`, and the same check for `/health?deep=1`.

use std::borrow::Cow;

use futures_util::future::join4;
use hashpower_core::{Timestamp, Venue, decimal};
use schemars::JsonSchema;
use serde::Serialize;

use crate::args::NoArgs;
use crate::read::subgraphs::oracle::OracleQuery;
use crate::read::subgraphs::venue::VenueQuery;
use crate::read::subgraphs::{Indexed, Integer};
use crate::read::{Conditions, Deployed, Head, Plain, VersionSlots, oracle_fault_code};
use crate::tools::freshness::{Freshness, read_chain};
use crate::tools::{Report, Tool};
use crate::upstream::Sharing;
use crate::wording::{duration, feed_dollars};
use crate::{Context, Subgraph, ToolError, ToolResult};

/// The state of everything that trading depends on.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Health {
    /// Why nothing can be traded: the code of a chain error, `halted`, `oracle_stale` or `oracle_invalid`.
    pub down: Option<Cow<'static, str>>,
    /// Any of `fallback_rpc`, `rpc_lag`, `unmodelled_version`, `subgraph_unavailable` and `subgraph_lag`.
    pub degraded: Vec<&'static str>,
    trading: Trading,
    chain: Chain,
    /// Null where the chain could not be read.
    halted: Option<bool>,
    oracle: Option<OracleState>,
    contracts: Option<Vec<Version>>,
    subgraphs: Vec<SubgraphState>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Trading {
    Open,
    Halted,
    /// By the oracle.
    Blocked,
    Unknown,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Chain {
    /// Whether the RPC answers, and from the configured chain.
    ok: bool,
    chain_id: u64,
    chain_head: Option<Integer>,
    block_time: Option<Timestamp>,
    fallback_rpc: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OracleState {
    address: String,
    scaled: String,
    updated_at: Timestamp,
    age_seconds: u64,
    max_age_seconds: u64,
    stale: bool,
    #[serde(skip)]
    dollars: String,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Version {
    name: &'static str,
    version: Option<String>,
    modelled_version: String,
    is_modelled: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
struct SubgraphState {
    name: &'static str,
    ok: bool,
    #[serde(flatten)]
    freshness: Freshness,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "get_status",
        "Exchange status",
        "Whether trading is open. More: It checks the chain, any halt, the oracle's age, contract versions and \
         subgraph lag.",
        get_status,
    )
}

async fn get_status(cx: &Context, _: NoArgs) -> ToolResult<Health> {
    Ok(health(cx).await)
}

/// Asks the chain and each subgraph once. A failure is part of the answer.
pub async fn health(cx: &Context) -> Health {
    let views = Plain::new(|batch| VersionSlots::plan(cx, batch));
    let oracles = OracleQuery::default();
    let venue = VenueQuery::default();
    let (chain, oracles, perps, futures) = join4(
        read_chain(cx, Sharing::Fresh, views),
        oracles.send(cx),
        venue.send(cx, Venue::Perps),
        venue.send(cx, Venue::Futures),
    )
    .await;

    let read = chain.as_ref().inspect_err(|error| cx.warn(format!("{} {}", error.cause, error.fix))).ok();
    let conditions = read.map(|read| &read.value.0);
    let head = read.map(|read| read.reply.head);
    let versions =
        read.map(|read| Vec::from(read.value.1.read(&read.reply).map(|deployed| Version::new(cx, deployed))));
    let subgraphs = vec![
        SubgraphState::new(cx, Subgraph::Oracles, head, oracles.map(|rows| rows.indexed)),
        SubgraphState::new(cx, Subgraph::Perps, head, perps.map(|rows| rows.indexed)),
        SubgraphState::new(cx, Subgraph::Futures, head, futures.map(|rows| rows.indexed)),
    ];
    let degraded = [
        ("fallback_rpc", cx.used_fallback_rpc()),
        ("rpc_lag", subgraphs.iter().any(|subgraph| subgraph.freshness.rpc_lag().is_some())),
        ("unmodelled_version", versions.iter().flatten().any(|version| !version.is_modelled)),
        ("subgraph_unavailable", subgraphs.iter().any(|subgraph| !subgraph.ok)),
        ("subgraph_lag", subgraphs.iter().any(|subgraph| subgraph.freshness.worrying_lag().is_some())),
    ];
    Health {
        down: chain.as_ref().map_or_else(|error| Some(error.code.clone()), |read| outage(&read.value.0)),
        degraded: degraded.into_iter().filter_map(|(code, applies)| applies.then_some(code)).collect(),
        trading: conditions.map_or(Trading::Unknown, Trading::under),
        chain: Chain {
            ok: read.is_some(),
            chain_id: cx.config().network.chain_id(),
            chain_head: head.map(|head| Integer::of(head.number)),
            block_time: head.map(|head| head.time),
            fallback_rpc: cx.used_fallback_rpc(),
            error: chain.as_ref().err().map(ToolError::to_string),
        },
        halted: conditions.map(|conditions| conditions.halted),
        oracle: conditions.and_then(OracleState::new),
        contracts: versions,
        subgraphs,
    }
}

fn outage(conditions: &Conditions) -> Option<Cow<'static, str>> {
    let code = match &conditions.oracle_fault {
        _ if conditions.halted => Some("halted"),
        fault => fault.as_ref().map(oracle_fault_code),
    };
    code.map(Cow::Borrowed)
}

impl Trading {
    pub(super) fn under(conditions: &Conditions) -> Self {
        match conditions.oracle_fault {
            _ if conditions.halted => Self::Halted,
            Some(_) => Self::Blocked,
            None => Self::Open,
        }
    }
}

impl OracleState {
    fn new(conditions: &Conditions) -> Option<Self> {
        let feed = conditions.usd.as_ref().ok()?;
        Some(Self {
            address: feed.address.to_string(),
            scaled: decimal::format(feed.answer, feed.decimals),
            dollars: feed_dollars(feed.answer, feed.decimals),
            updated_at: feed.updated_at,
            age_seconds: conditions.oracle_age()?,
            max_age_seconds: conditions.max_age(),
            stale: conditions.oracle_fault.is_some(),
        })
    }
}

impl Version {
    fn new(cx: &Context, deployed: Deployed) -> Self {
        let doubt = deployed.doubt();
        let (oldest, newest) = deployed.component.modelled().into_inner();
        let is_modelled = doubt.is_none();
        doubt.into_iter().for_each(|doubt| cx.warn(doubt));
        Self {
            name: deployed.name,
            version: deployed.version,
            modelled_version: format!("{oldest} to {newest}"),
            is_modelled,
        }
    }
}

impl SubgraphState {
    fn new(cx: &Context, subgraph: Subgraph, head: Option<Head>, indexed: ToolResult<Indexed>) -> Self {
        let indexed = indexed.inspect_err(|error| cx.warn(&error.cause));
        Self {
            name: subgraph.name(),
            ok: indexed.as_ref().is_ok_and(|indexed| !indexed.has_errors),
            freshness: Freshness::new(cx, subgraph, head, indexed.as_ref().ok().copied()),
            error: indexed.err().map(|error| error.to_string()),
        }
    }
}

impl Report for Health {
    fn summary(&self) -> String {
        let trading = match self.trading {
            Trading::Open => "Trading is open",
            Trading::Halted => "Trading is halted",
            Trading::Blocked => "Orders and withdrawals are blocked by the oracle",
            Trading::Unknown => "The chain cannot be read, so it is unknown whether trading is open",
        };
        let oracle = self.oracle.as_ref().map(|it| {
            format!(
                "; hashprice is {}, {} old against a limit of {}",
                it.dollars,
                duration(it.age_seconds),
                duration(it.max_age_seconds)
            )
        });
        let degraded = (!self.degraded.is_empty()).then(|| format!("; degraded: {}", self.degraded.join(", ")));
        format!("{trading}{}{}.", oracle.unwrap_or_default(), degraded.unwrap_or_default())
    }
}
