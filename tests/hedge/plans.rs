use hashpower_core::{Action, Contracts, Market, Quantity, TimeInForce};
use hashpower_sandbox::DEMO_WALLET;

use super::*;

#[tokio::test]
async fn a_miners_sentence_gives_a_plan_that_locks_in_the_costs() {
    let fleet = json!({"hashrate": "2.4 PH/s", "efficiency": "21 J/TH", "powerPrice": "5.5 cents", "days": 90, "target": "costs"});
    let plan = market(1, 1).call("plan_hedge", fleet).await;
    assert_eq!(plan["exposure"], "216");
    assert_eq!(plan["economics"]["costsUsd"], "5987.52");
    assert_eq!((&plan["economics"]["breakEvenUsd"], &plan["uncovered"]), (&json!("27.72"), &json!("0")));
    let (locked, contracts) = (millionths(&plan["lockedPriceUsd"]), sold(&plan) / 1_000_000);
    assert!((locked * (contracts - 1)..=locked * contracts).contains(&5_987_520_000));
    assert!(warns(&plan, "A correct hedge can be liquidated"));
    assert!(plan["summary"].as_str().unwrap().contains("liquidated"));
    let assumptions = plan["assumptions"].to_string();
    assert!(assumptions.contains("Uptime is 100%") && !assumptions.contains("Power costs are left out"));
    assert_eq!(plan["forwardCurve"].as_array().unwrap().len(), 4);
    assert_eq!(plan["basisRisk"]["measured"]["windowDays"], 30);
}

#[tokio::test]
async fn one_petahash_day_for_the_front_month_takes_one_call() {
    let rig = market(1, 1);
    let plan = rig
        .call("plan_hedge", json!({"hashrate": "1 PH/s-day", "days": 1, "slippageBps": 50, "timeInForce": "GTC"}))
        .await;
    let [leg] = legs(&plan) else { panic!("{plan}") };
    let (to, data): (Address, Bytes) = serde_json::from_value(json!([leg["tx"]["to"], leg["tx"]["data"]])).unwrap();
    let Some(Action::Place(order)) = Action::decode(&Contracts::TESTNET, to, &data) else { panic!("{leg}") };
    let exchange = rig.sandbox.exchange().unwrap();
    assert_eq!(
        (order.market, order.quantity, order.time_in_force),
        (exchange.open_markets()[0], Quantity::new(-1), TimeInForce::Gtc)
    );
    assert!((-50..=-47).contains(&order.price.bps_above(exchange.book(order.market).mid().unwrap()).unwrap()));
    sign(&rig, MINER, &plan);
}

#[tokio::test]
async fn planning_again_never_hedges_twice() {
    let rig = market(2, 1);
    let variants = [
        json!({}),
        json!({"timeInForce": "GTC", "slippageBps": 0}),
        json!({"extend": "stack"}),
        json!({"extend": "perp"}),
    ];
    let wallets = [DEMO_WALLET, MINER, Address::repeat_byte(0x12), Address::repeat_byte(0x13)];
    for (mut fleet, wallet) in variants.into_iter().zip(wallets) {
        fleet["days"] = json!(if fleet["extend"].is_null() { 90 } else { 150 });
        (fleet["hashrate"], fleet["wallet"]) = (json!("3 PH/s"), json!(wallet));
        let first = rig.call("plan_hedge", fleet.clone()).await;
        let accounted = millionths(&first["alreadyHedged"]) + sold(&first) + millionths(&first["uncovered"]);
        assert!(sold(&first) > 0 && accounted == millionths(&first["target"]), "{first}");
        sign(&rig, wallet, &first);

        let again = rig.call("plan_hedge", fleet).await;
        assert!(legs(&again).is_empty(), "{again}");
        assert_eq!((&again["uncovered"], &again["collateral"]["deposit"]), (&first["uncovered"], &json!("0")));
        assert_eq!(again["collateral"]["liquidationPriceUsd"], first["collateral"]["liquidationPriceUsd"]);
        rig.sandbox.advance(600).unwrap();
    }
}

#[tokio::test]
async fn a_long_horizon_offers_the_stack_and_the_perpetual() {
    let plan = market(1, 1).call("plan_hedge", json!({"hashrate": "1 PH", "days": 180})).await;
    let [stack, perp] = plan["alternatives"].as_array().unwrap().as_slice() else { panic!("{plan}") };
    assert_eq!(plan["uncoveredBy"]["calendar"], plan["uncovered"]);
    assert_eq!((&stack["contracts"], &perp["contracts"]), (&plan["uncovered"], &plan["uncovered"]));
    assert_eq!(stack["rolls"][0]["at"], plan["forwardCurve"][0]["expirationAt"]);
    assert!(millionths(&stack["laterCostUsd"]) > 0 && millionths(&stack["carryUsd"]) < 0);
    assert!(millionths(&perp["carryUsd"]) > 0, "the seeded perpetual trades above the index, so shorts are paid");
}

#[tokio::test]
async fn a_large_fleet_takes_every_bid_within_the_slippage_and_no_more() {
    let rig = market(3, 1);
    for slippage in [0, 50, 1_000] {
        let plan = rig.call("plan_hedge", json!({"hashrate": "1 EH", "days": 30, "slippageBps": slippage})).await;
        let exchange = rig.sandbox.exchange().unwrap();
        let front: Market = exchange.open_markets()[0];
        let limit = exchange.book(front).mid().unwrap().slipped(hashpower_core::Side::Sell, slippage).unwrap();
        let bids = exchange.simulate(MINER, front, limit, Quantity::new(-30_000)).unwrap().filled.abs();
        assert_eq!(sold(&plan), bids.get() * 1_000_000);
        assert_eq!(plan["uncoveredBy"]["depth"], (30_000 - bids.get()).to_string());
    }
}

#[tokio::test]
async fn difficulty_growth_adds_a_scenario_and_leaves_the_legs_alone() {
    let rig = market(1, 1);
    set_bitcoin(&rig, 480 * 2_016, 600, 0);
    let plain = rig.call("plan_hedge", json!({"hashrate": "1 PH", "days": 90})).await;
    let grown = rig.call("plan_hedge", json!({"hashrate": "1 PH", "days": 90, "difficultyGrowthPercent": 2})).await;
    assert_eq!(plain["legs"], grown["legs"]);
    assert!((-6_000_000..-5_000_000).contains(&millionths(&grown["payoff"]["withDifficultyGrowth"]["changePercent"])));
}
