//! Retargets and the halving, against epochs whose pace is known.

use hashpower_core::hedge::{Bitcoin, Forecast};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::*;

const EPOCH_START: u64 = 480 * 2_016;

/// A chain that has mined `blocks` of its epoch in `seconds`, up to now.
fn chain(blocks: u64, seconds: u64) -> Bitcoin {
    let epoch_started_at = Some(Timestamp::new(NOW.get() - seconds));
    Bitcoin { height: EPOCH_START + blocks, block_time: NOW, epoch_started_at, average_fees: 2_500_000 }
}

/// The time that `blocks` take when each second finds one with a chance of 1 in `pace`, as mining does.
#[expect(clippy::float_arithmetic, reason = "a random wait is not money")]
fn mining_time(random: &mut TestRng, blocks: u64, pace: u64) -> u64 {
    (0..blocks).map(|_| -(1.0 - random.random::<f64>()).ln() * pace as f64).sum::<f64>() as u64
}

#[test]
fn a_steady_pace_gives_the_change_the_time_and_the_hashprice() {
    let retarget = chain(1_600, 1_600 * 500).next_retarget().unwrap();
    assert_eq!((retarget.blocks_left, retarget.at.seconds_since(NOW)), (416, 416 * 500));
    let estimate = retarget.estimate.unwrap();
    assert_eq!((estimate.change, estimate.error), (Ratio::percent(20), Ratio::percent(3)));
    assert_eq!(retarget.hashprice_after(price("48")), Ok(Some(price("40"))));
}

#[test]
fn the_error_covers_seeded_epochs_as_often_as_a_standard_error_should() {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    for (pace, blocks) in [(540, 200), (600, 1_000), (660, 1_800)] {
        let true_change = Ratio::between(600 - pace as i64, pace).unwrap();
        let mut within = [0; 2];
        for _ in 0..200 {
            let chain = chain(blocks, mining_time(&mut random, blocks, pace));
            let estimate = chain.next_retarget().unwrap().estimate.unwrap();
            let miss = estimate.change.checked_sub(true_change).unwrap().abs().get();
            within[0] += i32::from(miss <= estimate.error.get());
            within[1] += i32::from(miss <= 2 * estimate.error.get());
        }
        // Of 200, about 137 lie within one standard error and 191 within two.
        assert!((117..=157).contains(&within[0]) && within[1] >= 180, "{pace} s: {within:?}");
    }
}

#[test]
fn an_epoch_with_no_pace_has_no_estimate_and_a_wild_one_is_capped() {
    for chain in [chain(0, 0), chain(3, 0), Bitcoin { epoch_started_at: None, ..chain(900, 1) }] {
        let retarget = chain.next_retarget().unwrap();
        assert_eq!((retarget.estimate, retarget.at.seconds_since(NOW)), (None, retarget.blocks_left * 600));
    }
    let change = |seconds| chain(2, seconds).next_retarget().unwrap().estimate.unwrap().change;
    assert_eq!([change(1), change(100_000)], [Ratio::percent(300), Ratio::percent(-75)]);
}

#[test]
fn a_retarget_is_large_when_it_is_near_and_half_the_maintenance_shock() {
    let shocks = empty_exchange().shocks;
    let step = |blocks, pace| chain(blocks, blocks * pace).next_retarget().unwrap().large_step(shocks).unwrap();
    assert_eq!(step(1_600, 750), Some(Ratio::percent(25)));
    assert_eq!(step(1_600, 560).unwrap().short_percent_text(), "-6.66");
    assert_eq!([step(1_600, 580), step(1_500, 750)], [None, None]);
}

#[test]
fn the_halving_takes_half_the_subsidy_and_none_of_the_fees() {
    let chain = Bitcoin { height: 1_049_856, average_fees: 78_125_000, ..chain(0, 0) };
    let halving = chain.next_halving().unwrap();
    assert_eq!((halving.height, halving.blocks_left, halving.at.seconds_since(NOW)), (1_050_000, 144, DAY));
    assert_eq!((chain.fee_share(), halving.hashprice_after(price("40"))), (Ok(Ratio::percent(20)), Ok(price("24"))));
}

#[test]
fn with_no_chain_the_price_falls_every_fortnight_from_now() {
    let forecast = Forecast::new(NOW, price("44"), None, Ratio::percent(10)).unwrap();
    assert_eq!(forecast.average(Period { start: NOW, days: 28 }), Ok(price("42")));
}

#[test]
fn growth_starts_at_the_real_retarget_and_the_halving_follows() {
    // 432 blocks at 400 seconds are two days, and difficulty rises by half.
    let near = chain(1_584, 1_584 * 400);
    let on_day = |chain: &Bitcoin, day| {
        let forecast = Forecast::new(NOW, price("66"), Some(chain), Ratio::percent(10)).unwrap();
        let at_midday = forecast.hashprice_at(Timestamp::new(NOW.get() + day * DAY + DAY / 2)).unwrap();
        assert_eq!(forecast.daily(Period { start: NOW, days: day as u16 + 1 }).unwrap().last(), Some(&at_midday));
        at_midday
    };
    assert_eq!([1, 2, 15, 16].map(|day| on_day(&near, day)), ["66", "44", "44", "40"].map(price));

    // A young epoch's pace is noise, so the stated growth stands in for it.
    assert_eq!(on_day(&chain(100, 100 * 400), 14), price("60"));

    let before_halving = Bitcoin { height: 1_049_856, epoch_started_at: None, average_fees: 0, ..near };
    assert_eq!([0, 1].map(|day| on_day(&before_halving, day)), ["66", "33"].map(price));
}
