//! One rule at a time.

use hashpower_core::{Action, Market};
use hashpower_sandbox::{Options, Version};
use serde_json::json;

use super::farm::millionths;
use super::miner::{Miner, fleet};
use crate::rig::*;

#[test]
fn it_asks_for_a_policy_that_outlasts_it_and_states_its_whole_envelope() {
    let mut miner = Miner::new();
    let refusal = miner.client.error("keep_hedge", fleet(180));
    assert_eq!((&refusal["code"], miner.desk.mined()), (&json!("policy_too_narrow"), 0));
    assert!(says(&refusal["details"]["missing"], "expires = "), "{refusal}");

    let started = miner.keep(fleet(180));
    for words in ["keep 180 PH/s-days", "$35.00 or better", "until 20", "depositing up to $", "survives a rise"] {
        assert!(says(&started["description"], words), "{words}: {started}");
    }
    let job = miner.job();
    let expires = started["policyLines"][0].as_str().unwrap().strip_prefix("expires = ").unwrap().to_owned();
    assert!(expires.as_str() > job["endsAt"].as_str().unwrap());
    assert_eq!(miner.total_short(), 180);
    assert_eq!([&job["hedge"]["open"], &job["hedge"]["hedgedPercent"]], ["180", "100"]);
    assert!(miner.desk.collateral().get() >= millionths(&job["hedge"]["advisedUsd"]));
    assert!(says(&job["hedge"]["next"], "an expiry is listed"), "{job}");
    assert!(miner.desk.run(&["jobs"]).unwrap().contains("hedged 180 of 180"));
}

#[test]
fn bad_requests_are_refused_with_their_cause() {
    let mut miner = Miner::new();
    let cases = [
        (json!({ "hashrate": "1 PH/s", "days": 30 }), "lowestPriceUsd"),
        (with(fleet(30), "lowestPriceUsd", "35000000"), "not base units"),
        (with(fleet(30), "lowestPriceUsd", "0.04"), "from $1"),
        (with(fleet(30), "horizonDays", 5), "horizonDays"),
        (with(fleet(30), "wallet", json!(OTHER)), "not this executor's"),
        (with(fleet(30), "hashrate", "1 TH/s"), "less than one contract"),
        (with(fleet(30), "jobId", 77), "no job 77"),
    ];
    for (arguments, words) in cases {
        let error = miner.client.error("keep_hedge", arguments);
        assert!(says(&error, words), "{words}: {error}");
    }
    miner.keep(fleet(30));
    assert_eq!(miner.client.error("keep_hedge", fleet(30))["code"], "hedge_exists");
    miner.watcher = None;
    let again = with(fleet(30), "jobId", miner.job()["jobId"].clone());
    assert_eq!(miner.client.error("keep_hedge", again)["code"], "no_watcher");
}

#[test]
fn a_long_in_its_markets_is_refused_and_a_short_is_taken_over() {
    let mut miner = Miner::new();
    let front = miner.desk.future(0);
    miner.desk.sandbox.deposit(miner.desk.wallet, usdc(1_000)).unwrap();
    trades_elsewhere(&miner.desk.sandbox, miner.desk.wallet, front, 5, 4_001);
    assert_eq!(miner.client.error("keep_hedge", fleet(60))["code"], "wallet_is_long");
    trades_elsewhere(&miner.desk.sandbox, miner.desk.wallet, front, -20, 4_000);
    assert!(says(&miner.keep(fleet(60))["description"], "takes over the wallet's short of 15"));
    assert_eq!((miner.total_short(), &miner.job()["hedge"]["open"]), (60, &json!("60")));
}

#[test]
fn the_locked_price_holds_through_settlements_and_rolls_whoever_settles() {
    let mut miner = Miner::new();
    miner.keep(fleet(150));
    let locked = miner.cents("lockedPriceUsd");
    let front = miner.desk.future(0).expiry().unwrap();

    miner.watcher = None;
    miner.clear_books();
    miner.desk.set_mark(5_000);
    miner.desk.pass(10 * DAY + 1);
    miner.desk.sandbox.act(OTHER, &Action::Settle { positions: vec![(miner.desk.wallet, front)] }).unwrap();
    miner.desk.set_mark(5_500);
    miner.watcher = Some(miner.desk.watch());
    miner.open_books(5_500, 500);

    let hedge = miner.job()["hedge"].clone();
    assert_eq!(miner.shorts()[..3], [30, 30, 30], "{hedge}");
    assert_eq!(millionths(&hedge["delivered"]) / 1_000_000 + miner.total_short(), 150);
    assert!((locked - 6..=locked).contains(&miner.cents("lockedPriceUsd")) && hedge["exact"] == true, "{hedge}");
    let deposited = millionths(&miner.job()["deposited"]) / 1_000_000;
    assert_eq!(millionths(&hedge["realizedUsd"]), miner.desk.collateral().get() - deposited);
}

#[test]
fn it_rolls_in_slices_and_warns_of_what_is_left_before_expiry() {
    let mut miner = Miner::new();
    miner.keep(fleet(180));
    let stack = miner.desk.future(3);
    let stacked = -miner.desk.position(stack);
    miner.pass(10, 4_000);
    miner.open_books(4_000, 9);
    assert_eq!(miner.shorts()[2..4], [stacked - 9, 9]);
    assert!(says(&miner.job()["reason"], "waits to roll"));
    assert_eq!(miner.desk.events("hedge_due_to_roll"), [""; 0]);

    for (days, notices) in [(84, 1), (1, 1), (3, 2), (1, 3)] {
        miner.pass(days, 4_000);
        assert_eq!(miner.desk.events("hedge_due_to_roll").len(), notices);
    }
    assert!(miner.desk.reported("hedge_due_to_roll").contains(&format!("{} contracts left to roll", stacked - 39)));
}

#[test]
fn it_rolls_neither_in_a_halt_nor_into_a_gain_that_would_be_lost() {
    let mut miner = Miner::new();
    miner.keep(fleet(150));
    miner.pass(10, 4_000);
    let before = miner.shorts();
    miner.watcher = None;
    miner.quote(4_000, 500);
    miner.desk.sandbox.halt(true).unwrap();
    miner.watcher = Some(miner.desk.watch());
    assert!(miner.shorts() == before && says(&miner.job()["reason"], "halted"));
    miner.desk.sandbox.halt(false).unwrap();
    miner.desk.let_watcher_act();
    assert!(miner.shorts()[3] > 0 && miner.desk.reverts_from(0) == 0);

    let mut miner = Miner::on(exchange_with(Options { version: Version::V6_5, ..Options::default() }));
    miner.keep(fleet(150));
    miner.pass(10, 4_000);
    miner.desk.sandbox.set_insurance_fund(usdc(5)).unwrap();
    miner.pass(1, 3_000);
    miner.open_books(3_000, 500);
    assert_eq!(miner.shorts(), before);
    assert!(says(&miner.job()["reason"], "insurance fund holds $5.00"), "{}", miner.job());
    miner.desk.sandbox.set_insurance_fund(usdc(100)).unwrap();
    miner.open_books(3_000, 500);
    // Its small slices use up a minute of orders.
    miner.open_books(3_000, 500);
    assert_eq!(miner.shorts()[2], 30);
}

#[test]
fn a_roll_that_costs_too_much_waits_until_the_owner_allows_it() {
    let mut miner = Miner::new();
    let id = miner.keep(fleet(150))["jobId"].clone();
    miner.pass(10, 4_000);
    let [from, to] = [2, 3].map(|number| miner.desk.future(number));
    for (market, cents) in [(from, 4_000), (to, 3_800)] {
        miner.desk.other_trades(market, 500, cents);
        miner.desk.other_trades(market, -500, cents + 1);
    }
    miner.desk.pass(1_000);
    miner.desk.let_watcher_act();
    assert!(miner.desk.is_flat(to) && says(&miner.job()["reason"], "cost $2.01 a contract, and it may pay $1.20"));

    miner.keep(with(with(fleet(150), "jobId", id), "maxRollCostBps", 600));
    assert_eq!(miner.desk.position(from), -30);
    let rolled = -miner.desk.position(to);
    assert!((miner.cents("lockedPriceUsd") - (3_996 - rolled * 209 / 150)).abs() <= 2, "{}", miner.job());
}

#[test]
fn a_changed_fleet_adjusts_the_hedge_and_keeps_its_period() {
    let mut miner = Miner::new();
    let id = miner.keep(fleet(60))["jobId"].clone();
    let end = miner.job()["hedge"]["endDate"].clone();
    for (hashrate, short) in [("2 PH/s", 120), ("500 TH/s", 30)] {
        let changed = miner.keep(json!({ "jobId": id, "hashrate": hashrate, "lowestPriceUsd": "35" }));
        assert_eq!(says(&changed["description"], "first buys back 90"), short == 30, "{changed}");
        assert_eq!((miner.total_short(), &miner.job()["hedge"]["endDate"]), (short, &end));
    }
}

#[test]
fn a_close_that_it_did_not_make_pauses_it_until_the_owner_confirms_again() {
    let mut miner = Miner::new();
    let id = miner.keep(fleet(60))["jobId"].clone();
    let second = miner.desk.future(1);
    miner.client.ok("close_position", json!({ "venue": "futures", "expirationAt": second.expiry() }));
    miner.desk.reported("job_paused");
    miner.pass(1, 4_000);
    miner.open_books(4_000, 500);
    let job = miner.job();
    assert_eq!((miner.total_short(), &job["state"], &job["hedge"]["toSell"]), (30, &json!("paused"), &json!("30")));

    miner.keep(with(fleet(60), "jobId", id));
    assert_eq!(miner.total_short(), 60);
}

#[test]
fn it_offers_what_has_no_bids_and_stopping_cancels_that_and_leaves_the_rest() {
    let mut miner = Miner::new();
    miner.quote(4_000, 3);
    let id = miner.keep(fleet(60))["jobId"].clone();
    assert_eq!(miner.shorts(), [3, 3, 3, 0, 0]);
    assert!(says(&miner.job()["reason"], "waits for buyers"));
    miner.desk.other_trades(miner.desk.future(1), 5, 4_000);
    miner.desk.let_watcher_act();
    assert_eq!(miner.job()["hedge"]["open"], "14");

    assert!(!miner.desk.orders().is_empty());
    miner.client.ok("stop_job", json!({ "jobId": id }));
    assert_eq!((miner.desk.orders(), miner.total_short()), (vec![], 14));
}

#[test]
fn under_its_lowest_price_it_waits_and_says_so() {
    let mut miner = Miner::new();
    miner.keep(with(fleet(60), "lowestPriceUsd", "$42"));
    assert!(miner.desk.mined() == 0 && miner.desk.reported("job_blocked").contains("lowest price, $42.00"));
    miner.desk.set_mark(4_200);
    miner.open_books(4_200, 500);
    assert_eq!(miner.total_short(), 60);
}

#[test]
fn collateral_follows_a_rally_as_far_as_its_budget() {
    let mut miner = Miner::new();
    miner.keep(with(fleet(60), "budgetUsd", "$4,000"));
    let opening = miner.desk.collateral();
    miner.pass(2, 4_600);
    assert!(miner.desk.collateral() > opening && miner.desk.collateral().get() / 10_000 >= miner.cents("advisedUsd"));
    miner.pass(2, 7_000);
    assert_eq!(miner.desk.collateral().get() / 1_000_000 / 10, 399);
    assert!(miner.desk.reported("job_blocked").contains("of collateral"));
}

#[test]
fn a_rolling_horizon_sells_each_new_day_for_a_year() {
    let mut miner = Miner::new();
    let started = miner.keep(json!({ "hashrate": "2 PH/s", "horizonDays": 45, "lowestPriceUsd": "35" }));
    assert!(says(&started["description"], "keep 730 PH/s-days"), "{started}");
    assert_eq!(miner.total_short(), 90);
    miner.pass(3, 4_000);
    miner.open_books(4_000, 500);
    assert_eq!(miner.total_short(), 96);
}

#[test]
fn the_perpetual_is_bought_back_as_it_is_mined_and_then_the_job_ends() {
    let mut miner = Miner::new();
    miner.keep(with(fleet(150), "extend", "perp"));
    assert!(miner.desk.position(Market::Perps) < -30);
    for (days, left) in [(130, 19), (10, 9), (10, 0)] {
        miner.pass(days, 4_000);
        miner.open_books(4_000, 500);
        assert_eq!(miner.shorts(), [0, 0, 0, 0, left]);
    }
    let job = miner.job();
    assert_eq!([&job["state"], &job["hedge"]["delivered"]], ["finished", "150"]);
}

#[test]
fn an_agents_hedge_keeps_to_that_agents_leave_and_budget() {
    let office = Office::new();
    let desk = &office.desk;
    let _watcher = desk.watch();
    (0..3).for_each(|number| desk.other_trades(desk.future(number), 500, 4_000));
    let trader = office.hire("trader", &[]);
    let treasurer = office.hire("treasurer", &["--actions", "keep_hedge", "--max-daily-usdc", "410"]);
    let arguments = with(fleet(30), "risePercent", 30);
    assert_eq!(office.outcome(&trader, "keep_hedge", "1", arguments.clone()), "out_of_scope");
    desk.set("expires", &utc(now() + 90 * DAY));
    assert_eq!(office.outcome(&treasurer, "keep_hedge", "1", arguments), "confirmed");
    desk.let_watcher_act();
    assert_eq!(desk.account().positions().map(|(_, held)| held.quantity.get()).sum::<i128>(), -10);

    // It has no leave to deposit.
    let wallet = desk.usdc();
    desk.set_mark(6_000);
    desk.let_watcher_act();
    assert_eq!(desk.usdc(), wallet);
}
