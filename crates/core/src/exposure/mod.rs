//! How much an account has at stake, and what a list of steps would do to that.
//!
//! These are the terms in which an owner's limits are written. The limits themselves are not here.

mod assessment;
mod distance;
mod expiring;
mod measures;
mod orders;

pub use assessment::{AssessedOrder, Assessment, Circumstances, Purpose};
pub use distance::{Cushion, deposit_for_distance, is_nearer, liquidation_distance_bps, withdrawal_within_distance};
pub use expiring::{AfterExpiry, nearest_after_expiry};
pub use measures::{after, cost_against_mark, gross_position, resting_notional, sizes_by_side};
pub use orders::{adding_risk, trim_reduce_only, without_new_orders};
