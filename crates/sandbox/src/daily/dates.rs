//! A column of dates, in whichever one way all of them can be read.

use chrono::{DateTime, Datelike, Days, FixedOffset, NaiveDate};
use hashpower_core::Timestamp;

use super::table::Row;
use super::{DateOrder, Problem, calendar_day, midnight};

/// Formats that can be read only one way. Two-digit years come first, since `%Y` would take `24` as the year 24.
const PLAIN: [&str; 11] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d-%B-%y",
    "%d-%B-%Y",
    "%d %B %y",
    "%d %B %Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%A, %B %d, %Y",
    "%A, %d %B %Y",
];
const DAY_FIRST: [&str; 6] = ["%d/%m/%y", "%d/%m/%Y", "%d.%m.%y", "%d.%m.%Y", "%d-%m-%y", "%d-%m-%Y"];
const MONTH_FIRST: [&str; 4] = ["%m/%d/%y", "%m/%d/%Y", "%m-%d-%y", "%m-%d-%Y"];
const YEARS: std::ops::RangeInclusive<i32> = 2009..=2200;

/// The midnight of each row's date.
pub(super) fn read(rows: &[&Row], column: usize, order: Option<DateOrder>) -> Result<Vec<Timestamp>, Problem> {
    let read_as = |order| -> Result<Vec<Timestamp>, &Row> {
        rows.iter().map(|row| parse(row.cell(column), order).ok_or(*row)).collect()
    };
    let unreadable = |row: &Row| {
        Problem::on_line(row.line, format!("{:?} is not a date like the others. Write YYYY-MM-DD", row.cell(column)))
    };
    if let Some(order) = order {
        return read_as(order).map_err(unreadable);
    }
    match [DateOrder::DayFirst, DateOrder::MonthFirst].map(read_as) {
        [Ok(day_first), Ok(month_first)] => {
            let mut readings = rows.iter().zip(day_first.iter().zip(&month_first));
            let Some((row, _)) = readings.find(|(_, (one, other))| one != other) else { return Ok(day_first) };
            let problem = format!("{:?} is ambiguous. Give --date-order day-first or month-first", row.cell(column));
            Err(Problem::on_line(row.line, problem))
        }
        [Ok(dates), Err(_)] | [Err(_), Ok(dates)] => Ok(dates),
        [Err(one), Err(other)] => Err(unreadable(if one.line > other.line { one } else { other })),
    }
}

pub(super) fn is_date(cell: &str) -> bool {
    parse(cell, DateOrder::DayFirst).or_else(|| parse(cell, DateOrder::MonthFirst)).is_some()
}

/// The day in UTC if the cell gives its offset, and otherwise the day as it is written.
fn parse(cell: &str, order: DateOrder) -> Option<Timestamp> {
    let ordered: &[&str] = if order == DateOrder::DayFirst { &DAY_FIRST } else { &MONTH_FIRST };
    let in_format = |format: &&str| {
        let (day, rest) = NaiveDate::parse_and_remainder(cell, format).ok()?;
        (rest.is_empty() || rest.starts_with([' ', 'T', ','])).then_some(day)
    };
    let written = PLAIN.iter().chain(ordered).filter_map(in_format);
    let in_utc = cell.parse::<DateTime<FixedOffset>>().ok().map(|moment| moment.naive_utc().date());
    in_utc
        .into_iter()
        .chain(written)
        .chain(numbered_day(cell))
        .find(|day| YEARS.contains(&day.year()))
        .and_then(midnight)
}

/// A spreadsheet's count of days, `20240420`, or Unix seconds or milliseconds. Their lengths tell them apart.
fn numbered_day(cell: &str) -> Option<NaiveDate> {
    let (digits, fraction) = cell.split_once('.').unwrap_or((cell, ""));
    let number: u64 = digits.parse().ok().filter(|_| fraction.bytes().all(|byte| byte.is_ascii_digit()))?;
    match digits.len() {
        5 => NaiveDate::from_ymd_opt(1899, 12, 30)?.checked_add_days(Days::new(number)),
        8 => NaiveDate::parse_from_str(digits, "%Y%m%d").ok(),
        10 => Some(calendar_day(Timestamp::new(number))),
        13 => Some(calendar_day(Timestamp::new(number / 1_000))),
        _ => None,
    }
}
