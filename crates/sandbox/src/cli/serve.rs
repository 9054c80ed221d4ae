//! Starts a sandbox as the command line asks.

use std::path::PathBuf;

use hashpower_core::Timestamp;
use hashpower_sandbox::daily::{self, History, Reading};
use hashpower_sandbox::{DEMO_WALLET, Error, Genesis, Network, Options, Origin, Replay, Sandbox, Version};

use super::client::DEFAULT_PORT;

#[derive(Debug, PartialEq, clap::Args)]
pub(crate) struct ServeArguments {
    /// Which seeded market: large books and a price that stands still, or one like the real exchange
    #[arg(long, default_value = "deep", conflicts_with_all = ["genesis", "follow"])]
    market: Depth,
    /// Orders a day from buyers and sellers, from 0 to 288 [default: 12 in the thin market]
    #[arg(long, value_name = "ORDERS", conflicts_with_all = ["genesis", "follow"])]
    flow: Option<u32>,
    /// Start empty from this genesis file, with time moving only when told
    #[arg(long, value_name = "FILE", conflicts_with_all = ["follow", "seed", "scale"])]
    genesis: Option<PathBuf>,
    /// Mirror a live network's prices and books, read through HASHPOWER_RPC_URL if that is set
    #[arg(long, value_name = "NETWORK", conflicts_with_all = ["seed", "scale", "contracts", "frozen"])]
    follow: Option<Network>,
    /// Keep the chain in this file, and resume from it
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// Which made-up prices, orders and book sizes a seeded market gets
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How large the deep market is, from 1 to 10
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
    /// Drive a seeded market's hashprice, and its bitcoin price if that is there, from this daily CSV
    #[arg(long, value_name = "FILE", conflicts_with_all = ["genesis", "follow"])]
    replay: Option<PathBuf>,
    /// The day of the file to begin at, such as 2024-04-01 [default: its first]
    #[arg(long, value_name = "DATE", requires = "replay", value_parser = daily::parse_date)]
    from: Option<Timestamp>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Depth {
    Deep,
    Thin,
}

impl ServeArguments {
    pub(crate) fn start(self, port: Option<u16>) -> Result<Sandbox, Error> {
        let origin = self.origin()?;
        let is_seeded = matches!(origin, Origin::Seeded { .. } | Origin::Thin { .. });
        let sandbox = Sandbox::start(Options {
            port: port.unwrap_or(DEFAULT_PORT),
            origin,
            replay: self.read_replay()?,
            flow: self.flow,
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

    fn read_replay(&self) -> Result<Option<Replay>, Error> {
        let Some(path) = &self.replay else {
            let is_misplaced = self.reading != Reading::default();
            let refusal = "--column, --per, --date-order and --fill-gaps say how to read a --replay file";
            return if is_misplaced { Err(Error::Refused(refusal.into())) } else { Ok(None) };
        };
        let history = History::read(path, &self.reading)?;
        let replay = Replay::new(&history, self.from)?;
        tracing::info!("Replaying {}", history.source());
        Ok(Some(replay))
    }

    fn origin(&self) -> Result<Origin, Error> {
        Ok(match (&self.genesis, self.follow) {
            (Some(path), _) => Origin::Genesis(Genesis::read(path)?.into()),
            (None, Some(network)) => Origin::Follow(network),
            (None, None) if self.market == Depth::Deep => Origin::Seeded { seed: self.seed, scale: self.scale },
            (None, None) if self.scale == 1 => Origin::Thin { seed: self.seed },
            (None, None) => return Err(Error::Refused("the thin market has one size, so it takes no --scale".into())),
        })
    }
}
