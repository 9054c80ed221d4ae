//! Simulating and building one order.

use alloy_primitives::{Address, Bytes};
use hashpower_core::{Market, Quantity, Timestamp};
use serde_json::{Value, json};

use crate::support::{Fault, Rig};
use crate::world::{ALICE, BOB, CAROL, FRONT, ONE, START, cents, empty, place, warnings};

/// Asks, oldest first: Alice's 2 and Bob's 1 at $37.68, then Carol's 4 at $37.70.
fn three_asks() -> Rig {
    let rig = empty();
    for (trader, price, size) in [(ALICE, 3768, -2), (BOB, 3768, -1), (CAROL, 3770, -4)] {
        place(&rig.sandbox, trader, Market::Futures(FRONT), price, size);
    }
    rig
}

async fn buy(rig: &Rig, quantity: u32, wallet: Option<Address>) -> Value {
    let order =
        json!({"venue": "futures", "expirationAt": FRONT, "price": 37_700_000, "quantity": quantity, "wallet": wallet});
    rig.call("simulate_order", order).await
}

#[tokio::test]
async fn a_wallet_shows_what_would_only_cancel_its_own_orders() {
    let rig = three_asks();
    let anyone = buy(&rig, 4, None).await;
    assert_eq!(
        [&anyone["filledQuantity"], &anyone["averageFillPrice"], &anyone["remainingQuantity"]],
        ["4", "37685000", "0"]
    );
    rig.host.take_requests();

    let bob = buy(&rig, 4, Some(BOB)).await;
    assert_eq!([&bob["filledQuantity"], &bob["averageFillPrice"], &bob["selfCrossedQuantity"]], ["4", "37686666", "1"]);
    assert!(warnings(&bob).contains("own orders") && bob["summary"].as_str().unwrap().contains("fill 3 "));
    assert_eq!(rig.host.take_cost().1, 1);

    // Within one price the average cannot tell whose order is hit.
    for (quantity, crossed) in [(2, "0"), (3, "1")] {
        assert_eq!(buy(&rig, quantity, Some(BOB)).await["selfCrossedQuantity"], crossed);
    }
}

#[tokio::test]
async fn self_crossing_is_unknown_when_the_subgraph_lacks_the_wallets_order() {
    let rig = three_asks();
    let as_carols = Fault::edit_json(|reply| reply["data"]["orders0"][1]["user"]["id"] = json!(CAROL));
    for fault in [as_carols, Fault::Refuse] {
        rig.host.intercept(move |seen| seen.subgraph().map(|_| fault.clone()));
        let bob = buy(&rig, 3, Some(BOB)).await;
        assert_eq!(bob.get("selfCrossedQuantity"), Some(&Value::Null));
        assert!(warnings(&bob).contains("unknown"));
    }
    assert_eq!(buy(&rig, 3, Some(Address::repeat_byte(9))).await["selfCrossedQuantity"], "0");
}

#[tokio::test]
async fn a_simulation_warns_of_what_a_real_order_would_not_survive() {
    let rig = three_asks();
    let off_tick = rig.call("simulate_order", json!({"venue": "perps", "price": "37680001", "quantity": "16"})).await;
    assert!(warnings(&off_tick).contains("would revert") && warnings(&off_tick).contains("0.000016 contracts"));
    rig.sandbox.mine_at(Timestamp::new(FRONT.get() + 1)).unwrap();
    assert!(warnings(&buy(&rig, 1, None).await).contains("has passed"));
}

#[tokio::test]
async fn built_calldata_places_the_order_described() {
    let rig = empty();
    for (market, quantity, selector) in
        [(Market::Perps, -ONE, "0x22c86735"), (Market::Futures(FRONT), 16, "0xdf0f9d61")]
    {
        let order = json!({"venue": market.venue(), "expirationAt": FRONT, "price": "37680000", "quantity": quantity});
        let built = rig.call("build_order_tx", order).await;
        assert!(built["data"].as_str().unwrap().starts_with(selector));
        assert_eq!(built["decoded"]["timeInForce"], "GTC");
        assert_eq!(built["decoded"]["expirationAt"], json!(market.expiry()));
        let (to, data): (Address, Bytes) = serde_json::from_value(json!([built["to"], built["data"]])).unwrap();
        rig.sandbox.send(ALICE, to, data).unwrap();
        let exchange = rig.sandbox.exchange().unwrap();
        let resting = exchange.orders_of(ALICE).find(|order| order.market == market).unwrap();
        assert_eq!((resting.price, resting.quantity), (cents(3768), Quantity::new(quantity)));
    }
    for (word, code) in [("ioc", '1'), ("FOK", '2')] {
        let order = json!({"venue": "perps", "price": "37680000", "quantity": "1000000", "timeInForce": word});
        assert!(rig.call("build_order_tx", order).await["data"].as_str().unwrap().ends_with(code));
    }
    assert_eq!(rig.host.take_cost(), (0, 0));
}

#[tokio::test]
async fn the_builder_refuses_what_cannot_succeed() {
    let rig = empty();
    for (field, value, fix) in [
        ("price", "37", "\"37000000\""),
        ("price", "37685000", "\"37680000\" and \"37690000\""),
        ("price", "3766413350", "send \"37660000\""),
        ("price", "0", "\"10000\""),
        ("price", "10000010000", "\"10000000000\""),
        ("quantity", "0", "negative"),
        ("quantity", "1000000000001", "whole contracts"),
        ("expirationAt", "1", "get_expirations"),
        ("expirationAt", "", "get_expirations"),
    ] {
        let mut order = json!({"venue": "futures", "expirationAt": FRONT, "price": "37680000", "quantity": "1"});
        order[field] = value.into();
        let error = rig.call_err("build_order_tx", order).await;
        assert!(error.cause.contains(field) && error.fix.contains(fix), "{error}");
    }
    assert_eq!(rig.host.take_cost(), (0, 0));
}

#[tokio::test]
async fn a_price_in_the_oracles_scale_is_built_with_a_warning() {
    let rig = empty();
    for (price, is_suspect) in [("3766000000", true), ("37660000", false), ("10000000000", false)] {
        let built = rig.call("build_order_tx", json!({"venue": "perps", "price": price, "quantity": "1000000"})).await;
        assert_eq!(warnings(&built).contains("send \"37660000\""), is_suspect, "{built}");
    }
}

#[tokio::test]
async fn an_expiry_has_passed_only_when_the_chain_says_so() {
    let rig = empty();
    let order = json!({"venue": "futures", "expirationAt": FRONT, "price": "37680000", "quantity": "1"});
    rig.host.set_time(START.get() + 1_000 * 86_400);
    rig.call("build_order_tx", order.clone()).await;
    rig.sandbox.mine_at(Timestamp::new(FRONT.get())).unwrap();
    assert!(rig.call_err("build_order_tx", order).await.cause.contains("has passed"));
}
