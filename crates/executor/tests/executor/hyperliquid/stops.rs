//! Take-profits and stop-losses that the venue holds.

use super::*;

#[test]
fn a_stop_fires_through_a_gap_with_no_process_running_and_closes_what_was_added_since() {
    let desk = trading();
    let mut client = desk.client();
    client.ok("place_order", take("-0.05"));
    let result = client.ok("set_tpsl", with(stop_at(104_000), "takeProfit", dollars(90_000)));
    assert!(says(&result["summary"], "needs no watcher"), "{result}");
    client.ok("place_order", take("-0.02"));
    drop(client);

    desk.set_bitcoin(110_000);
    assert_eq!((desk.bitcoin(), desk.venue_orders().len()), ("0".to_owned(), 0));
    let _watcher = desk.watch();
    let news = desk.reported("trigger_fired");
    assert!(news.contains("stop-loss at $104,000.00 fired and bought 0.07 BTC"), "{news}");
}

#[test]
fn a_leg_is_moved_new_one_first_and_the_other_stays() {
    let desk = trading();
    let mut client = desk.client();
    client.ok("place_order", take("0.05"));
    client.ok("set_tpsl", with(stop_at(90_000), "takeProfit", dollars(120_000)));
    client.ok("set_tpsl", stop_at(95_000));
    assert_eq!(desk.venue_stops(), ["120000", "95000"]);
    let actions: Vec<_> = desk.proxy.seen().into_iter().filter(|it| !it["action"].is_null()).collect();
    assert_eq!(
        [&actions[actions.len() - 2]["action"]["type"], &actions[actions.len() - 1]["action"]["type"]],
        ["order", "cancel"]
    );
    let shown = client.ok("get_limits", json!({}))["hyperliquid"]["orders"].clone();
    assert!(
        shown.as_array().unwrap().iter().any(|it| it["trigger"] == "stopLoss" && it["price"] == dollars(95_000)),
        "{shown}"
    );

    client.ok(
        "set_tpsl",
        json!({ "venue": "hyperliquid", "takeProfit": dollars(105_000), "fractionBps": 4_000, "remove": "stopLoss" }),
    );
    assert_eq!(desk.venue_stops(), ["105000"]);
    desk.set_bitcoin(105_500);
    assert_eq!(desk.bitcoin(), "0.03");
}

#[test]
fn a_stop_that_could_not_work_is_refused() {
    let desk = trading();
    let mut client = desk.client();
    assert_eq!(client.error("set_tpsl", stop_at(110_000))["code"], "no_position");
    client.ok("place_order", take("-0.09"));
    let cases = [
        (stop_at(99_000), "already at or past"),
        (with(there(), "stopLoss", "110000"), "base units"),
        (with(there(), "stopLoss", "110000500000"), "110000 and 110001"),
        (with(stop_at(110_000), "fractionBps", 5), "minimum is $10"),
        (with(there(), "trailingBps", 500), "fixed level"),
    ];
    for (arguments, words) in cases {
        let error = client.error("set_tpsl", arguments);
        assert!(says(&error, words) && error["details"]["signed"] == false, "{error}");
    }
    assert!(says(&client.ok("set_tpsl", stop_at(300_000))["summary"], "would come before"));
}

#[test]
fn the_watcher_closes_what_a_stop_left_after_a_gap_and_keeps_trying_on_an_empty_book() {
    let desk = trading();
    let mut client = desk.client();
    client.ok("place_order", take("-0.05"));
    client.ok("set_tpsl", stop_at(103_000));
    client.ok("set_tpsl", stop_at(104_000));
    desk.pass(60);
    desk.venue_faults(HyperliquidFaults { depth_percent: Some(0), ..Default::default() });
    desk.set_bitcoin(120_000);
    assert_eq!((desk.bitcoin(), desk.venue_stops().len()), ("-0.05".to_owned(), 0));

    let _watcher = desk.watch();
    assert!(desk.reported("hyperliquid_stop_spent").contains("left -0.05 BTC open"));
    desk.venue_faults(HyperliquidFaults::default());
    assert!(desk.reported("trigger").contains("bought 0.05 BTC"));
    desk.reported("hyperliquid_stop_spent_cleared");
    assert_eq!(desk.bitcoin(), "0");
    assert!(desk.events("trigger_ended").is_empty(), "the stop that was moved is no news");
}

#[test]
fn a_spent_stop_closes_neither_a_later_position_nor_one_that_the_price_has_left() {
    let desk = trading();
    desk.set("max_daily_loss_usdc", "100000");
    let mut client = desk.client();
    client.ok("place_order", take("-0.02"));
    client.ok("set_tpsl", stop_at(104_000));
    desk.pass(60);
    desk.set_bitcoin(105_000);
    desk.pass(60);
    client.ok("place_order", take("-0.03"));
    client.ok("set_tpsl", stop_at(106_000));
    let watcher = desk.watch();
    let asked = desk.venue_asked("orderStatus");
    desk.until("both stops have been followed", || desk.venue_asked("orderStatus") > asked + 4);
    assert_eq!(desk.bitcoin(), "-0.03");
    drop(watcher);

    desk.pass(60);
    desk.set_bitcoin(125_000);
    desk.set_bitcoin(101_000);
    let _watcher = desk.watch();
    assert!(desk.reported("trigger_ended").contains("-0.03 BTC is open without it"));
    assert_eq!(desk.bitcoin(), "-0.03");
}

#[test]
fn a_stop_that_is_set_anew_after_a_gap_is_the_one_that_counts() {
    let desk = trading();
    let mut client = desk.client();
    client.ok("place_order", take("-0.02"));
    client.ok("set_tpsl", stop_at(104_000));
    desk.pass(60);
    desk.set_bitcoin(120_000);
    client.ok("set_tpsl", stop_at(130_000));
    let _watcher = desk.watch();
    let asked = desk.venue_asked("orderStatus");
    desk.until("both stops have been followed", || desk.venue_asked("orderStatus") > asked + 4);
    assert_eq!((desk.bitcoin(), desk.venue_stops()), ("-0.02".to_owned(), vec!["130000".to_owned()]));
}
