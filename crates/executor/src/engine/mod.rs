//! The one path that every write takes, whoever asks: read, plan, judge, confirm, journal, sign, send and wait.
//!
//! Start at `starting.rs`. The caller's plan turns a [`View`] of the account into steps, `deciding.rs` checks them
//! before each signature, `committing.rs` journals and sends one, and `running.rs` goes on to the last receipt.

mod adapting;
mod admitting;
mod asking;
mod committing;
mod deciding;
mod error;
mod events;
mod executor;
mod expecting;
mod explaining;
mod gas;
mod guessing;
mod job_changes;
mod permission;
mod planning;
mod price_scale;
mod reading;
mod running;
mod shared_loss;
mod starting;
mod stopping;
mod submission;
mod terms;
mod trigger_problems;
mod turns;
mod usage;
mod view;
mod watcher_status;

pub use self::admitting::Admission;
pub use self::asking::must_ask;
pub use self::error::{Error, Obstacle, Refusal, Result, Staleness};
pub use self::events::{EventPage, EventQuery};
pub use self::executor::Executor;
pub use self::explaining::position_in_words;
pub use self::guessing::Likely;
pub use self::job_changes::MAX_OPEN_JOBS;
pub use self::permission::{check_may_add_risk, refuse_if_any};
pub use self::planning::{CloseTerms, PriceLimit, WRITE_TOOLS};
pub use self::price_scale::{IN_BASE_UNITS, check_scale};
pub use self::running::check_wanted;
pub use self::stopping::StopReport;
pub use self::submission::{Outcome, Planner, Rehearsal, Submission};
pub use self::terms::check_hedge_is_current;
pub use self::trigger_problems::{TriggerProblem, hedges_others, trigger_problems};
pub use self::view::{Books, View};
pub use self::watcher_status::WatcherStatus;
