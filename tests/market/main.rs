//! The market tools, over HTTP against the sandbox.

#![allow(clippy::unwrap_used, clippy::panic, clippy::indexing_slicing)]

mod books;
mod chain_faults;
mod drop_in;
mod history;
mod mangled;
mod orders;
mod outlook;
mod points;
mod positions;
mod rounds;
mod subgraph_faults;
#[path = "../support/mod.rs"]
mod support;
mod world;
