//! The owner's limits, and the decisions that follow from them. Nothing here reads the chain or a clock.

mod file;
mod findings;
mod hyperliquid;
mod in_force;
mod judgement;
mod limits;

pub use self::file::{PolicyError, parse_amount, parse_time, template};
pub use self::findings::{Breach, Usage};
pub use self::hyperliquid::{BitcoinRisk, bitcoin_distance_bps, judge_bitcoin_scope};
pub use self::in_force::PolicyInForce;
pub use self::judgement::{Case, judge_scope};
pub use self::limits::{Confirm, HyperliquidLimits, Limit, Policy};
