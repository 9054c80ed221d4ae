//! Figures published by others, and one fleet worked through by formula.

use hashpower_core::hedge::{Efficiency, Scenario, after_retargets};

use super::*;

/// <https://hashrateindex.com/blog/luxor-derivatives-lowers-margin-requirements-for-forwards>
#[test]
fn a_month_of_100_petahash_has_luxors_notional_and_margin() {
    let mut exchange = empty_exchange().at_index(price("60")).unwrap();
    exchange.shocks.initial = WAD * 35 / 100;
    place(&mut exchange, MAKER, month(0), "60", 5_000);
    let june = planned(&exchange, &request("100 PH/s", 30));
    assert_eq!(sales(&june), [(month(0), 3_000)]);
    assert_eq!(june.short.proceeds, usd("180000"));
    assert_eq!(june.collateral.to_open, usd("63000"));

    // The same arithmetic with bitcoin for dollars.
    let july = planned(&exchange, &request("100 PH/s", 31)).output.exposure.value(price("0.0008")).unwrap();
    assert_eq!(july, usd("2.48"));
    assert_eq!(Ratio::percent(18).of(july).get(), Ok(usd("0.4464")));
}

/// <https://elektronics.dev/docs/hashprice>, for a reward of 3.125 BTC at $100,000.
#[test]
fn difficulty_growth_agrees_with_the_hashprice_formula() {
    let hashprice =
        |difficulty: u128| Price::new((10_u128.pow(15) * 86_400 * 312_500_000_000 / (difficulty << 32)) as u64);
    let today = hashprice(10_u128.pow(14));
    assert_eq!((today.get() + 50) / 100, 628_643, "0.000628643 BTC, or $62.8643");
    let after_two = after_retargets(today, Ratio::percent(10), 2).unwrap();
    assert!(after_two.get().abs_diff(hashprice(121 * 10_u128.pow(12)).get()) <= 1, "{after_two}");
}

/// <https://hashrateindex.com/blog/hashrate-index-roundup-january-12-2026> prints $97, $75 and $51.
#[test]
fn revenue_per_megawatt_hour_matches_hashrate_index() {
    for (joules, expected) in [(17, "96.89"), (22, "74.87"), (32, "51.47")] {
        let site = Site { efficiency: Some(Efficiency::new(joules * 1_000_000)), ..request("1 PH", 1).fleet.sites[0] };
        let revenue = site.revenue_per_mwh(price("39.53")).unwrap().unwrap();
        assert_eq!(Price::try_from(revenue.get()).unwrap().nearest_tick(), price(expected));
    }
}

#[test]
fn a_ten_petahash_fleet_covers_its_costs_with_209_contracts() {
    let mut request = Request { target: Target::Costs, ..request("10 PH/s", 30) };
    let site = Site {
        efficiency: Some("20 J/TH".parse().unwrap()),
        power_price: Some(usd("0.05")),
        uptime: [Ratio::percent(95); 12],
        pool_fee: Ratio::percent(2),
        daily_costs: usd("50"),
        ..request.fleet.sites[0]
    };
    request.fleet = site.into();
    assert_eq!(site.hashcost(), Ok(Some(price("24"))));
    assert_eq!(site.switch_off().unwrap().unwrap().nearest_tick(), price("24.49"));
    assert_eq!(site.output(request.period).unwrap().break_even().unwrap().unwrap().nearest_tick(), price("29.86"));

    let plan = planned(&quoted_exchange(1_000), &request);
    assert_eq!((plan.output.exposure, plan.output.costs().unwrap()), (hash_days("279.3"), usd("8340")));
    assert_eq!(sales(&plan), [(month(0), 209)]);
    assert_eq!(Ratio::between(plan.short.size, plan.output.exposure).unwrap().percent_text(), "74.8299");
    for (hashprice, unhedged, hedged) in [("30", "39", "2129"), ("40", "2832", "2832"), ("50", "5625", "3535")] {
        let scenario = Scenario::at(price(hashprice), &request.fleet, request.period, plan.short);
        assert_eq!(scenario, Ok(Scenario { unhedged: usd(unhedged), hedged: usd(hedged) }));
    }
    // The formula gives 49.4128, so 49.41 is the last healthy tick.
    assert_eq!(plan.collateral.liquidation_prices(usd("3000")).unwrap().above, Some(price("49.42")));
}
