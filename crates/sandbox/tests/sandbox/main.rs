//! The sandbox as its users meet it: over HTTP, and as a program.
#![cfg(test)]

mod checkpoint;
mod contracts;
mod faults;
mod follow;
mod gas;
mod graphql;
mod hyperliquid;
mod indexing;
mod ledgers;
mod migration;
mod program;
mod replay;
mod rpc;
mod seeded;
mod socket;
mod state;
mod support;
mod thin;
mod traces;
