//! The same two days, as different sources save them.

use super::*;

fn read(contents: impl AsRef<[u8]>, options: &[&str]) -> Result<Vec<Day>, String> {
    let file = saved(contents);
    let arguments = arguments(file.path(), options);
    let days = History::read(file.path(), &arguments.reading)
        .and_then(|history| Ok(history.starting(arguments.from)?.to_vec()));
    days.map_err(|error| error.to_string())
}

/// $52.50 on 13 January 2021 and $1,049 on the day after.
fn two_days(bitcoin: Option<Usdc>) -> Vec<Day> {
    [(12, 5_250), (13, 104_900)]
        .map(|(number, price)| Day { start: day(number), hashprice: cents(price), bitcoin })
        .to_vec()
}

#[test]
fn spreadsheets_of_any_country_give_the_same_days() {
    let files = [
        "date,hashprice\n2021-01-13,52.5\n2021-01-14,1049",
        "\u{feff}Date,Hash Price (USD/PH/day)\r\n1/13/2021,$52.50 \r\n1/14/21,\"$1,049.00\"\r\n",
        "Datum;Hashprice\n13.01.2021;52,50\n14.01.2021;1.049,00\n",
        "sep=;\nDate;Hashprice\n13.01.2021;52,50\n14.01.2021;1.049,00\n",
        "My export, 2021\nDate: 2021-02-01,\n\nday\thashprice\n14-Jan-21\t1 049\n\t\n13 January 2021\t52.50\nAverage\t550.75\nSource: a pool",
        "timestamp,Hashprice $/TH/day\n1610496000000,5.25E-02\n1610582400000,1.049",
        "date,hashprice\n,$\n2021-01-12T19:00:00-05:00,52.5\n2021-01-13 20:00:00-04:00,1049",
        "date,hashprice\n44209,52.5\n44210,1049\n44211,\n",
    ];
    for file in files {
        assert_eq!(read(file, &[]), Ok(two_days(None)), "{file}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{}", files[0]).encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf16, &[]), Ok(two_days(None)));
}

#[test]
fn hashrate_index_and_coin_metrics_give_the_bitcoin_price_too() {
    let files = [
        "timestamp,usd_hashprice,btc_hashprice\n2021-01-13T00:00:00+00:00,50,0.001\n2021-01-13T12:00:00+00:00,55,0.0011\n\
         2021-01-14T00:00:00+00:00,1049,0.02098",
        "timestamp,usd_hashprice,btc_hashprice\n2021-01-14 00:00,1.049,0.00002098\n2021-01-13 00:00,0.0525,0.00000105",
        "time,PriceUSD,RevHashRateUSD\n2009-01-03,,\n2021-01-13,50000,0.0525\n2021-01-14,50000,1.049",
        "asset,time,FeeTotNtv,HashRate,IssTotNtv,PriceUSD\nbtc,2021-01-13T00:00:00.000000000Z,5,100000000,100,50000\n\
         btc,2021-01-14T00:00:00.000000000Z,98,100000000,2000,50000",
    ];
    for file in files {
        assert_eq!(read(file, &[]), Ok(two_days(Some(dollars(50_000)))), "{file}");
    }
}

#[test]
fn what_is_ambiguous_is_refused_until_an_option_settles_it() {
    let cases: [(&str, &[&str], u64, u64); 5] = [
        ("date,hashprice\n01/02/2021,50", &["--date-order", "day-first"], 31, 5_000),
        ("date,hashprice\n01/02/2021,50", &["--date-order", "month-first"], 1, 5_000),
        ("date,hashprice\n2021-01-01,2.5", &["--per", "th"], 0, 250_000),
        ("date,close\n2021-01-01,50", &["--column", "Close"], 0, 5_000),
        ("date,hashprice open,hashprice close\n2021-01-01,49,50", &["--column", "hashprice close"], 0, 5_000),
    ];
    for (file, options, number, price) in cases {
        assert!(read(file, &[]).unwrap_err().contains(options[0]), "{file}");
        assert_eq!(read(file, options), Ok(vec![Day { start: day(number), hashprice: cents(price), bitcoin: None }]));
    }
}

#[test]
fn a_fault_is_named_with_its_line() {
    let cases = [
        ("2021-01-01,50\n2021-01-03,50", "line 3: 2021-01-02 is missing"),
        ("2021-01-01,50\n2021-01-02,n/a\n2021-01-03,50", "line 4: 2021-01-02 is missing"),
        ("2021-01-01,50\n2021-01-03,50\n2021-01-02,50", "line 4: 2021-01-02 is out of order"),
        ("2021-01-01,50\n2021-01-01,51", "line 3: 2021-01-01 is also on line 2"),
        ("2021-01-01,50\n2021-02-30,50", "line 3: \"2021-02-30\" is not a date"),
        ("2021-01-01,50\n2021-01-02,-50", "line 3: \"-50\" is not an amount"),
        ("2021-01-01,50.5\n2021-01-02,\"50,5\"", "line 3: \"50,5\" is not an amount"),
        ("2021-01-01,\"1,234\"", "line 2: \"1,234\" could hold decimals or thousands"),
        ("2021-01-01,50\n\n\n2021-01-02,x5", "line 5: \"x5\" is not an amount"),
        ("2021-01-01,50,25", "line 2: it has more cells than the header"),
        ("2021-01-01,50\n2021-01-02,50000", "line 3: hashprice goes from $50.00 to $50,000.00"),
        ("2021-01-01,20000\n2021-01-02,9000", "hashprice on 2021-01-01 is $20,000.00"),
        ("", "no row has a hashprice"),
    ];
    for (rows, words) in cases {
        for line_end in ["\n", "\r\n"] {
            let refusal = read(format!("date,hashprice\n{rows}").replace('\n', line_end), &[]).unwrap_err();
            assert!(refusal.contains(words), "{rows}: {refusal}");
        }
    }
    assert!(read("2021-01-01,50", &[]).unwrap_err().contains("no header"));
}

#[test]
fn a_short_gap_may_be_filled_and_the_start_chosen() {
    let file = "date,hashprice\n2021-01-01,50\n2021-01-04,60";
    let days = read(file, &["--fill-gaps", "--from", "2021-01-02"]).unwrap();
    let prices: Vec<_> = days.iter().map(|day| (day.start, day.hashprice)).collect();
    assert_eq!(prices, [(day(1), cents(5_000)), (day(2), cents(5_000)), (day(3), cents(6_000))]);
    assert!(
        read(file, &["--fill-gaps", "--from", "2020-01-01"]).unwrap_err().contains("from 2021-01-01 to 2021-01-04")
    );
    assert!(read(file.replace("01-04", "02-04"), &["--fill-gaps"]).unwrap_err().contains("are missing"));
}

#[test]
fn no_damage_to_a_file_panics() {
    let file = "Title\ntime;PriceUSD;hashprice $/TH\n13.01.2021;50.000,5;5,25e-2\n1610582400;50000;0,0526\n".as_bytes();
    let mut random = fastrand::Rng::with_seed(1);
    let damaged = (0..500).map(|_| {
        let mut bytes = file.to_vec();
        bytes[random.usize(..file.len())] = random.choice(*b"09e-.,;\n\"\xff").unwrap();
        read(bytes, &[])
    });
    let refused = damaged.filter(Result::is_err).count();
    assert!((100..500).contains(&refused), "{refused}");
}

#[test]
fn prices_that_belie_the_columns_unit_are_refused_until_it_is_given() {
    let file = "date,hashprice_per_ph\n2021-01-01,0.05";
    assert!(read(file, &[]).unwrap_err().contains("--per"));
    assert_eq!(read(file, &["--per", "th"]).unwrap()[0].hashprice, cents(5_000));
}
