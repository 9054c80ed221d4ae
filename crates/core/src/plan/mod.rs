//! From a goal to actions, each checked by running it on a copy of the exchange.

mod close;
mod limits;
mod net_price;
mod orders;
mod sizing;
mod stress;

pub use close::{ClosePlan, CloseRequest, SETTLEMENT_GAS, Scope, close};
pub use limits::{
    bound_from_mark, close_limit, fair_range_bps, limit_from_mid, reference_price, slippage_to_reach, within,
};
pub use net_price::{NetPriceError, meet_net_price, net_price};
pub use orders::{Change, ChangeError, cancel, crosses, ids_to_cancel, modify};
pub use sizing::{deposit_needed, largest_quantity};
pub use stress::{Scenario, Stressed, stress};
