//! Offsetting positions, which no price liquidates and funding can.

use hashpower_core::{Action, Usdc};
use serde_json::json;

use crate::rig::*;

/// Short 20 futures and long 20 perps at $40, and paying funding at its cap of $8 a day.
fn offsetting() -> Desk {
    let desk = Desk::new();
    desk.hold(desk.future(0), -20, 4_000);
    desk.hold(PERPS, 20, 4_000);
    desk.other_trades(PERPS, 1, 4_100);
    desk.other_trades(PERPS, -1, 4_200);
    desk
}

/// Whole dollars above maintenance margin.
fn spare(desk: &Desk) -> i128 {
    let margins = desk.sandbox.exchange().unwrap().margins(desk.wallet).unwrap();
    (desk.collateral().get() - margins.maintenance.get()) / usdc(1).get()
}

#[test]
fn withdrawals_leave_eight_days_of_funding() {
    let desk = offsetting();
    let mut client = desk.client();
    client.refused_by("min_liquidation_distance_bps", "withdraw", json!({ "amount": usdc(990) }));
    let done = client.ok("withdraw", json!({ "amount": "max" }));
    assert_eq!(spare(&desk), 64, "{done}");
}

#[test]
fn the_largest_withdrawal_leaves_room_for_initial_margin_to_grow() {
    let desk = offsetting();
    // One leg's loss counts toward initial margin alone, which then sets the limit.
    desk.set_mark(5_000);
    desk.client().ok("withdraw", json!({ "amount": "max" }));
    let left = desk.sandbox.exchange().unwrap().withdrawable(desk.wallet).unwrap();
    assert!(left > usdc(1) && left <= usdc(2), "{left}");
}

#[test]
fn the_watcher_warns_and_tops_up_before_funding_liquidates() {
    let desk = offsetting();
    desk.set("margin_guard", "true");
    let amount = Usdc::new(desk.collateral().get() - usdc(44).get());
    desk.sandbox.act(desk.wallet, &Action::Withdraw { amount }).unwrap();
    let _watcher = desk.watch();
    assert!(desk.events("margin_low").is_empty() && desk.events("guard_top_up").is_empty());

    desk.pass(2 * DAY);
    let alert = desk.reported("margin_low");
    assert!(alert.contains("funding at its cap") && !alert.contains("bps"), "{alert}");
    desk.reported("guard_top_up");
    assert!((63..=64).contains(&spare(&desk)), "{}", spare(&desk));
}
