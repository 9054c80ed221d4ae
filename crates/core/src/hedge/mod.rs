//! Hedging a mining fleet's revenue.
//!
//! A miner is long hashprice, so a hedge is a sale: one contract for each PH/s-day. [`plan`] gives each day of
//! production to the nearest expiry, prices each leg from its own book, and runs the legs on an
//! [`Exchange`](crate::Exchange) to learn what collateral they need. For what the books cannot take, a [`BitcoinLeg`]
//! sizes a short in bitcoin.

mod basis;
mod bitcoin;
mod bitcoin_leg;
mod carried;
mod cash_flow;
mod coins;
mod collateral;
mod cover;
mod extension;
mod fleet;
mod forecast;
pub mod history;
mod leg;
mod measures;
mod payoff;
mod period;
mod plan;
mod request;
mod roll;
mod sizing;
mod stand_in;
mod strip;
mod text;
mod tranche;

pub use basis::{BasisRisk, DailyPrice, Gap};
pub use bitcoin::{Bitcoin, DifficultyChange, Halving, Retarget, after_retargets};
pub use bitcoin_leg::BitcoinLeg;
pub use carried::{Carried, PositionChange};
pub use cash_flow::{CashFlow, cash_flow};
pub use coins::{CoinForecast, Coins};
pub use collateral::{Collateral, collateral_for};
pub(crate) use cover::{Cover, Deferred, HALF, Rate};
pub use extension::{LaterRoll, LaterRolls, PerpCarry, PerpFunding};
pub use fleet::{Fleet, Output, Site};
pub use forecast::Forecast;
pub use leg::{Leg, Quote};
pub use measures::{Efficiency, HashDays, Hashrate, Ratio};
pub use payoff::{Scenario, Short};
pub use period::{CalendarMonth, Period};
pub use plan::{Plan, Uncovered, plan};
pub use request::{Extension, Request, Target};
pub use roll::Roll;
pub use sizing::OutOfReach;
pub use stand_in::{StandIn, USUAL_DIFFICULTY_GROWTH};
pub use strip::Month;
pub use text::{Unreadable, parse_dollars, parse_power_price};
pub use tranche::{Tranche, rise_for_orders};
