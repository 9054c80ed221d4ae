//! Fills, fees, margin and calldata of the Hashpower exchange, exactly as its contracts compute them.
//!
//! Nothing here does IO or reads a clock. An [`Exchange`] is a value: set its time and oracle, then give it an
//! [`Action`]. It may hold the whole exchange, or only what one wallet's next order would touch.

pub mod abi;
mod account;
mod action;
mod book;
mod calldata;
mod contracts;
pub mod decimal;
mod event;
mod exchange;
pub mod exposure;
mod funding;
pub mod gas;
pub mod hedge;
mod log;
mod margin;
mod market;
mod oracle;
mod order;
mod payout;
pub mod plan;
mod position;
pub mod preview;
mod release;
mod revert;
mod rules;
mod schedule;
pub mod search;
mod side;
mod units;
mod wide;

pub use account::{Account, Holding, RestingTotals};
pub use action::Action;
pub use book::{Book, Level};
pub use contracts::{BACKSTOP, Contracts, INSURANCE_FUND, MULTICALL3};
pub use event::{Event, Match};
pub use exchange::{Exchange, Execution, LiquidationPrices, Simulation, Vault};
pub use funding::Funding;
pub use log::MalformedLog;
pub use margin::{Exposure, Margins, ReduceLimits, Shocks};
pub use market::{Market, Venue};
pub use oracle::{MarkRange, Oracle};
pub use order::{Intent, Order, OrderId, Reduction, TimeInForce};
pub use payout::{Payout, Settlement, unpaid_at_settlement};
pub use position::Position;
pub use release::{Component, Release};
pub use revert::Revert;
pub use rules::{Caps, Fees, Rules, Shortfall};
pub use schedule::Schedule;
pub use side::Side;
pub use units::{Expiry, Price, Quantity, Timestamp, Usdc};
pub use wide::{BPS, Overflow, WAD, Wide};
