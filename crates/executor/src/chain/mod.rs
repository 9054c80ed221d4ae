//! What a wallet asks of the network, through the server's transport with its failover, pacing and redaction.

mod history;
mod hyperliquid;
mod node;

pub use self::history::{Trade, WalletTopic};
pub use self::node::{ChainError, ChainResult, Estimate, GasPrices, GasVerdict, Node, WalletState};
