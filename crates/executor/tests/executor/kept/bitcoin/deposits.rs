//! The deposit that a plan advises is enough for the executor.

use super::*;
use crate::kept::farm::{allow, millionths};

/// Over ten days bitcoin has seldom risen by more than the policy's leverage already calls for.
fn follow_a_short_plan(leverage: &str) -> Value {
    let mut farm = linked(OPENING_DOLLARS);
    farm.desk.set("confirm", "\"never\"");
    farm.desk.set("hyperliquid_max_leverage", leverage);
    let fleet = json!({ "hashrate": "400 PH/s", "days": 10, "remainder": "bitcoin" });
    let kept = with(fleet.clone(), "lowestPriceUsd", "$10");
    allow(&farm.desk, &farm.client.error("keep_hedge", kept.clone())["details"]["policyLines"]);

    let leg = farm.client.ok("plan_hedge", fleet)["bitcoinLeg"].clone();
    farm.add_collateral(millionths(&leg["depositUsd"]) / 1_000_000);
    let proposed = farm.client.ok("keep_hedge", with(kept, "dryRun", true));
    assert!(says(&proposed, "has the collateral"), "{leg}\n{proposed}");
    farm.client.ok("place_order", leg["order"].clone());
    assert_eq!(farm.short(), satoshis(&leg["shortBtc"]));
    leg
}

#[test]
fn a_short_period_is_backed_for_the_usual_leverage() {
    assert_eq!(follow_a_short_plan("2")["risePercent"], "55");
}

#[test]
fn the_executors_own_plan_goes_by_its_policy() {
    assert_eq!(follow_a_short_plan("1")["risePercent"], "105");
}
