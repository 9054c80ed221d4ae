use super::*;

#[tokio::test]
async fn unclear_arguments_are_refused_before_anything_is_read() {
    let rig = market(1, 1);
    let cases = [
        (json!({"hashrate": 2400}), "hashrate", "TH/s, PH/s or EH/s"),
        (json!({"hashrate": "2,4 PH/s"}), "hashrate", "Please write decimals with a point"),
        (json!({"hashrate": "30 PH/s-days"}), "hashrate", "days 1"),
        (json!({"hashrate": "-1 PH"}), "hashrate", "unit"),
        (json!({"hashrate": format!("{} EH", "9".repeat(80))}), "hashrate", ""),
        (json!({"days": null}), "days", "endDate"),
        (json!({"days": 100_000}), "days", "range"),
        (json!({"startDate": "01/02/2027"}), "startDate", "YYYY-MM-DD"),
        (json!({"efficiency": 21, "powerPrice": 5.5}), "powerPrice", "cents"),
        (json!({"powerPrice": 0.055}), "efficiency", "J/TH"),
        (json!({"uptimePercent": 0.95}), "uptimePercent", "95%"),
        (json!({"poolFeePercent": 0.02}), "poolFeePercent", "fraction"),
        (json!({"risePercent": "-10"}), "risePercent", "percentage"),
        (json!({"target": "costs"}), "target", "powerPrice"),
        (json!({"budgetUsd": "€500"}), "budgetUsd", "dollars"),
        (json!({"budgetUsd": "500000000"}), "budgetUsd", "put $ first"),
    ];
    for (change, field, advice) in cases {
        let mut fleet = json!({"hashrate": "1 PH/s", "days": 30});
        fleet.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        let error = rig.call_err("plan_hedge", fleet).await;
        assert!(error.cause.starts_with(&format!("`{field}`")) && error.fix.contains(advice), "{change}: {error}");
    }
    assert_eq!(rig.host.take_cost().0, 0);
}

#[tokio::test]
async fn dates_and_days_name_the_same_period() {
    let rig = market(1, 1);
    let by_days = rig.call("plan_hedge", json!({"hashrate": "2,400 TH/s", "days": "45"})).await;
    let period = &by_days["period"];
    let by_dates = json!({"hashrate": "2.4ph", "startDate": period["startDate"], "endDate": period["endDate"]});
    let by_dates = rig.call("plan_hedge", by_dates).await;
    assert_eq!((&by_dates["period"], &by_dates["legs"]), (period, &by_days["legs"]));

    let both = json!({"hashrate": "2.4ph", "days": 44, "endDate": period["endDate"]});
    assert!(rig.call_err("plan_hedge", both).await.cause.contains("span 45 days"));
    for field in ["startDate", "endDate"] {
        let mut past = json!({"hashrate": "1 PH", "endDate": period["endDate"]});
        past[field] = json!("2020-01-01");
        assert!(rig.call_err("plan_hedge", past).await.cause.starts_with(&format!("`{field}` must be from")));
    }
}

#[tokio::test]
async fn a_later_start_sells_only_later_expiries() {
    let rig = market(1, 1);
    let curve = rig.call("plan_hedge", json!({"hashrate": "1 PH", "days": 1})).await["forwardCurve"].take();
    let plan = rig.call("plan_hedge", json!({"hashrate": "1 PH", "days": 10, "startDate": curve[2]["expiry"]})).await;
    let [leg] = legs(&plan) else { panic!("{plan}") };
    assert_eq!((&leg["expirationAt"], &leg["quantity"]), (&curve[2]["expirationAt"], &json!("-10")));
}

#[tokio::test]
async fn the_largest_and_smallest_arguments_still_give_a_plan() {
    let rig = market(1, 1);
    let largest = json!({
        "hashrate": "10000 EH", "days": 1830, "efficiency": 1000, "powerPrice": "0.999999", "dailyCostsUsd": "$1000000000000",
        "difficultyGrowthPercent": -25, "target": "costs", "timeInForce": "GTC", "extend": "stack", "risePercent": 1000,
        "mustRun": true,
    });
    let plan = rig.call("plan_hedge", largest).await;
    assert!(warns(&plan, "would not cover your costs") && plan.to_string().len() < 25_000);
    let smallest = json!({"hashrate": "1 GH", "days": 1, "uptimePercent": "1%", "budgetUsd": 0, "risePercent": 0});
    assert_eq!(rig.call("plan_hedge", smallest).await["exposure"], "0");
}

#[tokio::test]
async fn the_result_shows_how_the_fleet_was_read() {
    let fleet = json!({"hashrate": "2,400 TH", "days": 10, "efficiency": 20, "powerPrice": "$50/MWh", "dailyCostsUsd": "$50/day"});
    let plan = market(1, 1).call("plan_hedge", fleet).await;
    assert_eq!(plan["fleet"], json!({"hashratePhs": "2.4", "powerPerKwhUsd": "0.05"}));
    assert_eq!(plan["economics"]["costsUsd"], "1076");
}

#[tokio::test]
async fn a_zero_counts_as_absent_only_where_that_sells_no_more() {
    let rig = market(1, 1);
    let last_day = rig.call("plan_hedge", json!({"hashrate": "1 PH", "days": 45})).await["period"]["endDate"].take();
    let with_zeros = |names: &[&str]| {
        let mut fleet = json!({"hashrate": "1 PH", "endDate": last_day});
        names.iter().for_each(|name| fleet[*name] = json!(0));
        fleet
    };
    let plain = rig.call("plan_hedge", with_zeros(&[])).await;
    let harmless = ["days", "startDate", "efficiency", "powerPrice", "dailyCostsUsd", "risePercent", "wallet"];
    let filled = rig.call("plan_hedge", with_zeros(&harmless)).await;
    assert_eq!((&filled["legs"], &filled["collateral"]), (&plain["legs"], &plain["collateral"]));

    for (name, words) in [("budgetUsd", "budget of $0.00"), ("slippageBps", "within 0 bps")] {
        let plan = rig.call("plan_hedge", with_zeros(&[name])).await;
        assert!(legs(&plan).is_empty() && summary(&plan).contains(words), "{plan}");
    }
    for name in ["target", "uptimePercent"] {
        assert!(rig.call_err("plan_hedge", with_zeros(&[name])).await.cause.contains(name));
    }
}
