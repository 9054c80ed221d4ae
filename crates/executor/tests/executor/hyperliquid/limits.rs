//! Hyperliquid's own limits, and those that the venues share.

use super::*;

fn loss(client: &mut Client) -> f64 {
    client.used("max_daily_loss_usdc").parse().unwrap()
}

#[test]
fn each_limit_refuses_by_name_and_one_that_is_not_set_allows_nothing() {
    let desk = trading();
    let mut client = desk.client();
    client.ok("place_order", rest("-0.04", 101_000));
    let cases = [
        ("hyperliquid_max_order_usdc", "4999", "5000"),
        ("hyperliquid_max_daily_usdc", "9039", "9040"),
        ("hyperliquid_max_position_usdc", "8999", "9000"),
        ("hyperliquid_max_leverage", "0", "1"),
        ("max_orders_per_minute", "1", "30"),
        ("min_order_usdc", "5001", "5000"),
        ("max_slippage_bps", "49", "50"),
        ("max_daily_loss_usdc", "24", "25"),
        ("min_liquidation_distance_bps", "11000", "10000"),
        ("expires", "2020-01-01", "2099-01-01"),
    ];
    let sale = || with(with(take("-0.05"), "slippageBps", 50), "dryRun", true);
    for (key, too_tight, enough) in cases {
        for value in [too_tight, ""] {
            desk.set(key, value);
            client.refused_by(key, "place_order", sale());
        }
        desk.set(key, enough);
        client.ok("place_order", sale());
    }
    assert_eq!(desk.venue_asked("order"), 1);
}

#[test]
fn leverage_counts_the_whole_account_and_the_refusal_says_what_is_needed() {
    let desk = trading();
    desk.venue().fund(desk.wallet, usdc(-7_000)).unwrap();
    let mut client = desk.client();
    client.ok("place_order", take("-0.05"));
    let error = client.refused_by("hyperliquid_max_leverage", "place_order", take("-0.02"));
    assert!(says(&error["cause"], "need $3,500.00"), "{error}");
    desk.set("hyperliquid_max_leverage", "3");
    client.ok("place_order", take("-0.02"));
    assert_eq!(desk.venue_account().position.unwrap().leverage.value, 3);
}

#[test]
fn a_large_leg_neither_loosens_nor_uses_up_hashpowers_limits() {
    let desk = trading();
    let mut client = desk.client();
    client.ok("place_order", take("-0.09"));
    assert_eq!([client.used("max_daily_usdc"), client.used("max_position_usdc")], ["0", "0"]);
    desk.set("max_order_usdc", "50");
    let dear = desk.sandbox.exchange().unwrap().index().unwrap().get() / 10_000;
    client.refused_by("max_order_usdc", "place_order", order(PERPS, 3, dear, "GTC"));
    client.ok("place_order", order(PERPS, 1, dear - 100, "GTC"));
}

#[test]
fn a_loss_on_hyperliquid_stops_new_risk_on_hashpower_and_transfers_are_no_loss() {
    let desk = trading();
    let mut client = desk.client();
    client.ok("place_order", take("-0.09"));
    for amount in [-3_000, 8_000, -4_000] {
        desk.sandbox.advance(2).unwrap();
        desk.venue().fund(desk.wallet, usdc(amount)).unwrap();
        assert!((4.0..5.0).contains(&loss(&mut client)), "only the fee, after {amount}");
    }
    let low_bid = || order(PERPS, 1, 2_000, "GTC");
    client.ok("place_order", low_bid());
    desk.set_bitcoin(106_000);
    client.refused_by("max_daily_loss_usdc", "place_order", low_bid());
    client.refused_by("max_daily_loss_usdc", "place_order", take("-0.001"));
    assert!((544.0..545.0).contains(&loss(&mut client)));

    client.ok("close_position", there());
    desk.pass(DAY + 120);
    client.ok("get_limits", json!({}));
    desk.pass(DAY + 120);
    client.ok("place_order", low_bid());
}

#[test]
fn a_loss_on_hashpower_stops_new_risk_on_hyperliquid_and_the_two_add_up() {
    let desk = trading();
    desk.set_mark(4_000);
    desk.hold(PERPS, -50, 4_000);
    let mut client = desk.client();
    client.ok("place_order", take("-0.02"));
    desk.set_mark(4_400);
    let on_hyperliquid = (usdc(10_000).get() - desk.venue_account().equity.get()) as f64 / 1e6;
    let both = loss(&mut client);
    assert!((both - on_hyperliquid - 200.0).abs() < 0.1, "{both} with {on_hyperliquid}");
    desk.set("max_daily_loss_usdc", &format!("{:.0}", both - 5.0));
    desk.client().refused_by("max_daily_loss_usdc", "place_order", take("-0.001"));
    desk.set("max_daily_loss_usdc", &format!("{:.0}", both + 5.0));
    desk.client().ok("place_order", take("-0.001"));
}

#[test]
fn a_venue_that_cannot_be_read_blocks_new_risk_on_the_other_only_while_it_could_hide_a_loss() {
    let desk = trading();
    desk.set_mark(4_000);
    let mut client = desk.client();
    let down = || HyperliquidFaults { down: true, ..Default::default() };
    desk.venue_faults(down());
    desk.open(&mut client, PERPS, 2, 4_000);
    assert!(says(&client.ok("get_limits", json!({}))["warnings"], "Hyperliquid could not be read"));

    desk.venue_faults(HyperliquidFaults::default());
    client.ok("place_order", take("-0.01"));
    desk.venue_faults(down());
    let journal = rusqlite::Connection::open(desk.home().join("journal.sqlite")).unwrap();
    let age = "UPDATE facts SET value = json_set(value, '$.read_ms', 0) WHERE name = 'hyperliquid_snapshot'";
    assert_eq!(journal.execute(age, []).unwrap(), 1);
    let error = client.error("place_order", bid("blind"));
    assert_eq!((&error["code"], &error["retryable"]), (&json!("loss_unknown"), &json!(true)), "{error}");
    desk.other_trades(PERPS, 1, 4_000);
    client.ok("close_position", json!({ "venue": "perps", "fractionBps": 5_000 }));

    desk.venue_faults(HyperliquidFaults::default());
    client.ok("place_order", bid("blind"));
    desk.proxy.hook(|request| request.body["method"].is_null().then(|| request.forward()).flatten());
    assert_eq!(client.error("place_order", take("-0.01"))["code"], "loss_unknown");
    client.ok("close_position", there());
    assert_eq!(desk.bitcoin(), "0");
}

#[test]
fn orders_from_many_processes_at_once_stay_within_the_position() {
    let desk = trading();
    desk.set("hyperliquid_max_position_usdc", "3500");
    let mut clients: Vec<_> = (0..3).map(|_| desk.client()).collect();
    for client in &mut clients {
        (0..2).for_each(|_| client.begin("place_order", take("-0.01")));
    }
    let outcomes: Vec<_> = clients.iter_mut().flat_map(|client| [client.finish(), client.finish()]).collect();
    let sold = outcomes.iter().filter(|outcome| outcome.is_ok()).count();
    assert!((1..=3).contains(&sold), "{outcomes:?}");
    assert_eq!(desk.bitcoin(), format!("-0.0{sold}"));
}

#[test]
fn answers_from_before_its_own_fill_are_not_traded_on() {
    let desk = trading();
    let mut client = desk.client();
    client.ok("get_limits", json!({}));
    desk.venue_faults(HyperliquidFaults { freeze: true, ..Default::default() });
    let first = client.ok("place_order", take("-0.01"));
    assert!(first["hyperliquid"]["orders"][0]["fee"].is_null() && says(&first["summary"], "not yet known"), "{first}");
    for (tool, arguments) in [("place_order", take("-0.01")), ("close_position", there())] {
        let error = client.error(tool, arguments);
        assert!(says(&error["cause"], "behind") && error["retryable"] == true, "{error}");
    }
    assert_eq!(desk.venue_asked("order"), 1);
}
