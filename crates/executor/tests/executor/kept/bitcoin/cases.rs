//! One rule of the short in bitcoin at a time, for 40 PH/s and 60 days.

use hashpower_hyperliquid::{CoinPrice, Size};
use hashpower_sandbox::HyperliquidFaults;

use super::audit::{check_orders, planned, uncovered_at_todays_rate};
use super::*;
use crate::kept::farm::{allow, millionths};

/// Gives the job new terms, or the same ones again.
fn confirm_again(farm: &mut Farm, more: Value) {
    let mut terms = json!({ "hashrate": "40 PH/s", "lowestPriceUsd": "$10", "jobId": farm.job()["jobId"] });
    terms.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    if let Err(refusal) = farm.client.call("keep_hedge", with(terms.clone(), "dryRun", true)) {
        allow(&farm.desk, &refusal["details"]["policyLines"]);
    }
    let asked = farm.client.ok("keep_hedge", terms);
    farm.desk.run(&["approve", asked["requestId"].as_str().unwrap()]).unwrap();
    farm.desk.let_watcher_act();
}

fn move_bitcoin(farm: &Farm, percent: i128) {
    let mark = farm.venue().ask(&info::market()).unwrap().mark;
    farm.venue().set_bitcoin_price(CoinPrice::new(mark.get() * (100 + percent) / 100)).unwrap();
    farm.wait_hours(1);
}

#[test]
fn hyperliquid_is_not_contacted_until_the_owner_has_set_it_up_and_allowed_it() {
    let mut farm = Farm::on(Path::Crash, Version::V6_19, 100_000);
    let fleet = json!({ "hashrate": "40 PH/s", "days": 60, "lowestPriceUsd": "$20", "remainder": "bitcoin" });
    assert_eq!(farm.client.error("keep_hedge", fleet.clone())["code"], "setup_needed");
    assert_eq!(farm.venue().traffic().requests, 0);

    farm.desk.run(&["hyperliquid", "init"]).unwrap();
    let requests = farm.venue().traffic().requests;
    let lines = farm.client.error("keep_hedge", fleet.clone())["details"]["policyLines"].clone();
    assert_eq!(farm.venue().traffic().requests, requests);
    assert!(says(&lines, "hyperliquid_max_position_usdc") && says(&lines, "hyperliquid_max_leverage"), "{lines}");

    allow(&farm.desk, &lines);
    let asked = farm.client.ok("keep_hedge", fleet.clone());
    for words in ["be short up to 1.0", "locks no hashprice", "which its owner must add"] {
        assert!(says(&asked, words), "{words}: {asked}");
    }
    farm.venue().trade(farm.desk.wallet, Size::new(1_000_000)).unwrap();
    assert_eq!(farm.client.error("keep_hedge", fleet)["code"], "wallet_is_long");
}

#[test]
fn it_sells_what_hashpower_leaves_and_buys_a_day_back_each_day() {
    let (mut farm, promise) = hedged(AMPLE_DOLLARS);
    let a_day = 40 * farm.daily_satoshis();
    let first = farm.short();
    assert!((1..=a_day + 1_000).contains(&(planned(&mut farm, &promise) - first)), "{}", farm.leg());

    // The hedge's own figures are Hashpower's alone, and its vault backs only what is on offer there.
    let job = farm.job();
    assert!(millionths(&job["hedge"]["hedgedPercent"]) < 10_000_000 && farm.desk.collateral() < usdc(25_000), "{job}");
    assert_eq!(satoshis(&job["bitcoinLeg"]["shortBtc"]), first);

    assert_eq!(job["bitcoinLeg"]["boughtBackBtc"], "0");

    farm.desk.sandbox.empty_books(true).unwrap();
    for _ in 0..5 {
        let before = farm.short();
        farm.wait_hours(24);
        assert!(farm.short() < before && farm.short() <= uncovered_at_todays_rate(&farm, &promise));
        assert!((0..2 * a_day).contains(&(planned(&mut farm, &promise) - farm.short())), "{}", farm.leg());
    }
    check_orders(&mut farm, &promise);
}

#[test]
fn a_hedge_whose_remainder_is_in_bitcoin_is_not_called_behind_for_want_of_buyers() {
    let (farm, _) = hedged(AMPLE_DOLLARS);
    farm.wait_hours(8 * 24);
    assert_eq!(farm.desk.events("job_blocked"), [""; 0]);
}

#[test]
fn it_shrinks_as_hashpower_fills() {
    let (farm, _) = hedged(AMPLE_DOLLARS);
    let short = farm.short();
    let sold = farm.on_hashpower();
    let cents = farm.exchange().index().unwrap().get() / 10_000;
    farm.desk.sandbox.deposit(OTHER, usdc(100_000)).unwrap();
    farm.desk.other_trades(farm.desk.future(1), 300, cents);
    farm.wait_hours(1);
    farm.desk.until("the bid is taken", || farm.on_hashpower() >= sold + 290_000_000);
    farm.desk.let_watcher_act();
    let at_todays_rate = (farm.on_hashpower() - sold) * farm.daily_satoshis() / 1_000_000;
    assert!((88..=104).contains(&((short - farm.short()) * 100 / at_todays_rate)), "{short} {}", farm.short());
}

#[test]
fn it_sells_only_what_is_backed_and_says_what_the_account_needs() {
    let (mut farm, _) = hedged(OPENING_DOLLARS);
    let leg = farm.leg();
    assert!(farm.short() > 0 && farm.short() < satoshis(&leg["targetBtc"]) / 3, "{leg}");
    let needed = millionths(&leg["depositUsd"]) / 1_000_000;
    assert!(farm.desk.reported("job_blocked").contains(&format!("needs {} more", usdc(needed).dollars())));

    farm.add_collateral(needed);
    farm.wait_hours(1);
    let leg = farm.leg();
    assert_eq!((farm.short(), &leg["reason"]), (satoshis(&leg["targetBtc"]), &Value::Null));

    // A small rise is no news, and one that uses up half of the cushion is.
    move_bitcoin(&farm, 5);
    assert_eq!(farm.leg()["reason"], Value::Null);
    move_bitcoin(&farm, 20);
    assert!(says(&farm.leg()["reason"], "only its owner can add"));
}

#[test]
fn a_reduction_by_another_hand_pauses_it_until_the_owner_confirms_again() {
    let (mut farm, promise) = hedged(AMPLE_DOLLARS);
    let whole = farm.short();
    farm.venue().trade(farm.desk.wallet, Size::new(50_000_000)).unwrap();
    farm.wait_hours(1);
    assert!(farm.desk.reported("job_paused").contains("reduced by 0.5 BTC"));
    farm.wait_hours(25);
    assert_eq!((farm.short(), &farm.job()["state"]), (whole - 50_000_000, &json!("paused")));

    // It still buys back what no production is left for.
    farm.desk.sandbox.empty_books(true).unwrap();
    farm.wait_hours(40 * 24);
    assert!(farm.short() <= uncovered_at_todays_rate(&farm, &promise) && farm.job()["state"] == "paused");
    let left = farm.short();
    farm.venue().trade(farm.desk.wallet, Size::new(left / 2_000 * 1_000)).unwrap();
    farm.wait_hours(1);

    // New terms that say nothing of the remainder keep the leg.
    confirm_again(&mut farm, json!({}));
    assert!(farm.short() > left * 8 / 10 && farm.job()["state"] == "running", "{}", farm.job());
}

#[test]
fn a_stop_that_the_venue_holds_is_not_sold_again() {
    let (mut farm, _) = hedged(AMPLE_DOLLARS);
    let mark = farm.venue().ask(&info::market()).unwrap().mark.get() / 1_000_000;
    let stop = json!({ "venue": "hyperliquid", "stopLoss": usdc(mark + 2_000).to_string(), "requestId": "stop" });
    farm.desk.set("confirm", "\"never\"");
    farm.client.ok("set_tpsl", stop);
    move_bitcoin(&farm, 4);
    farm.wait_hours(25);
    assert_eq!((farm.short(), &farm.job()["state"]), (0, &json!("paused")));
}

#[test]
fn a_smaller_fleet_shrinks_it_and_an_open_remainder_buys_it_back() {
    let (mut farm, _) = hedged(AMPLE_DOLLARS);
    let whole = farm.short();
    confirm_again(&mut farm, json!({ "hashrate": "20 PH/s" }));
    assert!((40..50).contains(&(farm.short() * 100 / whole)), "{}", farm.leg());
    confirm_again(&mut farm, json!({ "remainder": "open" }));
    assert_eq!((farm.short(), &farm.job()["state"]), (0, &json!("running")));
}

#[test]
fn a_short_that_is_there_already_is_taken_over_up_to_the_target_and_the_rest_is_left() {
    let mut farm = linked(AMPLE_DOLLARS);
    farm.venue().trade(farm.desk.wallet, Size::new(-150_000_000)).unwrap();
    farm.keep("40 PH/s", 60, &in_bitcoin());
    let others = farm.short() - satoshis(&farm.leg()["shortBtc"]);
    assert!(others > 40_000_000 && farm.leg()["soldBtc"] == "0", "{}", farm.leg());
    confirm_again(&mut farm, json!({ "remainder": "open" }));
    assert_eq!(farm.short(), others);
}

#[test]
fn below_its_lowest_price_it_sells_nothing() {
    let mut farm = linked(1);
    farm.keep("40 PH/s", 60, &in_bitcoin());
    move_bitcoin(&farm, -55);
    farm.add_collateral(AMPLE_DOLLARS);
    farm.wait_hours(1);
    assert!(farm.short() == 0 && says(&farm.leg()["reason"], "lowest price"), "{}", farm.leg());
}

#[test]
fn a_narrow_limit_on_one_order_slices_the_sale() {
    let mut farm = linked(1);
    let mut promise = farm.keep("40 PH/s", 60, &in_bitcoin());
    farm.desk.set("hyperliquid_max_order_usdc", "15000");
    promise.limits.insert("hyperliquid_max_order_usdc".to_owned(), usdc(15_000));
    farm.add_collateral(AMPLE_DOLLARS);
    farm.wait_hours(1);
    let target = satoshis(&farm.leg()["targetBtc"]);
    farm.desk.until("it is all sold", || farm.short() >= target);
    farm.desk.let_watcher_act();
    assert!(check_orders(&mut farm, &promise)[0] >= 6);
}

#[test]
fn killed_with_its_sale_unanswered_it_does_not_sell_twice() {
    let mut farm = linked(1);
    let promise = farm.keep("40 PH/s", 60, &in_bitcoin());
    farm.add_collateral(AMPLE_DOLLARS);
    // The first action sets the leverage.
    farm.venue().set_faults(HyperliquidFaults { drop_replies: 100, ..HyperliquidFaults::default() }).unwrap();
    farm.desk.sandbox.advance(3_600).unwrap();
    farm.desk.until("the sale has traded", || farm.short() > 0);
    farm.restart_watcher();
    farm.wait_hours(1);
    assert_eq!(check_orders(&mut farm, &promise)[0], 1);
    assert_eq!(farm.job()["state"], "running");
}

#[test]
fn it_stands_still_while_trading_is_stopped_and_says_when_the_venue_is_down() {
    let (mut farm, promise) = hedged(AMPLE_DOLLARS);
    let whole = farm.short();
    farm.client.ok("stop_all", json!({}));
    farm.wait_hours(24);
    assert_eq!(farm.short(), whole);

    farm.venue().set_faults(HyperliquidFaults { down: true, ..HyperliquidFaults::default() }).unwrap();
    farm.desk.run(&["resume"]).unwrap();
    farm.wait_hours(1);
    farm.wait_hours(1);
    assert!(farm.desk.events("job_blocked").iter().any(|event| event.contains("bitcoin leg") && event.contains("502")));
    farm.venue().set_faults(HyperliquidFaults::default()).unwrap();
    farm.wait_hours(1);
    assert!(farm.short() < whole && farm.short() <= uncovered_at_todays_rate(&farm, &promise));
}
