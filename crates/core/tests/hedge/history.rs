use hashpower_core::hedge::{BasisRisk, DailyPrice};

use super::*;

/// $40 until `step`, and $44 from that day on.
fn history(days: impl Iterator<Item = u64>, step: u64) -> Vec<DailyPrice> {
    let day = |number| {
        let level = price(if number < step { "40" } else { "44" });
        DailyPrice { start: Timestamp::new(number * DAY), mean: level, close: level }
    };
    days.map(day).collect()
}

#[test]
fn a_late_step_puts_the_last_reading_far_from_the_average() {
    let risk = BasisRisk::measure(&history((0..30).rev(), 27)).unwrap().unwrap();
    assert_eq!((risk.window_days, risk.windows), (30, 1));
    // The average is 40.40.
    assert_eq!(risk.mid_window.worst.percent_text(), "0.99");
    assert_eq!(risk.window_end.worst.percent_text(), "8.9108");
}

#[test]
fn no_window_spans_a_gap_in_the_history() {
    let risk = BasisRisk::measure(&history((0..10).chain(11..21), 10)).unwrap().unwrap();
    assert_eq!((risk.window_days, risk.windows, risk.window_end.worst), (10, 2, Ratio::ZERO));
    assert_eq!(BasisRisk::measure(&history(0..6, 3)), Ok(None));
}
