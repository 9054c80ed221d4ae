//! Each limit at its boundary, with the mark at $40.

use hashpower_core::{Action, Usdc};
use hashpower_sandbox::SubgraphFaults;
use serde_json::{Value, json};

use crate::rig::*;

const PLACE: &str = "place_order";

/// A resting bid with exactly this notional, in base units.
fn bid_worth(notional: i128) -> Value {
    with(order(PERPS, 0, 100, "GTC"), "quantity", notional.to_string())
}

#[test]
fn order_size() {
    let desk = Desk::new();
    desk.set("max_order_usdc", "10");
    desk.set("min_order_usdc", "2.5");
    let mut client = desk.client();
    client.refused_by("max_order_usdc", PLACE, bid_worth(10_000_001));
    client.ok(PLACE, bid_worth(10_000_000));
    client.refused_by("min_order_usdc", PLACE, bid_worth(2_499_999));
    client.ok(PLACE, bid_worth(2_500_000));
    let dust = client.call(PLACE, bid_worth(600)).unwrap_err();
    assert!(dust.to_string().contains("6 decimals"), "{dust}");
}

#[test]
fn a_sale_counts_for_what_it_fetches() {
    let desk = Desk::new();
    desk.set("max_order_usdc", "40");
    desk.other_trades(PERPS, 1, 4_001);
    desk.client().refused_by("max_order_usdc", PLACE, order(PERPS, -1, 3_990, "IOC"));
}

#[test]
fn the_daily_budget_counts_fills_and_resting_orders_and_rolls() {
    let desk = Desk::new();
    desk.set("max_daily_usdc", "50");
    let mut client = desk.client();
    desk.open(&mut client, PERPS, 1, 4_000);
    client.refused_by("max_daily_usdc", PLACE, bid_worth(10_000_001));
    client.ok(PLACE, bid_worth(10_000_000));
    client.refused_by("max_daily_usdc", PLACE, bid_worth(1_000_000));
    client.ok("cancel_orders", json!({}));
    assert_eq!(client.used("max_daily_usdc"), "40");
    desk.pass(DAY - 1);
    assert_eq!(client.used("max_daily_usdc"), "40");
    desk.pass(1);
    assert_eq!(client.used("max_daily_usdc"), "0");
}

#[test]
fn a_later_maker_fill_counts_from_when_it_happened() {
    let desk = Desk::new();
    let mut client = desk.client();
    client.ok(PLACE, order(PERPS, 3, 3_900, "GTC"));
    desk.other_trades(PERPS, -1, 3_900);
    desk.pass(DAY - 10);
    desk.other_trades(PERPS, -1, 3_900);
    desk.pass(20);
    client.ok("cancel_orders", json!({}));
    assert_eq!(client.used("max_daily_usdc"), "39");
}

#[test]
fn without_logs_an_order_that_vanished_counts_as_filled() {
    let desk = Desk::new();
    let mut client = desk.client();
    client.ok(PLACE, order(PERPS, 1, 3_900, "GTC"));
    let cancel = Action::Cancel { venue: PERPS.venue(), id: desk.orders()[0].id };
    desk.sandbox.act(desk.wallet, &cancel).unwrap();
    desk.proxy.hook(|request| if request.is("eth_getLogs") { request.answer(json!([])) } else { request.forward() });
    assert_eq!(client.used("max_daily_usdc"), "39");
    desk.proxy.heal();
    assert_eq!(client.used("max_daily_usdc"), "0");
}

#[test]
fn a_modified_order_is_counted_once() {
    let desk = Desk::new();
    desk.set("max_daily_usdc", "39");
    let mut client = desk.client();
    client.ok(PLACE, order(PERPS, 1, 3_800, "GTC"));
    let to = |cents| json!({ "venue": "perps", "orderId": desk.orders()[0].id, "price": price(cents) });
    client.refused_by("max_daily_usdc", "modify_order", to(3_901));
    client.ok("modify_order", to(3_900));
    assert_eq!(client.used("max_daily_usdc"), "39");
}

#[test]
fn the_position_is_gross_and_counts_resting_orders() {
    let desk = Desk::new();
    desk.set("max_position_usdc", "200");
    let mut client = desk.client();
    desk.open(&mut client, PERPS, 2, 4_000);
    client.ok(PLACE, order(desk.future(0), -2, 4_100, "GTC"));
    client.refused_by("max_position_usdc", PLACE, with(order(PERPS, 1, 3_900, "GTC"), "quantity", "1000001"));
    client.ok(PLACE, order(PERPS, 1, 3_900, "GTC"));
}

#[test]
fn the_daily_loss_is_the_fall_in_equity_net_of_transfers() {
    let desk = Desk::new();
    let mut client = desk.client();
    desk.open(&mut client, PERPS, 10, 4_000);
    desk.sandbox.set_price(price(3_900)).unwrap();
    client.ok("withdraw", json!({ "amount": usdc(100) }));
    desk.sandbox.deposit(desk.wallet, usdc(50)).unwrap();
    assert_eq!(client.used("max_daily_loss_usdc"), "10.2", "$10 at the mark and $0.20 of fees");
    desk.sandbox.act(desk.wallet, &Action::Withdraw { amount: usdc(70) }).unwrap();

    desk.set("max_daily_loss_usdc", "10.2");
    client.refused_by("max_daily_loss_usdc", PLACE, bid_worth(1_000_000));
    desk.set("max_daily_loss_usdc", "10.200001");
    client.ok(PLACE, bid_worth(1_000_000));
    desk.pass(DAY);
    assert_eq!(client.used("max_daily_loss_usdc"), "0");
}

#[test]
fn a_deposit_made_elsewhere_hides_no_loss_with_or_without_logs() {
    for (has_logs, deposit) in [(true, 5), (false, 5), (false, 50)] {
        let desk = Desk::new();
        if !has_logs {
            desk.proxy.hook(|request| match request.is("eth_getLogs") {
                true => request.refuse(-32602, "the range is too wide"),
                false => request.forward(),
            });
        }
        let mut client = desk.client();
        desk.open(&mut client, PERPS, 10, 4_000);
        desk.sandbox.set_price(price(3_900)).unwrap();
        desk.open(&mut client, PERPS, -10, 3_900);
        desk.sandbox.deposit(desk.wallet, usdc(deposit)).unwrap();

        // $10 on the position, and fees of $0.20 and $0.195.
        desk.set("max_daily_loss_usdc", "10.3950");
        client.refused_by("max_daily_loss_usdc", PLACE, bid_worth(1_000_000));
        desk.proxy.heal();
        assert_eq!(client.used("max_daily_loss_usdc"), "10.395", "the logs must not count it again");
    }
}

#[test]
fn a_missed_withdrawal_is_found_later_by_an_rpc_that_serves_only_narrow_ranges() {
    let desk = Desk::new();
    let mut client = desk.client();
    assert_eq!(client.used("max_daily_loss_usdc"), "0");
    (0..5).for_each(|_| desk.pass(1));
    assert_eq!(client.used("max_daily_loss_usdc"), "0");
    desk.sandbox.act(desk.wallet, &Action::Withdraw { amount: usdc(70) }).unwrap();
    desk.sandbox.set_subgraph_faults(None, SubgraphFaults { down: true, ..SubgraphFaults::default() }).unwrap();
    desk.proxy.hook(|request| if request.is("eth_getLogs") { None } else { request.forward() });
    assert_eq!(client.used("max_daily_loss_usdc"), "70");

    desk.proxy.hook(|request| {
        let block = |end| number(&request.body["params"][0][end]);
        let is_too_wide = request.is("eth_getLogs") && block("toBlock") - block("fromBlock") > 3;
        if is_too_wide { request.refuse(-32614, "eth_getLogs is limited to a 3 range") } else { request.forward() }
    });
    assert_eq!(client.used("max_daily_loss_usdc"), "0");
    let asked = || desk.proxy.seen().iter().filter(|request| request["method"] == "eth_getLogs").count();
    let before = asked();
    client.ok("get_limits", json!({}));
    assert_eq!(asked(), before, "nothing is left in doubt");
}

#[test]
fn a_realised_gain_is_not_taken_for_a_deposit() {
    let desk = Desk::new();
    let mut client = desk.client();
    desk.open(&mut client, PERPS, 10, 4_000);
    desk.sandbox.set_price(price(4_100)).unwrap();
    desk.open(&mut client, PERPS, -4, 4_100);
    client.ok(PLACE, order(PERPS, -3, 4_100, "GTC"));
    desk.other_trades(PERPS, 3, 4_100);
    client.ok("cancel_orders", json!({}));
    desk.sandbox.set_price(price(3_700)).unwrap();
    // From the best reading, at $41: a loss of $12 on the 3 that are left, a fee of $0.082 and a rebate of $0.0123.
    assert_eq!(client.used("max_daily_loss_usdc"), "12.0697");
}

#[test]
fn deposits() {
    let desk = Desk::new();
    desk.set("max_daily_deposit_usdc", "100");
    let mut client = desk.client();
    client.ok("deposit", json!({ "amount": usdc(60) }));
    client.ok("withdraw", json!({ "amount": usdc(60) }));
    client.refused_by("max_daily_deposit_usdc", "deposit", json!({ "amount": "40000001" }));
    client.ok("deposit", json!({ "amount": usdc(40) }));
    desk.set("max_daily_deposit_usdc", "100000");
    assert_eq!(client.call("deposit", json!({ "amount": usdc(10_000) })).unwrap_err()["code"], "insufficient_usdc");
}

#[test]
fn the_order_rate() {
    let desk = Desk::new();
    desk.set("max_orders_per_minute", "2");
    let mut client = desk.client();
    client.ok(PLACE, bid_worth(1_000_000));
    client.ok(PLACE, bid_worth(1_000_000));
    client.refused_by("max_orders_per_minute", PLACE, bid_worth(1_000_000));
}

#[test]
fn slippage_bounds_only_the_adverse_side() {
    let desk = Desk::new();
    let mut client = desk.client();
    client.refused_by("max_slippage_bps", PLACE, order(PERPS, 1, 4_041, "GTC"));
    client.refused_by("max_slippage_bps", PLACE, order(PERPS, -1, 3_959, "GTC"));
    client.ok(PLACE, order(PERPS, 1, 4_040, "GTC"));
    client.ok(PLACE, order(PERPS, -1, 8_000, "GTC"));
}

#[test]
fn exits_have_their_own_bound() {
    let desk = Desk::new();
    let mut client = desk.client();
    desk.open(&mut client, PERPS, 2, 4_000);
    desk.other_trades(PERPS, 5, 3_879);
    client.refused_by("max_exit_slippage_bps", PLACE, order(PERPS, -1, 3_879, "IOC"));
    assert_eq!(client.call("close_position", json!({})).unwrap_err()["code"], "cannot_close");
    desk.other_trades(PERPS, 1, 3_880);
    let result = client.ok("close_position", json!({}));
    assert!(result["summary"].as_str().unwrap().contains("leaves 1 of perps open"), "{result}");
    assert_eq!(desk.position(PERPS), 1);
}

#[test]
fn a_future_opens_and_closes_eight_percent_below_the_mark() {
    let desk = Desk::new();
    let (mut client, future) = (desk.client(), desk.future(2));
    for count in [-10, 10] {
        desk.open(&mut client, future, count, 3_680);
        desk.other_trades(future, count, 3_680);
        client.ok("close_position", json!({ "venue": "futures", "expirationAt": future.expiry() }));
        assert_eq!(desk.position(future), 0);
    }
    client.refused_by("max_slippage_bps", PLACE, order(future, -1, 3_559, "GTC"));
    client.ok(PLACE, order(future, -1, 3_560, "GTC"));
}

#[test]
fn liquidation_distance_bounds_orders_and_withdrawals() {
    let desk = Desk::new();
    let mut client = desk.client();
    desk.open(&mut client, PERPS, -20, 4_000);
    let amount = usdc(700);
    let mut left = desk.sandbox.exchange().unwrap();
    left.apply(desk.wallet, &Action::Withdraw { amount }).unwrap();
    let distance = liquidation_distance_bps(&left, desk.wallet).unwrap();
    // (299.60 + 800) / (20 * 1.1) = 49.98, and the first tick past that is 24.975% above the mark.
    assert_eq!(distance, 2_497);
    desk.set("min_liquidation_distance_bps", "2498");
    client.refused_by("min_liquidation_distance_bps", "withdraw", json!({ "amount": amount }));
    desk.set("min_liquidation_distance_bps", "2497");
    client.ok("withdraw", json!({ "amount": amount }));
    client.refused_by("min_liquidation_distance_bps", PLACE, order(PERPS, -1, 4_000, "GTC"));
}

#[test]
fn the_most_that_can_be_withdrawn_is_the_most_that_the_policy_allows() {
    let desk = Desk::new();
    let mut client = desk.client();
    desk.open(&mut client, PERPS, -10, 4_000);
    for amount in [usdc(5_000), usdc(930)] {
        let error = client.call("withdraw", json!({ "amount": amount })).unwrap_err();
        assert!(error["fix"].as_str().unwrap().contains("\"max\""), "{error}");
    }
    client.ok("withdraw", json!({ "amount": "max" }));
    // The first tick that is at least 2,010 bps above $40.
    assert_eq!(liquidation_distance_bps(&desk.sandbox.exchange().unwrap(), desk.wallet), Some(2_010));
    client.refused_by("min_liquidation_distance_bps", "withdraw", json!({ "amount": "max" }));
}

#[test]
fn liquidation_distance_counts_all_that_an_ioc_could_take() {
    let desk = Desk::new();
    let mut client = desk.client();
    client.ok("withdraw", json!({ "amount": usdc(700) }));
    desk.other_trades(PERPS, 1, 4_000);
    // Should the book refill first, 25 would be liquidated at (300 + 1,000) / (25 * 1.1) = 47.27, 18% above the mark.
    client.refused_by("min_liquidation_distance_bps", PLACE, order(PERPS, -25, 4_000, "IOC"));
    client.ok(PLACE, order(PERPS, -20, 4_000, "IOC"));
}

#[test]
fn gas() {
    let desk = Desk::new();
    let gas_price = number(&rpc(desk.sandbox.url(), "eth_gasPrice", json!([])));
    let mut client = desk.client();
    desk.set("max_gas_gwei", &hashpower_core::decimal::format(gas_price - 1, 9));
    client.refused_by("max_gas_gwei", PLACE, bid_worth(1_000_000));
    desk.set("max_gas_gwei", &hashpower_core::decimal::format(gas_price, 9));
    client.ok(PLACE, bid_worth(1_000_000));

    let used = client.used("max_daily_gas_eth");
    desk.set("max_daily_gas_eth", &used);
    client.refused_by("max_daily_gas_eth", PLACE, bid_worth(1_000_000));
    client.ok("cancel_orders", json!({}));

    rpc(desk.sandbox.url(), "anvil_setBalance", json!([desk.wallet, "0x1"]));
    desk.set("max_daily_gas_eth", "1");
    assert_eq!(client.call(PLACE, bid_worth(1_000_000)).unwrap_err()["code"], "insufficient_gas");
    assert!(client.ok("get_limits", json!({}))["warnings"][0].as_str().unwrap().contains("Gas is low"));
}

#[test]
fn the_l1_data_fee_counts_toward_gas() {
    let desk = Desk::new();
    desk.proxy.hook(move |request| {
        let mut reply = request.forward_with_views(|view| (view.target == FEE_ORACLE).then_some(10_u64.pow(16)))?;
        if request.is("eth_getTransactionReceipt") && reply["result"].is_object() {
            (reply["result"]["l1Fee"], reply["result"]["effectiveGasPrice"]) =
                (json!("0x2386f26fc10000"), json!("0x0"));
        }
        Some(reply)
    });
    let mut client = desk.client();
    client.refused_by("max_daily_gas_eth", PLACE, bid_worth(1_000_000));
    desk.set("max_daily_gas_eth", "1");
    assert_eq!(client.ok(PLACE, bid_worth(1_000_000))["gasEth"], "0.01");
    assert_eq!(client.used("max_daily_gas_eth"), "0.01");
    rpc(desk.sandbox.url(), "anvil_setBalance", json!([desk.wallet, format!("{:#x}", 10_u64.pow(16))]));
    assert_eq!(client.call(PLACE, bid_worth(1_000_000)).unwrap_err()["code"], "insufficient_gas");
}

#[test]
fn a_day_before_expiry_only_the_way_out_is_open() {
    let desk = Desk::new();
    let mut client = desk.client();
    desk.pass(DAY);
    let now = desk.sandbox.exchange().unwrap().now.get();
    desk.set("expires", &utc(now + DAY + 1));
    desk.open(&mut client, PERPS, 1, 4_000);
    desk.pass(1);
    client.refused_by("expires", PLACE, bid_worth(1_000_000));
    client.refused_by("expires", "deposit", json!({ "amount": usdc(1) }));
    desk.pass(2 * DAY);
    desk.open(&mut client, PERPS, -1, 4_000);
    client.ok("withdraw", json!({ "amount": desk.collateral() }));
    assert_eq!(desk.collateral(), Usdc::ZERO);
}

#[test]
fn a_limit_that_is_not_set_allows_nothing() {
    let desk = Desk::new();
    let (mut client, path) = (desk.client(), desk.home().join("policy.toml"));
    let whole = std::fs::read_to_string(&path).unwrap();
    let keys = whole.lines().filter_map(|line| line.split_once(" = ")).map(|(key, _)| key);
    let limits: Vec<_> = keys.filter(|key| key.starts_with("max_") || key.starts_with("min_")).collect();
    assert_eq!(limits.len(), 14);
    for key in limits.into_iter().chain(["venues", "expires"]).filter(|key| !key.starts_with("max_exit_")) {
        desk.set(key, "");
        match key {
            "max_daily_deposit_usdc" => client.refused_by(key, "deposit", json!({ "amount": usdc(1) })),
            _ => client.refused_by(key, PLACE, order(desk.future(0), 1, 3_900, "GTC")),
        };
        std::fs::write(&path, &whole).unwrap();
    }
    assert_eq!(desk.mined(), 0);
}

#[test]
fn exhausted_limits_and_an_unreadable_policy_leave_the_way_out_open() {
    let desk = Desk::new();
    let mut client = desk.client();
    desk.open(&mut client, PERPS, 4, 4_000);
    for key in ["max_order_usdc", "max_daily_usdc", "max_position_usdc", "max_orders_per_minute", "max_daily_gas_eth"] {
        desk.set(key, "0");
    }
    client.ok(PLACE, order(PERPS, -3, 4_100, "GTC"));
    let error = client.call(PLACE, order(PERPS, -2, 4_100, "GTC")).unwrap_err();
    assert_eq!(error["code"], "policy_refused", "with 3 resting, 2 more would flip the position");

    desk.set("max_ordr_usdc", "5");
    let error = client.call(PLACE, bid_worth(1_000_000)).unwrap_err();
    assert_eq!(error["code"], "policy_unreadable");
    desk.other_trades(PERPS, 4, 4_000);
    client.ok("close_position", json!({}));
    assert_eq!((desk.position(PERPS), desk.orders()), (0, vec![]));
}

#[test]
fn closing_one_leg_of_a_hedge_is_new_risk_but_closing_both_is_not() {
    let desk = Desk::new();
    let (mut client, future) = (desk.client(), desk.future(0));
    desk.open(&mut client, PERPS, 5, 4_000);
    desk.open(&mut client, future, -5, 4_000);
    desk.set("max_daily_usdc", "0");
    desk.other_trades(PERPS, 5, 4_000);
    desk.other_trades(future, -5, 4_000);
    client.refused_by("max_daily_usdc", PLACE, order(PERPS, -5, 4_000, "IOC"));
    client.ok("close_position", json!({}));
    assert_eq!((desk.position(PERPS), desk.position(future)), (0, 0));
}

#[test]
fn closing_half_of_a_hedged_account_is_judged_by_its_end_at_every_step() {
    let desk = Desk::new();
    let (mut client, future) = (desk.client(), desk.future(0));
    desk.open(&mut client, PERPS, 12, 4_000);
    desk.open(&mut client, future, -6, 4_000);
    desk.set("max_daily_usdc", "0");
    desk.other_trades(PERPS, 12, 4_000);
    desk.other_trades(future, -6, 4_000);
    // Selling 6 perps nets the account out, so the second step, taken alone, raises margin.
    client.ok("close_position", json!({ "fractionBps": 5_000 }));
    assert_eq!((desk.position(PERPS), desk.position(future)), (6, -3));
}
