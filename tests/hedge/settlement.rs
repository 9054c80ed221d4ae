//! Plans are sent as they stand, and the clock is run through every expiry.

use hashpower_core::{Action, Expiry, Timestamp};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::*;

const FLEETS: u8 = 12;

prop_compose! {
    fn any_fleet()(
        terahash in 1_000..30_000,
        days in 10..140,
        joules in 14..25,
        mills in 20..55,
        uptime in 85..=100,
        fee_tenths in 0..30,
        target in prop_oneof![Just("costs"), Just("100%"), Just("60%"), Just("$400")],
        extend in prop::option::of(Just("stack")),
        rise in 5..120,
        budget in prop::option::of(500..20_000),
    ) -> Value {
        json!({
            "hashrate": format!("{terahash} TH/s"),
            "days": days,
            "efficiency": joules,
            "powerPrice": format!("${mills}/MWh"),
            "uptimePercent": uptime,
            "poolFeePercent": format!("{}%", decimal::format(fee_tenths, 1)),
            "target": target,
            "extend": extend,
            "mustRun": true,
            "risePercent": rise,
            "budgetUsd": budget,
        })
    }
}

#[tokio::test]
async fn random_fleets_survive_the_rise_and_settle_to_the_predicted_profit() {
    let rig = market(6, 1);
    let mut runner = TestRunner::deterministic();
    for round in 0..FLEETS {
        let wallet = Address::with_last_byte(0x10 + round);
        rig.sandbox.set_price(Price::new(30_000_000 + u64::from(round) * 1_730_000)).unwrap();
        let fleet = any_fleet().new_tree(&mut runner).unwrap().current();
        let plan = rig.call("plan_hedge", fleet.clone()).await;
        assert!(!legs(&plan).is_empty(), "{fleet}");
        sign(&rig, wallet, &plan);

        let (collateral, exchange) = (&plan["collateral"], rig.sandbox.exchange().unwrap());
        let healthy_at = |index: Price| exchange.at_index(index).unwrap().is_healthy(wallet).unwrap();
        let liquidation = price(&collateral["liquidationPriceUsd"]);
        assert!(healthy_at(price(&collateral["risenHashpriceUsd"])), "{fleet}");
        assert!(healthy_at(Price::new(liquidation.get() - Price::TICK.get())) && !healthy_at(liquidation), "{fleet}");

        let rows: Vec<_> =
            plan["payoff"]["rows"].as_array().unwrap().iter().filter(|row| row["liquidated"] == false).collect();
        let row = rows[usize::from(round) % rows.len()];
        rig.sandbox.set_price(price(&row["hashpriceUsd"])).unwrap();
        for leg in legs(&plan) {
            let expiry: Expiry = serde_json::from_value(leg["expirationAt"].clone()).unwrap();
            rig.sandbox.mine_at(Timestamp::new(expiry.get())).unwrap();
            assert!(rig.sandbox.exchange().unwrap().is_healthy(wallet).unwrap(), "{fleet}");
            rig.sandbox.act(wallet, &Action::Settle { positions: vec![(wallet, expiry)] }).unwrap();
        }
        let settled =
            rig.sandbox.exchange().unwrap().account(wallet).balance.get() - millionths(&collateral["depositUsd"]);
        let mined = millionths(&plan["exposure"]) * millionths(&row["hashpriceUsd"]) / 1_000_000;
        let profit = mined - millionths(&plan["economics"]["costsUsd"]) + settled;
        assert_eq!(profit, millionths(&row["hedgedUsd"]), "{fleet} at {row}");
    }
}
