//! Protections that must hold when two things go wrong at once.

use std::time::Duration;

use hashpower_sandbox::{Faults, MAIN_NODE};
use serde_json::json;

use crate::rig::*;

#[test]
fn a_stop_that_filled_in_part_is_finished_on_a_node_slower_than_the_watchers_pace() {
    let desk = Desk::new();
    desk.hold(PERPS, 5, 4_000);
    desk.other_trades(PERPS, 2, 3_790);
    let _watcher = desk.protect(PERPS, 3_800);
    desk.proxy.hook(|passing| {
        std::thread::sleep(Duration::from_millis(400));
        passing.forward()
    });
    desk.set_mark(3_800);
    desk.until("the book is taken", || desk.position(PERPS) == 3);
    desk.other_trades(PERPS, 3, 3_790);
    desk.until("the rest is closed", || desk.is_flat(PERPS));
}

#[test]
fn a_stop_pays_for_gas_that_is_too_dear_for_an_order() {
    let desk = Desk::new();
    desk.hold(PERPS, 5, 4_000);
    desk.other_trades(PERPS, 5, 3_790);
    let _watcher = desk.protect(PERPS, 3_800);
    desk.sandbox.set_base_fee(6 * GWEI).unwrap();
    desk.client().refused_by("max_gas_gwei", "place_order", order(PERPS, 1, 3_700, "GTC"));
    desk.set_mark(3_800);
    desk.expect_prompt_close(PERPS);
}

#[test]
fn a_close_is_held_to_the_price_of_gas_that_exits_may_pay() {
    let desk = Desk::new();
    desk.set("max_exit_gas_gwei", "7");
    desk.hold(PERPS, 5, 4_000);
    desk.other_trades(PERPS, 5, 3_990);
    desk.sandbox.set_base_fee(8 * GWEI).unwrap();
    desk.client().refused_by("max_exit_gas_gwei", "close_position", json!({}));
}

#[test]
fn the_guard_puts_back_what_was_withdrawn_when_the_days_deposits_are_spent() {
    let desk = Desk::new();
    desk.set("max_daily_deposit_usdc", "600");
    let mut client = desk.client();
    client.ok("deposit", json!({ "amount": usdc(600) }));
    desk.hold(PERPS, -60, 4_000);
    client.ok("withdraw", json!({ "amount": usdc(600) }));
    client.refused_by("max_daily_deposit_usdc", "deposit", json!({ "amount": usdc(10) }));
    let _watcher = desk.watch();
    desk.sandbox.set_price(price(5_100)).unwrap();
    desk.reported("guard_top_up");
    assert!(desk.collateral() > usdc(1_000) && desk.collateral() <= usdc(1_600), "{:?}", desk.collateral());
}

#[test]
fn an_exit_does_not_rest_far_beyond_the_mark_and_the_book() {
    let desk = Desk::new();
    let future = desk.future(2);
    desk.hold(future, -10, 4_000);
    let mut client = desk.client();
    desk.other_trades(future, -8, 4_010);
    client.refused_by("max_exit_slippage_bps", "place_order", order(future, 10, 4_400, "GTC"));
    client.ok("place_order", order(future, 10, 4_100, "GTC"));
    assert_eq!((desk.position(future), desk.resting()), (-2, vec![(2, 4_100)]));
}

#[test]
fn a_roll_into_the_perpetual_is_finished_above_the_position_limit() {
    let desk = Desk::funded(exchange(), 5_000);
    let future = desk.future(2);
    desk.hold(future, -130, 4_000);
    desk.other_trades(future, -20, 4_000);
    desk.other_trades(PERPS, 20, 4_000);
    let legs = [order(future, 20, 4_000, "FOK"), order(PERPS, -20, 4_000, "FOK")];
    desk.client().ok("execute_hedge", json!({ "legs": legs, "risePercent": "25" }));
    assert_eq!([desk.position(future), desk.position(PERPS)], [-110, -20]);
}

#[test]
fn each_fill_of_a_ladder_comes_off_its_own_replacement() {
    let desk = Desk::new();
    let mut client = desk.client();
    for (count, cents) in [(2, 3_900), (10, 3_890), (1, 3_880), (3, 3_870)] {
        client.ok("place_order", order(PERPS, count, cents, "GTC"));
    }
    let id_at = |cents| desk.orders().iter().find(|order| order.price == price(cents)).unwrap().id;
    let moved = |from, to| json!({ "orderId": id_at(from), "price": price(to) });
    let cancelled = json!({ "orderId": id_at(3_870), "quantity": "0" });
    let changes = json!({ "orders": [cancelled, moved(3_900, 3_800), moved(3_890, 3_790), moved(3_880, 3_780)] });

    desk.set("confirm", "\"ask\"");
    client.ok("modify_order", with(changes, "requestId", "move"));
    desk.other_trades(PERPS, -12, 3_890);
    desk.run(&["approve", "move"]).unwrap();
    assert_eq!((desk.position(PERPS), desk.resting()), (12, vec![(1, 3_780)]));
}

#[test]
fn a_reduce_only_order_cannot_be_modified_past_its_position_and_marks_no_other() {
    let desk = Desk::new();
    desk.hold(PERPS, 5, 4_000);
    let mut client = desk.client();
    client.ok("place_order", with(order(PERPS, -2, 4_200, "GTC"), "reduceOnly", true));
    client.ok("place_order", order(PERPS, -1, 4_300, "GTC"));
    let id_at = |cents| desk.orders().iter().find(|order| order.price == price(cents)).unwrap().id;
    client.error("modify_order", json!({ "orderId": id_at(4_200), "quantity": contracts(PERPS, -8) }));

    let moved = |from, to| json!({ "orderId": id_at(from), "price": price(to) });
    client.ok("modify_order", json!({ "orders": [moved(4_200, 4_210), moved(4_300, 4_310)] }));
    desk.other_trades(PERPS, 5, 3_990);
    client.ok("place_order", order(PERPS, -5, 3_990, "IOC"));
    assert_eq!(desk.resting(), [(-1, 4_310)]);
}

#[test]
fn after_a_gas_spike_the_guard_tops_up_and_does_not_sell() {
    let desk = Desk::new();
    desk.set("margin_guard_reduce", "true");
    desk.hold(PERPS, -60, 4_000);
    desk.other_trades(PERPS, -60, 5_110);
    let _watcher = desk.watch();
    desk.sandbox.set_base_fee(60 * GWEI).unwrap();
    desk.sandbox.set_price(price(5_100)).unwrap();
    desk.reported("guard_top_up_blocked");
    desk.sandbox.set_base_fee(GWEI / 2).unwrap();
    desk.reported("guard_top_up");
    assert_eq!((desk.position(PERPS), desk.events("guard_reduce_blocked")), (-60, vec![]));
}

#[test]
fn a_withdrawal_whose_receipt_is_late_is_not_taken_for_a_loss() {
    let desk = Desk::funded(exchange(), 2_000);
    let mut client = desk.client();
    client.ok("place_order", bid("resting"));
    let _watcher = desk.watch();
    desk.proxy.hook(|passing| {
        if passing.is("eth_getTransactionReceipt") { passing.answer(json!(null)) } else { passing.forward() }
    });
    client.begin("withdraw", json!({ "amount": usdc(1_000) }));
    desk.until("it is mined", || desk.collateral() == usdc(1_000));
    desk.let_watcher_act();
    desk.proxy.heal();
    client.finish().unwrap();
    assert_eq!((desk.events("loss_limit"), desk.orders().len()), (vec![], 1));
}

#[test]
fn the_watcher_finishes_the_stop_of_an_agent_that_has_since_been_revoked() {
    let office = Office::new();
    let desk = &office.desk;
    let token = office.hire("quoter", &[]);
    assert_eq!(office.bid(&token, "1", 3_900), "confirmed");
    desk.set_faults(MAIN_NODE, Faults { down: true, ..Faults::default() });
    assert_ne!(office.call(&token, "stop_all", json!({})).0, 200);
    desk.run(&["agent", "revoke", "quoter"]).unwrap();
    desk.set_faults(MAIN_NODE, Faults::default());
    let _watcher = desk.spawn_watcher();
    desk.until("its order is cancelled", || desk.orders().is_empty());
}
