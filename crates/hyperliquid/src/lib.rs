//! Hyperliquid's bitcoin perpetual: its units, its arithmetic, and the requests and replies of `/info` and `/exchange`.
//!
//! Nothing here does IO or reads a clock. The caller posts a [`Query`]'s body and hands back the reply. What is needed
//! to sign an [`Action`] is behind the `signing` feature, which the server leaves off.
//!
//! ```
//! use hashpower_core::Usdc;
//! use hashpower_hyperliquid::{Size, info};
//!
//! let query = info::book();
//! assert_eq!(query.body(), r#"{"type":"l2Book","coin":"BTC"}"#);
//! let book = query.read(br#"{"time":1,"levels":[[{"px":"90000.0","sz":"2.0"}],[]]}"#)?;
//! let sale = book.walk(Size::new(-50_000_000), None)?;
//! assert_eq!(sale.value, Usdc::new(45_000_000_000));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs, clippy::disallowed_methods)]

mod account;
mod action;
mod answer;
mod backing;
mod book;
mod costs;
mod grid;
mod history;
pub mod info;
mod margin;
mod market;
mod network;
mod order;
mod query;
#[cfg(feature = "signing")]
mod signing;
pub mod statement;
mod units;

pub use account::{Account, AccountError, AccountMode, ApiWallet, Leverage, PerpsState, Position, Role, SpotState};
pub use action::{Action, Cancel, CancelByCloid, Grouping, OrderKind, OrderRequest, Tif, Tpsl};
pub use answer::{Answer, Reason, Refusal, Status};
pub use backing::{BitcoinBacking, Cushion};
pub use book::{Book, Level, Walk};
pub use costs::{Fees, funding_received};
pub use grid::Grid;
pub use history::{Day, Fill, FundingPayment, FundingRate, LedgerEntry};
pub use margin::{Cross, MarginTiers, Tier, initial_margin};
pub use market::{COIN, Market, OrderFault};
pub use network::Network;
pub use order::{Cloid, Oid, Order, OrderRecord, OrderRef, OrderState};
pub use query::{Pages, Query, Unreadable, WEIGHT_PER_MINUTE};
#[cfg(feature = "signing")]
pub use signing::{Request, SignedRequest, Unsignable, WireSignature};
pub use units::{CoinPrice, Millis, Rate, Size};
