//! The core against worked examples from the contracts, and against its own invariants.

#![cfg(test)]

mod examples;
mod exposure;
mod gas;
mod generations;
mod invariants;
mod net_price;
mod planning;
mod statement;
mod units;
mod work;
mod world;
