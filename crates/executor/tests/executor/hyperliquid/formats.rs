//! What a home keeps of Hyperliquid must open in every later release. Never edit the samples: add new ones.

use std::path::Path;

use hashpower_core::keep::Sizing;
use hashpower_core::{Timestamp, Usdc};
use hashpower_executor::home::Home;
use hashpower_executor::journal::Journal;
use hashpower_executor::model::{JobState, Status, Task, WallTime};
use hashpower_hyperliquid::{Millis, Network, SignedRequest};

fn open(folder: &Path, sample: &str) -> Journal {
    let path = folder.join("journal.sqlite");
    rusqlite::Connection::open(&path).unwrap().execute_batch(sample).unwrap();
    Journal::open(&path).unwrap()
}

#[test]
fn a_link_of_format_1_and_a_journal_of_format_3() {
    let home = Home::locate(Some(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/3"))).unwrap();
    let link = home.link().unwrap().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let journal = open(folder.path(), include_str!("../../samples/3/hyperliquid.sql"));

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

#[test]
fn a_job_with_a_bitcoin_leg_in_a_journal_of_format_3() {
    let folder = tempfile::tempdir().unwrap();
    let journal = open(folder.path(), include_str!("../../samples/3/bitcoin_leg.sql"));
    let ledger = journal.current_ledger().unwrap().unwrap();
    let [job] = &journal.open_jobs(ledger).unwrap()[..] else { panic!("not one job") };
    let Task::Hedge(task) = &job.terms.task else { panic!("{job:?}") };
    let envelope = task.bitcoin.unwrap();
    assert_eq!((job.state, task.terms.period.days, envelope.growth), (JobState::Running, 60, None));
    assert_eq!([envelope.most.to_string(), envelope.lowest_price.to_string()], ["1.056", "45000"]);

    let traded = journal.dispatches_of_job(job.id).unwrap().into_iter().map(|it| it.traded().unwrap().size.get());
    assert_eq!(traded.filter(|size| *size != 0).collect::<Vec<_>>(), [-94_392_000, 619_000]);
    let look = journal.bitcoin_look(job).unwrap();
    assert_eq!([look.adopted.unwrap(), look.short, look.target].map(|size| size.get()), [0, 93_773_000, 93_773_000]);
    assert_eq!((look.sized, look.revision), (Some(Sizing { epoch: 486, day: 20_821 }), job.revision));
    // It has no schedule, which is not to be read as a target of nothing.
    assert_eq!(look.target_at(job.terms.ends), look.target);
    assert!(journal.hedge_look(job).unwrap().words.starts_with("It has hedged"));
}
