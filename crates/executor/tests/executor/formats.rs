//! Files from each release must open in every later one. Never edit the samples: add new ones.

use std::path::Path;

use hashpower_core::{Expiry, Intent, Market, Price, Quantity, TimeInForce, Timestamp, Usdc, Venue};
use hashpower_executor::home::Home;
use hashpower_executor::journal::{Journal, JournalError};
use hashpower_executor::model::{
    BlockSpan, Caller, JobState, Level, SocketState, Status, Step, Task, TradeCause, UnseenClose, WallTime, Wei,
};
use hashpower_executor::policy::Policy;
use hashpower_mcp::tools::hedge::PlanTerms;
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
fn a_journal_of_format_3() {
    let sample = Sample::new(include_str!("../samples/3/journal.sql"));
    let journal = sample.open().unwrap();
    let ledger = journal.current_ledger().unwrap().unwrap();
    let operations = journal.operations(ledger, None, i64::MAX, 100).unwrap();
    assert!(operations.iter().all(|operation| operation.status(WallTime::END) == Status::Confirmed));
    let named = |id| operations.iter().find(|operation| operation.request.id == id).unwrap();

    let [worked, hedge] = &journal.open_jobs(ledger).unwrap()[..] else { panic!("not two jobs") };
    let Task::Order(order) = worked.terms.task else { panic!("{worked:?}") };
    assert_eq!((worked.id, worked.state), (named("work").id, JobState::Paused));
    assert_eq!((order.quantity, order.worst), (Quantity::new(-20_000_000), Price::new(39_500_000)));
    let record = journal.job_record(worked.id).unwrap();
    assert_eq!((record.traded().unwrap(), record.resting.len()), (Quantity::new(5_000_000), 0));
    assert!(record.gas > Wei::ZERO);
    let causes: Vec<_> = journal.job_trades(worked.id).unwrap().iter().map(|trade| trade.cause).collect();
    assert_eq!(causes, [TradeCause::Own, TradeCause::Another]);

    assert!(matches!(hedge.terms.task, Task::Hedge(_)) && hedge.state == JobState::Running);
    assert!(matches!(&named("hedge").plan.steps[..], [Step::Job(change)] if !change.policy_lines.is_empty()));
    let record = journal.job_record(hedge.id).unwrap();
    assert_eq!(record.traded().unwrap(), Quantity::new(4));
    assert_eq!(record.resting, journal.snapshot(ledger).unwrap().unwrap().orders);
    let expected = journal.expected_positions(ledger).unwrap().unwrap();
    assert_eq!(expected.of(Market::Perps), Quantity::new(-4_000_000));

    let trail = journal.triggers(ledger).unwrap()[0].levels[0].1.trail.unwrap();
    assert_eq!((trail.distance_bps, trail.best), (500, Price::new(39_800_000)));
    let sale = &journal.latest_dispatches(ledger, 1).unwrap()[0];
    assert_eq!((sale.operation, sale.fills.len()), (named("bitcoin").id, 1));
    assert_eq!(journal.agents().unwrap()[0].scope.actions, ["work_order"]);
}

/// After a plan was sent by its id, an agent's hedge with a bitcoin leg was settled while nothing watched it.
#[test]
fn a_journal_of_format_3_with_its_optional_entries() {
    let sample = Sample::new(include_str!("../samples/3/optional_entries.sql"));
    let journal = sample.open().unwrap();
    let ledger = journal.current_ledger().unwrap().unwrap();
    let operations = journal.operations(ledger, None, i64::MAX, 100).unwrap();
    let statuses: Vec<_> = operations.iter().map(|operation| operation.status(WallTime::END)).collect();
    assert_eq!(statuses, [Status::Confirmed; 9]);
    assert_eq!(journal.watcher().unwrap().unwrap().socket, Some(SocketState::Live));

    let expiry = Expiry::new(1_799_806_084);
    let plan = PlanTerms {
        wallet: "0xd671181a36dabcad3e7713ef2798782a37dd0dd3".parse().unwrap(),
        roll: Vec::new(),
        legs: vec![Intent {
            market: Market::Futures(expiry),
            price: Price::new(39_800_000),
            quantity: Quantity::new(-3),
            time_in_force: TimeInForce::Fok,
        }],
        deposit: Usdc::ZERO,
        after_deposit: Usdc::new(999_960_000),
        risen_index: Price::new(60_000_000),
        reserve: Usdc::ZERO,
        valid_until: Timestamp::new(1_798_942_684),
        held: "1799806084:-1".to_owned(),
    };
    assert_eq!(journal.kept_plan(&Caller::Client, "plan-cc5bd752d1").unwrap().as_ref(), Some(&plan));
    let sent = journal.find_operation(ledger, &Caller::Client, "plan").unwrap().unwrap();
    assert_eq!(sent.plan.hedge.unwrap().held, Some(plan.held));

    let seen_at = Timestamp::new(1_799_896_084);
    let close = UnseenClose {
        expiry,
        span: BlockSpan { after: 20, until: 24 },
        quantity: Quantity::new(31),
        price: Price::new(40_000_000),
        seen_at,
        may_be_unpaid: false,
    };
    assert_eq!(journal.unseen_closes(ledger).unwrap(), [close]);

    let [job] = &journal.open_jobs(ledger).unwrap()[..] else { panic!("not one job") };
    assert_eq!(journal.hedge_look(job).unwrap().token_alerted, Some(seen_at));
    let look = journal.bitcoin_look(job).unwrap();
    let targets = [seen_at, Timestamp::new(1_799_971_200), job.terms.ends].map(|time| look.target_at(time).to_string());
    assert_eq!(targets, ["0.02708", "0.0261", "0"]);
}

#[test]
fn the_earlier_formats_migrate_to_the_tables_of_the_newest_sample() {
    let tables = |sql: &str| {
        let sample = Sample::new(sql);
        sample.open().unwrap();
        let connection = sample.connect();
        let query =
            "SELECT owner.name || '.' || field.name FROM sqlite_schema owner, pragma_table_info(owner.name) field
                     UNION SELECT name FROM sqlite_schema ORDER BY 1";
        let mut statement = connection.prepare(query).unwrap();
        statement.query_map([], |row| row.get(0)).unwrap().collect::<Result<Vec<String>, _>>().unwrap()
    };
    let newest = tables(include_str!("../samples/3/journal.sql"));
    assert_eq!(tables(include_str!("../samples/1/journal.sql")), newest);
    assert_eq!(tables(include_str!("../samples/2/journal.sql")), newest);
}

#[test]
fn a_journal_of_a_later_format_asks_for_an_upgrade() {
    let sample = Sample::new(include_str!("../samples/2/journal.sql"));
    sample.connect().pragma_update(None, "user_version", 4).unwrap();
    let error = sample.open().unwrap_err();
    assert!(matches!(error, JournalError::NewerFormat { found: 4, .. }));
    assert!(ToolError::from(error).fix.contains("Upgrade"));
}
