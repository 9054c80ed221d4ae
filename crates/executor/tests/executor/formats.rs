//! Files from the first release must open in every later one. Never edit the samples: add new ones.

use std::path::Path;

use hashpower_core::{Market, Timestamp, Usdc, Venue};
use hashpower_executor::home::Home;
use hashpower_executor::journal::{Journal, JournalError};
use hashpower_executor::model::{Status, WallTime, Wei};
use hashpower_executor::policy::Policy;
use hashpower_mcp::{Network, ToolError};
use rusqlite::Connection;

#[test]
fn a_policy_and_settings_of_format_1() {
    let home = Home::locate(Some(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/1"))).unwrap();
    assert_eq!(home.require_settings().unwrap().network, Network::Sandbox);
    let policy: Policy = std::fs::read_to_string(home.policy()).unwrap().parse().unwrap();
    assert_eq!(
        (policy.caps.order, policy.max_daily_gas),
        (Some(Usdc::new(1_000_000_000)), Some(Wei::new(10_u128.pow(16))))
    );
    assert_eq!(policy.venues, [Venue::Perps, Venue::Futures]);
}

#[test]
fn a_journal_of_format_1() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal.sqlite");
    Connection::open(&path).unwrap().execute_batch(include_str!("../samples/1/journal.sql")).unwrap();
    let journal = Journal::open(&path).unwrap();
    let ledger = journal.current_ledger().unwrap().unwrap();

    let operations = journal.operations(ledger, None, i64::MAX, 100).unwrap();
    let read: Vec<_> =
        operations.iter().rev().map(|operation| (&*operation.request.id, operation.status(WallTime::END))).collect();
    let confirmed = ["deposit", "open", "rest", "move", "stop"].map(|id| (id, Status::Confirmed));
    assert_eq!(read, [&confirmed[..], &[("large", Status::Refused)]].concat());
    assert!(operations.iter().flat_map(|operation| &operation.transactions).all(|signed| signed.call().is_ok()));
    assert_eq!(journal.next_nonce(ledger).unwrap(), 5);
    assert_eq!(journal.deposited_since(ledger, None, Timestamp::ZERO).unwrap(), Usdc::new(500_000_000));
    assert_eq!(journal.triggers(ledger).unwrap()[0].market, Market::Perps);
    assert_eq!(journal.snapshot(ledger).unwrap().unwrap().orders.len(), 1);
    assert!(journal.watcher().unwrap().is_some());
    assert_eq!(journal.agents().unwrap()[0].scope.caps.daily, Some(Usdc::new(70_000_000)));

    Connection::open(&path).unwrap().pragma_update(None, "user_version", 3).unwrap();
    let error = Journal::open(&path).unwrap_err();
    assert!(matches!(error, JournalError::NewerFormat { found: 3, .. }));
    assert!(ToolError::from(error).fix.contains("Upgrade"));
}
