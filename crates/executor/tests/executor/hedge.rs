//! `execute_hedge`.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use hashpower_core::{Timestamp, Usdc};
use serde_json::{Value, json};

use crate::rig::*;

/// An empty vault, bids for 10 at two expiries, and the hedge that sells to both.
fn miner() -> (Desk, Client, Value) {
    let desk = Desk::on(Arc::new(exchange()));
    let legs = [desk.future(0), desk.future(1)].map(|market| {
        desk.other_trades(market, 10, 3_950);
        with(with(order(market, -10, 3_950, "IOC"), "feeUsd", "0.39"), "tx", json!({ "to": OTHER, "data": "0x" }))
    });
    let client = desk.client();
    (desk, client, json!({ "requestId": "hedge", "legs": legs, "risePercent": "50" }))
}

fn positions(desk: &Desk) -> [i128; 2] {
    [0, 1].map(|index| desk.position(desk.future(index)))
}

#[test]
fn one_confirmation_deposits_for_the_rise_and_sells_the_strip() {
    let (desk, mut client, hedge) = miner();
    desk.set("confirm", "\"ask\"");
    assert_eq!(client.ok("execute_hedge", hedge.clone())["status"], "awaiting_approval");
    desk.run(&["approve", "hedge"]).unwrap();
    assert_eq!(client.ok("execute_hedge", hedge)["filledNotional"], "790000000");
    assert_eq!((positions(&desk), desk.mined()), ([-10, -10], 3));
    let is_healthy_at =
        |cents| desk.sandbox.exchange().unwrap().at_index(price(cents)).unwrap().is_healthy(desk.wallet);
    assert_eq!([6_000, 6_005].map(is_healthy_at), [Ok(true), Ok(false)]);

    let _watcher = desk.watch();
    let last = desk.future(1).expiry().unwrap();
    desk.sandbox.mine_at(Timestamp::new(last.get() - 3 * DAY - 1)).unwrap();
    desk.pass(0);
    desk.let_watcher_act();
    assert_eq!(desk.events("hedge_due_to_roll").len(), 0);
    desk.pass(1);
    desk.let_watcher_act();
    desk.let_watcher_act();
    assert_eq!(desk.events("hedge_due_to_roll").len(), 1);
}

#[test]
fn what_the_plan_set_aside_for_funding_is_deposited_too() {
    let deposited = |reserve: Value| {
        let (desk, mut client, mut hedge) = miner();
        if !reserve.is_null() {
            hedge["legs"].as_array_mut().unwrap().iter_mut().for_each(|leg| leg["reserve"] = reserve.clone());
        }
        client.call("execute_hedge", hedge).map(|_| desk.collateral().get())
    };
    assert_eq!(deposited(json!("25000000")).unwrap() - deposited(Value::Null).unwrap(), 25_000_000);
    assert_eq!(deposited(json!("-1")).unwrap_err()["code"], "invalid_argument");
}

#[test]
fn the_whole_hedge_is_checked_before_the_deposit() {
    let (desk, mut client, hedge) = miner();
    let fresh = with(hedge, "requestId", Value::Null);
    let mut code = |arguments: Value, id: &str| {
        client.call("execute_hedge", with(arguments, "requestId", id)).unwrap_err()["code"].clone()
    };
    assert_eq!(code(with(fresh.clone(), "risePercent", "2000"), "rise"), "insufficient_usdc");
    assert_eq!(code(with(fresh.clone(), "validUntil", "1700000000"), "old"), "plan_stale");
    let crossing = json!([order(desk.future(2), -1, 4_000, "GTC"), order(desk.future(2), 1, 4_000, "GTC")]);
    assert_eq!(code(with(fresh.clone(), "legs", crossing), "crossing"), "self_cross");
    desk.set("max_daily_usdc", "789.99");
    assert_eq!(code(fresh.clone(), "budget"), "policy_refused");
    desk.set("max_daily_usdc", "790");
    desk.other_trades(desk.future(1), -1, 3_950);
    desk.sandbox
        .act(OTHER, &hashpower_core::plan::cancel(desk.sandbox.exchange().unwrap().orders_of(OTHER))[0])
        .unwrap();
    assert_eq!(code(fresh, "moved"), "plan_stale");
    assert_eq!((desk.mined(), desk.collateral()), (0, Usdc::ZERO));
}

#[test]
fn a_leg_may_not_cross_the_wallets_own_order() {
    let (desk, mut client, hedge) = miner();
    desk.sandbox.deposit(desk.wallet, usdc(100)).unwrap();
    client.ok("place_order", order(desk.future(0), 1, 3_960, "GTC"));
    assert_eq!(client.call("execute_hedge", hedge).unwrap_err()["code"], "self_cross");
}

#[test]
fn if_one_leg_cannot_fill_none_trades_and_the_deposit_remains() {
    let (desk, mut client, hedge) = miner();
    let (sandbox, second, sends) = (Arc::clone(&desk.sandbox), desk.future(1), AtomicU32::new(0));
    desk.proxy.hook(move |request| {
        if request.is("eth_sendRawTransaction") && sends.fetch_add(1, SeqCst) == 2 {
            let thief = alloy_primitives::Address::repeat_byte(0x33);
            sandbox.deposit(thief, usdc(100)).unwrap();
            trades_elsewhere(&sandbox, thief, second, -1, 3_950);
        }
        request.forward()
    });
    let error = client.call("execute_hedge", hedge).unwrap_err();
    let cause = error["cause"].as_str().unwrap();
    assert!(cause.contains("TimeInForceNotFilled") && cause.contains("remains in the vault"), "{cause}");
    assert!(positions(&desk) == [0, 0] && desk.collateral() > Usdc::ZERO);
}

#[test]
fn two_waiting_hedges_cannot_count_the_same_collateral() {
    let (desk, mut client, hedge) = miner();
    desk.sandbox.deposit(desk.wallet, usdc(450)).unwrap();
    desk.set("confirm", "\"ask\"");
    desk.set("min_liquidation_distance_bps", "500");
    for (leg, id) in ["first", "second"].into_iter().enumerate() {
        client.ok("execute_hedge", json!({ "requestId": id, "legs": [hedge["legs"][leg]], "risePercent": "50" }));
    }
    desk.run(&["approve", "first"]).unwrap();
    assert!(desk.run(&["approve", "second"]).unwrap_err().contains("no longer survive the stated rise"));
    assert_eq!(positions(&desk), [-10, 0]);
}

#[test]
fn the_deposit_is_the_plans_and_survives_the_rise_if_every_leg_fills_at_its_limit() {
    let (desk, mut client, _) = miner();
    desk.set("confirm", "\"ask\"");
    let plan =
        client.ok("plan_hedge", json!({ "hashrate": "0.2 PH/s", "days": 40, "slippageBps": 300, "risePercent": "50" }));
    client
        .ok("execute_hedge", json!({ "requestId": "hedge", "legs": plan["legs"], "risePercent": plan["risePercent"] }));
    let exchange = desk.sandbox.exchange().unwrap();
    desk.sandbox.act(OTHER, &hashpower_core::plan::cancel(exchange.orders_of(OTHER))[0]).unwrap();
    for (index, leg) in plan["legs"].as_array().unwrap().iter().enumerate() {
        let cents = leg["price"].as_str().unwrap().parse::<u64>().unwrap() / 10_000;
        desk.other_trades(desk.future(index), 10, cents);
    }
    desk.run(&["approve", "hedge"]).unwrap();
    assert_eq!(client.used("max_daily_deposit_usdc"), plan["collateral"]["depositUsd"]);
    assert_eq!(desk.sandbox.exchange().unwrap().at_index(price(6_000)).unwrap().is_healthy(desk.wallet), Ok(true));
}

#[test]
fn if_the_perpetual_leg_fails_the_error_says_that_the_futures_stand() {
    let (desk, mut client, hedge) = miner();
    desk.sandbox.deposit(desk.wallet, usdc(1_000)).unwrap();
    desk.other_trades(PERPS, 2, 3_990);
    let sandbox = Arc::clone(&desk.sandbox);
    desk.proxy.hook(move |request| {
        let exchange = sandbox.exchange().unwrap();
        let bids = exchange.orders_of(OTHER).filter(|bid| bid.market == PERPS && request.is("eth_sendRawTransaction"));
        hashpower_core::plan::cancel(bids).iter().for_each(|cancel| drop(sandbox.act(OTHER, cancel)));
        request.forward()
    });
    let legs = json!([hedge["legs"][0], order(PERPS, -2, 3_990, "FOK")]);
    let hedge = with(hedge, "legs", legs);
    desk.set("confirm", "\"ask\"");
    client.ok("execute_hedge", hedge.clone());
    let in_terminal = desk.run(&["approve", "hedge"]).unwrap_err();
    assert_eq!((positions(&desk), desk.position(PERPS)), ([-10, 0], 0));
    let repeated = client.call("execute_hedge", hedge).unwrap_err().to_string();
    for words in [in_terminal, repeated, client.ok("get_operation", json!({ "requestId": "hedge" })).to_string()] {
        let wanted = ["The futures legs went through", "sold 10 at $39.50", "plan_hedge with the wallet"];
        assert!(wanted.iter().all(|part| words.contains(part)) && !words.contains("new requestId"), "{words}");
    }
}

#[test]
fn a_long_strip_says_what_traded_and_what_rests() {
    let (desk, mut client, hedge) = miner();
    desk.other_trades(desk.future(2), 1, 3_950);
    let legs = json!([hedge["legs"][0], hedge["legs"][1], order(desk.future(2), -2, 3_950, "GTC")]);
    let summary = client.ok("execute_hedge", with(hedge, "legs", legs))["summary"].to_string();
    assert!(summary.contains("in full: 2; in part: 1; resting: 1; traded in all: $829.50"), "{summary}");
}
