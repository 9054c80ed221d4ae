//! Batches with limits from the book or a net price, and `replace`.

use hashpower_core::{Market, Side};
use hashpower_sandbox::{Faults, Lag, Options, Origin, Sandbox};
use serde_json::{Value, json};

use crate::rig::*;

fn roll(near: Market, far: Market, size: i128, most: &str) -> Value {
    let leg = |market: Market, quantity: i128| json!({ "expirationAt": market.expiry(), "quantity": quantity });
    json!({ "venue": "futures", "orders": [leg(near, size), leg(far, -size)], "maxNetPrice": most })
}

fn replacing(orders: Value) -> Value {
    with(orders, "replace", true)
}

/// Short five of the near future, which is offered at $40.10, while the next is bid at $40.50.
fn due_to_roll() -> (Desk, Market, Market) {
    let desk = Desk::new();
    let [near, far] = [0, 1].map(|index| desk.future(index));
    desk.hold(near, -5, 4_000);
    desk.other_trades(near, -5, 4_010);
    desk.other_trades(far, 5, 4_050);
    (desk, near, far)
}

#[test]
fn legs_with_slippage_trade_what_their_books_hold() {
    let (desk, near, far) = due_to_roll();
    let legs = with(with(roll(near, far, 7, "0"), "maxNetPrice", Value::Null), "slippageBps", 20);
    desk.client().ok("place_order", legs);
    assert_eq!((desk.position(near), desk.position(far), desk.resting()), (0, -5, vec![]));
}

#[test]
fn a_roll_is_refused_above_its_net_price_and_trades_whole_within_it() {
    let (desk, near, far) = due_to_roll();
    let mut client = desk.client();
    let refusal = client.error("place_order", roll(near, far, 5, "-410000"));
    assert_eq!([&refusal["code"], &refusal["details"]["leastNetPrice"]], ["net_price_unmet", "-400000"]);
    assert_eq!(refusal["details"]["signed"], false);
    let rolled = client.ok("place_order", roll(near, far, 5, "-400000"));
    assert!(says(&rolled["description"], "receiving at least $0.40"), "{rolled}");
    assert_eq!([desk.position(near), desk.position(far)], [0, -5]);
}

#[test]
fn spare_room_under_a_net_price_stays_inside_the_policy() {
    let (desk, near, far) = due_to_roll();
    desk.set("max_futures_basis_bps", "0");
    for key in ["max_slippage_bps", "max_exit_slippage_bps"] {
        desk.set(key, "30");
    }
    desk.client().ok("place_order", roll(near, far, 5, "5000000"));
    assert_eq!([desk.position(near), desk.position(far)], [0, -5]);
}

#[test]
fn no_leg_trades_if_a_book_thins_or_the_wallet_gets_in_the_way_while_the_owner_reads() {
    for is_own_order in [false, true] {
        let (desk, near, far) = due_to_roll();
        desk.set("confirm", "\"ask\"");
        let mut client = Client::start_with_user(desk.command());
        client.begin("place_order", roll(near, far, 5, "0"));
        let question = client.question();
        match is_own_order {
            true => trades_elsewhere(&desk.sandbox, desk.wallet, far, 1, 4_060),
            false => desk.other_trades(far, -1, 4_050),
        }
        client.confirm(question);
        let error = client.finish().unwrap_err();
        assert_eq!(error["code"], if is_own_order { "self_cross" } else { "would_revert" }, "{error}");
        assert_eq!([desk.position(near), desk.position(far)], [-5, 0]);
    }
}

#[test]
fn replace_swaps_only_the_callers_orders_in_that_market_in_one_transaction() {
    let office = Office::new();
    let desk = &office.desk;
    let token = office.hire("quoter", &[]);
    let mut client = desk.client();
    client.ok("place_order", batch([order(PERPS, 1, 3_700, "GTC"), order(PERPS, -1, 4_300, "GTC")]));
    client.ok("place_order", order(desk.future(0), 1, 3_600, "GTC"));
    assert_eq!(office.bid(&token, "first", 3_800), "confirmed");

    let before = desk.mined();
    let quotes = batch([order(PERPS, 2, 3_900, "GTC"), order(PERPS, -2, 4_100, "GTC")]);
    assert_eq!(office.outcome(&token, "place_order", "again", replacing(quotes)), "confirmed");
    assert_eq!(desk.resting(), [(-2, 4_100), (-1, 4_300), (1, 3_600), (1, 3_700), (2, 3_900)]);
    client.ok("place_order", replacing(order(PERPS, 3, 3_750, "GTC")));
    assert_eq!(desk.resting(), [(-2, 4_100), (1, 3_600), (2, 3_900), (3, 3_750)]);
    assert_eq!(desk.mined(), before + 2);
}

#[test]
fn what_fills_of_a_replaced_order_while_the_owner_reads_is_not_placed_again() {
    let desk = Desk::new();
    desk.client().ok("place_order", batch([order(PERPS, 5, 3_900, "GTC"), order(PERPS, 5, 3_800, "GTC")]));
    desk.set("confirm", "\"ask\"");
    let mut client = Client::start_with_user(desk.command());
    client.begin("place_order", replacing(batch([order(PERPS, 5, 3_850, "GTC"), order(PERPS, 5, 3_750, "GTC")])));
    let question = client.question();
    desk.other_trades(PERPS, -7, 3_800);
    client.confirm(question);
    client.finish().unwrap();
    assert_eq!((desk.position(PERPS), desk.resting()), (7, vec![(3, 3_750)]));
}

#[test]
fn an_order_that_replaces_a_reduce_only_one_is_not_trimmed() {
    let desk = Desk::new();
    desk.hold(PERPS, 2, 4_000);
    let mut client = desk.client();
    client.ok("place_order", with(order(PERPS, -2, 4_200, "GTC"), "reduceOnly", true));
    client.ok("place_order", replacing(order(PERPS, -6, 4_100, "GTC")));
    let _watcher = desk.watch();
    assert_eq!(desk.resting(), [(-6, 4_100)]);
}

#[test]
fn replace_waits_for_an_order_that_has_no_id_yet() {
    let desk = Desk::new();
    let mut first = desk.client();
    desk.proxy.hook(|call| if call.is("eth_sendRawTransaction") { None } else { call.forward() });
    first.begin("place_order", with(bid("slow"), "validForSeconds", 120));
    eventually("the order is signed", || !desk.proxy.offered().is_empty());
    let mut second = desk.client();
    let again = with(replacing(order(PERPS, 1, 3_800, "GTC")), "requestId", "again");
    assert_eq!(second.error("place_order", again.clone())["code"], "order_in_flight");
    desk.proxy.heal();
    first.finish().unwrap();
    second.ok("place_order", again);
    assert_eq!(desk.resting(), [(1, 3_800)]);
}

#[test]
fn on_the_thin_market_behind_a_bad_node_a_spread_never_costs_more_than_its_net_price() {
    let options = Options { origin: Origin::Thin { seed: 1 }, frozen: true, ..Options::default() };
    let desk = Desk::funded(Sandbox::start(options).unwrap(), 1_000).through(&["bad"]);
    let faults = Faults { lag: Some(Lag::Seconds(1)), rate_limit: Some(5), log_range: Some(10), ..Faults::default() };
    desk.set_faults("bad", faults);
    let exchange = desk.sandbox.exchange().unwrap();
    let futures = || exchange.open_markets().into_iter().filter(|market| *market != PERPS);
    let quoted = |market: &Market, side| exchange.book(*market).best(side).is_some();
    let near = futures().find(|market| quoted(market, Side::Sell)).unwrap();
    let far = futures().find(|market| *market != near && quoted(market, Side::Buy)).unwrap();

    let mut client = desk.client();
    assert_eq!(client.error("place_order", roll(near, far, 5_000, "9000000"))["code"], "net_price_unmet");
    let refusal = client.error("place_order", roll(near, far, 1, "-9000000"));
    let least = refusal["details"]["leastNetPrice"].as_str().unwrap();
    client.ok("place_order", roll(near, far, 1, least));
    let account = desk.account();
    let paid: i128 = [near, far].map(|market| account.position(market).entry_value.get()).iter().sum();
    assert_eq!((desk.position(near), desk.position(far), paid), (1, -1, least.parse().unwrap()));
}

#[test]
fn replace_leaves_the_orders_of_the_callers_jobs() {
    let desk = Desk::new();
    let _watcher = desk.watch();
    let mut client = desk.client();
    let sale =
        json!({ "venue": "perps", "quantity": contracts(PERPS, -5), "price": price(3_990), "overSeconds": 86_400 });
    client.ok("work_order", sale);
    desk.until("the job rests an order", || !desk.orders().is_empty());
    let placed = client.ok("place_order", with(replacing(bid("beside")), "dryRun", true));
    assert!(!says(&placed["description"], "cancel"), "{placed}");
}

#[test]
fn behind_a_late_and_rationed_node_each_replacement_finds_the_last() {
    let desk = Desk::new().through(&["bad"]);
    let faults = Faults { lag: Some(Lag::Seconds(1)), rate_limit: Some(5), log_range: Some(10), ..Faults::default() };
    desk.set_faults("bad", faults);
    let mut clients = [desk.client(), desk.client()];
    for (turn, cents) in [3_900, 3_910, 3_920].into_iter().enumerate() {
        let quotes = batch([order(PERPS, 1, cents, "GTC"), order(PERPS, -1, cents + 200, "GTC")]);
        clients[turn % 2].ok("place_order", replacing(quotes));
        assert_eq!(desk.resting(), [(-1, cents + 200), (1, cents)]);
    }
}
