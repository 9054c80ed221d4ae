//! Only what the owner meant is signed.

use std::sync::{Arc, Barrier};
use std::time::Duration;

use serde_json::json;

use crate::rig::*;

fn asking() -> (Desk, Client) {
    let desk = Desk::new();
    desk.set("confirm", "\"ask\"");
    let client = Client::start_with_user(desk.command());
    (desk, client)
}

#[test]
fn only_an_explicit_yes_signs() {
    let (desk, mut client) = asking();
    for content in
        [json!({}), json!(null), json!({ "confirm": null }), json!({ "confirm": "no" }), json!({ "confirm": false })]
    {
        client.begin("place_order", order(PERPS, 1, 3_900, "GTC"));
        let question = client.question();
        client.answer(question, json!({ "action": "accept", "content": content }));
        let outcome = client.finish();
        assert_eq!(desk.proxy.offered().len(), 0, "{content} signed: {outcome:?}");
    }
    client.begin("place_order", order(PERPS, 1, 3_900, "GTC"));
    let question = client.question();
    client.confirm(question);
    assert_eq!(client.finish().unwrap()["status"], "confirmed");
}

#[test]
fn a_decline_is_final_and_names_the_setting_for_clients_that_show_no_question() {
    let (desk, mut client) = asking();
    client.begin("place_order", bid("declined"));
    let question = client.question();
    client.answer(question, json!({ "action": "decline" }));
    let error = client.finish().unwrap_err();
    assert!(error["fix"].as_str().unwrap().contains("confirm = \"terminal\""), "{error}");
    assert_eq!(client.error("place_order", bid("declined"))["code"], "declined");
    assert!(desk.run(&["approve", "declined"]).is_err());
    assert_eq!(desk.mined(), 0);
}

#[test]
fn with_confirmation_in_the_terminal_the_client_is_never_asked() {
    let (desk, mut client) = asking();
    desk.set("confirm", "\"terminal\"");
    assert_eq!(client.ok("place_order", bid("waiting"))["status"], "awaiting_approval");
    desk.run(&["approve", "waiting"]).unwrap();
    assert_eq!(desk.resting(), [(1, 3_900)]);
    client.ok("cancel_orders", json!({}));
    assert_eq!(desk.resting(), []);
}

/// Gives a withdrawn call the time to sign, and then sends an order behind it.
fn expect_only_a_later_order(desk: &Desk, client: &mut Client) {
    std::thread::sleep(Duration::from_secs(2));
    desk.set("confirm", "\"never\"");
    client.ok("place_order", order(PERPS, 1, 3_000, "GTC"));
    assert_eq!((desk.proxy.offered().len(), desk.resting()), (1, vec![(1, 3_000)]));
}

#[test]
fn a_call_that_is_cancelled_before_its_signature_signs_nothing() {
    let calls = [("place_order", bid("withdrawn")), ("deposit", json!({ "amount": usdc(10) }))];
    for (moment, (tool, arguments)) in ["eth_call", "eth_estimateGas"].into_iter().zip(calls) {
        let desk = Desk::new();
        let mut client = desk.client();
        // The node holds one request between the barrier's two meetings.
        let barrier = Arc::new(Barrier::new(2));
        let nodes_side = Arc::clone(&barrier);
        desk.proxy.before_first(moment, move || {
            nodes_side.wait();
            nodes_side.wait();
        });
        client.begin(tool, arguments);
        barrier.wait();
        client.cancel();
        barrier.wait();
        expect_only_a_later_order(&desk, &mut client);
    }
}

#[test]
fn a_yes_that_comes_after_the_call_is_cancelled_signs_nothing() {
    let (desk, mut client) = asking();
    client.begin("place_order", bid("withdrawn"));
    let question = client.question();
    client.cancel();
    client.confirm(question);
    expect_only_a_later_order(&desk, &mut client);
}

/// A bid of 10 at $39, and the arguments that move it to $38.
fn repricing() -> (Desk, Client, serde_json::Value) {
    let (desk, client) = asking();
    trades_elsewhere(&desk.sandbox, desk.wallet, PERPS, 10, 3_900);
    let change = json!({ "requestId": "move", "orderId": desk.orders()[0].id, "price": price(3_800) });
    (desk, client, change)
}

#[test]
fn what_fills_while_the_owner_reads_is_not_placed_again() {
    for (filled, left) in [(6, vec![(4, 3_800)]), (10, vec![])] {
        let (desk, mut client, change) = repricing();
        client.begin("modify_order", change);
        let question = client.question();
        desk.other_trades(PERPS, -filled, 3_900);
        client.confirm(question);
        let outcome = client.finish();
        assert_eq!((desk.position(PERPS), desk.resting()), (filled, left), "{outcome:?}");
    }
}

#[test]
fn what_fills_before_the_terminal_approves_is_not_placed_again() {
    let (desk, _, change) = repricing();
    desk.client().ok("modify_order", change);
    desk.other_trades(PERPS, -6, 3_900);
    desk.run(&["approve", "move"]).unwrap();
    assert_eq!((desk.position(PERPS), desk.resting()), (6, vec![(4, 3_800)]));
}

#[test]
fn a_withdrawal_that_looks_like_dollars_is_warned_of_in_the_confirmation() {
    let (_desk, mut client) = asking();
    for (amount, is_warned) in [("12000", true), ("500", true), ("12000000", false)] {
        client.begin("withdraw", json!({ "amount": amount }));
        let question = client.question();
        assert_eq!(question.text.contains("base units"), is_warned, "{}", question.text);
        client.confirm(question);
        assert_eq!(says(&client.finish().unwrap()["summary"], "base units"), is_warned);
    }
}

#[test]
fn a_zero_that_a_client_fills_in_counts_as_absent_where_that_widens_nothing() {
    let desk = Desk::new();
    desk.hold(PERPS, 5, 4_000);
    let mut client = desk.client();
    client.ok("place_order", with(bid("slippage"), "slippageBps", 0));
    client.ok("place_order", with(with(bid("others"), "notional", 0), "expirationAt", 0));
    assert_eq!(desk.resting(), [(1, 3_900); 2]);

    let _watcher = desk.watch();
    client.ok("set_tpsl", with(stop_loss(PERPS, 3_800), "takeProfit", 0));
    assert_eq!(client.triggers()[0]["takeProfit"], json!(null));
}

#[test]
fn a_zero_never_widens_what_is_traded_cancelled_or_spent() {
    let desk = Desk::new();
    desk.hold(PERPS, 5, 4_000);
    desk.other_trades(PERPS, 50, 3_990);
    desk.other_trades(PERPS, -50, 4_010);
    trades_elsewhere(&desk.sandbox, desk.wallet, desk.future(1), 1, 3_000);
    let start = desk.head();
    let mut client = desk.client();
    for (tool, arguments) in [
        ("close_position", json!({ "fractionBps": 0 })),
        ("close_position", json!({ "venue": "perps", "slippageBps": 0 })),
        ("cancel_orders", json!({ "venue": "futures", "expirationAt": 0 })),
        ("place_order", json!({ "venue": "perps", "quantity": contracts(PERPS, 1), "price": 0 })),
        ("place_order", json!({ "venue": "perps", "quantity": contracts(PERPS, 1), "slippageBps": 0 })),
        ("withdraw", json!({ "amount": 0 })),
    ] {
        let outcome = client.call(tool, arguments.clone());
        assert_eq!(desk.head(), start, "{tool} {arguments}: {outcome:?}");
    }
}
