//! What each tool costs in requests and dependent rounds, and that a wrong guess costs only that.

use std::sync::atomic::{AtomicU64, Ordering};

use hashpower_core::{Action, Market, Price, Side, Timestamp, Venue};
use hashpower_sandbox::{DEMO_WALLET, Options};
use serde_json::{Value, json};

use crate::support::Rig;
use crate::world::{ALICE, BOB, FRONT, ONE, SECOND, cents, empty, front, frozen, place, reads, seeded};

async fn cost(rig: &Rig, tool: &str, arguments: &Value) -> (usize, u32) {
    rig.host.take_requests();
    rig.call(tool, arguments.clone()).await;
    rig.host.take_cost()
}

#[tokio::test]
async fn every_read_takes_one_round_repeated_and_at_most_two_cold() {
    for (tool, arguments) in reads(front(&seeded())) {
        let rig = seeded();
        let needs_a_list = ["get_market_snapshot", "get_orderbook", "get_positions", "get_outlook"].contains(&tool);
        assert_eq!(cost(&rig, tool, &arguments).await.1, if needs_a_list { 2 } else { 1 }, "{tool}, cold");
        let (requests, rounds) = cost(&rig, tool, &arguments).await;
        assert!(rounds == 1 && requests <= 4, "{tool}, repeated: {requests} requests in {rounds} rounds");
    }
}

#[tokio::test]
async fn a_cold_snapshot_gives_the_same_answer_as_a_repeated_one() {
    let rig = seeded();
    let cold = rig.call("get_market_snapshot", json!({"maxLevels": 50})).await;
    assert_eq!(rig.host.take_cost(), (6, 2));
    assert_eq!(cold, rig.call("get_market_snapshot", json!({"maxLevels": 50})).await);
    assert_eq!(rig.host.take_cost(), (4, 1));
}

#[tokio::test]
async fn a_market_that_moves_a_little_still_takes_one_round() {
    let rig = Rig::on(frozen(Options::default()));
    let calls = [
        ("get_market_snapshot", json!({})),
        ("get_orderbook", json!({"venue": "perps", "maxLevels": 50})),
        ("get_positions", json!({"wallet": DEMO_WALLET})),
    ];
    for (tool, arguments) in &calls {
        rig.call(tool, arguments.clone()).await;
    }
    for index in [3769, 3772, 3768, 3764] {
        rig.sandbox.set_price(cents(index)).unwrap();
        for (tool, arguments) in &calls {
            assert_eq!(cost(&rig, tool, arguments).await.1, 1, "{tool} at {index}");
        }
    }
}

#[tokio::test]
async fn a_wallets_next_order_is_guessed() {
    let (rig, arguments) = (empty(), json!({"wallet": ALICE}));
    place(&rig.sandbox, ALICE, Market::Perps, 3700, ONE);
    rig.call("get_positions", arguments.clone()).await;
    let id = place(&rig.sandbox, ALICE, Market::Perps, 3701, ONE);
    rig.host.take_requests();
    assert_eq!(rig.call("get_positions", arguments).await["perps"]["openOrders"][0]["id"], json!(id));
    assert_eq!(rig.host.take_cost().1, 1);
}

#[tokio::test]
async fn a_book_that_outruns_every_guess_is_read_at_one_block() {
    let rig = empty();
    let (sandbox, price) = (rig.sandbox.clone(), AtomicU64::new(1000));
    rig.host.intercept(move |seen| {
        if seen.is_rpc() {
            place(&sandbox, BOB, Market::Perps, price.fetch_add(100, Ordering::Relaxed), ONE);
        }
        None
    });
    let book = rig.call("get_orderbook", json!({"venue": "perps"})).await;
    let requests = rig.host.take_requests();
    assert_eq!(requests.len(), 5);
    assert_ne!(requests[4].body["params"][1], "latest");
    assert_eq!((&book["bestBid"], &book["bidDepth"]), (&json!(cents(1200)), &json!("3000000")));
}

#[tokio::test]
async fn shared_reads_stay_shared_while_the_book_moves() {
    let rig = Rig::with_variables(empty().sandbox, &[("HASHPOWER_SHARE_MS", "1000")]);
    let arguments = json!({"venue": "perps"});
    let id = place(&rig.sandbox, BOB, Market::Perps, 3700, ONE);
    rig.call("get_orderbook", arguments.clone()).await;
    rig.host.advance_ms(1_000);
    place(&rig.sandbox, BOB, Market::Perps, 3702, ONE);
    assert_eq!(cost(&rig, "get_orderbook", &arguments).await, (2, 1));
    rig.sandbox.act(BOB, &Action::Cancel { venue: Venue::Perps, id }).unwrap();
    assert_eq!(cost(&rig, "get_orderbook", &arguments).await, (0, 0));

    let wallet = json!({"wallet": BOB});
    rig.call("get_positions", wallet.clone()).await;
    assert_eq!(cost(&rig, "get_positions", &wallet).await, (3, 1));
}

#[tokio::test]
async fn the_snapshot_follows_the_nearest_expiry_as_it_rolls() {
    let rig = empty();
    for (expiry, price) in [(FRONT, 3700), (SECOND, 3600)] {
        place(&rig.sandbox, ALICE, Market::Futures(expiry), price, 5);
        place(&rig.sandbox, BOB, Market::Futures(expiry), price, -1);
    }
    for (expiry, price) in [(FRONT, cents(3700)), (SECOND, cents(3600))] {
        let futures = rig.call("get_market_snapshot", json!({})).await["futures"].take();
        assert_eq!(futures["nearestExpirationAt"], json!(expiry));
        let level = json!({"price": price, "quantity": "4", "orderCount": 1, "subgraphQuantity": "4"});
        assert_eq!(futures["book"]["value"]["bids"], json!([level]));
        assert_eq!(crate::world::column(&futures["trades"]["value"]["trades"], "price"), [json!(price), json!(price)]);
        let best: Option<Price> = rig.sandbox.exchange().unwrap().book(Market::Futures(expiry)).best(Side::Buy);
        assert_eq!(futures["curve"]["value"][0]["bestBid"], json!(best));
        rig.sandbox.mine_at(Timestamp::new(expiry.get())).unwrap();
    }
}
