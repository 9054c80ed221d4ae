//! JSON-RPC and the handshake era, over HTTP.

use hashpower_mcp::Network;
use hashpower_mcp::mcp::{self, MAX_BATCH, MAX_NESTING};
use hashpower_mcp::service::prompts;
use serde_json::{Value, json};

use crate::client::{KEY, WALLET, request, rig};

#[tokio::test]
async fn initialize_echoes_a_handshake_version_and_never_offers_the_stateless_one() {
    let rig = rig();
    let echoed =
        ["2024-10-07", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"].map(|version| (version, version));
    for (asked, answered) in echoed.into_iter().chain([("2026-07-28", "2025-11-25"), ("1.0", "2025-11-25")]) {
        let result = rig.result("initialize", json!({ "protocolVersion": asked, "capabilities": {} })).await;
        assert_eq!(result["protocolVersion"], answered);
        assert_eq!(result["serverInfo"]["name"], "sandbox-hashpower");
        assert_eq!(result["instructions"], hashpower_mcp::service::instructions(Network::Sandbox));
    }
}

#[tokio::test]
async fn instructions_fit_and_name_only_real_tools() {
    let rig = rig();
    for network in [Network::Testnet, Network::Mainnet, Network::Sandbox] {
        assert!(hashpower_mcp::service::instructions(network).len() <= 2048);
    }
    let words = rig.server.instructions().split(|c: char| !c.is_ascii_lowercase() && c != '_');
    for name in words.filter(|word| word.contains('_') && !word.ends_with('_')) {
        rig.server.tool(name).unwrap();
    }
}

#[tokio::test]
async fn any_accept_header_gets_json() {
    let rig = rig();
    for headers in
        [&[][..], &[("accept", "*/*")], &[("accept", "application/json")], &[("accept", "text/event-stream")]]
    {
        let answer = rig.post(headers, request("ping", Value::Null)).await;
        assert_eq!((answer.status, answer.json()["result"].clone()), (200, json!({})));
        assert_eq!(answer.headers["content-type"], "application/json");
    }
}

#[tokio::test]
async fn ids_are_echoed_and_notifications_get_no_body() {
    let rig = rig();
    for id in [json!(0), json!(-3), json!(2.0), json!("a\"b"), json!(u64::MAX)] {
        assert_eq!(rig.post(&[], json!({ "jsonrpc": "2.0", "id": id, "method": "ping" })).await.json()["id"], id);
    }
    let notification = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    for message in [notification.clone(), json!([notification]), json!({ "jsonrpc": "2.0", "id": 1, "result": {} })] {
        let answer = rig.post(&[], message).await;
        assert_eq!((answer.status, answer.text.as_str()), (202, ""));
    }
    assert_eq!(rig.post(&[], format!("\u{feff}{}\r\n", request("ping", json!({})))).await.status, 200);
}

#[tokio::test]
async fn a_log_level_is_accepted() {
    assert_eq!(rig().result("logging/setLevel", json!({ "level": "info" })).await, json!({}));
}

#[tokio::test]
async fn each_kind_of_bad_message_has_its_code() {
    let rig = rig();
    let cases = [
        ("{".to_owned(), (400, -32700)),
        (String::new(), (400, -32700)),
        ("7".to_owned(), (400, -32600)),
        ("[]".to_owned(), (400, -32600)),
        (json!({ "id": 1, "method": "ping" }).to_string(), (400, -32600)),
        (json!({ "jsonrpc": "2.0", "id": null, "method": "ping" }).to_string(), (400, -32600)),
        (request("tools/run", json!({})).to_string(), (200, -32601)),
        (request("logging/setLevel", json!({ "level": "loud" })).to_string(), (200, -32602)),
        (request("tools/call", json!([])).to_string(), (200, -32602)),
        (request("tools/call", json!({})).to_string(), (200, -32602)),
        (request("tools/list", json!({ "cursor": "2" })).to_string(), (200, -32602)),
        (request("prompts/get", json!({ "name": "nothing" })).to_string(), (200, -32602)),
        (request("resources/read", json!({ "uri": "hashpower://nothing" })).to_string(), (200, -32002)),
        (request("resources/read", json!({ "uri": "hashpower://rules/../health" })).to_string(), (200, -32002)),
    ];
    for (body, expected) in cases {
        assert_eq!(rig.post(&[], &body).await.failure(), expected, "{body}");
    }
    assert_eq!(rig.post(&[("mcp-protocol-version", "1999-01-01")], request("ping", json!({}))).await.status, 400);
    assert_eq!(rig.post(&[("content-type", "text/plain")], request("ping", json!({}))).await.status, 415);
}

#[tokio::test]
async fn an_unknown_tool_is_a_protocol_error_that_names_the_nearest() {
    let answer = rig().post(&[], request("tools/call", json!({ "name": "get_order_book" }))).await;
    assert_eq!(answer.failure(), (200, -32602));
    assert!(answer.text.contains("get_orderbook"), "{answer:?}");
}

#[tokio::test]
async fn a_result_is_one_text_block_and_the_same_structured() {
    let result = rig().result("tools/call", json!({ "name": "get_hashprice" })).await;
    let [block] = result["content"].as_array().unwrap().as_slice() else { panic!("{result}") };
    assert_eq!(serde_json::from_str::<Value>(block["text"].as_str().unwrap()).unwrap(), result["structuredContent"]);
    assert_eq!(result["structuredContent"]["network"], "sandbox");
    assert!(result["structuredContent"]["summary"].is_string() && result.get("isError").is_none());
}

#[tokio::test]
async fn a_tool_error_is_text_only_and_logged_without_its_arguments() {
    let rig = rig();
    rig.call("get_margin_status", json!({ "wallet": WALLET })).await;
    let result = rig.result("tools/call", json!({ "name": "get_margin_status", "arguments": { "wallet": KEY } })).await;
    assert!(result["isError"] == true && result.get("structuredContent").is_none());
    assert!(result["content"][0]["text"].as_str().unwrap().contains("possible_secret"));

    let logs: Vec<Value> = rig.host.logs().iter().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(
        logs.iter().map(|line| line["code"].clone()).collect::<Vec<_>>(),
        [Value::Null, json!("possible_secret")]
    );
    let everything = format!("{result}{logs:?}").to_lowercase();
    assert!(!everything.contains("4c0883a6") && !everything.contains("70997970c5"));
    assert_eq!(rig.get("/health").await.json()["tools"]["get_margin_status"], json!({ "calls": 2, "errors": 1 }));
}

#[tokio::test]
async fn a_batch_is_answered_member_by_member_up_to_its_limit() {
    let rig = rig();
    let ping = request("ping", json!({}));
    let batch =
        json!([ping, { "jsonrpc": "2.0", "method": "notifications/initialized" }, request("initialize", json!({})), 5]);
    let replies = rig.post(&[], batch).await.json();
    let codes: Vec<_> = replies.as_array().unwrap().iter().map(|reply| reply["error"]["code"].as_i64()).collect();
    assert_eq!(codes, [None, Some(-32600), Some(-32600)]);

    assert_eq!(rig.post(&[], json!(vec![&ping; MAX_BATCH])).await.json().as_array().unwrap().len(), MAX_BATCH);
    assert_eq!(rig.post(&[], json!(vec![&ping; MAX_BATCH + 1])).await.failure(), (400, -32600));
}

#[tokio::test]
async fn a_batch_shares_fifty_subrequests() {
    let rig = rig();
    let snapshot = request("tools/call", json!({ "name": "get_market_snapshot" }));
    let answer = rig.post(&[], json!(vec![snapshot; MAX_BATCH])).await;
    assert_eq!(rig.host.take_requests().len(), 50);
    assert!(answer.text.contains("50 upstream reads"));
}

#[tokio::test]
async fn nesting_is_refused_just_past_its_limit() {
    let rig = rig();
    let nested = |depth: usize| {
        format!(
            r#"{{"jsonrpc":"2.0","id":1,"method":"ping","params":{{"a":{}{}}}}}"#,
            "[".repeat(depth - 2),
            "]".repeat(depth - 2)
        )
    };
    assert_eq!(rig.post(&[], nested(MAX_NESTING)).await.status, 200);
    for depth in [MAX_NESTING + 1, 100_000] {
        let answer = rig.post(&[], nested(depth)).await;
        assert!(answer.failure() == (400, -32600) && answer.text.contains("32 levels"), "{answer:?}");
    }
}

#[tokio::test]
async fn every_listed_resource_reads_without_an_upstream() {
    let rig = rig();
    let listed = rig.result("resources/list", json!({})).await;
    assert_eq!(listed["resources"].as_array().unwrap().len(), 11);
    for resource in listed["resources"].as_array().unwrap() {
        let content = &rig.result("resources/read", json!({ "uri": resource["uri"] })).await["contents"][0];
        assert_eq!((&content["uri"], &content["mimeType"]), (&resource["uri"], &resource["mimeType"]));
        assert!(content["text"].as_str().unwrap().len() > 500);
    }
    assert_eq!(rig.host.take_cost(), (0, 0));
}

#[tokio::test]
async fn prompts_check_their_arguments() {
    let rig = rig();
    assert_eq!(rig.result("prompts/list", json!({})).await["prompts"].as_array().unwrap().len(), 5);
    let get = |arguments: Value| json!({ "name": "check_account", "arguments": arguments });
    let text =
        rig.result("prompts/get", get(json!({ "wallet": WALLET }))).await["messages"][0]["content"]["text"].clone();
    assert!(text.as_str().unwrap().contains(&WALLET.to_lowercase()));

    for arguments in [json!({}), json!({ "wallet": KEY }), json!({ "wallet": WALLET, "venue": "perps" })] {
        let answer = rig.post(&[], request("prompts/get", get(arguments))).await;
        assert!(answer.failure() == (200, -32602) && !answer.text.contains(KEY), "{answer:?}");
    }
}

#[tokio::test]
async fn slugs_and_expiries_complete() {
    let rig = rig();
    let complete = async |reference: Value, name: &str, value: &str| {
        let params = json!({ "ref": reference, "argument": { "name": name, "value": value } });
        rig.result("completion/complete", params).await["completion"]["values"].clone()
    };
    let rules = json!({ "type": "ref/resource", "uri": "hashpower://rules/{slug}" });
    assert_eq!(complete(rules, "slug", "Perps").await, json!(["perps-trading", "perps-margin-and-liquidation"]));

    let expiries = complete(json!({ "type": "ref/prompt", "name": "scan_market" }), "expirationAt", "").await;
    assert!(expiries[0].is_string());
    assert_eq!(expiries[0], rig.call("get_expirations", json!({})).await["tradable"][0]["expirationAt"]);
}

#[tokio::test]
async fn another_server_has_its_own_prompts_and_none_names_a_builder() {
    const CLOSE: mcp::Prompt =
        mcp::Prompt { text: "Call close_position.", arguments: &[prompts::EXPIRY], ..prompts::EXIT_SAFELY };
    let mut rig = rig();
    rig.server = mcp::Server::new("signer", "", hashpower_mcp::tools::without_builders().collect()).with_prompt(CLOSE);
    assert_eq!(rig.server.prompts().len(), 5);
    assert!(rig.server.prompts().iter().all(|prompt| !prompt.text.contains("build_")));

    let params = json!({ "ref": { "type": "ref/prompt", "name": "exit_safely" }, "argument": { "name": "expirationAt", "value": "20" } });
    let day = rig.result("completion/complete", params).await["completion"]["values"][0].take();
    let prompt =
        rig.result("prompts/get", json!({ "name": "exit_safely", "arguments": { "expirationAt": day } })).await;
    assert_eq!(prompt["messages"][0]["content"]["text"], format!("Call close_position.\n\nexpirationAt: {day}"));
}
