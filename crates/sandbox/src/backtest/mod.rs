//! The core's hedge plan, run from every start day of a history.

mod arguments;
mod bitcoin_leg;
mod chart;
mod halvings;
mod outcome;
mod past;
mod report;
mod statistics;
mod table;

use std::path::Path;

use hashpower_core::Timestamp;

pub use self::arguments::{Arguments, Remainder};
pub use self::bitcoin_leg::LegOutcome;
pub use self::outcome::Outcome;
use crate::Error;
use crate::daily::{Day, History};

const NOTHING_SOLD: &str = "no start day has anything to sell: the machines are off, or the target is under one \
    contract, which is 1 PH/s for a day. Check --hashrate. A --target of costs needs --efficiency and --power-price, or \
    --daily-costs";

/// Runs the backtest, writes the files asked for, and returns the report.
pub fn run(arguments: &Arguments) -> Result<String, Error> {
    if arguments.from.zip(arguments.to).is_some_and(|(from, to)| to < from) {
        return Err(Error::refused("--to is before --from. Swap them"));
    }
    let history = History::read(&arguments.file, &arguments.reading)?;
    let days = until(history.starting(arguments.from)?, arguments.to);
    let outcomes = outcomes(arguments, days)?;
    if outcomes.iter().all(Outcome::sold_nothing) {
        return Err(Error::refused(NOTHING_SOLD));
    }
    if let Some(path) = &arguments.csv {
        write(path, &arguments.file, &report::csv(&outcomes).map_err(|cause| Error::file(path, cause))?)?;
    }
    if let Some(path) = &arguments.chart {
        write(path, &arguments.file, chart::svg(&outcomes, arguments.days)?.as_bytes())?;
    }
    let mut sections = report::sections(arguments, history.source(), days, &outcomes)?;
    sections.extend(past::sections(days)?);
    Ok(sections.join("\n\n"))
}

/// What the hedge came to from each day that has its whole period, and its last expiry, still ahead of it.
pub fn outcomes(arguments: &Arguments, days: &[Day]) -> Result<Vec<Outcome>, Error> {
    let unpriced = days.iter().find(|day| day.bitcoin.is_none_or(|price| price.get() <= 0));
    if let Some(day) = unpriced.filter(|_| arguments.remainder.is_some()) {
        let problem = format!(
            "it has no bitcoin price for {}, which --remainder needs. Add a btc_price column",
            day.start.date()
        );
        return Err(Error::file(&arguments.file, problem));
    }
    let outcomes = outcome::from_every_day(arguments, days)?;
    if outcomes.is_empty() {
        let problem = format!(
            "its {} days are too few: a start day needs the {} days of mining after it, and the last expiry. Give \
             fewer --days, or a longer history",
            days.len(),
            arguments.days
        );
        return Err(Error::file(&arguments.file, problem));
    }
    Ok(outcomes)
}

fn until(days: &[Day], last: Option<Timestamp>) -> &[Day] {
    days.split_at(days.partition_point(|day| last.is_none_or(|last| day.start <= last))).0
}

fn write(path: &Path, input: &Path, contents: &[u8]) -> Result<(), Error> {
    if path.canonicalize().is_ok_and(|path| input.canonicalize().is_ok_and(|input| path == input)) {
        return Err(Error::file(path, "this is the history itself. Name another file to write"));
    }
    std::fs::write(path, contents).map_err(|cause| Error::file(path, cause))
}
