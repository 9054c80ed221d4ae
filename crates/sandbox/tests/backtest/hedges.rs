//! Backtests whose answers are known.

use alloy_primitives::Address;
use hashpower_core::hedge::Ratio;
use hashpower_core::{Action, Contracts, Exchange, Expiry, Market, Quantity, Schedule, Shocks, WAD, decimal};
use hashpower_sandbox::backtest::{Outcome, outcomes, run};

use super::*;

fn history(prices: impl IntoIterator<Item = u64>) -> Vec<Day> {
    (0..)
        .zip(prices)
        .map(|(number, price)| Day { start: day(number), hashprice: cents(price), bitcoin: None })
        .collect()
}

/// Hashprice from $50, moving by up to 8% a day.
fn random_walk(seed: u64, days: usize) -> Vec<Day> {
    let mut random = fastrand::Rng::with_seed(seed);
    history(std::iter::successors(Some(5_000), |price| Some(price * random.u64(925..=1_083) / 1_000)).take(days))
}

fn backtest(days: &[Day], options: &[&str]) -> Vec<Outcome> {
    outcomes(&arguments(Path::new("history.csv"), options), days).unwrap()
}

fn as_file(days: &[Day]) -> NamedTempFile {
    // Bitcoin moves exactly as hashprice does.
    let row = |day: &Day| {
        format!("{},{},{}\n", day.start.date(), decimal::format(day.hashprice, 6), decimal::format(day.hashprice, 3))
    };
    saved("date,hashprice,btc_price\n".to_owned() + &days.iter().map(row).collect::<String>())
}

#[test]
fn a_fall_is_made_up_by_the_hedge_and_the_machines_stop() {
    let days = history([4_000].into_iter().chain([2_000; 30]));
    let fleet =
        ["--hashrate", "1 PH", "--days", "30", "--efficiency", "25", "--power-price", "5 cents", "--daily-costs", "2"];
    let [outcome] = backtest(&days, &fleet)[..] else { panic!() };
    // Power costs $30 a day, so at $20 only the other costs are paid. The 30 contracts gain $20 each.
    assert_eq!([outcome.profit_at_start, outcome.open_profit, outcome.hedged_profit], [240, -60, 540].map(dollars));
    assert_eq!((outcome.collateral_needed, outcome.liquidated_on), (dollars(60), None));
    assert_eq!(backtest(&days, &[&fleet[..], &["--must-run"]].concat())[0].open_profit, dollars(-360));
    // The future, 21 days away, sells 7% lower.
    let discounted = backtest(&days, &[&fleet[..], &["--discount", "10%"]].concat())[0];
    assert_eq!(discounted.hedged_profit, dollars(540 - 84));
}

#[test]
fn a_spike_liquidates_a_hedge_that_would_have_come_back() {
    let days = history((0..31).map(|day| if day == 5 { 7_000 } else { 4_000 }));
    let [outcome] = backtest(&days, &["--hashrate", "1 PH", "--days", "30", "--rise", "50"])[..] else { panic!() };
    assert_eq!([outcome.deposit, outcome.collateral_needed], [30 * 26, 30 * 37].map(dollars));
    assert_eq!(outcome.liquidated_on, Some(day(5)));
    assert_eq!(
        [outcome.open_profit, outcome.hedged_profit, outcome.topped_up_profit],
        [1_230, 330, 1_230].map(dollars)
    );
}

/// Holds 36, 30 and 24 contracts to days 21, 51 and 81 on the core's own exchange, and gives the first unhealthy day.
fn liquidated_by_the_engine(days: &[Day], deposit: Usdc) -> Option<Timestamp> {
    let wallet = Address::repeat_byte(1);
    let expiries = [21, 51, 81].map(|later| Expiry::new(days[later].start.get()));
    let mut exchange = Exchange::new(Contracts::TESTNET, days[0].start).at_index(days[0].hashprice).unwrap();
    exchange.schedule = Schedule::Listed(expiries.into());
    exchange.shocks = Shocks { initial: WAD * 15 / 100, maintenance: WAD / 10 };
    exchange.credit(wallet, deposit).unwrap();
    for (expiry, contracts) in expiries.into_iter().zip([-36, -30, -24]) {
        exchange.assume_fill(wallet, Market::Futures(expiry), days[0].hashprice, Quantity::new(contracts)).unwrap();
    }
    for day in &days[1..=81] {
        exchange.now = day.start;
        exchange = exchange.at_index(day.hashprice).unwrap();
        if !exchange.is_healthy(wallet).unwrap() {
            return Some(day.start);
        }
        if let Some(expiry) = expiries.iter().find(|expiry| expiry.get() == day.start.get()) {
            exchange.apply(wallet, &Action::Settle { positions: vec![(wallet, *expiry)] }).unwrap();
        }
    }
    None
}

#[test]
fn liquidations_fall_on_the_days_that_the_margin_engine_gives() {
    let days = random_walk(3, 240);
    let outcomes = backtest(&days, &["--hashrate", "1 PH", "--rise", "20"]);
    for (start, outcome) in outcomes.iter().enumerate() {
        assert_eq!(outcome.liquidated_on, liquidated_by_the_engine(&days[start..], outcome.deposit), "{outcome:?}");
    }
    let liquidated = outcomes.iter().filter(|outcome| outcome.liquidated_on.is_some()).count();
    assert!(outcomes.len() == 150 && (15..135).contains(&liquidated), "{liquidated}");
    assert!(outcomes.iter().all(|outcome| outcome.estimate > Ratio::percent(30)));
}

#[test]
fn the_report_gives_the_tables_of_a_history_with_one_step() {
    // A rise of 100% on 1 March 2022, in 500 days.
    let file = as_file(&history((0..500).map(|day| if day < 424 { 4_000 } else { 8_000 })));
    let report = run(&arguments(file.path(), &["--days", "30"])).unwrap();
    let lines: Vec<String> = report.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let expected = [
        "A hedge of 10 PH/s for 30 days, from each of 470 start days.",
        "Hashprice is \"hashprice\", per PH/s, from 2021-01-01 to 2022-05-15.",
        // The 21 start days before the step are liquidated.
        "2021 365 0 0.0%",
        "2022 105 21 20.0%",
        "Days 1 3 7 14 30 60 90 120 180 270 365",
        // 30 of 470 windows of 30 days hold the step, and 14 of 486 windows of 14 days.
        "Percentile 95 0.0 0.0 0.0 0.0 100.0 100.0 100.0 100.0 100.0 100.0 100.0",
        "21: 100% 4.4% 5.3% 4.4% 5.0% 66.1%",
    ];
    for line in expected {
        assert!(lines.iter().any(|found| found == line), "{line}\n{report}");
    }
    assert!(lines.iter().any(|line| line.starts_with("30 1 100.0%")), "bitcoin is a perfect stand-in here\n{report}");
    assert!(report.contains("Every future sells at the start day's hashprice"));
}

#[test]
fn the_csv_and_the_chart_hold_every_start_day() {
    let file = as_file(&random_walk(1, 70));
    let folder = tempfile::tempdir().unwrap();
    let [csv, chart] = ["out.csv", "out.svg"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    run(&arguments(file.path(), &["--days", "30", "--to", "2021-03-01", "--csv", &csv, "--chart", &chart])).unwrap();
    let csv = std::fs::read_to_string(csv).unwrap();
    assert!(
        csv.lines().count() == 1 + 30 && csv.lines().nth(1).unwrap().starts_with("2021-01-01,50,300,15000,"),
        "{csv}"
    );
    let chart = std::fs::read_to_string(chart).unwrap();
    let points: Vec<usize> =
        chart.lines().filter(|line| line.starts_with("<polyline")).map(|line| line.matches(',').count()).collect();
    assert_eq!(points, [30; 4]);
}

#[test]
fn a_history_that_is_too_short_or_would_be_overwritten_is_refused() {
    let file = as_file(&random_walk(1, 40));
    let refusal = |options: &[&str]| run(&arguments(file.path(), options)).unwrap_err().to_string();
    assert!(refusal(&[]).contains("40 days are too few"));
    assert!(refusal(&["--days", "30", "--csv", file.path().to_str().unwrap()]).contains("the history itself"));
}

#[test]
fn options_that_leave_nothing_to_test_are_refused_with_the_cause() {
    let file = as_file(&random_walk(1, 80));
    let refusal = |options: &[&str]| run(&arguments(file.path(), options)).unwrap_err().to_string();
    assert!(refusal(&["--from", "2021-02-01", "--to", "2021-01-10"]).contains("--to is before --from"));
    assert!(refusal(&["--days", "30", "--target", "costs"]).contains("--power-price"));
    assert!(refusal(&["--days", "30", "--hashrate", "1 TH/s"]).contains("under one contract"));
}
