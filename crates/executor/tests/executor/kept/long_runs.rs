//! One `keep_hedge` for 1 PH/s and 180 days, on the thin market. The usual run ends soon after the first settlement.

use std::time::Instant;

use hashpower_core::Venue;
use hashpower_core::hedge::HashDays;
use hashpower_sandbox::Version;
use serde_json::{Value, json};

use super::audit::Promise;
use super::farm::{Farm, millionths};
use super::paths::Path;
use super::statements;
use crate::rig::*;

const HEDGED_DAYS: u64 = 180;
/// The last leg settles up to 15 days after the period.
const DAYS_TO_SETTLE: u64 = 17;
const WALLET_DOLLARS: i128 = 200_000;

#[test]
fn through_a_rally() {
    run("rally", Farm::on(Path::Rally, Version::V6_19, WALLET_DOLLARS), &json!({}));
}

#[test]
fn through_a_crash() {
    run("crash", Farm::on(Path::Crash, Version::V6_19, WALLET_DOLLARS), &json!({}));
}

#[test]
fn through_a_crash_on_6_5_with_a_small_fund() {
    let farm = Farm::on(Path::Crash, Version::V6_5, WALLET_DOLLARS);
    farm.desk.sandbox.set_insurance_fund(usdc(200)).unwrap();
    run("crash on 6.5", farm, &json!({}));
}

#[test]
fn through_a_rally_with_the_perpetual() {
    run("perpetual", Farm::on(Path::Rally, Version::V6_19, WALLET_DOLLARS), &json!({ "extend": "perp" }));
}

fn run(title: &str, mut farm: Farm, more: &Value) {
    let started = Instant::now();
    let opening_index = farm.exchange().index().unwrap();
    let promise = farm.keep("1 PH/s", HEDGED_DAYS, more);
    let days = setting("DAYS", 24);
    let is_whole = days >= HEDGED_DAYS;
    let mut nearly_hedged_on = None;
    for day in 0..if is_whole { HEDGED_DAYS + DAYS_TO_SETTLE } else { days } {
        if day == HEDGED_DAYS + DAYS_TO_SETTLE - 1 {
            refill_fund_if_a_gain_waits(&mut farm);
        }
        farm.pass_day(day, &promise);
        let job = farm.job();
        assert!(job["state"] == "running" || day + 1 >= HEDGED_DAYS, "{job}{}", farm.desk.latest_events());
        nearly_hedged_on = nearly_hedged_on.or((farm.audit.sold.get() * 100 >= target().get() * 95).then_some(day));
    }

    let job = farm.job();
    let audit = &farm.audit;
    let locked = audit.sold.price_for(audit.proceeds).unwrap();
    println!(
        "{title}: from {} to {} in {:.0?}. {} sold at {}, 95% by day {nearly_hedged_on:?}; rolled {:?}; settled {:?}; {} \
         deposited of {}; {} transactions with orders. {:?}\n{job}",
        opening_index.dollars(),
        farm.exchange().index().unwrap().dollars(),
        started.elapsed(),
        audit.sold,
        locked.dollars(),
        Vec::from_iter(audit.rolled.values()),
        Vec::from_iter(audit.settled.values()),
        audit.deposited().dollars(),
        promise.budget.dollars(),
        audit.transactions,
        farm.tally,
    );
    assert!(!audit.settled.is_empty() && farm.tally.contains_key("kills"));
    for (expiry, settled) in &audit.settled {
        assert!(*settled <= promise.production_for(*expiry).ceil(), "{settled} settled on {}", expiry.date());
    }
    assert!(audit.sold <= target());
    if is_whole {
        check_whole_run(&farm, &promise, &job);
        assert!((millionths(&job["hedge"]["lockedPriceUsd"]) - i128::from(locked)).abs() < 20_000, "{locked}");
    }
    assert_eq!(farm.desk.events("guard_top_up"), [""; 0]);

    farm.note_month_end();
    statements::check(&farm.desk, &farm.month_ends, farm.audit.deposited());
}

/// Where a gain would be lost, the last leg rightly waits for as long as nobody pays into the fund.
fn refill_fund_if_a_gain_waits(farm: &mut Farm) {
    let exchange = farm.exchange();
    if exchange.account(farm.desk.wallet).positions().next().is_none() {
        return;
    }
    let gain = exchange.unrealized_pnl(farm.desk.wallet, Venue::Futures).unwrap();
    println!("A gain of {} waits on a fund of {}.", gain.dollars(), exchange.insurance_fund().dollars());
    assert!(!exchange.payout_of(gain).unwrap().lost.is_zero());
    assert!(says(&farm.job()["reason"], "to be settled") && !farm.desk.events("settlement_waiting").is_empty());
    farm.desk.sandbox.set_insurance_fund(usdc(10_000)).unwrap();
}

fn check_whole_run(farm: &Farm, promise: &Promise, job: &Value) {
    let audit = &farm.audit;
    assert_eq!(job["state"], "finished");
    assert_eq!(farm.desk.account().holdings().count(), 0);
    assert!(audit.sold.get() * 100 >= target().get() * 95);
    assert!(promise.uses_perpetual || audit.rolled.len() >= 3, "{:?}", audit.rolled);
    assert_eq!(millionths(&job["hedge"]["delivered"]), audit.sold.get());
    let earned = farm.desk.collateral().checked_sub(audit.deposited()).unwrap();
    assert!((millionths(&job["hedge"]["realizedUsd"]) - earned.get()).abs() < usdc(1).get(), "{}", earned.dollars());
    assert!(farm.month_ends.len() >= 6);
}

fn target() -> HashDays {
    HashDays::of_contracts(HEDGED_DAYS.into()).unwrap()
}
