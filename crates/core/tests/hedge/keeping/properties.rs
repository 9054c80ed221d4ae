//! What holds on any path of prices, with any liquidity.

use hashpower_core::hedge::{Extension, HashDays};
use hashpower_core::keep::Step;
use hashpower_core::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::run::{Run, stage};
use crate::{MINER, price, usd};

const DAYS: u64 = 150;

/// How far the clock and the index move, and the maker's bid and ask in each market.
type Turn = (u64, i64, [(i128, i128); 4]);

fn any_turn() -> impl Strategy<Value = Turn> {
    let size = || prop_oneof![2 => Just(0), 3 => 1..15_i128];
    (1..4_u64, -700..700_i64, prop::array::uniform4((size(), size())))
}

/// The production that is left for the shorts, counted without the hedge's own calendar.
fn most_short(run: &Run, terahashes: u64) -> HashDays {
    let day = run.day();
    // Each expiry is the middle of its 30 days, and the perpetual may hedge those that follow a settled one.
    let settled = (day + 15) / 30 * 30;
    let gone = if run.terms.extension == Extension::Perp { settled.min(day + 1) } else { settled };
    let reach = run.terms.horizon_days.map_or(DAYS, |horizon| DAYS.min(day + u64::from(horizon)));
    HashDays::new(i128::from(reach.saturating_sub(gone) * terahashes * 1_000))
}

fn check_step(run: &Run, step: &Step, terahashes: u64) {
    match step {
        Step::Sell(action) => {
            assert!(action.intents().iter().all(|order| order.price >= run.terms.lowest_price), "{action}");
            let is_within = run.sold_and_offered() <= most_short(run, terahashes);
            assert!(is_within || action.intents().is_empty(), "{} on day {}", run.sold_and_offered(), run.day());
        }
        Step::Roll(action) => {
            let [bought, sold] = action.intents() else { panic!("{action}") };
            assert_eq!(bought.quantity, sold.quantity.negated());
            assert!(
                bought.market < sold.market && action.intents().iter().all(|it| it.time_in_force == TimeInForce::Fok)
            );
            let most = i128::from(run.exchange.index().unwrap()) * 6 / 100;
            assert!(plan::net_price(action.intents()).unwrap().get() <= most, "{action}");
        }
        Step::TopUp(_) => assert!(run.deposited <= run.terms.budget),
        Step::BuyBack(_) | Step::Cancel(_) => {}
    }
    assert!(run.exchange.account(MINER).positions().all(|(_, held)| held.quantity < Quantity::ZERO), "it went long");
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(14), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn it_keeps_within_its_terms_and_its_books_equal_the_vault(
        terahashes in 300..4_000_u64,
        extension in prop::sample::select(vec![Extension::Stack, Extension::Perp]),
        horizon_days in prop::option::of(30..120_u16),
        lowest in prop::sample::select(vec!["1", "38"]),
        turns in prop::collection::vec(any_turn(), 110),
    ) {
        let mut run = Run::new(extension);
        run.terms.period.days = DAYS as u16;
        run.terms.stages = vec![stage(&format!("{terahashes} TH/s"))];
        run.terms.horizon_days = horizon_days;
        run.terms.lowest_price = price(lowest);
        for venue in Venue::ALL {
            *run.exchange.fees_mut(venue) = Fees { taker_bps: 10, maker_bps: 2, ..Fees::default() };
        }
        for (days, bps, sizes) in turns {
            let index = run.exchange.index().unwrap().get() * (10_000 + bps).unsigned_abs() / 10_000;
            run.pass(days, Price::new(index).nearest_tick());
            for (market, (bid, ask)) in run.exchange.open_markets().into_iter().zip(sizes) {
                run.quote_in(market, bid, ask);
            }
            run.work_checking(|run, step| check_step(run, step, terahashes));

            let standing = run.standing();
            let within = most_short(&run, terahashes).checked_add(standing.excess).unwrap();
            prop_assert!(run.sold_and_offered() <= within, "{} on day {}", run.sold_and_offered(), run.day());
            let balance = run.exchange.account(MINER).balance;
            prop_assert_eq!(standing.realized, balance.checked_sub(run.deposited).unwrap());
            prop_assert!(standing.delivered.checked_add(standing.open).unwrap() <= standing.target.checked_add(standing.excess).unwrap());
        }
        run.work_until(run.day() + 60, |_| price("40"));
        prop_assert!(run.agenda().is_done && run.exchange.account(MINER).holdings().next().is_none());
        prop_assert!(run.deposited > usd("0") || run.trades.is_empty());
    }
}
