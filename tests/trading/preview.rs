use hashpower_core::*;
use serde_json::json;

use crate::support::Fault;
use crate::world::*;

#[tokio::test]
async fn a_derived_price_stays_inside_the_bound_and_is_ioc() {
    let rig = small(10_000);
    let preview = rig.call("preview_order", on(FRONT, json!({ "quantity": -100, "slippageBps": 20 }))).await;
    // 20 bps under the mid of 37.65 is 37.5747.
    assert_eq!((&preview["price"], &preview["timeInForce"]), (&json!("37580000"), &json!("IOC")));
    let fills: Vec<_> =
        list(&preview["fills"]).iter().map(|fill| (int(&fill["price"]), int(&fill["quantity"]))).collect();
    assert_eq!(fills, [(37_600_000, -30), (37_580_000, -30)]);
    assert_eq!((int(&preview["averagePrice"]), &preview["slippageBps"]), (37_590_000, &json!(15)));
    assert_eq!((int(&preview["filledQuantity"]), int(&preview["restingQuantity"])), (-60, 0));
    send(&rig, ALICE, &preview["transaction"]).unwrap();
    assert_eq!(standing(&preview["after"]), real_standing(&rig, ALICE));
}

#[tokio::test]
async fn a_notional_rounds_down_and_explains_its_dust() {
    let rig = small(10_000);
    let preview = rig.call("preview_order", on(FRONT, json!({ "notional": "-100000000", "price": "37600000" }))).await;
    assert_eq!((int(&preview["quantity"]), int(&preview["dust"])), (-2, 24_800_000));
    assert!(warns(&preview, "$24.80"));
    let error = rig.call_err("preview_order", on(FRONT, json!({ "notional": "100" }))).await;
    assert!(error.cause.contains("smallest order"), "{error}");
    let error = rig.call_err("preview_order", on(FRONT, json!({ "notional": "-100.5" }))).await;
    assert!(error.fix.contains("\"-100500000\""), "{error}");
}

#[tokio::test]
async fn without_a_wallet_it_is_a_quote() {
    let rig = small(1);
    let quote =
        rig.call("preview_order", on(FRONT, json!({ "wallet": null, "quantity": 10, "price": "37700000" }))).await;
    assert!(["willSucceed", "revert", "transaction", "after"].iter().all(|key| quote[key].is_null()), "{quote}");
    assert_eq!((int(&quote["filledQuantity"]), int(&quote["additionalIm"])), (10, 376_600_000 * 15 / 100 + 400_000));
}

#[tokio::test]
async fn crossing_an_own_order_is_shown_as_no_trade() {
    let rig = small(10_000);
    let own = place(&rig, FRONT, 3_768, -4);
    let preview = rig.call("preview_order", on(FRONT, json!({ "quantity": 6, "price": "37700000" }))).await;
    assert_eq!((int(&preview["selfCancelledQuantity"]), int(&preview["filledQuantity"])), (4, 2));
    assert_eq!(preview["selfCrossedOrderIds"], json!([own]));
}

#[tokio::test]
async fn every_broken_rule_is_listed() {
    let rig = small(5);
    rig.sandbox.halt(true).unwrap();
    rig.sandbox.advance(3 * 3_600).unwrap();
    let order = json!({ "quantity": 500, "price": "37705000", "timeInForce": "FOK", "reduceOnly": true });
    let preview = rig.call("preview_order", on(FRONT, order)).await;
    assert_eq!(preview["revert"], "TradingHalted");
    let expected = [
        "TradingHalted",
        "InvalidPrice",
        "TimeInForceNotFilled",
        "OracleStale",
        "InsufficientMarginBalance",
        "ReduceOnly",
    ];
    assert_eq!(rules(&preview), expected);
    assert!(preview["transaction"].is_null() && list(&preview["fixes"]).is_empty());
}

#[tokio::test]
async fn post_only_and_reduce_only_withhold_the_transaction_and_offer_a_fix() {
    let rig = small(10_000);
    let preview =
        rig.call("preview_order", on(FRONT, json!({ "quantity": 5, "price": "37720000", "postOnly": true }))).await;
    assert_eq!((&preview["willSucceed"], rules(&preview)), (&json!(false), vec!["PostOnly"]));
    assert!(preview["transaction"].is_null());
    assert_eq!(preview["fixes"][0]["price"], "37690000");

    place(&rig, FRONT, 3_770, 7);
    let preview = rig.call("preview_order", on(FRONT, json!({ "quantity": -9, "reduceOnly": true }))).await;
    assert_eq!((rules(&preview), &preview["fixes"][0]["quantity"]), (vec!["ReduceOnly"], &json!("-7")));
}

#[tokio::test]
async fn a_resting_take_profit_is_named_as_the_order_to_cancel() {
    let rig = small(70);
    place(&rig, FRONT, 3_770, 10);
    let take_profit = place(&rig, FRONT, 4_500, -10);
    rig.sandbox.set_price(Price::new(35_500_000)).unwrap();
    let preview = rig.call("preview_order", on(FRONT, json!({ "quantity": -10, "price": "44000000" }))).await;
    assert_eq!(preview["revert"], "InsufficientMarginBalance");
    let cancel = list(&preview["fixes"]).iter().find_map(|fix| fix.get("cancel")).unwrap();
    assert_eq!(cancel["orderIds"], json!([take_profit]));
}

#[tokio::test]
async fn a_batch_is_margined_as_one() {
    let rig = small(200);
    let (old, kept) = (place(&rig, Market::Perps, 3_700, 25_000_000), place(&rig, Market::Perps, 3_800, -9_000_000));
    let orders =
        json!([{ "price": "37500000", "quantity": "20000000" }, { "price": "37700000", "quantity": "11000001" }]);
    assert_eq!(rig.call("preview_order", on(Market::Perps, json!({ "orders": orders }))).await["willSucceed"], false);
    let batch =
        json!({ "orders": orders, "cancels": [old], "reductions": [{ "orderId": kept, "quantity": "-1000000" }] });
    let preview = rig.call("preview_order", on(Market::Perps, batch)).await;
    assert_eq!(
        (int(&preview["orders"][0]["restingQuantity"]), int(&preview["orders"][1]["filledQuantity"])),
        (20_000_000, 11_000_001)
    );
    send(&rig, ALICE, &preview["transaction"]).unwrap();
    assert_eq!(standing(&preview["after"]), real_standing(&rig, ALICE));
}

#[tokio::test]
async fn a_queue_that_does_not_match_the_chain_is_inexact() {
    let rig = small(10_000);
    let order = on(Market::Perps, json!({ "quantity": "25000000", "price": "37700000" }));
    let lagging = Fault::edit_json(|reply| drop(reply["data"]["orders0"].as_array_mut().unwrap().pop()));
    for fault in [lagging, Fault::Reply(502, String::new())] {
        rig.host.intercept(move |seen| (seen.subgraph() == Some("perps")).then(|| fault.clone()));
        let preview = rig.call("preview_order", order.clone()).await;
        assert_eq!((&preview["willSucceed"], &preview["exact"]), (&json!(true), &json!(false)));
        assert_eq!(int(&preview["filledQuantity"]), 25_000_000);
    }
    rig.host.heal();
    assert_eq!(rig.call("preview_order", order).await["exact"], true);
}

#[tokio::test]
async fn a_verdict_from_another_block_is_asked_again() {
    let rig = small(10_000);
    let stale = json!({ "jsonrpc": "2.0", "id": 1, "error": { "code": 3, "message": "execution reverted", "data": "0xd8f729f8" } });
    rig.host.intercept(move |seen| {
        let params = &seen.body["params"];
        (params[0].get("from").is_some() && params[1] == "latest").then(|| Fault::json(stale.clone()))
    });
    let preview = rig.call("preview_order", on(FRONT, json!({ "quantity": 1, "price": "37700000" }))).await;
    assert_eq!((&preview["willSucceed"], &preview["exact"]), (&json!(true), &json!(true)));
}

#[tokio::test]
async fn it_warns_of_a_far_price_a_broken_hedge_a_small_size_and_a_near_expiry() {
    let rig = small(10_000);
    assert!(warns(
        &rig.call("preview_order", on(FRONT, json!({ "quantity": 1, "price": "3770000" }))).await,
        "below the mark"
    ));
    assert!(warns(&rig.call("preview_order", on(Market::Perps, json!({ "quantity": 16 }))).await, "0.000016"));
    place(&rig, FRONT, 3_760, -20);
    place(&rig, Market::Perps, 3_770, 20_000_000);
    assert!(warns(&rig.call("preview_order", on(FRONT, json!({ "quantity": 20 }))).await, "was a hedge"));
    rig.sandbox.mine_at(Timestamp::new(FIRST_DATE.get() - 3_600)).unwrap();
    assert!(warns(&rig.call("preview_order", on(FRONT, json!({ "quantity": 1 }))).await, "60 minutes"));
}

#[tokio::test]
async fn contradictory_arguments_are_refused_before_any_read() {
    let rig = small(1);
    for (arguments, field) in [
        (json!({}), "quantity"),
        (json!({ "quantity": 1, "notional": 5 }), "notional"),
        (json!({ "quantity": 1, "price": "37700000", "slippageBps": 5 }), "slippageBps"),
        (json!({ "quantity": 1, "postOnly": true }), "postOnly"),
        (json!({ "quantity": 1, "expirationAt": null }), "expirationAt"),
        (json!({ "orders": vec![json!({ "price": "10000", "quantity": "1" }); 201] }), "orders"),
    ] {
        let error = rig.call_err("preview_order", on(FRONT, arguments)).await;
        assert!(error.cause.starts_with(&format!("`{field}`")), "{error}");
    }
    assert_eq!(rig.host.take_cost().0, 0);
}
