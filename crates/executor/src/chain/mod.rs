//! What a wallet asks of the network, through the server's transport with its failover, pacing and redaction.

mod extras;
mod feeds;
mod gas_prices;
mod history;
mod hyperliquid;
mod node;
mod round;
mod socket;

pub use self::extras::{ExtraSlots, Extras, L1Fees};
pub use self::feeds::LogKind;
pub use self::gas_prices::GasPrices;
pub use self::history::{Trade, WalletTopic};
pub use self::node::{ChainError, ChainResult, Estimate, GasVerdict, Node, WalletState};
pub use self::round::Round;
pub use self::socket::{PushedLog, Socket, SocketError};
