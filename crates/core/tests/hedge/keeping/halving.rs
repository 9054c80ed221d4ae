//! A hedge that is kept across a halving, which comes on day 90: midway between two expiries.

use hashpower_core::hedge::{CoinForecast, Coins, Extension, Plan, Ratio, Request};
use hashpower_core::keep::{Obstacle, Wait};
use hashpower_core::*;

use super::run::{Run, contracts};
use crate::halving::{HALVING_DAY, bitcoin_on, halving_from};
use crate::{DAY, MINER, NOW, month, planned, price, request, usd};

/// Whether the exchange lowers its marks ahead of the halving, as only its newest oracle does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Marks {
    ShowIt,
    FollowTheIndex,
}

/// 180 days sold with hashprice at $40, half of which will pay $20, and the planner's view of the same.
fn opened(extension: Extension) -> (Run, Plan) {
    let mut run = Run::new(extension);
    run.halving = halving_from(0);
    // Nothing new is sold after the halving with this floor, so a roll that was missed would show.
    run.terms.lowest_price = price("35");
    run.quote(1_000);
    let asked = Request { extension: Some(extension), rise: None, halving: run.halving, ..request("1 PH/s", 180) };
    let plan = planned(&run.exchange, &asked);
    run.work();
    (run, plan)
}

fn half(price: Price) -> Price {
    Price::new(price.get() / 2)
}

/// The newest oracle takes the step off the perpetual's mark from eight days before the halving to one day before.
fn perpetual_mark(marks: Marks, unhalved: Price, day: u64) -> Price {
    let sevenths = match marks {
        Marks::ShowIt => (day + 8).saturating_sub(HALVING_DAY).min(7),
        Marks::FollowTheIndex => 7 * u64::from(day >= HALVING_DAY),
    };
    Price::new(unhalved.get() - unhalved.get() * sevenths / 14).nearest_tick()
}

/// A day on, with every market quoted at what it is worth. `unhalved` is what hashprice would be with no halving.
fn pass_day(run: &mut Run, marks: Marks, unhalved: Price) {
    let day = run.day() + 1;
    run.exchange.oracle.marks.clear();
    run.pass(1, if day >= HALVING_DAY { half(unhalved) } else { unhalved });
    run.halving = halving_from(day);

    let mark = perpetual_mark(marks, unhalved, day);
    let fall = i128::from(perpetual_mark(marks, unhalved, day - 1)) - i128::from(mark);
    let short = -run.exchange.account(MINER).position(Market::Perps).quantity.get();
    let owed = Usdc::new(fall * short / Venue::Perps.one_contract().get());
    match marks {
        Marks::ShowIt => run.owe_drift(owed),
        Marks::FollowTheIndex => run.pay_funding(owed),
    }
    for market in run.exchange.open_markets() {
        let bid = match market.expiry() {
            Some(expiry) if expiry.get() > NOW.get() + HALVING_DAY * DAY => half(unhalved),
            Some(_) => unhalved,
            None => mark,
        };
        if marks == Marks::ShowIt {
            run.exchange.oracle.marks.insert(market, MarkRange::at(bid));
        }
        run.quote_at(market, bid, 1_000, 1_000);
    }
}

fn work_until(run: &mut Run, marks: Marks, day: u64) {
    while run.day() < day {
        pass_day(run, marks, price("40"));
        run.work();
    }
}

#[track_caller]
fn expect_about_30_locked(run: &Run) {
    let locked = run.standing().locked_price.unwrap();
    assert!((price("29.9")..=price("30.1")).contains(&locked), "{} on day {}", locked.dollars(), run.day());
}

#[test]
fn the_locked_price_and_the_collateral_allow_for_it_from_the_start_as_the_plans_do() {
    for extension in [Extension::Stack, Extension::Perp] {
        let (run, plan) = opened(extension);
        assert_eq!(plan.locked_price(), Some(price("30")));
        assert_eq!(run.standing().locked_price, Some(price("30")));
        let percent = run.standing().advised.get() * 100 / plan.collateral.advised.get();
        assert!((95..=105).contains(&percent), "{extension:?}: {percent}%");
    }
}

#[test]
fn revenue_and_hedge_come_to_the_price_that_it_showed_all_along_wherever_hashprice_goes() {
    for extension in [Extension::Stack, Extension::Perp] {
        for marks in [Marks::ShowIt, Marks::FollowTheIndex] {
            for moved_to in ["60", "40", "24"].map(price) {
                let case = format!("{extension:?}, {marks:?}, {}", moved_to.dollars());
                let (mut run, _) = opened(extension);
                let mut locked = Vec::new();
                while run.day() < 181 {
                    pass_day(&mut run, marks, moved_to);
                    run.work();
                    let stands = run.standing();
                    assert_eq!(stands.moves, [], "{case}, day {}: {:?}", run.day(), run.agenda().waits);
                    locked.push(stands.locked_price.unwrap());
                }
                let revenue = 90 * i128::from(moved_to) + 90 * i128::from(half(moved_to));
                let hedge = run.exchange.account(MINER).balance.get() - run.deposited.get();
                let earned = Usdc::new(revenue + hedge);
                assert!((usd("5395")..=usd("5400")).contains(&earned), "{case}: {}", earned.dollars());
                assert!(locked.iter().all(|it| (price("29.9")..=price("30.1")).contains(it)), "{case}: {locked:?}");
                assert_eq!(run.standing().delivered, contracts(180), "{case}");
            }
        }
    }
}

#[test]
fn a_perpetual_that_hedges_the_days_before_it_too_delivers_every_one() {
    for marks in [Marks::ShowIt, Marks::FollowTheIndex] {
        let mut run = Run::new(Extension::Perp);
        run.halving = halving_from(0);
        // The halving then falls among the days of one expiry.
        run.exchange.schedule = Schedule::Grid { first: Expiry::new(NOW.get() - 5 * DAY), count: 3 };
        run.terms.period = run.terms.period.skip(1);
        run.quote_in(Market::Perps, 1_000, 1_000);
        run.work();
        assert_eq!(run.short(Market::Perps), 89 + 45);
        run.terms.lowest_price = price("45");
        work_until(&mut run, marks, 181);
        let stands = run.standing();
        assert_eq!((stands.delivered, stands.open), (contracts(179), contracts(0)), "{marks:?}");
        // Revenue is what was locked, so the hedge has cost no more than a tick on each contract.
        let hedge = run.exchange.account(MINER).balance.checked_sub(run.deposited).unwrap();
        assert!(hedge.abs() < usd("2.5"), "{marks:?}: {}", hedge.dollars());
    }
}

#[test]
fn no_bitcoin_is_sold_for_the_days_that_it_covers() {
    let forecast = CoinForecast::new(NOW, price("40"), usd("80000"), &bitcoin_on(0), Some(Ratio::ZERO)).unwrap();
    for extension in [Extension::Stack, Extension::Perp] {
        let (run, _) = opened(extension);
        let leg = run.terms.bitcoin_leg(&run.exchange, MINER, &forecast).unwrap();
        assert_eq!(leg.size(), Ok(Coins::ZERO), "{extension:?}");
    }
}

#[test]
fn the_perpetual_grows_as_its_mark_falls_and_its_drift_is_not_counted_as_paid() {
    let (mut run, _) = opened(Extension::Perp);
    work_until(&mut run, Marks::ShowIt, 82);
    assert_eq!(run.short(Market::Perps), 45);
    while run.day() < 92 {
        pass_day(&mut run, Marks::ShowIt, price("40"));
        // Once while the day's drift is pending, and once after a trade has settled it.
        for _ in 0..2 {
            expect_about_30_locked(&run);
            let stands = run.standing();
            let paid = run.exchange.account(MINER).balance.checked_sub(run.deposited).unwrap();
            assert_eq!(stands.realized, paid, "day {}", run.day());
            assert_eq!(Ok(stands.unrealized), run.exchange.unrealized_pnl(MINER, Venue::Perps), "day {}", run.day());
            run.work();
        }
        let mark = i128::from(run.exchange.mark(Market::Perps).unwrap().high);
        let days_to_come = 90.min(179 - i128::from(run.day()));
        let wanted = days_to_come * usd("20").get() / mark;
        assert!((wanted - 1..=wanted).contains(&run.short(Market::Perps)), "day {}", run.day());
    }
}

#[test]
fn under_the_lowest_price_the_perpetual_grows_only_for_the_days_that_it_had_sold() {
    for marks in [Marks::ShowIt, Marks::FollowTheIndex] {
        let mut run = Run::new(Extension::Perp);
        run.halving = halving_from(0);
        run.terms.period = run.terms.period.skip(120);
        run.quote_in(Market::Perps, 10, 10);
        run.work();
        run.terms.lowest_price = price("45");
        run.work();
        assert_eq!(run.short(Market::Perps), 10);
        work_until(&mut run, marks, 110);
        assert_eq!(run.sold_and_offered(), contracts(20), "{marks:?}");
    }
}

#[test]
fn the_perpetual_does_not_grow_for_days_before_it() {
    // Ten PH/s until a day before the halving, and until a day after it, which takes five of the contracts.
    for (days, grown) in [(29, 10), (31, 15)] {
        let mut run = Run::new(Extension::Perp);
        run.halving = halving_from(0);
        run.terms.stages = vec![super::run::stage("10 PH/s")];
        run.terms.period = run.terms.period.skip(60).take(days);
        run.quote_in(Market::Perps, 10, 10);
        run.work();
        run.terms.lowest_price = price("45");
        run.work();
        assert_eq!(run.short(Market::Perps), 10);
        work_until(&mut run, Marks::ShowIt, 87);
        assert!((10..=grown).contains(&run.short(Market::Perps)), "{days} days: {}", run.short(Market::Perps));
    }
}

#[test]
fn a_stack_of_a_contract_for_each_later_day_is_cut_to_half() {
    let mut run = Run::new(Extension::Stack);
    run.quote(1_000);
    run.work();
    assert_eq!(run.sold_and_offered(), contracts(180));
    run.halving = halving_from(0);
    run.work();
    assert_eq!(run.sold_and_offered(), contracts(135));
    expect_about_30_locked(&run);
}

#[test]
fn a_fleet_whose_months_are_not_whole_pairs_of_days_rolls_everything_and_rests() {
    let mut run = Run::new(Extension::Stack);
    run.terms.stages = vec![super::run::stage("1.17 PH/s")];
    run.halving = halving_from(0);
    run.quote(1_000);
    run.work();
    run.terms.lowest_price = price("45");
    while run.day() < 181 {
        pass_day(&mut run, Marks::ShowIt, price("40"));
        run.work();
        let is_stuck = |wait: &Wait| matches!(wait, Wait::Roll(..) | Wait::BuyBack(..));
        assert!(!run.agenda().waits.iter().any(is_stuck), "day {}: {:?}", run.day(), run.agenda().waits);
    }
    assert!((contracts(209)..=contracts(210)).contains(&run.standing().delivered), "{:?}", run.standing().legs);
}

#[test]
fn the_roll_across_it_gives_up_no_more_than_any_other() {
    let (mut run, _) = opened(Extension::Stack);
    run.pass(15, price("40"));
    run.maker_places(month(2), "40", -1_000);
    run.maker_places(month(3), "19.30", 1_000);
    run.maker_places(month(3), "19.31", -1_000);
    run.work();
    // $1.20 for the contract that is bought back, over the two that are sold.
    let is_too_dear =
        |wait: &Wait| matches!(wait, Wait::Roll(_, Obstacle::NetPrice { most, .. }) if most.dollars() == "$0.60");
    assert!(run.agenda().waits.iter().any(is_too_dear), "{:?}", run.agenda().waits);
}

#[test]
fn where_the_policys_bound_from_the_mark_is_what_stops_it_it_says_so() {
    let (mut run, _) = opened(Extension::Stack);
    (0..15).for_each(|_| pass_day(&mut run, Marks::FollowTheIndex, price("40")));
    run.worst_prices.insert((month(3), Side::Sell), price("35.60"));
    run.work();
    let waits: Vec<String> = run.agenda().waits.iter().map(Wait::to_string).collect();
    assert!(waits.concat().contains("max_futures_basis_bps"), "{waits:?}");
}
