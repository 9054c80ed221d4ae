//! The fleet, the hedge and the assumptions of a backtest.

use std::path::PathBuf;

use hashpower_core::hedge::{
    Efficiency, Hashrate, Period, Ratio, Request, Site, Target, parse_dollars, parse_power_price,
};
use hashpower_core::{Timestamp, Usdc};

use crate::daily::{Reading, parse_date};

/// About what the real market's maker bids for at once.
const THIN_DEPTH: u32 = 70;

/// Where the production that Hashpower cannot take is sold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Remainder {
    Bitcoin,
}

/// Run the hedge plan from every start day of a daily history
#[derive(Debug, Clone, PartialEq, Eq, clap::Args)]
pub struct Arguments {
    /// A CSV file with a date and a hashprice for each day
    pub file: PathBuf,
    /// The fleet, with its unit
    #[arg(long, default_value = "10 PH/s", value_parser = hashrate)]
    pub hashrate: Hashrate,
    /// Days of mining to hedge
    #[arg(long, default_value_t = 90, value_parser = clap::value_parser!(u16).range(1..=1_830))]
    pub days: u16,
    /// Such as "21 J/TH"
    #[arg(long, requires = "power_price", value_parser = efficiency)]
    pub efficiency: Option<Efficiency>,
    /// Such as "5.5 cents"
    #[arg(long, value_name = "PRICE", requires = "efficiency", value_parser = parse_power_price)]
    pub power_price: Option<Usdc>,
    /// The share of the time that the machines run
    #[arg(long, value_name = "PERCENT", default_value = "100%", value_parser = percent::<1, 100>)]
    pub uptime: Ratio,
    /// The pool's share
    #[arg(long, value_name = "PERCENT", default_value = "0%", value_parser = percent::<0, 50>)]
    pub pool_fee: Ratio,
    /// Costs besides power
    #[arg(long, value_name = "DOLLARS", default_value = "0", value_parser = dollars)]
    pub daily_costs: Usdc,
    /// Keep mining on days when power costs more than it earns
    #[arg(long)]
    pub must_run: bool,
    /// A share such as "80%", "costs", or a revenue floor such as "$9000"
    #[arg(long, default_value = "100%")]
    pub target: Target,
    /// The rise that the deposit survives [default: as plan_hedge advises]
    #[arg(long, value_name = "PERCENT", value_parser = percent::<0, 1_000>)]
    pub rise: Option<Ratio>,
    /// Days from each start to the first expiry. The others follow every 30
    #[arg(long, value_name = "DAYS", default_value_t = 21, value_parser = clap::value_parser!(u16).range(2..=31))]
    pub first_expiry: u16,
    /// How far a future sells below the day's hashprice, for each 30 days to its expiry
    #[arg(long, value_name = "PERCENT", default_value = "0%", allow_hyphen_values = true, value_parser = percent::<-10, 10>)]
    pub discount: Ratio,
    /// The futures that the first three expiries take between them [default: any size in all, or 70 with --remainder]
    #[arg(long, value_name = "CONTRACTS")]
    pub depth: Option<u32>,
    /// Sell the coins expected from what the futures leave uncovered
    #[arg(long, value_name = "WHERE")]
    pub remainder: Option<Remainder>,
    /// What that short receives in a year, or pays if negative
    #[arg(long, value_name = "PERCENT", default_value = "0%", requires = "remainder", allow_hyphen_values = true, value_parser = percent::<-100, 100>)]
    pub funding: Ratio,
    /// The growth at each retarget that its size allows for [default: as plan_hedge does]
    #[arg(long, value_name = "PERCENT", requires = "remainder", allow_hyphen_values = true, value_parser = percent::<-25, 50>)]
    pub difficulty_growth: Option<Ratio>,
    /// The first day of the file to use
    #[arg(long, value_name = "DATE", value_parser = parse_date)]
    pub from: Option<Timestamp>,
    /// The last day of the file to use
    #[arg(long, value_name = "DATE", value_parser = parse_date)]
    pub to: Option<Timestamp>,
    /// Write a row for each start day to this file
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
    /// Draw each start day's outcome in this SVG file
    #[arg(long, value_name = "FILE")]
    pub chart: Option<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

impl Arguments {
    /// The contracts that the futures take, unless they take any size.
    pub(super) fn limited_depth(&self) -> Option<u32> {
        self.depth.or(self.remainder.map(|_| THIN_DEPTH))
    }

    /// The request that `plan_hedge` would make at `start`, for books with no spread.
    pub(super) fn request(&self, start: Timestamp) -> Request {
        let site = Site {
            efficiency: self.efficiency,
            power_price: self.power_price,
            uptime: [self.uptime; 12],
            pool_fee: self.pool_fee,
            daily_costs: self.daily_costs,
            must_run: self.must_run,
            ..Site::new(self.hashrate)
        };
        let request = Request::new(site.into(), Period { start, days: self.days });
        Request { target: self.target, rise: self.rise, slippage_bps: 0, ..request }
    }
}

fn hashrate(text: &str) -> Result<Hashrate, String> {
    let hashrate = text.parse::<Hashrate>().map_err(|problem| problem.to_string())?;
    Site::HASHRATES
        .contains(&hashrate)
        .then_some(hashrate)
        .ok_or_else(|| "give more than 0 and at most 10,000 EH/s".to_owned())
}

fn efficiency(text: &str) -> Result<Efficiency, String> {
    let joules = text.parse::<Efficiency>().map_err(|problem| problem.to_string())?;
    Site::EFFICIENCIES.contains(&joules).then_some(joules).ok_or_else(|| "give from 1 to 1,000 J/TH".to_owned())
}

fn percent<const LEAST: i32, const MOST: i32>(text: &str) -> Result<Ratio, String> {
    let ratio = Ratio::from_percent_above(text, Ratio::new(9_999)).map_err(|problem| problem.to_string())?;
    let is_in_range = (Ratio::percent(LEAST)..=Ratio::percent(MOST)).contains(&ratio);
    is_in_range.then_some(ratio).ok_or_else(|| format!("give from {LEAST}% to {MOST}%"))
}

fn dollars(text: &str) -> Result<Usdc, String> {
    let amount = parse_dollars(text).map_err(|problem| problem.to_string())?;
    (amount >= Usdc::ZERO).then_some(amount).ok_or_else(|| "give no less than 0".to_owned())
}
