//! Hyperliquid's bitcoin perpetual, behind `/hyperliquid/info` and `/hyperliquid/exchange`.
//!
//! It knows nothing of the chain. The node tells it each new time and bitcoin price, and saves what changed.

mod account;
mod exchange;
mod gateway;
mod history;
mod info;
mod maker;
mod matching;
mod signers;
mod terms;
mod upkeep;
mod venue;
mod wire;

pub use gateway::HyperliquidFaults;
pub(crate) use gateway::{Gateway, Reply, Route};
pub(crate) use signers::Approval;
pub(crate) use venue::Saved;
