//! Killing the executor at random while the node loses requests and replies.
//!
//! `KILLS=200` is the full run, and `SEED` chooses another.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use alloy_primitives::keccak256;
use hashpower_core::{Action, Contracts, decimal};
use serde_json::{Value, json};

use crate::rig::*;

/// Request `n` has an amount that no other has, by which the chain shows how often it ran.
fn request(n: i128) -> (&'static str, Value) {
    let (tool, arguments) = match n % 4 {
        0 => ("deposit", json!({ "amount": (1_000_000 + n).to_string() })),
        1 => ("place_order", order(PERPS, 0, 3_900, "GTC")),
        _ => ("place_order", order(PERPS, 0, 4_000, "IOC")),
    };
    let arguments = if tool == "deposit" { arguments } else { with(arguments, "quantity", (100_000 + n).to_string()) };
    (tool, with(with(arguments, "requestId", n.to_string()), "validForSeconds", 10))
}

/// How many times each request succeeded on the chain.
fn runs(desk: &Desk) -> BTreeMap<i128, u32> {
    let mut runs = BTreeMap::new();
    for raw in desk.proxy.offered() {
        let hash = keccak256(alloy_primitives::hex::decode(raw).unwrap());
        if rpc(desk.sandbox.url(), "eth_getTransactionReceipt", json!([hash]))["status"] != "0x1" {
            continue;
        }
        let mined = rpc(desk.sandbox.url(), "eth_getTransactionByHash", json!([hash]));
        let data = alloy_primitives::hex::decode(mined["input"].as_str().unwrap()).unwrap();
        match Action::decode(&Contracts::TESTNET, mined["to"].as_str().unwrap().parse().unwrap(), &data) {
            Some(Action::Deposit { amount }) => *runs.entry(amount.get() - 1_000_000).or_default() += 1,
            Some(Action::Place(intent)) => *runs.entry(intent.quantity.get() - 100_000).or_default() += 1,
            _ => {}
        }
    }
    runs
}

#[test]
fn kills_and_dropped_replies_duplicate_lose_and_overspend_nothing() {
    let (kills, seed) = (i128::from(setting("KILLS", 16)), setting("SEED", 1));
    let (desk, mut random) = (Desk::new(), fastrand::Rng::with_seed(seed));
    // About 85% of what is asked for, so that the budgets bite.
    let (notional_budget, deposit_budget) = (usdc(kills * 5 / 2), usdc(kills / 5 + 1));
    desk.set("max_daily_usdc", &decimal::format(notional_budget, 6));
    desk.set("max_daily_deposit_usdc", &decimal::format(deposit_budget, 6));
    desk.set("max_orders_per_minute", "1000");
    desk.other_trades(PERPS, -1_000, 4_000);

    // Counts down the requests that the process may still make.
    let fuse = Arc::new(AtomicI64::new(0));
    let (burning, faults) = (Arc::clone(&fuse), Mutex::new(random.fork()));
    desk.proxy.hook(move |request| {
        burning.fetch_sub(1, SeqCst);
        let is_fragile = request.is("eth_sendRawTransaction") || request.is("eth_getTransactionReceipt");
        let fault = faults.lock().unwrap().u8(..if is_fragile { 5 } else { 60 });
        if fault == 0 { None } else { request.forward().filter(|_| fault != 1) }
    });

    let mut statuses = BTreeMap::new();
    for n in 0..kills {
        let (tool, arguments) = request(n);
        let mut victim = desk.client();
        victim.ok("list_operations", json!({ "limit": 1 }));
        fuse.store(random.i64(6..if tool == "deposit" { 44 } else { 26 }), SeqCst);
        victim.begin(tool, arguments.clone());
        let _ = (0..300).any(|_| {
            std::thread::sleep(Duration::from_millis(1));
            fuse.load(SeqCst) <= 0
        });
        std::thread::sleep(Duration::from_micros(random.u64(..4_000)));
        drop(victim);
        let next_step = desk.journal().next_steps().remove(&n.to_string());
        let stage = next_step.map_or("not journaled".to_owned(), |step| format!("before step {step}"));
        *statuses.entry(format!("killed while {stage}")).or_insert(0) += 1;

        // Some requests are left for later, so that their nonces are in the way of others.
        if random.u8(..4) > 0 {
            let _ = desk.client().call(tool, arguments);
        }
    }

    desk.proxy.heal();
    let mut client = desk.client();
    let mut confirmed = BTreeMap::new();
    for n in 0..kills {
        let (tool, arguments) = request(n);
        let outcome = client.call(tool, arguments);
        let status = outcome.map_or_else(|error| error["details"]["status"].clone(), |result| result["status"].clone());
        assert!(["confirmed", "refused", "expired"].contains(&status.as_str().unwrap()), "request {n} is {status}");
        confirmed.extend((status == "confirmed").then_some((n, 1)));
        *statuses.entry(status.to_string()).or_insert(0) += 1;
    }
    println!("seed {seed}: {statuses:#?}");
    assert_eq!(runs(&desk), confirmed, "each confirmed request ran once, and no other ran");

    let of = |kind: fn(i128) -> bool| confirmed.keys().copied().filter(move |n| kind(n % 4));
    let notional: i128 = of(|kind| kind > 0).map(|n| (100_000 + n) * if n % 4 == 1 { 39 } else { 40 }).sum();
    let deposited: i128 = of(|kind| kind == 0).map(|n| 1_000_000 + n).sum();
    assert!(notional > 0 && notional <= notional_budget.get() && deposited <= deposit_budget.get());
    assert_eq!(client.used("max_daily_usdc"), decimal::format(notional, 6));
    assert_eq!(client.used("max_daily_deposit_usdc"), decimal::format(deposited, 6));
}
