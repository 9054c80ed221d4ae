//! Stops and closes: what may hold them back, and what the owner is told of that.

use hashpower_core::Market;
use hashpower_sandbox::SubgraphFaults;
use serde_json::json;

use crate::rig::*;

#[test]
fn a_stop_cancels_the_markets_orders_even_when_nothing_can_trade() {
    for (side, stop, first_order) in [(1, 3_800, 3_700), (-1, 4_200, 4_330)] {
        let desk = Desk::funded(exchange(), 2_500);
        let market = if side > 0 { PERPS } else { desk.future(1) };
        desk.hold(market, 20 * side, 4_000);
        for rung in 0..4 {
            trades_elsewhere(&desk.sandbox, desk.wallet, market, 26 * side, first_order - 10 * rung);
        }
        let _watcher = desk.protect(market, stop);
        desk.set_mark(stop);
        desk.reported("trigger_blocked");
        assert!(holds_within(PROMPTLY, || desk.orders().is_empty()), "{:?} still rest", desk.resting());
        assert_eq!(desk.position(market), 20 * side);
    }
}

/// Long 50 perps with a stop at $38, and then short 50 futures. One order may be worth $1,000.
fn stop_then_hedge() -> (Desk, Process) {
    let desk = Desk::new();
    desk.hold(PERPS, 50, 4_000);
    let watcher = desk.protect(PERPS, 3_800);
    let mut client = desk.client();
    for _ in 0..2 {
        let result = desk.open(&mut client, desk.future(1), -25, 4_000);
        assert!(!says(&result["description"], "stop"), "nothing obstructs it: {}", result["description"]);
    }
    (desk, watcher)
}

#[test]
fn size_and_budget_limits_do_not_hold_the_owners_stop_on_one_leg_of_a_hedge() {
    for exhausted in [&[][..], &["max_daily_usdc", "max_position_usdc", "max_daily_loss_usdc", "max_orders_per_minute"]]
    {
        let (desk, _watcher) = stop_then_hedge();
        exhausted.iter().for_each(|key| desk.set(key, "0"));
        desk.other_trades(PERPS, 50, 3_790);
        desk.set_mark(3_800);
        desk.expect_prompt_close(PERPS);
        assert_eq!(desk.position(desk.future(1)), -50);
    }
}

#[test]
fn size_limits_hold_a_clients_close_of_one_leg_but_not_the_terminals() {
    let (desk, _watcher) = stop_then_hedge();
    desk.other_trades(PERPS, 50, 3_990);
    desk.client().refused_by("max_order_usdc", "close_position", json!({ "venue": "perps" }));
    desk.run(&["close", "--venue", "perps"]).unwrap();
    assert!(desk.is_flat(PERPS));
}

/// $800, and long 63 perps at $37.66.
fn thinly_margined() -> (Desk, Market) {
    let desk = Desk::funded(exchange(), 800);
    desk.set("max_order_usdc", "5000");
    desk.set("margin_guard", "false");
    desk.set_mark(3_766);
    desk.hold(PERPS, 63, 3_766);
    let future = desk.future(2);
    (desk, future)
}

/// Moves the mark to $28, with a bid there. Returns the least distance that an exit may leave.
fn fall_to_28(desk: &Desk) -> u64 {
    desk.other_trades(PERPS, 63, 2_800);
    desk.set_mark(2_800);
    desk.distance().min(2_000)
}

#[test]
fn closing_the_leg_that_keeps_liquidation_away_is_refused() {
    let (desk, future) = thinly_margined();
    desk.hold(future, -63, 3_766);
    let least = fall_to_28(&desk);
    let mut client = desk.client();
    client.refused_by("min_liquidation_distance_bps", "place_order", order(PERPS, -63, 2_800, "IOC"));
    client.refused_by("min_liquidation_distance_bps", "close_position", json!({ "venue": "perps" }));

    client.ok("place_order", order(PERPS, -20, 2_800, "IOC"));
    assert!(desk.distance() >= least);
    desk.other_trades(future, -63, 2_800);
    client.ok("close_position", json!({}));
    assert_eq!(desk.account().positions().count(), 0);
}

#[test]
fn an_exit_that_stays_inside_the_distance_but_moves_liquidation_away_passes() {
    let (desk, _) = thinly_margined();
    desk.other_trades(PERPS, 63, 2_900);
    desk.set_mark(2_900);
    let before = desk.distance();
    desk.client().ok("place_order", order(PERPS, -5, 2_900, "IOC"));
    assert!((before..2_000).contains(&desk.distance()), "from {before} to {}", desk.distance());
}

#[test]
fn the_terminal_closes_what_the_liquidation_distance_allows() {
    let (desk, future) = thinly_margined();
    desk.hold(future, -63, 3_766);
    let least = fall_to_28(&desk);
    let printed = desk.run(&["close", "--venue", "perps"]).unwrap_or_else(|error| error);
    assert!(!desk.is_flat(PERPS) && desk.position(PERPS) < 10, "{} are left: {printed}", desk.position(PERPS));
    assert!(desk.distance() >= least, "{}", desk.distance());
    assert!(printed.contains("min_liquidation_distance_bps"), "{printed}");
}

#[test]
fn an_order_that_will_obstruct_a_stop_is_warned_of_and_the_stop_closes_what_it_may() {
    let (desk, future) = thinly_margined();
    let watcher = desk.protect(PERPS, 2_800);
    let hedged = desk.open(&mut desk.client(), future, -63, 3_766);
    drop(watcher);
    let least = fall_to_28(&desk);
    let _watcher = desk.watch();
    desk.until("most is closed", || desk.position(PERPS) < 10);
    assert!(!desk.is_flat(PERPS) && desk.distance() >= least, "liquidation is {} bps away", desk.distance());
    desk.until("the owner is told why", || {
        desk.events("trigger_blocked").concat().contains("min_liquidation_distance_bps")
    });
    assert!(says(&hedged["description"], "stop") && says(&hedged["summary"], "stop"), "{hedged}");
}

#[test]
fn a_stop_beyond_the_liquidation_price_is_warned_of_in_the_confirmation() {
    // Long 50 at $40 on $692 is liquidated at $29.06, and short 50 at $48.95.
    for (count, beyond, inside) in [(50, 2_700, 3_000), (-50, 5_000, 4_800)] {
        let desk = Desk::funded(exchange(), 693);
        desk.hold(PERPS, count, 4_000);
        let prices = desk.sandbox.exchange().unwrap().liquidation_prices(desk.wallet).unwrap();
        let liquidation = if count > 0 { prices.below } else { prices.above }.unwrap().dollars().to_string();
        desk.set("confirm", "\"ask\"");
        let _watcher = desk.watch();
        let mut client = Client::start_with_user(desk.command());
        for (level, is_warned) in [(beyond, true), (inside, false)] {
            client.begin("set_tpsl", stop_loss(PERPS, level));
            let question = client.question();
            assert_eq!(question.text.contains(&liquidation), is_warned, "{}", question.text);
            client.confirm(question);
            assert_eq!(says(&client.finish().unwrap()["summary"], &liquidation), is_warned);
        }
    }
}

#[test]
fn a_stop_that_liquidation_overtakes_later_is_reported() {
    let desk = Desk::new();
    desk.hold(PERPS, 50, 4_000);
    let _watcher = desk.protect(PERPS, 2_700);
    assert_eq!(desk.events("trigger_ineffective").len(), 0);
    desk.sandbox.act(desk.wallet, &hashpower_core::Action::Withdraw { amount: usdc(307) }).unwrap();
    assert!(desk.reported("trigger_ineffective").contains("$27.00"));
}

#[test]
fn with_the_subgraph_down_a_sale_into_an_own_bid_is_known_to_trade_nothing() {
    let desk = Desk::new();
    desk.allow_any_size();
    desk.hold(PERPS, 40, 4_000);
    trades_elsewhere(&desk.sandbox, desk.wallet, PERPS, 40, 3_990);
    desk.other_trades(PERPS, 40, 3_990);
    desk.sandbox.set_subgraph_faults(None, SubgraphFaults { down: true, ..SubgraphFaults::default() }).unwrap();
    let mut client = desk.client();
    let rehearsed = client.ok("place_order", with(order(PERPS, -40, 3_990, "IOC"), "dryRun", true));
    assert_eq!(rehearsed["filledNotional"], "0", "{}", rehearsed["summary"]);
    client.ok("close_position", json!({}));
    assert_eq!((desk.position(PERPS), desk.resting()), (0, vec![]));
}

#[test]
fn a_close_takes_its_slippage_from_the_mid_that_the_book_shows() {
    let desk = Desk::new();
    desk.hold(PERPS, 4, 4_000);
    // The wallet's own ask makes the mid $39.95. Without it the mid is $40.45, and 100 bps reach no bid.
    trades_elsewhere(&desk.sandbox, desk.wallet, PERPS, -1, 4_000);
    for (count, cents) in [(-9, 4_100), (2, 3_990), (1, 3_956), (1, 3_955)] {
        desk.other_trades(PERPS, count, cents);
    }
    desk.client().ok("close_position", json!({}));
    assert_eq!(desk.position(PERPS), 1);
}

/// Long 10, with a resting `reduceOnly` sale of 10 at $41 and a bid at $39.90.
fn with_a_reduce_only_sale() -> (Desk, Client) {
    let desk = Desk::new();
    desk.hold(PERPS, 10, 4_000);
    let mut client = desk.client();
    client.ok("place_order", with(order(PERPS, -10, 4_100, "GTC"), "reduceOnly", true));
    desk.other_trades(PERPS, 10, 3_990);
    (desk, client)
}

#[test]
fn a_reduce_only_order_shrinks_with_the_position_that_the_executor_sells() {
    for (sold, left) in [(10, vec![]), (4, vec![(-6, 4_100)])] {
        let (desk, mut client) = with_a_reduce_only_sale();
        client.ok("place_order", json!({ "venue": "perps", "quantity": contracts(PERPS, -sold), "slippageBps": 200 }));
        assert_eq!(desk.resting(), left);
        desk.other_trades(PERPS, 10, 4_100);
        assert!(desk.is_flat(PERPS), "{}", desk.position(PERPS));
    }
}

#[test]
fn a_reduce_only_order_stays_so_when_it_is_repriced() {
    let (desk, mut client) = with_a_reduce_only_sale();
    client.ok("modify_order", json!({ "orderId": desk.orders()[0].id, "price": price(4_200) }));
    client.ok("place_order", order(PERPS, -7, 3_990, "IOC"));
    assert_eq!(desk.resting(), [(-3, 4_200)]);
}

#[test]
fn the_watcher_shrinks_a_reduce_only_order_when_the_position_goes_elsewhere() {
    let (desk, mut client) = with_a_reduce_only_sale();
    client.ok("place_order", order(PERPS, -1, 4_500, "GTC"));
    let _watcher = desk.watch();
    trades_elsewhere(&desk.sandbox, desk.wallet, PERPS, -10, 3_990);
    desk.until("only the ordinary order is left", || desk.resting() == [(-1, 4_500)]);
    desk.reported("reduce_only_trim");
}
