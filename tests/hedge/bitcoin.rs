//! What Hashpower cannot take, sold in bitcoin: on any exchange, and priced on Hyperliquid.

use hashpower_hyperliquid::{CoinPrice, Rate, Size};
use hashpower_sandbox::HyperliquidFaults;
use support::Fault;

use super::*;

pub const ACCOUNT: Address = Address::repeat_byte(0x22);

pub fn satoshis(value: &Value) -> i128 {
    decimal::parse(value.as_str().unwrap_or_else(|| panic!("{value} is not a string")), 8).unwrap()
}

fn fleet(more: Value) -> Value {
    let mut fleet = json!({"hashrate": "40 PH/s", "days": 180});
    fleet.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    fleet
}

fn with_leg() -> Value {
    fleet(json!({"remainder": "bitcoin"}))
}

/// The plan without what it says of the leg.
fn hashpowers_part(mut plan: Value) -> Value {
    plan.as_object_mut().unwrap().retain(|key, _| !["bitcoinLeg", "summary", "warnings"].contains(&key.as_str()));
    plan
}

#[tokio::test]
async fn what_is_uncovered_is_offered_in_coins_without_contacting_hyperliquid() {
    let rig = thin_market();
    // A quarter of the way into an epoch, so that its pace is not used.
    set_bitcoin(&rig, 480 * 2_016 + 500, 600, 0);
    let plan = rig.call("plan_hedge", fleet(json!({}))).await;
    let coins = &plan["bitcoinAlternative"];
    assert_eq!(coins["standsFor"], plan["uncovered"]);
    assert!(plan.get("bitcoinLeg").is_none() && rig.sandbox.hyperliquid().traffic().requests == 0);

    let oracle = rig.call("get_hashprice", json!({"pair": "btc"})).await;
    let per_day: i128 = oracle["answer"].as_str().unwrap().parse().unwrap();
    let at_todays_rate = |hash_days: i128| hash_days * per_day / 100_000_000;
    assert_eq!((satoshis(&coins["expectedBtc"]) * 1_000 / at_todays_rate(7_200) + 5) / 10, 92, "{coins}");
    let on_hashpower = satoshis(&coins["expectedBtc"]) - satoshis(&coins["sellBtc"]);
    assert!((95..=100).contains(&(on_hashpower * 100 / at_todays_rate(sold(&plan) / 1_000_000))), "{coins}");

    let months = coins["buyBack"].as_array().unwrap();
    assert_eq!(months.iter().map(|month| satoshis(&month["btc"])).sum::<i128>(), satoshis(&coins["sellBtc"]));
    assert_eq!(coins["history"]["varianceRemovedPercent"], "93");
    assert!(coins["staysOpen"].as_str().unwrap().starts_with("Difficulty, transaction fees"));
    assert!(summary(&plan).contains("on any exchange") && summary(&plan).contains("locks no hashprice"), "{plan}");
    assert!(coins.to_string().len() < 700, "{coins}");
}

#[tokio::test]
async fn a_schedule_of_years_is_short_and_still_adds_up() {
    let coins = &thin_market().call("plan_hedge", fleet(json!({"days": 1_830}))).await["bitcoinAlternative"];
    let rows = coins["buyBack"].as_array().unwrap();
    assert_eq!((rows.len(), &rows[13]["month"]), (14, &json!("later")));
    assert_eq!(rows.iter().map(|row| satoshis(&row["btc"])).sum::<i128>(), satoshis(&coins["sellBtc"]));
}

#[tokio::test]
async fn without_bitcoins_state_no_coins_are_guessed() {
    let rig = thin_market();
    rig.host.intercept(|seen| {
        support::damage::edit_views(seen, |call, result| {
            result.success &= !call.callData.starts_with(&hashpower_core::abi::IBitcoinFeed::stateCall::SELECTOR);
        })
    });
    let plan = rig.call("plan_hedge", with_leg()).await;
    assert_eq!([plan.get("bitcoinAlternative"), plan.get("bitcoinLeg")], [Some(&Value::Null); 2]);
    assert!(!legs(&plan).is_empty() && warns(&plan, "No sale of bitcoin is sized"), "{plan}");
}

#[tokio::test]
async fn a_plan_that_is_covered_says_nothing_of_bitcoin() {
    let plan = thin_market().call("plan_hedge", json!({"hashrate": "1.01 PH/s", "days": 30})).await;
    assert!(
        plan["uncovered"] == "0.3" && !plan.to_string().contains("BTC") && plan.get("bitcoinAlternative").is_none()
    );
}

#[tokio::test]
async fn the_size_follows_the_target_the_growth_given_and_the_halving() {
    let rig = thin_market();
    let coins = async |more| rig.call("plan_hedge", fleet(more)).await["bitcoinAlternative"].clone();
    let no_growth = json!({"difficultyGrowthPercent": "0%", "budgetUsd": "0"});
    set_bitcoin(&rig, 480 * 2_016 + 500, 600, 0);
    let whole = satoshis(&coins(no_growth.clone()).await["sellBtc"]);
    let half = coins(json!({"difficultyGrowthPercent": "0%", "budgetUsd": "0", "target": "50%"})).await;
    assert!(satoshis(&half["sellBtc"]).abs_diff(whole / 2) < 200, "{half}");

    set_bitcoin(&rig, 1_050_000 - 90 * 144, 600, 0);
    let halved = coins(no_growth).await;
    assert!((74..=75).contains(&(satoshis(&halved["sellBtc"]) * 100 / whole)), "{halved}");
    assert!(halved["staysOpen"].as_str().unwrap().contains("halving of"));
}

#[tokio::test]
async fn the_leg_is_priced_in_the_same_round_and_never_counts_as_hedged() {
    let rig = thin_market();
    let without = rig.call("plan_hedge", fleet(json!({}))).await;
    rig.host.take_cost();
    let plan = rig.call("plan_hedge", with_leg()).await;
    assert_eq!(rig.host.take_cost().1, 1);
    assert_eq!(hashpowers_part(plan.clone()), hashpowers_part(without));

    let leg = &plan["bitcoinLeg"];
    let short = satoshis(&leg["shortBtc"]);
    assert_eq!(short, satoshis(&plan["bitcoinAlternative"]["sellBtc"]) / 1_000 * 1_000);
    assert_eq!(satoshis(&leg["order"]["quantityBtc"]), -short);
    let worth = short * millionths(&leg["markUsd"]) / 100_000_000;
    assert!(millionths(&leg["feesUsd"]).abs_diff(worth * 9 / 10_000) < 50_000, "{leg}");
    // 10.95% a year, on coins that stay sold for a little under 90 days on average.
    assert_eq!(leg["fundingPercentPerYear"], "10.95");
    assert!((250..270).contains(&(millionths(&leg["fundingUsd"]) * 10_000 / worth)), "{leg}");
    assert!(summary(&plan).contains("shares no margin with Hashpower"), "{plan}");
}

#[tokio::test]
async fn the_deposit_survives_the_rise_and_the_venue_agrees_on_the_liquidation_price() {
    let rig = thin_market();
    let venue = rig.sandbox.hyperliquid();
    let leg = rig.call("plan_hedge", with_leg()).await["bitcoinLeg"].clone();
    venue.fund(ACCOUNT, Usdc::new(millionths(&leg["depositUsd"]))).unwrap();
    venue.trade(ACCOUNT, Size::new(satoshis(&leg["order"]["quantityBtc"]))).unwrap();
    let position = venue.account(ACCOUNT).unwrap().position.unwrap();
    assert!(position.entry.get().abs_diff(millionths(&leg["averagePriceUsd"])) <= 100_000, "{position:?} {leg}");
    let liquidation = millionths(&leg["liquidationPriceUsd"]);
    assert!(position.liquidation_price.unwrap().get().abs_diff(liquidation) <= 100_000, "{position:?} {leg}");

    let again = rig.call("plan_hedge", fleet(json!({"remainder": "bitcoin", "hyperliquidAccount": ACCOUNT}))).await;
    let again = &again["bitcoinLeg"];
    assert_eq!(
        [&again["heldBtc"], &again["order"], &again["depositUsd"]],
        [&leg["shortBtc"], &Value::Null, &json!("0")]
    );

    let risen = millionths(&leg["markUsd"]) * (100_000_000 + millionths(&leg["risePercent"])) / 100_000_000;
    venue.set_bitcoin_price(CoinPrice::new(risen)).unwrap();
    assert_eq!(venue.account(ACCOUNT).unwrap().size(), position.size);
    venue.set_bitcoin_price(CoinPrice::new(risen / 100 * 101)).unwrap();
    assert_ne!(venue.account(ACCOUNT).unwrap().size(), position.size);
}

#[tokio::test]
async fn a_short_that_the_fleet_no_longer_needs_is_bought_back_reduce_only() {
    let rig = thin_market();
    rig.sandbox.hyperliquid().fund(ACCOUNT, Usdc::new(500_000_000_000)).unwrap();
    rig.sandbox.hyperliquid().trade(ACCOUNT, Size::new(-400_000_000)).unwrap();
    let plan = rig.call("plan_hedge", fleet(json!({"remainder": "bitcoin", "hyperliquidAccount": ACCOUNT}))).await;
    let leg = &plan["bitcoinLeg"];
    assert_eq!(satoshis(&leg["order"]["quantityBtc"]), 400_000_000 - satoshis(&leg["shortBtc"]));
    assert!(leg["order"]["reduceOnly"] == true && summary(&plan).contains("Buy back"), "{plan}");
}

#[tokio::test]
async fn funding_that_is_paid_a_thin_book_and_a_budget_each_show_in_the_leg() {
    let rig = thin_market();
    let venue = rig.sandbox.hyperliquid();
    let usual = rig.call("plan_hedge", with_leg()).await["bitcoinLeg"].clone();

    let plan = rig.call("plan_hedge", fleet(json!({"remainder": "bitcoin", "budgetUsd": "$100,000"}))).await;
    let both = millionths(&plan["bitcoinLeg"]["depositUsd"]) + millionths(&plan["collateral"]["advisedUsd"]);
    assert!((99_990_000_000..=100_000_000_000).contains(&both) && summary(&plan).contains("backs only"), "{plan}");

    venue.set_funding(Rate::new(-50_000_000)).unwrap();
    venue.set_faults(HyperliquidFaults { depth_percent: Some(5), ..HyperliquidFaults::default() }).unwrap();
    let plan = rig.call("plan_hedge", with_leg()).await;
    let leg = &plan["bitcoinLeg"];
    let paid = -millionths(&leg["fundingUsd"]);
    assert!(paid > 0 && millionths(&leg["depositUsd"]) > millionths(&usual["depositUsd"]) + paid, "{leg}");
    assert_eq!(satoshis(&leg["order"]["quantityBtc"]), -satoshis(&leg["depthBtc"]));
    assert!(leg["shortBtc"] == usual["shortBtc"] && summary(&plan).contains("takes only"), "{plan}");
}

#[tokio::test]
async fn if_hyperliquid_is_unreadable_the_rest_of_the_plan_stands() {
    let rig = thin_market();
    let whole = rig.call("plan_hedge", with_leg()).await;
    let huge = Fault::edit_json(|reply| {
        if let Some(price) = reply.pointer_mut("/1/3/markPx") {
            *price = json!("9".repeat(32));
        }
    });
    for fault in [Fault::Refuse, Fault::Stall, Fault::RetryAfter(1), Fault::json(json!({"levels": 7})), huge] {
        rig.host.intercept(move |seen| seen.url.contains("/hyperliquid/").then(|| fault.clone()));
        let plan = rig.call("plan_hedge", with_leg()).await;
        assert!(plan.get("bitcoinLeg") == Some(&Value::Null) && warns(&plan, "leg is not priced"), "{plan}");
        assert!(summary(&plan).contains("on any exchange"));
        assert_eq!(hashpowers_part(plan), hashpowers_part(whole.clone()));
    }
}

#[tokio::test]
async fn a_real_network_keeps_within_hyperliquids_weight() {
    use hashpower_hyperliquid::info;
    use hashpower_mcp::upstream::Sharing;

    let sandbox = thin_market().sandbox;
    let url = sandbox.hyperliquid().url();
    let rig = Rig::with_variables(sandbox, &[("HASHPOWER_ENV", "testnet"), ("HASHPOWER_HYPERLIQUID_URL", &url)]);
    let ask = async |cx: hashpower_mcp::Context| cx.ask_hyperliquid(&info::market(), Sharing::Fresh).await;
    for _ in 0..45 {
        ask(rig.context()).await.unwrap();
    }
    assert_eq!(ask(rig.context()).await.unwrap_err().fix, "Retry in 60 seconds.");
    ask(rig.context().urgent()).await.unwrap();
    assert_eq!(rig.sandbox.hyperliquid().traffic().requests, 46);
    rig.host.advance_ms(60_000);
    ask(rig.context()).await.unwrap();
}
