//! Confirmation, dry runs, agents and the stop.

use super::*;

#[test]
fn a_dry_run_says_what_would_happen_and_sends_nothing() {
    let desk = trading();
    desk.set("confirm", "\"ask\"");
    let result = desk.client().ok("place_order", with(take("-0.05"), "dryRun", true));
    assert_eq!([&result["status"], &result["needsConfirmation"]], [&json!("dry_run"), &json!(true)]);
    for words in
        ["sell 0.05 BTC on Hyperliquid at $99,500.00", "cross margin at 2x", "in fees", "Liquidation would be at $29"]
    {
        assert!(says(&result["description"], words), "{words}: {result}");
    }
    assert!(desk.proxy.seen().iter().all(|request| request["action"].is_null()));
}

#[test]
fn the_owner_confirms_orders_and_changes_to_stops_but_not_cancels() {
    let desk = trading();
    desk.set("confirm", "\"ask\"");
    let mut client = Client::start_with_user(desk.command());
    client.begin("place_order", take("-0.05"));
    let question = client.question();
    assert!(question.text.contains("sell 0.05 BTC on Hyperliquid"), "{}", question.text);
    client.answer(question, json!({ "action": "decline" }));
    assert_eq!(client.finish().unwrap_err()["code"], "declined");
    assert!(desk.proxy.seen().iter().all(|request| request["action"].is_null()));

    let removal = with(there(), "remove", "stopLoss");
    let steps = [
        ("place_order", take("-0.05")),
        ("place_order", rest("-0.01", 104_000)),
        ("set_tpsl", stop_at(110_000)),
        ("set_tpsl", removal),
    ];
    for (tool, arguments) in steps {
        client.begin(tool, arguments);
        let question = client.question();
        client.confirm(question);
        assert_eq!(client.finish().unwrap()["status"], "confirmed");
    }
    client.ok("cancel_orders", there());
    assert_eq!((desk.bitcoin(), desk.venue_orders().len()), ("-0.05".to_owned(), 0));
}

#[test]
fn the_terminal_approves_and_what_changed_meanwhile_is_judged_again() {
    let desk = trading();
    let mut client = desk.client();
    client.ok("place_order", take("-0.05"));
    desk.set("confirm", "\"terminal\"");
    for (id, tool, arguments) in [
        ("more", "place_order", take("-0.01")),
        ("stale", "place_order", take("-0.02")),
        ("out", "close_position", there()),
    ] {
        assert_eq!(client.ok(tool, with(arguments, "requestId", id))["status"], "awaiting_approval");
    }
    assert!(desk.run(&["approve", "more"]).unwrap().contains("sold 0.01 BTC"));
    desk.set("hyperliquid_max_position_usdc", "7000");
    assert!(desk.run(&["approve", "stale"]).unwrap_err().contains("hyperliquid_max_position_usdc"));
    desk.run(&["close", "--venue", "hyperliquid", "--percent", "50"]).unwrap();
    assert!(desk.run(&["approve", "out"]).unwrap().contains("bought 0.03 BTC"), "it shrinks to what is left");
    assert_eq!(desk.bitcoin(), "0");
}

#[test]
fn an_agent_needs_the_venue_and_keeps_to_its_own_limits_and_orders() {
    let office = Office::new();
    let desk = &office.desk;
    desk.link();
    let usual = office.hire("usual", &[]);
    let hedger =
        office.hire("hedger", &["--venues", "hyperliquid", "--max-order-usdc", "2000", "--max-daily-usdc", "3000"]);
    assert!(desk.run(&["agent", "list"]).unwrap().contains("hyperliquid"));
    let mut owner = desk.client();
    owner.ok("place_order", take("-0.05"));
    let owners = owner.ok("place_order", rest("0.001", 99_800))["hyperliquid"]["orders"][0]["orderId"].clone();
    owner.ok("set_tpsl", stop_at(110_000));

    assert_eq!(office.outcome(&usual, "place_order", "1", rest("-0.01", 101_000)), "out_of_scope");
    assert_eq!(office.outcome(&usual, "close_position", "2", there()), "out_of_scope");
    assert_eq!(office.bid(&hedger, "0", 2_000), "policy_refused");
    let cases = [
        ("place_order", rest("-0.03", 101_000), "policy_refused"),
        ("place_order", rest("-0.019", 101_000), "confirmed"),
        ("place_order", rest("-0.019", 102_000), "policy_refused"),
        ("place_order", take("-0.001"), "out_of_scope"),
        ("cancel_orders", with(there(), "orderIds", json!([owners])), "out_of_scope"),
        ("set_tpsl", stop_at(120_000), "out_of_scope"),
        ("set_tpsl", with(there(), "remove", "both"), "out_of_scope"),
    ];
    for (id, (tool, arguments, expected)) in cases.into_iter().enumerate() {
        assert_eq!(office.outcome(&hedger, tool, &format!("case {id}"), arguments.clone()), expected, "{arguments}");
    }
    let seen = office.call(&hedger, "get_limits", json!({})).1;
    assert_eq!(seen["hyperliquid"]["orders"].as_array().unwrap().len(), 1, "{seen}");

    assert_eq!(office.call(&hedger, "stop_all", json!({})).1["cancelledOrders"], 1);
    assert_eq!(office.outcome(&hedger, "place_order", "stopped", rest("-0.001", 101_000)), "stopped");
    assert_eq!((desk.venue_resting(), desk.venue_stops()), (1, vec!["110000".to_owned()]));
    owner.ok("place_order", rest("-0.001", 101_000));
}

#[test]
fn stop_all_clears_both_venues_and_leaves_the_stops_standing() {
    let desk = trading();
    let mut client = desk.client();
    client.ok("place_order", take("-0.05"));
    client.ok("set_tpsl", with(stop_at(110_000), "takeProfit", dollars(90_000)));
    client.ok("place_order", rest("-0.01", 104_000));
    client.ok("place_order", with(rest("0.01", 95_000), "reduceOnly", true));
    client.ok("place_order", order(PERPS, 1, 2_000, "GTC"));

    let stopped = client.ok("stop_all", json!({}));
    assert_eq!(stopped["cancelledOrders"], 3);
    assert!(says(&stopped["summary"], "left open: -0.05 BTC on Hyperliquid"), "{stopped}");
    assert_eq!(stopped["hyperliquid"], json!({ "positionBtc": "-0.05", "stopsStanding": 2 }));
    assert_eq!((desk.venue_resting(), desk.orders().len(), desk.venue_stops().len()), (0, 0, 2));
    for (tool, arguments) in
        [("place_order", take("-0.01")), ("close_position", there()), ("set_tpsl", with(there(), "remove", "both"))]
    {
        assert_eq!(client.error(tool, arguments)["code"], "stopped");
    }
    let stop = desk.venue_orders()[0].oid.to_string();
    assert!(says(&client.error("cancel_orders", with(there(), "orderIds", json!([stop]))), "set_tpsl"));
    client.ok("cancel_orders", there());
    assert_eq!(desk.venue_stops().len(), 2);
    desk.run(&["close", "--venue", "hyperliquid"]).unwrap();
    assert_eq!(desk.bitcoin(), "0");
}

#[test]
fn a_stop_that_cannot_reach_hyperliquid_says_so_and_the_watcher_finishes_it() {
    let desk = trading().through(&["direct"]);
    let mut client = desk.client();
    client.ok("place_order", rest("-0.01", 104_000));
    client.ok("place_order", order(PERPS, 1, 2_000, "GTC"));
    desk.venue_faults(HyperliquidFaults { down: true, ..Default::default() });
    let error = client.error("stop_all", json!({}));
    assert!(says(&error["cause"], "orders may still rest") && says(&error["cause"], "Hyperliquid"), "{error}");
    assert_eq!((desk.orders().len(), desk.venue_resting()), (0, 1));

    let _watcher = desk.watch();
    desk.venue_faults(HyperliquidFaults::default());
    desk.until("the order is cancelled", || desk.venue_resting() == 0);
}

#[test]
fn a_stop_voids_an_order_that_is_still_on_its_way() {
    let desk = trading();
    let mut client = desk.client();
    client.ok("place_order", take("-0.01"));
    desk.proxy.hook(|request| if is_order(&request.body) { None } else { request.forward() });
    client.begin("place_order", with(take("-0.02"), "validForSeconds", 120));
    desk.until("it has been sent", || desk.proxy.seen().iter().filter(|it| is_order(it)).count() > 1);
    desk.run(&["stop"]).unwrap();
    assert_eq!(client.finish().unwrap_err()["code"], "expired");

    let held_up = desk.proxy.seen().into_iter().rfind(is_order).unwrap();
    let (_, answer) = post(&format!("{}/exchange", desk.venue().url()), &[], &held_up).unwrap();
    assert_eq!((&answer["status"], desk.bitcoin()), (&json!("err"), "-0.01".to_owned()));
}

#[test]
fn a_damaged_policy_blocks_new_risk_there_and_a_damaged_link_blocks_no_exit_on_hashpower() {
    let desk = trading();
    desk.set_mark(4_000);
    desk.hold(PERPS, 2, 4_000);
    let mut client = desk.client();
    client.ok("place_order", take("-0.02"));
    desk.set("hyperliquid_max_leverage", "2.5");
    assert_eq!(client.error("place_order", take("-0.01"))["code"], "policy_unreadable");
    client.ok("close_position", there());

    desk.set("hyperliquid_max_leverage", "2");
    std::fs::write(desk.home().join("hyperliquid.toml"), "account = ").unwrap();
    assert!(says(&client.error("place_order", take("-0.01")), "hyperliquid.toml"));
    desk.other_trades(PERPS, 2, 4_000);
    client.ok("close_position", json!({}));
    assert!(desk.is_flat(PERPS));
    desk.run(&["hyperliquid", "init", "--renew"]).unwrap();
    client.ok("place_order", take("-0.01"));
}
