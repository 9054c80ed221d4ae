//! Stops that trail the mark, and triggers that close a share of a position.

use hashpower_core::{Market, Quantity};
use hashpower_sandbox::{Faults, Lag};
use serde_json::{Value, json};

use crate::late_nodes::undo_blocks_after;
use crate::rig::*;

fn on(market: Market, mut terms: Value) -> Value {
    terms["venue"] = json!(market.venue());
    with(terms, "expirationAt", json!(market.expiry()))
}

/// Holds `count` contracts from $40 behind a node that is late, with these triggers set.
fn protected(market: fn(&Desk) -> Market, count: i128, terms: Value) -> (Desk, Market, Process) {
    let desk = Desk::new().through(&["bad"]);
    let market = market(&desk);
    desk.hold(market, count, 4_000);
    let watcher = desk.watch();
    desk.client().ok("set_tpsl", on(market, terms));
    let faults = Faults { lag: Some(Lag::Seconds(1)), log_range: Some(10), ..Faults::default() };
    desk.set_faults("bad", faults);
    (desk, market, watcher)
}

fn move_mark(desk: &Desk, cents: u64) {
    desk.set_mark(cents);
    desk.let_watcher_act();
}

fn trigger(desk: &Desk) -> Value {
    desk.client().triggers()[0].clone()
}

#[test]
fn a_trailing_stop_keeps_its_best_mark_through_a_kill_and_never_moves_back() {
    let (desk, _, watcher) = protected(|_| PERPS, 5, json!({ "trailingBps": 500 }));
    assert_eq!(trigger(&desk)["stopLoss"], json!(price(3_800)));
    for cents in [4_400, 4_200] {
        move_mark(&desk, cents);
    }
    drop(watcher);
    let _watcher = desk.watch();
    move_mark(&desk, 4_181);
    let armed = trigger(&desk);
    assert_eq!([&armed["stopLoss"], &armed["bestMark"]], [&json!(price(4_180)), &json!(price(4_400))]);
    assert!(desk.status().1.contains("stop-loss at $41.80, trailing by 5%"));
    desk.other_trades(PERPS, 5, 4_170);
    desk.set_mark(4_180);
    desk.expect_prompt_close(PERPS);
}

#[test]
fn on_a_short_it_trails_down_and_starts_at_a_nearer_stop_loss() {
    let terms = json!({ "trailingBps": 1_000, "stopLoss": price(4_200) });
    let (desk, future, _watcher) = protected(|desk| desk.future(1), -5, terms);
    for (mark, stop) in [(3_900, 4_200), (3_500, 3_850), (3_700, 3_850)] {
        move_mark(&desk, mark);
        assert_eq!(trigger(&desk)["stopLoss"], json!(price(stop)), "at {mark}");
    }
    desk.other_trades(future, -5, 3_900);
    desk.set_mark(3_850);
    desk.expect_prompt_close(future);
}

#[test]
fn a_plain_stop_loss_ends_the_trailing() {
    let (desk, _, _watcher) = protected(|_| PERPS, 5, json!({ "trailingBps": 500 }));
    desk.client().ok("set_tpsl", stop_loss(PERPS, 3_700));
    move_mark(&desk, 4_400);
    assert_eq!([&trigger(&desk)["stopLoss"], &trigger(&desk)["trailingBps"]], [&json!(price(3_700)), &Value::Null]);
}

#[test]
fn a_share_closes_once_across_a_thin_book_and_kills_and_the_stop_guards_the_rest() {
    let terms = json!({ "takeProfit": price(4_200), "fractionBps": 3_333 });
    let (desk, _, mut watcher) = protected(|_| PERPS, 7, terms);
    desk.client().ok("set_tpsl", stop_loss(PERPS, 3_800));
    assert_eq!(
        [&trigger(&desk)["takeProfitFractionBps"], &trigger(&desk)["stopLossFractionBps"]],
        [&json!(3_333), &Value::Null]
    );
    desk.set_mark(4_200);
    for left in [6, 5] {
        desk.other_trades(PERPS, 1, 4_190);
        desk.until("what is bid is taken", || desk.position(PERPS) == left);
        drop(watcher);
        watcher = desk.spawn_watcher();
    }
    desk.other_trades(PERPS, 20, 4_190);
    assert!(desk.reported("trigger_completed").contains("The other leg stays"));
    move_mark(&desk, 4_300);
    assert_eq!(desk.account().position(PERPS).quantity, Quantity::new(7_000_000 - 2_333_100));
    assert_eq!([&trigger(&desk)["takeProfit"], &trigger(&desk)["fired"]], [&Value::Null; 2]);
    desk.set_mark(3_800);
    desk.expect_prompt_close(PERPS);
}

#[test]
fn the_stop_fires_while_a_partial_take_profit_is_still_blocked() {
    let (desk, _, _watcher) = protected(|_| PERPS, 4, json!({ "takeProfit": price(4_200), "fractionBps": 5_000 }));
    desk.client().ok("set_tpsl", stop_loss(PERPS, 3_800));
    desk.set_mark(4_200);
    desk.reported("trigger_blocked");
    desk.set_mark(3_800);
    desk.until("the stop has fired too", || desk.events("trigger_fired").len() == 2);
    desk.other_trades(PERPS, 9, 3_790);
    desk.expect_prompt_close(PERPS);
}

#[test]
fn a_share_leaves_the_orders_that_are_not_in_its_way() {
    let (desk, future, _watcher) =
        protected(|desk| desk.future(1), -5, json!({ "stopLoss": price(4_200), "fractionBps": 5_000 }));
    desk.client().ok("place_order", order(future, -1, 5_000, "GTC"));
    desk.other_trades(future, -9, 4_210);
    desk.set_mark(4_200);
    assert!(desk.reported("trigger_completed").contains("short 3"));
    desk.let_watcher_act();
    assert_eq!((desk.position(future), desk.resting(), desk.client().triggers()), (-3, vec![(-1, 5_000)], json!([])));
}

#[test]
fn a_share_that_a_reorg_undoes_is_closed_again_and_only_once() {
    let desk = Desk::new();
    desk.hold(PERPS, 4, 4_000);
    desk.other_trades(PERPS, 9, 4_190);
    let watcher = desk.protect(PERPS, 3_800);
    desk.client().ok("set_tpsl", on(PERPS, json!({ "takeProfit": price(4_200), "fractionBps": 5_000 })));
    drop(watcher);
    desk.set_mark(4_200);
    let reached = desk.head();
    let _watcher = desk.spawn_watcher();
    desk.reported("trigger_completed");
    desk.let_watcher_act();
    undo_blocks_after(&desk, reached, false);
    desk.reported("trigger_rearmed");
    desk.until("the share is closed again", || desk.events("trigger_completed").len() == 2);
    desk.let_watcher_act();
    assert_eq!((desk.position(PERPS), &trigger(&desk)["stopLoss"]), (2, &json!(price(3_800))));
}

#[test]
fn the_owner_confirms_the_share_and_the_trail_and_nonsense_is_refused() {
    let desk = Desk::new();
    let future = desk.future(0);
    desk.hold(future, 3, 4_000);
    let _watcher = desk.watch();
    let mut client = desk.client();
    let rehearsed =
        client.ok("set_tpsl", on(future, json!({ "trailingBps": 250, "fractionBps": 5_000, "dryRun": true })));
    assert!(says(&rehearsed["description"], "close 50% of the long"), "{rehearsed}");
    assert!(says(&rehearsed["description"], "$39.00, trailing by 2.5%"), "{rehearsed}");
    for (field, terms) in [
        ("fractionBps", json!({ "stopLoss": price(3_800), "fractionBps": 3_000 })),
        ("fractionBps", json!({ "remove": "both", "fractionBps": 5_000 })),
        ("fractionBps", json!({ "stopLoss": price(3_800), "fractionBps": 10_001 })),
        ("stopLoss", json!({ "trailingBps": 100, "remove": "stopLoss" })),
        ("trailingBps", json!({ "trailingBps": 10_000 })),
    ] {
        let error = client.error("set_tpsl", on(future, terms));
        assert_eq!(error["details"]["field"], field, "{error}");
    }
    assert_eq!(client.error("set_tpsl", on(PERPS, json!({ "trailingBps": 100 })))["code"], "no_position");
    assert_eq!(client.triggers(), json!([]));
}

#[test]
fn an_agents_share_is_held_to_its_limits() {
    let office = Office::new();
    let desk = &office.desk;
    let token = office.hire("hedger", &["--max-order-usdc", "50"]);
    desk.hold(PERPS, 4, 4_000);
    desk.hold(desk.future(0), -4, 4_000);
    let _watcher = desk.watch();
    let half = with(stop_loss(PERPS, 3_999), "fractionBps", 5_000);
    assert_eq!(office.outcome(&token, "set_tpsl", "half", half), "confirmed");
    desk.other_trades(PERPS, 4, 3_990);
    desk.set_mark(3_999);
    assert!(desk.reported("trigger_blocked").contains("this agent's max_order_usdc"));
    desk.run(&["agent", "set", "hedger", "--max-order-usdc", "100"]).unwrap();
    desk.reported("trigger_completed");
    assert_eq!(desk.position(PERPS), 2);
}
