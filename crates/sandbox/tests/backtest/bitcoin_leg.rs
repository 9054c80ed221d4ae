//! Backtests of a hedge whose remainder is sold in bitcoin.

use hashpower_sandbox::backtest::{Outcome, outcomes, run};

use super::*;

const ALL_IN_BITCOIN: [&str; 8] =
    ["--hashrate", "10 PH", "--days", "30", "--remainder", "bitcoin", "--difficulty-growth", "0%"];

/// Each day's bitcoin price in dollars, and what a PH/s mines that day in millionths of a coin.
fn history(first_day: u64, days: impl IntoIterator<Item = (i128, u64)>) -> Vec<Day> {
    let row = |(number, (price, mined)): (u64, (i128, u64))| Day {
        start: day(number),
        hashprice: Price::new(price as u64 * mined),
        bitcoin: Some(dollars(price)),
    };
    (first_day..).zip(days).map(row).collect()
}

fn from_the_first_day(days: &[Day], options: &[&str]) -> Outcome {
    outcomes(&arguments(Path::new("history.csv"), &[&ALL_IN_BITCOIN, options].concat()), days).unwrap()[0]
}

fn halves_overnight() -> Vec<Day> {
    history(0, [(80_000, 500)].into_iter().chain([(40_000, 500); 30]))
}

#[test]
fn a_fall_in_bitcoin_is_made_up_less_the_fees_and_with_the_funding() {
    let outcome = from_the_first_day(&halves_overnight(), &["--depth", "0", "--funding", "36.5%"]);
    let leg = outcome.bitcoin.unwrap();
    assert_eq!((outcome.contracts, leg.sold.to_string().as_str()), (0, "0.15"));
    // 0.045% of $12,000 and of $6,000, and 0.1% a day on 2.325 coin-days at $40,000.
    assert_eq!([leg.fees, leg.funding], [Usdc::new(8_100_000), dollars(93)]);
    assert_eq!([outcome.open_profit, outcome.hedged_profit], [dollars(6_000), Usdc::new(12_084_900_000)]);
}

#[test]
fn hashpower_takes_its_depth_and_bitcoin_only_the_rest() {
    let outcome = from_the_first_day(&halves_overnight(), &[]);
    assert_eq!((outcome.contracts, outcome.bitcoin.unwrap().sold.to_string().as_str()), (35, "0.1325"));
    assert!((dollars(11_980)..dollars(12_000)).contains(&outcome.hedged_profit), "{outcome:?}");
}

#[test]
fn difficulty_stays_open_and_the_leg_shrinks_at_the_next_retarget() {
    // Output halves at once, and bitcoin doubles on the 21st day, by when a retarget has passed.
    let days = history(0, [(80_000, 500)].into_iter().chain([(80_000, 250); 20]).chain([(160_000, 250); 10]));
    let outcome = from_the_first_day(&days, &["--depth", "0"]);
    assert_eq!([outcome.profit_at_start, outcome.open_profit], [12_000, 8_000].map(dollars));
    assert!((dollars(5_980)..dollars(6_000)).contains(&outcome.topped_up_profit), "{outcome:?}");
}

#[test]
fn a_rally_liquidates_the_leg_unless_it_is_topped_up() {
    let days = history(0, (0..31).map(|day| (if day == 3 { 160_000 } else { 80_000 }, 500)));
    let outcome = from_the_first_day(&days, &["--depth", "0"]);
    assert_eq!(outcome.liquidated_on, Some(day(3)));
    // 0.14 BTC lose $80,000 each, and margin is 1.25%.
    assert!((dollars(11_480)..dollars(11_490)).contains(&outcome.collateral_needed), "{outcome:?}");
    assert!(outcome.hedged_profit < dollars(1_200) && outcome.topped_up_profit > dollars(11_980), "{outcome:?}");
}

#[test]
fn only_half_the_coins_are_sold_for_the_days_after_a_halving() {
    // Mining starts on 10 April 2024, ten days before it.
    let days = history(1_194, [(80_000, 500); 11].into_iter().chain([(80_000, 250); 20]));
    assert_eq!(from_the_first_day(&days, &["--depth", "0"]).bitcoin.unwrap().sold.to_string(), "0.1");
}

#[test]
fn the_report_states_the_fees_and_the_funding_and_needs_a_bitcoin_price() {
    let rows = |last_column: &str| -> String {
        (0..40).map(|number| format!("{},{}{last_column}\n", day(number).date(), 40 + number)).collect()
    };
    let options = [&ALL_IN_BITCOIN[..], &["--funding", "-5%"]].concat();
    let file = saved("date,hashprice,btc_price\n".to_owned() + &rows(",80000"));
    let report = run(&arguments(file.path(), &options)).unwrap();
    for words in ["costs 0.045%", "pays funding of 5% a year", "take 70 contracts", "The bitcoin leg"] {
        assert!(report.contains(words), "{words}\n{report}");
    }
    let file = saved("date,hashprice\n".to_owned() + &rows(""));
    assert!(run(&arguments(file.path(), &options)).unwrap_err().to_string().contains("no bitcoin price"));
}
