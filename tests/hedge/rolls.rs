//! Planning again with a wallet that holds something.

use hashpower_core::{Action, Intent, Market, Quantity, TimeInForce, Timestamp};

use super::*;

#[tokio::test]
async fn a_stack_is_rolled_in_one_matched_batch_that_previews_and_trades() {
    let rig = market(1, 1);
    let first =
        rig.call("plan_hedge", json!({"hashrate": "1 PH", "days": 190, "extend": "stack", "wallet": MINER})).await;
    sign(&rig, MINER, &first);
    let front = rig.sandbox.exchange().unwrap().expiries()[0];
    rig.sandbox.mine_at(Timestamp::new(front.get() + 60)).unwrap();
    rig.sandbox.advance(600).unwrap();

    let fleet = json!({"hashrate": "1 PH", "endDate": first["period"]["endDate"], "extend": "stack", "wallet": MINER});
    let plan = rig.call("plan_hedge", fleet.clone()).await;
    let account = rig.sandbox.exchange().unwrap().account(MINER).clone();
    for month in plan["strip"].as_array().unwrap() {
        let market = serde_json::from_value::<Option<_>>(month["expirationAt"].clone()).unwrap().map(Market::Futures);
        let short = market.map_or(0, |market| -account.position(market).quantity.get());
        assert_eq!(month["held"], short.to_string(), "{month}");
    }
    let stacked = &first["alternatives"][0]["rolls"][0]["contracts"];
    let [bought, sold] = plan["roll"]["legs"].as_array().unwrap().as_slice() else { panic!("{plan}") };
    assert_eq!((&bought["quantity"], millionths(&sold["quantity"])), (stacked, -millionths(stacked)));
    assert_eq!([&bought["risePercent"], &legs(&plan)[0]["risePercent"]], [&plan["risePercent"]; 2]);
    assert!(summary(&plan).contains("A roll of"), "{plan}");

    let preview =
        rig.call("preview_order", json!({"wallet": MINER, "venue": "futures", "orders": plan["roll"]["orders"]})).await;
    assert_eq!(preview["willSucceed"], true, "{preview}");
    sign(&rig, MINER, &plan);
    let again = rig.call("plan_hedge", fleet).await;
    assert!(again["roll"].is_null() && legs(&again).is_empty(), "{again}");
}

#[tokio::test]
async fn a_long_that_was_netted_off_a_short_is_shown() {
    let rig = market(1, 1);
    let fleet = json!({"hashrate": "1 PH", "days": 30, "wallet": MINER});
    sign(&rig, MINER, &rig.call("plan_hedge", fleet.clone()).await);
    let quantity = Quantity::new(10_000_000);
    let long =
        Intent { market: Market::Perps, price: Price::new(38_500_000), quantity, time_in_force: TimeInForce::Fok };
    rig.sandbox.act(MINER, &Action::Place(long)).unwrap();
    let plan = rig.call("plan_hedge", fleet).await;
    assert_eq!(plan["longsNetted"], json!([{"venue": "perps", "contracts": "10"}]));
    assert_eq!(
        (&plan["alreadyHedged"], &plan["strip"][0]["held"], sold(&plan)),
        (&json!("20"), &json!("30"), 10_000_000)
    );
    assert!(warns(&plan, "long 10 PH/s-days in the perpetual"), "{plan}");
}

#[tokio::test]
async fn a_roll_after_a_rise_is_not_passed_off_as_a_higher_locked_price() {
    let rig = market(1, 1);
    let mut fleet = json!({"hashrate": "1 PH", "days": 190, "extend": "stack", "wallet": MINER});
    let first = rig.call("plan_hedge", fleet.clone()).await;
    assert!(first["lockedPriceUsd"].is_string() && !warns(&first, "already realised"), "{first}");
    sign(&rig, MINER, &first);
    let front = rig.sandbox.exchange().unwrap().expiries()[0];
    rig.sandbox.mine_at(Timestamp::new(front.get() + 60)).unwrap();
    set_bitcoin(&rig, 1_000_000, 600, 0);
    rig.sandbox.advance(600).unwrap();

    fleet["days"] = Value::Null;
    fleet["endDate"] = first["period"]["endDate"].clone();
    sign(&rig, MINER, &rig.call("plan_hedge", fleet.clone()).await);
    let rolled = rig.call("plan_hedge", fleet).await;
    assert!(rolled["lockedPriceUsd"].is_null() && !summary(&rolled).contains("PH/s-days at $"), "{rolled}");
    assert!(warns(&rolled, "already realised"), "{rolled}");
}
