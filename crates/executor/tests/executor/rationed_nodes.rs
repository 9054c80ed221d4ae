//! Nodes that limit their rate, their quota or their logs.

use std::time::Duration;

use hashpower_core::Action;
use hashpower_sandbox::{Faults, Provider};
use serde_json::json;

use crate::rig::*;

#[test]
fn a_stop_closes_on_a_node_that_serves_five_requests_a_second() {
    for (rate, provider) in [(5, Provider::Alchemy), (3, Provider::Base)] {
        let desk = Desk::new().through(&["slow"]);
        desk.hold(PERPS, 5, 4_000);
        desk.other_trades(PERPS, 5, 3_790);
        drop(desk.protect(PERPS, 3_800));
        desk.set_faults("slow", Faults { rate_limit: Some(rate), provider, ..Faults::default() });
        let _watcher = desk.spawn_default_watcher();
        desk.set_mark(3_800);
        desk.expect_prompt_close(PERPS);
    }
}

#[test]
fn a_client_trades_on_a_node_that_serves_five_requests_a_second() {
    let desk = Desk::new().through(&["slow"]);
    desk.set_faults("slow", Faults { rate_limit: Some(5), provider: Provider::Infura, ..Faults::default() });
    let mut client = desk.client();
    desk.open(&mut client, PERPS, 5, 4_000);
    desk.other_trades(PERPS, 5, 4_000);
    client.ok("close_position", json!({}));
    assert!(desk.is_flat(PERPS));
}

#[test]
fn a_stop_does_not_wait_for_logs_that_stall_after_a_maker_fill() {
    // A stalled request is given up after 10 s, so a stop that waited for one would miss this.
    const SOONER_THAN_A_TIMEOUT: Duration = Duration::from_secs(9);

    for is_fill_seen_first in [true, false] {
        let desk = Desk::new().through(&["stalling"]);
        desk.hold(PERPS, 5, 4_000);
        desk.client().ok("place_order", order(PERPS, 1, 3_900, "GTC"));
        let mut watcher = Some(desk.protect(PERPS, 3_800)).filter(|_| is_fill_seen_first);
        desk.set_faults("stalling", Faults { log_stall_seconds: 60, ..Faults::default() });
        desk.other_trades(PERPS, -1, 3_900);
        desk.other_trades(PERPS, 6, 3_790);
        if is_fill_seen_first {
            std::thread::sleep(Duration::from_millis(500));
        }
        desk.set_mark(3_800);
        watcher.get_or_insert_with(|| desk.spawn_watcher());
        assert!(holds_within(SOONER_THAN_A_TIMEOUT, || desk.is_flat(PERPS)), "{}", desk.latest_events());
    }
}

#[test]
fn a_spent_quota_is_named_and_is_not_worth_retrying() {
    for provider in [Provider::Alchemy, Provider::Infura] {
        let desk = Desk::new().through(&["spent"]);
        desk.set_faults("spent", Faults { out_of_quota: true, provider, ..Faults::default() });
        let error = desk.client().error("cancel_orders", json!({}));
        assert_eq!((&error["code"], &error["retryable"]), (&json!("quota_spent"), &json!(false)), "{error}");
        assert!(says(&error["cause"], "quota") && !says(&error["fix"], "few seconds"), "{error}");
    }
}

#[test]
fn a_spent_quota_is_reported_even_while_another_url_answers() {
    for nodes in [&["spent"][..], &["spent", "spare"]] {
        let desk = Desk::new().through(nodes);
        let _watcher = desk.watch();
        desk.set_faults("spent", Faults { out_of_quota: true, ..Faults::default() });
        assert!(desk.reported("quota_spent").contains("quota"));
    }
}

const LOG_RANGES: [(u64, Provider); 4] =
    [(5, Provider::QuickNode), (10, Provider::Alchemy), (500, Provider::Base), (0, Provider::Base)];

fn limit_logs(desk: &Desk, node: &str, (range, provider): (u64, Provider)) {
    desk.set_faults(node, Faults { log_range: Some(range), provider, ..Faults::default() });
}

fn mine_past_every_range(desk: &Desk) {
    rpc(desk.sandbox.url(), "anvil_mine", json!(["0x258"]));
}

#[test]
fn a_withdrawal_made_elsewhere_is_no_loss_whatever_the_log_range() {
    for range in LOG_RANGES {
        let desk = Desk::new().through(&["narrow"]);
        limit_logs(&desk, "narrow", range);
        let mut client = desk.client();
        assert_eq!(client.used("max_daily_loss_usdc"), "0");
        desk.sandbox.act(desk.wallet, &Action::Withdraw { amount: usdc(700) }).unwrap();
        mine_past_every_range(&desk);
        client.ok("place_order", bid("after"));
        assert_eq!(client.used("max_daily_loss_usdc"), "0", "{range:?}");
    }
}

#[test]
fn a_fill_is_told_from_a_cancel_made_elsewhere_whatever_the_log_range() {
    for range in LOG_RANGES {
        let desk = Desk::new().through(&["narrow"]);
        limit_logs(&desk, "narrow", range);
        let mut client = desk.client();
        client.ok("place_order", order(PERPS, 3, 3_900, "GTC"));
        desk.other_trades(PERPS, -1, 3_900);
        desk.sandbox.act(desk.wallet, &Action::Cancel { venue: PERPS.venue(), id: desk.orders()[0].id }).unwrap();
        mine_past_every_range(&desk);
        assert_eq!(client.used("max_daily_usdc"), "39", "{range:?}");
    }
}

#[test]
fn a_url_is_not_given_up_for_its_log_range() {
    for range in LOG_RANGES {
        let desk = Desk::new().through(&["narrow", "spare"]);
        limit_logs(&desk, "narrow", range);
        let mut client = desk.client();
        client.ok("get_limits", json!({}));
        desk.sandbox.act(desk.wallet, &Action::Withdraw { amount: usdc(70) }).unwrap();
        mine_past_every_range(&desk);
        client.ok("get_limits", json!({}));
        client.ok("place_order", bid("after"));
        assert_eq!(desk.asked("spare", "eth_sendRawTransaction"), 0, "{range:?}");
    }
}
