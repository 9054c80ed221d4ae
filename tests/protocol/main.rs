//! The protocol, the transports and the handling of upstream faults.

#![allow(clippy::unwrap_used, clippy::panic, clippy::indexing_slicing, clippy::string_slice)]

mod arguments;
mod bad_nodes;
mod cancellation;
mod catalog;
mod client;
mod config;
mod fuzz;
mod head;
mod hosting;
mod logs;
mod messages;
mod pace;
mod program;
mod properties;
mod read_ahead;
mod rehearsal;
mod rpc;
mod sharing;
mod stateless;
mod stdio;
mod subgraphs;
#[path = "../support/mod.rs"]
mod support;
mod tool_sets;
