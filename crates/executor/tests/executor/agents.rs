//! Agents with tokens, over HTTP.

use serde_json::json;

use crate::rig::*;

#[test]
fn an_agent_is_told_the_lesser_of_its_own_budget_and_the_owners() {
    let office = Office::new();
    let token = office.hire("quoter", &["--max-daily-usdc", "500", "--max-position-usdc", "9000"]);
    let summary = &office.call(&token, "get_limits", json!({})).1["summary"];
    assert!(says(summary, "leave $500.00 of daily notional, $5,000.00 of position"), "{summary}");
}

#[test]
fn nothing_is_served_to_a_missing_foreign_expired_or_revoked_token() {
    let (office, elsewhere) = (Office::new(), Office::new());
    let (good, expired) = (office.hire("good", &[]), office.hire("late", &["--expires", "2020-01-01"]));
    assert_eq!(office.call(&good, "get_limits", json!({})).0, 200);
    for token in ["", "Bearer ", &elsewhere.hire("good", &[]), &expired] {
        for path in ["/mcp", "/api/v1/get_limits", "/api/v1/openapi.json", "/health", "/"] {
            let (status, _) = post(&format!("{}{path}", office.url), &[("authorization", token)], &json!({})).unwrap();
            assert_eq!(status, 401, "{path}");
        }
    }
    for foreign in [("origin", "https://example.com"), ("host", "example.com")] {
        let reply =
            post(&format!("{}/api/v1/get_limits", office.url), &[("authorization", &good), foreign], &json!({}));
        assert_eq!(reply.unwrap().0, 403);
    }
    office.desk.run(&["agent", "revoke", "good"]).unwrap();
    assert_eq!(office.call(&good, "get_limits", json!({})).0, 401);

    let secret = good.trim_start_matches("Bearer hpx_");
    assert!(!office.desk.run(&["agent", "list"]).unwrap().contains(secret));
    for file in office.desk.home().read_dir().unwrap() {
        assert!(!String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap()).contains(secret));
    }
}

#[test]
fn two_agents_together_are_held_to_the_owners_budget() {
    let office = Office::new();
    office.desk.set("max_daily_usdc", "100");
    let [a, b] = ["a", "b"].map(|name| office.hire(name, &["--max-daily-usdc", "70"]));
    assert_eq!([office.bid(&a, "1", 3_500), office.bid(&a, "2", 3_500)], ["confirmed", "confirmed"]);
    assert_eq!(office.bid(&a, "3", 100), "policy_refused");
    assert_eq!(office.bid(&b, "1", 3_001), "policy_refused");
    assert_eq!(office.bid(&b, "2", 2_900), "confirmed");

    office.desk.run(&["agent", "set", "a", "--max-daily-usdc", "9999"]).unwrap();
    assert_eq!([office.bid(&a, "4", 101), office.bid(&a, "5", 100)], ["policy_refused", "confirmed"]);
    assert_eq!(office.call(&b, "get_limits", json!({})).1["agent"]["budgets"]["max_daily_usdc"]["used"], "29");
}

#[test]
fn an_agent_keeps_to_its_venues_actions_and_hours() {
    let office = Office::new();
    let futures_only = office.hire("a", &["--venues", "futures"]);
    assert_eq!(office.bid(&futures_only, "1", 3_900), "policy_refused");
    assert_eq!(office.outcome(&futures_only, "withdraw", "2", json!({ "amount": "1" })), "out_of_scope");

    let hour = |ahead: i64| utc(now().strict_add_signed(ahead * 3_600)).chars().skip(11).take(5).collect::<String>();
    let later = office.hire("b", &["--hours", &format!("{}-{}", hour(2), hour(3))]);
    assert_eq!(office.bid(&later, "1", 3_900), "out_of_scope");
    office.desk.run(&["agent", "set", "b", "--hours", &format!("{}-{}", hour(-1), hour(-2))]).unwrap();
    assert_eq!(office.bid(&later, "2", 3_900), "confirmed");
}

#[test]
fn an_agent_sees_cancels_and_stops_only_what_is_its_own() {
    let office = Office::new();
    let [a, b] = ["a", "b"].map(|name| office.hire(name, &[]));
    assert_eq!([office.bid(&a, "mine", 3_990), office.bid(&b, "1", 3_800)], ["confirmed", "confirmed"]);
    let others = office.desk.orders()[0].id;
    assert_eq!(office.call(&b, "get_operation", json!({ "requestId": "mine" })).1["error"]["code"], "not_found");
    assert_eq!(office.call(&b, "list_operations", json!({})).1["operations"].as_array().unwrap().len(), 1);
    for (tool, arguments) in [
        ("cancel_orders", json!({ "venue": "perps", "orderIds": [others] })),
        ("modify_order", json!({ "venue": "perps", "orderId": others, "price": price(100) })),
        ("place_order", order(PERPS, -1, 3_990, "IOC")),
        ("close_position", json!({})),
    ] {
        assert_eq!(office.outcome(&b, tool, tool, arguments), "out_of_scope", "{tool}");
    }
    assert_eq!(office.call(&b, "stop_all", json!({})).0, 200);
    assert_eq!(office.desk.orders().iter().map(|order| order.id).collect::<Vec<_>>(), [others]);
    assert_eq!([office.bid(&a, "2", 3_800), office.bid(&b, "2", 3_800)], ["confirmed", "stopped"]);
}

#[test]
fn an_agent_cannot_approve_its_own_order() {
    let office = Office::new();
    office.desk.set("confirm", "\"ask\"");
    let token = office.hire("a", &[]);
    assert_eq!(office.bid(&token, "1", 3_900), "awaiting_approval");

    // Even with the secret that only the journal holds.
    let challenge = office.desk.journal().challenges().remove(0);
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": { "elicitation": {} },
    });
    let params = json!({
        "name": "place_order", "arguments": with(order(PERPS, 1, 3_900, "GTC"), "requestId", "1"), "_meta": meta,
        "requestState": challenge, "inputResponses": { "confirm": { "action": "accept", "content": { "confirm": true } } },
    });
    let headers = [
        ("authorization", &*token),
        ("mcp-protocol-version", "2026-07-28"),
        ("mcp-method", "tools/call"),
        ("mcp-name", "place_order"),
    ];
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    let (_, reply) = post(&format!("{}/mcp", office.url), &headers, &request).unwrap();
    assert_eq!(
        (&reply["result"]["structuredContent"]["status"], office.desk.mined()),
        (&json!("awaiting_approval"), 0)
    );

    office.desk.run(&["approve", "1"]).unwrap();
    assert_eq!(office.bid(&token, "1", 3_900), "confirmed");
}

#[test]
fn with_a_heartbeat_a_revoked_agents_orders_are_cancelled() {
    let office = Office::new();
    let (watched, unwatched) = (office.hire("a", &["--heartbeat-seconds", "3600"]), office.hire("b", &[]));
    assert_eq!([office.bid(&watched, "1", 3_900), office.bid(&unwatched, "1", 3_800)], ["confirmed", "confirmed"]);
    let _watcher = office.desk.watch();
    assert_eq!(office.desk.orders().len(), 2);
    for name in ["a", "b"] {
        office.desk.run(&["agent", "revoke", name]).unwrap();
    }
    office.desk.let_watcher_act();
    assert_eq!(office.desk.orders().iter().map(|order| order.price).collect::<Vec<_>>(), [price(3_800)]);
}

#[test]
fn a_heartbeat_with_no_watcher_is_warned_of() {
    let desk = Desk::new();
    let warns = |arguments: &[&str]| {
        let output = desk.command().arg("agent").args(arguments).output().unwrap();
        String::from_utf8(output.stderr).unwrap().contains("No watcher is running")
    };
    assert!(!warns(&["add", "a"]) && warns(&["set", "a", "--heartbeat-seconds", "9"]) && warns(&["revoke", "a"]));
    let _watcher = desk.watch();
    assert!(!warns(&["add", "b", "--heartbeat-seconds", "9"]));
}

#[test]
fn an_agents_trigger_cancels_only_those_of_others_orders_that_are_in_the_way() {
    let office = Office::new();
    let (desk, [a, b]) = (&office.desk, ["a", "b"].map(|name| office.hire(name, &[])));
    let mut client = desk.client();
    desk.open(&mut client, PERPS, 4, 4_000);
    client.ok("place_order", order(PERPS, -4, 4_500, "GTC"));
    assert_eq!([office.bid(&a, "1", 3_100), office.bid(&b, "1", 3_000), office.bid(&b, "2", 3_750)], ["confirmed"; 3]);
    let _watcher = desk.watch();
    assert_eq!(office.outcome(&a, "set_tpsl", "2", json!({ "venue": "perps", "stopLoss": price(3_800) })), "confirmed");
    desk.other_trades(PERPS, 4, 3_740);
    desk.sandbox.set_price(price(3_800)).unwrap();
    eventually("it is closed", || desk.position(PERPS) == 0);
    assert_eq!(desk.orders().iter().map(|order| order.price).collect::<Vec<_>>(), [price(3_000)]);
}

#[test]
fn an_agent_cannot_break_a_hedge_beyond_its_limits_through_a_trigger() {
    let office = Office::new();
    let (desk, token) = (&office.desk, office.hire("a", &["--max-order-usdc", "50"]));
    let mut client = desk.client();
    desk.open(&mut client, PERPS, 4, 4_000);
    desk.open(&mut client, desk.future(0), -4, 4_000);
    let _watcher = desk.watch();
    office.outcome(&token, "set_tpsl", "1", json!({ "venue": "perps", "stopLoss": price(3_999) }));
    desk.other_trades(PERPS, 4, 3_990);
    desk.sandbox.set_price(price(3_999)).unwrap();
    desk.let_watcher_act();
    assert_eq!(desk.position(PERPS), 4);
    assert!(desk.events("trigger_blocked").concat().contains("this agent's max_order_usdc"));
    desk.run(&["agent", "set", "a", "--max-order-usdc", "200"]).unwrap();
    eventually("it is closed", || desk.position(PERPS) == 0);
}

#[test]
fn an_agent_sees_only_its_own_triggers() {
    let office = Office::new();
    let [a, b] = ["a", "b"].map(|name| office.hire(name, &[]));
    let mut owner = office.desk.client();
    office.desk.open(&mut owner, PERPS, 1, 4_000);
    let _watcher = office.desk.watch();
    assert_eq!(office.outcome(&a, "set_tpsl", "1", json!({ "venue": "perps", "stopLoss": price(3_000) })), "confirmed");
    let [a, b] = [a, b].map(|token| office.call(&token, "get_limits", json!({})).1);
    let seen = [a, b, owner.ok("get_limits", json!({}))].map(|limits| limits["triggers"].as_array().unwrap().len());
    assert_eq!(seen, [1, 0, 1]);
}

#[test]
#[cfg(unix)]
fn half_a_header_does_not_keep_the_server_from_stopping() {
    use std::io::Write;

    let mut office = Office::new();
    let mut stream = std::net::TcpStream::connect(office.url.trim_start_matches("http://")).unwrap();
    stream.write_all(b"POST /mcp HTTP/1.1\r\nHost: ").unwrap();
    assert_eq!(office.call("", "get_limits", json!({})).0, 401);
    let terminate = format!("kill -TERM {}", office.server.0.id());
    assert!(std::process::Command::new("sh").args(["-c", &terminate]).status().unwrap().success());
    eventually("it has stopped", || office.server.0.try_wait().unwrap().is_some());
}
