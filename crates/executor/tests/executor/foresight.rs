//! What the owner is told before it matters, and what explains things afterwards.

use hashpower_core::Market;
use hashpower_sandbox::Options;
use serde_json::json;

use crate::rig::*;

fn liquidating() -> Desk {
    Desk::funded(exchange_with(Options { liquidate: true, ..Options::default() }), 1_000)
}

/// Long 300 of the first future against 300 of the next, on $1,000. Either leg alone needs more than that.
fn spread() -> (Desk, Market) {
    let desk = liquidating();
    let [near, far] = [0, 1].map(|index| desk.future(index));
    for _ in 0..3 {
        desk.hold(near, 100, 4_000);
        desk.hold(far, -100, 4_000);
    }
    (desk, far)
}

#[test]
fn gas_above_the_exit_cap_is_an_alert_before_any_stop_is_reached() {
    let desk = Desk::new();
    desk.set("margin_guard", "false");
    desk.hold(PERPS, 5, 4_000);
    desk.sandbox.set_base_fee(60 * GWEI).unwrap();
    let _watcher = desk.watch();
    desk.let_watcher_act();
    assert_eq!(desk.events("exit_gas_high").len(), 0, "nothing would be sent");
    desk.sandbox.set_base_fee(40 * GWEI).unwrap();
    desk.client().ok("set_tpsl", stop_loss(PERPS, 3_800));
    desk.sandbox.set_base_fee(70 * GWEI).unwrap();
    assert!(desk.reported("exit_gas_high").contains("max_exit_gas_gwei (50)"));
    assert_eq!(desk.events("trigger_fired").len(), 0);
    desk.set("max_exit_gas_gwei", "100");
    desk.reported("exit_gas_high_cleared");
}

#[test]
fn nothing_to_close_names_the_liquidation_of_that_market_until_it_is_traded_again() {
    let desk = liquidating();
    let future = desk.future(2);
    desk.hold(future, -60, 4_000);
    let mut client = desk.client();
    client.ok("get_limits", json!({}));
    desk.set_mark(7_000);
    let mut close = |arguments| client.ok("close_position", arguments)["summary"].clone();
    let summary = close(json!({}));
    assert!(
        says(&summary, "nothing to close") && says(&summary, "was liquidated") && says(&summary, "short 60"),
        "{summary}"
    );
    assert!(!says(&close(json!({ "venue": "perps" })), "liquidated"));
    assert!(desk.run(&["close"]).unwrap().contains("was liquidated"));

    desk.sandbox.deposit(desk.wallet, usdc(9_000)).unwrap();
    desk.set("max_daily_loss_usdc", "100000");
    desk.open(&mut client, future, 1, 7_000);
    desk.open(&mut client, future, -1, 7_000);
    assert!(!says(&client.ok("close_position", json!({}))["summary"], "liquidated"));
}

#[test]
fn the_margin_alert_looks_ahead_to_one_leg_of_a_spread_expiring() {
    let (desk, _) = spread();
    desk.set("margin_guard", "false");
    let _watcher = desk.watch();
    desk.pass(6 * DAY);
    desk.let_watcher_act();
    assert_eq!(desk.events("margin_low").len(), 0);
    desk.pass(2 * DAY);
    let alert = desk.reported("margin_low");
    assert!(alert.contains(&desk.future(0).to_string()) && alert.contains("liquidated at once"), "{alert}");
    desk.sandbox.deposit(desk.wallet, usdc(3_000)).unwrap();
    desk.reported("margin_low_cleared");
}

#[test]
fn the_guard_funds_the_other_leg_before_that_expiry_and_not_days_before() {
    let (desk, far) = spread();
    let _watcher = desk.watch();
    let now = || desk.sandbox.exchange().unwrap().now.get();
    let expiry = desk.future(0).expiry().unwrap().get();
    desk.pass(expiry - now() - DAY);
    desk.let_watcher_act();
    assert_eq!(desk.events("guard_top_up").len(), 0);
    desk.pass(DAY - 1_800);
    desk.reported("guard_top_up");
    desk.pass(1_900);
    desk.reported("settlement");
    desk.let_watcher_act();
    assert_eq!(desk.position(far), -300, "{}", desk.latest_events());
    assert!(desk.distance() >= 1_000);
}

#[test]
fn a_refusal_by_the_rate_says_when_there_is_room_and_is_right() {
    let desk = Desk::new();
    desk.set("max_orders_per_minute", "3");
    let mut client = desk.client();
    let bids = |count| batch(vec![order(PERPS, 1, 3_900, "GTC"); count]);
    client.ok("place_order", bids(3));
    let journal = rusqlite::Connection::open(desk.home().join("journal.sqlite")).unwrap();
    journal.busy_timeout(PATIENCE).unwrap();
    let age =
        |seconds: u64| journal.execute("UPDATE usage SET time = time - ? WHERE kind = 'orders'", [seconds]).unwrap();

    let never = client.refused_by("max_orders_per_minute", "place_order", bids(4));
    assert!(never["details"]["retryAfterSeconds"].is_null() && says(&never["cause"], "will not help"), "{never}");
    let both = client.error("place_order", order(PERPS, 100, 3_900, "GTC"));
    assert!(both["details"]["retryAfterSeconds"].is_null(), "waiting would not make it smaller: {both}");
    let refusal = client.refused_by("max_orders_per_minute", "place_order", bids(1));
    let seconds = refusal["details"]["retryAfterSeconds"].as_u64().unwrap();
    assert!(seconds <= 61 && says(&refusal["fix"], &format!("Retry in {seconds} second")), "{refusal}");
    age(seconds);
    client.ok("place_order", bids(1));
}

#[test]
fn the_rate_also_follows_a_chain_whose_clock_runs_fast() {
    let desk = Desk::new();
    desk.set("max_orders_per_minute", "1");
    let mut client = desk.client();
    for _ in 0..2 {
        desk.pass(DAY);
        client.ok("place_order", order(PERPS, 1, 3_900, "GTC"));
        client.refused_by("max_orders_per_minute", "place_order", order(PERPS, 1, 3_900, "GTC"));
    }
}
