//! A stack that is rolled across a halving, which comes on day 90: midway between two expiries.

use hashpower_core::hedge::{Bitcoin, Extension, Plan, Request};
use hashpower_core::keep::{Obstacle, Wait};
use hashpower_core::*;

use super::run::{Run, contracts};
use crate::{DAY, NOW, month, planned, price, request};

const HALVING_DAY: u64 = 90;

/// Whether the exchange marks a later expiry at the halved price, as only its newest oracle does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Marks {
    ShowIt,
    FollowTheIndex,
}

/// 180 contracts sold at $40, half of them for days that will pay $20, and the planner's view of the same.
fn opened(extension: Extension) -> (Run, Plan) {
    let height = 1_050_000 - HALVING_DAY * 144;
    let bitcoin = Bitcoin { height, block_time: NOW, epoch_started_at: None, average_fees: 0 };
    let mut run = Run::new(extension);
    run.halving = Some(bitcoin.next_halving().unwrap());
    run.quote(1_000);
    let asked = Request { extension: Some(extension), rise: None, halving: run.halving, ..request("1 PH/s", 180) };
    let plan = planned(&run.exchange, &asked);
    run.work();
    (run, plan)
}

/// Five days on, with every expiry quoted at what it will settle at.
fn pass(run: &mut Run, marks: Marks) {
    let is_halved = run.day() + 5 >= HALVING_DAY;
    run.exchange.oracle.marks.clear();
    run.pass(5, price(if is_halved { "20" } else { "40" }));
    run.halving = run.halving.filter(|_| !is_halved);
    for expiry in run.exchange.expiries() {
        let market = Market::Futures(expiry);
        let is_later = expiry.get() > NOW.get() + HALVING_DAY * DAY;
        let [bid, ask] = if is_later { ["20", "20.01"] } else { ["40", "40.01"] };
        if is_later && marks == Marks::ShowIt {
            run.exchange.oracle.marks.insert(market, MarkRange::at(price(bid)));
        }
        run.maker_places(market, bid, 1_000);
        run.maker_places(market, ask, -1_000);
    }
}

#[track_caller]
fn expect_about_30_locked(run: &Run) {
    let locked = run.standing().locked_price.unwrap();
    assert!((price("29.97")..=price("30")).contains(&locked), "{} on day {}", locked.dollars(), run.day());
}

#[test]
fn the_locked_price_and_the_collateral_allow_for_it_from_the_start_as_the_plans_do() {
    for extension in [Extension::Stack, Extension::Perp] {
        let (run, plan) = opened(extension);
        assert_eq!(plan.locked_price(), Some(price("30")));
        expect_about_30_locked(&run);
        let percent = run.standing().advised.get() * 100 / plan.collateral.advised.get();
        assert!((95..=105).contains(&percent), "{extension:?}: {percent}%");
    }
}

#[test]
fn it_rolls_across_it_in_time_and_ends_at_the_price_that_it_showed_all_along() {
    for marks in [Marks::ShowIt, Marks::FollowTheIndex] {
        let (mut run, _) = opened(Extension::Stack);
        // Nothing is sold again at $20 with this floor, so a roll that was missed would show.
        run.terms.lowest_price = price("35");
        while run.day() < 185 {
            pass(&mut run, marks);
            run.work();
            assert_eq!(run.standing().moves, [], "{marks:?}, day {}: {:?}", run.day(), run.agenda().waits);
            expect_about_30_locked(&run);
        }
        assert_eq!(run.standing().delivered, contracts(180));
    }
}

#[test]
fn it_gives_up_no_more_than_the_step_and_its_own_allowance() {
    let (mut run, _) = opened(Extension::Stack);
    run.pass(15, price("40"));
    run.maker_places(month(2), "40", -1_000);
    run.maker_places(month(3), "18.70", 1_000);
    run.maker_places(month(3), "18.71", -1_000);
    run.work();
    let is_too_dear =
        |wait: &Wait| matches!(wait, Wait::Roll(_, Obstacle::NetPrice { most, .. }) if most.dollars() == "$21.20");
    assert!(run.agenda().waits.iter().any(is_too_dear), "{:?}", run.agenda().waits);
}

#[test]
fn where_the_policys_bound_from_the_mark_is_what_stops_it_it_says_so() {
    let (mut run, _) = opened(Extension::Stack);
    (0..3).for_each(|_| pass(&mut run, Marks::FollowTheIndex));
    run.worst_prices.insert((month(3), Side::Sell), price("35.60"));
    run.work();
    let waits: Vec<String> = run.agenda().waits.iter().map(Wait::to_string).collect();
    assert!(waits.concat().contains("max_futures_basis_bps"), "{waits:?}");
}
