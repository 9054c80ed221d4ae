//! Nodes that are behind, stand still, or take blocks back.

use std::time::Duration;

use hashpower_sandbox::{Faults, Lag, Reorg};
use serde_json::{Value, json};

use crate::rig::*;

fn lagging(lag: Lag) -> Faults {
    Faults { lag: Some(lag), ..Faults::default() }
}

/// Long 5 perps, with a bid to sell them to. The first node has not seen the purchase.
fn just_bought(nodes: &[&str]) -> (Desk, Client) {
    let desk = Desk::new().through(nodes);
    let mut client = desk.client();
    desk.other_trades(PERPS, 50, 3_990);
    desk.open(&mut client, PERPS, 5, 4_000);
    desk.set_faults(nodes[0], lagging(Lag::FrozenAt(desk.head() - 1)));
    (desk, client)
}

/// Calls a tool while the node is behind for 2 s, and once more if it asks for that.
fn call_through_lag(desk: &Desk, client: &mut Client, tool: &str, arguments: Value) -> Value {
    client.begin(tool, arguments.clone());
    std::thread::sleep(Duration::from_secs(2));
    desk.set_faults("late", Faults::default());
    client.finish().unwrap_or_else(|error| {
        assert_eq!(error["retryable"], true, "{error}");
        client.ok(tool, arguments)
    })
}

#[test]
fn a_close_waits_for_the_node_to_see_the_purchase() {
    let (desk, mut client) = just_bought(&["late"]);
    let result = call_through_lag(&desk, &mut client, "close_position", json!({ "requestId": "close" }));
    assert!(desk.is_flat(PERPS), "{}", result["summary"]);
}

#[test]
fn a_cancel_waits_for_the_node_to_see_the_order() {
    let desk = Desk::new().through(&["late"]);
    let mut client = desk.client();
    client.ok("place_order", bid("resting"));
    desk.set_faults("late", lagging(Lag::Blocks(1)));
    let result = call_through_lag(&desk, &mut client, "cancel_orders", json!({ "requestId": "cancel" }));
    assert_eq!(desk.resting(), [], "{}", result["summary"]);
}

#[test]
fn a_node_that_stays_behind_fails_every_process_retryably_and_is_no_reorg() {
    let (desk, mut client) = just_bought(&["late"]);
    let mut restarted = desk.client();
    for each in [&mut client, &mut restarted] {
        each.begin("close_position", json!({}));
    }
    assert!(desk.run(&["close"]).is_err(), "the terminal's close claims to be done");
    for each in [&mut client, &mut restarted] {
        let error = each.finish().unwrap_err();
        assert_eq!((&error["retryable"], &error["details"]["signed"]), (&json!(true), &json!(false)), "{error}");
    }
    assert!(!desk.run(&["history"]).unwrap_or_default().contains("unknown"));

    desk.set_faults("late", Faults::default());
    assert_eq!((client.used("max_daily_usdc").as_str(), desk.mined()), ("200", 1));
}

#[test]
fn a_close_goes_to_the_next_url_when_the_first_is_behind() {
    let (desk, mut client) = just_bought(&["late", "current"]);
    let result = client.ok("close_position", json!({}));
    assert!(desk.is_flat(PERPS), "{}", result["summary"]);
}

#[test]
fn the_read_tools_never_show_the_position_from_before_the_last_trade() {
    for tool in ["get_positions", "get_account"] {
        let (desk, _) = just_bought(&["late"]);
        let result = call_through_lag(&desk, &mut desk.client(), tool, json!({ "wallet": desk.wallet }));
        let current = desk.client().ok(tool, json!({ "wallet": desk.wallet }));
        assert_eq!(result["summary"], current["summary"], "{tool}");
    }
}

/// Long 5 perps with a stop at $38, and more than enough bids to flip the position.
fn stopped_at_38(nodes: &[&str]) -> (Desk, Process) {
    let desk = Desk::new().through(nodes);
    desk.hold(PERPS, 5, 4_000);
    desk.other_trades(PERPS, 50, 3_790);
    let watcher = desk.protect(PERPS, 3_800);
    (desk, watcher)
}

#[test]
fn a_stop_fires_through_the_second_url_when_the_first_stands_still() {
    let (desk, _watcher) = stopped_at_38(&["frozen", "current"]);
    desk.set_faults("frozen", lagging(Lag::Frozen));
    desk.set_mark(3_800);
    desk.expect_prompt_close(PERPS);
    desk.reported("trigger_completed");
}

#[test]
fn a_watcher_that_starts_on_a_frozen_url_finds_the_one_that_is_ahead() {
    let (desk, watcher) = stopped_at_38(&["frozen", "also-frozen", "current"]);
    drop(watcher);
    for node in ["frozen", "also-frozen"] {
        desk.set_faults(node, lagging(Lag::Frozen));
    }
    desk.set_mark(3_800);
    let _watcher = desk.spawn_default_watcher();
    desk.expect_prompt_close(PERPS);
}

#[test]
fn an_idle_chain_is_checked_against_the_next_url_but_is_not_frozen() {
    let (desk, _watcher) = stopped_at_38(&["first", "second"]);
    desk.until("the second is asked", || desk.sandbox.traffic("second").unwrap().requests > 0);
    desk.set_mark(3_800);
    desk.reported("trigger_completed");
    assert_eq!(desk.asked("second", "eth_sendRawTransaction"), 0);
    assert_eq!([desk.events("node_behind"), desk.events("unreachable")].concat(), [""; 0]);
}

/// Fires the stop, and returns the block in which the mark reached it.
fn fire(desk: &Desk) -> u64 {
    desk.set_mark(3_800);
    let reached = desk.head();
    desk.reported("trigger_completed");
    reached
}

pub fn undo_blocks_after(desk: &Desk, block: u64, requeue: bool) {
    desk.sandbox.reorg(Reorg { depth: desk.head() - block, requeue, shorten: false }).unwrap();
}

#[test]
fn a_stop_whose_trade_a_reorg_removes_is_armed_again_and_closes_once() {
    let (desk, _watcher) = stopped_at_38(&["node"]);
    let nonce = desk.mined();
    let reached = fire(&desk);
    undo_blocks_after(&desk, reached, false);
    desk.reported("trigger_rearmed");
    desk.expect_prompt_close(PERPS);
    desk.let_watcher_act();
    assert!(desk.is_flat(PERPS), "{}", desk.position(PERPS));
    assert!(desk.mined() <= nonce + 2, "at most a no-op and one close");
}

#[test]
fn a_reorg_while_the_watcher_is_down_does_not_lose_the_stop() {
    let (desk, watcher) = stopped_at_38(&["node"]);
    let reached = fire(&desk);
    drop(watcher);
    undo_blocks_after(&desk, reached - 1, false);
    desk.set_mark(3_800);
    assert_eq!(desk.position(PERPS), 5);
    let _watcher = desk.spawn_watcher();
    desk.reported("trigger_rearmed");
    desk.expect_prompt_close(PERPS);
    desk.let_watcher_act();
    assert!(desk.is_flat(PERPS), "{}", desk.position(PERPS));
}

#[test]
fn a_close_that_comes_back_after_a_reorg_is_not_made_a_second_time() {
    let (desk, _watcher) = stopped_at_38(&["node"]);
    let reached = fire(&desk);
    desk.sandbox.hold_transactions(true).unwrap();
    undo_blocks_after(&desk, reached, true);
    assert_eq!(desk.position(PERPS), 5);
    desk.reported("trigger_rearmed");
    let readings = desk.asked("node", "eth_call");
    desk.until("it has had time to sign another", || desk.asked("node", "eth_call") > readings + 10);
    desk.sandbox.hold_transactions(false).unwrap();
    desk.expect_prompt_close(PERPS);
    desk.let_watcher_act();
    assert!(desk.is_flat(PERPS), "{}", desk.position(PERPS));
}
