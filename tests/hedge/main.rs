//! `plan_hedge` against the sandbox.

#![cfg(test)]

mod advice;
mod arguments;
mod bitcoin;
mod both_accounts;
mod both_statements;
mod perpetual;
mod plans;
mod real_market;
mod rolls;
mod settlement;
mod sites;
#[path = "../support/mod.rs"]
mod support;
mod upstreams;

use alloy_primitives::{Address, Bytes};
use alloy_sol_types::{SolCall, sol};
use hashpower_core::{Expiry, Price, Timestamp, Usdc, decimal};
use hashpower_sandbox::{Genesis, HASHPRICE_BTC_FEED, Options, Origin, Sandbox};
use serde_json::{Value, json};
use support::Rig;

const MINER: Address = Address::repeat_byte(0x11);
const START: u64 = 1_799_125_200;
const FIRST_DATE: Expiry = Expiry::new(1_800_878_400);

/// Empty books, where nothing happens unless it is sent.
fn empty_market() -> Rig {
    Rig::on(Sandbox::from_genesis(Genesis::new(Timestamp::new(START), FIRST_DATE)).unwrap())
}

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

/// The market as thin as the real one, with no other traders and a clock that stands still.
fn thin_market() -> Rig {
    let options = Options { origin: Origin::Thin { seed: 1 }, frozen: true, flow: Some(0), ..Options::default() };
    Rig::on(Sandbox::start(options).unwrap())
}

sol! {
    function relay(
        uint32 height, uint64 time, int128 difficulty, int128 averageFees, uint64 epochStartedAt,
        uint64 previousEpochStartedAt, int128 previousDifficulty, int128 answer, uint64 updatedAt
    );
}

/// Puts Bitcoin at `height`, with every block of its epoch `pace` seconds apart, and hashprice at $40.
fn set_bitcoin(rig: &Rig, height: u32, pace: u64, fees: i128) {
    let now = rig.sandbox.exchange().unwrap().now.get();
    let started = now - u64::from(height % 2_016) * pace;
    let difficulty = 130_000_000_000_000;
    let call =
        relayCall::new((height, now, difficulty, fees, started, started - 14 * 86_400, difficulty, 4_000_000_000, now));
    rig.sandbox.send(MINER, HASHPRICE_BTC_FEED, call.abi_encode()).unwrap();
}

fn summary(plan: &Value) -> &str {
    plan["summary"].as_str().unwrap()
}

fn sold(plan: &Value) -> i128 {
    legs(plan).iter().map(|leg| millionths(&leg["contracts"])).sum()
}

fn legs(plan: &Value) -> &[Value] {
    plan["legs"].as_array().unwrap()
}

fn warns(plan: &Value, words: &str) -> bool {
    plan["warnings"].as_array().is_some_and(|all| all.iter().any(|warning| warning.as_str().unwrap().contains(words)))
}

/// Sends a plan's own transactions: the deposit, the roll, then each leg.
fn sign(rig: &Rig, wallet: Address, plan: &Value) {
    rig.sandbox.fund(wallet, Usdc::new(millionths(&plan["collateral"]["depositUsd"]))).unwrap();
    let deposit = plan["collateral"]["depositSteps"].as_array().unwrap();
    let roll = plan.pointer("/roll/tx").filter(|tx| !tx.is_null());
    send(rig, wallet, deposit.iter().chain(roll).chain(legs(plan).iter().map(|leg| &leg["tx"])));
}

fn send<'a>(rig: &Rig, wallet: Address, steps: impl IntoIterator<Item = &'a Value>) {
    for step in steps {
        let (to, data): (Address, Bytes) = serde_json::from_value(json!([step["to"], step["data"]])).unwrap();
        rig.sandbox.send(wallet, to, data).unwrap_or_else(|error| panic!("{step}: {error}"));
    }
}
