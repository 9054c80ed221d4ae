//! Gas that gets dearer, runs short, or does not fit in a transaction.

use std::sync::Arc;

use alloy_consensus::{Transaction, TxEnvelope};
use alloy_eips::Decodable2718;
use hashpower_core::{Quantity, Usdc, decimal};
use hashpower_sandbox::{Faults, Lag, Options, Origin, Reorg, Sandbox};
use serde_json::{Value, json};

use crate::rig::*;

/// Signs an order at 0.5 gwei, and moves the base fee before it is mined.
fn strand(desk: &Desk, arguments: Value, base_fee: u64) -> Client {
    desk.sandbox.set_base_fee(GWEI / 2).unwrap();
    desk.sandbox.hold_transactions(true).unwrap();
    let mut client = desk.client();
    client.begin("place_order", with(arguments, "validForSeconds", 120));
    eventually("it is sent", || !desk.sandbox.pending_transactions().unwrap().is_empty());
    desk.sandbox.set_base_fee(base_fee).unwrap();
    desk.sandbox.hold_transactions(false).unwrap();
    client
}

/// Every transaction that the proxy was offered.
fn offered(desk: &Desk) -> Vec<TxEnvelope> {
    let decode = |raw: &String| TxEnvelope::decode_2718_exact(&alloy_primitives::hex::decode(raw).unwrap()).unwrap();
    desk.proxy.offered().iter().map(decode).collect()
}

#[test]
fn a_stop_does_not_queue_behind_an_order_that_dearer_gas_has_stranded() {
    for is_client_alive in [true, false] {
        let desk = Desk::new();
        desk.hold(PERPS, 5, 4_000);
        desk.other_trades(PERPS, 50, 3_790);
        let _watcher = desk.protect(PERPS, 3_800);
        let _client =
            Some(strand(&desk, order(desk.future(0), 1, 3_000, "GTC"), 3 * GWEI / 2)).filter(|_| is_client_alive);
        desk.set_mark(3_800);
        desk.expect_prompt_close(PERPS);
    }
}

#[test]
fn a_stop_and_a_stranded_sale_never_flip_the_position_whichever_is_mined() {
    for does_the_sale_win in [true, false] {
        let desk = Desk::new();
        desk.hold(PERPS, 5, 4_000);
        desk.other_trades(PERPS, 50, 3_890);
        let _watcher = desk.protect(PERPS, 3_900);
        desk.proxy.hook(|request| if request.is("eth_sendRawTransaction") { None } else { request.forward() });
        let mut client = desk.client();
        client.begin("place_order", with(order(PERPS, -3, 3_890, "IOC"), "validForSeconds", 120));
        eventually("the sale is signed", || !desk.proxy.offered().is_empty());
        desk.set_mark(3_900);
        let has_answered = || offered(&desk).iter().any(|sent| sent.input() != offered(&desk)[0].input());
        assert!(holds_within(PROMPTLY, has_answered), "the stop signed nothing: {}", desk.latest_events());
        if does_the_sale_win {
            rpc(desk.sandbox.url(), "eth_sendRawTransaction", json!([desk.proxy.offered()[0]]));
        }
        desk.proxy.heal();
        desk.expect_prompt_close(PERPS);
        let _ = client.finish();
        desk.reported("trigger_completed");
        assert!(desk.is_flat(PERPS), "{}", desk.position(PERPS));
    }
}

#[test]
fn a_stranded_order_is_signed_again_with_a_higher_fee_and_tip() {
    let desk = Desk::new();
    let mut client = strand(&desk, bid("stranded"), 3 * GWEI / 2);
    assert!(holds_within(PROMPTLY, || desk.orders().len() == 1), "it is still stranded");
    assert_eq!((&client.finish().unwrap()["status"], desk.mined()), (&json!("confirmed"), 1));
    let offered = offered(&desk);
    assert!(offered.last().unwrap().max_priority_fee_per_gas() > offered[0].max_priority_fee_per_gas());
}

#[test]
fn the_fee_of_an_order_that_is_not_mined_rises_only_to_the_policys_cap() {
    let desk = Desk::new();
    desk.set("max_gas_gwei", "1.5");
    desk.sandbox.set_base_fee(GWEI / 2).unwrap();
    desk.sandbox.hold_transactions(true).unwrap();
    let mut client = desk.client();
    client.begin("place_order", with(bid("held"), "validForSeconds", 20));
    let fees = || -> Vec<u128> {
        let orders = offered(&desk).into_iter().filter(|sent| !sent.input().is_empty());
        orders.map(|sent| sent.max_fee_per_gas()).collect()
    };
    eventually("it is signed again", || fees().len() > 1);
    desk.sandbox.set_base_fee(2 * GWEI).unwrap();
    let _ = client.finish();
    assert!(fees().iter().all(|fee| *fee <= u128::from(3 * GWEI / 2)), "{:?}", fees());
    assert_eq!(desk.resting(), []);
}

#[test]
fn a_stop_of_200_perps_into_one_contract_bids_is_split_under_the_cap() {
    let desk = Desk::funded(exchange(), 5_000);
    desk.hold(PERPS, 200, 4_000);
    crowd_rests(&desk.sandbox, PERPS, 200, contracts(PERPS, 1), 3_790);
    let _watcher = desk.protect(PERPS, 3_800);
    let start = desk.mined();
    desk.set_mark(3_800);
    desk.until("it is closed", || desk.is_flat(PERPS));
    assert_eq!(desk.reverts_from(start), 0);
}

#[test]
fn a_close_of_200_futures_into_one_contract_asks_is_split_under_the_cap() {
    let desk = Desk::funded(exchange(), 5_000);
    let future = desk.future(1);
    desk.hold(future, -200, 4_000);
    crowd_rests(&desk.sandbox, future, 200, contracts(future, -1), 4_010);
    let start = desk.mined();
    desk.client().ok("close_position", json!({}));
    assert_eq!((desk.position(future), desk.reverts_from(start)), (0, 0));
}

/// The whole numbers that an error names.
fn counts_in(error: &Value) -> Vec<i128> {
    let words = format!("{} {}", error["cause"].as_str().unwrap(), error["fix"].as_str().unwrap());
    words
        .split_whitespace()
        .filter_map(|word| word.trim_matches([',', '.', ':', ';', '-', '(', ')']).parse().ok())
        .collect()
}

#[track_caller]
fn expect_too_much_gas(desk: &Desk, tool: &str, arguments: Value) -> Value {
    let before = desk.mined();
    let error = desk.client().error(tool, arguments);
    assert_eq!((&error["code"], &error["details"]["signed"]), (&json!("too_much_gas"), &json!(false)), "{error}");
    assert_eq!(desk.mined(), before);
    error
}

#[test]
fn a_hedge_across_170_orders_is_refused_before_its_deposit_with_the_largest_that_fits() {
    let desk = Desk::on(Arc::new(exchange()));
    desk.allow_any_size();
    let future = desk.future(1);
    crowd_rests(&desk.sandbox, future, 170, contracts(future, 1), 3_990);
    let hedge = |count: i128| json!({ "legs": [order(future, -count, 3_990, "FOK")] });
    let error = expect_too_much_gas(&desk, "execute_hedge", hedge(170));
    assert_eq!(desk.collateral(), Usdc::ZERO);

    let largest = counts_in(&error).into_iter().find(|count| (100..170).contains(count));
    let largest = largest.unwrap_or_else(|| panic!("no size is offered: {error}"));
    desk.client().ok("execute_hedge", hedge(largest));
    assert_eq!(desk.position(future), -largest);
}

#[test]
fn a_ladder_of_70_new_orders_is_split_under_the_cap() {
    let desk = Desk::new();
    desk.allow_any_size();
    let ladder = batch((0..70).map(|rung| order(desk.future(1), 1, 3_900 - rung, "GTC")));
    let start = desk.mined();
    let result = desk.client().ok("place_order", ladder);
    assert_eq!((desk.orders().len(), desk.reverts_from(start)), (70, 0));
    assert!(result["description"].as_str().unwrap().starts_with("buy 1"), "{}", result["description"]);
    assert!(desk.mined() > 1);
}

#[test]
fn an_all_or_none_order_over_the_cap_is_refused_in_a_dry_run_too() {
    let desk = Desk::funded(exchange(), 5_000);
    desk.allow_any_size();
    crowd_rests(&desk.sandbox, PERPS, 200, contracts(PERPS, -1), 4_000);
    for dry_run in [true, false] {
        expect_too_much_gas(&desk, "place_order", with(order(PERPS, 200, 4_000, "FOK"), "dryRun", dry_run));
    }
}

#[test]
fn repricing_50_futures_is_split_or_refused_and_never_reverts() {
    let desk = Desk::new();
    desk.allow_any_size();
    for rung in 0..50 {
        trades_elsewhere(&desk.sandbox, desk.wallet, desk.future(1), 1, 3_900 - rung);
    }
    let lower = |order: &hashpower_core::Order| json!({ "orderId": order.id, "price": price(order.price.get() / 10_000 - 100) });
    let changes: Vec<_> = desk.orders().iter().map(lower).collect();
    let start = desk.mined();
    match desk.client().call("modify_order", json!({ "venue": "futures", "orders": changes })) {
        Ok(_) => assert_eq!(desk.resting(), (3_751..=3_800).map(|cents| (1, cents)).collect::<Vec<_>>()),
        Err(error) => assert_eq!((&error["code"], desk.mined()), (&json!("too_much_gas"), start), "{error}"),
    }
    assert_eq!(desk.reverts_from(start), 0);
}

/// Buys 5 perps, while this many small asks arrive ahead of the one that was estimated.
fn buy_as_asks_arrive(count: usize) -> Result<Value, Value> {
    let desk = Desk::new();
    desk.other_trades(PERPS, -5, 4_010);
    let sandbox = Arc::clone(&desk.sandbox);
    desk.proxy.before_first("eth_sendRawTransaction", move || {
        crowd_rests(&sandbox, PERPS, count, Quantity::new(-50_000), 4_000)
    });
    desk.client().call("place_order", order(PERPS, 5, 4_010, "IOC"))
}

#[test]
fn twenty_small_asks_that_arrive_after_the_estimate_are_allowed_for() {
    assert_eq!(buy_as_asks_arrive(20).unwrap()["filledNotional"], "200400000");
}

#[test]
fn an_order_that_runs_out_of_gas_says_so() {
    let error = buy_as_asks_arrive(90).unwrap_err();
    assert!(error["code"] == "reverted" && says(&error["cause"], "ran out of gas"), "{error}");
}

#[test]
fn a_close_reads_twelve_deep_books_through_a_node_that_caps_a_call_at_25m_gas() {
    let options = Options { origin: Origin::Seeded { seed: 1, scale: 10 }, frozen: true, ..Options::default() };
    let desk = Desk::funded(Sandbox::start(options).unwrap(), 5_000).through(&["capped"]);
    for market in desk.sandbox.exchange().unwrap().open_markets() {
        trades_elsewhere(&desk.sandbox, desk.wallet, market, 1, 4_000);
    }
    let mut client = desk.client();
    for (cap, dry_run) in [(25_000_000, true), (5_000_000, false)] {
        desk.set_faults("capped", Faults { call_gas_cap: Some(cap), ..Faults::default() });
        client.ok("close_position", json!({ "dryRun": dry_run }));
    }
    assert_eq!(desk.account().positions().count(), 0);
}

/// Long 5 perps, with 0.0003 ETH and gas at 0.5 gwei.
fn nearly_out_of_eth() -> Desk {
    let desk = Desk::new();
    desk.hold(PERPS, 5, 4_000);
    desk.sandbox.set_base_fee(GWEI / 2).unwrap();
    desk.set_eth(300_000 * GWEI);
    desk
}

#[test]
fn a_close_that_the_wallet_can_just_pay_for_is_sent() {
    let desk = nearly_out_of_eth();
    desk.other_trades(PERPS, 5, 4_000);
    desk.client().ok("close_position", json!({}));
    assert!(desk.is_flat(PERPS));
}

#[test]
fn low_gas_is_judged_by_what_the_exits_would_cost_and_the_stop_still_fires() {
    let desk = nearly_out_of_eth();
    assert_eq!(desk.client().ok("get_limits", json!({}))["lowGas"], true);
    let _watcher = desk.protect(PERPS, 3_800);
    desk.reported("low_gas");
    desk.other_trades(PERPS, 5, 3_790);
    desk.set_mark(3_800);
    desk.expect_prompt_close(PERPS);
}

/// An agent re-prices one exit at 1 gwei, up to 627 times, and then the owner's stop is reached.
///
/// Returns the code that ended the re-pricing.
fn reprice_an_exit_until_refused(wei: u64) -> Value {
    const DAILY_AND_EXTRA_WEI: i128 = 15_000_000_000_000_000;

    let office = Office::new();
    let desk = &office.desk;
    let token = office.hire("quoter", &[]);
    desk.hold(PERPS, 5, 4_000);
    desk.set_eth(wei);
    desk.sandbox.set_base_fee(GWEI).unwrap();
    drop(desk.protect(PERPS, 3_800));
    assert_eq!(office.outcome(&token, "place_order", "exit", order(PERPS, -5, 4_100, "GTC")), "confirmed");
    let mut owner = desk.client();
    let refusal = (1..=627).find_map(|count| {
        let change = json!({ "venue": "perps", "orderId": desk.orders()[0].id, "price": price(4_100 + count) });
        let outcome = office.outcome(&token, "modify_order", &count.to_string(), change);
        let spent = owner.used("max_daily_gas_eth");
        assert!(decimal::parse(&spent, 18).unwrap() <= DAILY_AND_EXTRA_WEI, "{spent} ETH in {count} changes");
        (outcome != "confirmed").then_some(outcome)
    });

    desk.other_trades(PERPS, 5, 3_790);
    desk.set_mark(3_800);
    let _watcher = desk.spawn_watcher();
    desk.expect_prompt_close(PERPS);
    refusal.unwrap()
}

#[test]
fn repricing_an_exit_has_a_gas_bound_of_its_own_that_does_not_hold_the_stop() {
    assert_eq!(reprice_an_exit_until_refused(1_000_000_000 * GWEI), "policy_refused");
}

#[test]
fn repricing_an_exit_leaves_the_eth_that_the_stop_needs() {
    assert_eq!(reprice_an_exit_until_refused(8_000_000 * GWEI), "insufficient_gas");
}

#[test]
fn a_reorg_of_a_stranded_order_and_the_stop_behind_it_is_overcome_on_a_late_and_slow_node() {
    let desk = Desk::new().through(&["bad"]);
    desk.hold(PERPS, 5, 4_000);
    desk.other_trades(PERPS, 50, 3_790);
    drop(desk.protect(PERPS, 3_800));
    let _client = strand(&desk, order(desk.future(0), 1, 3_000, "GTC"), 3 * GWEI / 2);
    desk.set_faults("bad", Faults { lag: Some(Lag::Seconds(1)), rate_limit: Some(5), ..Faults::default() });
    desk.set_mark(3_800);
    let reached = desk.head();
    let _watcher = desk.spawn_default_watcher();
    desk.until("it is closed", || desk.is_flat(PERPS));
    desk.reported("trigger");
    desk.await_watcher();

    desk.sandbox.reorg(Reorg { depth: desk.head() - reached, requeue: false, shorten: false }).unwrap();
    assert_eq!(desk.position(PERPS), 5);
    desk.expect_prompt_close(PERPS);
}
