//! Fleets of several sites, worked through by hand. `NOW` is 2024-10-04.

use hashpower_core::hedge::{Bitcoin, Fleet, Forecast, Scenario, cash_flow};

use super::*;

/// 60 days: 28 in October, 30 in November and 2 in December.
fn two_sites() -> Request {
    let mut uptime = [Ratio::WHOLE; 12];
    uptime[10] = Ratio::percent(50);
    // Power costs $24 a PH/s-day.
    let north = Site {
        efficiency: Some("20".parse().unwrap()),
        power_price: Some(usd("0.05")),
        uptime,
        monthly_costs: usd("310"),
        ..Site::new("2 PH".parse().unwrap())
    };
    // Power costs $36 a PH/s-day, from 1 to 20 November.
    let south = Site {
        efficiency: Some("25".parse().unwrap()),
        power_price: Some(usd("0.06")),
        daily_costs: usd("5"),
        first_day: Some(Timestamp::new(NOW.get() + 28 * DAY)),
        last_day: Some(Timestamp::new(NOW.get() + 47 * DAY)),
        ..Site::new("3 PH".parse().unwrap())
    };
    Request { fleet: Fleet { sites: vec![north, south] }, ..request("1 PH", 60) }
}

#[test]
fn each_expiry_hedges_what_is_mined_on_its_days() {
    let plan = planned(&quoted_exchange(1_000), &two_sites());
    // North mines 56 + 30 + 4 and south 60. Power is 90 × 24 + 60 × 36, and fixed costs 280 + 310 + 20 + 100.
    assert_eq!(
        (plan.output.exposure, plan.output.power, plan.output.fixed),
        (hash_days("150"), usd("4320"), usd("710"))
    );
    // The first 30 days hold October and two days of November: 56 + 2 + 6.
    assert_eq!(sales(&plan), [(month(0), 64), (month(1), 86)]);
}

#[test]
fn a_site_below_its_switch_off_price_costs_only_its_fixed_costs() {
    let mut request = two_sites();
    let short = planned(&quoted_exchange(1_000), &request).short;
    let at =
        |hashprice, request: &Request| Scenario::at(price(hashprice), &request.fleet, request.period, short).unwrap();
    assert_eq!(at("40", &request), Scenario { unhedged: usd("970"), hedged: usd("970") });
    assert_eq!(at("30", &request), Scenario { unhedged: usd("-170"), hedged: usd("1330") });
    assert_eq!(at("20", &request), Scenario { unhedged: usd("-710"), hedged: usd("2290") });
    request.fleet.sites[1].must_run = true;
    assert_eq!(at("30", &request), Scenario { unhedged: usd("-530"), hedged: usd("970") });
}

#[test]
fn cash_flow_follows_the_halving_and_the_hedge_makes_up_for_it() {
    let exchange = quoted_exchange(1_000);
    let request = two_sites();
    let plan = planned(&exchange, &request);
    // The halving comes on 1 November. Fees are as large as the subsidy, so it takes $40 to $30.
    let bitcoin =
        Bitcoin { height: 1_050_000 - 28 * 144, block_time: NOW, epoch_started_at: None, average_fees: 312_500_000 };
    let forecast = Forecast::new(NOW, price("40"), Some(&bitcoin), Ratio::ZERO).unwrap();
    let flows = cash_flow(&request, &plan, &forecast).unwrap();
    let rows: Vec<_> =
        flows.iter().map(|(month, flow)| (month.to_string(), [flow.revenue, flow.costs, flow.hedge])).collect();
    // South never runs. The second leg settles on 18 November, $10 below its price.
    let expected =
        [("2024-10", ["2240", "1624", "0"]), ("2024-11", ["900", "1130", "860"]), ("2024-12", ["120", "116", "0"])];
    assert_eq!(rows, expected.map(|(month, amounts)| (month.to_owned(), amounts.map(usd))));
}
