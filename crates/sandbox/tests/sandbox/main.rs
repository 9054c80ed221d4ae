//! The sandbox as its users meet it: over HTTP, and as a program.
#![cfg(test)]

mod checkpoint;
mod contracts;
mod faults;
mod follow;
mod graphql;
mod indexing;
mod program;
mod rpc;
mod seeded;
mod state;
mod support;
mod thin;
mod traces;
