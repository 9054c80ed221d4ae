//! The size of the short in bitcoin, for a fleet that mines 0.0005 BTC per PH/s-day today.

use hashpower_core::hedge::{Bitcoin, BitcoinLeg, CoinForecast, Coins, Efficiency, Tranche};
use proptest::prelude::*;

use super::*;

const NO_GROWTH: Option<Ratio> = Some(Ratio::ZERO);
/// Halfway between two retargets, and years from a halving.
const MID_EPOCH: u64 = 420 * 2_016 + 1_008;

fn forecast(height: u64, average_fees: u64, growth: Option<Ratio>) -> CoinForecast {
    let bitcoin = Bitcoin { height, block_time: NOW, epoch_started_at: None, average_fees };
    CoinForecast::new(NOW, price("40"), usd("80000"), &bitcoin, growth).unwrap()
}

fn leg(request: &Request, sold: &[Tranche], forecast: &CoinForecast) -> BitcoinLeg {
    BitcoinLeg::new(&request.fleet, request.period, Ratio::WHOLE, sold, forecast).unwrap()
}

fn coins(text: &str) -> Coins {
    Coins::new(decimal::parse(text, 8).unwrap())
}

fn in_days(days: u64) -> Timestamp {
    Timestamp::new(NOW.get() + days * DAY)
}

fn sold(contracts: i128, days: u64) -> Tranche {
    Tranche { market: month(0), contracts, ends: in_days(days), share: Ratio::WHOLE }
}

#[test]
fn half_a_year_is_expected_to_mine_92_percent_of_its_first_days_rate() {
    let fleet = request("40 PH", 180);
    assert_eq!(leg(&fleet, &[], &forecast(MID_EPOCH, 0, NO_GROWTH)).size(), Ok(coins("3.6")));
    let usual = leg(&fleet, &[], &forecast(MID_EPOCH, 0, None)).size().unwrap();
    assert_eq!((usual.get() * 1_000 / coins("3.6").get() + 5) / 10, 92);
}

#[test]
fn each_day_is_bought_back_as_it_ends_and_the_months_add_up() {
    let leg = leg(&request("10 PH", 40), &[], &forecast(MID_EPOCH, 0, NO_GROWTH));
    let at = |seconds| leg.size_at(Timestamp::new(NOW.get() + seconds)).unwrap();
    assert_eq!([at(0), at(DAY - 1), at(DAY), at(40 * DAY)], ["0.2", "0.2", "0.195", "0"].map(coins));
    let months: Vec<_> = leg.buy_backs().unwrap().iter().map(|(month, coins)| format!("{month} {coins}")).collect();
    assert_eq!(months, ["2024-10 0.14", "2024-11 0.06"]);
    assert_eq!(leg.mean_seconds_held(), Ok(41 * DAY / 2));
}

#[test]
fn a_contract_takes_off_what_is_mined_on_its_own_side_of_the_halving() {
    let halving_in_30_days = forecast(1_050_000 - 30 * 144, 0, NO_GROWTH);
    let size = |sold: &[Tranche]| leg(&request("10 PH", 60), sold, &halving_in_30_days).size().unwrap();
    assert_eq!(size(&[]), coins("0.225"));
    assert_eq!([size(&[sold(100, 15)]), size(&[sold(100, 45)])], ["0.175", "0.2"].map(coins));
    // A stack spills onto the days that it stands for.
    assert_eq!([size(&[sold(500, 15)]), size(&[sold(601, 15)])], ["0.025", "0"].map(coins));
}

#[test]
fn a_spike_in_fees_is_not_sold_forward() {
    // Fees equal to the subsidy are half of today's hashprice, and only a tenth of the other half is counted on.
    let spike = forecast(MID_EPOCH, 312_500_000, NO_GROWTH);
    assert_eq!(leg(&request("10 PH", 20), &[], &spike).size(), Ok(coins("0.0525")));
}

#[test]
fn an_estimated_rise_in_difficulty_is_allowed_for_and_an_estimated_fall_is_not() {
    let size = |pace: u64| {
        let epoch_started_at = Some(Timestamp::new(NOW.get() - 2_015 * pace));
        let bitcoin = Bitcoin { height: 420 * 2_016 + 2_015, block_time: NOW, epoch_started_at, average_fees: 0 };
        let forecast = CoinForecast::new(NOW, price("40"), usd("80000"), &bitcoin, NO_GROWTH).unwrap();
        leg(&request("10 PH", 10), &[], &forecast).size().unwrap()
    };
    assert_eq!([size(480), size(660)], ["0.04", "0.05"].map(coins));
}

#[test]
fn machines_that_are_off_or_will_be_switched_off_are_left_out() {
    let fleet = |cents: &str| {
        let site = Site {
            efficiency: Some(Efficiency::new(25_000_000)),
            power_price: Some(usd(cents)),
            ..Site::new("10 PH".parse().unwrap())
        };
        Request::new(site.into(), Period { start: NOW, days: 60 })
    };
    let halving_in_30_days = forecast(1_050_000 - 30 * 144, 0, NO_GROWTH);
    // Power costs $30 and $42 a day.
    assert_eq!(leg(&fleet("0.05"), &[], &halving_in_30_days).size(), Ok(coins("0.15")));
    assert_eq!(leg(&fleet("0.07"), &[], &halving_in_30_days).size(), Ok(Coins::ZERO));
}

#[test]
fn the_rise_is_historys_for_the_time_that_the_coins_stay_sold() {
    let mut last_of_30_days = request("10 PH", 1);
    last_of_30_days.period.start = in_days(29);
    let rise = |request| leg(&request, &[], &forecast(MID_EPOCH, 0, None)).rise_to_survive().unwrap();
    assert_eq!(rise(last_of_30_days).percent_text(), "44.6");
    assert!((Ratio::percent(110)..Ratio::percent(130)).contains(&rise(request("40 PH", 180))));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(48) })]

    #[test]
    fn the_leg_and_hashpower_together_never_pass_the_target(
        days in 1..200_u16,
        percent in 1..=100_i32,
        height in 1_020_000..1_060_000_u64,
        shorts in proptest::collection::vec((1..400_i128, 0..200_u64), 0..5),
    ) {
        let fleet = request("10 PH", days);
        let shorts: Vec<_> = shorts.into_iter().map(|(contracts, days)| sold(contracts, days)).collect();
        let forecast = forecast(height, 2_500_000, None);
        let leg = BitcoinLeg::new(&fleet.fleet, fleet.period, Ratio::percent(percent), &shorts, &forecast).unwrap();
        let on_hashpower: i128 = shorts.iter().map(|short| short.contracts * 1_000_000).sum();
        let target = 100_000 * i128::from(days) * i128::from(percent);
        prop_assert_eq!(leg.production.get(), (target - on_hashpower).max(0));
        prop_assert!(leg.size().unwrap() <= leg.expected);
        prop_assert_eq!(leg.buy_backs().unwrap().iter().map(|(_, coins)| coins.get()).sum::<i128>(), leg.size().unwrap().get());
    }
}
