//! Lost requests and replies, rate limits, a clock that steps, and kills.
//!
//! `KILLS=200` is the full run, and `SEED` chooses another.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hashpower_core::{Usdc, decimal};
use hashpower_hyperliquid::Size;

use super::*;

/// A desk that is short 0.01 BTC, so that an order is one request.
fn short() -> (Desk, Client) {
    let desk = trading();
    let mut client = desk.client();
    client.ok("place_order", take("-0.01"));
    (desk, client)
}

fn payloads(desk: &Desk) -> Vec<Value> {
    desk.proxy.seen().into_iter().filter(is_order).skip(1).collect()
}

#[test]
fn the_same_id_replays_and_other_arguments_conflict_across_venues() {
    let (desk, mut client) = short();
    let sale = with(take("-0.02"), "requestId", "once");
    let first = client.ok("place_order", sale.clone());
    let again = desk.client().ok("place_order", sale);
    assert_eq!((&again["replayed"], &again["hyperliquid"]), (&json!(true), &first["hyperliquid"]));
    assert_eq!(client.error("place_order", with(take("-0.03"), "requestId", "once"))["code"], "request_conflict");
    assert_eq!(client.error("place_order", bid("once"))["code"], "request_conflict");
    assert_eq!(desk.bitcoin(), "-0.03");
}

#[test]
fn the_id_nonce_expiry_and_payload_are_on_disk_before_anything_leaves() {
    let (desk, mut client) = short();
    let path = desk.home().join("journal.sqlite");
    let found = Arc::new(Mutex::new(Value::Null));
    let seen = Arc::clone(&found);
    desk.proxy.hook(move |request| {
        if is_order(&request.body) {
            let sql =
                "SELECT json_array(cloid, nonce, expires_ms, json(payload)) FROM dispatches WHERE state = 'pending'";
            let row: String = rusqlite::Connection::open(&path).unwrap().query_row(sql, [], |row| row.get(0)).unwrap();
            *seen.lock().unwrap() = row.parse().unwrap();
        }
        request.forward()
    });
    client.ok("place_order", with(take("-0.02"), "validForSeconds", 20));
    let sent = &payloads(&desk)[0];
    assert_eq!(
        *found.lock().unwrap(),
        json!([sent["action"]["orders"][0]["c"], sent["nonce"], sent["expiresAfter"], sent])
    );
    assert!(sent["expiresAfter"].as_u64().unwrap() - sent["nonce"].as_u64().unwrap() <= 20_000);
}

#[test]
fn a_dropped_reply_is_settled_by_asking_for_the_id_whatever_the_action() {
    let desk = trading();
    let mut client = desk.client();
    desk.venue_faults(HyperliquidFaults { drop_replies: 100, ..Default::default() });
    let sale = client.ok("place_order", take("-0.02"));
    assert_eq!(sale["hyperliquid"]["orders"][0]["filledBtc"], "-0.02");
    assert_eq!(sale["fee"], json!(desk.venue_fills()[0].fee));
    assert!(says(&client.ok("place_order", rest("-0.01", 104_000))["summary"], "resting"));
    client.ok("set_tpsl", stop_at(110_000));
    client.ok("set_tpsl", stop_at(111_000));
    assert!(says(&client.ok("cancel_orders", there())["summary"], "cancelled 1 order"));
    let unmatched = with(rest("-0.01", 104_000), "timeInForce", "IOC");
    assert_eq!(client.error("place_order", unmatched)["code"], "hyperliquid_refused");
    assert_eq!([desk.venue_asked("updateLeverage"), desk.venue_asked("order"), desk.venue_asked("cancel")], [1, 5, 2]);
    assert_eq!((desk.bitcoin(), desk.venue_stops()), ("-0.02".to_owned(), vec!["111000".to_owned()]));
}

#[test]
fn a_dropped_request_is_sent_again_as_the_same_bytes() {
    let (desk, mut client) = short();
    desk.venue_faults(HyperliquidFaults { drop_requests: 2, ..Default::default() });
    client.ok("place_order", take("-0.02"));
    let sent = payloads(&desk);
    assert!(sent.len() == 3 && sent.iter().all(|payload| *payload == sent[0]), "{sent:?}");
    assert_eq!(desk.bitcoin(), "-0.03");
}

#[test]
fn the_refusal_of_a_second_sending_is_not_taken_for_the_firsts() {
    let (desk, mut client) = short();
    // The first sending trades, its reply is lost, and the venue denies knowing the order until a second has come.
    let sendings = AtomicI64::new(0);
    desk.proxy.hook(move |request| {
        if is_order(&request.body) {
            return request.forward().filter(|_| sendings.fetch_add(1, SeqCst) > 0);
        }
        let is_late = request.body["type"] == "orderStatus" && sendings.load(SeqCst) < 2;
        if is_late { Some(json!({ "status": "unknownOid" })) } else { request.forward() }
    });
    let result = client.ok("place_order", take("-0.02"));
    assert_eq!((&result["hyperliquid"]["orders"][0]["filledBtc"], payloads(&desk).len()), (&json!("-0.02"), 2));
    assert_eq!(desk.bitcoin(), "-0.03");
}

#[test]
fn an_unknown_outcome_holds_its_budget_until_the_venue_can_be_asked() {
    let (desk, mut client) = short();
    let is_cut_off = AtomicBool::new(false);
    desk.proxy.hook(move |request| {
        if is_order(&request.body) && !is_cut_off.swap(true, SeqCst) {
            request.forward();
        }
        request.forward().filter(|_| request.body["type"] != "orderStatus" && request.body["action"].is_null())
    });
    let sale = with(with(take("-0.02"), "requestId", "lost"), "validForSeconds", 5);
    let error = client.error("place_order", sale.clone());
    assert_eq!((&error["code"], &error["retryable"]), (&json!("outcome_unknown"), &json!(true)), "{error}");
    assert!(error["details"]["operation"]["hyperliquid"]["orders"][0]["filledBtc"].is_null(), "{error}");
    assert_eq!(client.ok("get_limits", json!({}))["hyperliquid"]["pendingRequests"], 1);
    assert_eq!(client.used("hyperliquid_max_position_usdc"), "5000", "it is counted as filled and as in flight");

    desk.proxy.heal();
    assert_eq!(client.ok("get_operation", json!({ "requestId": "lost" }))["status"], "confirmed");
    assert_eq!(client.ok("place_order", sale)["replayed"], true);
    assert_eq!((desk.bitcoin(), client.used("hyperliquid_max_position_usdc")), ("-0.03".to_owned(), "3000".to_owned()));
}

#[test]
fn a_request_that_arrives_after_its_expiry_does_nothing() {
    let (desk, mut client) = short();
    desk.venue_faults(HyperliquidFaults { late_requests: 100, delay_seconds: 600, ..Default::default() });
    client.begin("place_order", take("-0.02"));
    desk.until("it has been sent", || desk.venue_asked("order") > 1);
    desk.pass(40);
    let error = client.finish().unwrap_err();
    assert_eq!(error["code"], "expired", "{error}");
    desk.pass(700);
    assert_eq!(desk.bitcoin(), "-0.01");
}

#[test]
fn a_rate_limit_delays_an_order_or_refuses_it_unsigned_and_never_repeats_it() {
    let desk = trading().through(&["direct"]);
    let mut client = desk.client();
    let mut limited = 0;
    // The allowance runs out at each stage of an order in turn: the reading, the sending and the fills.
    for (n, weight_limit) in (30..260).step_by(19).enumerate() {
        desk.sandbox.advance(61).unwrap();
        desk.venue_faults(HyperliquidFaults { weight_limit: Some(weight_limit), ..Default::default() });
        let sale = with(with(take("-0.001"), "requestId", n), "validForSeconds", 120);
        let refused = desk.venue().traffic().refused;
        client.begin("place_order", sale.clone());
        if holds_within(Duration::from_millis(700), || desk.venue().traffic().refused > refused + 1) {
            limited += 1;
        }
        desk.venue_faults(HyperliquidFaults::default());
        if let Err(error) = client.finish() {
            assert_eq!(error["retryable"], true, "{error}");
            client.ok("place_order", sale);
        }
        assert_eq!(desk.venue_fills().len(), n + 1);
    }
    assert!(limited > 0);
}

#[test]
fn a_clock_that_steps_back_ends_the_sending_and_nonces_follow_the_venues_clock() {
    let (desk, mut client) = short();
    desk.proxy.hook(|request| if is_order(&request.body) { None } else { request.forward() });
    client.begin("place_order", with(take("-0.02"), "validForSeconds", 120));
    desk.until("it has been sent", || !payloads(&desk).is_empty());
    desk.journal().step_clock_back(3_600);
    assert_eq!(client.finish().unwrap_err()["code"], "expired");
    desk.proxy.heal();

    // This machine is now ten days behind the venue, which refuses a nonce that is two days old.
    desk.pass(10 * DAY);
    client.ok("place_order", take("-0.03"));
    assert_eq!(desk.bitcoin(), "-0.04");
}

/// Request `n` has a size that no other has, by which the venue shows how often it ran.
fn size_of(n: i128) -> Size {
    Size::new(-(100 + n) * 1_000)
}

fn request(n: i128) -> Value {
    let size = size_of(n).to_string();
    let order = if n % 3 == 0 { rest(&size, 104_000) } else { take(&size) };
    with(with(order, "requestId", n.to_string()), "validForSeconds", 10)
}

#[test]
fn kills_and_dropped_replies_duplicate_lose_and_overspend_nothing() {
    let kills = i128::from(setting("KILLS", 12));
    let seed = setting("SEED", 1);
    let mut random = fastrand::Rng::with_seed(seed);
    let desk = trading();
    desk.venue().fund(desk.wallet, usdc(100_000)).unwrap();
    // About 80% of what is asked for, so that the budget bites.
    let budget = usdc((0..kills).map(|n| 100 + n).sum::<i128>() * 4 / 5);
    desk.set("hyperliquid_max_daily_usdc", &decimal::format(budget, 6));
    desk.set("hyperliquid_max_position_usdc", "1000000");
    desk.set("max_orders_per_minute", "1000");

    // Counts down the requests to the venue that the process may still make.
    let fuse = Arc::new(AtomicI64::new(0));
    let burning = Arc::clone(&fuse);
    let faults = Mutex::new(random.fork());
    desk.proxy.hook(move |request| {
        if !request.body["method"].is_null() || request.body.is_array() {
            return request.forward();
        }
        let is_action = !request.body["action"].is_null();
        burning.fetch_sub(if is_action { 3 } else { 1 }, SeqCst);
        let fault =
            faults.lock().unwrap().u8(..if is_action || request.body["type"] == "orderStatus" { 5 } else { 60 });
        if fault == 0 { None } else { request.forward().filter(|_| fault != 1) }
    });

    let mut statuses = BTreeMap::new();
    for n in 0..kills {
        let mut victim = desk.client();
        fuse.store(random.i64(5..16), SeqCst);
        victim.begin("place_order", request(n));
        let _ = (0..1_000).any(|_| {
            std::thread::sleep(Duration::from_millis(1));
            fuse.load(SeqCst) <= 0
        });
        std::thread::sleep(Duration::from_micros(random.u64(..2_000)));
        drop(victim);
        let journal = rusqlite::Connection::open(desk.home().join("journal.sqlite")).unwrap();
        let sql = "SELECT coalesce((SELECT state FROM dispatches WHERE operation = operations.id ORDER BY id DESC), 'unsigned')
                   FROM operations WHERE request_id = ?";
        let stage = journal.query_row(sql, [n.to_string()], |row| row.get(0)).unwrap_or("not journaled".to_owned());
        *statuses.entry(format!("killed while {stage}")).or_insert(0) += 1;
        // Some requests are left for later, so that they are pending while others are judged.
        if random.u8(..4) > 0 {
            let _ = desk.client().call("place_order", request(n));
        }
    }

    desk.proxy.heal();
    let mut client = desk.client();
    let mut confirmed = Vec::new();
    for n in 0..kills {
        let outcome = client.call("place_order", request(n));
        let status = outcome.map_or_else(|error| error["details"]["status"].clone(), |result| result["status"].clone());
        assert!(["confirmed", "refused", "expired"].contains(&status.as_str().unwrap()), "request {n} is {status}");
        confirmed.extend((status == "confirmed").then_some(size_of(n).abs()));
        *statuses.entry(status.to_string()).or_insert(0) += 1;
    }
    println!("seed {seed}: {statuses:#?}");
    let traded = desk.venue_fills().into_iter().map(|fill| (fill.size, fill.price));
    let mut ran: Vec<_> =
        traded.chain(desk.venue_orders().into_iter().map(|order| (order.original, order.price))).collect();
    ran.sort();
    let sizes: Vec<_> = ran.iter().map(|(size, _)| *size).collect();
    assert_eq!(sizes, confirmed, "each confirmed request ran once, and no other ran");
    let notional = Usdc::new(ran.iter().map(|(size, price)| size.value_at(*price).unwrap().get()).sum());
    assert!(notional > Usdc::ZERO && notional <= budget);
    assert_eq!(client.used("hyperliquid_max_daily_usdc"), decimal::format(notional, 6));
}
