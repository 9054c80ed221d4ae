//! Batches whose legs take their limits from the book, meet a net price, or replace the wallet's orders.

use hashpower_core::*;
use hashpower_sandbox::Version;
use serde_json::{Value, json};

use crate::support::Rig;
use crate::world::*;

fn leg(market: Market, quantity: i128) -> Value {
    json!({ "expirationAt": market.expiry(), "quantity": quantity })
}

fn futures(orders: impl Into<Vec<Value>>, more: Value) -> Value {
    with(json!({ "wallet": ALICE, "venue": "futures", "orders": orders.into() }), more)
}

fn roll(size: i128, most: &str) -> Value {
    futures([leg(FRONT, size), leg(SECOND, -size)], json!({ "maxNetPrice": most }))
}

fn limits(preview: &Value) -> Vec<(i128, &str)> {
    list(&preview["orders"])
        .iter()
        .map(|leg| (int(&leg["price"]) / 10_000, leg["timeInForce"].as_str().unwrap()))
        .collect()
}

fn held(rig: &Rig) -> [i128; 2] {
    [FRONT, SECOND].map(|market| position(rig, market))
}

fn resting_cents(rig: &Rig) -> Vec<u64> {
    let mut cents: Vec<_> =
        rig.sandbox.exchange().unwrap().orders_of(ALICE).map(|it| it.price.get() / 10_000).collect();
    cents.sort_unstable();
    cents
}

#[tokio::test]
async fn each_leg_takes_its_limit_from_its_own_book() {
    let rig = small(5_000);
    quote(&rig, SECOND, [(3_768, -1)]);
    let legs = [
        with(leg(FRONT, 40), json!({ "slippageBps": 15 })),
        leg(SECOND, -5),
        with(leg(SECOND, 1), json!({ "price": "30000000" })),
    ];
    let preview = rig.call("preview_order", futures(legs, json!({ "slippageBps": 100 }))).await;
    // The mids are 37.65 and 37.64.
    assert_eq!(limits(&preview), [(3_770, "IOC"), (3_727, "IOC"), (3_000, "GTC")]);
    send(&rig, ALICE, &preview["transaction"]).unwrap();
    assert_eq!((held(&rig), resting_cents(&rig)), ([30, -5], vec![3_000]));
}

#[tokio::test]
async fn a_stray_quote_cannot_carry_a_leg_far_from_the_mark() {
    let rig = bare(5_000);
    quote(&rig, FRONT, [(9_000, -5)]);
    let preview = rig.call("preview_order", futures([leg(FRONT, 1)], json!({ "slippageBps": 50 }))).await;
    assert_eq!((limits(&preview), rules(&preview)), (vec![(4_142, "IOC")], vec!["TimeInForceNotFilled"]));
}

#[tokio::test]
async fn a_net_price_trades_whole_or_not_at_all_on_every_version() {
    for version in [Version::default(), Version::V6_5] {
        let rig = bare_on(version, 5_000);
        quote(&rig, FRONT, [(3_700, -5), (3_710, -5)]);
        quote(&rig, SECOND, [(3_750, 5), (3_730, 5)]);
        let refusal = rig.try_call("preview_order", roll(8, "-300000")).await.unwrap_err();
        assert_eq!((&*refusal.code, &refusal.details["leastNetPrice"]), ("net_price_unmet", &json!("-200000")));
        let refusal = rig.try_call("preview_order", roll(11, "9000000")).await.unwrap_err();
        assert_eq!(refusal.details["available"], "10");

        // Zero is a price for a spread.
        let preview = rig.call("preview_order", roll(8, "0")).await;
        assert_eq!((limits(&preview), int(&preview["worstNetPrice"])), (vec![(3_720, "FOK"), (3_720, "FOK")], 0));
        quote_from(&rig, 0x55, SECOND, [(3_730, -3)]);
        assert!(send(&rig, ALICE, &preview["transaction"]).is_err(), "only seven are bid now");
        assert_eq!(held(&rig), [0, 0]);
        quote(&rig, SECOND, [(3_720, 1)]);
        send(&rig, ALICE, &preview["transaction"]).unwrap();
        assert_eq!(held(&rig), [8, -8]);
    }
}

#[tokio::test]
async fn a_net_price_sees_past_the_orders_that_the_batch_replaces() {
    let rig = bare(5_000);
    place(&rig, FRONT, 3_700, -5);
    quote(&rig, FRONT, [(3_710, -5)]);
    quote(&rig, SECOND, [(3_750, 5)]);
    let refusal = rig.try_call("preview_order", roll(5, "0")).await.unwrap_err();
    assert!(refusal.cause.contains("own order at $37.00"), "{refusal}");
    let preview = rig.call("preview_order", with(roll(5, "0"), json!({ "replace": true }))).await;
    send(&rig, ALICE, &preview["transaction"]).unwrap();
    assert_eq!((held(&rig), resting_cents(&rig)), ([5, -5], vec![]));
}

#[tokio::test]
async fn replace_swaps_the_orders_of_the_markets_that_it_trades() {
    let rig = small(5_000);
    for (market, cents, size) in [(FRONT, 3_000, 1), (FRONT, 4_500, -1), (SECOND, 3_100, 1), (Market::Perps, 3_200, 1)]
    {
        place(&rig, market, cents, size * market.venue().one_contract().get());
    }
    let bid = |market, cents: u64| {
        on(market, json!({ "price": (cents * 10_000).to_string(), "quantity": 2, "replace": true }))
    };
    send(&rig, ALICE, &rig.call("preview_order", bid(FRONT, 3_300)).await["transaction"]).unwrap();
    assert_eq!(resting_cents(&rig), [3_100, 3_200, 3_300]);

    let rig = small(5_000);
    let replacing_none = rig.call("preview_order", bid(FRONT, 3_300)).await;
    assert_eq!(replacing_none, rig.call("preview_order", with(bid(FRONT, 3_300), json!({ "replace": false }))).await);
}

#[tokio::test]
async fn arguments_that_cannot_mean_what_they_say_name_their_field() {
    let rig = small(5_000);
    let strip = || [leg(FRONT, -1), leg(SECOND, -1)];
    let priced = with(leg(FRONT, 1), json!({ "price": "37000000" }));
    let cases = [
        ("orders[1].price", futures([priced.clone(), leg(SECOND, 1)], json!({}))),
        ("orders[0].slippageBps", futures([with(priced.clone(), json!({ "slippageBps": 9 }))], json!({}))),
        ("postOnly", futures(strip(), json!({ "slippageBps": 9, "postOnly": true }))),
        ("maxNetPrice", futures(strip(), json!({ "maxNetPrice": "37000000" }))),
        ("maxNetPrice", futures([leg(FRONT, 1), leg(SECOND, 1)], json!({ "maxNetPrice": "-37000000" }))),
        ("maxNetPrice", futures([priced.clone()], json!({ "maxNetPrice": "37000000" }))),
        ("maxNetPrice", with(roll(1, "10000"), json!({ "timeInForce": "GTC" }))),
        ("maxNetPrice", with(roll(1, "10000"), json!({ "venue": "perps" }))),
        ("replace", on(FRONT, json!({ "cancels": [OrderId::numbered(1)], "replace": true }))),
        ("wallet", futures([priced.clone()], json!({ "wallet": null, "replace": true }))),
    ];
    for (field, arguments) in cases {
        let error = rig.try_call("preview_order", arguments.clone()).await.unwrap_err();
        assert_eq!(error.details["field"], field, "{arguments}: {error}");
    }
    let plain = rig.call("preview_order", futures([priced.clone()], json!({}))).await;
    let zeros = futures([with(priced, json!({ "slippageBps": 0 }))], json!({ "maxNetPrice": 0, "replace": false }));
    assert_eq!(rig.call("preview_order", zeros).await, plain);
    let sold = rig.call("preview_order", futures(strip(), json!({ "maxNetPrice": "-37600000" }))).await;
    assert_eq!(limits(&sold), [(3_760, "FOK"), (3_760, "FOK")]);
}
