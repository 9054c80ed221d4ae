//! The roll that is due when a wallet plans again.

use hashpower_core::hedge::{Extension, LaterRolls};

use super::*;

/// 150 days stacked as 30, 30 and 90 contracts, 16 days on. The first leg has settled, and a fourth expiry has `bids`.
fn stack_after_one_expiry(bids: i128) -> (Exchange, Request) {
    let mut exchange = quoted_exchange(1_000);
    let request = Request { extension: Some(Extension::Stack), ..request("1 PH", 150) };
    let plan = planned(&exchange, &request);
    send(&mut exchange, &plan).unwrap();
    exchange.now = Timestamp::new(NOW.get() + 16 * DAY);
    let mut exchange = exchange.at_index(price("40")).unwrap();
    exchange.apply(MINER, &Action::Settle { positions: vec![(MINER, month(0).expiry().unwrap())] }).unwrap();
    if bids > 0 {
        place(&mut exchange, MAKER, month(3), "40", bids);
    }
    place(&mut exchange, MAKER, month(3), "40.02", -10);
    (exchange, Request { period: request.period.skip(16), ..request })
}

fn roll_orders(plan: &Plan) -> Vec<(Market, i128)> {
    plan.roll.iter().flat_map(|roll| &roll.legs).map(|leg| (leg.order.market, leg.order.quantity.get())).collect()
}

#[test]
fn a_stack_is_bought_back_and_sold_again_once() {
    let (mut exchange, request) = stack_after_one_expiry(1_000);
    let plan = planned(&exchange, &request);
    assert_eq!(roll_orders(&plan), [(month(2), 60), (month(3), -60)]);
    assert_eq!((sales(&plan), plan.roll.as_ref().unwrap().cost), (vec![(month(1), 14)], usd("1.20")));
    let held: Vec<_> = plan.months.iter().map(|month| (month.held, month.held_elsewhere)).collect();
    assert_eq!(held, [(30, 0), (90, -60), (0, 30), (0, 30)]);

    send(&mut exchange, &plan).unwrap();
    let again = planned(&exchange, &request);
    assert_eq!((sales(&again), again.roll), (vec![], None));
}

#[test]
fn a_roll_is_cut_to_the_thinner_book_on_both_sides() {
    for (bids, orders) in [(25, vec![(month(2), 25), (month(3), -25)]), (0, vec![])] {
        let (exchange, request) = stack_after_one_expiry(bids);
        let plan = planned(&exchange, &request);
        assert_eq!((roll_orders(&plan), plan.roll.unwrap().due), (orders, 60));
    }
}

#[test]
fn new_sales_take_only_the_bids_that_the_roll_leaves() {
    let (mut exchange, mut request) = stack_after_one_expiry(70);
    place(&mut exchange, MAKER, month(3), "39.90", 5);
    request.period.days += 30;
    let plan = planned(&exchange, &request);
    assert_eq!((sales(&plan)[1], plan.legs[1].notional), ((month(3), 15), usd("599.50")));
    send(&mut exchange, &plan).unwrap();
}

#[test]
fn a_resting_ask_is_not_bought_back() {
    let mut exchange = quoted_exchange(1_000);
    place(&mut exchange, MINER, month(0), "40", -5);
    place(&mut exchange, MINER, month(0), "41", -55);
    assert_eq!(roll_orders(&planned(&exchange, &request("1 PH", 60))), [(month(0), 5), (month(1), -5)]);
}

#[test]
fn later_rolls_are_costed_through_the_depth() {
    let mut exchange = quoted_exchange(10);
    place(&mut exchange, MAKER, month(2), "39.90", 10);
    let rolls = LaterRolls::estimate(&exchange, MINER, &request("1 PH", 120), 30).unwrap();
    // The mid is 40.01. Buying 30 is three helpings at a cent. Selling is 10 at a cent, 10 at 11 cents, and 10 at a cent.
    assert_eq!((rolls.at_once, rolls.cost), (10, Some(usd("1.60"))));
}
