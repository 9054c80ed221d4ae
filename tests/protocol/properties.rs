//! No request and no upstream reply may cause a panic, which on a Worker would fail its neighbours too.
//!
//! `PROPTEST_CASES` and `PROPTEST_RNG_SEED` turn these into a longer search.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use hashpower_mcp::Host;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::client::{KEY, WALLET, build, request, rig, stateless};
use crate::support::{Fault, Rig};

fn check<S: Strategy>(cases: u32, strategy: S, property: impl AsyncFn(S::Value)) {
    let mut config = Config { failure_persistence: None, max_shrink_iters: 0, ..Config::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        (config.cases, config.rng_seed) = (cases, RngSeed::Fixed(1));
    }
    let runtime = runtime();
    let outcome = TestRunner::new(config).run(&strategy, |value| {
        runtime.block_on(property(value));
        Ok(())
    });
    outcome.unwrap();
}

fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap()
}

/// A call of every tool that succeeds on the seeded market.
fn sound_calls() -> Vec<(&'static str, Value)> {
    let rig = rig();
    let runtime = runtime();
    let read = |tool, arguments| runtime.block_on(rig.call(tool, arguments));
    let expiry = read("get_expirations", json!({}))["tradable"][0]["expirationAt"].take();
    let hash = read("get_trades", json!({ "venue": "perps" }))["trades"][0]["transactionHash"].take();
    let order = read("get_positions", json!({ "wallet": WALLET }))["perps"]["openOrders"][0].take();
    let sale = json!({ "venue": "futures", "expirationAt": expiry, "price": "30000000", "quantity": "-2" });
    let own_sale = json!({ "venue": "perps", "wallet": WALLET, "quantity": "-2000000" });
    let arguments = |tool: &str| match tool {
        "get_orderbook" => json!({ "venue": "futures", "expirationAt": expiry }),
        "get_trades" => json!({ "venue": "perps", "wallet": WALLET }),
        "simulate_order" | "build_order_tx" => sale.clone(),
        "preview_order" => own_sale.clone(),
        "check_can_place_order" => json!({ "wallet": WALLET, "additionalIm": "1" }),
        "build_deposit_tx" | "build_withdraw_tx" => json!({ "wallet": WALLET, "amount": "1000000" }),
        "build_modify_tx" => json!({ "wallet": WALLET, "venue": "perps", "orderId": order["id"], "price": "20000000" }),
        "get_transaction" => json!({ "hash": hash }),
        "get_statement" => json!({ "wallet": WALLET, "from": "2020-01-01" }),
        "plan_hedge" => json!({ "hashrate": "2 PH/s", "days": 60, "wallet": WALLET }),
        "get_funding" | "get_positions" | "get_margin_status" | "get_account" | "stress_account"
        | "build_cancel_tx" | "build_close_tx" => json!({ "wallet": WALLET }),
        _ => json!({}),
    };
    let calls: Vec<_> = rig.server.tools().map(|tool| (tool.name, arguments(tool.name))).collect();
    calls.iter().for_each(|(tool, arguments)| drop(read(tool, arguments.clone())));
    calls
}

fn odd_value() -> impl Strategy<Value = Value> {
    let edges = [
        0,
        1,
        -1,
        2,
        100,
        10_000,
        i128::from(i32::MAX),
        i128::from(u32::MAX),
        i128::from(i64::MIN),
        i128::from(u64::MAX),
    ];
    let edges = edges.into_iter().chain([
        10_i128.pow(10),
        10_i128.pow(12),
        10_i128.pow(18),
        -10_i128.pow(18),
        i128::MAX,
        i128::MIN,
    ]);
    let words = [WALLET, KEY, "perps", "futures", "0x", "é", "1e9", "0.000001", "9999-12-31", "1 EH", "[{}]"];
    let leaf = prop_oneof![
        4 => select(edges.clone().collect::<Vec<_>>()).prop_map(|edge| json!(edge.to_string())),
        2 => select(edges.filter_map(|edge| i64::try_from(edge).ok()).collect::<Vec<_>>()).prop_map(Value::from),
        2 => select(words.to_vec()).prop_map(Value::from),
        1 => any::<f64>().prop_map(Value::from),
        1 => any::<bool>().prop_map(Value::from),
        1 => ".{0,12}".prop_map(Value::from),
        1 => Just(Value::Null),
    ];
    prop_oneof![
        8 => leaf.clone(),
        1 => prop::collection::vec(leaf.clone(), 0..3).prop_map(Value::from),
        1 => (leaf.clone(), leaf).prop_map(|(price, quantity)| json!([{ "price": price, "quantity": quantity }])),
    ]
}

/// Replaces one node of a document.
fn graft(document: &mut Value, at: Index, replacement: Value) {
    fn pointers(value: &Value, here: &str) -> Vec<String> {
        let children: Vec<(String, &Value)> = match value {
            Value::Object(members) => members.iter().map(|(key, member)| (key.replace('/', "~1"), member)).collect(),
            Value::Array(items) => {
                items.iter().take(2).enumerate().map(|(index, item)| (index.to_string(), item)).collect()
            }
            _ => Vec::new(),
        };
        children
            .into_iter()
            .flat_map(|(step, child)| pointers(child, &format!("{here}/{step}")))
            .chain([here.to_owned()])
            .collect()
    }
    let pointer = at.get(&pointers(document, "")).clone();
    *document.pointer_mut(&pointer).unwrap() = replacement;
}

async fn call_within_limits(rig: &Rig, tool: &str, arguments: Value) {
    let started_ms = rig.host.now_ms();
    if let Err(error) = rig.try_call(tool, arguments).await {
        assert!(!error.cause.is_empty() && !error.fix.is_empty() && !error.to_json().contains(KEY), "{error}");
    }
    assert!(rig.host.take_requests().len() <= 50 && rig.host.now_ms() - started_ms < 10_000);
}

#[test]
fn any_message_gets_json_rpc_or_nothing() {
    let templates = vec![
        request("initialize", json!({ "protocolVersion": "2025-06-18", "capabilities": { "elicitation": {} } })),
        request("prompts/get", json!({ "name": "hedge_my_fleet", "arguments": { "hashrate": "1 PH/s", "days": "3" } })),
        request(
            "completion/complete",
            json!({ "ref": { "type": "ref/prompt", "name": "exit_safely" }, "argument": { "name": "a" } }),
        ),
        json!([request("ping", json!({})), request("resources/read", json!({ "uri": "hashpower://deployments" }))]),
        stateless(
            "tools/call",
            json!({ "name": "get_deployments", "requestState": "a", "inputResponses": {} }),
            json!({}),
        ),
    ];
    let rig = rig();
    let noise = prop::option::weighted(0.3, (any::<Index>(), any::<u8>()));
    check(2_000, (select(templates), any::<Index>(), odd_value(), noise), async |(mut message, at, value, noise)| {
        let headers =
            [("mcp-protocol-version", "2026-07-28"), ("mcp-method", "tools/call"), ("mcp-name", "get_deployments")];
        let headers = if message["method"] == "tools/call" { &headers[..] } else { &[] };
        graft(&mut message, at, value);
        let mut body = message.to_string().into_bytes();
        if let Some((at, byte)) = noise {
            *at.get_mut(&mut body) = byte;
        }
        let answer = rig.send(build("POST", "/mcp", headers, body)).await;
        assert!(
            answer.status < 500 && (answer.status == 202 || answer.json().to_string().contains(r#""jsonrpc":"2.0""#))
        );
    });
}

#[test]
fn any_arguments_get_a_result_or_a_tool_error() {
    let rig = rig();
    let changes = prop::collection::vec((any::<Index>(), odd_value()), 1..3);
    check(1_000, (select(sound_calls()), changes), async |((tool, mut arguments), changes)| {
        let listing: Value = serde_json::from_str(&rig.server.tool(tool).unwrap().listing()).unwrap();
        let names: Vec<&String> = listing["inputSchema"]["properties"].as_object().unwrap().keys().collect();
        for (at, value) in changes.into_iter().filter(|_| !names.is_empty()) {
            arguments[*at.get(&names)] = value;
        }
        call_within_limits(&rig, tool, arguments).await;
    });
}

/// Alters a subgraph's JSON, or the ABI words inside an RPC's result.
fn mangle(body: &mut Vec<u8>, changes: &[(Index, Value, String)]) {
    let Ok(mut reply) = serde_json::from_slice::<Value>(body) else { return };
    for (at, value, word) in changes {
        match reply.get_mut("result") {
            Some(Value::String(result)) if result.len() >= 66 => {
                // Most words are offsets, lengths and flags, whose damage is caught at once. Values go deeper.
                let words: Vec<usize> = (2..result.len() - 63).step_by(64).collect();
                let is_value = |start: &&usize| !result[**start..**start + 60].trim_matches('0').is_empty();
                let values: Vec<usize> = words.iter().filter(is_value).copied().collect();
                let start = *at.get(if value.is_string() && !values.is_empty() { &values } else { &words });
                result.replace_range(start..start + 64, word);
            }
            _ => graft(&mut reply, *at, value.clone()),
        }
    }
    *body = reply.to_string().into_bytes();
}

#[test]
fn any_upstream_reply_gets_a_result_or_a_tool_error() {
    let word = (0..=64_usize, any::<bool>(), select(vec!['f', '7', '1'])).prop_map(|(width, negative, lead)| {
        let digits: String = std::iter::once(lead).chain(std::iter::repeat('f')).take(width).collect();
        if negative { format!("{:f>64}", digits.replace('f', "0")) } else { format!("{digits:0>64}") }
    });
    let changes = prop::collection::vec((any::<Index>(), odd_value(), word), 1..4);
    let rig = rig();
    let mangled = Arc::new(AtomicUsize::new(0));
    check(400, (select(sound_calls()), any::<bool>(), changes), async |((tool, arguments), on_rpc, changes)| {
        let count = Arc::clone(&mangled);
        let fault = Fault::Edit(Arc::new(move |body| {
            count.fetch_add(1, Ordering::Relaxed);
            mangle(body, &changes);
        }));
        rig.host.intercept(move |seen| (seen.is_rpc() == on_rpc).then(|| fault.clone()));
        call_within_limits(&rig, tool, arguments).await;
    });
    assert!(mangled.load(Ordering::Relaxed) > 0);
}
