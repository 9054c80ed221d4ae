//! Previews, the account and the builders, over HTTP against the sandbox. What they build is really sent.

#![cfg(test)]

mod account;
mod batches;
mod brief;
mod builders;
mod edges;
mod embedding;
mod fund;
mod gas;
mod history;
mod late_nodes;
mod links;
mod mangled;
mod many_wallets;
mod older_contracts;
mod preview;
mod properties;
mod rounds;
mod statements;
#[path = "../support/mod.rs"]
mod support;
mod thin_books;
mod traces;
mod transactions;
mod used_links;
mod world;
mod zeros;
