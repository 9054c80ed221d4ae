//! No short in bitcoin is left behind without the owner being told.

use hashpower_hyperliquid::Size;
use hashpower_sandbox::HyperliquidFaults;

use super::audit::uncovered_at_todays_rate;
use super::*;
use crate::kept::farm::allow;

/// What the owner would be asked to confirm, once the policy allows it.
fn proposal(farm: &mut Farm, days: u64) -> Value {
    let fleet = json!({ "hashrate": "40 PH/s", "days": days, "lowestPriceUsd": "$10", "remainder": "bitcoin" });
    let fleet = with(fleet, "dryRun", true);
    if let Err(refusal) = farm.client.call("keep_hedge", fleet.clone()) {
        allow(&farm.desk, &refusal["details"]["policyLines"]);
    }
    farm.client.ok("keep_hedge", fleet)
}

fn plan(farm: &mut Farm) -> Value {
    farm.client.ok("plan_hedge", json!({ "hashrate": "40 PH/s", "days": 60, "remainder": "bitcoin" }))
}

fn stop(farm: &mut Farm) -> Value {
    let job = json!({ "jobId": farm.job()["jobId"] });
    farm.client.ok("stop_job", job)
}

#[test]
fn a_short_that_was_sold_from_a_plan_is_taken_over_whole() {
    let mut farm = linked(AMPLE_DOLLARS);
    let planned = satoshis(&plan(&mut farm)["bitcoinLeg"]["shortBtc"]);
    farm.venue().trade(farm.desk.wallet, Size::new(-planned)).unwrap();
    farm.keep("40 PH/s", 60, &in_bitcoin());
    farm.wait_hours(1);
    assert!(farm.short() < planned, "the plan's short includes today's coins");
    assert_eq!(farm.short(), satoshis(&farm.leg()["shortBtc"]));
}

#[test]
fn the_owner_is_told_what_becomes_of_a_short_that_is_there_already() {
    let mut farm = linked(AMPLE_DOLLARS);
    // These days mine 1.056 BTC if difficulty stands still, and less than 1.05 as it is expected to grow.
    farm.venue().trade(farm.desk.wallet, Size::new(-105_000_000)).unwrap();
    let asked = proposal(&mut farm, 60);
    assert!(says(&asked, "short already, and first buys back 0.0"), "{asked}");

    farm.venue().trade(farm.desk.wallet, Size::new(-50_000_000)).unwrap();
    let asked = proposal(&mut farm, 60);
    assert!(says(&asked, "never buys back the other 0.5"), "{asked}");
    let fleet = json!({ "hashrate": "40 PH/s", "days": 60, "lowestPriceUsd": "$10", "remainder": "bitcoin" });
    farm.client.ok("keep_hedge", with(fleet, "requestId", "hedge"));
    farm.desk.run(&["approve", "hedge"]).unwrap();
    farm.wait_hours(1);
    let jobs = farm.client.ok("get_jobs", json!({}));
    assert!(says(&jobs, "BTC more, which this job never buys back"), "{jobs}");
}

#[test]
fn a_stopped_job_says_that_nobody_buys_its_short_back() {
    let (mut farm, _) = hedged(AMPLE_DOLLARS);
    assert!(!says(&farm.client.ok("get_jobs", json!({})), "Nobody buys"));
    let stopped = stop(&mut farm);
    assert!(says(&stopped, "Nobody buys its short back now") && !says(&stopped, "may yet prove"), "{stopped}");
    assert!(farm.desk.reported("job_ended").contains("close_position and venue \"hyperliquid\""));
}

#[test]
fn stopped_with_an_order_unanswered_it_does_not_call_its_short_final() {
    let (mut farm, _) = hedged(AMPLE_DOLLARS);
    farm.venue().set_faults(HyperliquidFaults { drop_requests: 1_000, ..HyperliquidFaults::default() }).unwrap();
    farm.desk.sandbox.advance(DAY).unwrap();
    let Farm { desk, client, .. } = &mut farm;
    desk.until("the buy-back is signed", || says(&client.ok("get_jobs", json!({})), "may yet prove"));
    let stopped = stop(&mut farm);
    assert!(says(&stopped, "may yet prove to have traded"), "{stopped}");
}

#[test]
fn paused_it_buys_back_daily_though_nothing_changes_on_hashpower() {
    let (mut farm, promise) = hedged(AMPLE_DOLLARS);
    farm.venue().trade(farm.desk.wallet, Size::new(100_000)).unwrap();
    farm.wait_hours(1);
    farm.desk.reported("job_paused");
    // Its cancelled offers leave room for the first days' coins.
    farm.wait_hours(3 * 24);
    for _ in 0..3 {
        let before = farm.short();
        farm.wait_hours(24);
        assert!(farm.short() < before, "{before}: {}", farm.job());
        assert!(farm.short() <= uncovered_at_todays_rate(&farm, &promise));
    }
}

#[test]
fn the_owner_hears_before_confirming_that_the_api_wallet_will_not_last() {
    let mut farm = linked(AMPLE_DOLLARS);
    assert!(!says(&proposal(&mut farm, 60), "API wallet"));
    let asked = proposal(&mut farm, 200);
    assert!(says(&asked, "The API wallet expires on") && says(&asked, "--renew"), "{asked}");

    farm.wait_hours(181 * 24);
    let asked = proposal(&mut farm, 60);
    assert!(says(&asked, "No bitcoin can be traded yet"), "{asked}");
}

#[test]
fn a_plan_says_that_its_sale_closes_a_long() {
    let mut farm = linked(AMPLE_DOLLARS);
    proposal(&mut farm, 60);
    farm.venue().trade(farm.desk.wallet, Size::new(50_000_000)).unwrap();
    let planned = plan(&mut farm);
    assert!(says(&planned, "of which 0.5 closes that account's long"), "{planned}");
}
