//! The policy judges what an operation could lose and where it ends.

use std::sync::Arc;

use hashpower_core::{Market, Timestamp, decimal};
use serde_json::{Value, json};

use crate::rig::*;

const PLACE: &str = "place_order";

/// Moves the clock to this many seconds before a future settles.
fn approach(desk: &Desk, future: Market, seconds: u64) {
    desk.sandbox.mine_at(Timestamp::new(future.expiry().unwrap().get() - seconds)).unwrap();
    desk.pass(0);
}

/// 125 contracts, in orders that each pass `max_order_usdc`.
fn in_five_orders(market: Market, side: i128, cents: u64) -> Value {
    batch(vec![order(market, 25 * side, cents, "IOC"); 5])
}

#[test]
fn half_an_hour_before_settling_a_future_has_no_basis_allowance() {
    let desk = Desk::funded(exchange(), 5_000);
    let future = desk.future(0);
    approach(&desk, future, 1_800);
    let mut client = desk.client();
    desk.other_trades(future, 125, 3_560);
    let error = client.error(PLACE, in_five_orders(future, -1, 3_560));
    assert!(says(&error["details"]["limits"], "max_slippage_bps"), "{error}");
    client.refused_by("max_slippage_bps", PLACE, order(future, -1, 3_955, "GTC"));

    desk.hold(future, -125, 4_000);
    desk.other_trades(future, -125, 4_520);
    client.refused_by("max_exit_slippage_bps", PLACE, order(future, 125, 4_520, "IOC"));
    assert_eq!(client.error("close_position", json!({}))["code"], "cannot_close");
    assert_eq!(desk.position(future), -125);
}

#[test]
fn a_week_before_settling_half_the_basis_allowance_is_left() {
    let desk = Desk::new();
    let future = desk.future(0);
    approach(&desk, future, 7 * DAY);
    let mut client = desk.client();
    client.refused_by("max_slippage_bps", PLACE, order(future, -1, 3_758, "GTC"));
    client.ok(PLACE, order(future, -1, 3_762, "GTC"));
}

#[test]
fn what_an_order_would_lose_against_the_mark_counts_before_it_is_signed() {
    let desk = Desk::funded(exchange(), 5_000);
    let future = desk.future(2);
    let mut client = desk.client();
    desk.other_trades(future, 125, 3_560);
    // $4.40 a contract: $550 in all.
    client.refused_by("max_daily_loss_usdc", PLACE, in_five_orders(future, -1, 3_560));
    for _ in 0..4 {
        client.ok(PLACE, order(future, -25, 3_560, "IOC"));
    }
    client.refused_by("max_daily_loss_usdc", PLACE, order(future, -25, 3_560, "IOC"));
}

#[test]
fn what_resting_orders_would_lose_counts_too() {
    let desk = Desk::funded(exchange(), 5_000);
    let mut client = desk.client();
    let offer = || order(desk.future(2), -25, 3_560, "GTC");
    for _ in 0..4 {
        client.ok(PLACE, offer());
    }
    client.refused_by("max_daily_loss_usdc", PLACE, offer());
}

#[test]
fn the_cost_of_an_exit_refuses_an_agents_but_never_the_owners() {
    let office = Office::new();
    let desk = &office.desk;
    let future = desk.future(2);
    desk.sandbox.deposit(desk.wallet, usdc(4_000)).unwrap();
    desk.hold(future, 200, 4_000);
    desk.other_trades(future, 200, 3_480);
    // $5.20 a contract, of which $4.00 is beyond `max_exit_slippage_bps`.
    let exit = order(future, -200, 3_480, "IOC");
    let (_, reply) = office.call(&office.hire("a", &[]), PLACE, with(exit.clone(), "requestId", "exit"));
    assert_eq!(reply["error"]["details"]["limits"], json!(["max_daily_loss_usdc"]), "{}", reply["summary"]);
    desk.client().ok(PLACE, exit);
    assert!(desk.is_flat(future));
}

#[test]
fn a_large_hedge_below_the_index_is_judged_whole_and_names_the_limit_it_needs() {
    let desk = Desk::on(Arc::new(exchange()));
    desk.allow_any_size();
    let legs = [(desk.future(2), 200, 3_680), (PERPS, 10, 3_990)].map(|(market, count, cents)| {
        desk.other_trades(market, count, cents);
        order(market, -count, cents, "FOK")
    });
    let mut client = desk.client();
    let error = client.refused_by("max_daily_loss_usdc", "execute_hedge", json!({ "legs": legs, "risePercent": "50" }));
    assert_eq!(desk.mined(), 0);

    // $641 against the mark, and about $8 of fees.
    let words = format!("{} {}", error["cause"], error["fix"]);
    let figures = words.split(|c: char| !c.is_ascii_digit() && c != '.');
    let figures = figures.filter_map(|figure| decimal::parse(figure.trim_matches('.'), 6).ok());
    let needed = figures.filter(|figure| (usdc(641).get()..usdc(700).get()).contains(figure)).max();
    desk.set(
        "max_daily_loss_usdc",
        &decimal::format(needed.unwrap_or_else(|| panic!("no limit is named: {error}")), 6),
    );
    client.ok("execute_hedge", json!({ "legs": legs, "risePercent": "50" }));
    assert_eq!([desk.position(desk.future(2)), desk.position(PERPS)], [-200, -10]);
}

/// Long 100 futures at $40 on $3,000, read once.
fn long_100() -> (Desk, Client, Market) {
    let desk = Desk::funded(exchange(), 3_000);
    let future = desk.future(2);
    desk.hold(future, 100, 4_000);
    let mut client = desk.client();
    assert_eq!(client.used("max_daily_loss_usdc"), "0");
    (desk, client, future)
}

#[test]
fn the_days_loss_is_measured_from_the_best_reading_in_it() {
    for seconds_of_gain in [7 * DAY, 3_600] {
        let (desk, mut client, future) = long_100();
        desk.pass(seconds_of_gain);
        desk.set_mark(5_276);
        assert_eq!(client.used("max_daily_loss_usdc"), "0");
        desk.pass(3_600);
        desk.set_mark(3_820);
        assert_eq!(client.used("max_daily_loss_usdc"), "1456");
        client.refused_by("max_daily_loss_usdc", PLACE, order(future, 1, 3_000, "GTC"));

        desk.pass(DAY + 3_600);
        assert_eq!(client.used("max_daily_loss_usdc"), "0", "the best reading is over a day old");
    }
}

#[test]
fn at_the_loss_limit_the_watcher_cancels_the_orders_that_add_risk() {
    let (desk, mut client, future) = long_100();
    for (market, count, cents) in [(future, 10, 3_000), (PERPS, 5, 3_100), (future, -10, 5_000)] {
        client.ok(PLACE, order(market, count, cents, "GTC"));
    }
    let _watcher = desk.watch();
    desk.set_mark(3_550);
    desk.let_watcher_act();
    assert_eq!(desk.orders().len(), 3, "$450 is inside the limit");
    desk.set_mark(3_450);
    desk.until("only the exit rests", || desk.resting() == [(-10, 5_000)]);
    desk.reported("loss_limit");
    desk.reported("loss_cancel");
}

#[test]
fn at_the_loss_limit_top_ups_and_rolls_still_pass() {
    let (desk, mut client, future) = long_100();
    let later = desk.future(3);
    desk.set_mark(3_450);
    desk.other_trades(future, 20, 3_450);
    desk.other_trades(later, -21, 3_450);
    let roll = |bought| batch([order(future, -20, 3_450, "FOK"), order(later, bought, 3_450, "FOK")]);
    client.refused_by("max_daily_loss_usdc", PLACE, roll(21));
    client.ok("deposit", json!({ "amount": usdc(100) }));
    client.ok(PLACE, roll(20));
    assert_eq!([desk.position(future), desk.position(later)], [80, 20]);
}

#[test]
fn an_all_or_none_roll_near_the_position_limit_is_judged_by_where_it_ends() {
    let desk = Desk::funded(exchange(), 3_000);
    let [april, may] = [2, 3].map(|index| desk.future(index));
    desk.set_mark(3_766);
    desk.hold(april, -130, 3_766);
    let roll = |time_in_force| batch([order(april, 26, 3_766, time_in_force), order(may, -26, 3_766, time_in_force)]);
    desk.other_trades(april, -26, 3_766);
    desk.other_trades(may, 26, 3_766);
    let mut client = desk.client();
    // Either leg of these could trade without the other.
    client.refused_by("max_position_usdc", PLACE, roll("IOC"));
    client.ok(PLACE, roll("FOK"));
    assert_eq!([desk.position(april), desk.position(may)], [-104, -26]);
}
