//! Fills, fees, margin and calldata of the Hashpower exchange, exactly as its contracts compute them.
//!
//! Nothing here does IO or reads a clock. An [`Exchange`] is a value: set its time and oracle, then give it an
//! [`Action`]. It may hold the whole exchange, or only what one wallet's next order would touch.
//!
//! ```
//! use alloy_primitives::Address;
//! use hashpower_core::*;
//!
//! let mut exchange = Exchange::new(Contracts::TESTNET, Timestamp::new(1_800_000_000));
//! let price = Price::new(37_660_000);
//! exchange.oracle = Oracle { answer: Oracle::answer_for(price), updated_at: exchange.now, ..Oracle::default() };
//! exchange.shocks = Shocks { initial: WAD * 15 / 100, maintenance: WAD / 10 };
//!
//! // A bid for ten perpetual contracts needs 15% of $376.60.
//! let wallet = Address::repeat_byte(1);
//! let quantity = Quantity::new(10_000_000);
//! let bid = Action::Place(Intent { market: Market::Perps, price, quantity, time_in_force: TimeInForce::Gtc });
//! let refused = exchange.attempt(wallet, &bid);
//! assert_eq!(refused.verdict, Err(Revert::InsufficientMarginBalance));
//! let needed = refused.after.margins(wallet)?.initial;
//! assert_eq!(needed.dollars(), "$56.49");
//!
//! exchange.apply(wallet, &Action::Deposit { amount: needed })?;
//! exchange.apply(wallet, &bid)?;
//! assert_eq!(exchange.book(Market::Perps).best(Side::Buy), Some(price));
//! # Ok::<(), Revert>(())
//! ```

#![warn(missing_docs, clippy::disallowed_methods)]

pub mod abi;
mod account;
mod action;
mod book;
mod calldata;
pub mod compact;
mod contracts;
pub mod decimal;
mod event;
mod exchange;
pub mod exposure;
mod funding;
pub mod gas;
pub mod hedge;
pub mod keep;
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
#[cfg(feature = "schemars")]
mod schema;
pub mod search;
mod side;
pub mod statement;
mod units;
mod wide;
pub mod work;

pub use account::{Account, Holding, RestingTotals};
pub use action::Action;
pub use book::{Book, Level};
pub use contracts::{BACKSTOP, Contracts, INSURANCE_FUND, MULTICALL3};
pub use event::{Event, Match};
pub use exchange::{Exchange, Execution, LiquidationPrices, Movement, Simulation, Vault};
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
pub use units::{DAY, Expiry, Price, Quantity, Timestamp, Usdc};
pub use wide::{BPS, Overflow, WAD, Wide};
