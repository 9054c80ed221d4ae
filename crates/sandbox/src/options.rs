//! How to start a sandbox.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Genesis, Replay, Version};

/// The default is the deep market under the current contracts, on a free port.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// 0 takes a free one.
    pub port: u16,
    pub origin: Origin,
    /// A history for a seeded market's index to follow.
    pub replay: Option<Replay>,
    /// Orders a day from the buyers and sellers of a thin or replayed market, in place of its usual or saved figure.
    pub flow: Option<u32>,
    /// Ignored when following, where the followed network decides.
    pub version: Version,
    /// Time moves only when told, as it always does from a genesis.
    pub frozen: bool,
    /// Liquidate unhealthy accounts at once, as always happens when following.
    pub liquidate: bool,
    /// A file to keep the chain in, and to resume from.
    pub state: Option<PathBuf>,
    /// RPC URLs of the followed network in order of preference, in place of its public one. They are secret.
    pub source_urls: Vec<String>,
}

/// Where the market comes from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Origin {
    /// The deep market: made up, with history, large books and a price that stands still. `scale` runs from 1 to 10.
    Seeded { seed: u64, scale: u8 },
    /// A made-up market as small as the real one, whose price moves by itself.
    Thin { seed: u64 },
    /// Empty books, and nothing happens unless it is sent.
    Genesis(Box<Genesis>),
    /// A live network's prices and books.
    Follow(Network),
}

impl Default for Origin {
    fn default() -> Self {
        Self::Seeded { seed: 1, scale: 1 }
    }
}

impl Origin {
    /// The command-line options that ask for this.
    pub(crate) fn flags(&self) -> String {
        match self {
            Self::Seeded { seed, scale } => format!("--seed {seed} --scale {scale}"),
            Self::Thin { seed } => format!("--market thin --seed {seed}"),
            Self::Genesis(_) => "the same --genesis file".into(),
            Self::Follow(Network::Testnet) => "--follow testnet".into(),
            Self::Follow(Network::Mainnet) => "--follow mainnet".into(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "camelCase")]
pub enum Network {
    Testnet,
    Mainnet,
}
