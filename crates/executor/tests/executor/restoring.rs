//! Homes and journals that are put back from a copy.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime};

use hashpower_sandbox::{Faults, Lag};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::rig::*;

const JOURNAL: &str = "journal.sqlite";

/// A home, copied as the manual says. A watcher may be running.
struct Backup(TempDir);

impl Backup {
    fn of(desk: &Desk) -> Self {
        let folder = TempDir::new().unwrap();
        ["key", "settings.toml", "policy.toml", "seal"].iter().for_each(|name| copy(&desk.home(), name, folder.path()));
        let journal = rusqlite::Connection::open(desk.home().join(JOURNAL)).unwrap();
        journal.execute("VACUUM INTO ?", [folder.path().join(JOURNAL).to_str()]).unwrap();
        Self(folder)
    }

    fn restore(&self, desk: &Desk) {
        fs::remove_dir_all(desk.home()).unwrap();
        fs::create_dir(desk.home()).unwrap();
        copy(self.0.path(), ".", &desk.home());
    }

    fn restore_journal(&self, desk: &Desk) {
        delete_journal(desk);
        copy(self.0.path(), JOURNAL, &desk.home());
    }
}

/// It keeps every time that a tool can keep.
fn copy(from: &Path, name: &str, to: &Path) {
    assert!(Command::new("cp").arg("-Rp").arg(from.join(name)).arg(to).status().unwrap().success());
}

fn delete_journal(desk: &Desk) {
    for suffix in ["", "-wal", "-shm"] {
        let _ = fs::remove_file(desk.home().join(format!("{JOURNAL}{suffix}")));
    }
}

#[track_caller]
fn expect_held(desk: &Desk, arguments: Value) {
    let error = desk.client().error("place_order", arguments);
    assert!(error["code"] == "journal_behind" && error["details"]["signed"] == false, "{error}");
}

#[test]
fn an_order_that_an_older_journal_lacks_is_not_sent_again() {
    let ways: [fn(&Backup, &Desk); 3] = [Backup::restore, Backup::restore_journal, |_, desk| delete_journal(desk)];
    for go_back in ways {
        let desk = Desk::new();
        desk.client().ok("place_order", bid("before"));
        let backup = Backup::of(&desk);
        desk.client().ok("place_order", bid("after"));
        go_back(&backup, &desk);

        expect_held(&desk, bid("after"));
        let (is_well, status) = desk.status();
        assert!(!is_well && status.contains("of the wallet's transactions") && status.contains("budgets"), "{status}");
        assert_eq!(desk.client().error("get_operation", json!({ "requestId": "other" }))["code"], "journal_behind");
        assert_eq!(desk.orders().len(), 2);
        desk.client().ok("cancel_orders", json!({}));

        desk.run(&["resume"]).unwrap();
        expect_held(&desk, bid("after"));
        desk.client().ok("place_order", bid("new"));
        assert_eq!((desk.orders().len(), desk.status().0), (1, true));
    }
}

#[test]
fn a_home_that_was_only_moved_goes_on_and_may_share_its_key() {
    let desk = Desk::new();
    desk.client().ok("place_order", bid("before"));
    Backup::of(&desk).restore(&desk);
    assert_eq!(desk.client().ok("place_order", bid("before"))["replayed"], true);
    desk.client().ok("place_order", bid("moved"));
    desk.send_usdc_away(usdc(1));
    desk.client().ok("place_order", bid("shared"));
    assert_eq!(desk.orders().len(), 3);
}

#[test]
fn a_copy_of_a_home_that_had_just_been_moved_is_found_out_too() {
    let desk = Desk::new();
    desk.client().ok("place_order", bid("before"));
    Backup::of(&desk).restore(&desk);
    desk.client().ok("place_order", bid("moved"));
    let backup = Backup::of(&desk);
    desk.client().ok("place_order", bid("after"));
    backup.restore(&desk);
    expect_held(&desk, bid("after"));
}

#[test]
fn a_home_that_was_moved_long_ago_may_share_its_key_without_having_signed() {
    let desk = Desk::new();
    desk.client().ok("place_order", bid("before"));
    Backup::of(&desk).restore(&desk);
    let mut client = desk.client();
    client.ok("get_limits", json!({}));
    let an_hour_ago = SystemTime::now() - Duration::from_secs(3_600);
    fs::File::open(desk.home().join("seal")).unwrap().set_modified(an_hour_ago).unwrap();
    client.ok("get_limits", json!({}));
    desk.send_usdc_away(usdc(1));
    client.ok("place_order", bid("shared"));
}

#[test]
fn a_node_as_old_as_the_copy_does_not_vouch_for_it() {
    let desk = Desk::new().through(&["late"]);
    desk.client().ok("place_order", bid("before"));
    let (backup, block) = (Backup::of(&desk), desk.head());
    desk.client().ok("place_order", bid("after"));
    backup.restore(&desk);
    desk.set_faults("late", Faults { lag: Some(Lag::FrozenAt(block)), ..Faults::default() });
    assert!(desk.status().0);
    desk.set_faults("late", Faults::default());
    expect_held(&desk, bid("after"));
}

#[test]
fn a_share_that_has_closed_is_not_closed_again_and_the_stop_loss_still_fires() {
    restore_after_a_share_has_closed(false);
}

#[test]
fn a_share_is_not_closed_again_when_a_late_node_catches_up() {
    restore_after_a_share_has_closed(true);
}

fn restore_after_a_share_has_closed(is_node_late: bool) {
    let desk = Desk::new().through(&["node"]);
    desk.hold(PERPS, 8, 4_000);
    let watcher = desk.protect(PERPS, 3_800);
    desk.client().ok("set_tpsl", json!({ "venue": "perps", "takeProfit": price(4_200), "fractionBps": 5_000 }));
    let (backup, block) = (Backup::of(&desk), desk.head());
    desk.other_trades(PERPS, 8, 4_190);
    desk.set_mark(4_200);
    desk.reported("trigger_completed");
    drop(watcher);
    backup.restore(&desk);

    desk.set_faults("node", Faults { lag: is_node_late.then_some(Lag::FrozenAt(block)), ..Faults::default() });
    let calls = desk.asked("node", "eth_call");
    let _watcher = desk.spawn_watcher();
    eventually("it has read several times", || desk.asked("node", "eth_call") > calls + 10);
    desk.set_faults("node", Faults::default());
    desk.let_watcher_act();
    assert_eq!(desk.position(PERPS), 4);
    desk.reported("journal_behind");
    assert!(desk.reported("trigger_ended").contains("take-profit"));
    desk.set_mark(3_800);
    desk.expect_prompt_close(PERPS);
}

#[test]
fn a_job_does_not_trade_again_what_it_traded_after_the_copy() {
    let desk = Desk::new();
    let watcher = desk.watch();
    let terms =
        json!({ "venue": "perps", "quantity": contracts(PERPS, -5), "price": price(3_900), "overSeconds": 36_000 });
    desk.client().ok("work_order", terms);
    desk.let_watcher_act();
    let backup = Backup::of(&desk);
    desk.other_trades(PERPS, 5, 4_000);
    desk.pass(35_000);
    desk.reported("job_ended");
    drop(watcher);
    backup.restore(&desk);

    desk.other_trades(PERPS, 5, 4_000);
    let _watcher = desk.watch();
    assert!(desk.reported("job_paused").contains("older than the chain"));
    desk.run(&["resume"]).unwrap();
    desk.pass(60);
    desk.await_watcher();
    assert_eq!((desk.position(PERPS), desk.resting()), (-5, vec![]));
}

#[test]
fn a_key_restored_without_its_journal_waits_for_the_owner() {
    let (desk, elsewhere) = (Desk::new(), TempDir::new().unwrap());
    let file = elsewhere.path().join("backup.json");
    let with_password = || {
        let mut command = desk.command();
        command.env("HASHPOWER_KEYSTORE_PASSWORD", "a long password");
        command
    };
    assert!(run(with_password().arg("backup").arg(&file), "").unwrap().contains("does not hold the policy"));
    desk.client().ok("place_order", bid("sent"));
    fs::remove_dir_all(desk.home()).unwrap();
    run(with_password().arg("restore").arg(&file).args(["--network", "sandbox"]), "").unwrap();
    expect_held(&desk, bid("sent"));
}
