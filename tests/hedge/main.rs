//! `plan_hedge` against the sandbox.

#![cfg(test)]

mod advice;
mod arguments;
mod plans;
mod settlement;
#[path = "../support/mod.rs"]
mod support;
mod upstreams;

use alloy_primitives::{Address, Bytes};
use hashpower_core::{Price, Usdc, decimal};
use hashpower_sandbox::{Options, Origin, Sandbox};
use serde_json::{Value, json};
use support::Rig;

const MINER: Address = Address::repeat_byte(0x11);

/// A seeded market whose clock stands still. It lists `3 + scale` expiries.
fn market(seed: u64, scale: u8) -> Rig {
    Rig::on(
        Sandbox::start(Options { origin: Origin::Seeded { seed, scale }, frozen: true, ..Options::default() }).unwrap(),
    )
}

/// A decimal string of the result, in millionths.
fn millionths(value: &Value) -> i128 {
    decimal::parse(value.as_str().unwrap_or_else(|| panic!("{value} is not a string")), 6).unwrap()
}

fn price(dollars: &Value) -> Price {
    Price::try_from(millionths(dollars)).unwrap()
}

fn legs(plan: &Value) -> &[Value] {
    plan["legs"].as_array().unwrap()
}

fn warns(plan: &Value, words: &str) -> bool {
    plan["warnings"].as_array().is_some_and(|all| all.iter().any(|warning| warning.as_str().unwrap().contains(words)))
}

/// Sends a plan's own transactions: the deposit, then each leg.
fn sign(rig: &Rig, wallet: Address, plan: &Value) {
    rig.sandbox.fund(wallet, Usdc::new(millionths(&plan["collateral"]["depositUsd"]))).unwrap();
    let deposit = plan["collateral"]["depositSteps"].as_array().unwrap();
    for step in deposit.iter().chain(legs(plan).iter().map(|leg| &leg["tx"])) {
        let (to, data): (Address, Bytes) = serde_json::from_value(json!([step["to"], step["data"]])).unwrap();
        rig.sandbox.send(wallet, to, data).unwrap_or_else(|error| panic!("{step}: {error}"));
    }
}
