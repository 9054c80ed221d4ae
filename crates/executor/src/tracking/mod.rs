//! Keeping the journal in step with the chain.
//!
//! The wallet's own transactions are counted from their receipts. What happens between them, such as a resting order
//! being filled, is inferred by comparing two readings of the account. An audit then checks that in the logs or the
//! subgraphs, and no exit ever waits for one.

mod audit;
mod hyperliquid;
mod inference;
mod job_fills;
mod job_receipts;
mod job_states;
mod job_trades;
mod loss;
mod news;
mod readings;
mod receipts;
mod restored;
mod tracker;
mod triggers;
mod unseen_closes;

pub use self::hyperliquid::HyperliquidTracker;
pub use self::readings::Observation;
pub use self::tracker::Tracker;
pub use self::triggers::REORG_HORIZON;
