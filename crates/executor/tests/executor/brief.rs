//! `detail: "brief"` on the executor.

#[path = "../../../../tests/support/briefs.rs"]
mod briefs;

use std::sync::Arc;

use hashpower_sandbox::{Faults, Lag, Options, Origin, Sandbox};
use serde_json::{Value, json};

use self::briefs::{Pair, assert_a_third, assert_brief_of};
use crate::rig::*;

fn briefly(arguments: Value) -> Value {
    with(arguments, "detail", "brief")
}

fn both(client: &mut Client, tool: &str, arguments: Value) -> Pair {
    let mut brief = client.ok(tool, briefly(arguments.clone()));
    let full = client.ok(tool, arguments);
    // Each plan has an id of its own.
    if let Some(id) = brief.get_mut("planId") {
        *id = full["planId"].clone();
    }
    let listed = client.request("tools/list", json!({}));
    let listing = listed["tools"].as_array().unwrap().iter().find(|listing| listing["name"] == tool).unwrap();
    assert_brief_of(&brief, &full, &listing["outputSchema"]);
    Pair { brief, full }
}

/// Sends a write, and returns both forms of its report.
fn sent(client: &mut Client, tool: &str, id: &str, arguments: Value) -> Pair {
    let mut answer = client.ok(tool, briefly(with(arguments, "requestId", id)));
    let report = both(client, "get_operation", json!({ "requestId": id }));
    // Only a write warns that no watcher runs.
    answer.as_object_mut().unwrap().remove("warnings");
    assert_eq!(answer, report.brief);
    report
}

fn ladder(desk: &Desk, wider: u64) -> Value {
    let mark = desk.sandbox.exchange().unwrap().index().unwrap().get() / 10_000;
    let rungs = (20 + wider..25 + wider).map(|cents| [(1, mark - cents), (-1, mark + cents)]);
    with(batch(rungs.flatten().map(|(count, cents)| order(PERPS, count, cents, "GTC"))), "replace", true)
}

fn column(result: &Value, list: &str, key: &str) -> Vec<Value> {
    result[list].as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[test]
fn a_hedge_a_requote_and_an_exit_take_a_third_on_the_thin_and_the_large_market() {
    for origin in [Origin::Thin { seed: 3 }, Origin::Seeded { seed: 3, scale: 10 }] {
        let sandbox = Sandbox::start(Options { origin, frozen: true, ..Options::default() }).unwrap();
        let desk = Desk::on(Arc::new(sandbox));
        let client = &mut desk.client();
        both(client, "get_limits", json!({}));

        let plan = both(client, "plan_hedge", json!({ "hashrate": "0.5 PH/s", "days": 90 }));
        let hedge = sent(client, "execute_hedge", "hedge", json!({ "planId": plan.brief["planId"] }));
        assert_a_third([&plan, &hedge]);
        assert_eq!(column(&hedge.brief, "orders", "filledQuantity"), column(&plan.brief, "legs", "quantity"));
        assert_eq!(column(&hedge.brief, "transactions", "hash"), column(&hedge.full, "transactions", "hash"));
        assert!(!hedge.brief.to_string().contains("\"fills\"") && says(&hedge.brief["description"], "liquidation at"));

        client.ok("place_order", ladder(&desk, 0));
        let preview = both(client, "preview_order", ladder(&desk, 1));
        let requote = sent(client, "place_order", "requote", ladder(&desk, 1));
        assert_a_third([&preview, &requote]);
        for key in ["orderId", "price", "restingQuantity"] {
            assert_eq!(column(&requote.brief, "orders", key), column(&requote.full, "orders", key));
        }

        let account = both(client, "get_account", json!({}));
        assert_a_third([&account, &sent(client, "close_position", "close", json!({}))]);
    }
}

#[test]
fn on_the_thin_market_a_late_node_does_not_hide_that_a_plan_was_sent() {
    let options = Options { origin: Origin::Thin { seed: 3 }, frozen: true, ..Options::default() };
    let desk = Desk::on(Arc::new(Sandbox::start(options).unwrap())).through(&["late"]);
    let mut client = desk.client();
    let plan = client.ok("plan_hedge", briefly(json!({ "hashrate": "0.2 PH/s", "days": 50 })));
    desk.set_faults("late", Faults { lag: Some(Lag::Seconds(1)), log_range: Some(10), ..Faults::default() });
    let by_id = briefly(json!({ "planId": plan["planId"] }));
    let hedge = client.ok("execute_hedge", by_id.clone());
    assert_eq!(column(&hedge, "orders", "filledQuantity"), column(&plan, "legs", "quantity"));
    assert_eq!((&client.error("execute_hedge", by_id)["code"], desk.mined()), (&json!("plan_stale"), 3));
}

#[test]
fn detail_is_no_part_of_a_request() {
    let desk = Desk::new();
    let mut client = desk.client();
    let first = client.ok("place_order", briefly(bid("once")));
    let again = client.ok("place_order", bid("once"));
    assert_eq!((&again["replayed"], &again["orders"][0]["orderId"]), (&json!(true), &first["orders"][0]["orderId"]));
    assert_eq!((&client.ok("place_order", briefly(bid("once")))["replayed"], desk.mined()), (&json!(true), 1));
}

#[test]
fn what_is_unfilled_refused_or_waiting_stays() {
    let desk = Desk::new();
    let client = &mut desk.client();
    desk.other_trades(PERPS, -2, 4_000);
    let too_much = order(PERPS, 5, 4_000, "IOC");
    let rehearsed = both(client, "place_order", with(with(too_much.clone(), "dryRun", true), "requestId", "dry")).brief;
    assert_eq!((&rehearsed["signed"], &rehearsed["needsConfirmation"]), (&json!(false), &json!(false)));
    let partial = sent(client, "place_order", "partial", too_much).brief;
    for result in [rehearsed, partial] {
        assert_eq!([&result["orders"][0]["quantity"], &result["orders"][0]["filledQuantity"]], ["5000000", "2000000"]);
    }

    let large = with(order(PERPS, 30, 3_990, "GTC"), "requestId", "large");
    let error = client.refused_by("max_order_usdc", "place_order", briefly(large));
    let refused = both(client, "get_operation", json!({ "requestId": "large" }));
    assert_eq!((&refused.brief["error"]["code"], &refused.brief["signed"]), (&error["code"], &json!(false)));
    assert_eq!(refused.brief["description"], refused.full["description"]);

    desk.set("confirm", "\"ask\"");
    let waiting = sent(client, "place_order", "waiting", order(PERPS, 1, 3_990, "GTC")).brief;
    assert!(waiting["status"] == "awaiting_approval" && waiting["validUntil"].is_string(), "{waiting}");
}

#[test]
fn the_instructions_lead_to_brief_results_and_to_the_plans_id() {
    let desk = Desk::new();
    let mut client = desk.client();
    let hello =
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "", "version": "" } });
    let welcome = client.request("initialize", hello);
    let instructions = welcome["instructions"].as_str().unwrap();
    assert!(instructions.contains("detail \"brief\"") && instructions.contains("planId"), "{instructions}");
    assert!(instructions.len() <= 2_048, "some clients keep no more");
    let prompt = client.request("prompts/get", json!({ "name": "exit_safely" }));
    assert!(prompt["messages"][0]["content"]["text"].as_str().unwrap().contains("detail \"brief\""), "{prompt}");
}
