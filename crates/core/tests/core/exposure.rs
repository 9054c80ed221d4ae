//! Steps in the terms that limits use, with the mark at $37.66 and no fees.

use hashpower_core::TimeInForce::{Fok, Gtc, Ioc};
use hashpower_core::exposure::{after, *};
use hashpower_core::*;
use proptest::prelude::*;

use crate::world::*;

const MARK: u64 = 37_660_000;
const PERP: i128 = 1_000_000;

fn dollars(amount: i128) -> Usdc {
    Usdc::new(amount * 1_000_000)
}

/// The trader holds `positions`, taken at the mark, and the maker is rich.
fn holding(collateral: i128, positions: &[(Market, i128)]) -> Exchange {
    let mut exchange = exchange();
    exchange.credit(MAKER, dollars(1_000_000)).unwrap();
    exchange.credit(trader(0), dollars(collateral)).unwrap();
    for (market, quantity) in positions {
        exchange.assume_fill(trader(0), *market, Price::new(MARK), Quantity::new(*quantity)).unwrap();
    }
    exchange
}

fn assess(exchange: &Exchange, steps: &[Action]) -> Assessment {
    Assessment::of(exchange, trader(0), Circumstances::default(), steps).unwrap()
}

fn roll(time_in_force: TimeInForce, sold: i128) -> Action {
    let intents = vec![intent(FRONT, MARK, 26, time_in_force), intent(SECOND, 37_000_000, -sold, time_in_force)];
    Action::PlaceBatch { venue: Venue::Futures, intents }
}

#[test]
fn an_all_or_none_roll_counts_where_it_ends_and_any_other_batch_at_its_largest() {
    let mut exchange = holding(2_000, &[(FRONT, -26)]);
    exchange.apply(MAKER, &gtc(FRONT, MARK, -26)).unwrap();
    exchange.apply(MAKER, &gtc(SECOND, 37_000_000, 30)).unwrap();
    let one_leg = Usdc::new(26 * i128::from(MARK));

    let whole = assess(&exchange, &[roll(Fok, 26)]);
    assert_eq!((whole.is_roll, whole.position), (true, one_leg));
    assert_eq!(whole.cost().unwrap(), Usdc::new(26 * 660_000));

    let loose = assess(&exchange, &[roll(Ioc, 26)]);
    assert_eq!((loose.is_roll, loose.position), (false, one_leg.checked_add(one_leg).unwrap()));
    assert!(!assess(&exchange, &[roll(Fok, 27)]).is_roll, "it adds a contract");
}

#[test]
fn one_orders_gain_does_not_pay_for_anothers_loss_unless_both_must_fill() {
    let exchange = holding(2_000, &[]);
    let intents = vec![intent(FRONT, 38_660_000, 10, Gtc), intent(SECOND, 30_000_000, 10, Gtc)];
    let steps = [Action::PlaceBatch { venue: Venue::Futures, intents }];
    assert_eq!(assess(&exchange, &steps).cost().unwrap(), dollars(10));

    let resting = after(&exchange, trader(0), &steps);
    assert_eq!(assess(&resting, &[gtc(FRONT, 30_000_000, 1)]).committed_cost, dollars(10));
}

#[test]
fn closing_one_leg_of_a_hedge_nears_liquidation_even_if_the_book_cannot_take_it_yet() {
    let mut exchange = holding(800, &[(Market::Perps, 63 * PERP), (FRONT, -63)]);
    exchange.apply(MAKER, &gtc(Market::Perps, MARK, PERP)).unwrap();
    let close = [Action::Place(intent(Market::Perps, MARK, -63 * PERP, Ioc))];
    assert_eq!(assess(&exchange, &close).purpose, Purpose::NewRisk);

    let owners = Circumstances { may_raise_margin: true, ..Circumstances::default() };
    let steps = Assessment::of(&exchange, trader(0), owners, &close).unwrap();
    // (800 + 63 * 37.66) / (63 * 1.1) = 45.780, and the next tick is 21.58% above the mark.
    assert_eq!((steps.purpose, steps.nears_liquidation), (Purpose::Exit, true));
    assert_eq!(steps.liquidation_distance_bps, Some(2_158));
}

#[test]
fn a_reduce_only_order_gives_way_only_to_what_would_trade_before_it() {
    let mut exchange = holding(2_000, &[(FRONT, 10)]);
    exchange.apply(trader(0), &gtc(FRONT, 40_000_000, -10)).unwrap();
    let reduce_only: Vec<Order> = exchange.orders_of(trader(0)).copied().collect();
    let left_after = |coming: Intent| {
        let trims = trim_reduce_only(&exchange, trader(0), &reduce_only, &[coming]).unwrap();
        after(&exchange, trader(0), &trims).account(trader(0)).resting(FRONT, Side::Sell).size.get()
    };
    assert_eq!(left_after(intent(FRONT, 45_000_000, -4, Ioc)), 6);
    assert_eq!(left_after(intent(FRONT, 39_000_000, -12, Gtc)), 0);
    assert_eq!(left_after(intent(FRONT, 41_000_000, -4, Gtc)), 10);
    assert_eq!(left_after(intent(FRONT, 37_000_000, 4, Ioc)), 10);
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn a_top_up_is_the_least_that_reaches_its_distance(short in 20_i128..60, target in 1_500_u64..6_000) {
        let exchange = holding(300, &[(FRONT, -short)]);
        let distance = |amount: Usdc| {
            liquidation_distance_bps(&after(&exchange, trader(0), &[Action::Deposit { amount }]), trader(0)).unwrap()
        };
        let amount = deposit_for_distance(&exchange, trader(0), target, dollars(10_000)).unwrap();
        prop_assert!(distance(amount) >= Some(target));
        prop_assert!(amount <= Usdc::new(1) || distance(Usdc::new(amount.get() - 1)) < Some(target));
    }
}
