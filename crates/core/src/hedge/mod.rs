//! Hedging a mining fleet's revenue.
//!
//! A miner is long hashprice, so a hedge is a sale: one contract for each PH/s-day. [`plan`] gives each day of
//! production to the nearest expiry, prices each leg from its own book, and runs the legs on an
//! [`Exchange`](crate::Exchange) to learn what collateral they need.

mod basis;
mod bitcoin;
mod collateral;
mod extension;
mod fleet;
mod forecast;
mod leg;
mod measures;
mod payoff;
mod plan;
mod strip;
mod text;

pub use basis::{BasisRisk, DailyPrice, Gap};
pub use bitcoin::{Bitcoin, DifficultyChange, Halving, Retarget, after_retargets};
pub use collateral::{Collateral, collateral_for};
pub use extension::{PerpCarry, Roll, Rolls};
pub use fleet::Fleet;
pub use forecast::Forecast;
pub use leg::{Leg, Quote};
pub use measures::{Efficiency, HashDays, Hashrate, Period, Ratio};
pub use payoff::{Scenario, Short};
pub use plan::{Extension, Plan, Request, Target, Uncovered, plan};
pub use strip::Month;
pub use text::{Unreadable, parse_dollars, parse_power_price};
