//! The three places the exchange runs.

use std::fmt;
use std::str::FromStr;

use alloy_primitives::{Address, address};
use hashpower_core::Contracts;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Network {
    #[default]
    Testnet,
    Mainnet,
    Sandbox,
}

/// A subgraph of the exchange.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subgraph {
    Oracles,
    Perps,
    Futures,
    Vault,
    Points,
}

/// The published addresses beyond the [`Contracts`]. The venues name the oracle they really use through `priceOracle()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Addresses {
    pub hashprice_usd: Address,
    pub hashprice_btc: Address,
    pub btc_usd: Address,
    pub legacy_oracle: Option<Address>,
    pub points: Address,
}

const TESTNET: Addresses = Addresses {
    hashprice_usd: address!("0xc1B2476B81865DC292136851B322bdf89A3F2b37"),
    hashprice_btc: address!("0x6575E5b952822a3DF09619763005371D0B95A7D6"),
    btc_usd: address!("0x37b5E07C59238ad3bB11AC27129387A67F3340B6"),
    legacy_oracle: Some(address!("0xf97a1bbFb5e061eF73dAd8EBF25939d93639fB7F")),
    points: address!("0x153F6cb4386d717AD94791E6Ee8ae37f80315972"),
};

const MAINNET: Addresses = Addresses {
    hashprice_usd: address!("0xe557558a39Fb0D81EAC683Ef5884fb9847aB9584"),
    hashprice_btc: address!("0xCE4140eC552397dc33461BC9404F5dfC28E42251"),
    btc_usd: address!("0x64c911996D3c6aC71f9b455B1E8E7266BcbD848F"),
    legacy_oracle: None,
    points: address!("0x52E1B275D7f925e48f74D304e6d7e8ca489DE6b9"),
};

/// The exchange's ABI packages, and the releases that the public server asks for. Its monitor requires all four.
pub const ABI_PACKAGES: [(&str, &str); 4] = [
    ("@hashpower/oracle-abi", "3.0.0"),
    ("@hashpower/collateral-abi", "4.1.0"),
    ("@hashpower/futures-abi", "6.0.0"),
    ("@hashpower/perps-abi", "5.0.0"),
];

impl Network {
    /// The value of `HASHPOWER_ENV`.
    pub const fn env(self) -> &'static str {
        match self {
            Self::Testnet => "testnet",
            Self::Mainnet => "mainnet",
            Self::Sandbox => "sandbox",
        }
    }

    /// The `network` of every result.
    pub const fn chain_name(self) -> &'static str {
        match self {
            Self::Testnet => "base-sepolia",
            Self::Mainnet => "base",
            Self::Sandbox => "sandbox",
        }
    }

    pub const fn chain_id(self) -> u64 {
        match self {
            Self::Testnet => 84532,
            Self::Mainnet => 8453,
            Self::Sandbox => 31337,
        }
    }

    pub const fn server_name(self) -> &'static str {
        match self {
            Self::Testnet => "dev-hashpower",
            Self::Mainnet => "hashpower",
            Self::Sandbox => "sandbox-hashpower",
        }
    }

    /// Whether a node whose latest block is this old has stopped following the chain. It still answers, from that block.
    /// The sandbox never has, since its clock can be stopped or moved.
    pub const fn is_behind(self, block_age_seconds: u64) -> bool {
        // Base makes several blocks a second. The rest allows for a host whose clock is a little off.
        const MAX_AGE_SECONDS: u64 = 120;
        self.keeps_real_time() && block_age_seconds > MAX_AGE_SECONDS
    }

    /// Whether a latest block this old is reason to ask another node.
    pub const fn is_late(self, block_age_seconds: u64) -> bool {
        self.keeps_real_time() && block_age_seconds > 10
    }

    /// Whether a minute of its upstreams is a minute of ours. The sandbox's clock can be stopped or moved.
    pub const fn keeps_real_time(self) -> bool {
        !matches!(self, Self::Sandbox)
    }

    /// The block explorer's origin.
    pub const fn explorer(self) -> Option<&'static str> {
        match self {
            Self::Testnet => Some("https://sepolia.basescan.org"),
            Self::Mainnet => Some("https://basescan.org"),
            Self::Sandbox => None,
        }
    }

    pub const fn contracts(self) -> Contracts {
        match self {
            Self::Testnet | Self::Sandbox => Contracts::TESTNET,
            Self::Mainnet => Contracts::MAINNET,
        }
    }

    pub const fn addresses(self) -> &'static Addresses {
        match self {
            Self::Testnet | Self::Sandbox => &TESTNET,
            Self::Mainnet => &MAINNET,
        }
    }

    pub(super) fn default_rpc(self, sandbox_url: &str) -> &str {
        match self {
            Self::Testnet => "https://sepolia.base.org",
            Self::Mainnet => "https://mainnet.base.org",
            Self::Sandbox => sandbox_url,
        }
    }

    pub(super) const fn default_docs(self) -> &'static str {
        match self {
            Self::Testnet | Self::Sandbox => "https://dev.hashpower.io",
            Self::Mainnet => "https://hashpower.io",
        }
    }

    pub(super) fn default_hyperliquid(self, sandbox_url: &str) -> String {
        match self {
            Self::Testnet => hashpower_hyperliquid::Network::Testnet.url().to_owned(),
            Self::Mainnet => hashpower_hyperliquid::Network::Mainnet.url().to_owned(),
            Self::Sandbox => format!("{sandbox_url}/hyperliquid"),
        }
    }

    pub(super) fn default_subgraph(self, subgraph: Subgraph, sandbox_url: &str) -> String {
        let (project, tag) = match self {
            Self::Testnet => ("cmmz59uoa7b5201wthnkxbuqy", "dev-latest"),
            Self::Mainnet => ("cmmz5dm4l7ocp01xng61y5nwr", "lmn-latest"),
            Self::Sandbox => return format!("{sandbox_url}/subgraphs/{}", subgraph.name()),
        };
        let slug = match subgraph {
            Subgraph::Oracles => "hpow-oracles",
            Subgraph::Perps => "hpow-derivatives",
            Subgraph::Futures => "hpow-futures",
            Subgraph::Vault => "collateral-vault",
            Subgraph::Points => "hpow-points",
        };
        format!("https://api.goldsky.com/api/public/project_{project}/subgraphs/{slug}/{tag}/gn")
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.env())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("must be testnet, mainnet or sandbox")]
pub struct UnknownNetwork;

impl FromStr for Network {
    type Err = UnknownNetwork;

    fn from_str(text: &str) -> Result<Self, UnknownNetwork> {
        let all = [Self::Testnet, Self::Mainnet, Self::Sandbox];
        all.into_iter().find(|network| network.env().eq_ignore_ascii_case(text.trim())).ok_or(UnknownNetwork)
    }
}

impl Subgraph {
    pub const ALL: [Self; 5] = [Self::Oracles, Self::Perps, Self::Futures, Self::Vault, Self::Points];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Oracles => "oracles",
            Self::Perps => "perps",
            Self::Futures => "futures",
            Self::Vault => "vault",
            Self::Points => "points",
        }
    }
}
