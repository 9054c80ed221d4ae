//! Settings, read once from the environment or the Worker's variables and secrets.

mod network;
mod rpc_list;
mod secret_url;
mod tool_set;

use hashpower_core::Contracts;
pub use network::{ABI_PACKAGES, Addresses, Network, Subgraph, UnknownNetwork};
use rpc_list::RpcList;
pub use secret_url::SecretUrl;
pub use tool_set::{ToolSet, UnknownToolSet};

const DEFAULT_SANDBOX_URL: &str = "http://127.0.0.1:8545";
const HYPERLIQUID_URL: &str = "HASHPOWER_HYPERLIQUID_URL";
const DEFAULT_SHARE_MS: u64 = 1_000;
const MAX_SHARE_MS: u64 = 5_000;
/// A Worker on the free plan has 10 ms of CPU for a call. Elsewhere the number of requests is the limit.
const DEFAULT_STATEMENT_ROWS: usize = if cfg!(target_arch = "wasm32") { 2_000 } else { MAX_STATEMENT_ROWS };
const MAX_STATEMENT_ROWS: usize = 50_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    pub network: Network,
    pub contracts: Contracts,
    pub addresses: Addresses,
    /// At least one, in order of preference.
    pub rpc_urls: Vec<SecretUrl>,
    /// The RPC setting's WebSockets, as the HTTP URLs to upgrade. Only the executor's watcher opens one.
    pub socket_urls: Vec<SecretUrl>,
    /// Without a trailing slash.
    pub docs_url: String,
    /// The origin whose `/sign` page signing links open. Without it, they open the one that a request came to.
    pub public_url: Option<String>,
    /// Browser origins that may call. `None` leaves it to the default for the host being addressed.
    pub allowed_origins: Option<Vec<String>>,
    /// How long a market-wide read is shared between callers. Zero turns sharing off.
    pub share_ms: u64,
    /// About how many rows of history one call for a statement reads before it hands back a cursor.
    pub statement_rows: usize,
    /// Which tools a client is shown, unless it chooses for itself.
    pub tool_set: ToolSet,
    pub(crate) hyperliquid: HyperliquidUrls,
    oracles: SubgraphUrl,
    perps: SubgraphUrl,
    futures: SubgraphUrl,
    vault: SubgraphUrl,
    points: SubgraphUrl,
}

/// The origin that an HTTP request came to, as an extension of its [`Context`](crate::Context).
#[derive(Clone, Debug)]
pub(crate) struct ReachedAt(pub(crate) String);

#[derive(Clone, Debug, PartialEq, Eq)]
struct SubgraphUrl {
    used: SecretUrl,
    published: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct HyperliquidUrls {
    pub(crate) info: SecretUrl,
    pub(crate) exchange: SecretUrl,
}

/// A setting that cannot be used. It never quotes the value, which may be a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{variable} {problem}")]
pub struct ConfigError {
    pub variable: String,
    pub problem: String,
}

impl ConfigError {
    pub fn new(variable: &str, problem: impl ToString) -> Self {
        Self { variable: variable.to_owned(), problem: problem.to_string() }
    }
}

impl Config {
    /// Reads the `HASHPOWER_*` variables through `lookup`. A blank one counts as unset.
    pub fn from_vars(lookup: impl Fn(&str) -> Option<String>) -> Result<Self, ConfigError> {
        let var = |name: &str| lookup(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        let base_url = |name: &str, default: &str| {
            let value = var(name).unwrap_or_else(|| default.to_owned());
            parse_url(name, &value).map(|_| value.trim_end_matches('/').to_owned())
        };

        let network: Network = match var("HASHPOWER_ENV") {
            Some(name) => name.parse().map_err(|error| ConfigError::new("HASHPOWER_ENV", error))?,
            None => Network::default(),
        };
        let sandbox_url = base_url("HASHPOWER_SANDBOX_URL", DEFAULT_SANDBOX_URL)?;
        let rpc_list = var("HASHPOWER_RPC_URL").filter(|list| split_list(list).next().is_some());
        let rpc_entries = split_list(rpc_list.as_deref().unwrap_or(network.default_rpc(&sandbox_url)));
        let rpcs = RpcList::parse(rpc_entries, !cfg!(target_arch = "wasm32"))
            .map_err(|error| ConfigError::new("HASHPOWER_RPC_URL", error))?;
        let subgraph = |subgraph: Subgraph| {
            let name = format!("HASHPOWER_{}_SUBGRAPH_URL", subgraph.name().to_uppercase());
            let published = network.default_subgraph(subgraph, &sandbox_url);
            let used = parse_url(&name, var(&name).as_deref().unwrap_or(&published))?;
            Ok::<_, ConfigError>(SubgraphUrl { used, published })
        };
        let hyperliquid = |path: &str| {
            let base = base_url(HYPERLIQUID_URL, &network.default_hyperliquid(&sandbox_url))?;
            parse_url(HYPERLIQUID_URL, &format!("{base}/{path}"))
        };
        let origin = |origin: &str| match origin {
            "*" => Ok(origin.to_owned()),
            _ => parse_url("HASHPOWER_ALLOWED_ORIGINS", origin).map(|url| url.origin().to_lowercase()),
        };
        let share_ms = var("HASHPOWER_SHARE_MS").map_or(Some(DEFAULT_SHARE_MS), |ms| ms.parse().ok());
        let share_ms = share_ms.filter(|ms| *ms <= MAX_SHARE_MS).ok_or_else(|| {
            ConfigError::new("HASHPOWER_SHARE_MS", format!("must be a whole number from 0 to {MAX_SHARE_MS}"))
        })?;
        let rows = var("HASHPOWER_STATEMENT_ROWS").map_or(Some(DEFAULT_STATEMENT_ROWS), |rows| rows.parse().ok());
        let statement_rows = rows.filter(|rows| (1..=MAX_STATEMENT_ROWS).contains(rows)).ok_or_else(|| {
            let problem = format!("must be a whole number from 1 to {MAX_STATEMENT_ROWS}");
            ConfigError::new("HASHPOWER_STATEMENT_ROWS", problem)
        })?;
        let tool_set = var("HASHPOWER_TOOLS").map(|name| name.parse::<ToolSet>()).transpose();

        Ok(Self {
            network,
            contracts: network.contracts(),
            addresses: *network.addresses(),
            rpc_urls: rpcs.http,
            socket_urls: rpcs.sockets,
            docs_url: base_url("HASHPOWER_DOCS_URL", network.default_docs())?,
            public_url: var("HASHPOWER_PUBLIC_URL")
                .map(|url| parse_url("HASHPOWER_PUBLIC_URL", &url).map(|url| url.origin().to_owned()))
                .transpose()?,
            allowed_origins: var("HASHPOWER_ALLOWED_ORIGINS")
                .map(|list| split_list(&list).map(origin).collect())
                .transpose()?,
            share_ms,
            statement_rows,
            tool_set: tool_set.map_err(|error| ConfigError::new("HASHPOWER_TOOLS", error))?.unwrap_or_default(),
            hyperliquid: HyperliquidUrls { info: hyperliquid("info")?, exchange: hyperliquid("exchange")? },
            oracles: subgraph(Subgraph::Oracles)?,
            perps: subgraph(Subgraph::Perps)?,
            futures: subgraph(Subgraph::Futures)?,
            vault: subgraph(Subgraph::Vault)?,
            points: subgraph(Subgraph::Points)?,
        })
    }

    /// [`Config::from_vars`] over a fixed list of names and values.
    pub fn from_pairs(pairs: &[(&str, &str)]) -> Result<Self, ConfigError> {
        Self::from_vars(|name| pairs.iter().rfind(|(key, _)| *key == name).map(|(_, value)| (*value).to_owned()))
    }

    /// The origin of the preferred RPC, which is all that may be shown of it.
    pub fn rpc_origin(&self) -> &str {
        self.rpc_urls.first().map_or("", SecretUrl::origin)
    }

    /// The origin of Hyperliquid's API, which is all that may be shown of it.
    pub fn hyperliquid_origin(&self) -> &str {
        self.hyperliquid.info.origin()
    }

    /// An RPC that a browser's wallet may be told of: the network's public one, or the origin of the sandbox.
    pub(crate) fn public_rpc_url(&self) -> &str {
        self.network.default_rpc(self.rpc_origin())
    }

    /// The subgraph's public URL. An operator's own URL is a secret and is never shown.
    pub fn published_subgraph_url(&self, subgraph: Subgraph) -> &str {
        &self.subgraph(subgraph).published
    }

    pub(crate) fn subgraph_url(&self, subgraph: Subgraph) -> &SecretUrl {
        &self.subgraph(subgraph).used
    }

    fn subgraph(&self, subgraph: Subgraph) -> &SubgraphUrl {
        match subgraph {
            Subgraph::Oracles => &self.oracles,
            Subgraph::Perps => &self.perps,
            Subgraph::Futures => &self.futures,
            Subgraph::Vault => &self.vault,
            Subgraph::Points => &self.points,
        }
    }
}

fn split_list(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}

fn parse_url(variable: &str, text: &str) -> Result<SecretUrl, ConfigError> {
    SecretUrl::parse(text)
        .ok_or_else(|| ConfigError::new(variable, "must hold valid URLs that start with http:// or https://"))
}
