//! What happens around a signature.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use alloy_sol_types::SolCall;
use hashpower_core::abi::IMulticall3::getChainIdCall;
use hashpower_core::{Action, Contracts};
use serde_json::json;

use crate::rig::*;

#[test]
fn a_dropped_reply_and_a_restart_make_one_transaction() {
    let desk = Desk::new();
    desk.proxy.hook(|request| match request.is("eth_getTransactionReceipt") {
        true => None,
        false => request.forward().filter(|_| !request.is("eth_sendRawTransaction")),
    });
    let mut client = desk.client();
    client.begin("place_order", bid("once"));
    eventually("the node has it", || desk.mined() == 1);
    drop(client);

    desk.proxy.heal();
    let result = desk.client().ok("place_order", bid("once"));
    assert_eq!(result["status"], "confirmed");
    assert_eq!((desk.mined(), desk.orders().len(), desk.proxy.offered().len()), (1, 1, 1));
}

#[test]
fn the_same_id_is_the_same_operation_however_spelled_and_other_arguments_conflict() {
    let (desk, arguments) = (Desk::new(), bid("once"));
    let mut client = desk.client();
    let first = client.ok("place_order", arguments.clone());
    let respelled = with(with(arguments.clone(), "quantity", 1_000_000), "venue", "Perps");
    assert_eq!(client.ok("place_order", respelled)["transactions"], first["transactions"]);

    let error = client.call("place_order", with(arguments, "quantity", "2000000")).unwrap_err();
    assert_eq!((&error["code"], &error["details"]["signed"]), (&json!("request_conflict"), &json!(false)));
    assert_eq!(desk.proxy.offered().len(), 1);
}

#[test]
fn a_node_that_repeats_an_old_nonce_gets_the_next_one() {
    let desk = Desk::new();
    desk.proxy.hook(|request| {
        if request.is("eth_getTransactionCount") { request.answer(json!("0x0")) } else { request.forward() }
    });
    let mut client = desk.client();
    let nonces = ["a", "b"].map(|id| client.ok("place_order", bid(id))["transactions"][0]["nonce"].clone());
    assert_eq!((nonces, desk.orders().len()), ([json!(0), json!(1)], 2));
}

#[test]
fn of_two_processes_after_the_last_of_a_budget_exactly_one_signs() {
    let desk = Desk::new();
    desk.set("max_daily_usdc", "50");
    let mut clients = [desk.client(), desk.client()];
    desk.open(&mut clients[0], PERPS, 1, 4_000);
    clients.iter_mut().for_each(|client| client.begin("place_order", order(PERPS, 1, 800, "GTC")));
    let outcomes = clients.each_mut().map(Client::finish);
    assert_eq!(outcomes.iter().filter(|outcome| outcome.is_ok()).count(), 1, "{outcomes:?}");
    assert_eq!((desk.proxy.offered().len(), clients[0].used("max_daily_usdc").as_str()), (2, "48"));
}

#[test]
fn two_processes_with_one_id_make_one_transaction() {
    let desk = Desk::new();
    let mut clients = [desk.client(), desk.client()];
    clients.iter_mut().for_each(|client| client.begin("deposit", json!({ "requestId": "d", "amount": usdc(10) })));
    clients.iter_mut().for_each(|client| assert_eq!(client.finish().unwrap()["status"], "confirmed"));
    assert_eq!((desk.mined(), desk.collateral()), (2, usdc(1_010)));
}

#[test]
fn simultaneous_deposits_do_not_overwrite_each_others_approval() {
    for amounts in [[100, 30], [30, 100]] {
        let desk = Desk::new();
        let mut clients = [desk.client(), desk.client()];
        // The second begins while the first one's approval is mined but not known to be.
        desk.proxy.hook(|request| match request.is("eth_getTransactionReceipt") {
            true => request.answer(json!(null)),
            false => request.forward(),
        });
        clients[0].begin("deposit", json!({ "amount": usdc(amounts[0]) }));
        eventually("the first is approved", || desk.mined() == 1);
        clients[1].begin("deposit", json!({ "amount": usdc(amounts[1]) }));
        eventually("the second has begun", || desk.journal().next_steps().len() == 2);
        desk.proxy.heal();
        clients.iter_mut().for_each(|client| assert_eq!(client.finish().unwrap()["status"], "confirmed"));
        assert_eq!((desk.mined(), desk.collateral()), (4, usdc(1_130)));
    }
}

#[test]
fn a_process_killed_after_its_approval_holds_up_no_other_deposit() {
    let desk = Desk::new();
    let mut client = desk.client();
    desk.proxy.hook(|request| if request.is("eth_getTransactionReceipt") { None } else { request.forward() });
    client.begin("deposit", json!({ "amount": usdc(10), "validForSeconds": 120 }));
    eventually("it is approved", || desk.mined() == 1);
    drop(client);
    desk.proxy.heal();
    desk.client().ok("deposit", json!({ "amount": usdc(30) }));
    assert_eq!(desk.collateral(), usdc(1_030));
}

#[test]
fn a_deposit_that_the_allowance_covers_needs_no_approval() {
    let desk = Desk::new();
    desk.sandbox.act(desk.wallet, &Action::Approve { amount: usdc(30) }).unwrap();
    desk.client().ok("deposit", json!({ "amount": usdc(30) }));
    assert_eq!((desk.proxy.offered().len(), desk.collateral()), (1, usdc(1_030)));
}

#[test]
fn an_allowance_that_lags_its_receipt_is_waited_for() {
    let desk = Desk::new();
    let refusals = AtomicU32::new(0);
    desk.proxy.hook(move |request| {
        let is_deposit = request.body["params"][0]["data"].as_str().is_some_and(|data| data.starts_with("0xb6b55f25"));
        if request.is("eth_estimateGas") && is_deposit && refusals.fetch_add(1, SeqCst) < 3 {
            let error = json!({ "code": 3, "message": "execution reverted", "data": "0xfb8f41b2" });
            return Some(json!({ "jsonrpc": "2.0", "id": 1, "error": error }));
        }
        request.forward()
    });
    desk.client().ok("deposit", json!({ "amount": usdc(25) }));
    assert_eq!((desk.mined(), desk.collateral()), (2, usdc(1_025)));
    let allowance =
        format!("0xdd62ed3e{:0>64x}{:0>64x}", desk.wallet.into_word(), Contracts::TESTNET.vault.into_word());
    let call = json!([{ "to": Contracts::TESTNET.token, "data": allowance }, "latest"]);
    assert_eq!(number(&rpc(desk.sandbox.url(), "eth_call", call)), 0, "the approval was for the exact amount");
}

#[test]
fn a_reverted_receipt_is_an_error_with_the_reason() {
    let desk = Desk::new();
    desk.other_trades(PERPS, -1, 4_000);
    let sandbox = Arc::clone(&desk.sandbox);
    desk.proxy.before_first("eth_sendRawTransaction", move || sandbox.halt(true).unwrap());
    let mut client = desk.client();
    let error = client.call("place_order", order(PERPS, 1, 4_000, "IOC")).unwrap_err();
    assert_eq!((&error["code"], &error["details"]["sent"]), (&json!("reverted"), &json!(true)));
    assert!(error["cause"].as_str().unwrap().contains("TradingHalted"), "{error}");
    assert_eq!(client.used("max_daily_usdc"), "0");
}

#[test]
fn an_ioc_that_only_crosses_its_own_order_is_no_trade() {
    let desk = Desk::new();
    let mut client = desk.client();
    client.ok("place_order", order(PERPS, -1, 4_000, "GTC"));
    let result = client.ok("place_order", order(PERPS, 1, 4_000, "IOC"));
    assert_eq!((&result["filledNotional"], &result["fills"]), (&json!("0"), &json!([])));
    assert!(result["summary"].as_str().unwrap().contains("no trade"), "{result}");
    assert_eq!(client.used("max_daily_usdc"), "0");
}

/// Sells to the bid at $39 once the account has been read, and just before the first request for `method`.
fn fill_after_the_reading(desk: &Desk, method: &'static str) {
    let sandbox = Arc::clone(&desk.sandbox);
    let readings = AtomicU32::new(0);
    let filling = std::sync::Once::new();
    desk.proxy.hook(move |request| {
        if request.is(method) {
            eventually("the account is read", || readings.load(SeqCst) > 0);
            filling.call_once(|| other_trades(&sandbox, PERPS, -1, 3_900));
        }
        let reply = request.forward();
        readings.fetch_add(request.is("eth_call").into(), SeqCst);
        reply
    });
}

#[test]
fn an_order_that_fills_during_cancel_all_does_not_save_the_others() {
    for moment in ["eth_estimateGas", "eth_sendRawTransaction"] {
        let desk = Desk::new();
        let mut client = desk.client();
        for cents in [3_900, 3_800, 3_700] {
            client.ok("place_order", order(PERPS, 1, cents, "GTC"));
        }
        fill_after_the_reading(&desk, moment);
        assert_eq!(client.ok("cancel_orders", json!({}))["status"], "confirmed");
        assert_eq!((desk.orders(), desk.position(PERPS)), (vec![], 1));
        assert_eq!(client.used("max_daily_usdc"), "39");
    }
}

#[test]
fn a_cancel_whose_order_fills_first_does_not_claim_it() {
    for moment in ["eth_estimateGas", "eth_sendRawTransaction"] {
        let desk = Desk::new();
        let mut client = desk.client();
        client.ok("place_order", bid("filled"));
        fill_after_the_reading(&desk, moment);
        let result = client.ok("cancel_orders", json!({}));
        assert!(result["summary"].as_str().unwrap().contains("Not cancelled: 1 of 1"), "{result}");
    }
}

#[test]
fn a_cancel_tells_of_an_order_that_is_still_in_flight() {
    let desk = Desk::new();
    desk.proxy.hook(|request| if request.is("eth_sendRawTransaction") { None } else { request.forward() });
    let mut client = desk.client();
    client.begin("place_order", bid("slow"));
    eventually("it is in flight", || !desk.proxy.offered().is_empty());
    let result = desk.client().ok("cancel_orders", json!({}));
    assert!(result["summary"].as_str().unwrap().contains("in flight"), "{result}");
}

#[test]
fn a_close_that_the_book_moves_away_from_says_what_stays_open() {
    let desk = Desk::new();
    let mut client = desk.client();
    desk.open(&mut client, PERPS, 5, 4_000);
    desk.other_trades(PERPS, 5, 4_000);
    let sandbox = Arc::clone(&desk.sandbox);
    desk.proxy.before_first("eth_sendRawTransaction", move || other_trades(&sandbox, PERPS, -3, 4_000));
    let result = client.ok("close_position", json!({}));
    assert!(result["summary"].as_str().unwrap().contains("3 of perps did not fill and stays open"), "{result}");
    assert_eq!(desk.position(PERPS), 3);
}

#[test]
fn a_close_buys_only_what_a_resting_bid_has_left() {
    let desk = Desk::new();
    let mut client = desk.client();
    desk.open(&mut client, PERPS, -16, 4_000);
    client.ok("place_order", order(PERPS, 10, 3_990, "GTC"));
    desk.other_trades(PERPS, -10, 3_990);
    desk.other_trades(PERPS, -100, 4_001);
    let result = client.ok("close_position", json!({ "venue": "perps" }));
    assert_eq!((desk.position(PERPS), &result["filledNotional"]), (0, &json!("240060000")));
}

#[test]
fn a_close_never_flips_when_the_bid_fills_just_before_its_cancel() {
    let desk = Desk::new();
    let mut client = desk.client();
    desk.open(&mut client, PERPS, -16, 4_000);
    client.ok("place_order", order(PERPS, 12, 3_990, "GTC"));
    desk.other_trades(PERPS, -100, 4_001);
    let sandbox = Arc::clone(&desk.sandbox);
    desk.proxy.before_first("eth_sendRawTransaction", move || other_trades(&sandbox, PERPS, -10, 3_990));
    client.ok("close_position", json!({ "venue": "perps" }));
    assert_eq!((desk.position(PERPS), desk.orders()), (0, vec![]));
    // 16 at 40.00, then 10 at 39.90 and 6 at 40.01.
    assert_eq!(client.used("max_daily_usdc"), "1279.06");
}

#[test]
fn an_unsent_order_is_unknown_and_reserved_until_a_no_op_takes_its_nonce() {
    let desk = Desk::new();
    desk.proxy.hook(|request| match request.is("eth_sendRawTransaction") {
        true => request.refuse(-32003, "insufficient funds for gas * price + value"),
        false => request.forward(),
    });
    let (mut client, arguments) = (desk.client(), with(bid("late"), "validForSeconds", 5));
    let error = client.call("place_order", arguments.clone()).unwrap_err();
    assert_eq!((&error["code"], &error["details"]["status"]), (&json!("outcome_unknown"), &json!("unknown")));
    assert!(error["cause"].as_str().unwrap().contains("insufficient funds"), "{error}");
    assert_eq!(client.used("max_daily_usdc"), "39");

    desk.proxy.heal();
    eventually("a no-op is mined", || desk.mined() == 1);
    let error = client.call("place_order", with(arguments, "validForSeconds", 120)).unwrap_err();
    assert_eq!(error["code"], "expired");
    assert!(error["cause"].as_str().unwrap().contains("insufficient funds"), "{error}");
    assert_eq!((desk.orders(), client.used("max_daily_usdc").as_str()), (vec![], "0"));
}

#[test]
fn an_order_in_flight_uses_up_what_may_be_reduced() {
    let desk = Desk::new();
    let mut client = desk.client();
    desk.open(&mut client, PERPS, 2, 4_000);
    desk.set("max_daily_usdc", "0");
    desk.proxy.hook(|request| {
        if request.is("eth_sendRawTransaction") {
            request.answer(json!(format!("0x{:064}", 1)))
        } else {
            request.forward()
        }
    });
    client.begin("place_order", order(PERPS, -2, 4_100, "GTC"));
    eventually("it is in flight", || desk.proxy.offered().len() == 2);
    desk.client().refused_by("max_daily_usdc", "place_order", order(PERPS, -1, 4_100, "GTC"));
}

#[test]
fn nothing_is_signed_for_another_chain() {
    let desk = Desk::new();
    let mut client = desk.client();
    client.ok("place_order", bid("first"));
    desk.proxy.hook(|request| match request.is("eth_chainId") {
        true => request.answer(json!("0x2105")),
        false => {
            request.forward_with_views(|view| view.callData.starts_with(&getChainIdCall::SELECTOR).then_some(0x2105))
        }
    });
    let error = client.call("place_order", bid("second")).unwrap_err();
    assert_eq!((&error["code"], &error["details"]["signed"]), (&json!("wrong_chain"), &json!(false)));
    assert_eq!(desk.proxy.offered().len(), 1);
}

#[test]
fn a_restarted_sandbox_is_a_new_chain_and_gets_no_old_bytes() {
    let desk = Desk::new();
    let mut client = desk.client();
    client.ok("place_order", bid("first"));
    let restarted = exchange();
    restarted.deposit(desk.wallet, usdc(1_000)).unwrap();
    desk.proxy.redirect(restarted.url());

    assert_eq!(client.ok("list_operations", json!({}))["operations"], json!([]));
    assert_eq!(client.ok("place_order", bid("first"))["transactions"][0]["nonce"], 0);
    assert_eq!(restarted.exchange().unwrap().orders_of(desk.wallet).count(), 1);
    assert_eq!(client.used("max_daily_usdc"), "39");
}

#[test]
fn a_dry_run_signs_and_journals_nothing() {
    let desk = Desk::new();
    desk.other_trades(PERPS, -1, 4_000);
    let mut client = desk.client();
    let result = client.ok("place_order", with(order(PERPS, 1, 4_000, "IOC"), "dryRun", true));
    assert_eq!((&result["status"], &result["filledNotional"]), (&json!("dry_run"), &json!("40000000")));
    client.refused_by("max_order_usdc", "place_order", with(order(PERPS, 26, 3_900, "GTC"), "dryRun", true));
    assert_eq!((desk.mined(), &client.ok("list_operations", json!({}))["operations"]), (0, &json!([])));

    let mut warnings =
        |dry_run: bool| client.ok("place_order", with(bid("a"), "dryRun", dry_run))["warnings"].to_string();
    assert_eq!([true, false, true].map(|dry_run| warnings(dry_run).contains("requestId")), [false, false, true]);
}

#[test]
fn a_node_that_gives_no_receipts_does_not_keep_a_cancel_from_being_sent() {
    let desk = Desk::new();
    let mut client = desk.client();
    desk.proxy.hook(|request| if request.is("eth_getTransactionReceipt") { None } else { request.forward() });
    client.begin("place_order", bid("unconfirmed"));
    eventually("it rests", || desk.orders().len() == 1);
    client.begin("cancel_orders", json!({}));
    eventually("it is cancelled", || desk.orders().is_empty());
    desk.proxy.heal();
    assert!(client.finish().is_ok() && client.finish().is_ok());
    assert_eq!((desk.mined(), client.used("max_daily_usdc").as_str()), (2, "0"));
}

#[test]
fn a_reading_from_before_the_last_receipt_is_not_trusted() {
    let desk = Desk::new();
    desk.set("max_position_usdc", "40");
    let mut client = desk.client();
    let old = rpc(desk.sandbox.url(), "eth_blockNumber", json!([]));
    desk.open(&mut client, PERPS, 1, 4_000);
    let (node, stale) = (desk.sandbox.url().to_owned(), AtomicU32::new(0));
    desk.proxy.hook(move |request| match request.is("eth_call") && stale.fetch_add(1, SeqCst) < 4 {
        true => request.answer(rpc(&node, "eth_call", json!([request.body["params"][0], old]))),
        false => request.forward(),
    });
    client.refused_by("max_position_usdc", "place_order", bid("more"));
}

#[test]
fn a_close_that_fails_halfway_does_not_advise_sending_it_anew() {
    let desk = Desk::new();
    let mut client = desk.client();
    for market in [PERPS, desk.future(0)] {
        desk.open(&mut client, market, 4, 4_000);
        desk.other_trades(market, 4, 4_000);
    }
    let (sandbox, sends) = (Arc::clone(&desk.sandbox), AtomicU32::new(0));
    desk.proxy.hook(move |request| {
        if request.is("eth_sendRawTransaction") && sends.fetch_add(1, SeqCst) == 1 {
            sandbox.halt(true).unwrap();
        }
        request.forward()
    });
    let error = client.call("close_position", json!({ "fractionBps": 5_000 })).unwrap_err();
    assert_eq!(desk.position(PERPS) + desk.position(desk.future(0)), 6);
    assert!(error["fix"].as_str().unwrap().contains("only for what is left"), "{error}");
}
