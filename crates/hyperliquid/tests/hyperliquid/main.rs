//! The crate against the venue's documented rules and examples, and against replies that it has never seen.

#![cfg(test)]

mod answers;
mod arithmetic;
mod replies;
mod statements;

use std::fmt::Debug;
use std::str::FromStr;

use hashpower_core::{Usdc, decimal};
use proptest::prelude::ProptestConfig;
use proptest::test_runner::RngSeed;

/// A size, price or rate from its decimal text.
fn of<T: FromStr<Err: Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

fn usd(text: &str) -> Usdc {
    Usdc::new(decimal::parse(text, Usdc::DECIMALS).unwrap())
}

fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(16), failure_persistence: None, ..Default::default() }
}
