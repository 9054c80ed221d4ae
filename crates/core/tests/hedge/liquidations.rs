//! The rise that collateral survives by default, and how often a deposit would not have been enough.

use hashpower_core::hedge::history::{Held, liquidated_share, rise_to_survive};
use hashpower_core::hedge::{Extension, rise_for_orders};

use super::*;

fn strip(legs: &[(u64, i128)]) -> Vec<Held> {
    legs.iter().map(|&(days, contracts)| Held { contracts, seconds: days * DAY }).collect()
}

#[test]
fn the_default_rise_is_the_95th_percentile_weighted_by_size() {
    let rise = |legs| rise_to_survive(&strip(legs)).unwrap().percent_text();
    // The table has 64.4% for 30 days, 91.2% for 60 and 224.8% for 180.
    assert_eq!([rise(&[(30, 7)]), rise(&[(45, 1)]), rise(&[(30, 3), (180, 1)])], ["64.4", "77.8", "104.5"]);
}

#[test]
fn a_stack_and_the_perpetual_count_for_as_long_as_they_are_held() {
    let mut exchange = quoted_exchange(1_000);
    let rise = |exchange: &Exchange, extension| {
        planned(exchange, &Request { extension, rise: None, ..request("1 PH", 180) }).collateral.rise
    };
    let six_expiries = rise_to_survive(&strip(&[15, 45, 75, 105, 135, 165].map(|days| (days, 30)))).unwrap();
    assert_eq!([Extension::Stack, Extension::Perp].map(|how| rise(&exchange, Some(how))), [six_expiries; 2]);
    assert!(rise(&exchange, None) < six_expiries);

    // So it does when the wallet holds the stack already.
    let stack = planned(&exchange, &Request { extension: Some(Extension::Stack), ..request("1 PH", 180) });
    send(&mut exchange, &stack).unwrap();
    assert_eq!(rise(&exchange, Some(Extension::Stack)), six_expiries);
}

#[test]
fn a_strips_orders_alone_give_the_plans_rise() {
    let mut exchange = quoted_exchange(1_000);
    place(&mut exchange, MINER, month(2), "40", -7);
    let plan = planned(&exchange, &Request { rise: None, ..request("1 PH", 50) });
    let orders: Vec<Intent> = plan.legs.iter().map(|leg| leg.order).collect();
    assert_eq!(rise_for_orders(&exchange, MINER, &orders), Ok(plan.collateral.rise));
}

/// The shares are those of backtests on Coin Metrics' daily figures from 2020-01-01 to 2026-06-01.
#[test]
fn the_estimate_is_within_two_points_of_the_backtests() {
    let six = [(21, 20), (51, 17), (81, 17), (111, 16), (141, 17), (171, 13)];
    let cases = [
        ([(21, 100)].as_slice(), [56_i128, 54]),
        (&[(21, 41), (51, 33), (81, 26)], [97, 19]),
        (&six, [210, 31]),
        (&[(21, 20), (51, 17), (171, 63)], [289, 39]),
    ];
    for (legs, per_thousand) in cases {
        let short = strip(legs);
        for (rise, measured) in [Ratio::percent(50), rise_to_survive(&short).unwrap()].into_iter().zip(per_thousand) {
            let estimate = liquidated_share(&short, rise, Ratio::percent(10)).unwrap();
            assert!(estimate.get().abs_diff(measured * 1_000) <= 20_000, "{legs:?} for {rise}: {estimate}");
        }
    }
}

#[test]
fn more_collateral_is_never_riskier_from_certain_to_none() {
    let short = strip(&[(2, 10), (32, 30), (400, 5)]);
    let shares: Vec<_> =
        (0..=600).map(|rise| liquidated_share(&short, Ratio::percent(rise), Ratio::percent(10)).unwrap()).collect();
    assert!(shares.is_sorted_by(|less, more| less >= more), "{shares:?}");
    assert_eq!((shares[0], shares[600]), (Ratio::WHOLE, Ratio::ZERO));
}
