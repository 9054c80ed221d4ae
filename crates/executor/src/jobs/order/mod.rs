//! The job of `work_order`: one leg, and the collateral for it.

mod collateral;
mod progress;
mod proposal;
mod turn;

pub use self::progress::OrderProgress;
pub use self::proposal::{OrderTerms, propose_order};
pub(super) use self::turn::{look_seconds, next};
