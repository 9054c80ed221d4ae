//! Daily hashprice from a CSV file, as Hashrate Index, Coin Metrics or a spreadsheet saves it.
//!
//! What could mean two things is refused with the option that settles it, never guessed.

mod columns;
mod dates;
mod numbers;
mod table;

use std::path::{Path, PathBuf};

use chrono::{DateTime, NaiveDate, NaiveTime};
use hashpower_core::{DAY, Overflow, Price, Timestamp, Usdc, Wide};

use self::columns::{Columns, Entry};
use self::table::Table;
use crate::Error;

/// Hourly rows for twenty years are a third of this.
const LARGEST_FILE_BYTES: u64 = 64 << 20;
/// Hashprice has never so much as doubled in a day, so a step of this factor is a slip of unit or separator.
const WILDEST_STEP: u64 = 20;
/// The most days in a row that `--fill-gaps` makes up.
const LONGEST_GAP_DAYS: u64 = 7;

/// How to read a file that does not say so itself.
#[derive(Debug, Clone, Default, PartialEq, Eq, clap::Args)]
pub struct Reading {
    /// The file's column of hashprice in dollars, if its name does not show it
    #[arg(long, value_name = "NAME")]
    pub column: Option<String>,
    /// Whether the file's hashprice is per PH/s or per TH/s, if neither its name nor its size shows it
    #[arg(long, value_name = "UNIT", ignore_case = true)]
    pub per: Option<Per>,
    /// How to read the file's dates, if all of them could be either, as 01/02/2024 could
    #[arg(long, value_name = "ORDER")]
    pub date_order: Option<DateOrder>,
    /// Give up to 7 missing days in a row the prices of the day before
    #[arg(long)]
    pub fill_gaps: bool,
}

/// The hashrate that a file's hashprice is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Per {
    Ph,
    Th,
}

/// Which of a date's first two numbers is the day.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// One day's prices.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Day {
    /// Midnight in UTC.
    pub start: Timestamp,
    /// Per PH/s-day, and not rounded to the tick.
    pub hashprice: Price,
    /// Of one bitcoin, if the file gives it.
    pub bitcoin: Option<Usdc>,
}

/// At least one day, oldest first, with none missing.
#[derive(Debug, Clone)]
pub struct History {
    path: PathBuf,
    days: Vec<Day>,
    source: String,
}

/// What is wrong with a file, and how to put it right.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Problem(String);

impl Problem {
    fn on_line(line: u64, problem: impl std::fmt::Display) -> Self {
        Self(format!("line {line}: {problem}"))
    }
}

impl From<Overflow> for Problem {
    fn from(_: Overflow) -> Self {
        Self("it holds a price too large to compute with".to_owned())
    }
}

impl History {
    /// Reads a whole file. Rows may run either way in time, and several within a day are averaged.
    pub fn read(path: &Path, reading: &Reading) -> Result<Self, Error> {
        let size = std::fs::metadata(path).map_err(|cause| Error::file(path, cause))?.len();
        if size > LARGEST_FILE_BYTES {
            return Err(Error::file(
                path,
                "it is over 64 MB. Keep only the date and price columns, a row for each day",
            ));
        }
        let bytes = std::fs::read(path).map_err(|cause| Error::file(path, cause))?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let (days, source) = parse(&text, reading).map_err(|problem| Error::file(path, problem))?;
        Ok(Self { path: path.into(), days, source })
    }

    /// Every day. Those of Bitcoin's early years can be above the exchange's highest price.
    pub fn days(&self) -> &[Day] {
        &self.days
    }

    /// Which column was read and in which unit, such as `"usd_hashprice", per TH/s`.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The days from `first` on, or all of them. Each has a price that the exchange can take.
    pub fn starting(&self, first: Option<Timestamp>) -> Result<&[Day], Error> {
        let refuse = |problem: String| Err(Error::file(&self.path, problem));
        let skipped = first.map_or(Some(0), |first| self.days.iter().position(|day| day.start == first));
        let Some(days) = skipped.and_then(|skipped| self.days.get(skipped..)) else {
            let [from, to] =
                [self.days.first(), self.days.last()].map(|day| day.map(|day| day.start.date()).unwrap_or_default());
            return refuse(format!("it runs from {from} to {to}. Give --from a date between them"));
        };
        match days.iter().rfind(|day| !(Price::TICK..=Price::MAX).contains(&day.hashprice)) {
            None => Ok(days),
            Some(day) => refuse(format!(
                "hashprice on {} is {} per PH/s-day, outside the exchange's $0.01 to $10,000. Give --from a later \
                 date, or --per the right unit",
                day.start.date(),
                day.hashprice.dollars()
            )),
        }
    }
}

/// Reads `2027-03-31` as its midnight in UTC, for a command line.
pub fn parse_date(text: &str) -> Result<Timestamp, String> {
    let day = NaiveDate::parse_from_str(text.trim(), "%Y-%m-%d").ok();
    day.and_then(midnight).ok_or_else(|| "write a date as YYYY-MM-DD, such as 2024-04-20".to_owned())
}

pub(crate) fn calendar_day(time: Timestamp) -> NaiveDate {
    let moment = i64::try_from(time.get()).ok().and_then(|seconds| DateTime::from_timestamp(seconds, 0));
    moment.map_or(NaiveDate::MAX, |moment| moment.date_naive())
}

fn midnight(day: NaiveDate) -> Option<Timestamp> {
    day.and_time(NaiveTime::MIN).and_utc().timestamp().try_into().ok().map(Timestamp::new)
}

fn parse(text: &str, reading: &Reading) -> Result<(Vec<Day>, String), Problem> {
    let table = Table::find(text)?;
    let (mut rows, source) = Columns::choose(&table, reading)?.read(&table, reading)?;
    if rows.first().zip(rows.last()).is_some_and(|(first, last)| first.day.start > last.day.start) {
        rows.reverse();
    }
    check_order(&rows)?;
    let mut days: Vec<Day> = Vec::new();
    for same_day in rows.chunk_by(|one, next| one.day.start == next.day.start) {
        let Some(first) = same_day.first() else { continue };
        let day = average(first.day.start, same_day)?;
        if let Some(&before) = days.last() {
            check_step(&before, &day, first.line)?;
            days.extend(days_between(&before, &day, first.line, reading)?);
        }
        days.push(day);
    }
    Ok((days, source))
}

fn check_order(rows: &[Entry]) -> Result<(), Problem> {
    for (earlier, later) in rows.iter().zip(rows.iter().skip(1)) {
        let day = later.day.start.date();
        if later.day.start < earlier.day.start {
            let other = earlier.day.start.date();
            let problem = format!("{day} is out of order with {other} on line {}. Sort the rows by date", earlier.line);
            return Err(Problem::on_line(later.line, problem));
        }
        if later.written_time == earlier.written_time && later.day != earlier.day {
            let problem = format!("{day} is also on line {}, with another price. Delete one of them", earlier.line);
            return Err(Problem::on_line(later.line, problem));
        }
    }
    Ok(())
}

fn average(start: Timestamp, rows: &[Entry]) -> Result<Day, Overflow> {
    let count = rows.len() as u64;
    let hashprice = (rows.iter().map(|row| Wide::of(row.day.hashprice)).sum::<Wide>() / count).get()?;
    let bitcoin: Option<Wide> = rows.iter().map(|row| row.day.bitcoin.map(Wide::of)).sum();
    Ok(Day { start, hashprice, bitcoin: bitcoin.map(|sum| (sum / count).get()).transpose()? })
}

fn check_step(before: &Day, day: &Day, line: u64) -> Result<(), Problem> {
    let lower = before.hashprice.min(day.hashprice).get();
    if before.hashprice.max(day.hashprice).get() / WILDEST_STEP < lower {
        return Ok(());
    }
    let [from, to] = [before, day].map(|day| day.hashprice.dollars());
    Err(Problem::on_line(line, format!("hashprice goes from {from} to {to} in a day. Check its unit and separators")))
}

/// The days that are missing between two rows, if they may be made up.
fn days_between(before: &Day, day: &Day, line: u64, reading: &Reading) -> Result<Vec<Day>, Problem> {
    let missing = (day.start.seconds_since(before.start) / DAY).saturating_sub(1);
    let copy = |later: u64| Day { start: Timestamp::new(before.start.get() + later * DAY), ..*before };
    let can_fill = missing <= LONGEST_GAP_DAYS;
    if missing == 0 || (reading.fill_gaps && can_fill) {
        return Ok((1..=missing).map(copy).collect());
    }
    let gap = match missing {
        1 => format!("{} is missing", copy(1).start.date()),
        _ => format!("{} to {} are missing", copy(1).start.date(), copy(missing).start.date()),
    };
    let option = if can_fill { ", or repeat the day before with --fill-gaps" } else { "" };
    Err(Problem::on_line(line, format!("{gap}. Give a hashprice for every day{option}")))
}
