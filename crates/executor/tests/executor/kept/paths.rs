//! Daily prices for the sandbox to replay.

use std::path::PathBuf;

use hashpower_sandbox::Replay;
use hashpower_sandbox::daily::{History, Reading, parse_date};
use jiff::ToSpan;
use tempfile::TempDir;

const DAYS: i64 = 240;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Path {
    /// Hashprice more than doubles in half a year.
    Rally,
    /// It loses more than half, with a fifth of that in one day.
    Crash,
}

impl Path {
    pub fn replay(self, seed: u64) -> Replay {
        let folder = TempDir::new().unwrap();
        let (file, from) = match std::env::var_os("HISTORY") {
            Some(file) => {
                let date = std::env::var(format!("{self:?}_FROM").to_uppercase()).unwrap();
                (PathBuf::from(file), Some(parse_date(&date).unwrap()))
            }
            None => {
                let file = folder.path().join("history.csv");
                std::fs::write(&file, self.made_up(seed)).unwrap();
                (file, None)
            }
        };
        Replay::new(&History::read(&file, &Reading::default()).unwrap(), from).unwrap()
    }

    /// Bitcoin wanders about a trend, and hashprice follows it, less 1% at each retarget.
    fn made_up(self, seed: u64) -> String {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut bitcoin_cents: i64 = 9_000_000;
        let mut sats_a_day: i64 = 44_000;
        let mut text = "date,hashprice_usd,btc_usd\n".to_owned();
        for day in 0..DAYS {
            let [hashprice, bitcoin] = [bitcoin_cents * sats_a_day / 100_000_000, bitcoin_cents]
                .map(|cents| format!("{}.{:02}", cents / 100, cents % 100));
            text += &format!("{},{hashprice},{bitcoin}\n", jiff::civil::date(2025, 1, 1) + day.days());
            let trend_bps = match self {
                Self::Rally => 55,
                Self::Crash if day == 21 => -2_000,
                Self::Crash => -30,
            };
            bitcoin_cents += bitcoin_cents * (trend_bps + random.i64(-300..=300)) / 10_000;
            sats_a_day -= if day % 14 == 13 { sats_a_day / 100 } else { 0 };
        }
        text
    }
}
