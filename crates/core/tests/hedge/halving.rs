//! Plans for the 90 days that follow a halving on day 90, which none of the listed expiries reaches.

use hashpower_core::hedge::{Bitcoin, BitcoinLeg, CoinForecast, Coins, Extension, Forecast, Halving, cash_flow};

use super::*;

pub const HALVING_DAY: u64 = 90;

/// A chain with no fees, whose blocks come ten minutes apart.
pub fn bitcoin_on(day: u64) -> Bitcoin {
    let block_time = Timestamp::new(NOW.get() + day * DAY);
    Bitcoin { height: 1_050_000 - HALVING_DAY * 144 + day * 144, block_time, epoch_started_at: None, average_fees: 0 }
}

pub fn halving_from(day: u64) -> Option<Halving> {
    bitcoin_on(day).next_halving().ok()
}

fn later_days(extension: Extension) -> Request {
    let whole = request("1 PH/s", 180);
    Request { extension: Some(extension), halving: halving_from(0), period: whole.period.skip(90), ..whole }
}

/// The stack has been sold, and the first expiry after the halving has just been listed.
fn on_day_15(index: &str, halved: &str, bids: i128) -> (Exchange, Request) {
    let mut exchange = quoted_exchange(1_000);
    let request = later_days(Extension::Stack);
    let plan = planned(&exchange, &request);
    send(&mut exchange, &plan).unwrap();
    for cancel in plan::cancel(exchange.clone().orders_of(MAKER)) {
        exchange.apply(MAKER, &cancel).unwrap();
    }
    exchange.now = Timestamp::new(NOW.get() + 15 * DAY + 1);
    let mut exchange = exchange.at_index(price(index)).unwrap();
    exchange.oracle.marks.insert(month(3), MarkRange::at(price(halved)));
    place(&mut exchange, MAKER, month(2), index, -1_000);
    place(&mut exchange, MAKER, month(3), halved, bids);
    (exchange, Request { halving: halving_from(15), ..request })
}

#[test]
fn revenue_and_hedge_together_do_not_move_with_hashprice() {
    for extension in [Extension::Stack, Extension::Perp] {
        let mut exchange = quoted_exchange(1_000);
        let opening = exchange.equity(MINER).unwrap();
        let plan = planned(&exchange, &later_days(extension));
        send(&mut exchange, &plan).unwrap();
        for index in ["20", "40", "60"].map(price) {
            let revenue = 90 * i128::from(index) / 2;
            let hedge = exchange.at_index(index).unwrap().equity(MINER).unwrap().get() - opening.get();
            assert_eq!(Usdc::new(revenue + hedge).dollars(), "$1,800.00", "{extension:?} at {}", index.dollars());
        }
        assert_eq!((plan.locked_price(), plan.uncovered.total), (Some(price("20")), HashDays::ZERO));

        let again = planned(&exchange, &later_days(extension));
        assert_eq!((again.held.size, again.locked_price()), (hash_days("90"), Some(price("20"))));
        assert_eq!((sales(&again), again.spare_perps), (vec![], 0));
    }
}

#[test]
fn the_roll_that_crosses_it_sells_two_for_one_and_keeps_the_price_after_any_move() {
    for [index, halved] in [["40", "20"], ["60", "30"], ["20", "10"]] {
        let (mut exchange, request) = on_day_15(index, halved, 1_000);
        let plan = planned(&exchange, &request);
        assert_eq!((sales(&plan), plan.locked_price()), (vec![], Some(price("20"))));
        send(&mut exchange, &plan).unwrap();
        let held = [month(2), month(3)].map(|market| exchange.account(MINER).position(market).quantity.get());
        assert_eq!(held, [0, -90]);
    }
}

#[test]
fn thin_bids_take_a_part_of_that_roll_in_the_same_proportion() {
    let (exchange, request) = on_day_15("40", "20", 21);
    let plan = planned(&exchange, &request);
    let roll = plan.roll.as_ref().unwrap();
    assert_eq!(Vec::from_iter(roll.legs.iter().map(|leg| leg.order.quantity.get())), [10, -20]);
    assert_eq!((roll.due, plan.short.size, sales(&plan)), (45, hash_days("90"), vec![]));
}

#[test]
fn a_day_that_is_half_a_contract_is_left_open_and_not_blamed_on_the_books() {
    for extension in [Extension::Stack, Extension::Perp] {
        let mut request = later_days(extension);
        request.period = request.period.take(31);
        let mut exchange = quoted_exchange(1_000);
        let plan = planned(&exchange, &request);
        assert_eq!((plan.sold(), plan.uncovered.total, plan.uncovered.depth), (Ok(15), hash_days("1"), 0));
        send(&mut exchange, &plan).unwrap();
        assert_eq!(sales(&planned(&exchange, &request)), []);
    }
}

#[test]
fn the_cash_flow_expects_no_gain_from_the_halving() {
    for (extension, first_day) in [(Extension::Stack, 90), (Extension::Perp, 90), (Extension::Stack, 0)] {
        let request = Request { period: request("1 PH/s", 180).period.skip(first_day), ..later_days(extension) };
        let plan = planned(&quoted_exchange(1_000), &request);
        let forecast = Forecast::new(NOW, price("40"), Some(&bitcoin_on(0)), Ratio::ZERO).unwrap();
        for (month, flow) in cash_flow(&request, &plan, &forecast).unwrap() {
            assert_eq!(flow.hedge, Usdc::ZERO, "{extension:?} in {month}");
        }
    }
}

#[test]
fn nor_while_the_roll_across_it_is_only_partly_done() {
    let (exchange, request) = on_day_15("40", "20", 21);
    let forecast = Forecast::new(exchange.now, price("40"), Some(&bitcoin_on(15)), Ratio::ZERO).unwrap();
    let flows = cash_flow(&request, &planned(&exchange, &request), &forecast).unwrap();
    assert!(flows.values().all(|flow| flow.hedge.is_zero()), "{flows:?}");
}

#[test]
fn as_the_perpetuals_mark_falls_a_plan_sells_the_rest_and_keeps_the_price() {
    let mut exchange = quoted_exchange(1_000);
    let request = later_days(Extension::Perp);
    let first = planned(&exchange, &request);
    send(&mut exchange, &first).unwrap();
    for cancel in plan::cancel(exchange.clone().orders_of(MAKER)) {
        exchange.apply(MAKER, &cancel).unwrap();
    }
    exchange.oracle.marks.insert(Market::Perps, MarkRange::at(price("32")));
    exchange.account_mut(MINER).pending_drift = usd("360").negated();
    place(&mut exchange, MAKER, Market::Perps, "32", 1_000);
    let plan = planned(&exchange, &request);
    assert_eq!((sales(&plan), plan.locked_price()), (vec![(Market::Perps, 11)], Some(price("20"))));
}

#[test]
fn a_floor_is_met_in_whole_contracts() {
    let request = Request { target: Target::Floor(usd("630")), ..later_days(Extension::Stack) };
    assert_eq!(planned(&quoted_exchange(1_000), &request).sold(), Ok(16));
}

#[test]
fn no_bitcoin_is_sold_for_the_days_that_the_smaller_hedge_covers() {
    let forecast = CoinForecast::new(NOW, price("40"), usd("80000"), &bitcoin_on(0), Some(Ratio::ZERO)).unwrap();
    for extension in [Extension::Stack, Extension::Perp] {
        let request = later_days(extension);
        let plan = planned(&quoted_exchange(1_000), &request);
        let leg = BitcoinLeg::new(&request.fleet, request.period, Ratio::WHOLE, &plan.tranches, &forecast).unwrap();
        assert_eq!(leg.size(), Ok(Coins::ZERO), "{extension:?}");
    }
}

#[test]
fn a_stack_of_a_contract_for_each_day_is_more_than_is_mined_and_only_half_of_it_is_rolled() {
    let (mut exchange, request) = on_day_15("40", "20", 1_000);
    let more = 90 + exchange.account(MINER).position(month(2)).quantity.get();
    place(&mut exchange, MAKER, month(2), "39.99", more);
    place(&mut exchange, MINER, month(2), "39.99", -more);
    let plan = planned(&exchange, &request);
    assert_eq!((plan.held.size, sales(&plan)), (hash_days("135"), vec![]));
    assert_eq!(plan.roll.map(|roll| roll.due), Some(45));
}

#[test]
fn a_floor_takes_as_many_days_when_they_cannot_be_sold_yet() {
    let request = Request { target: Target::Floor(usd("1200")), ..later_days(Extension::Stack) };
    for (bids, extension) in [(1_000, request.extension), (5, request.extension), (1_000, None)] {
        let plan = planned(&quoted_exchange(bids), &Request { extension, ..request.clone() });
        assert_eq!(plan.target.ceil(), 60, "{bids} bids, {extension:?}");
    }
}

#[test]
fn the_deposit_for_a_stack_survives_its_rise_after_the_roll_where_marks_follow_the_index() {
    let deposit = planned(&quoted_exchange(1_000), &later_days(Extension::Stack)).collateral.advised;
    let (mut exchange, request) = on_day_15("40", "20", 1_000);
    exchange.oracle.marks.clear();
    place(&mut exchange, MAKER, month(3), "20.02", -1_000);
    let plan = planned(&exchange, &request);
    send(&mut exchange, &plan).unwrap();
    assert_eq!(exchange.account(MINER).position(month(3)).quantity.get(), -90);
    // At $60, 90 contracts sold at $20 are down $3,600 and need $540 of margin.
    assert_eq!(exchange.at_index(price("60")).unwrap().margins(MINER).unwrap().maintenance, usd("4140"));
    assert!((usd("4140")..=usd("4150")).contains(&deposit), "{}", deposit.dollars());
}
