//! `get_deployments`.

use std::collections::BTreeMap;

use hashpower_core::compact::CollectTree;
use schemars::JsonSchema;
use serde::Serialize;

use crate::args::NoArgs;
use crate::config::ABI_PACKAGES;
use crate::tools::{Effect, Report, Tool};
use crate::{Context, Subgraph, ToolResult};

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Deployments {
    note: &'static str,
    env: &'static str,
    rpc_url: String,
    docs_url: String,
    packages: BTreeMap<&'static str, Package>,
    environment: Environment,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Package {
    version: &'static str,
    npm: String,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Environment {
    chain_id: u64,
    network: &'static str,
    contracts: BTreeMap<&'static str, String>,
    subgraphs: BTreeMap<&'static str, String>,
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "get_deployments",
        "Deployments",
        "Chain id, contracts and subgraphs. More: It gives this network's addresses and URLs.",
        get_deployments,
    )
    .effect(Effect::Local)
}

async fn get_deployments(cx: &Context, _: NoArgs) -> ToolResult<Deployments> {
    let config = cx.config();
    let core = &config.contracts;
    let others = &config.addresses;
    let contracts = [
        ("HashpriceBTC", others.hashprice_btc),
        ("HashpriceUSD", others.hashprice_usd),
        ("BtcUsdAggregator", others.btc_usd),
        ("CollateralVault", core.vault),
        ("PortfolioMarginEngine", core.engine),
        ("CollateralToken", core.token),
        ("Points", others.points),
        ("Futures", core.futures),
        ("HashPowerFutures", core.futures),
        ("HashPowerPerpsDEX", core.perps),
    ];
    let contracts = contracts.into_iter().chain(others.legacy_oracle.map(|oracle| ("HashrateOracleLegacy", oracle)));
    let package = |(name, version)| (name, Package { version, npm: format!("https://www.npmjs.com/package/{name}") });
    let subgraph = |subgraph: Subgraph| (subgraph.name(), config.published_subgraph_url(subgraph).to_owned());
    Ok(Deployments {
        note: "An address means nothing on another chain. Oracles get replaced: get_hashprice names the one in use. \
               rpcUrl is the origin only.",
        env: config.network.env(),
        rpc_url: config.rpc_origin().to_owned(),
        docs_url: config.docs_url.clone(),
        packages: ABI_PACKAGES.map(package).into(),
        environment: Environment {
            chain_id: config.network.chain_id(),
            network: config.network.chain_name(),
            contracts: contracts.map(|(name, address)| (name, address.to_string())).collect_tree(),
            subgraphs: Subgraph::ALL.map(subgraph).into(),
        },
    })
}

impl Report for Deployments {
    fn summary(&self) -> String {
        format!("This server reads Hashpower's {} deployment, on chain {}.", self.env, self.environment.chain_id)
    }
}
