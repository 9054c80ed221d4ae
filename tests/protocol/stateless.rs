//! The 2026-07-28 revision, over HTTP.

use serde_json::{Value, json};

use crate::client::{request, rig, stateless};

const VERSION: (&str, &str) = ("mcp-protocol-version", "2026-07-28");

#[tokio::test]
async fn lists_and_documents_carry_the_stamp_and_caching_hints() {
    let rig = rig();
    let uri = "hashpower://deployments";
    let methods = [
        "server/discover",
        "tools/list",
        "prompts/list",
        "resources/list",
        "resources/templates/list",
        "resources/read",
    ];
    for method in methods {
        let headers = [VERSION, ("mcp-method", method), ("mcp-name", uri)];
        let result =
            rig.post(&headers, stateless(method, json!({ "uri": uri }), json!({}))).await.json()["result"].take();
        assert_eq!((&result["resultType"], &result["cacheScope"]), (&json!("complete"), &json!("public")), "{method}");
        assert!(result["ttlMs"].is_u64());
        assert_eq!(result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], "sandbox-hashpower");
    }
}

#[tokio::test]
async fn a_tool_call_takes_its_name_plain_or_in_base64() {
    let rig = rig();
    for name in ["get_deployments", "=?base64?Z2V0X2RlcGxveW1lbnRz?="] {
        let call = stateless("tools/call", json!({ "name": "get_deployments" }), json!({}));
        let answer = rig.post(&[VERSION, ("mcp-method", "tools/call"), ("mcp-name", name)], call).await.json();
        assert_eq!(answer["result"]["structuredContent"]["env"], "sandbox");
        assert!(answer["result"]["resultType"] == "complete" && answer["result"].get("ttlMs").is_none());
    }
}

#[tokio::test]
async fn each_broken_rule_has_its_status_and_code() {
    let rig = rig();
    let list = stateless("tools/list", json!({}), json!({}));
    let listing = ("mcp-method", "tools/list");
    let calling = ("mcp-method", "tools/call");
    let future: Value = serde_json::from_str(&list.to_string().replace("2026-07-28", "2031-01-01")).unwrap();
    let missing = stateless("resources/read", json!({ "uri": "a://b" }), json!({}));
    let set_level = stateless("logging/setLevel", json!({ "level": "info" }), json!({}));
    let cases = [
        (vec![VERSION, listing], request("tools/list", json!({})), (400, -32602)),
        (vec![VERSION, listing], stateless("tools/list", json!({}), Value::Null), (400, -32602)),
        (vec![listing], list.clone(), (400, -32020)),
        (vec![VERSION, listing], future.clone(), (400, -32020)),
        (vec![("mcp-protocol-version", "2031-01-01"), listing], future, (400, -32022)),
        (vec![VERSION, calling], list.clone(), (400, -32020)),
        (vec![VERSION, calling], stateless("tools/call", json!({ "name": "get_status" }), json!({})), (400, -32020)),
        (vec![VERSION, ("mcp-method", "ping")], stateless("ping", json!({}), json!({})), (404, -32601)),
        (vec![VERSION, ("mcp-method", "logging/setLevel")], set_level, (404, -32601)),
        (vec![VERSION, ("mcp-method", "initialize")], stateless("initialize", json!({}), json!({})), (404, -32601)),
        (vec![VERSION, ("mcp-method", "resources/read"), ("mcp-name", "a://b")], missing, (200, -32602)),
        (vec![VERSION, listing], json!([list]), (400, -32600)),
    ];
    for (headers, message, expected) in cases {
        assert_eq!(rig.post(&headers, &message).await.failure(), expected, "{headers:?} {message}");
    }
}

#[tokio::test]
async fn an_id_that_cannot_be_read_is_left_out_where_older_revisions_get_null() {
    let rig = rig();
    for body in ["{", "7", "[]", r#"{"jsonrpc":"2.0","id":null,"method":"tools/list"}"#] {
        let answer = rig.post(&[VERSION], body).await.json();
        assert!(answer["error"]["code"].is_i64() && answer.get("id").is_none(), "{answer}");
        assert_eq!(rig.post(&[], body).await.json().get("id"), Some(&Value::Null));
    }
    assert_eq!(rig.post(&[VERSION], request("tools/list", json!({}))).await.json()["id"], 1);
}
