//! A leg that has gone by the time that the watcher is back, past its expiry. Only the wallet's history says how.

use hashpower_core::{Action, Market};
use hashpower_sandbox::{Options, SubgraphFaults};
use serde_json::{Value, json};

use super::farm::millionths;
use super::miner::{Miner, fleet};
use crate::rig::*;

/// A hedge of 60 days whose watcher has died, and its first expiry.
fn abandoned(mut miner: Miner) -> (Miner, Market) {
    miner.keep(fleet(60));
    miner.watcher = None;
    let front = miner.desk.future(0);
    (miner, front)
}

/// Another program of the owner's buys back `count` at $45.01.
fn close_elsewhere(miner: &Miner, front: Market, count: i128) {
    miner.clear_books();
    miner.desk.set_mark(4_500);
    miner.desk.hold(front, count, 4_501);
}

/// The expiry passes at $36, and a keeper settles whoever is left in it.
fn settle_unwatched(miner: &Miner, front: Market) {
    let desk = &miner.desk;
    let stranger = alloy_primitives::Address::repeat_byte(0x22);
    miner.clear_books();
    desk.set_mark(3_600);
    desk.sandbox.deposit(stranger, usdc(1_000)).unwrap();
    desk.other_trades(front, -1, 3_600);
    trades_elsewhere(&desk.sandbox, stranger, front, 1, 3_600);
    desk.pass(11 * DAY);
    let holders = [stranger].into_iter().chain((!desk.is_flat(front)).then_some(desk.wallet));
    let positions = holders.map(|holder| (holder, front.expiry().unwrap())).collect();
    desk.sandbox.act(OTHER, &Action::Settle { positions }).unwrap();
}

fn come_back(miner: &mut Miner) -> Value {
    miner.watcher = Some(miner.desk.watch());
    miner.job()
}

fn hide_subgraphs(desk: &Desk, down: bool) {
    desk.sandbox.set_subgraph_faults(None, SubgraphFaults { down, lag: None }).unwrap();
}

fn hide_logs(desk: &Desk) {
    desk.proxy.hook(|call| if call.is("eth_getLogs") { call.refuse(-32_601, "not supported") } else { call.forward() });
}

#[track_caller]
fn expect_exact(miner: &Miner, job: &Value, state: &str) {
    assert_eq!([&job["state"], &job["hedge"]["exact"]], [&json!(state), &json!(true)], "{job}");
    let deposited = millionths(&job["deposited"]) / 1_000_000;
    assert_eq!(millionths(&job["hedge"]["realizedUsd"]), miner.desk.collateral().get() - deposited, "{job}");
}

#[test]
fn what_was_closed_before_the_expiry_counts_at_its_own_price_and_pauses_the_job() {
    for is_whole in [true, false] {
        let (mut miner, front) = abandoned(Miner::new());
        let held = -miner.desk.position(front);
        let closed = if is_whole { held } else { 10 };
        close_elsewhere(&miner, front, closed);
        settle_unwatched(&miner, front);
        let job = come_back(&mut miner);
        expect_exact(&miner, &job, "paused");
        assert_eq!(job["hedge"]["delivered"], (held - closed).to_string());
    }
}

#[test]
fn a_liquidation_before_the_expiry_is_not_taken_for_the_settlement() {
    let (mut miner, front) = abandoned(Miner::on(exchange_with(Options { liquidate: true, ..Options::default() })));
    let held = miner.desk.position(front);
    miner.clear_books();
    let liquidation = miner.desk.sandbox.exchange().unwrap().liquidation_prices(miner.desk.wallet).unwrap().above;
    miner.desk.set_mark(liquidation.unwrap().get() / price(1).get() + 100);
    miner.desk.until("it is liquidated", || miner.desk.position(front) > held);
    settle_unwatched(&miner, front);
    let job = come_back(&mut miner);
    assert_eq!(job["state"], "paused");
    // Settled at $36 the leg would have gained, and all of it been delivered.
    let hedge = &job["hedge"];
    assert!(millionths(&hedge["delivered"]) < -held * 1_000_000 && millionths(&hedge["realizedUsd"]) < 0, "{job}");
}

#[test]
fn either_the_subgraph_or_the_logs_prove_a_settlement() {
    for hide in [hide_logs, |desk: &Desk| hide_subgraphs(desk, true)] {
        let (mut miner, front) = abandoned(Miner::new());
        settle_unwatched(&miner, front);
        hide(&miner.desk);
        let job = come_back(&mut miner);
        expect_exact(&miner, &job, "running");
    }
}

#[test]
fn with_no_history_it_waits_and_calls_its_figures_estimates_until_there_is_one() {
    let (mut miner, front) = abandoned(Miner::new());
    close_elsewhere(&miner, front, 10);
    settle_unwatched(&miner, front);
    hide_subgraphs(&miner.desk, true);
    let job = come_back(&mut miner);
    assert!(job["hedge"]["exact"] == false && says(&job["reason"], "settled or closed"), "{job}");

    hide_subgraphs(&miner.desk, false);
    miner.desk.reported("job_paused");
    miner.desk.let_watcher_act();
    let job = miner.job();
    expect_exact(&miner, &job, "paused");
}

#[test]
fn after_a_day_with_no_history_the_owner_is_asked() {
    let (mut miner, front) = abandoned(Miner::new());
    settle_unwatched(&miner, front);
    hide_subgraphs(&miner.desk, true);
    hide_logs(&miner.desk);
    let id = come_back(&mut miner)["jobId"].to_string();
    miner.pass(1, 3_600);
    assert!(miner.desk.events("job_paused").concat().contains("settled or closed"));
    miner.desk.run(&["resume-job", &id]).unwrap();
    miner.pass(1, 3_600);
    let job = miner.job();
    assert_eq!([&job["state"], &job["hedge"]["exact"]], [&json!("running"), &json!(false)], "{job}");
}
