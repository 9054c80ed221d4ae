//! A policy file that a failed save has spoiled, a full disk, and a clock that steps back.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use serde_json::json;
use tempfile::TempDir;

use crate::rig::*;

#[test]
fn after_a_failed_save_the_last_good_policy_governs_exits_and_alerts() {
    let spoilers: [fn(&str) -> String; 5] = [
        |whole| whole.split_inclusive('\n').take(22).collect(),
        |_| String::new(),
        |whole| whole.lines().take(2).collect::<Vec<_>>().join("\n"),
        |whole| whole.split_inclusive("\nmax_daily_us").next().unwrap().to_owned(),
        |whole| "\0".repeat(whole.len()),
    ];
    for (case, spoil) in spoilers.into_iter().enumerate() {
        let desk = Desk::new();
        desk.hold(PERPS, 5, 4_000);
        let webhook = desk.webhook();
        drop(desk.protect(PERPS, 3_800));
        let path = desk.home().join("policy.toml");
        fs::write(&path, spoil(&fs::read_to_string(&path).unwrap())).unwrap();

        desk.other_trades(PERPS, 5, 3_700);
        desk.set_mark(3_800);
        let _watcher = desk.spawn_watcher();
        desk.expect_prompt_close(PERPS);
        webhook.posted("policy_unreadable");
        webhook.posted("trigger_completed");
        assert!(desk.run(&["check"]).is_err(), "case {case}");
        assert_eq!(desk.client().error("place_order", order(PERPS, 1, 3_000, "GTC"))["code"], "policy_unreadable");
    }
}

#[test]
fn a_wrong_line_of_the_settings_is_named() {
    let desk = Desk::new();
    let path = desk.home().join("settings.toml");
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("\"0x", "\"0x1")).unwrap();
    assert!(desk.run(&["status"]).unwrap_err().contains("settings.toml: line 3"));
}

/// A small file system, unmounted when dropped.
struct Disk(PathBuf);

impl Disk {
    fn mount(folder: &Path) -> Option<Self> {
        let mounted = Command::new("mount").args(["-t", "tmpfs", "-o", "size=32m", "tmpfs"]).arg(folder).output();
        mounted.is_ok_and(|output| output.status.success()).then(|| Self(folder.to_owned()))
    }

    fn fill(&self) {
        let mut filler = fs::File::options().create(true).append(true).open(self.0.join("filler")).unwrap();
        while filler.write_all(&[0; 4_096]).is_ok() {}
    }

    fn free(&self) {
        fs::remove_file(self.0.join("filler")).unwrap();
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("-l").arg(&self.0).output();
    }
}

/// Runs `test` on a wallet that is long 5 perps, with its home on a disk of its own.
fn on_a_small_disk(test: impl FnOnce(&Desk, &Disk)) {
    let folder = TempDir::new().unwrap();
    let Some(disk) = Disk::mount(folder.path()) else {
        // Straight to the stream, since the test harness hides what a passing test prints.
        std::io::stderr().write_all(b"SKIPPED a full-disk test: this user may not mount a tmpfs\n").unwrap();
        return;
    };
    let desk = Desk::in_folder(Arc::new(exchange()), TempDir::new_in(folder.path()).unwrap());
    desk.sandbox.deposit(desk.wallet, usdc(1_000)).unwrap();
    desk.open(&mut desk.client(), PERPS, 5, 4_000);
    test(&desk, &disk);
}

#[test]
fn on_a_full_disk_a_stop_still_fires_and_its_alerts_leave() {
    on_a_small_disk(|desk, disk| {
        let webhook = desk.webhook();
        let _watcher = desk.protect(PERPS, 3_800);
        disk.fill();
        desk.other_trades(PERPS, 5, 3_790);
        desk.set_mark(3_800);
        assert!(holds_within(PROMPTLY, || desk.is_flat(PERPS)), "the stop did not fire");
        webhook.posted("disk_full");
        webhook.posted("trigger_fired");
    });
}

#[test]
fn on_a_disk_that_keeps_filling_alerts_still_leave() {
    on_a_small_disk(|desk, disk| {
        let webhook = desk.webhook();
        let _watcher = desk.watch();
        let is_posted = |kind: &str| {
            disk.fill();
            webhook.seen().iter().any(|event| event["kind"] == kind)
        };
        eventually("the full disk is posted", || is_posted("disk_full"));
        desk.sandbox.halt(true).unwrap();
        eventually("the halt is posted", || is_posted("halted"));
    });
}

#[test]
fn on_a_full_disk_stop_and_close_work_and_new_risk_waits_for_space() {
    on_a_small_disk(|desk, disk| {
        desk.client().ok("place_order", bid("resting"));
        desk.other_trades(PERPS, 5, 3_990);
        disk.fill();
        desk.run(&["stop"]).unwrap();
        assert_eq!(desk.resting(), []);
        desk.run(&["close"]).unwrap();
        assert!(desk.is_flat(PERPS));

        desk.run(&["resume"]).unwrap();
        let error = desk.client().error("place_order", bid("while-full"));
        assert!(says(&error, "disk") && error["details"]["signed"] == false, "{error}");
        disk.free();
        desk.client().ok("place_order", bid("afterwards"));
    });
}

#[test]
fn refused_requests_in_a_loop_do_not_grow_the_journal_without_bound() {
    const MOST_BYTES: u64 = 3_000_000;

    let desk = Desk::new();
    let mut client = desk.client();
    let signed = client.ok("place_order", bid("signed"));
    let too_many = batch((0..50).map(|rung| order(PERPS, 1, 1_000 - rung, "GTC")));
    // Kept whole, these would take over 4 MB.
    for _ in 0..500 {
        client.refused_by("max_orders_per_minute", "place_order", too_many.clone());
    }
    assert!(desk.journal().size() < MOST_BYTES, "{} bytes", desk.journal().size());
    assert_eq!(client.ok("place_order", bid("signed"))["transactions"], signed["transactions"]);
    assert_eq!(desk.mined(), 1);
}

#[test]
fn an_unsent_order_expires_when_the_clock_steps_back_an_hour() {
    let desk = Desk::new();
    desk.proxy.hook(|request| if request.is("eth_sendRawTransaction") { None } else { request.forward() });
    let arguments = with(bid("brief"), "validForSeconds", 5);
    let mut client = desk.client();
    client.begin("place_order", arguments.clone());
    eventually("it is signed", || !desk.proxy.offered().is_empty());
    drop(client);
    desk.journal().step_clock_back(3_600);

    desk.proxy.heal();
    let mut client = desk.client();
    eventually("its nonce is used", || desk.mined() == 1);
    assert_eq!(desk.resting(), []);
    assert_eq!(client.error("place_order", arguments)["code"], "expired");
}

#[test]
fn a_question_lapses_when_the_clock_steps_back_an_hour() {
    let desk = Desk::new();
    desk.set("confirm", "\"ask\"");
    let mut client = desk.client();
    client.ok("place_order", bid("asked"));
    desk.journal().step_clock_back(3_600);
    assert!(desk.run(&["approve", "asked"]).is_err());
    assert_eq!(
        (&client.ok("get_operation", json!({ "requestId": "asked" }))["status"], desk.mined()),
        (&json!("expired"), 0)
    );
}
