//! What happens to a hedge over months: pauses, halts, empty books, new starts and a watcher that was down.

use hashpower_core::{Action, Market};
use serde_json::{Value, json};

use super::farm::millionths;
use super::miner::{Miner, fleet};
use crate::rig::*;

/// The owner buys back one contract of the second expiry, which pauses the job.
fn paused(arguments: Value) -> Miner {
    let mut miner = Miner::new();
    miner.keep(arguments);
    let second = miner.desk.future(1);
    miner.client.ok("place_order", order(second, 1, 4_001, "IOC"));
    miner.desk.reported("job_paused");
    miner.desk.let_watcher_act();
    miner
}

fn warnings(miner: &Miner, words: &str) -> usize {
    miner.desk.events("job_blocked").iter().filter(|message| message.contains(words)).count()
}

#[test]
fn a_paused_hedge_is_topped_up_and_sells_nothing() {
    let mut miner = paused(fleet(60));
    let opening = miner.desk.collateral();
    miner.pass(2, 5_000);
    miner.open_books(5_000, 500);
    assert!(miner.desk.collateral() > opening && miner.desk.collateral().get() / 10_000 >= miner.cents("advisedUsd"));
    assert_eq!((miner.total_short(), &miner.job()["state"]), (59, &json!("paused")));
    assert!(says(&miner.job()["reason"], "was reduced"));
}

#[test]
fn a_paused_hedge_buys_back_the_perpetual_as_it_is_mined() {
    let miner = paused(with(fleet(150), "extend", "perp"));
    miner.pass(130, 4_000);
    miner.open_books(4_000, 500);
    assert_eq!(miner.desk.position(Market::Perps), -19);
}

#[test]
fn a_paused_hedge_stays_in_sight_and_warns_of_the_roll_that_it_will_miss() {
    let mut miner = paused(fleet(180));
    miner.pass(1, 3_900);
    assert!(miner.cents("unrealizedUsd") > 17_000, "{}", miner.job());
    for (days, reminders) in [(5, 0), (2, 1), (1, 1), (7, 2)] {
        miner.pass(days, 3_900);
        assert_eq!(warnings(&miner, "paused"), reminders);
    }
    miner.pass(60, 3_900);
    assert_eq!(miner.desk.events("hedge_due_to_roll").len(), 0);
    miner.pass(18, 3_900);
    assert!(miner.desk.events("hedge_due_to_roll").concat().contains("It is paused"));
}

#[test]
fn it_tops_up_in_a_halt_since_liquidations_go_on() {
    let mut miner = Miner::new();
    miner.keep(fleet(60));
    let opening = miner.desk.collateral();
    miner.desk.sandbox.halt(true).unwrap();
    miner.pass(2, 5_000);
    assert!(miner.desk.collateral() > opening && miner.desk.collateral().get() / 10_000 >= miner.cents("advisedUsd"));
}

#[test]
fn after_stop_all_it_deposits_nothing_paused_or_not() {
    let mut miner = paused(fleet(60));
    miner.client.ok("stop_all", json!({}));
    let opening = miner.desk.collateral();
    miner.pass(2, 5_000);
    assert_eq!(miner.desk.collateral(), opening);
}

#[test]
fn the_owner_hears_each_week_that_nobody_buys() {
    let mut miner = Miner::new();
    miner.quote(4_000, 3);
    miner.keep(fleet(90));
    for (days, reminders) in [(6, 0), (2, 1), (1, 1), (7, 2)] {
        miner.pass(days, 4_000);
        assert_eq!(warnings(&miner, "waits for buyers"), reminders);
    }
    miner.open_books(4_000, 500);
    miner.pass(8, 4_000);
    assert_eq!(miner.desk.events("job_blocked").len(), 2);
}

#[test]
fn an_empty_wallet_is_reported_even_in_the_week_of_another_warning() {
    let mut miner = Miner::new();
    miner.quote(4_000, 10);
    miner.keep(fleet(60));
    miner.pass(1, 3_400);
    assert_eq!(warnings(&miner, "lowest price"), 1);
    miner.desk.send_usdc_away(miner.desk.usdc());
    miner.pass(1, 6_000);
    assert_eq!(warnings(&miner, "of collateral"), 1);
}

#[test]
fn a_job_that_has_ended_promises_no_roll_and_says_what_is_left_to_the_owner() {
    let mut miner = Miner::new();
    let id = miner.keep(fleet(180))["jobId"].clone();
    assert!(miner.desk.run(&["jobs"]).unwrap().contains("would be liquidated at"));
    let stopped = miner.client.ok("stop_job", json!({ "jobId": id }));
    assert_eq!(stopped["hedge"]["next"], json!([]));
    assert!(miner.desk.reported("job_ended").contains("Nobody now rolls, buys back or tops up the 180"));
}

#[test]
fn a_new_start_leaves_what_was_sold_for_mined_days_to_settle() {
    let mut miner = Miner::new();
    let id = miner.keep(fleet(90))["jobId"].clone();
    let before = miner.shorts();
    let end = miner.job()["hedge"]["endDate"].clone();
    miner.client.ok("stop_job", json!({ "jobId": id }));
    miner.pass(8, 4_000);
    miner.keep(json!({ "hashrate": "1 PH/s", "endDate": end, "lowestPriceUsd": "$35" }));
    miner.open_books(4_000, 500);
    assert_eq!(miner.shorts(), before, "{}", miner.job());
    assert_eq!(miner.job()["hedge"]["hedgedPercent"], "100");
}

#[test]
fn what_it_cost_to_shrink_a_hedge_comes_off_the_locked_price() {
    let mut miner = Miner::new();
    let id = miner.keep(fleet(60))["jobId"].clone();
    miner.pass(0, 5_000);
    miner.open_books(5_000, 500);
    miner.keep(json!({ "jobId": id, "hashrate": "500 TH/s", "lowestPriceUsd": "35" }));
    // Thirty were bought back $10 dearer, and only thirty are mined.
    assert_eq!(miner.total_short(), 30);
    assert!((2_980..3_000).contains(&miner.cents("lockedPriceUsd")), "{}", miner.job());
}

#[test]
fn a_smaller_fleet_buys_back_where_it_has_too_much_and_rolls_nothing() {
    let mut miner = Miner::new();
    let id = miner.keep(fleet(180))["jobId"].clone();
    miner.clear_books();
    miner.keep(json!({ "jobId": id, "hashrate": "500 TH/s", "lowestPriceUsd": "35" }));
    let hedge = miner.job()["hedge"].clone();
    assert!(hedge["toBuyBack"] == "90" && !says(&hedge["next"], "to roll from"), "{hedge}");
}

#[test]
fn a_rally_past_the_loss_limit_is_told_once_and_not_called_over_by_a_top_up_or_a_stale_oracle() {
    let mut miner = Miner::new();
    miner.keep(fleet(180));
    miner.desk.proxy.hook(|call| {
        if call.is("eth_getTransactionReceipt") {
            std::thread::sleep(std::time::Duration::from_millis(500));
        }
        call.forward()
    });
    miner.pass(0, 5_500);
    miner.desk.reported("loss_limit");
    miner.desk.sandbox.advance(3 * 3_600).unwrap();
    miner.desk.reported("oracle_fault");
    miner.pass(0, 5_500);
    let told = ["loss_limit", "loss_limit_cleared"].map(|kind| miner.desk.events(kind).len());
    assert_eq!(told, [1, 0], "{}", miner.desk.latest_events());
    miner.pass(2, 5_500);
    miner.desk.reported("loss_limit_cleared");
}

#[test]
fn a_reduction_before_an_expiry_that_the_watcher_missed_is_not_taken_for_the_settlement() {
    let mut miner = Miner::new();
    miner.keep(fleet(60));
    let front = miner.desk.future(0);
    miner.watcher = None;
    trades_elsewhere(&miner.desk.sandbox, miner.desk.wallet, front, 10, 4_001);
    miner.clear_books();
    miner.desk.set_mark(3_600);
    miner.desk.pass(11 * DAY);
    miner.watcher = Some(miner.desk.watch());
    let job = miner.job();
    assert!(miner.desk.is_flat(front));
    assert_eq!([&job["state"], &job["hedge"]["exact"]], [&json!("paused"), &json!(false)], "{job}");
}

#[test]
fn an_offer_that_may_have_filled_before_another_settled_it_leaves_the_figures_inexact() {
    let mut miner = Miner::new();
    miner.quote(4_000, 3);
    miner.keep(fleet(60));
    let front = miner.desk.future(0);
    miner.watcher = None;
    miner.desk.other_trades(front, 5, 4_000);
    miner.clear_books();
    miner.desk.set_mark(3_600);
    miner.desk.pass(11 * DAY);
    let settle = Action::Settle { positions: vec![(miner.desk.wallet, front.expiry().unwrap())] };
    miner.desk.sandbox.act(OTHER, &settle).unwrap();
    miner.watcher = Some(miner.desk.watch());
    let job = miner.job();
    assert_eq!([&job["state"], &job["hedge"]["exact"]], [&json!("running"), &json!(false)], "{job}");
}

#[test]
fn after_weeks_without_a_watcher_it_sells_again_a_stack_that_settled_and_keeps_its_price() {
    let mut miner = Miner::new();
    miner.keep(fleet(180));
    let locked = miner.cents("lockedPriceUsd");
    miner.watcher = None;
    miner.clear_books();
    miner.desk.set_mark(3_700);
    miner.desk.pass(101 * DAY);
    miner.watcher = Some(miner.desk.watch());
    miner.open_books(3_700, 500);
    let job = miner.job();
    let hedge = &job["hedge"];
    assert_eq!(millionths(&hedge["delivered"]) / 1_000_000 + miner.total_short(), 180, "{job}");
    assert!((locked - 4..=locked).contains(&miner.cents("lockedPriceUsd")) && hedge["exact"] == true, "{job}");
    let deposited = millionths(&job["deposited"]) / 1_000_000;
    assert_eq!(millionths(&hedge["realizedUsd"]), miner.desk.collateral().get() - deposited);
}
