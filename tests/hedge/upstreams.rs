use hashpower_core::{Action, Intent, Quantity, TimeInForce};
use hashpower_sandbox::{DEMO_WALLET, Version};
use support::Fault;

use super::*;

fn fleet() -> Value {
    json!({"hashrate": "2.4 PH/s", "days": 365})
}

#[tokio::test]
async fn twelve_expiries_take_two_rounds_cold_and_one_when_repeated() {
    let rig = market(1, 9);
    let rounds = async |rig: &Rig, wallet: Option<Address>| {
        let mut fleet = fleet();
        fleet["wallet"] = json!(wallet);
        let plan = rig.call("plan_hedge", fleet).await;
        assert_eq!((plan["forwardCurve"].as_array().unwrap().len(), &plan["exact"]), (12, &json!(true)));
        rig.host.take_cost().1
    };
    assert_eq!(rounds(&Rig::on(rig.sandbox.clone()), Some(DEMO_WALLET)).await, 2);
    for wallet in [None, Some(DEMO_WALLET)] {
        assert_eq!([rounds(&rig, wallet).await, rounds(&rig, wallet).await], [2, 1]);
    }
}

#[tokio::test]
async fn a_plan_that_rests_takes_no_more_rounds() {
    let (rig, mut fleet) = (market(1, 9), fleet());
    (fleet["timeInForce"], fleet["slippageBps"]) = (json!("GTC"), json!(0));
    for rounds in [2, 1] {
        assert_ne!(rig.call("plan_hedge", fleet.clone()).await["resting"], "0");
        assert_eq!(rig.host.take_cost().1, rounds);
    }
}

#[tokio::test]
async fn a_bounded_read_gives_the_same_plan_as_a_whole_one() {
    let rig = market(4, 1);
    rig.sandbox.deposit(MINER, Usdc::new(100_000_000_000)).unwrap();
    let agrees = async |field: &str, value: Value| {
        let mut fleet = fleet();
        fleet[field] = value;
        // Only a server that has seen the dates, and the wallet, bounds its read.
        let whole = Rig::on(rig.sandbox.clone()).call("plan_hedge", fleet.clone()).await;
        assert_eq!(rig.call("plan_hedge", fleet).await, whole);
    };
    agrees("wallet", json!(MINER)).await;
    agrees("extend", json!("stack")).await;
    agrees("extend", json!("perp")).await;

    let market = rig.sandbox.exchange().unwrap().open_markets()[0];
    let long =
        Intent { market, price: Price::new(38_000_000), quantity: Quantity::new(600), time_in_force: TimeInForce::Fok };
    rig.sandbox.act(MINER, &Action::Place(long)).unwrap();
    rig.sandbox.advance(600).unwrap();
    agrees("wallet", json!(MINER)).await;
}

#[tokio::test]
async fn without_history_the_plan_stands_and_marks_the_gap() {
    let rig = market(1, 1);
    let whole = rig.call("plan_hedge", fleet()).await;
    rig.host.intercept(|seen| seen.subgraph().map(|_| Fault::Refuse));
    let plan = rig.call("plan_hedge", fleet()).await;
    assert_eq!((&plan["legs"], &plan["basisRisk"]["historyDays"]), (&whole["legs"], &Value::Null));
    assert!(warns(&plan, "was not measured"));
}

#[tokio::test]
async fn without_the_chain_there_is_no_plan() {
    let rig = market(1, 1);
    rig.host.intercept(|seen| seen.is_rpc().then_some(Fault::Refuse));
    assert!(rig.call_err("plan_hedge", fleet()).await.retryable);
}

#[tokio::test]
async fn a_halt_or_a_stale_oracle_still_gives_figures_and_says_that_orders_are_blocked() {
    let rig = market(1, 1);
    rig.sandbox.halt(true).unwrap();
    let plan = rig.call("plan_hedge", fleet()).await;
    assert!(!legs(&plan).is_empty() && warns(&plan, "halted"), "{plan}");

    rig.sandbox.halt(false).unwrap();
    rig.sandbox.pause_feed(true).unwrap();
    rig.sandbox.advance(3 * 3_600).unwrap();
    let plan = rig.call("plan_hedge", fleet()).await;
    assert!(!legs(&plan).is_empty() && warns(&plan, "stale"), "{plan}");
}

#[tokio::test]
async fn an_early_deployment_survives_the_rise_too() {
    let rig = Rig::on(Sandbox::start(Options { version: Version::V6_5, frozen: true, ..Options::default() }).unwrap());
    let plan = rig.call("plan_hedge", fleet()).await;
    sign(&rig, MINER, &plan);
    rig.sandbox.set_price(price(&plan["collateral"]["risenHashpriceUsd"])).unwrap();
    assert!(rig.sandbox.exchange().unwrap().is_healthy(MINER).unwrap());
}
