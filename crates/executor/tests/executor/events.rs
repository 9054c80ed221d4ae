//! `get_events`, and `events` in the terminal.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use hashpower_sandbox::{Faults, Lag};
use serde_json::{Value, json};

use crate::rig::*;

fn kinds(page: &Value) -> Vec<&str> {
    page["events"].as_array().unwrap().iter().map(|event| event["kind"].as_str().unwrap()).collect()
}

/// A desk with no watcher, whose journal holds this many events.
fn with_events(count: usize) -> (Desk, Client) {
    let desk = Desk::new();
    let mut client = desk.client();
    client.ok("get_limits", json!({}));
    for _ in 0..count {
        desk.hold(PERPS, 1, 4_000);
        client.ok("get_limits", json!({}));
    }
    (desk, client)
}

#[test]
fn pages_hold_every_event_once_and_without_a_cursor_the_newest() {
    let (_desk, mut client) = with_events(5);
    let mut cursor = json!(0);
    let mut pages = Vec::new();
    for has_more in [true, true, false, false] {
        let page = client.ok("get_events", json!({ "cursor": cursor, "limit": 2 }));
        assert_eq!(page["hasMore"], has_more, "{page}");
        pages.push(page["events"].as_array().unwrap().iter().map(|event| event["id"].clone()).collect::<Value>());
        cursor = page["nextCursor"].clone();
    }
    assert_eq!(json!(pages), json!([[1, 2], [3, 4], [5], []]));
    let newest = client.ok("get_events", json!({ "limit": 1 }));
    assert_eq!((kinds(&newest), &newest["nextCursor"]), (vec!["position_changed"], &cursor));
    assert!(says(&newest["events"][0]["message"], "long 5") && newest["events"][0]["venue"] == "perps", "{newest}");
    for cursor in ["6", "-1", "soon"] {
        assert_eq!(client.error("get_events", json!({ "cursor": cursor }))["details"]["field"], "cursor");
    }
}

#[test]
fn a_wait_ends_with_the_next_fill_with_or_without_a_watcher() {
    for is_watched in [true, false] {
        let desk = Desk::new();
        let _watcher = is_watched.then(|| desk.watch());
        let mut client = desk.client();
        client.ok("place_order", bid("resting"));
        let quiet = client.ok("get_events", json!({ "waitSeconds": 1 }));
        assert_eq!((kinds(&quiet), says(&quiet["warnings"], "No watcher")), (vec![], !is_watched), "{quiet}");
        client.begin("get_events", json!({ "cursor": quiet["nextCursor"], "waitSeconds": 300 }));
        // This one gives up first, by which time the other is waiting.
        assert_eq!(kinds(&client.ok("get_events", json!({ "waitSeconds": 1 }))).len(), 0);
        desk.other_trades(PERPS, -1, 3_900);
        assert_eq!(kinds(&client.finish().unwrap()), ["order_filled"]);
    }
}

#[test]
fn an_account_that_nobody_can_read_is_not_passed_off_as_quiet() {
    let (desk, mut client) = with_events(1);
    desk.proxy.hook(|_| None);
    let page = client.ok("get_events", json!({}));
    assert!(kinds(&page).len() == 1 && says(&page["warnings"], "may be missing"), "{page}");
}

#[test]
fn a_caller_that_waits_keeps_its_orders_until_it_cancels_the_wait() {
    let desk = Desk::new();
    let _watcher = desk.watch();
    let mut client = desk.client();
    client.ok("place_order", bid("kept"));
    client.begin("get_events", json!({ "waitSeconds": 300 }));
    desk.set("heartbeat_seconds", "8");
    assert!(!holds_within(std::time::Duration::from_secs(12), || desk.orders().is_empty()));
    client.cancel();
    desk.reported("heartbeat_cancel");
}

#[test]
fn an_agent_sees_its_own_events_and_the_wallets_and_none_once_revoked() {
    let office = Office::new();
    let desk = &office.desk;
    let [mine, theirs] = ["mine", "theirs"].map(|name| office.hire(name, &[]));
    let _watcher = desk.watch();
    office.bid(&mine, "bid", 3_900);
    office.bid(&theirs, "bid", 3_890);
    desk.client().ok("place_order", order(PERPS, 1, 3_880, "GTC"));
    desk.let_watcher_act();
    desk.other_trades(PERPS, -3, 3_880);
    desk.until("each fill is told", || desk.events("order_filled").len() == 3);
    assert_eq!(office.outcome(&theirs, "set_tpsl", "stop", stop_loss(PERPS, 3_800)), "confirmed");
    desk.other_trades(PERPS, 3, 3_790);
    desk.set_mark(3_800);
    for kind in ["trigger", "trigger_completed"] {
        desk.reported(kind);
    }
    desk.set("confirm", "\"ask\"");
    office.bid(&theirs, "waits", 3_700);
    desk.reported("awaiting_approval");
    office.call(&theirs, "stop_all", json!({}));

    let seen_by = |token: &str| office.call(token, "get_events", json!({ "cursor": 0 })).1;
    let page = seen_by(&mine);
    assert_eq!(kinds(&page), ["watcher_started", "order_filled"]);
    assert!(says(&page, "$39.00") && !says(&page, "$38.90") && !says(&page, "$38.80"), "{page}");
    let their_page = seen_by(&theirs);
    for kind in ["order_filled", "trigger_fired", "trigger", "trigger_completed", "awaiting_approval", "stopped"] {
        assert_eq!(kinds(&their_page).iter().filter(|seen| **seen == kind).count(), 1, "{kind}: {their_page}");
    }
    assert_eq!(kinds(&desk.client().ok("get_events", json!({}))).len(), desk.journal().events().len());

    let wait = json!({ "cursor": page["nextCursor"], "waitSeconds": 80 });
    let url = format!("{}/api/v1/get_events", office.url);
    let token = mine.clone();
    let waiting = std::thread::spawn(move || post(&url, &[("authorization", &token)], &wait).unwrap());
    office.call(&mine, "get_events", json!({ "waitSeconds": 1 }));
    desk.run(&["agent", "revoke", "mine"]).unwrap();
    assert!(says(&waiting.join().unwrap().1["error"]["cause"], "revoked"));
}

#[test]
fn an_agent_hears_nothing_of_anothers_job() {
    let office = Office::new();
    let desk = &office.desk;
    let [mine, theirs] = ["mine", "theirs"].map(|name| office.hire(name, &["--actions", "work_order"]));
    let _watcher = desk.watch();
    let sale =
        json!({ "venue": "perps", "quantity": contracts(PERPS, -20), "price": price(3_950), "overSeconds": DAY });
    let id = office.call(&theirs, "work_order", with(sale, "requestId", "job")).1["jobId"].clone();
    desk.let_watcher_act();
    desk.other_trades(PERPS, 1, 4_001);
    desk.reported("order_filled");
    desk.let_watcher_act();
    desk.set("max_position_usdc", "1");
    desk.set_mark(4_100);
    desk.reported("job_blocked");
    desk.other_trades(PERPS, -1, 4_100);
    desk.client().ok("close_position", json!({ "venue": "perps" }));
    desk.reported("job_paused");
    office.call(&theirs, "stop_job", json!({ "jobId": id }));

    let [my_page, their_page] =
        [&mine, &theirs].map(|token| office.call(token, "get_events", json!({ "cursor": 0 })).1);
    assert_eq!(kinds(&my_page), ["watcher_started"]);
    for kind in ["job_started", "order_filled", "job_blocked", "job_paused", "job_ended"] {
        assert!(kinds(&their_page).contains(&kind), "{kind}: {their_page}");
    }
    assert_eq!(office.call(&mine, "get_jobs", json!({ "jobId": id })).1["error"]["code"], "not_found");
}

#[test]
fn behind_a_late_and_rationed_node_each_fill_is_told_once() {
    for is_watched in [true, false] {
        let desk = Desk::new().through(&["bad"]);
        let faults =
            Faults { lag: Some(Lag::Seconds(1)), rate_limit: Some(5), log_range: Some(10), ..Faults::default() };
        desk.set_faults("bad", faults);
        let _watcher = is_watched.then(|| desk.spawn_default_watcher());
        let mut client = desk.client();
        client.ok("place_order", order(PERPS, 2, 3_900, "GTC"));
        let mut cursor = json!(0);
        for position in ["long 1", "long 2"] {
            desk.other_trades(PERPS, -1, 3_900);
            eventually("the fill is told", || {
                let page = client.ok("get_events", json!({ "cursor": cursor, "waitSeconds": 30 }));
                cursor = page["nextCursor"].clone();
                says(&page["events"], position)
            });
        }
        assert_eq!([desk.events("order_filled").len(), desk.events("position_changed").len()], [2, 0]);
    }
}

#[test]
fn the_terminal_lists_and_follows() {
    let (desk, _client) = with_events(2);
    let listed = desk.run(&["events", "--cursor", "1"]).unwrap();
    assert!(listed.starts_with("#2 ") && listed.lines().count() == 1 && listed.contains("long 2"), "{listed}");

    let mut command = desk.command();
    command.args(["events", "--follow", "--json", "--limit", "1"]).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut following = Process(command.spawn().unwrap());
    let mut lines = BufReader::new(following.0.stdout.take().unwrap()).lines();
    let mut next = || serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap();
    assert_eq!(next()["id"], 2);
    desk.hold(PERPS, 1, 4_000);
    assert!(says(&next()["message"], "long 3"));
}
