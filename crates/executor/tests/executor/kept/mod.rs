//! `keep_hedge`, one rule at a time and for months on a fast clock.
//!
//! `DAYS=180` is the full run, and `SEED` chooses another. `HISTORY` names a daily file to replay in place of the
//! made-up paths, from the dates `RALLY_FROM` and `CRASH_FROM`.

mod audit;
mod bitcoin;
mod cases;
mod farm;
mod halving;
mod long_runs;
mod miner;
mod mishaps;
mod paths;
mod statements;
mod tokens;
mod unwatched;
