//! A wallet's orders, positions and margin, whatever the subgraph knows.

use std::sync::{Arc, Mutex};

use hashpower_core::{Action, Market, OrderId, Timestamp, Venue};
use hashpower_sandbox::DEMO_WALLET;
use serde_json::{Value, json};

use crate::support::{Fault, Rig};
use crate::world::{ALICE, BOB, FRONT, ONE, SECOND, cents, column, empty, integer, place, seeded, warnings};

/// From its next answer on, the perps subgraph indexes nothing more.
fn freeze_perps_subgraph(rig: &Rig) {
    let first = Arc::new(Mutex::new(None::<Value>));
    let fault = Fault::edit_json(move |reply| *reply = first.lock().unwrap().get_or_insert(reply.clone()).clone());
    rig.host.intercept(move |seen| (seen.subgraph() == Some("perps")).then(|| fault.clone()));
}

#[tokio::test]
async fn all_of_150_orders_over_two_expiries_are_listed() {
    let rig = empty();
    let market = |step| Market::Futures(if step % 2 == 0 { FRONT } else { SECOND });
    let mut ids: Vec<Value> =
        (0..150).map(|step| json!(place(&rig.sandbox, ALICE, market(step), 3000 + step, 1))).collect();
    ids.reverse();
    let listed = rig.call("get_positions", json!({"wallet": ALICE})).await;
    assert_eq!(column(&listed["futures"]["openOrders"], "id"), ids);
    assert_eq!(rig.host.take_cost().1, 2);

    let cold = Rig::on(rig.sandbox.clone());
    cold.host.intercept(|seen| seen.subgraph().map(|_| Fault::Stall));
    let listed = cold.call("get_positions", json!({"wallet": ALICE})).await;
    assert_eq!(column(&listed["futures"]["openOrders"], "id"), ids);
    assert_eq!(listed["futures"]["openOrders"][0]["history"], "missing");
    assert!(warnings(&listed).contains("unavailable"));
}

#[tokio::test]
async fn the_chain_overrules_a_subgraph_that_is_behind() {
    let (rig, arguments) = (empty(), json!({"wallet": ALICE, "venue": "perps"}));
    let cancelled = place(&rig.sandbox, ALICE, Market::Perps, 3600, ONE);
    let hit = place(&rig.sandbox, ALICE, Market::Perps, 3700, 5 * ONE);
    freeze_perps_subgraph(&rig);
    rig.call("get_positions", arguments.clone()).await;

    rig.sandbox.act(ALICE, &Action::Cancel { venue: Venue::Perps, id: cancelled }).unwrap();
    place(&rig.sandbox, BOB, Market::Perps, 3700, -2 * ONE);
    let new = place(&rig.sandbox, ALICE, Market::Perps, 3900, -ONE);
    let perps = rig.call("get_positions", arguments).await["perps"].take();
    assert_eq!(column(&perps["openOrders"], "id"), [json!(new), json!(hit)]);
    assert_eq!(column(&perps["openOrders"], "quantity"), ["1000000", "3000000"]);
    assert_eq!(column(&perps["openOrders"], "history"), ["missing", "stale"]);
    let position = &perps["openPositions"][0];
    assert_eq!(
        [&position["netQuantity"], &position["entryPrice"], &position["history"]],
        ["2000000", "37000000", "missing"]
    );
    assert_eq!(position.get("fundingFees"), Some(&Value::Null));
}

#[tokio::test]
async fn matured_positions_and_expired_orders_are_listed_by_a_cold_server() {
    let rig = empty();
    let left = place(&rig.sandbox, ALICE, Market::Futures(FRONT), 3000, 1);
    place(&rig.sandbox, ALICE, Market::Futures(SECOND), 3700, 3);
    place(&rig.sandbox, BOB, Market::Futures(SECOND), 3700, -3);
    rig.sandbox.mine_at(Timestamp::new(SECOND.get() + 5)).unwrap();
    rig.sandbox.set_price(cents(3900)).unwrap();
    rig.sandbox.act(BOB, &Action::RecordSettlementPrice { expiry: SECOND }).unwrap();

    let listed = rig.call("get_positions", json!({"wallet": ALICE})).await;
    assert_eq!(column(&listed["futures"]["openOrders"], "id"), [json!(left)]);
    assert_eq!(column(&listed["futures"]["openPositions"], "settlementPrice"), ["39000000"]);
    assert!(warnings(&listed).contains("has matured") && warnings(&listed).contains("can no longer fill"));
    assert_eq!(rig.host.take_cost().1, 2);
}

async fn fate(rig: &Rig, id: OrderId) -> Value {
    rig.call("get_positions", json!({"wallet": ALICE, "venue": "perps", "orderId": id})).await["perps"]["order"].take()
}

#[tokio::test]
async fn an_orders_fate_is_told_at_each_stage() {
    let rig = empty();
    let id = place(&rig.sandbox, ALICE, Market::Perps, 3700, 5 * ONE);
    assert_eq!(fate(&rig, id).await["status"], "ACTIVE");
    let mistaken = Fault::edit_json(|reply| reply["data"]["story"][0]["status"] = json!("CANCELLED"));
    rig.host.intercept(move |seen| seen.subgraph().map(|_| mistaken.clone()));
    assert_eq!(fate(&rig, id).await["status"], "ACTIVE");
    rig.host.heal();

    let bobs = place(&rig.sandbox, BOB, Market::Perps, 3700, -2 * ONE);
    let part = fate(&rig, id).await;
    assert_eq!([&part["status"], &part["quantity"], &part["tradingFees"]], ["PARTIALLY_FILLED", "3000000", "-7400"]);
    assert_eq!(fate(&rig, bobs).await["status"], "NOT_FOUND");

    freeze_perps_subgraph(&rig);
    fate(&rig, id).await;
    rig.sandbox.act(ALICE, &Action::Cancel { venue: Venue::Perps, id }).unwrap();
    assert_eq!(fate(&rig, id).await["status"], "CLOSED");
    rig.host.intercept(|seen| seen.subgraph().map(|_| Fault::Refuse));
    assert_eq!(fate(&rig, id).await["status"], "UNKNOWN");

    rig.host.heal();
    let ended = fate(&rig, id).await;
    assert_eq!(
        [&ended["status"], &ended["filledQuantity"], &ended["cancelledQuantity"]],
        ["CANCELLED", "2000000", "3000000"]
    );
}

#[tokio::test]
async fn margin_is_the_engines_and_the_check_turns_at_the_excess() {
    let rig = seeded();
    let margins = rig.sandbox.exchange().unwrap().margins(DEMO_WALLET).unwrap();
    let status = rig.call("get_margin_status", json!({"wallet": DEMO_WALLET})).await;
    assert_eq!(
        json!([status["initialMargin"], status["maintenanceMargin"]]),
        json!([margins.initial, margins.maintenance])
    );
    for (more, verdict) in [(0, true), (1, false)] {
        let amount = (integer(&status["excessOverIM"]) + more).to_string();
        let check = rig.call("check_can_place_order", json!({"wallet": DEMO_WALLET, "additionalIm": amount})).await;
        assert_eq!(check["canPlaceOrder"], verdict);
    }
}

#[tokio::test]
async fn every_one_of_more_than_a_thousand_orders_has_its_history() {
    let mut genesis = hashpower_sandbox::Genesis::new(crate::world::START, FRONT);
    genesis.futures.expiration_count = 11;
    let rig = crate::support::Rig::on(hashpower_sandbox::Sandbox::from_genesis(genesis).unwrap());
    rig.sandbox.deposit(ALICE, hashpower_core::Usdc::new(100_000_000_000)).unwrap();
    for expiry in rig.sandbox.exchange().unwrap().expiries() {
        let bid = hashpower_core::Intent {
            market: Market::Futures(expiry),
            price: cents(3_000),
            quantity: hashpower_core::Quantity::new(1),
            time_in_force: hashpower_core::TimeInForce::Gtc,
        };
        rig.sandbox.act(ALICE, &Action::PlaceBatch { venue: Venue::Futures, intents: vec![bid; 100] }).unwrap();
    }
    let listed = rig.call("get_positions", json!({"wallet": ALICE, "venue": "futures"})).await;
    assert_eq!(column(&listed["futures"]["openOrders"], "originalQuantity"), vec![json!("1"); 1_100]);
}
