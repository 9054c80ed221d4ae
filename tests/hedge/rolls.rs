//! Planning again with a wallet that holds something.

use hashpower_core::{Action, Intent, Market, Quantity, TimeInForce, Timestamp};
use hashpower_sandbox::{Lag, SubgraphFaults};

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

/// Covers a fleet's costs with a stack, passes the first expiry and moves hashprice. Returns how to plan again.
async fn stack_due_to_roll(rig: &Rig, hashprice: u64) -> Value {
    let mut fleet = json!({
        "hashrate": "1 PH", "days": 190, "extend": "stack", "wallet": MINER,
        "efficiency": "21 J/TH", "powerPrice": "6 cents", "mustRun": true, "target": "costs",
    });
    let first = rig.call("plan_hedge", fleet.clone()).await;
    sign(rig, MINER, &first);
    let front = rig.sandbox.exchange().unwrap().expiries()[0];
    rig.sandbox.mine_at(Timestamp::new(front.get() + 60)).unwrap();
    rig.sandbox.set_price(Price::new(hashprice * 1_000_000)).unwrap();
    rig.sandbox.advance(600).unwrap();
    fleet["days"] = Value::Null;
    fleet["endDate"] = first["period"]["endDate"].clone();
    fleet
}

fn send_roll(rig: &Rig, plan: &Value) {
    send(rig, MINER, [&plan["roll"]["tx"]]);
    rig.sandbox.advance(600).unwrap();
}

#[tokio::test]
async fn a_roll_after_a_fall_or_a_rise_changes_no_figure_by_more_than_its_cost() {
    for hashprice in [25, 45] {
        let rig = market(1, 1);
        let fleet = stack_due_to_roll(&rig, hashprice).await;
        let before = rig.call("plan_hedge", fleet.clone()).await;
        assert!(millionths(&before["roll"]["contracts"]) > 20_000_000, "{before}");
        send_roll(&rig, &before);
        let after = rig.call("plan_hedge", fleet).await;

        let cost = millionths(&before["roll"]["costUsd"]);
        let moved =
            |path: &str| (millionths(before.pointer(path).unwrap()) - millionths(after.pointer(path).unwrap())).abs();
        assert_eq!((sold(&after), &after["target"]), (sold(&before), &before["target"]), "at ${hashprice}");
        assert!(moved("/lockedPriceUsd") < 10_000, "{before}\n{after}");
        assert!(moved("/payoff/rows/0/hedgedUsd") <= cost, "{before}\n{after}");
        for month in 0..before["cashFlow"].as_array().unwrap().len() {
            assert!(moved(&format!("/cashFlow/{month}/hedgeUsd")) <= cost, "{before}\n{after}");
        }
        assert!(!warns(&after, "earlier rolls"), "{after}");
    }
}

#[tokio::test]
async fn a_roll_that_the_subgraph_cannot_show_is_a_gap_that_sizes_no_sale() {
    for faults in [SubgraphFaults { down: true, lag: None }, SubgraphFaults { down: false, lag: Some(Lag::Frozen) }] {
        let rig = market(1, 1);
        let mut fleet = stack_due_to_roll(&rig, 25).await;
        let before = rig.call("plan_hedge", fleet.clone()).await;
        rig.sandbox.set_subgraph_faults(None, faults).unwrap();
        send_roll(&rig, &before);

        let plan = rig.call("plan_hedge", fleet.clone()).await;
        assert!(plan["lockedPriceUsd"].is_null() && warns(&plan, "earlier rolls"), "{plan}");
        assert!(legs(&plan).is_empty() && summary(&plan).contains("no sale is advised"), "{plan}");
        fleet["target"] = json!("100%");
        let share = rig.call("plan_hedge", fleet).await;
        assert!(sold(&share) > 0 && share["lockedPriceUsd"].is_null(), "{share}");
    }
}

#[tokio::test]
async fn once_a_leg_has_expired_the_plan_says_that_its_price_leaves_that_leg_out() {
    let rig = market(1, 1);
    let first = rig.call("plan_hedge", json!({"hashrate": "1 PH", "days": 70, "wallet": MINER})).await;
    sign(&rig, MINER, &first);
    let fleet = json!({"hashrate": "1 PH", "endDate": first["period"]["endDate"], "wallet": MINER});
    assert!(!summary(&rig.call("plan_hedge", fleet.clone()).await).contains("leaves out"));

    let front = rig.sandbox.exchange().unwrap().expiries()[0];
    rig.sandbox.mine_at(Timestamp::new(front.get() + 60)).unwrap();
    for is_settled in [false, true] {
        if is_settled {
            rig.sandbox.act(MINER, &Action::Settle { positions: vec![(MINER, front)] }).unwrap();
        }
        let plan = rig.call("plan_hedge", fleet.clone()).await;
        let start = plan["period"]["startDate"].as_str().unwrap();
        let words = format!("for production from {start} on, and leaves out the legs that expired by {}", front.date());
        assert!(summary(&plan).contains(&words), "{plan}");
    }
}
