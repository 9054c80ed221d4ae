//! Routes, origins and health.

use std::sync::Arc;

use hashpower_mcp::ToolError;
use hashpower_mcp::http::Exposure::{Loopback, Public};
use hashpower_mcp::http::refuse;
use hashpower_sandbox::Sandbox;
use http::StatusCode;
use serde_json::json;

use crate::client::{build, request, rig, rig_with};
use crate::support::{Fault, Rig};

#[tokio::test]
async fn routing_follows_the_public_server() {
    let rig = rig();
    let stream = rig.send(build("GET", "/mcp", &[("accept", "text/event-stream")], "")).await;
    assert_eq!((stream.status, stream.headers["allow"].to_str().unwrap()), (405, "POST, OPTIONS"));
    assert_eq!(rig.send(build("DELETE", "/mcp", &[], "")).await.status, 405);
    for path in ["/mcp/", "/semantics/nothing.md", "/semantics/../health.md"] {
        let missing = rig.get(path).await;
        assert_eq!((missing.status, missing.json()), (404, json!({ "error": "not found" })));
    }
    let preflight = rig.send(build("OPTIONS", "/anywhere", &[], "")).await;
    assert_eq!(preflight.status, 204);
    assert!(preflight.headers["access-control-allow-headers"].to_str().unwrap().contains("Mcp-Method, Mcp-Name"));
}

#[tokio::test]
async fn health_passes_the_operators_monitor_without_an_upstream() {
    for (env, network, name) in [("testnet", "base-sepolia", "dev-hashpower"), ("mainnet", "base", "hashpower")] {
        let rig = rig_with(&[("HASHPOWER_ENV", env)]);
        rig.host.intercept(|_| Some(Fault::Refuse));
        for path in ["/health", "/"] {
            let health = rig.get(path).await.json();
            assert_eq!(
                json!([health["ok"], health["env"], health["network"], health["name"]]),
                json!([true, env, network, name])
            );
            assert_eq!(health["abi"].as_object().unwrap().values().filter(|version| *version != "").count(), 4);
        }
        assert_eq!(rig.host.take_cost(), (0, 0));
    }
}

#[tokio::test]
async fn deep_health_tells_down_from_degraded() {
    let sandbox = Arc::new(Sandbox::seeded().unwrap());
    let rpcs = format!("{0}/?first,{0}", sandbox.url());
    let rig = Rig::with_variables(sandbox, &[("HASHPOWER_RPC_URL", &rpcs)]);
    let probe = async || {
        rig.host.advance_ms(10_000);
        let answer = rig.get("/health?deep=1").await;
        let health = answer.json();
        json!([answer.status, health["ok"], health["status"], health["code"], health["degraded"]])
    };
    assert_eq!(probe().await, json!([200, true, "ok", null, []]));

    rig.host.intercept(|seen| seen.url.ends_with("first").then_some(Fault::Refuse));
    assert_eq!(probe().await, json!([200, true, "degraded", null, ["fallback_rpc"]]));
    rig.host.intercept(|seen| seen.is_rpc().then_some(Fault::Refuse));
    assert_eq!(probe().await, json!([503, false, "down", "rpc_unavailable", []]));
    rig.host.heal();
    rig.sandbox.halt(true).unwrap();
    assert_eq!(probe().await, json!([503, false, "down", "halted", []]));
}

#[test]
fn a_page_on_another_origin_can_read_how_long_to_wait() {
    let error = ToolError::new(ToolError::RATE_LIMITED, "Too many.", "Wait.");
    let refusal = refuse("/mcp", StatusCode::TOO_MANY_REQUESTS, &error);
    assert_eq!(refusal.headers()["retry-after"], "10");
    assert_eq!(refusal.headers()["access-control-expose-headers"], "Retry-After");
    let told = error.caused_by(hashpower_mcp::UpstreamFailure::Busy { retry_after_ms: Some(30_000) });
    assert_eq!(refuse("/mcp", StatusCode::TOO_MANY_REQUESTS, &told).headers()["retry-after"], "30");
}

#[tokio::test]
async fn a_browser_gets_the_page() {
    let page = rig().send(build("GET", "/", &[("accept", "text/html,*/*")], "")).await;
    assert!(page.text.starts_with("<!doctype html>") && page.headers.contains_key("content-security-policy"));
    assert_eq!(page.headers["vary"], "Accept");
}

#[tokio::test]
async fn origins_are_local_on_loopback_and_open_when_deployed_unless_listed() {
    let cases = [
        ("", Loopback, "127.0.0.1:8787", None, 200),
        ("", Loopback, "localhost:8787", Some("http://localhost:6274"), 200),
        ("", Loopback, "[::1]:8787", Some("http://[::1]:8787"), 200),
        ("", Loopback, "localhost:8787", Some("https://site.example"), 403),
        ("", Loopback, "localhost:8787", Some("http://localhost.site.example"), 403),
        ("", Loopback, "localhost:8787", Some("null"), 403),
        ("", Loopback, "site.example:8787", Some("http://site.example:8787"), 403),
        ("", Loopback, "site.example:8787", None, 403),
        ("", Public, "localhost:8080", Some("https://site.example"), 403),
        ("", Public, "mcp.example", Some("https://site.example"), 200),
        ("https://App.example/", Public, "mcp.example", Some("https://app.example"), 200),
        ("https://app.example", Public, "mcp.example", Some("https://mcp.example"), 200),
        ("https://app.example", Public, "mcp.example", None, 200),
        ("https://app.example", Public, "mcp.example", Some("https://site.example"), 403),
        ("https://mcp.example", Loopback, "mcp.example", None, 200),
        ("*", Loopback, "mcp.example", Some("https://site.example"), 200),
    ];
    for (listed, exposure, host, origin, status) in cases {
        let headers: Vec<_> = [("host", host)].into_iter().chain(origin.map(|origin| ("origin", origin))).collect();
        let mut ping = build("POST", "/mcp", &headers, request("ping", json!({})).to_string());
        ping.extensions_mut().insert(exposure);
        let answer = rig_with(&[("HASHPOWER_ALLOWED_ORIGINS", listed)]).send(ping).await;
        assert_eq!(answer.status, status, "{listed} {exposure:?} {headers:?}");
    }
}

#[tokio::test]
async fn every_link_in_llms_txt_leads_somewhere() {
    let rig = rig();
    let text = rig.get("/llms.txt").await.text;
    let links: Vec<&str> = text.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0).collect();
    assert_eq!(links.len(), 4 + 7 + rig.server.tools().count());
    let openapi = rig.get("/openapi.json").await.json();
    for link in links.into_iter().filter(|link| *link != "/mcp") {
        match link.strip_prefix("/api/v1/") {
            Some(tool) => assert_eq!(openapi["paths"][link]["post"]["operationId"], tool),
            None => assert_eq!(rig.get(link).await.status, 200, "{link}"),
        }
    }
    assert_eq!(rig.get("/semantics/index.json").await.json()["documents"].as_array().unwrap().len(), 7);
    assert_eq!(rig.host.take_cost(), (0, 0));
}

#[tokio::test]
async fn the_api_gives_results_as_they_are_and_errors_a_status() {
    let rig = rig();
    let post = async |tool: &str, body: &str| rig.send(build("POST", &format!("/api/v1/{tool}"), &[], body)).await;
    assert_eq!(post("get_deployments", "").await.json(), rig.call("get_deployments", json!({})).await);
    assert!(post("get_margin_model", "{}").await.text.starts_with("# Margin model"));
    assert_eq!(rig.get("/api/v1/get_hashprice").await.status, 405);

    rig.host.intercept(|_| Some(Fault::Refuse));
    let failures = [
        ("get_hashprice", "{", 400, "invalid_argument"),
        ("get_hashprice", r#"{"pear":"usd"}"#, 400, "unknown_argument"),
        ("get_price", "{}", 404, "unknown_tool"),
        ("get_hashprice", "{}", 503, "rpc_unavailable"),
    ];
    for (tool, body, status, code) in failures {
        let answer = post(tool, body).await;
        assert_eq!((answer.status, answer.json()["error"]["code"].clone()), (status, json!(code)));
    }
}
