//! One rule at a time.

use hashpower_core::hedge::{Extension, Ratio, Request, Target};
use hashpower_core::keep::{Obstacle, Stage, Step, Wait, adoptable};
use hashpower_core::*;

use super::run::{Run, contracts, stage};
use crate::{DAY, MAKER, MINER, NOW, month, place, planned, price, request, usd};

fn opened(extension: Extension) -> Run {
    let mut run = Run::new(extension);
    run.quote(1_000);
    run.work();
    run
}

fn flat(_: u64) -> Price {
    price("40")
}

fn roll_obstacle(run: &Run) -> Option<Obstacle> {
    run.agenda().waits.into_iter().find_map(|wait| if let Wait::Roll(_, why) = wait { Some(why) } else { None })
}

#[test]
fn it_opens_with_the_planners_legs_and_about_its_collateral() {
    let mut run = Run::new(Extension::Stack);
    run.quote(1_000);
    let plan =
        planned(&run.exchange, &Request { extension: Some(Extension::Stack), rise: None, ..request("1 PH/s", 180) });
    run.work();
    for leg in &plan.legs {
        assert_eq!(run.short(leg.order.market), leg.contracts);
    }
    assert_eq!(run.sold_and_offered(), contracts(180));
    let share = run.deposited.get() * 100 / plan.collateral.advised.get();
    assert!((100..=110).contains(&share), "{share}");
}

#[test]
fn the_locked_price_remembers_settled_legs_through_a_rally_and_a_crash() {
    let rally: fn(u64) -> Price = |day| Price::new(40_000_000 + day * 200_000);
    let crash: fn(u64) -> Price = |day| Price::new(40_000_000 - day * 120_000);
    for (path, extension) in
        [rally, crash].into_iter().flat_map(|path| [(path, Extension::Stack), (path, Extension::Perp)])
    {
        let mut run = opened(extension);
        for day in [20, 50, 100, 181] {
            run.work_until(day, path);
            let standing = run.standing();
            // Each roll gives up the maker's spread of a cent.
            assert!((price("39.98")..=price("40")).contains(&standing.locked_price.unwrap()), "{day}: {standing:?}");
            assert_eq!(standing.delivered.checked_add(standing.open), Ok(contracts(180)), "{day}: {standing:?}");
        }
        assert!(run.agenda().is_done);
    }
}

#[test]
fn the_days_after_a_settlement_are_not_sold_again() {
    let mut run = opened(Extension::Stack);
    run.work_until(16, flat);
    assert_eq!([0, 1, 2, 3].map(|number| run.short(month(number))), [0, 30, 30, 90]);
}

#[test]
fn a_roll_goes_in_slices_as_large_as_the_thinner_book() {
    let mut run = opened(Extension::Stack);
    run.pass(15, price("40"));
    run.quote_in(month(2), 50, 50);
    run.quote_in(month(3), 7, 7);
    run.work();
    assert_eq!([run.short(month(2)), run.short(month(3))], [113, 7]);
    assert_eq!(roll_obstacle(&run), Some(Obstacle::ThinBook(month(3))));
}

#[test]
fn a_roll_waits_for_its_net_price() {
    let mut run = opened(Extension::Stack);
    run.pass(15, price("40"));
    run.quote_in(month(2), 500, 500);
    for (at, size) in [("38.82", 10), ("38.70", 500), ("38.84", -500)] {
        run.maker_places(month(3), at, size);
    }
    run.work();
    assert_eq!(run.short(month(3)), 10);
    assert_eq!(roll_obstacle(&run), Some(Obstacle::NetPrice { least: usd("1.31"), most: usd("1.2") }));
}

#[test]
fn a_roll_never_loses_a_gain_or_halts_the_vault() {
    for release in [Release::new(6, 5), Release::new(6, 19)] {
        let mut run = opened(Extension::Stack);
        run.pass(15, price("30"));
        run.exchange.rules = Rules::of(release);
        run.exchange.vault.insurance_debt_cap = Some(Usdc::ZERO);
        run.exchange.account_mut(INSURANCE_FUND).balance = usd("100");
        // This seller has no loss to pay in.
        let seller = alloy_primitives::Address::repeat_byte(9);
        run.exchange.credit(seller, usd("1000000")).unwrap();
        place(&mut run.exchange, seller, month(2), "30", -500);
        run.quote_in(month(3), 500, 500);
        run.work();
        assert_eq!(run.short(month(3)), 9, "{release:?}");
        assert_eq!(roll_obstacle(&run), Some(Obstacle::Fund(usd("10"))));
    }
}

#[test]
fn a_halt_stops_everything_but_top_ups() {
    let mut run = opened(Extension::Stack);
    run.pass(15, price("60"));
    run.quote(1_000);
    run.exchange.vault.halted = true;
    let agenda = run.agenda();
    assert!(matches!(agenda.steps[..], [Step::TopUp(_)]), "{agenda:?}");
    assert_eq!(agenda.waits, [Wait::Halt]);
}

#[test]
fn a_stack_that_lapsed_is_sold_again_with_its_result_carried() {
    let mut run = opened(Extension::Stack);
    for days in [15, 30, 30] {
        run.pass(days, price("30"));
    }
    let lapsed = run.standing();
    assert_eq!(
        (lapsed.delivered, lapsed.missing, lapsed.locked_price),
        (contracts(90), contracts(90), Some(price("40")))
    );
    run.quote(1_000);
    run.work();
    assert_eq!((run.standing().open, run.standing().locked_price), (contracts(90), Some(price("40"))));
}

#[test]
fn the_perpetual_is_bought_back_a_day_at_a_time() {
    let mut run = opened(Extension::Perp);
    for (day, short) in [(89, 90), (90, 89), (120, 59), (179, 0)] {
        run.work_until(day, flat);
        assert_eq!(run.short(Market::Perps), short, "day {day}");
    }
}

#[test]
fn the_perpetual_takes_what_the_futures_cannot_and_nothing_is_sold_twice() {
    let mut run = Run::new(Extension::Perp);
    run.quote_in(month(0), 10, 10);
    run.quote_in(Market::Perps, 1_000, 1_000);
    run.work();
    assert_eq!([run.short(month(0)), run.short(Market::Perps)], [10, 170]);
    run.work_until(181, flat);
    assert_eq!(run.trades.iter().filter(|trade| trade.quantity < Quantity::ZERO).count(), 2);
    assert_eq!(run.standing().delivered, contracts(180));
}

#[test]
fn a_horizon_sells_one_more_day_each_day() {
    let mut run = Run::new(Extension::Stack);
    run.terms.horizon_days = Some(60);
    for (day, open) in [(1, 61), (14, 74), (15, 45), (150, 30)] {
        run.work_until(day, flat);
        assert_eq!(run.standing().open, contracts(open), "day {day}");
    }
    assert!(!run.sent.iter().any(|step| matches!(step, Step::Roll(_) | Step::BuyBack(_))));
}

#[test]
fn nothing_is_sold_or_deposited_under_the_lowest_price_but_rolls_go_on() {
    let mut run = Run::new(Extension::Stack);
    run.terms.lowest_price = price("41");
    run.quote(1_000);
    assert_eq!(run.agenda().steps, []);
    assert!(run.agenda().waits.contains(&Wait::Price(month(0), price("41"))));
    run.work_until(1, |_| price("41"));
    run.work_until(15, |_| price("20"));
    assert_eq!(run.short(month(3)), 90);
}

#[test]
fn days_long_mined_and_machines_that_are_off_are_not_sold() {
    let mut late = Run::new(Extension::Stack);
    late.pass(12, price("40"));
    late.quote(1_000);
    late.work();
    assert_eq!(late.short(month(0)), 25);

    let mut costly = Run::new(Extension::Stack);
    let site = &mut costly.terms.stages[0].fleet.sites[0];
    site.efficiency = Some("30 J/TH".parse().unwrap());
    site.power_price = Some(usd("0.06"));
    costly.work_until(1, flat);
    assert_eq!(costly.sent, []);
    costly.work_until(2, |_| price("50"));
    costly.work_until(3, flat);
    assert_eq!(costly.sold_and_offered(), contracts(180));
}

#[test]
fn collateral_follows_a_rally_as_far_as_the_budget() {
    let mut run = opened(Extension::Stack);
    run.terms.budget = usd("20000");
    let opening = run.deposited;
    run.work_until(1, |_| price("50"));
    assert!(run.deposited > opening && run.exchange.account(MINER).balance >= run.standing().collateral.advised);
    run.work_until(2, |_| price("90"));
    assert_eq!(run.deposited, usd("20000"));
    assert!(matches!(run.agenda().waits[..], [Wait::Collateral { .. }]));
}

#[test]
fn funding_is_topped_up_as_it_accrues_and_comes_off_the_locked_price() {
    let mut run = Run::new(Extension::Perp);
    run.terms.rise = Some(Ratio::percent(30));
    run.terms.period = run.terms.period.skip(100);
    run.exchange.funding = Funding { max_rate_bps: 100, period: 86_400, updated_at: NOW, ..Funding::default() };
    run.quote(1_000);
    run.work();
    let opening = run.deposited;
    run.withdraw_maker();
    for (at, size) in [("39", 1), ("39.02", -1)] {
        run.maker_places(Market::Perps, at, size);
    }
    run.exchange.now = Timestamp::new(NOW.get() + 10 * DAY);
    run.exchange = run.exchange.at_index(price("40")).unwrap();
    run.work();
    assert!(run.deposited.checked_sub(opening).unwrap() >= usd("320"), "{:?}", run.sent);
    assert_eq!(run.standing().locked_price, Some(price("36")));
}

#[test]
fn a_small_budget_sells_only_what_it_backs() {
    let mut run = Run::new(Extension::Stack);
    run.terms.budget = usd("3000");
    run.quote(1_000);
    run.work();
    assert!((40..60).contains(&run.sold_and_offered().floor()), "{}", run.sold_and_offered());
    assert!(run.exchange.at_index(run.standing().collateral.risen_index).unwrap().is_healthy(MINER).unwrap());
}

#[test]
fn a_changed_fleet_changes_the_days_to_come() {
    for (hashrate, open, target) in [("0.5 PH/s", 75, 105), ("2 PH/s", 300, 330)] {
        for extension in [Extension::Stack, Extension::Perp] {
            let mut run = opened(extension);
            run.work_until(30, |_| price("30"));
            run.terms.stages.push(Stage { from: run.exchange.now, ..stage(hashrate) });
            run.work();
            let standing = run.standing();
            let expected = [open, 30, target].map(contracts);
            assert_eq!([standing.open, standing.delivered, standing.target], expected, "{hashrate} {extension:?}");
        }
    }
}

#[test]
fn shorts_are_taken_over_up_to_the_target_and_others_are_not_sold_again() {
    let mut run = Run::new(Extension::Stack);
    run.terms.period.days = 60;
    run.exchange.credit(MINER, usd("100000")).unwrap();
    run.quote(1_000);
    for (market, size) in [(month(0), -20), (month(2), -5)] {
        place(&mut run.exchange, MINER, market, "40", size);
    }
    run.trades = adoptable(&run.exchange, MINER, &run.terms).unwrap();
    assert_eq!(run.standing().open, contracts(20));
    place(&mut run.exchange, MINER, Market::Perps, "40", -15);
    run.work();
    assert_eq!([month(0), month(1), month(2), Market::Perps].map(|market| run.short(market)), [30, 15, 5, 15]);
    assert_eq!(run.exchange.account(MAKER).position(Market::Perps).quantity, Quantity::new(15_000_000));
}

#[test]
fn a_target_in_dollars_is_met_even_at_the_lowest_price() {
    let floor = Request { target: Target::Floor(usd("3000")), ..request("1 PH/s", 180) };
    let mut run = Run::new(Extension::Stack);
    run.terms.stages = vec![Stage::of(&floor, price("35")).unwrap()];
    assert_eq!(run.standing().target, contracts(86));
}

#[test]
fn a_large_fleet_deposits_only_for_what_a_thin_market_can_take() {
    let mut run = Run::new(Extension::Stack);
    run.terms.stages = vec![stage("40 PH/s")];
    run.quote(20);
    run.work();
    assert_eq!(run.sold_and_offered(), contracts(3 * (20 + 50)));
    assert!(run.deposited < usd("15000") && run.standing().collateral.advised > usd("300000"), "{}", run.deposited);
}

#[test]
fn a_purchase_that_a_reorg_puts_after_the_next_days_still_delivers_its_day() {
    let mut run = opened(Extension::Perp);
    run.work_until(100, |_| price("40"));
    let delivered = run.standing().delivered;
    let purchases = run.trades.iter().enumerate().rev().filter(|(_, trade)| trade.quantity > Quantity::ZERO);
    let last_two: Vec<usize> = purchases.map(|(place, _)| place).take(2).collect();
    run.trades.swap(last_two[0], last_two[1]);
    assert_eq!(run.standing().delivered, delivered);
}
