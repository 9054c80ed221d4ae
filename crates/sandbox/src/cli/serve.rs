//! Starts a sandbox as the command line asks.

use std::path::PathBuf;

use hashpower_sandbox::{DEMO_WALLET, Error, Genesis, Network, Options, Origin, Sandbox, Version};

use super::client::DEFAULT_PORT;

#[derive(Debug, PartialEq, clap::Args)]
pub(crate) struct ServeArguments {
    /// Start empty from this genesis file, with time moving only when told
    #[arg(long, value_name = "FILE", conflicts_with_all = ["follow", "seed", "scale"])]
    genesis: Option<PathBuf>,
    /// Mirror a live network's prices and books, read through HASHPOWER_RPC_URL if that is set
    #[arg(long, value_name = "NETWORK", conflicts_with_all = ["seed", "scale", "contracts", "frozen"])]
    follow: Option<Network>,
    /// Keep the chain in this file, and resume from it
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// Which made-up history and book sizes the seeded market gets
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How large the seeded market is, from 1 to 10
    #[arg(long, default_value_t = 1)]
    scale: u8,
    /// The version of the contracts to act as
    #[arg(long, value_name = "VERSION", default_value = "6.19")]
    contracts: Version,
    /// Move time only when told
    #[arg(long)]
    frozen: bool,
    /// Liquidate unhealthy accounts at once, as always happens with --follow
    #[arg(long)]
    liquidate: bool,
}

impl ServeArguments {
    pub(crate) fn start(self, port: Option<u16>) -> Result<Sandbox, Error> {
        let origin = self.origin()?;
        let is_seeded = matches!(origin, Origin::Seeded { .. });
        let sandbox = Sandbox::start(Options {
            port: port.unwrap_or(DEFAULT_PORT),
            origin,
            version: self.contracts,
            frozen: self.frozen,
            liquidate: self.liquidate,
            state: self.state,
            source_urls: std::env::var("HASHPOWER_RPC_URL").unwrap_or_default().split(',').map(String::from).collect(),
        })?;
        sandbox.index_subgraphs()?;
        if is_seeded {
            tracing::info!("The demo wallet is {DEMO_WALLET}");
        }
        Ok(sandbox)
    }

    fn origin(&self) -> Result<Origin, Error> {
        Ok(match (&self.genesis, self.follow) {
            (Some(path), _) => Origin::Genesis(Genesis::read(path)?.into()),
            (None, Some(network)) => Origin::Follow(network),
            (None, None) => Origin::Seeded { seed: self.seed, scale: self.scale },
        })
    }
}
