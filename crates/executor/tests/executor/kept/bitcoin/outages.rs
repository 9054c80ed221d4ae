//! Coins go on being mined while Hashpower cannot be read, so they go on being bought back.

use hashpower_hyperliquid::Size;
use hashpower_sandbox::Faults;

use super::audit::{check_orders, uncovered_at_todays_rate};
use super::*;

fn set_nodes_down(farm: &Farm, down: bool) {
    for node in ["first", "second"] {
        farm.desk.set_faults(node, Faults { down, ..Faults::default() });
    }
}

/// Lets a day begin, and waits for its coins to be bought back.
#[track_caller]
fn pass_a_day_blind(farm: &Farm) {
    let before = farm.short();
    farm.desk.sandbox.advance(DAY).unwrap();
    farm.desk.until("the day's coins are bought back", || farm.short() < before);
}

#[test]
fn with_every_node_down_it_buys_back_each_day_even_after_a_restart_and_says_so() {
    let (mut farm, promise) = hedged(AMPLE_DOLLARS);
    farm.desk.sandbox.empty_books(true).unwrap();
    farm.wait_hours(1);
    let whole = farm.short();
    let a_day = 40 * farm.daily_satoshis();
    set_nodes_down(&farm, true);
    pass_a_day_blind(&farm);
    let is_told = || farm.desk.events("job_blocked").concat().contains("Hashpower cannot be read, so it buys back");
    farm.desk.until("the owner is told", is_told);
    farm.restart_watcher();
    pass_a_day_blind(&farm);
    assert!(farm.short() <= uncovered_at_todays_rate(&farm, &promise));
    assert!((a_day * 3 / 2..a_day * 21 / 10).contains(&(whole - farm.short())), "{whole} {} {a_day}", farm.short());

    set_nodes_down(&farm, false);
    farm.wait_hours(1);
    assert_eq!([&farm.job()["state"], &farm.leg()["reason"]], [&json!("running"), &Value::Null]);
    check_orders(&mut farm, &promise);
}

#[test]
fn with_every_node_down_another_hands_reduction_still_pauses_it() {
    let (farm, _) = hedged(AMPLE_DOLLARS);
    let whole = farm.short();
    set_nodes_down(&farm, true);
    farm.desk.reported("unreachable");
    farm.venue().trade(farm.desk.wallet, Size::new(50_000_000)).unwrap();
    farm.desk.sandbox.advance(DAY).unwrap();
    assert!(farm.desk.reported("job_paused").contains("reduced by 0.5 BTC"));
    assert_eq!(farm.short(), whole - 50_000_000);
}
