//! A hedge's two accounts in `get_statement`.

use hashpower_core::decimal;
use hashpower_hyperliquid::{CoinPrice, Size};
use hashpower_sandbox::HyperliquidFaults;
use support::Fault;

use super::bitcoin::ACCOUNT;
use super::both_accounts::{both, hedged, units};
use super::*;

const A_DAY: u64 = 86_400;

fn today(rig: &Rig) -> String {
    rig.sandbox.exchange().unwrap().now.date()
}

fn between(from: &str, to: &str) -> Value {
    let mut arguments = both();
    arguments["from"] = from.into();
    arguments["to"] = to.into();
    arguments
}

/// Every figure of the Hyperliquid account is known, its parts add up, and the total is that of both accounts.
#[track_caller]
fn assert_adds_up(statement: &Value) {
    let second = &statement["hyperliquid"];
    assert_eq!(
        (&second["complete"], &second["gap"], &second["missing"]),
        (&json!(true), &json!("0"), &json!([])),
        "{second}"
    );
    let parts: i128 = second["parts"].as_object().unwrap().values().map(units).sum();
    assert_eq!(
        units(&second["opening"]["equity"]) + units(&second["transfers"]) + parts,
        units(&second["closing"]["equity"])
    );
    for (key, path) in [
        ("openingEquity", "/opening/equity"),
        ("closingEquity", "/closing/equity"),
        ("transfers", "/transfers"),
        ("netPnl", "/netPnl"),
    ] {
        let each = [statement, second].map(|account| units(account.pointer(path).unwrap()));
        assert_eq!(units(&statement["total"][key]), each[0] + each[1], "{key}");
    }
}

#[tokio::test]
async fn each_period_equals_what_the_account_really_held_at_its_ends() {
    let rig = hedged().await;
    let venue = rig.sandbox.hyperliquid();
    let mut periods = Vec::new();
    for (bought_back, paid_in) in [(10_000_000, 50_000_000_000), (25_000_000, -1_000_000_000), (-5_000_000, 0)] {
        let from = today(&rig);
        rig.sandbox.advance(A_DAY).unwrap();
        venue.trade(ACCOUNT, Size::new(bought_back)).unwrap();
        venue.fund(ACCOUNT, Usdc::new(paid_in)).unwrap();
        let now = rig.sandbox.exchange().unwrap().now.get();
        rig.sandbox.advance(6 * A_DAY - now % A_DAY - 1).unwrap();
        periods.push((between(&from, &today(&rig)), venue.account(ACCOUNT).unwrap()));
        rig.sandbox.advance(1).unwrap();
    }
    for mode in ["default", "unifiedAccount"] {
        venue.set_mode(ACCOUNT, mode).unwrap();
        let mut opening = 0;
        for (arguments, held) in &periods {
            let statement = rig.call("get_statement", arguments.clone()).await;
            assert_adds_up(&statement);
            let second = &statement["hyperliquid"];
            assert_eq!(
                [&second["opening"]["equity"], &second["closing"]["equity"]].map(units),
                [opening, held.equity.get()]
            );
            assert_eq!(second["closing"]["quantityBtc"], held.size().to_string());
            assert!(units(&second["parts"]["funding"]) > 0 && units(&second["parts"]["fees"]) < 0);
            opening = held.equity.get();
        }
    }
}

#[tokio::test]
async fn a_running_period_ends_at_the_account_and_the_csv_adds_up_across_both() {
    let rig = hedged().await;
    let venue = rig.sandbox.hyperliquid();
    let alone = rig.call("get_statement", json!({"wallet": MINER})).await;
    assert!(alone.get("hyperliquid").is_none() && alone.get("total").is_none() && venue.traffic().requests == 0);

    // Far enough for the backstop, which takes all $29,964 that the sale's fee had left.
    venue.set_bitcoin_price(CoinPrice::new(120_000_000_000)).unwrap();
    venue.fund(ACCOUNT, Usdc::new(5_000_000_000)).unwrap();
    venue.trade(ACCOUNT, Size::new(-10_000_000)).unwrap();
    let statement = rig.call("get_statement", both()).await;
    assert_adds_up(&statement);
    assert_eq!(units(&statement["hyperliquid"]["parts"]["liquidations"]), -29_964_000_000);
    assert_eq!(statement["total"]["closingEquity"], rig.call("get_account", both()).await["totalEquity"]);
    assert!(summary(&statement).contains("On Hyperliquid, net PnL was -$30,005.40 ("), "{statement}");
    assert!(statement["csvPath"].as_str().unwrap().contains(&format!("&hyperliquidAccount={ACCOUNT:#x}")));

    let mut arguments = both();
    arguments["format"] = "csv".into();
    arguments["limit"] = 100.into();
    let sheet = rig.call("get_statement", arguments).await;
    let sum = |column: usize, kind: &str| -> i128 {
        let rows = sheet["csv"].as_str().unwrap().lines().skip(1).map(|line| Vec::from_iter(line.split(',')));
        let cells = rows.filter(|row| row[2].to_lowercase().ends_with(kind) && !row[column].is_empty());
        cells.map(|row| decimal::parse(row[column], 6).unwrap()).sum()
    };
    assert_eq!(sum(9, "opening") + sum(6, "") + sum(7, ""), units(&statement["total"]["closingEquity"]));
    assert_eq!(sum(9, "closing"), units(&statement["total"]["closingEquity"]));
}

#[tokio::test]
async fn fills_that_the_venue_no_longer_keeps_leave_nulls_until_the_period_starts_later() {
    let rig = hedged().await;
    let venue = rig.sandbox.hyperliquid();
    let first_day = today(&rig);
    for _ in 0..10 {
        (0..1_000).for_each(|_| venue.trade(ACCOUNT, Size::new(-14_000)).unwrap());
        rig.sandbox.advance(1).unwrap();
    }
    venue.fund(ACCOUNT, Usdc::new(100_000_000_000)).unwrap();
    rig.sandbox.advance(A_DAY).unwrap();
    let statement = rig.call("get_statement", between(&first_day, &today(&rig))).await;
    let second = &statement["hyperliquid"];
    assert_eq!((&second["complete"], &second["missing"]), (&json!(false), &json!(["cutShort"])));
    assert!(second["parts"]["fees"].is_null() && statement["total"]["netPnl"].is_null(), "{statement}");
    assert_eq!(units(&second["closing"]["equity"]), venue.account(ACCOUNT).unwrap().equity.get());
    assert!(statement["warnings"].to_string().contains("history is cut short"));

    assert_adds_up(&rig.call("get_statement", between(&today(&rig), &today(&rig))).await);
}

#[tokio::test]
async fn hashpowers_figures_stand_when_hyperliquid_fails_and_a_lost_record_shows_as_a_gap() {
    let rig = hedged().await;
    rig.sandbox.advance(3_600).unwrap();
    let whole = rig.call("get_statement", both()).await;
    rig.host.intercept(|seen| (seen.body["type"] == "userFunding").then(|| Fault::json(json!([]))));
    let lacking = rig.call("get_statement", both()).await;
    assert_eq!(lacking["hyperliquid"]["gap"], whole["hyperliquid"]["parts"]["funding"]);
    assert!(summary(&lacking).contains("On Hyperliquid, on incomplete records"), "{lacking}");

    rig.host.heal();
    rig.sandbox.hyperliquid().set_faults(HyperliquidFaults { down: true, ..HyperliquidFaults::default() }).unwrap();
    let statement = rig.call("get_statement", both()).await;
    assert_eq!((&statement["netPnl"], &statement["hyperliquid"]), (&whole["netPnl"], &Value::Null));
    assert!(statement["total"].as_object().unwrap().values().all(Value::is_null));
    assert!(statement["warnings"].to_string().contains("The Hyperliquid account is left out."));
}
