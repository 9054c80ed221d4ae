//! A local MCP server that holds a Hashpower key and signs within its owner's limits.
//!
//! Tools, terminal commands and the watcher all hand their requests to the [`engine`]. It reads the account, asks the
//! [`policy`] and the owner, writes the [`journal`], and leaves the [`sender`] to get the transaction mined once.
//!
//! Each module uses only those before it: [`model`], [`home`], [`journal`], [`policy`], [`chain`], [`tracking`],
//! [`sender`], [`engine`], `report`, [`hyperliquid`], `either_venue`, [`jobs`], [`watcher`], [`tools`], [`cli`].

pub mod chain;
pub mod cli;
mod either_venue;
pub mod engine;
pub mod home;
pub mod hyperliquid;
pub mod jobs;
pub mod journal;
pub mod model;
pub mod policy;
mod report;
pub mod sender;
pub mod tools;
pub mod tracking;
pub mod watcher;
