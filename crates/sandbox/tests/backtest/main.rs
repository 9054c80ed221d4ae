//! Reading daily files, and backtests on histories that are made up here.

#![cfg(test)]

mod bitcoin_leg;
mod files;
mod hedges;

use std::path::Path;

use clap::Parser;
use hashpower_core::{DAY, Price, Timestamp, Usdc};
use hashpower_sandbox::backtest::Arguments;
use hashpower_sandbox::daily::{Day, History, parse_date};
use tempfile::NamedTempFile;

#[derive(Parser)]
struct Command {
    #[command(flatten)]
    arguments: Arguments,
}

fn arguments(file: &Path, options: &[&str]) -> Arguments {
    Command::try_parse_from([&["backtest", file.to_str().unwrap()], options].concat()).unwrap().arguments
}

fn saved(contents: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(file.path(), contents).unwrap();
    file
}

fn cents(cents: u64) -> Price {
    Price::new(cents * 10_000)
}

fn dollars(dollars: i128) -> Usdc {
    Usdc::new(dollars * 1_000_000)
}

/// Midnight, this many days into 2021.
fn day(number: u64) -> Timestamp {
    Timestamp::new(parse_date("2021-01-01").unwrap().get() + number * DAY)
}
