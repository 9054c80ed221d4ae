//! Files from each release must open in every later one. Never edit the samples: add new ones.

use std::path::Path;

use hashpower_core::{Market, Quantity, Timestamp, Usdc, Venue};
use hashpower_executor::home::Home;
use hashpower_executor::journal::{Journal, JournalError};
use hashpower_executor::model::{Caller, Level, Status, WallTime, Wei};
use hashpower_executor::policy::Policy;
use hashpower_mcp::{Network, ToolError};
use rusqlite::Connection;
use tempfile::TempDir;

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

/// A journal made from a sample's SQL.
struct Sample {
    folder: TempDir,
}

impl Sample {
    fn new(sql: &str) -> Self {
        let sample = Self { folder: tempfile::tempdir().unwrap() };
        sample.connect().execute_batch(sql).unwrap();
        sample
    }

    fn connect(&self) -> Connection {
        Connection::open(self.folder.path().join("journal.sqlite")).unwrap()
    }

    fn open(&self) -> Result<Journal, JournalError> {
        Journal::open(&self.folder.path().join("journal.sqlite"))
    }
}

/// Checks what every sample begins with. `later` are the ids of the operations that follow, all confirmed.
fn check_shared_history(journal: &Journal, later: &[&str], next_nonce: u64) {
    let ledger = journal.current_ledger().unwrap().unwrap();
    let operations = journal.operations(ledger, None, i64::MAX, 100).unwrap();
    let read: Vec<_> =
        operations.iter().rev().map(|operation| (&*operation.request.id, operation.status(WallTime::END))).collect();
    let mut expected = ["deposit", "open", "rest", "move", "stop"].map(|id| (id, Status::Confirmed)).to_vec();
    expected.push(("large", Status::Refused));
    expected.extend(later.iter().map(|id| (*id, Status::Confirmed)));
    assert_eq!(read, expected);
    assert!(operations.iter().flat_map(|operation| &operation.transactions).all(|signed| signed.call().is_ok()));
    assert_eq!(journal.next_nonce(ledger).unwrap(), next_nonce);
    assert_eq!(journal.deposited_since(ledger, None, Timestamp::ZERO).unwrap(), Usdc::new(500_000_000));
    assert_eq!(journal.triggers(ledger).unwrap()[0].market, Market::Perps);
    assert_eq!(journal.snapshot(ledger).unwrap().unwrap().orders.len(), 1);
    let level = journal.triggers(ledger).unwrap()[0].levels[0].1;
    assert_eq!(level, Level::at(level.price));
    assert!(journal.watcher().unwrap().is_some());
    assert_eq!(journal.agents().unwrap()[0].scope.caps.daily, Some(Usdc::new(70_000_000)));
}

#[test]
fn a_journal_of_format_1() {
    let sample = Sample::new(include_str!("../samples/1/journal.sql"));
    check_shared_history(&sample.open().unwrap(), &[], 5);
}

#[test]
fn a_journal_of_format_2() {
    let sample = Sample::new(include_str!("../samples/2/journal.sql"));
    let journal = sample.open().unwrap();
    check_shared_history(&journal, &["sell", "protect", "close"], 7);

    let ledger = journal.current_ledger().unwrap().unwrap();
    let resting = journal.snapshot(ledger).unwrap().unwrap().orders[0];
    assert!(journal.is_reduce_only(ledger, Venue::Perps, resting.id).unwrap());
    let moved = journal.find_operation(ledger, &Caller::Client, "move").unwrap().unwrap().plan;
    assert_eq!(moved.replaces[0].new, Some(moved.actions_from(0)[0].intents()[0]));
    let ended = journal.ended_triggers(ledger).unwrap();
    assert_eq!(ended[0].before, Some((Quantity::new(-1), Usdc::new(462_034_820))));
}

#[test]
fn a_journal_of_a_later_format_asks_for_an_upgrade() {
    let sample = Sample::new(include_str!("../samples/2/journal.sql"));
    sample.connect().pragma_update(None, "user_version", 4).unwrap();
    let error = sample.open().unwrap_err();
    assert!(matches!(error, JournalError::NewerFormat { found: 4, .. }));
    assert!(ToolError::from(error).fix.contains("Upgrade"));
}
