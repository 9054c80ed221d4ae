//! What a home keeps of Hyperliquid must open in every later release. Never edit the samples: add new ones.

use std::path::Path;

use hashpower_core::{Timestamp, Usdc};
use hashpower_executor::home::Home;
use hashpower_executor::journal::Journal;
use hashpower_executor::model::{Status, WallTime};
use hashpower_hyperliquid::{Millis, Network, SignedRequest};

#[test]
fn a_link_of_format_1_and_a_journal_of_format_3() {
    let home = Home::locate(Some(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/3"))).unwrap();
    let link = home.link().unwrap().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal.sqlite");
    rusqlite::Connection::open(&path).unwrap().execute_batch(include_str!("../../samples/3/hyperliquid.sql")).unwrap();
    let journal = Journal::open(&path).unwrap();

    let ledger = journal.current_ledger().unwrap().unwrap();
    let operations = journal.operations(ledger, None, i64::MAX, 100).unwrap();
    let statuses: Vec<_> = operations.iter().rev().map(|operation| operation.status(WallTime::END)).collect();
    assert_eq!(statuses, [[Status::Confirmed; 7].as_slice(), &[Status::Refused]].concat());
    let dispatches: Vec<_> = operations.iter().flat_map(|operation| &operation.dispatches).collect();
    assert_eq!(dispatches.len(), 11);
    for dispatch in &dispatches {
        let sent: SignedRequest = serde_json::from_str(&dispatch.signed.payload).unwrap();
        assert_eq!(sent.signature.signer(sent.request.digest(Network::Testnet).unwrap()), Some(link.api_wallet));
    }
    let fees: i128 = dispatches.iter().map(|dispatch| dispatch.traded().unwrap().fee.unwrap().get()).sum();
    assert_eq!(fees, 1_749_384);
    assert_eq!(journal.standing_stops(ledger, link.account).unwrap().len(), 2, "no watcher saw the first end");

    let own = journal.hyperliquid_ledger(ledger, link.account).unwrap();
    assert_eq!(journal.filled_since(own, None, Timestamp::ZERO).unwrap(), Usdc::new(3_887_520_000));
    assert_eq!(journal.hyperliquid_snapshot(own).unwrap().unwrap().size.to_string(), "-0.01");
    assert!(journal.approval(own, link.api_wallet).unwrap().unwrap().is_good_at(Millis(0)));
}
