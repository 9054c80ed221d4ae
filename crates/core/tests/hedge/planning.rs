use hashpower_core::hedge::{Extension, LaterRolls, OutOfReach, PerpCarry, Uncovered};
use proptest::prelude::*;

use super::*;

#[test]
fn each_day_goes_to_the_nearest_expiry_and_the_rest_is_uncovered() {
    let plan = planned(&quoted_exchange(1_000), &request("2.405 PH/s", 100));
    assert_eq!(sales(&plan), [(month(0), 72), (month(1), 72), (month(2), 72)]);
    assert_eq!(plan.uncovered, Uncovered { total: hash_days("24.5"), calendar: 24, depth: 0, gas: 0, budget: 0 });
}

#[test]
fn an_expiry_less_than_a_day_away_is_passed_over() {
    let mut exchange = quoted_exchange(1_000);
    exchange.now = Timestamp::new(NOW.get() + 14 * DAY + 60);
    let request = Request { period: Period { start: exchange.now, days: 10 }, ..request("1 PH", 10) };
    assert_eq!(sales(&planned(&exchange.at_index(price("40")).unwrap(), &request)), [(month(1), 10)]);
}

#[test]
fn a_taking_leg_stops_at_the_slippage_and_a_resting_one_does_not() {
    let mut exchange = quoted_exchange(10);
    place(&mut exchange, MAKER, month(0), "39.81", 5);
    place(&mut exchange, MAKER, month(0), "39.80", 100);
    exchange.fees_mut(Venue::Futures).taker_bps = 10;

    let taken = planned(&exchange, &request("1 PH", 30));
    assert_eq!((taken.legs[0].contracts, taken.uncovered.depth), (15, 15));
    assert_eq!((taken.legs[0].order.price, taken.legs[0].fee), (price("39.81"), usd("0.59905")));

    let rested = planned(&exchange, &Request { time_in_force: TimeInForce::Gtc, ..request("1 PH", 30) });
    assert_eq!((rested.legs[0].contracts, rested.legs[0].resting), (30, Quantity::new(15)));
}

#[test]
fn a_stray_bid_does_not_set_the_limit() {
    let mut exchange = empty_exchange();
    place(&mut exchange, MAKER, month(0), "1", 100);
    place(&mut exchange, MAKER, month(0), "41", -100);
    let plan = planned(&exchange, &Request { time_in_force: TimeInForce::Gtc, ..request("1 PH", 30) });
    assert_eq!(plan.legs[0].order.price, price("39.80"));
    assert!(plan.quotes[0].from_mark);
}

#[test]
fn a_leg_never_reaches_the_wallets_own_bid() {
    let mut exchange = quoted_exchange(10);
    place(&mut exchange, MINER, month(0), "39.90", 5);
    place(&mut exchange, MAKER, month(0), "39.85", 100);
    let plan = planned(&exchange, &request("1 PH", 30));
    assert_eq!((plan.legs[0].contracts, plan.legs[0].order.price), (10, price("39.91")));
    assert!(plan.quotes[0].avoids_own_order);
}

#[test]
fn positions_and_asks_count_wherever_in_the_period_they_sit() {
    let mut exchange = quoted_exchange(1_000);
    place(&mut exchange, MINER, month(0), "40", -40);
    place(&mut exchange, MINER, Market::Perps, "45", -5);
    place(&mut exchange, MINER, month(2), "40", -7);
    let plan = planned(&exchange, &request("1 PH", 60));
    assert_eq!(sales(&plan), [(month(1), 15)]);
    assert_eq!((plan.held.size, plan.held_for_other_days), (hash_days("45"), 7));
}

fn starting_in(days: u64, request: Request) -> Request {
    Request { period: Period { start: Timestamp::new(NOW.get() + days * DAY), ..request.period }, ..request }
}

#[test]
fn the_hedge_of_earlier_days_does_not_pass_for_a_later_periods() {
    let mut exchange = quoted_exchange(1_000);
    place(&mut exchange, MINER, month(0), "40", -25);
    let later = starting_in(25, request("1 PH", 25));
    let plan = planned(&exchange, &later);
    assert_eq!(sales(&plan), [(month(1), 20)]);
    assert_eq!((plan.held.proceeds, plan.held_for_other_days), (usd("200"), 20));
    send(&mut exchange, &plan).unwrap();
    assert_eq!(sales(&planned(&exchange, &later)), []);
}

#[test]
fn a_long_perpetual_is_sold_only_once_for_a_later_period() {
    let mut exchange = quoted_exchange(1_000);
    place(&mut exchange, MINER, Market::Perps, "40.02", 10);
    let later = starting_in(25, request("1 PH", 25));
    let plan = planned(&exchange, &later);
    assert_eq!(sales(&plan), [(month(0), 15), (month(1), 20)]);
    send(&mut exchange, &plan).unwrap();
    assert_eq!(sales(&planned(&exchange, &later)), []);
}

#[test]
fn a_stack_that_was_not_rolled_still_counts() {
    let mut exchange = quoted_exchange(1_000);
    let far = Request { extension: Some(Extension::Stack), ..starting_in(200, request("1 PH", 30)) };
    let plan = planned(&exchange, &far);
    send(&mut exchange, &plan).unwrap();

    exchange.now = Timestamp::new(NOW.get() + 16 * DAY);
    let rested = Request { time_in_force: TimeInForce::Gtc, ..far };
    let again = planned(&exchange.at_index(price("40")).unwrap(), &rested);
    assert_eq!((sales(&again), again.held.size), (vec![], hash_days("30")));
}

#[test]
fn a_long_is_sold_as_well() {
    let mut exchange = quoted_exchange(1_000);
    place(&mut exchange, MINER, month(0), "40.02", 10);
    assert_eq!(sales(&planned(&exchange, &request("1 PH", 30))), [(month(0), 40)]);
}

#[test]
fn a_floor_above_all_revenue_sells_no_more_than_the_exposure() {
    let plan = planned(&quoted_exchange(1_000), &Request { target: Target::Floor(usd("1201")), ..request("1 PH", 30) });
    assert_eq!((sales(&plan), plan.out_of_reach), (vec![(month(0), 30)], Some(OutOfReach::Prices)));
}

#[test]
fn a_budget_shrinks_every_month_alike() {
    // A contract sold at 40 needs 20 for the loss at 60 and 6 of margin, and may slip by 0.19.
    let plan = planned(&quoted_exchange(1_000), &Request { budget: Some(usd("800")), ..request("1 PH", 90) });
    assert_eq!(sales(&plan), [(month(0), 10), (month(1), 10), (month(2), 10)]);
    assert_eq!((plan.collateral.advised, plan.uncovered.budget), (usd("786"), 60));
}

#[test]
fn a_stack_is_rolled_as_each_expiry_is_listed() {
    let exchange = quoted_exchange(1_000);
    let request = Request { extension: Some(Extension::Stack), ..request("1 PH", 150) };
    assert_eq!(sales(&planned(&exchange, &request)), [(month(0), 30), (month(1), 30), (month(2), 90)]);

    let LaterRolls { rolls, cost, .. } = LaterRolls::estimate(&exchange, MINER, &request, 60).unwrap();
    let rolls: Vec<_> = rolls
        .iter()
        .map(|roll| ((roll.on.get() - NOW.get()) / DAY, Market::Futures(roll.into), roll.contracts))
        .collect();
    assert_eq!(rolls, [(15, month(3), 60), (45, month(4), 30)]);
    assert_eq!(cost, Some(usd("1.80")));
}

#[test]
fn the_perpetual_earns_funding_until_each_day_is_delivered() {
    let mut exchange = quoted_exchange(1_000);
    exchange.funding = Funding { max_rate_bps: 100, period: DAY, updated_at: NOW, ..exchange.funding };
    let request = Request { extension: Some(Extension::Perp), ..request("1 PH", 120) };
    assert_eq!(planned(&exchange, &request).legs[3].order.quantity, Quantity::new(-30_000_000));

    // The mid is a cent over the mark, and the 30 contracts are held for 105 days on average.
    let carry = PerpCarry::estimate(&exchange, MINER, &request, request.period.skip(90), 30).unwrap();
    assert_eq!((carry.funding.at_todays_rate, carry.funding.worst), (usd("31.50"), usd("1260")));
}

#[test]
fn the_perpetual_takes_what_the_futures_bids_cannot_and_is_not_sold_twice() {
    let mut exchange = quoted_exchange(20);
    let request = Request { extension: Some(Extension::Perp), ..request("1 PH", 90) };
    let plan = planned(&exchange, &request);
    assert_eq!(sales(&plan), [(month(0), 20), (month(1), 20), (month(2), 20), (Market::Perps, 20)]);
    assert_eq!(plan.months.iter().map(|month| month.sell_perp).collect::<Vec<_>>(), [0, 10, 10]);

    send(&mut exchange, &plan).unwrap();
    for market in exchange.open_markets() {
        place(&mut exchange, MAKER, market, "40", 100);
    }
    assert_eq!(sales(&planned(&exchange, &request)), [(month(0), 10)]);
}

#[test]
fn the_futures_legs_are_the_largest_that_fit_in_one_transaction() {
    let mut exchange = empty_exchange();
    for number in 0..180 {
        place(&mut exchange, MAKER, month(number % 3), "40", 1);
    }
    let plan = planned(&exchange, &request("2 PH", 90));
    let fits = |extra: i128| {
        let mut intents: Vec<Intent> = plan.legs.iter().map(|leg| leg.order).collect();
        intents[0].quantity = Quantity::new(intents[0].quantity.get() - extra);
        gas::fits(exchange.attempt(MINER, &Action::PlaceBatch { venue: Venue::Futures, intents }).gas())
    };
    assert!(fits(0) && !fits(1));
    assert_eq!((plan.legs.len(), plan.sold().unwrap() + plan.uncovered.gas), (3, 180));
}

#[test]
fn a_short_that_also_hedges_earlier_days_is_not_rolled() {
    let mut exchange = quoted_exchange(1_000);
    place(&mut exchange, MINER, month(0), "40", -40);
    let half = Request { target: Target::Share(Ratio::percent(50)), ..starting_in(10, request("1 PH", 50)) };
    let plan = planned(&exchange, &half);
    assert_eq!((sales(&plan), plan.roll), (vec![(month(1), 5)], None));
}

prop_compose! {
    fn any_request()(
        terahash in 100..40_000,
        days in 1..200_u16,
        wait in prop_oneof![Just(0), 1..100_u64],
        target in prop_oneof![
            (1..=100).prop_map(|share| Target::Share(Ratio::percent(share))),
            (1..50_000_000_000_i128).prop_map(|floor| Target::Floor(Usdc::new(floor))),
        ],
        time_in_force in prop_oneof![Just(TimeInForce::Fok), Just(TimeInForce::Gtc)],
        extension in prop::option::of(prop_oneof![Just(Extension::Stack), Just(Extension::Perp)]),
        rise in prop::option::of(0..200),
        budget in prop::option::of((0..50_000_000_000_i128).prop_map(Usdc::new)),
    ) -> Request {
        let rise = rise.map(Ratio::percent);
        let dated = starting_in(wait, request(&format!("{terahash} TH"), days));
        Request { target, time_in_force, extension, rise, budget, ..dated }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(6), ..Default::default() })]

    #[test]
    fn the_collateral_is_just_enough_and_the_hedge_is_never_doubled(request in any_request(), held in -50..50_i128) {
        let mut exchange = quoted_exchange(300);
        for market in exchange.open_markets() {
            place(&mut exchange, MAKER, market, "39.90", 300);
            *exchange.fees_mut(market.venue()) = Fees { taker_bps: 10, ..Fees::default() };
        }
        if held != 0 {
            place(&mut exchange, MINER, month(0), if held > 0 { "40.02" } else { "40" }, held);
        }
        let plan = planned(&exchange, &request);
        prop_assume!(!plan.legs.is_empty());
        prop_assert!(plan.short.size <= plan.target && plan.target <= plan.output.exposure);
        prop_assert!(request.budget.is_none_or(|budget| plan.collateral.advised <= budget));
        let Uncovered { total, calendar, depth, gas, budget } = plan.uncovered;
        prop_assert_eq!(total.floor(), calendar + depth + gas + budget);

        let survives = |balance: Usdc| {
            let mut funded = exchange.clone();
            funded.account_mut(MINER).balance = balance;
            send(&mut funded, &plan).is_ok() && funded.at_index(plan.collateral.risen_index).unwrap().is_healthy(MINER).unwrap()
        };
        prop_assert!(survives(plan.collateral.needed()));
        // An order that reduces a long is let through below initial margin.
        prop_assert!(held > 0 || !survives(Usdc::new(plan.collateral.needed().get() - 1)));

        send(&mut exchange, &plan).unwrap();
        let again = planned(&exchange, &request);
        prop_assert!(again.short.size <= again.target.max(plan.short.size));
        prop_assert!(again.legs.is_empty() || total.floor() > 0);
    }
}
