//! What the owner hears of without asking for it.

use hashpower_core::{Action, Market, Usdc};
use hashpower_sandbox::Options;
use serde_json::json;

use crate::rig::*;

/// Short 60 futures at $40 on $1,000, which is liquidated at about $51.50.
fn hedged() -> (Desk, Market) {
    let desk = Desk::funded(exchange_with(Options { liquidate: true, ..Options::default() }), 1_000);
    let future = desk.future(2);
    desk.hold(future, -60, 4_000);
    (desk, future)
}

fn rally_slowly_to_60(desk: &Desk) {
    for dollars in 41..=60 {
        desk.set_mark(dollars * 100);
        desk.let_watcher_act();
    }
}

fn place_of(desk: &Desk, kind: &str) -> usize {
    desk.reported(kind);
    desk.journal().events().iter().position(|event| event.kind == kind).unwrap()
}

#[test]
fn under_a_new_policy_a_hedge_with_spare_usdc_survives_a_slow_rally() {
    let (desk, future) = hedged();
    let webhook = desk.webhook();
    let _watcher = desk.watch();
    rally_slowly_to_60(&desk);
    assert_eq!(desk.position(future), -60, "{}", desk.latest_events());
    webhook.posted("margin_low");
    webhook.posted("guard_top_up");
}

#[test]
fn with_the_guard_off_an_alert_comes_before_a_liquidation_and_another_after_it() {
    let (desk, future) = hedged();
    desk.set("margin_guard", "false");
    desk.set("margin_guard_distance_bps", "");
    let webhook = desk.webhook();
    let _watcher = desk.watch();
    desk.set_mark(4_600);
    webhook.posted("margin_low");
    assert_eq!(desk.position(future), -60);
    rally_slowly_to_60(&desk);
    assert!(desk.position(future) > -60);
    webhook.posted("liquidated");
    assert!(desk.status().1.contains("liquidated"));
}

#[test]
fn a_guard_with_nothing_to_top_up_from_says_so_before_the_liquidation() {
    let (desk, _) = hedged();
    desk.send_usdc_away(usdc(10_000));
    let _watcher = desk.watch();
    rally_slowly_to_60(&desk);
    assert!(place_of(&desk, "guard_unfunded") < place_of(&desk, "liquidated"));
}

#[test]
fn a_jump_that_leaves_debt_is_told_by_events_status_and_the_account() {
    for is_watching in [true, false] {
        let (desk, future) = hedged();
        let mut watcher = Some(desk.watch()).filter(|_| is_watching);
        desk.set_mark(7_000);
        assert!(desk.is_flat(future) && desk.account().debt > Usdc::ZERO);
        let debt = desk.account().debt.dollars().to_string();
        let (_, printed) = desk.status();
        assert!(printed.to_lowercase().contains("debt") && printed.contains(&debt), "{printed}");

        watcher.get_or_insert_with(|| desk.spawn_watcher());
        desk.reported("liquidated");
        assert!(desk.reported("debt").contains(&debt));
        let account = desk.client().ok("get_account", json!({ "wallet": desk.wallet }));
        assert!(says(&json!([account["summary"], account["warnings"]]), "debt"), "{account}");
    }
}

#[test]
fn a_maker_fill_is_an_event_and_a_cancel_is_not() {
    let desk = Desk::new();
    let mut client = desk.client();
    let _watcher = desk.watch();
    client.ok("place_order", bid("cancelled"));
    desk.let_watcher_act();
    client.ok("cancel_orders", json!({}));
    client.ok("place_order", order(PERPS, 10, 3_850, "GTC"));
    desk.let_watcher_act();
    desk.other_trades(PERPS, -6, 3_850);
    assert!(desk.reported("order_filled").contains("$38.50"));
    desk.other_trades(PERPS, -4, 3_850);
    desk.until("the rest is reported", || desk.events("order_filled").len() == 2);
}

#[test]
fn a_fill_that_a_client_reads_first_is_still_an_event() {
    let desk = Desk::new();
    let mut client = desk.client();
    client.ok("place_order", bid("filled"));
    drop(desk.watch());
    desk.other_trades(PERPS, -1, 3_900);
    client.ok("get_limits", json!({}));
    let _watcher = desk.watch();
    desk.reported("order_filled");
}

#[test]
fn a_trade_made_elsewhere_with_the_key_is_an_event() {
    let desk = Desk::new();
    let _watcher = desk.watch();
    desk.hold(PERPS, 3, 4_000);
    desk.reported("position_changed");
}

#[test]
fn an_operation_that_awaits_approval_is_an_event() {
    let desk = Desk::new();
    desk.set("confirm", "\"ask\"");
    let webhook = desk.webhook();
    let _watcher = desk.watch();
    desk.client().ok("place_order", bid("waiting"));
    assert!(says(&webhook.posted("awaiting_approval")["message"], "$39.00"));
}

#[test]
fn a_wallet_that_is_emptied_elsewhere_is_an_event() {
    let desk = Desk::new();
    let _watcher = desk.watch();
    desk.client().ok("deposit", json!({ "amount": usdc(100) }));
    desk.let_watcher_act();
    assert_eq!(desk.events("wallet_emptied").len(), 0);
    desk.sandbox.act(desk.wallet, &Action::Withdraw { amount: usdc(1_100) }).unwrap();
    desk.send_usdc_away(usdc(11_000));
    desk.reported("wallet_emptied");
}

#[test]
fn a_policy_that_is_about_to_expire_is_an_event_until_it_is_renewed() {
    let desk = Desk::new();
    let _watcher = desk.watch();
    assert_eq!(desk.events("policy_expiring").len(), 0);
    desk.set("expires", &utc(now() + 2 * DAY));
    desk.reported("policy_expiring");
    desk.set("expires", &utc(now() + 30 * DAY));
    desk.reported("policy_expiring_cleared");
}

/// Whether `status` succeeds, and the status of the deep health check.
fn health(office: &Office, token: &str) -> (bool, u16) {
    let (status, _) = get(&format!("{}/health?deep=1", office.url), &[("authorization", token)]).unwrap();
    (office.desk.status().0, status)
}

#[test]
fn status_and_deep_health_fail_while_a_stop_has_no_watcher() {
    let office = Office::new();
    let desk = &office.desk;
    let token = office.hire("monitor", &[]);
    desk.set("margin_guard", "false");
    desk.hold(PERPS, 5, 4_000);
    assert_eq!(health(&office, &token), (true, 200), "nothing depends on a watcher yet");
    let watcher = desk.protect(PERPS, 3_800);
    assert_eq!(health(&office, &token), (true, 200));
    drop(watcher);
    assert_eq!(health(&office, &token), (false, 503));
    desk.client().ok("set_tpsl", json!({ "venue": "perps", "remove": "both" }));
    assert_eq!(health(&office, &token), (true, 200));
}

#[test]
fn status_fails_while_the_guard_a_settlement_or_a_reduce_only_order_has_no_watcher() {
    let dependents: [fn(&Desk); 3] = [
        |desk| desk.set("margin_guard", "true"),
        |desk| desk.hold(desk.future(0), -5, 4_000),
        |desk| drop(desk.client().ok("place_order", with(order(PERPS, -5, 4_100, "GTC"), "reduceOnly", true))),
    ];
    for (case, depend) in dependents.into_iter().enumerate() {
        let desk = Desk::new();
        desk.set("margin_guard", "false");
        desk.hold(PERPS, 5, 4_000);
        depend(&desk);
        let (succeeds, printed) = desk.status();
        assert!(!succeeds && printed.contains("watcher"), "case {case}: {printed}");
        let _watcher = desk.watch();
        assert!(desk.status().0, "case {case}");
    }
}
