//! `watch`: the duties and alerts that cannot wait for a client.
//!
//! One loop reads the account, raises alerts, and starts the duties that are due. Each duty runs as a task of its own,
//! so that none waits for another, and goes through the engine, which plans it again on a fresh reading. A watcher that
//! is killed and restarted therefore repeats nothing.
//!
//! With a socket, the loop reads when a log is pushed, and otherwise only as often as time itself calls for.

mod activity;
mod alerts;
mod chore;
mod conditions;
mod delivery;
mod duty;
mod gas_watch;
mod guard;
mod heartbeat;
mod hyperliquid;
mod hyperliquid_duty;
mod hyperliquid_stops;
mod job_turns;
mod margin_alert;
mod metrics;
mod options;
mod pace;
mod pushes;
mod reminders;
mod rolls;
mod run;
mod schedule;
mod settlement;
mod signer_watch;
mod stops;
mod subscription;
mod tidying;

pub use self::options::WatchOptions;
pub use self::run::{WatchError, watch};
