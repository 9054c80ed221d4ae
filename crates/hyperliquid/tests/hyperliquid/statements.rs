//! Statements from histories that the sandbox cannot make: other coins, spot trades and records that are missing.

use alloy_primitives::Address;
use hashpower_core::Usdc;
use hashpower_hyperliquid::statement::{History, Records, Shortcoming, Statement};
use hashpower_hyperliquid::*;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{of, usd};

const DAY: u64 = 86_400_000;

fn parse<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

/// Each pays a fee of $10.
fn fill(day: u64, coin: &str, start: &str, size: &str, price: &str, closed: &str) -> Fill {
    parse(json!({
        "time": day * DAY, "coin": coin, "side": if size.starts_with('-') { "A" } else { "B" }, "px": price,
        "sz": size.trim_start_matches('-'), "startPosition": start, "closedPnl": closed, "fee": "10",
        "crossed": true, "oid": 1, "hash": "0x",
    }))
}

fn entry(day: u64, kind: &str, usdc: &str) -> LedgerEntry {
    parse(json!({ "time": day * DAY, "hash": "0x", "delta": { "type": kind, "usdc": usdc } }))
}

fn whole<T>(items: Vec<T>) -> History<T> {
    History { items, whole: Millis(0)..Millis(u64::MAX) }
}

/// $50,000 goes in on day 1, and 2 BTC are sold at $100,000 on day 2. On day 12 one is bought back at $90,000, $30 of
/// funding comes, and $1,000 more goes in. On day 22 the other is bought back at $85,000. It is now day 30.
fn records() -> Records {
    let equity = usd("76000");
    let account = Account {
        time: Millis(30 * DAY),
        equity,
        cross_equity: equity,
        maintenance: Usdc::ZERO,
        initial: Usdc::ZERO,
        withdrawable: equity,
        position: None,
        other_positions: Vec::new(),
    };
    let fills = vec![
        fill(2, "BTC", "0", "-2", "100000", "0"),
        fill(12, "BTC", "-2", "1", "90000", "10000"),
        fill(22, "BTC", "-1", "1", "85000", "15000"),
    ];
    let funding = FundingPayment { time: Millis(12 * DAY), coin: "BTC".into(), received: usd("30"), merged: Some(24) };
    Records {
        address: Address::ZERO,
        mode: AccountMode::Standard,
        account,
        fills: whole(fills),
        funding: whole(vec![funding]),
        ledger: whole(vec![entry(1, "deposit", "50000"), entry(12, "deposit", "1000")]),
        days: [(9, "95000"), (19, "88000")]
            .map(|(day, close)| Day { start: Millis(day * DAY), close: of(close) })
            .into(),
    }
}

/// Of days 10 to 19.
fn statement(records: &Records) -> Statement {
    Statement::new(records, Millis(10 * DAY), Some(Millis(20 * DAY))).unwrap()
}

fn equities(statement: &Statement) -> [Option<Usdc>; 2] {
    [statement.opening.equity, statement.closing.equity]
}

#[test]
fn a_period_is_valued_at_both_ends_and_its_parts_explain_the_change() {
    let statement = statement(&records());
    assert_eq!(equities(&statement), ["59990", "73010"].map(usd).map(Some));
    assert_eq!((statement.transfers, statement.net_pnl), (Some(usd("1000")), Some(usd("12020"))));
    assert_eq!(statement.parts.list(), ["10000", "2000", "0", "-10", "30", "0", "0", "0"].map(usd).map(Some));
    assert!(statement.is_complete());
}

#[test]
fn what_falls_short_outside_the_period_costs_nothing() {
    let mut early = records();
    early.fills.whole.start = Millis(5 * DAY);
    early.fills.items.remove(0);
    let mut late = records();
    late.ledger.items.push(entry(25, "somethingNew", "7"));
    late.account.equity = usd("76007");
    assert_eq!([statement(&early), statement(&late)], [statement(&records()), statement(&records())]);
}

#[test]
fn fills_cut_short_inside_the_period_leave_what_needs_them_unknown() {
    let mut records = records();
    records.fills.whole.start = Millis(15 * DAY);
    let statement = statement(&records);
    assert_eq!(equities(&statement), [None, Some(usd("73010"))]);
    assert_eq!((statement.net_pnl, statement.parts.fees, statement.parts.funding), (None, None, Some(usd("30"))));
    assert_eq!(statement.shortcomings, [Shortcoming::CutShort]);
}

#[test]
fn a_fill_that_the_venue_lists_elsewhere_is_noticed() {
    let mut records = records();
    records.fills.items.remove(1);
    let statement = statement(&records);
    assert!(!statement.is_complete());
    assert_eq!(statement.opening.equity, None);
}

#[test]
fn money_that_no_record_explains_is_a_gap() {
    let mut records = records();
    records.account.equity = usd("75993");
    let silent = statement(&records);
    assert_eq!((silent.gap, silent.is_complete()), (Some(usd("-7")), false));

    records.mode = AccountMode::Unified;
    records.fills.items.insert(1, fill(11, "@107", "0", "1", "7", "0"));
    let with_spot_trade = statement(&records);
    assert_eq!(
        (with_spot_trade.gap, with_spot_trade.shortcomings),
        (Some(usd("-7")), vec![Shortcoming::UnknownEntries])
    );
}

#[test]
fn a_price_that_moves_between_a_unified_accounts_two_replies_changes_no_figure() {
    let gap_when_read_as = |mode, equity| {
        let mut records = records();
        records.fills.items.pop();
        records.mode = mode;
        records.account.equity = usd(equity);
        records.account.position = Some(parse(json!({
            "coin": "BTC", "szi": "-1", "entryPx": "100000", "positionValue": "80000", "unrealizedPnl": "20000",
            "marginUsed": "1", "leverage": { "type": "cross", "value": 2 },
        })));
        statement(&records).gap.unwrap()
    };
    assert_eq!(gap_when_read_as(AccountMode::Unified, "81018"), usd("0"));
    assert_eq!(gap_when_read_as(AccountMode::Unified, "81019"), usd("9"));
    assert_eq!(gap_when_read_as(AccountMode::Standard, "81011"), usd("1"));
}

#[test]
fn another_coin_counts_if_it_is_closed_within_the_period_and_has_no_price_if_not() {
    let trading_ether = |closing_day| {
        let mut records = records();
        records
            .fills
            .items
            .extend([fill(11, "ETH", "0", "1", "3000", "0"), fill(closing_day, "ETH", "1", "-1", "3100", "100")]);
        records.account.equity = usd("76080");
        statement(&records)
    };
    assert_eq!((trading_ether(13).net_pnl, trading_ether(13).is_complete()), (Some(usd("12100")), true));
    assert_eq!(equities(&trading_ether(23)), [Some(usd("59990")), None]);
    assert_eq!(trading_ether(23).shortcomings, [Shortcoming::NoPrice]);
}
