//! Trading Hyperliquid's bitcoin perpetual, through the engine's operations, confirmation, scopes and stop.
//!
//! Start at `running.rs`. A planner from `planning.rs` turns a [`Reading`] into steps, `deciding.rs` checks them before
//! each signature, `committing.rs` journals one, and `sending.rs` finds out what became of it.

mod api_wallet;
mod committing;
mod deciding;
mod errors;
mod planning;
mod reading;
mod risk;
mod running;
mod sending;
mod signing;
mod stopping;

pub use self::api_wallet::{Standing, standing};
pub use self::errors::RENEW;
pub use self::errors::not_linked;
pub use self::planning::{Amount, OrderTerms, plan_cancel, plan_close, plan_order, plan_stops};
pub use self::reading::{OpenOrder, Reading, read};
pub use self::running::{Planner, Submission, carry_on, submit};
pub use self::sending::{follow, recheck};
pub use self::signing::{network, open_key};
pub use self::stopping::{StopReport, finish_stop};
