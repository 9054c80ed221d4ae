//! Plans on thin books, older contracts, crowded levels and a moving Bitcoin.

use hashpower_core::{Action, Intent, Market, Quantity, TimeInForce, Venue, gas};
use hashpower_mcp::trade::{DefaultWallet, WriteTools};
use hashpower_sandbox::Version;
use support::Fault;

use super::*;

#[tokio::test]
async fn the_manuals_example_says_what_sells_now_and_what_to_do_about_the_rest() {
    let rig = thin_market();
    let fleet = json!({"hashrate": "2.4 PH/s", "days": 90, "efficiency": "21 J/TH", "powerPrice": "5.5 cents", "target": "costs"});
    let plan = rig.call("plan_hedge", fleet).await;
    assert!(summary(&plan).starts_with("Sell 67 contracts now"), "{plan}");
    assert!(summary(&plan).contains("GTC") && summary(&plan).contains("on the perpetual"), "{plan}");
    let manual = include_str!("../../docs/hedging.md").replace("\n> ", " ");
    assert!(manual.contains(summary(&plan)), "docs/hedging.md should quote: {}", summary(&plan));
    sign(&rig, MINER, &plan);
}

#[tokio::test]
async fn a_hedge_that_spills_onto_the_perpetual_needs_no_more_later_and_is_bought_back_as_days_pass() {
    let rig = thin_market();
    let mut fleet = json!({"hashrate": "1.5 PH", "days": 90, "extend": "perp", "wallet": MINER});
    let plan = rig.call("plan_hedge", fleet.clone()).await;
    assert!(plan["uncovered"] == "0" && summary(&plan).contains("buy back as you mine"), "{plan}");
    sign(&rig, MINER, &plan);
    let again = rig.call("plan_hedge", fleet.clone()).await;
    assert_eq!((&again["risePercent"], &again["collateral"]["depositUsd"]), (&plan["risePercent"], &json!("0")));
    assert!(!warns(&again, "more in the perpetual"));
    fleet["days"] = json!(80);
    assert!(warns(&rig.call("plan_hedge", fleet).await, "short 15 contracts more in the perpetual"));
}

#[tokio::test]
async fn the_default_deposit_grows_with_the_period_and_says_how_history_treated_it() {
    let rig = market(1, 1);
    let mut rises = Vec::new();
    for days in [30, 90, 180] {
        let plan = rig.call("plan_hedge", json!({"hashrate": "1 PH", "days": days, "extend": "perp"})).await;
        rises.push(millionths(&plan["risePercent"]) / 1_000_000);
        let share = &plan["collateral"]["liquidatedInHistoryPercent"];
        assert!((1_000_000..=6_000_000).contains(&millionths(share)), "{days} days: {share}");
        let words =
            format!("about {}% of start days between 2020-01-01 and 2026-06-01 (Coin Metrics", share.as_str().unwrap());
        assert!(summary(&plan).contains(&words), "{plan}");
    }
    assert!(rises.is_sorted() && rises[0] >= 45 && rises[2] >= 110, "{rises:?}");

    let thin =
        rig.call("plan_hedge", json!({"hashrate": "1 PH", "days": 180, "extend": "perp", "risePercent": 50})).await;
    assert!(
        (18_000_000..25_000_000).contains(&millionths(&thin["collateral"]["liquidatedInHistoryPercent"])),
        "{thin}"
    );
}

#[tokio::test]
async fn a_larger_balance_than_advised_is_credited_with_less_risk() {
    let rig = market(1, 1);
    rig.sandbox.deposit(MINER, Usdc::new(50_000_000_000)).unwrap();
    let plan = rig.call("plan_hedge", json!({"hashrate": "1 PH", "days": 30, "wallet": MINER})).await;
    assert_eq!(plan["collateral"]["liquidatedInHistoryPercent"], "0");
}

#[tokio::test]
async fn both_alternatives_are_priced_for_all_the_days_however_little_sells_now() {
    let plan = thin_market().call("plan_hedge", json!({"hashrate": "2 PH", "days": 180})).await;
    let [stack, perp] = plan["alternatives"].as_array().unwrap().as_slice() else { panic!("{plan}") };
    for alternative in [stack, perp] {
        assert_eq!(alternative["pricedContracts"], plan["uncoveredBy"]["calendar"]);
        assert!(millionths(&alternative["contracts"]) < millionths(&alternative["pricedContracts"]));
    }
    let [stacked, with_funding] = [stack, perp].map(|alternative| millionths(&alternative["depositUsd"]));
    let whole = json!({"hashrate": "2 PH", "days": 180, "extend": "perp", "timeInForce": "GTC"});
    let perpetual =
        with_funding - millionths(&thin_market().call("plan_hedge", whole).await["collateral"]["reserveUsd"]);
    assert!(
        stacked > 4 * millionths(&plan["collateral"]["depositUsd"])
            && stacked.abs_diff(perpetual) < stacked as u128 / 10
    );
    assert!(stack["summary"].as_str().unwrap().contains("roll only 11 at a time"), "{stack}");
}

#[tokio::test]
async fn a_gain_that_the_fund_cannot_pay_is_told_before_selling() {
    for (version, outcome) in [(Version::V6_5, "would be lost"), (Version::V6_7, "halt the vault")] {
        let rig = Rig::on(Sandbox::start(Options { version, frozen: true, ..Options::default() }).unwrap());
        let fleet = json!({"hashrate": "70 PH", "days": 30, "slippageBps": 500});
        rig.sandbox.set_insurance_fund(Usdc::new(1_000_000_000_000)).unwrap();
        let ample = rig.call("plan_hedge", fleet.clone()).await;
        assert!(!summary(&ample).contains("insurance fund"));
        assert_eq!(warns(&ample, "insurance fund, which holds $1,000,000.00"), version == Version::V6_5);
        rig.sandbox.set_insurance_fund(Usdc::new(100_000_000)).unwrap();
        let plan = rig.call("plan_hedge", fleet).await;
        assert!(
            summary(&plan).contains("the insurance fund holds $100.00") && summary(&plan).contains(outcome),
            "{plan}"
        );
        assert_eq!(plan["payoff"]["rows"][0]["unpaidUsd"].is_string(), version == Version::V6_5);
    }
}

#[tokio::test]
async fn a_level_of_170_orders_is_sold_into_only_as_far_as_the_gas_goes() {
    sells_the_most_that_fits(2, 85).await;
}

#[tokio::test]
async fn so_is_a_level_of_70_makers() {
    sells_the_most_that_fits(70, 1).await;
}

/// For one level of one-contract bids.
async fn sells_the_most_that_fits(makers: u8, orders_each: usize) {
    let rig = empty_market();
    let market: Market = rig.sandbox.exchange().unwrap().open_markets()[0];
    let bid = Intent {
        market,
        price: rig.sandbox.exchange().unwrap().index().unwrap(),
        quantity: Quantity::new(1),
        time_in_force: TimeInForce::Gtc,
    };
    for maker in (0..makers).map(|number| Address::repeat_byte(0x70 + number)) {
        rig.sandbox.deposit(maker, Usdc::new(10_000_000_000)).unwrap();
        rig.sandbox.act(maker, &Action::PlaceBatch { venue: Venue::Futures, intents: vec![bid; orders_each] }).unwrap();
    }
    let plan = rig.call("plan_hedge", json!({"hashrate": "17 PH", "days": 10})).await;
    let contracts = sold(&plan) / 1_000_000;
    let exchange = rig.sandbox.exchange().unwrap();
    let fits = |contracts: i128| {
        let sale = Intent { quantity: Quantity::new(-contracts), time_in_force: TimeInForce::Fok, ..bid };
        gas::fits(exchange.attempt(MINER, &Action::PlaceBatch { venue: Venue::Futures, intents: vec![sale] }).gas())
    };
    assert!(fits(contracts) && !fits(contracts + 1), "{contracts}");
    assert_eq!(plan["uncoveredBy"]["gas"], (i128::from(makers) * orders_each as i128 - contracts).to_string());
    assert!(summary(&plan).contains("no gas for"), "{plan}");

    rig.host.take_cost();
    assert_eq!(rig.call("plan_hedge", json!({"hashrate": "17 PH", "days": 10})).await["legs"], plan["legs"]);
    assert_eq!(rig.host.take_cost().1, 1);
}

#[tokio::test]
async fn inside_a_program_with_a_wallet_that_wallet_is_planned_for() {
    let rig = market(1, 1);
    let fleet = json!({"hashrate": "1 PH", "days": 30});
    sign(&rig, MINER, &rig.call("plan_hedge", fleet.clone()).await);
    let tools = WriteTools { deposit: "deposit", ..WriteTools::KEYLESS };
    let cx = rig.context().with(DefaultWallet(MINER)).with(tools);
    let text = rig.server.call(&cx, "plan_hedge", fleet).await.unwrap().json.unwrap();
    let plan: Value = serde_json::from_str(&text).unwrap();
    assert_eq!((legs(&plan).len(), &plan["alreadyHedged"]), (0, &json!("30")));
    assert!(text.contains("execute_hedge") && !text.contains("build_") && !text.contains("The account is empty"));
}

#[tokio::test]
async fn growth_starts_at_the_real_retarget_which_is_warned_of_if_large() {
    let rig = market(1, 1);
    // 288 blocks are left at 500 seconds each, so difficulty rises 20% within two days.
    set_bitcoin(&rig, 480 * 2_016 + 1_728, 500, 0);
    let plan = rig.call("plan_hedge", json!({"hashrate": "1 PH", "days": 10, "difficultyGrowthPercent": 2})).await;
    // Two days at $40 and eight at $33.33.
    assert_eq!(price(&plan["payoff"]["withDifficultyGrowth"]["hashpriceUsd"]).nearest_tick(), Price::new(34_670_000));
    assert_eq!(plan["expected"]["nextRetarget"]["changePercent"], "20");
    assert!(warns(&plan, "large difficulty retarget"), "{plan}");
}

#[tokio::test]
async fn a_halving_in_the_period_is_in_the_expected_revenue_and_not_in_the_legs() {
    let rig = market(1, 1);
    let fleet = json!({"hashrate": "1 PH", "days": 30});
    set_bitcoin(&rig, 1_000_000, 600, 0);
    let far = rig.call("plan_hedge", fleet.clone()).await;
    set_bitcoin(&rig, 1_050_000 - 10 * 144, 600, 0);
    let near = rig.call("plan_hedge", fleet).await;
    assert_eq!([&far["expected"]["revenueUsd"], &near["expected"]["revenueUsd"]], ["1200", "800"]);
    assert!(warns(&near, "halving") && near["legs"] == far["legs"], "{near}");
}

#[tokio::test]
async fn without_bitcoins_state_the_plan_stands_and_marks_the_gap() {
    let rig = market(1, 1);
    let fleet = json!({"hashrate": "1 PH", "days": 30});
    set_bitcoin(&rig, 1_000_000, 600, 2_345_678);
    let whole = rig.call("plan_hedge", fleet.clone()).await;
    // The reply's copy of the average fees becomes a number that no fee could be.
    let fees = format!("{:064x}", 2_345_678);
    let spoil =
        Fault::edit_json(move |reply| *reply = reply.to_string().replace(&fees, &"f".repeat(64)).parse().unwrap());
    rig.host.intercept(move |seen| seen.is_rpc().then(|| spoil.clone()));
    let plan = rig.call("plan_hedge", fleet).await;
    assert_eq!((&plan["legs"], &plan["expected"]["nextRetarget"]), (&whole["legs"], &Value::Null));
    assert!(warns(&plan, "Bitcoin's state could not be read") && whole["expected"]["nextRetarget"].is_object());
}
