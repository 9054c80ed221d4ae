//! Jobs: work that the owner confirms once, and that the watcher carries on as the caller who asked for it.
//!
//! A job keeps no state in memory. Each pass reads the account, brings the jobs' fills up to it, and asks each job's
//! kind what to send (`kinds.rs`). `directing.rs` applies the rules that all jobs share, and `running.rs` hands the
//! result to the engine, one operation at a time.

mod directing;
mod exits;
mod gas;
mod hedge;
mod kinds;
mod needs;
mod order;
mod running;
mod standing;
mod status;

pub use self::directing::Trading;
pub use self::exits::{as_one_batch, close_at_once, lost_race};
pub use self::hedge::{BitcoinArguments, HedgeArguments, cushion, propose_hedge, sweeps as hedge_sweeps};
pub use self::needs::{Needs, Proposed, plan_start};
pub use self::order::{OrderTerms, propose_order};
pub use self::running::{Pass, begin_stop, child_request, pass, pass_without_chain, stop};
pub use self::standing::{Next, Standing, sweeps};
pub use self::status::JobStatus;
