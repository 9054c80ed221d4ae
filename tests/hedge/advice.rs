//! What a plan says where its figures alone would mislead.

use hashpower_core::{Action, Intent, Market, Quantity, TimeInForce, Timestamp, Venue};

use super::*;

#[tokio::test]
async fn the_summary_gives_units_and_says_what_only_rests() {
    let plan = market(1, 1)
        .call(
            "plan_hedge",
            json!({"hashrate": "1 EH", "days": 365, "timeInForce": "GTC", "slippageBps": 0, "risePercent": 50}),
        )
        .await;
    let summary = plan["summary"].as_str().unwrap();
    assert_eq!(millionths(&plan["resting"]) + millionths(&plan["uncovered"]), millionths(&plan["exposure"]));
    for words in ["of 365,000 PH/s-days", "(if resting orders for 1", ",000 PH/s-days of the target", "deposit $3,"] {
        assert!(summary.contains(words), "{words}: {summary}");
    }
}

#[tokio::test]
async fn a_floor_that_looks_like_a_hashprice_is_questioned() {
    let rig = market(1, 1);
    for (target, is_doubtful) in [("$40", true), ("$4,000", false)] {
        let plan = rig.call("plan_hedge", json!({"hashrate": "2.4 PH", "days": 90, "target": target})).await;
        assert_eq!(warns(&plan, "revenue for the whole period"), is_doubtful, "{target}");
    }
}

#[tokio::test]
async fn a_hedge_that_settles_before_most_of_its_days_says_so() {
    let (rig, fleet) = (market(1, 1), json!({"hashrate": "1 PH", "days": 12}));
    assert!(!warns(&rig.call("plan_hedge", fleet.clone()).await, "still to mine"));
    rig.sandbox.advance(18 * 86_400).unwrap();
    assert!(warns(&rig.call("plan_hedge", fleet).await, "days still to mine"));
}

#[tokio::test]
async fn a_later_period_says_which_of_the_wallets_shorts_it_counted() {
    let rig = market(1, 1);
    let first = rig.call("plan_hedge", json!({"hashrate": "1 PH", "days": 30, "wallet": MINER})).await;
    sign(&rig, MINER, &first);
    let next = json!({"hashrate": "1 PH", "days": 30, "startDate": first["period"]["endDate"], "wallet": MINER});
    let next = rig.call("plan_hedge", next).await;
    assert!(!legs(&next).is_empty() && warns(&next, "plan both periods as one"), "{next}");
}

#[tokio::test]
async fn an_alternative_with_no_bids_still_gives_its_rolls_and_funding() {
    let plan = market(1, 1).call("plan_hedge", json!({"hashrate": "1 PH", "days": 180, "slippageBps": 0})).await;
    let [stack, perp] = plan["alternatives"].as_array().unwrap().as_slice() else { panic!("{plan}") };
    assert_eq!((&stack["contracts"], &stack["rolls"][0]["contracts"]), (&json!("0"), &plan["uncoveredBy"]["calendar"]));
    assert!(millionths(&perp["carryUsd"]) > 0 && perp["summary"].as_str().unwrap().contains("would sell"));
}

#[tokio::test]
async fn a_plan_on_a_stale_price_is_inexact_and_says_to_wait() {
    let rig = empty_market();
    rig.sandbox.mine_at(Timestamp::new(START + 3 * 3_600)).unwrap();
    let plan = rig.call("plan_hedge", json!({"hashrate": "1 PH", "days": 5, "timeInForce": "GTC"})).await;
    assert!(plan["summary"].as_str().unwrap().starts_with("Orders are blocked"), "{plan}");
    assert!(plan["exact"] == false && warns(&plan, "last price"), "{plan}");
}

#[tokio::test]
async fn a_leg_that_could_not_rest_is_refused_with_the_way_out() {
    let (rig, makers) = (empty_market(), [0x77, 0x78].map(Address::repeat_byte));
    let offer = |maker, cents: std::ops::Range<u64>| {
        let ask = |cents| Intent {
            market: Market::Futures(FIRST_DATE),
            price: Price::new(cents * 10_000),
            quantity: Quantity::new(-1),
            time_in_force: TimeInForce::Gtc,
        };
        rig.sandbox.deposit(maker, Usdc::new(10_000_000_000)).unwrap();
        rig.sandbox
            .act(maker, &Action::PlaceBatch { venue: Venue::Futures, intents: cents.map(ask).collect() })
            .unwrap();
    };
    let fleet = |wallet| json!({"hashrate": "10 PH", "days": 15, "timeInForce": "GTC", "wallet": wallet});
    offer(makers[0], 3_800..3_900);
    offer(makers[1], 3_900..3_999);
    assert_eq!(legs(&rig.call("plan_hedge", fleet(MINER)).await).len(), 1);
    assert!(rig.call_err("plan_hedge", fleet(makers[0])).await.fix.contains("Cancel an order there"));
    offer(makers[1], 3_999..4_000);
    assert!(rig.call_err("plan_hedge", fleet(MINER)).await.fix.contains("FOK"));
}

#[tokio::test]
async fn resting_orders_do_not_hide_that_the_books_are_too_thin() {
    let rig = thin_market();
    for (hashrate, is_too_thin) in [("40 PH", true), ("2.4 PH", false)] {
        let plan = rig.call("plan_hedge", json!({"hashrate": hashrate, "days": 90, "timeInForce": "GTC"})).await;
        assert_eq!(summary(&plan).contains("too thin"), is_too_thin, "{}", summary(&plan));
    }
}

#[tokio::test]
async fn an_alternative_has_a_price_only_if_the_bids_take_all_of_it() {
    let rig = thin_market();
    for (hashrate, is_priced) in [("40 PH", false), ("0.05 PH", true)] {
        let plan = rig.call("plan_hedge", json!({"hashrate": hashrate, "days": 180})).await;
        let prices = [0, 1].map(|choice| plan["alternatives"][choice]["averagePriceUsd"].is_string());
        assert_eq!(prices, [is_priced; 2], "{plan}");
    }
}

#[tokio::test]
async fn planning_again_tells_of_the_balance_and_of_a_future_that_awaits_settlement() {
    let rig = market(1, 1);
    let fleet = json!({"hashrate": "1 PH", "days": 60, "wallet": MINER});
    sign(&rig, MINER, &rig.call("plan_hedge", fleet.clone()).await);
    let again = rig.call("plan_hedge", fleet.clone()).await;
    assert!(summary(&again).contains("With no further deposit") && !warns(&again, "has matured"), "{again}");
    let front = rig.sandbox.exchange().unwrap().expiries()[0];
    rig.sandbox.mine_at(Timestamp::new(front.get() + 60)).unwrap();
    assert!(warns(&rig.call("plan_hedge", fleet).await, &format!("{} has matured", front.date())));
}

#[tokio::test]
async fn a_retarget_that_cannot_be_estimated_yet_is_marked() {
    let rig = market(1, 1);
    for (blocks_mined, is_estimated) in [(500, false), (1_500, true)] {
        set_bitcoin(&rig, 480 * 2_016 + blocks_mined, 600, 0);
        let plan = rig.call("plan_hedge", json!({"hashrate": "1 PH", "days": 30})).await;
        assert_eq!(plan["expected"]["nextRetarget"]["estimated"], is_estimated);
    }
}

#[tokio::test]
async fn a_single_leg_that_settles_late_in_its_period_is_said_to_remove_little_risk() {
    let rig = thin_market();
    // The first expiry is 21 days away.
    for (days, is_late) in [(22, true), (36, false), (90, false)] {
        let plan = rig.call("plan_hedge", json!({"hashrate": "0.5 PH", "days": days})).await;
        assert_eq!(warns(&plan, "removed little risk"), is_late, "{days}");
    }
}
