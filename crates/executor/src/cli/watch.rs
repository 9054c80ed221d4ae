//! `watch`, for the home's own wallet or, with no key, for any other.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::time::Duration;

use alloy_primitives::Address;
use hashpower_mcp::{Network, ToolResult};
use tokio::net::TcpListener;

use super::errors;
use super::opening::{address, app, open_to_sign, settings_of_another};
use super::terminal::note;
use super::variables::secret_url;
use crate::engine::Executor;
use crate::home::{Home, write_new};
use crate::watcher::{self, WatchOptions};

/// What a watched wallet's folder has for a policy. It sets no limit, so it allows nothing.
const WATCHED_POLICY: &str = "\
# This wallet is only watched, so nothing here but webhook_url has any effect.
version = 1
webhook_url = \"\"
";

#[derive(Debug, clap::Args)]
pub struct Options {
    /// How often to read the account [default: what fits a free RPC plan; 1100 on the sandbox]
    #[arg(long, value_parser = clap::value_parser!(u64).range(10..=10_000))]
    interval_ms: Option<u64>,
    /// Only send alerts, for this wallet. It needs no key and no init, and signs nothing
    #[arg(long, value_name = "ADDRESS")]
    wallet: Option<String>,
    /// Where that wallet is: sandbox, testnet or mainnet [default: HASHPOWER_ENV, or the home's]
    #[arg(long, requires = "wallet")]
    network: Option<Network>,
    /// Post events here, in place of the policy's webhook_url
    #[arg(long, value_name = "URL", env = "HASHPOWER_WEBHOOK_URL", hide_env_values = true)]
    webhook_url: Option<String>,
    /// Call this about once a minute while healthy, so that a monitor notices a dead host
    #[arg(long, value_name = "URL", env = "HASHPOWER_HEARTBEAT_URL", hide_env_values = true)]
    heartbeat_url: Option<String>,
    /// Serve Prometheus metrics at /metrics on this port
    #[arg(long, value_name = "PORT")]
    metrics_port: Option<u16>,
    /// The address for metrics to listen on. They need no token
    #[arg(long, value_name = "IP", requires = "metrics_port", default_value_t = Ipv4Addr::LOCALHOST.into())]
    metrics_host: IpAddr,
}

pub async fn run(home: &Home, options: &Options) -> ToolResult<()> {
    let watch_options = WatchOptions {
        interval: options.interval_ms.map(Duration::from_millis),
        only_alerts: options.wallet.is_some(),
        webhook: secret_url("--webhook-url or HASHPOWER_WEBHOOK_URL", options.webhook_url.as_deref())?,
        heartbeat: secret_url("--heartbeat-url or HASHPOWER_HEARTBEAT_URL", options.heartbeat_url.as_deref())?,
        metrics: metrics_listener(options).await?,
    };
    let executor = match &options.wallet {
        Some(wallet) => open_watched(home, address(wallet)?, options.network)?,
        None => open_to_sign(home)?,
    };
    Ok(watcher::watch(Arc::new(executor), watch_options).await?)
}

async fn metrics_listener(options: &Options) -> ToolResult<Option<TcpListener>> {
    let Some(port) = options.metrics_port else { return Ok(None) };
    let host = options.metrics_host;
    let cannot_listen = |error| {
        errors::setup(format!("Cannot listen on {host} port {port}: {error}."), "Choose another --metrics-port.")
    };
    let listener = TcpListener::bind((host, port)).await.map_err(cannot_listen)?;
    note(format_args!("Serving metrics on http://{}/metrics", listener.local_addr().map_err(cannot_listen)?));
    Ok(Some(listener))
}

/// Each watched wallet has a folder in the home, so that a restart finds what happened meanwhile.
fn open_watched(home: &Home, wallet: Address, named: Option<Network>) -> ToolResult<Executor> {
    let settings = settings_of_another(home, wallet, named)?;
    let network = settings.network;
    let app = app(Some(&settings))?;
    let folder = Home::locate(Some(home.path().join("watched").join(format!("{network}-{wallet:#x}"))))?;
    folder.create()?;
    if !folder.policy().exists() {
        write_new(&folder.policy(), WATCHED_POLICY.as_bytes())?;
    }
    note(format_args!("Alerts only, on {network}: nothing is signed, so no stop, top-up or settlement is sent."));
    Ok(Executor::open(folder, app, wallet, None)?)
}
