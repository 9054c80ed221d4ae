//! The executor as its users run it: the real program, a sandbox behind a faulty RPC, and a real anvil.

// Helpers outside `#[test]` functions fail the way tests do.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing, clippy::panic)]

mod agents;
mod alerts;
mod answers;
mod anvil;
mod batches;
mod brief;
mod catalog;
mod confirmation;
mod consent;
mod controls;
mod damaged_home;
mod events;
mod exits;
mod foresight;
mod formats;
mod free_plans;
mod fuzz;
mod gas;
mod hedge;
mod hyperliquid;
mod jobs;
mod kept;
mod keyless;
mod keys;
mod kills;
mod late_nodes;
mod limits;
mod losses;
mod older_contracts;
mod outcomes;
mod plan_ids;
mod policy_file;
mod rationed_nodes;
mod remote_signer;
mod reports;
mod restoring;
mod rig;
mod rounds;
mod setbacks;
mod setup;
mod signatures;
mod thin_margin;
mod trailing_and_partial;
mod unattended;
mod watcher;
