//! The venue's two networks.

use serde::{Deserialize, Serialize};

/// A signature for one is worthless on the other. The sandbox takes the testnet's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Network {
    /// Real money.
    Mainnet,
    /// Mock USDC.
    Testnet,
}

impl Network {
    /// What `/info` and `/exchange` are appended to.
    pub const fn url(self) -> &'static str {
        match self {
            Self::Mainnet => "https://api.hyperliquid.xyz",
            Self::Testnet => "https://api.hyperliquid-testnet.xyz",
        }
    }

    /// The page on which an owner approves an API wallet.
    pub const fn approval_page(self) -> &'static str {
        match self {
            Self::Mainnet => "https://app.hyperliquid.xyz/API",
            Self::Testnet => "https://app.hyperliquid-testnet.xyz/API",
        }
    }
}
