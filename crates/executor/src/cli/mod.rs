//! The commands. Running one is what shows that the owner, and not a model, is asking.

mod agent;
mod commands;
mod control;
mod errors;
mod events;
mod history;
mod hyperliquid;
mod jobs;
mod opening;
mod remote;
mod serve;
mod setup;
mod statement;
mod status;
mod sweep;
mod terminal;
mod variables;
mod watch;

pub use self::commands::main;
