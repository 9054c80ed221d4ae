//! The gas model against measurements of the 6.7 contracts, and splitting under the cap.

use alloy_primitives::Address;
use hashpower_core::gas::{self, Split, TRANSACTION_CAP};
use hashpower_core::*;

use crate::world::{FRONT, SECOND, exchange, intent, trader};

const ASK: u64 = 38_000_000;
const BID: u64 = 37_000_000;
const TICK: u64 = 10_000;
const TAKER: Address = Address::repeat_byte(0xf0);

fn funded() -> Exchange {
    let mut exchange = exchange();
    for wallet in (0..250).map(trader).chain([TAKER]) {
        exchange.credit(wallet, Usdc::new(1_000_000_000_000)).unwrap();
    }
    exchange
}

fn order(market: Market, price: u64, contracts: i128, time_in_force: TimeInForce) -> Intent {
    intent(market, price, contracts * market.venue().one_contract().get(), time_in_force)
}

/// Rests one-contract orders at one price, from `makers` wallets in turn.
fn quote(exchange: &mut Exchange, market: Market, side: Side, orders: usize, makers: u8) {
    let (price, size) = if side == Side::Sell { (ASK, -1) } else { (BID, 1) };
    for maker in (0..makers).cycle().take(orders) {
        exchange.apply(trader(maker), &Action::Place(order(market, price, size, TimeInForce::Gtc))).unwrap();
    }
}

fn with_asks(market: Market, orders: usize, makers: u8) -> Exchange {
    let mut exchange = funded();
    quote(&mut exchange, market, Side::Sell, orders, makers);
    exchange
}

/// One-contract bids, a tick apart, each better than the last.
fn ladder(market: Market, orders: u64, lowest: u64) -> Vec<Intent> {
    (0..orders).map(|step| order(market, lowest + step * TICK, 1, TimeInForce::Gtc)).collect()
}

fn batch(market: Market, intents: Vec<Intent>) -> Action {
    Action::PlaceBatch { venue: market.venue(), intents }
}

/// With 100 bids resting, moves the lowest `orders` of them further down.
fn repricing(market: Market, orders: u64, new_orders: u64) -> (Exchange, Action) {
    let mut exchange = funded();
    exchange.apply(TAKER, &batch(market, ladder(market, 100, 35_000_000))).unwrap();
    let cancels = (1..=orders).map(OrderId::numbered).collect();
    let intents = ladder(market, new_orders, 30_000_000);
    (exchange, Action::Update { venue: market.venue(), cancels, reductions: Vec::new(), intents })
}

/// `measured` is in hundredths of a million, for perps and then futures.
fn assert_near(measured: [u64; 2], case: impl Fn(Market) -> (Exchange, Action)) {
    for (market, measured) in [Market::Perps, FRONT].into_iter().zip(measured) {
        let (exchange, action) = case(market);
        let execution = exchange.attempt(TAKER, &action);
        assert_eq!(execution.verdict, Ok(()));
        let (modelled, measured) = (execution.gas(), measured * 10_000);
        assert!(modelled.abs_diff(measured) <= measured / 10, "{market}: {modelled} against {measured}");
        assert!(measured <= TRANSACTION_CAP || !gas::fits(modelled), "{market}: {modelled} was taken to fit");
        assert!(measured > TRANSACTION_CAP || gas::limit(modelled, &action) >= measured);
    }
}

#[test]
fn the_model_is_within_a_tenth_of_every_measurement() {
    let crossing = |orders: usize, makers| {
        move |market| {
            (with_asks(market, orders, makers), Action::Place(order(market, ASK, orders as i128, TimeInForce::Ioc)))
        }
    };
    for (orders, measured) in
        [(1, [48, 59]), (10, [138, 157]), (50, [519, 577]), (100, [1001, 1105]), (170, [1683, 1849])]
    {
        assert_near(measured, crossing(orders, 4));
    }
    for (makers, measured) in [(10, [182, 267]), (50, [782, 1192]), (100, [1530, 2349])] {
        assert_near(measured, crossing(makers.into(), makers));
    }
    for (orders, measured) in [(10, [267, 292]), (50, [1233, 1354]), (70, [1716, 1885]), (100, [2439, 2682])] {
        assert_near(measured, |market| (funded(), batch(market, ladder(market, orders, 30_000_000))));
    }
    assert_near([1852, 1973], |market| {
        let mut exchange = funded();
        for (maker, lowest) in [(0, 35_000_000), (1, 36_000_000)] {
            exchange.apply(trader(maker), &batch(market, ladder(market, 70, lowest))).unwrap();
        }
        (exchange, batch(market, ladder(market, 50, 30_000_000)))
    });
    for (orders, measured) in [(30, [1029, 1124]), (50, [1616, 1773]), (100, [2830, 3149])] {
        assert_near(measured, |market| repricing(market, orders, orders));
    }
    assert_near([639, 716], |market| repricing(market, 100, 0));
}

/// Sends the parts, which must each fit and together leave what the whole would have.
fn assert_splits(exchange: &Exchange, action: &Action) -> Vec<Action> {
    let Split::Parts(parts) = gas::split(exchange, TAKER, action) else { panic!("{action} was not split") };
    let mut in_parts = exchange.clone();
    for part in &parts {
        assert!(gas::fits(in_parts.attempt(TAKER, part).gas()), "{part}");
        in_parts.apply(TAKER, part).unwrap();
    }
    let outcome = |exchange: &Exchange| {
        let account = exchange.account(TAKER);
        let mut orders: Vec<_> = exchange.orders_of(TAKER).map(|order| (order.price, order.quantity)).collect();
        orders.sort();
        (account.balance, account.positions().collect::<Vec<_>>(), orders)
    };
    assert_eq!(outcome(&in_parts), outcome(&exchange.attempt(TAKER, action).after));
    parts
}

#[test]
fn what_may_be_split_is_split_to_the_same_end() {
    for market in [Market::Perps, FRONT] {
        for (makers, time_in_force) in [(5, TimeInForce::Ioc), (5, TimeInForce::Gtc), (240, TimeInForce::Ioc)] {
            let exchange = with_asks(market, 400, makers);
            let large = order(market, ASK, 450, time_in_force);
            let parts = assert_splits(&exchange, &Action::Place(large));
            assert!(parts.iter().all(|part| matches!(part, Action::Place(_))), "only these may reduce under margin");
            assert_splits(
                &exchange,
                &batch(market, [ladder(market, 3, BID), vec![large], ladder(market, 2, BID)].concat()),
            );
        }
        assert_eq!(assert_splits(&funded(), &batch(market, ladder(market, 70, 30_000_000))).len(), 2);
        let (exchange, action) = repricing(market, 100, 100);
        assert_splits(&exchange, &action);
        assert_eq!(gas::split(&funded(), TAKER, &batch(market, ladder(market, 50, 30_000_000))), Split::Whole);
    }
}

#[test]
fn the_split_is_known_before_a_deposit() {
    let mut exchange = with_asks(FRONT, 170, 4);
    let action = Action::Place(order(FRONT, ASK, 170, TimeInForce::Ioc));
    let parts = assert_splits(&exchange, &action);
    exchange.account_mut(TAKER).balance = Usdc::ZERO;
    assert_eq!(gas::split(&exchange, TAKER, &action), Split::Parts(parts));
}

#[test]
fn a_limit_survives_twenty_small_orders_of_new_makers() {
    for market in [Market::Perps, FRONT] {
        for size in [1, 300] {
            let mut exchange = funded();
            exchange.apply(trader(0), &Action::Place(order(market, ASK + TICK, -30, TimeInForce::Gtc))).unwrap();
            quote(&mut exchange, market, Side::Sell, size - 1, 4);
            let whole = Action::Place(order(market, ASK + TICK, size as i128 + 29, TimeInForce::Ioc));
            let first = if size == 1 { whole } else { assert_splits(&exchange, &whole).remove(0) };
            let limit = gas::limit(exchange.attempt(TAKER, &first).gas(), &first);
            for maker in 100..120 {
                let small = intent(market, ASK - TICK, -1, TimeInForce::Gtc);
                exchange.apply(trader(maker), &Action::Place(small)).unwrap();
            }
            assert!(exchange.attempt(TAKER, &first).gas() <= limit, "{first}");
        }
    }
}

#[test]
fn all_or_none_is_refused_with_the_largest_that_fits() {
    let largest = |exchange: &Exchange, action: &Action| match gas::split(exchange, TAKER, action) {
        Split::TooLarge { largest: Some(largest) } => {
            assert_eq!(gas::split(exchange, TAKER, &largest), Split::Whole);
            largest.intents().iter().map(|intent| intent.quantity.get()).collect::<Vec<_>>()
        }
        other => panic!("{other:?}"),
    };
    let mut exchange = with_asks(FRONT, 170, 3);
    let buy = |contracts| order(FRONT, ASK, contracts, TimeInForce::Fok);
    let most = largest(&exchange, &Action::Place(buy(170)))[0];
    assert!(most > 100 && gas::split(&exchange, TAKER, &Action::Place(buy(most + 1))) != Split::Whole);

    quote(&mut exchange, SECOND, Side::Buy, 100, 3);
    let roll = largest(&exchange, &batch(FRONT, vec![buy(100), order(SECOND, BID, -100, TimeInForce::Fok)]));
    assert!(roll[0] > 50 && roll[0] == -roll[1], "{roll:?}");

    let entries = largest(&exchange, &batch(FRONT, [vec![buy(2)], ladder(FRONT, 80, 30_000_000)].concat()));
    assert!(entries[0] == 2 && (50..70).contains(&entries.len()), "{entries:?}");
}
