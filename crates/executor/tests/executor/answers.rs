//! The answer says what happened, of the right wallet, in words that fit the executor.

use hashpower_core::Quantity;
use serde_json::{Value, json};

use crate::rig::*;

fn opens_as_a_replay(text: &Value) -> bool {
    text.as_str().is_some_and(|text| text.starts_with("Replay") && text.contains(" ago"))
}

#[test]
fn a_reused_id_is_answered_as_a_replay_with_its_age() {
    let desk = Desk::new();
    desk.hold(PERPS, 5, 4_000);
    desk.other_trades(PERPS, 5, 3_990);
    let close = json!({ "requestId": "close-all-1" });
    let first = desk.client().ok("close_position", close.clone());
    assert!(first["replayed"] != true && !opens_as_a_replay(&first["summary"]), "{first}");

    desk.hold(PERPS, 3, 4_000);
    let again = desk.client().ok("close_position", close);
    assert!(again["replayed"] == true && opens_as_a_replay(&again["summary"]), "{}", again["summary"]);
    assert_eq!((&again["transactions"], desk.position(PERPS)), (&first["transactions"], 3));
}

#[test]
fn a_refusal_that_is_repeated_after_its_fix_is_answered_as_a_replay() {
    let desk = Desk::new();
    desk.set("max_order_usdc", "10");
    let mut client = desk.client();
    let first = client.refused_by("max_order_usdc", "place_order", bid("refused"));
    assert!(first["details"]["replayed"] != true, "{first}");
    desk.set("max_order_usdc", "1000");
    let again = client.refused_by("max_order_usdc", "place_order", bid("refused"));
    assert!(again["details"]["replayed"] == true && opens_as_a_replay(&again["cause"]), "{again}");
}

#[test]
fn the_read_tools_take_the_executors_wallet_when_none_is_named() {
    let desk = Desk::new();
    desk.other_trades(PERPS, -50, 4_010);
    desk.hold(PERPS, 5, 4_000);
    let mut client = desk.client();
    for (tool, arguments) in [
        ("get_account", json!({})),
        ("get_positions", json!({})),
        ("stress_account", json!({})),
        ("preview_order", order(PERPS, 1, 4_010, "IOC")),
    ] {
        let named = client.ok(tool, with(arguments.clone(), "wallet", json!(desk.wallet)));
        assert_eq!(client.ok(tool, arguments)["summary"], named["summary"], "{tool}");
    }
    let others = client.ok("get_account", json!({ "wallet": OTHER }));
    assert_ne!(others["summary"], client.ok("get_account", json!({}))["summary"]);
}

#[test]
fn a_hedge_that_is_planned_again_with_no_wallet_is_not_doubled() {
    let desk = Desk::new();
    for index in 0..3 {
        desk.other_trades(desk.future(index), 50, 3_990);
    }
    let mut client = desk.client();
    let fleet = json!({ "hashrate": "0.2 PH/s", "days": 40 });
    let plan = client.ok("plan_hedge", fleet.clone());
    client.ok("execute_hedge", json!({ "legs": plan["legs"] }));
    assert_eq!(client.ok("plan_hedge", fleet)["legs"], json!([]));
}

#[test]
fn a_checksummed_wallet_with_a_wrong_digit_is_refused() {
    let desk = Desk::new();
    let mistyped = "0x70997970C51812dc3A010C7d01b50e0d17dc79C9";
    let mut client = desk.client();
    for (tool, arguments) in [("plan_hedge", json!({ "hashrate": "1 PH/s", "days": 30 })), ("get_account", json!({}))] {
        let error = client.error(tool, with(arguments, "wallet", mistyped));
        assert!(says(&error, "checksum"), "{error}");
    }
}

#[test]
fn an_order_that_fills_in_part_says_what_did_not() {
    let desk = Desk::funded(exchange(), 50_000);
    desk.allow_any_size();
    desk.set("max_daily_loss_usdc", "5000");
    let mut client = desk.client();
    crowd_rests(&desk.sandbox, PERPS, 1, Quantity::new(-641_910_000), 4_000);
    let summary =
        client.ok("place_order", json!({ "venue": "perps", "quantity": contracts(PERPS, 1_500) }))["summary"].clone();
    assert!(["641.91", "858.09", "did not fill"].iter().all(|words| says(&summary, words)), "{summary}");

    desk.other_trades(desk.future(1), 3, 4_000);
    let summary = client.ok("place_order", order(desk.future(1), -20, 4_000, "IOC"))["summary"].clone();
    assert!(says(&summary, "17") && says(&summary, "did not fill"), "{summary}");
    let whole = desk.open(&mut client, PERPS, 2, 4_000);
    assert!(!says(&whole["summary"], "did not fill"), "{whole}");
}

#[test]
fn a_stale_oracle_and_a_halt_are_the_same_retryable_error_for_every_tool() {
    for code in ["oracle_stale", "halted"] {
        let desk = Desk::new();
        desk.hold(PERPS, 5, 4_000);
        desk.other_trades(PERPS, 5, 3_990);
        match code {
            "halted" => desk.sandbox.halt(true).unwrap(),
            _ => desk.sandbox.advance(3 * 3_600).unwrap(),
        }
        let mut client = desk.client();
        for (tool, arguments) in [
            ("withdraw", json!({ "amount": usdc(1) })),
            ("place_order", order(PERPS, 1, 3_900, "GTC")),
            ("close_position", json!({})),
            ("execute_hedge", json!({ "legs": [order(desk.future(1), -1, 4_100, "GTC")] })),
        ] {
            let error = client.error(tool, arguments);
            assert_eq!((&error["code"], &error["retryable"]), (&json!(code), &json!(true)), "{tool}: {error}");
        }
    }
}

#[test]
fn no_answer_recommends_a_builder_that_the_executor_does_not_serve() {
    let desk = Desk::funded(exchange(), 400);
    desk.hold(desk.future(0), -5, 4_000);
    desk.hold(PERPS, 50, 4_000);
    trades_elsewhere(&desk.sandbox, desk.wallet, desk.future(0), 1, 3_000);
    desk.other_trades(desk.future(1), 500, 3_790);
    desk.sandbox.advance(11 * DAY).unwrap();
    desk.set_mark(3_800);
    let mut client = desk.client();
    let mut answers = vec![client.request("tools/list", json!({}))];
    for (tool, arguments) in [
        ("get_account", json!({})),
        ("get_positions", json!({})),
        ("stress_account", json!({})),
        ("preview_order", order(PERPS, 500, 3_800, "GTC")),
        ("plan_hedge", json!({ "hashrate": "2 PH/s", "days": 25 })),
    ] {
        answers.push(client.ok(tool, with(arguments, "wallet", json!(desk.wallet))));
    }
    answers.push(client.error("place_order", order(PERPS, 20, 3_800, "GTC")));
    answers.push(client.error("withdraw", json!({ "amount": usdc(399) })));
    for answer in answers {
        let text = answer.to_string();
        let named: Vec<_> =
            text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| word.starts_with("build_")).collect();
        assert_eq!(named, [""; 0], "{}", answer["summary"]);
    }
}

#[test]
fn what_the_public_server_ignores_is_ignored_here() {
    let desk = Desk::new();
    let mut client = desk.client();
    client.ok("get_limits", json!({ "random_string": "dummy" }));
    client.ok("place_order", with(bid("perps"), "expirationAt", "none"));
    client.ok("cancel_orders", json!({ "venue": "perps", "expirationAt": "n/a" }));
    client.ok("stop_all", json!({ "random_string": "dummy" }));
    assert_eq!((desk.mined(), desk.resting()), (2, vec![]));
}
