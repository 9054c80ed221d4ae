//! Hedges that are partly in the perpetual, which costs funding and has to be bought back.

use hashpower_core::{Market, Quantity};

use super::*;

#[tokio::test]
async fn what_spills_onto_the_perpetual_comes_with_its_funding() {
    let rig = thin_market();
    let mut fleet = json!({"hashrate": "5 PH", "days": 20, "wallet": MINER});
    assert!(rig.call("plan_hedge", fleet.clone()).await["perpetual"].is_null());
    fleet["extend"] = json!("perp");
    let plan = rig.call("plan_hedge", fleet.clone()).await;
    assert_eq!(plan["perpetual"]["contracts"], legs(&plan)[1]["contracts"]);
    assert!(summary(&plan).contains("at the cap"), "{plan}");

    // Bought back evenly over 20 days, the 64 contracts are held for 10 on average.
    let exchange = rig.sandbox.exchange().unwrap();
    let mark = exchange.mark(Market::Perps).unwrap().high;
    let cap = -exchange.funding.daily_rate(Price::ZERO, mark).unwrap();
    let by_hand = 64 * 10 * i128::from(mark.get()) * cap / 10_i128.pow(18);
    assert!(by_hand > 0 && millionths(&plan["perpetual"]["fundingAtCapUsd"]).abs_diff(-by_hand) < 10_000, "{plan}");

    sign(&rig, MINER, &plan);
    assert_eq!(rig.call("plan_hedge", fleet).await["perpetual"]["contracts"], "64");
}

#[tokio::test]
async fn the_buy_back_that_is_due_leads_the_summary_and_closes_no_more_than_the_excess() {
    let rig = thin_market();
    let mut fleet = json!({"hashrate": "1.5 PH", "days": 90, "extend": "perp", "wallet": MINER});
    sign(&rig, MINER, &rig.call("plan_hedge", fleet.clone()).await);
    assert!(rig.call("plan_hedge", fleet.clone()).await["perpetual"]["buyBack"].is_null());

    fleet["days"] = json!(80);
    let plan = rig.call("plan_hedge", fleet).await;
    assert!(summary(&plan).starts_with("Buy back 15 contracts of the perpetual"), "{plan}");
    let mut close = plan["perpetual"]["buyBack"].clone();
    close["wallet"] = json!(MINER);
    let held = || rig.sandbox.exchange().unwrap().account(MINER).position(Market::Perps).quantity;
    let before = held();
    send(&rig, MINER, rig.call("build_close_tx", close).await["steps"].as_array().unwrap());
    let bought = held().checked_sub(before).unwrap();
    assert!((Quantity::new(14_990_000)..=Quantity::new(15_000_000)).contains(&bought), "{bought:?}");
}

#[tokio::test]
async fn the_perpetual_or_a_stack_sells_one_contract_for_two_days_after_a_halving() {
    let rig = market(1, 1);
    for extend in ["perp", "stack"] {
        let start = Timestamp::new(rig.sandbox.exchange().unwrap().now.get() + 300 * 86_400).date();
        let fleet = json!({"hashrate": "1 PH", "startDate": start, "days": 30, "extend": extend});
        set_bitcoin(&rig, 900_000, 600, 0);
        let far = rig.call("plan_hedge", fleet.clone()).await;
        // In 200 days, it takes $20 from a hashprice of $40.
        set_bitcoin(&rig, 1_050_000 - 200 * 144, 600, 0);
        let near = rig.call("plan_hedge", fleet).await;
        assert_eq!([&legs(&far)[0]["contracts"], &legs(&near)[0]["contracts"]], ["30", "15"]);
        assert_eq!([&near["hedgedPercent"], &near["uncovered"]], ["100", "0"]);
        assert_eq!(millionths(&far["lockedPriceUsd"]) / 2, millionths(&near["lockedPriceUsd"]), "{near}");
        let gain = |plan: &Value| -> i128 {
            plan["cashFlow"].as_array().unwrap().iter().map(|month| millionths(&month["hedgeUsd"])).sum()
        };
        assert!(gain(&near).abs_diff(gain(&far) / 2) <= 20_000, "{near}");
        let [reserve, deposit] = ["reserveUsd", "depositUsd"].map(|key| millionths(&near["collateral"][key]));
        assert!(
            reserve > 15 * 20_000_000 && deposit > millionths(&far["collateral"]["depositUsd"]) / 2 + 15 * 20_000_000
        );
        assert_eq!(legs(&near)[0]["reserve"], reserve.to_string());
        assert!(summary(&near).contains("set aside for funding or rolls"), "{near}");
        assert!(
            summary(&near).contains("15 contracts hedge 30 PH/s-days") && !summary(&far).contains("halving"),
            "{near}"
        );
    }
}

#[tokio::test]
async fn an_alternative_asks_a_funded_wallet_for_no_further_deposit() {
    let rig = market(1, 1);
    rig.sandbox.deposit(MINER, Usdc::new(1_000_000_000_000)).unwrap();
    let plan = rig.call("plan_hedge", json!({"hashrate": "1 PH", "days": 180, "wallet": MINER})).await;
    let words = plan["alternatives"][0]["summary"].as_str().unwrap();
    assert!(words.ends_with("needs no further deposit."), "{words}");
}
