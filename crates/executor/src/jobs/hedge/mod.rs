//! The job of `keep_hedge`. What to trade is the core's to say: this gives it the job's past and the policy's room.

mod alerts;
mod bitcoin;
mod history;
mod looking;
mod progress;
mod proposal;
mod sizing;
mod turn;

pub use self::bitcoin::{BitcoinArguments, BitcoinProgress, cushion};
pub(super) use self::bitcoin::{buy_back_on_schedule, work as work_bitcoin_leg};
pub(super) use self::looking::{look, outcome, progress};
pub use self::progress::HedgeProgress;
pub use self::proposal::{HedgeArguments, propose_hedge};
pub use self::turn::sweeps;
pub(super) use self::turn::{LOOK_SECONDS, next, upkeep};
