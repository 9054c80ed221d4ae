//! Orders, their units, cancels and closes.

use hashpower_core::{Usdc, decimal};
use hashpower_hyperliquid::Leverage;

use super::*;

#[test]
fn an_ioc_trades_on_cross_margin_and_is_reported_as_the_venue_booked_it() {
    let desk = trading();
    let mut client = desk.client();
    let result = client.ok("place_order", with(take("-0.05"), "requestId", "sell"));
    let fills = desk.venue_fills();
    let [fill] = fills.as_slice() else { panic!("{fills:?}") };
    let value = fill.size.value_at(fill.price).unwrap();
    assert_eq!(desk.venue_account().position.unwrap().leverage, Leverage { is_cross: true, value: 2 });
    let order = &result["hyperliquid"]["orders"][0];
    assert_eq!([&order["filledBtc"], &order["price"]], [&json!("-0.05"), &json!(dollars(99_500))]);
    assert_eq!([&result["filledNotional"], &result["fee"]], [&json!(value), &json!(fill.fee)]);
    assert_eq!(order["clientOrderId"], json!(fill.cloid));
    assert!(says(&result["summary"], "sold 0.05 BTC") && result["signed"] == true, "{result}");

    assert_eq!(client.ok("get_operation", json!({ "requestId": "sell" }))["hyperliquid"], result["hyperliquid"]);
    let listed = client.ok("list_operations", json!({}))["operations"][0].clone();
    assert_eq!([&listed["status"], &listed["filledNotional"]], [&json!("confirmed"), &json!(value)]);
    let notional = decimal::format(value, Usdc::DECIMALS);
    let history = desk.run(&["history", "--csv"]).unwrap();
    assert!(history.contains(&notional) && history.contains("Hyperliquid"), "{history}");
    assert_eq!([client.used("hyperliquid_max_daily_usdc"), client.used("max_daily_usdc")], [notional, "0".to_owned()]);
    assert_eq!(client.used("max_orders_per_minute"), "1");

    let actions =
        desk.proxy.seen().into_iter().filter_map(|request| Some(request["action"]["type"].as_str()?.to_owned()));
    assert_eq!(actions.collect::<Vec<_>>(), ["updateLeverage", "order"]);
    assert_eq!(desk.mined(), 0);
}

#[test]
fn sizes_and_prices_in_the_wrong_units_or_off_the_grid_are_refused_and_never_rounded() {
    let desk = trading();
    let mut client = desk.client();
    let cases = [
        (json!({ "venue": "hyperliquid", "quantity": "-1000000" }), "quantityBtc"),
        (take("-0.000015"), "multiple of 0.00001"),
        (take("0.000000001"), "quantityBtc"),
        (take("0"), "multiple of 0.00001"),
        (take("0.00005"), "minimum is $10"),
        (take("1e-2"), "quantityBtc"),
        (take("99999999999999999999999999999"), ""),
        (take("-5000000"), "hyperliquid_max_order_usdc"),
        (with(take("0.01"), "price", "99000"), "100000000000"),
        (with(take("0.01"), "price", "99000.5"), "99000500000"),
        (with(take("0.01"), "price", "99000500000"), "99000 and 99001"),
        (with(take("0.01"), "notional", "1000000000"), "not both"),
        (with(take("0.01"), "timeInForce", "FOK"), "FOK"),
        (with(take("0.01"), "postOnly", true), "price"),
        (with(take("0.01"), "expirationAt", "1800000000"), "expirationAt"),
        (with(order(PERPS, 1, 4_000, "IOC"), "quantityBtc", "0.01"), "quantityBtc"),
    ];
    for (arguments, advice) in cases {
        let error = client.error("place_order", arguments.clone());
        assert!(says(&error, advice) && error["details"]["signed"] == false, "{arguments}: {error}");
    }
    assert_eq!(desk.venue_asked("order") + desk.venue_asked("updateLeverage"), 0);

    // Derived figures go to the grid on the safe side: 1,234.56 / 100,000 is 0.0123456.
    client.ok("place_order", json!({ "venue": "Hyperliquid", "notional": "-1234560000" }));
    assert_eq!(desk.bitcoin(), "-0.01234");
    let with_blanks =
        json!({ "venue": "hyperliquid", "quantityBtc": -0.001, "quantity": null, "orders": [], "expirationAt": 0 });
    client.ok("place_order", with_blanks);
    client.ok("place_order", with(bid("blank"), "quantityBtc", ""));
    assert_eq!(desk.bitcoin(), "-0.01334");
}

#[test]
fn the_schemas_offer_the_venue_and_its_unit() {
    let tools = Desk::new().client().request("tools/list", json!({}));
    let schema = |name: &str| {
        let tool = tools["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == name);
        tool.unwrap()["inputSchema"]["properties"].clone()
    };
    for name in ["place_order", "cancel_orders", "close_position", "set_tpsl"] {
        assert_eq!(schema(name)["venue"]["enum"], json!(["perps", "futures", "hyperliquid"]), "{name}");
    }
    assert!(
        says(&schema("place_order")["quantityBtc"], "bitcoin") && says(&schema("place_order")["price"], "base units")
    );
}

#[test]
fn gtc_and_post_only_orders_rest_fill_later_and_are_cancelled() {
    let desk = trading();
    let mut client = desk.client();
    let near = client.ok("place_order", with(rest("-0.01", 100_500), "requestId", "near"));
    assert!(says(&near["summary"], "resting"), "{near}");
    let far = client.ok("place_order", with(rest("-0.02", 103_000), "postOnly", true));
    client.ok("place_order", rest("0.01", 95_000));
    assert_eq!(client.error("place_order", with(rest("0.01", 100_300), "postOnly", true))["code"], "would_take");
    assert_eq!(client.used("hyperliquid_max_daily_usdc"), "4015");

    desk.set_bitcoin(101_000);
    let filled = client.ok("get_operation", json!({ "requestId": "near" }));
    assert_eq!(filled["hyperliquid"]["orders"][0]["filledBtc"], "-0.01", "{filled}");

    let [near_id, far_id] = [near, far].map(|result| result["hyperliquid"]["orders"][0]["orderId"].clone());
    assert_eq!(client.error("cancel_orders", with(there(), "orderIds", json!([near_id])))["code"], "not_found");
    assert_eq!(client.error("cancel_orders", with(there(), "orderIds", json!([])))["code"], "invalid_argument");
    let cancelled = client.ok("cancel_orders", with(there(), "orderIds", json!([near_id, far_id])));
    assert_eq!(cancelled["hyperliquid"]["cancelledOrderIds"], json!([far_id]));

    assert!(says(&client.ok("cancel_orders", json!({}))["warnings"], "Hashpower alone"));
    assert_eq!(desk.venue_resting(), 1);
    client.ok("cancel_orders", there());
    assert_eq!((desk.venue_resting(), client.used("hyperliquid_max_daily_usdc")), (0, "1005".to_owned()));
}

#[test]
fn an_order_that_fills_just_before_its_cancel_does_not_save_the_others() {
    let desk = trading();
    let mut client = desk.client();
    client.ok("place_order", rest("-0.01", 100_500));
    client.ok("place_order", rest("-0.01", 105_000));
    let sandbox = std::sync::Arc::clone(&desk.sandbox);
    desk.proxy.hook(move |request| {
        if request.body["action"]["type"] == "cancel" {
            sandbox.hyperliquid().set_bitcoin_price(CoinPrice::new(usdc(101_000).get())).unwrap();
        }
        request.forward()
    });
    let result = client.ok("cancel_orders", there());
    assert!(says(&result["summary"], "cancelled 1 order") && says(&result["summary"], "1 had filled"), "{result}");
    assert_eq!((desk.venue_resting(), desk.bitcoin()), (0, "-0.01".to_owned()));
}

#[test]
fn closes_and_reduce_only_orders_never_flip_and_pass_every_limit_on_size() {
    let desk = trading();
    let mut client = desk.client();
    assert_eq!(client.error("place_order", with(take("0.01"), "reduceOnly", true))["code"], "not_reducing");
    client.ok("place_order", take("-0.09001"));
    for key in
        ["hyperliquid_max_order_usdc", "hyperliquid_max_daily_usdc", "max_daily_loss_usdc", "max_orders_per_minute"]
    {
        desk.set(key, "0");
    }
    desk.set("venues", r#"["perps"]"#);
    desk.set("expires", "2020-01-01");

    assert_eq!(client.error("place_order", with(take("0.1"), "reduceOnly", true))["code"], "not_reducing");
    assert_eq!(client.error("place_order", take("0.1"))["code"], "policy_refused");
    client.refused_by("max_exit_slippage_bps", "place_order", rest("0.01", 103_001));
    client.ok("place_order", take("0.01"));
    client.ok("close_position", with(there(), "fractionBps", 5_000));
    assert_eq!(desk.bitcoin(), "-0.04001");
    assert!(says(&client.ok("close_position", json!({}))["warnings"], "Hashpower alone"));
    client.ok("close_position", there());
    assert_eq!(desk.bitcoin(), "0");
    assert_eq!(client.ok("close_position", there())["signed"], false);
    let orders: Vec<_> = desk.proxy.seen().into_iter().filter(is_order).collect();
    assert!(orders.len() == 4 && orders[1..].iter().all(|sent| sent["action"]["orders"][0]["r"] == true));
}

#[test]
fn http_200_with_an_error_inside_is_a_refusal_and_a_partial_fill_says_so() {
    let desk = trading();
    let mut client = desk.client();
    desk.venue_faults(HyperliquidFaults { depth_percent: Some(0), ..Default::default() });
    let arguments = with(take("-0.01"), "requestId", "empty");
    let error = client.error("place_order", arguments.clone());
    assert_eq!([&error["code"], &error["details"]["status"]], ["hyperliquid_refused", "refused"], "{error}");
    assert!(says(&error["cause"], "could not immediately match") && error["details"]["sent"] == true, "{error}");

    desk.venue_faults(HyperliquidFaults { depth_percent: Some(1), ..Default::default() });
    assert_eq!(client.error("place_order", arguments)["details"]["replayed"], true);
    assert_eq!((client.used("hyperliquid_max_daily_usdc"), desk.bitcoin()), ("0".to_owned(), "0".to_owned()));

    let result = client.ok("place_order", with(rest("-0.09", 99_997), "timeInForce", "IOC"));
    assert!(says(&result["summary"], "did not trade"), "{result}");
    assert_eq!(result["hyperliquid"]["orders"][0]["filledBtc"], json!(desk.bitcoin()));
}

#[test]
fn a_unified_account_trades_too() {
    let desk = trading();
    desk.venue().set_mode(desk.wallet, "unifiedAccount").unwrap();
    let mut client = desk.client();
    client.ok("place_order", take("-0.05"));
    let equity = client.ok("get_limits", json!({}))["hyperliquid"]["equityUsdc"].clone();
    assert!(equity.as_str().unwrap().starts_with("9997."), "{equity}");
}
