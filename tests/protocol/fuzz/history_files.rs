//! The CSV of daily hashprice that the sandbox replays.

use std::path::Path;

use hashpower_sandbox::daily::{DateOrder, History, Per, Reading};

use crate::support::fuzzer::Fuzzer;

const FILES: [&str; 7] = [
    "date,hashprice\n2021-01-13,52.5\n2021-01-14,60\n2021-01-17,61",
    "\u{feff}Date,Hash Price (USD/PH/day)\r\n1/13/2021,$520.50 \r\n1/14/21,\"$1,049.00\"\r\n",
    "sep=;\nDatum;Hashprice\n13.01.2021;520,50\n14.01.2021;1.049,00\n",
    "My export\n\nday\thashprice\n14-Jan-21\t1 049\n13 January 2021\t520.50\nAverage\t550.75",
    "timestamp,Hashprice $/TH/day\n1610496000000,5.25E-02\n1610582400000,0.06",
    "timestamp,usd_hashprice,btc_hashprice\n2021-01-12T19:00:00-05:00,50,0.001\n2021-01-13T12:00:00Z,55,0.0011",
    "time,FeeTotNtv,HashRate,IssTotNtv,PriceUSD\n44209,5,100000000,100,50000\n44210,9,100000000,100,50000",
];

#[test]
fn any_file_gives_unbroken_days_or_a_refusal() {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("history-{}.csv", std::process::id()));
    let readings = [
        Reading::default(),
        Reading { fill_gaps: true, ..Reading::default() },
        Reading { per: Some(Per::Th), date_order: Some(DateOrder::DayFirst), ..Reading::default() },
    ];
    let mut fuzzer = Fuzzer::new("history files", 3_000);
    while fuzzer.goes_on() {
        let sample = fuzzer.pick(&FILES);
        std::fs::write(&path, fuzzer.text(sample)).unwrap();
        let read = History::read(&path, fuzzer.pick(&readings));
        let days = read.and_then(|history| Ok(history.starting(None)?.to_vec()));
        match &days {
            Ok(days) => {
                assert!(!days.is_empty());
                assert!(days.windows(2).all(|pair| pair[1].start.seconds_since(pair[0].start) == 86_400));
            }
            Err(error) => assert!(!error.to_string().is_empty()),
        }
        fuzzer.count(days.is_ok());
    }
    std::fs::remove_file(path).unwrap();
}
