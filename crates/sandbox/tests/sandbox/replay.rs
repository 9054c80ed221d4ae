//! A seeded market that follows a daily history.

use std::path::Path;

use hashpower_core::abi::IFeed;
use hashpower_core::{Price, Quantity, Usdc};
use hashpower_sandbox::daily::{History, Reading, parse_date};
use hashpower_sandbox::{BTC_USD_FEED, Options, Origin, Replay, Sandbox};
use serde_json::json;

use crate::support::{ALICE, order, rpc, view};

const DAY: u64 = 86_400;

/// March 2024, in which the hashprice rises a dollar a day from $101 and bitcoin $100 a day from $60,100.
pub fn write_history(folder: &Path) -> std::path::PathBuf {
    let row = |day: u64| format!("2024-03-{day:02},{},{}\n", 100 + day, 60_000 + 100 * day);
    let path = folder.join("history.csv");
    std::fs::write(&path, format!("date,hashprice_usd,btc_usd\n{}", (1..=31).map(row).collect::<String>())).unwrap();
    path
}

pub fn replaying(folder: &Path, origin: Origin, from: &str) -> Options {
    let history = History::read(&write_history(folder), &Reading::default()).unwrap();
    let replay = Replay::new(&history, Some(parse_date(from).unwrap())).unwrap();
    Options { origin, replay: Some(replay), frozen: true, ..Options::default() }
}

fn dollars(amount: u64) -> Price {
    Price::new(amount * 1_000_000)
}

/// The hashprice, and bitcoin's price in cents.
async fn prices(sandbox: &Sandbox) -> (Price, i64) {
    let bitcoin = view(sandbox, BTC_USD_FEED, IFeed::latestRoundDataCall).await.unwrap().answer.as_i64();
    (sandbox.exchange().unwrap().index().unwrap(), (bitcoin + 500_000) / 1_000_000)
}

#[tokio::test]
async fn both_prices_follow_the_file_and_an_expiry_passed_on_the_way_settles_at_its_own_days() {
    let folder = tempfile::tempdir().unwrap();
    for origin in [Origin::default(), Origin::Thin { seed: 1 }] {
        let sandbox = Sandbox::start(replaying(folder.path(), origin, "2024-03-05")).unwrap();
        assert_eq!(prices(&sandbox).await, (dollars(105), 6_050_000));
        let front = sandbox.exchange().unwrap().open_markets()[0];
        sandbox.deposit(ALICE, Usdc::new(1_000_000_000)).unwrap();
        sandbox.act(ALICE, &order(front, 110_500_000, -2)).unwrap();
        sandbox.advance(DAY - 1).unwrap();
        assert_eq!(prices(&sandbox).await.0, dollars(105));
        sandbox.advance(1).unwrap();
        assert_eq!(prices(&sandbox).await, (dollars(106), 6_060_000));

        sandbox.advance(40 * DAY).unwrap();
        assert_eq!(prices(&sandbox).await, (dollars(131), 6_310_000));
        let exchange = sandbox.exchange().unwrap();
        assert_eq!(exchange.settlement_price(front), Some(dollars(126)));
        assert_eq!(exchange.account(ALICE).position(front).quantity, Quantity::new(-2));
        let status = rpc(&sandbox, "sandbox_status", json!([])).await;
        assert_eq!(status["replay"], json!({ "day": "2024-03-31", "ended": true }));
    }
}

#[tokio::test]
async fn a_replay_resumes_where_it_was_and_a_set_price_lasts_until_the_next_day() {
    let folder = tempfile::tempdir().unwrap();
    let state = Some(folder.path().join("state"));
    let from = |day| Options { state: state.clone(), ..replaying(folder.path(), Origin::Thin { seed: 1 }, day) };
    let sandbox = Sandbox::start(from("2024-03-01")).unwrap();
    sandbox.advance(2 * DAY).unwrap();
    sandbox.set_price(dollars(90)).unwrap();
    drop(sandbox);
    assert!(Sandbox::start(from("2024-03-02")).unwrap_err().to_string().contains("another --replay or --from"));
    let sandbox = Sandbox::start(from("2024-03-01")).unwrap();
    for expected in [90, 104] {
        sandbox.advance(DAY / 2).unwrap();
        assert_eq!(prices(&sandbox).await.0, dollars(expected));
    }
}
