//! A local Hashpower exchange that speaks JSON-RPC and GraphQL, for offline use and paper trading.
//!
//! The exchange's rules come from `hashpower-core`. This crate adds the chain around them, the token and the feeds,
//! the subgraphs, the accounts that keep a market alive, and a Hyperliquid to hedge on.
//!
//! ```
//! use hashpower_core::{Market, Price};
//! use hashpower_sandbox::Sandbox;
//!
//! let sandbox = Sandbox::seeded()?;
//! sandbox.set_price(Price::new(40_000_000))?;
//! assert!(sandbox.exchange()?.book(Market::Perps).mid() > Some(Price::new(39_900_000)));
//! println!("HASHPOWER_SANDBOX_URL={}", sandbox.url());
//! # Ok::<(), hashpower_sandbox::Error>(())
//! ```

pub mod backtest;
mod bitcoin;
mod bots;
mod chain;
mod clock;
mod contracts;
pub mod daily;
mod economy;
mod error;
mod faults;
mod follow;
mod follower;
mod genesis;
mod http;
mod hyperliquid;
mod hyperliquid_handle;
mod network;
mod node;
mod options;
mod rpc;
mod sandbox;
mod socket;
mod subgraph;
pub mod trace;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use contracts::{BTC_USD_FEED, HASHPRICE_BTC_FEED, HASHPRICE_USD_FEED, Version};
pub use economy::Replay;
pub use error::Error;
pub use faults::{Faults, Lag, MAIN_NODE, Provider, Reorg, SocketFault, SubgraphFaults, Traffic};
pub use genesis::{DEMO_WALLET, FuturesGenesis, Genesis, PerpsGenesis, VenueFees};
pub use hyperliquid::HyperliquidFaults;
pub use hyperliquid_handle::Hyperliquid;
pub use network::{CHAIN_ID, LEAST_BASE_FEE};
pub use options::{Network, Options, Origin};
pub use sandbox::{Receipt, Sandbox};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
