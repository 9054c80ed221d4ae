//! Real fleets: several sites, machines that switch off, and fleets of less than a contract.

use super::*;

fn row<'a>(plan: &'a Value, change_percent: &str) -> &'a Value {
    plan["payoff"]["rows"].as_array().unwrap().iter().find(|row| row["changePercent"] == change_percent).unwrap()
}

/// A market at $40 and far from the halving, and the year after its own.
fn market_and_next_year() -> (Rig, i32) {
    let rig = market(1, 1);
    set_bitcoin(&rig, 850_000, 600, 0);
    let today = rig.sandbox.exchange().unwrap().now.date();
    (rig, today.get(..4).unwrap().parse::<i32>().unwrap() + 1)
}

#[tokio::test]
async fn a_two_site_plan_equals_the_hand_calculation() {
    let (rig, year) = market_and_next_year();
    let fleet = json!({
        "startDate": format!("{year}-06-01"), "endDate": format!("{year}-07-31"),
        "poolFeePercent": 2, "monthlyCostsUsd": "$1,000/month", "timeInForce": "GTC", "extend": "perp",
        "sites": [
            {"name": "Texas", "hashrate": "10 PH/s", "efficiency": 20, "powerPrice": "5 cents", "dailyCostsUsd": 50,
             "uptimeByMonth": [100, 100, 100, 100, 100, 90, 80, 100, 100, 100, 100, 100]},
            {"hashrate": "5,000 TH/s", "efficiency": 25, "powerPrice": "$60/MWh", "startDate": format!("{year}-07-12")},
        ],
    });
    let plan = rig.call("plan_hedge", fleet).await;
    // Texas runs 10 × (30 × 0.9 + 31 × 0.8) = 518 PH/s-days at $24, and the other 5 × 20 = 100 at $36. The pool keeps 2%.
    let sites: Vec<_> = plan["sites"]
        .as_array()
        .unwrap()
        .iter()
        .map(|site| json!([site["name"], site["exposure"], site["costsUsd"]]))
        .collect();
    assert_eq!(sites, [json!(["Texas", "507.64", "15482"]), json!(["site 2", "98", "3600"])]);
    assert_eq!(
        (&plan["exposure"], &plan["economics"]["costsUsd"], sold(&plan)),
        (&json!("605.64"), &json!("21082"), 605_000_000)
    );
    // At $40 both run. At $30 only Texas does, and at $20 neither, which leaves $3,050 and $2,000 of fixed costs.
    let expected = [
        ("0", "3143.6", json!(null)),
        ("-25", "-2252.8", json!(["site 2"])),
        ("-50", "-5050", json!(["Texas", "site 2"])),
    ];
    for (change, profit, off) in expected {
        assert_eq!((&row(&plan, change)["unhedgedUsd"], &row(&plan, change)["switchedOff"]), (&json!(profit), &off));
    }
    let months: Vec<_> = plan["cashFlow"].as_array().unwrap().iter().map(|month| month["month"].clone()).collect();
    assert!(
        months.contains(&json!(format!("{year}-06"))) && months.contains(&json!(format!("{year}-07"))),
        "{months:?}"
    );
}

#[tokio::test]
async fn machines_stop_below_their_switch_off_price_unless_they_must_run() {
    let (rig, _) = market_and_next_year();
    let mut fleet = json!({"hashrate": "10 PH", "days": 30, "efficiency": 25, "powerPrice": "5 cents"});
    assert_eq!(row(&rig.call("plan_hedge", fleet.clone()).await, "-50")["unhedgedUsd"], "0");
    fleet["mustRun"] = json!(true);
    assert_eq!(row(&rig.call("plan_hedge", fleet).await, "-50")["unhedgedUsd"], "-3000");
}

#[tokio::test]
async fn the_cash_flow_adds_up_to_the_payoff_while_hashprice_stands_still() {
    let (rig, _) = market_and_next_year();
    let plan =
        rig.call("plan_hedge", json!({"hashrate": "3 PH", "days": 150, "dailyCostsUsd": 70, "extend": "stack"})).await;
    let months = plan["cashFlow"].as_array().unwrap();
    let net: i128 = months.iter().map(|month| millionths(&month["netUsd"])).sum();
    assert!(months.len() >= 5 && net.abs_diff(millionths(&row(&plan, "0")["hedgedUsd"])) <= 40_000, "{plan}");
}

#[tokio::test]
async fn a_fleet_too_small_for_one_more_contract_is_told_that() {
    let fleet =
        json!({"hashrate": "100 TH", "days": 19, "efficiency": 21, "powerPrice": "5.5 cents", "target": "costs"});
    let plan = market(1, 1).call("plan_hedge", fleet).await;
    assert!(warns(&plan, "too small") && !warns(&plan, "would not cover"), "{plan}");
}

#[tokio::test]
async fn a_site_that_is_unclear_is_named_in_the_refusal() {
    let rig = market(1, 1);
    let good = json!({"hashrate": "1 PH"});
    let cases = [
        (json!({"sites": [good, {"hashrate": "2400"}]}), "sites[1].hashrate"),
        (json!({"sites": [{"efficiency": 21}]}), "sites[0].hashrate"),
        (json!({"sites": [good], "powerPrice": "5 cents"}), "sites[0].efficiency"),
        (json!({"sites": [{"hashrate": "1 PH", "uptimeByMonth": [90, 90]}]}), "sites[0].uptimeByMonth"),
        (json!({"sites": [{"hashrate": "1 PH", "uptimeByMonth": vec![0.9; 12]}]}), "sites[0].uptimeByMonth[0]"),
        (
            json!({"sites": [{"hashrate": "1 PH", "startDate": "2030-02-01", "endDate": "2030-01-01"}]}),
            "sites[0].endDate",
        ),
        (json!({"sites": [{"hashrate": "1 PH", "mustRun": false}], "mustRun": true}), "sites[0].mustRun"),
        (json!({"sites": [good], "hashrate": "1 PH"}), "hashrate"),
        (json!({"sites": vec![&good; 21]}), "sites"),
        (json!({"sites": []}), "hashrate"),
    ];
    for (mut fleet, field) in cases {
        fleet["days"] = json!(30);
        let error = rig.call_err("plan_hedge", fleet.clone()).await;
        assert!(error.cause.starts_with(&format!("`{field}`")), "{fleet}: {error}");
    }
}

#[tokio::test]
async fn a_fleet_that_is_off_today_sells_nothing_unless_it_must_run() {
    let rig = thin_market();
    let mut fleet = json!({"hashrate": "2.4 PH/s", "days": 90, "efficiency": 21, "powerPrice": "9 cents"});
    let off = rig.call("plan_hedge", fleet.clone()).await;
    assert_eq!((sold(&off), &off["target"], &off["collateral"]["depositUsd"]), (0, &json!("0"), &json!("0")));
    assert!(summary(&off).contains("switch-off price of the fleet ($45.36)") && summary(&off).contains("mustRun"));
    assert!(!warns(&off, "locks in a loss") && !summary(&off).contains("less than one contract"), "{off}");

    fleet["mustRun"] = json!(true);
    let running = rig.call("plan_hedge", fleet).await;
    assert!(sold(&running) > 0 && warns(&running, "locks in a loss"), "{running}");
}

#[tokio::test]
async fn a_site_that_is_off_today_is_hedged_as_if_it_had_only_its_fixed_costs() {
    let (rig, _) = market_and_next_year();
    let cheap = json!({"hashrate": "1 PH", "powerPrice": "5 cents"});
    let dear = json!({"name": "Dear", "hashrate": "9 PH", "powerPrice": "12 cents", "dailyCostsUsd": 3});
    for target in ["100%", "costs"] {
        let both = json!({"days": 60, "efficiency": 20, "target": target, "sites": [cheap, dear]});
        let one = json!({"days": 60, "efficiency": 20, "target": target, "sites": [cheap], "dailyCostsUsd": 3});
        let both = rig.call("plan_hedge", both).await;
        assert_eq!(both["legs"], rig.call("plan_hedge", one).await["legs"]);
        assert!(sold(&both) > 0 && summary(&both).contains("Dear ($57.60)"), "{both}");
        assert!(!warns(&both, "locks in a loss"), "{both}");
    }
}

#[tokio::test]
async fn a_sites_bare_zeros_take_the_outer_arguments() {
    let rig = market(1, 1);
    let site_of = async |site: Value| {
        let fleet =
            json!({"days": 30, "efficiency": 21, "powerPrice": "5 cents", "poolFeePercent": 2, "sites": [site]});
        rig.call("plan_hedge", fleet).await["sites"][0].take()
    };
    let filled = json!({"hashrate": "1 PH", "name": 0, "efficiency": 0, "powerPrice": 0, "poolFeePercent": 0, "uptimePercent": 0});
    assert_eq!(site_of(filled).await, site_of(json!({"hashrate": "1 PH"})).await);
    let free = site_of(json!({"hashrate": "1 PH", "powerPrice": "0 cents", "poolFeePercent": "0%"})).await;
    assert_eq!([&free["costsUsd"], &free["exposure"]], ["0", "30"]);
}
