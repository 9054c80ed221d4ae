//! From a goal to actions, each checked by running it on a copy of the exchange.

mod close;
mod limits;
mod orders;
mod sizing;
mod stress;

pub use close::{ClosePlan, CloseRequest, Scope, close};
pub use limits::{bound_from_mark, fair_range_bps, limit_from_mid, reference_price, within};
pub use orders::{Change, ChangeError, cancel, crosses, modify};
pub use sizing::{AMPLE, deposit_needed, largest_quantity};
pub use stress::{Scenario, Stressed, stress};
