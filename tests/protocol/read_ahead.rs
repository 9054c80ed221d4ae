//! A handshake sets off a survey of the books, so that the first read takes one round.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use hashpower_core::Price;
use hashpower_mcp::App;
use hashpower_mcp::mcp::Server;
use hashpower_sandbox::{Options, Origin, Sandbox, Version};
use serde_json::{Value, json};

use crate::client::{request, stateless};
use crate::support::{Fault, Rig};

fn market(origin: Origin, version: Version) -> Sandbox {
    Sandbox::start(Options { origin, version, frozen: true, ..Options::default() }).unwrap()
}

fn rig() -> Rig {
    let sandbox = market(Origin::Seeded { seed: 3, scale: 1 }, Version::default());
    Rig::with_variables(sandbox, &[("HASHPOWER_SHARE_MS", "")])
}

/// Another instance in the same place, which knows nothing yet.
fn neighbour(rig: &Rig) -> Rig {
    let app = App::new(rig.app.config.clone(), rig.host.clone());
    Rig { sandbox: rig.sandbox.clone(), host: rig.host.clone(), server: Server::keyless(app.config.network), app }
}

/// The requests that a handshake leads to.
async fn shake_hands(rig: &Rig) -> usize {
    rig.host.take_requests();
    rig.result("initialize", json!({})).await;
    assert!(rig.host.take_requests().is_empty(), "the answer waits for nothing");
    rig.host.run_background().await;
    let requests = rig.host.take_requests();
    assert!(requests.iter().all(|seen| seen.is_rpc()));
    requests.len()
}

async fn rounds_of(rig: &Rig, tool: &str, arguments: Value) -> u32 {
    rig.host.take_requests();
    rig.call(tool, arguments).await;
    rig.host.take_cost().1
}

#[tokio::test]
async fn the_first_market_read_after_a_handshake_takes_one_round() {
    let deep = || Origin::Seeded { seed: 3, scale: 1 };
    for (origin, version) in [(deep(), Version::V6_19), (Origin::Thin { seed: 3 }, Version::V6_5)] {
        let first = Rig::on(market(origin, version));
        let second = first.sandbox.exchange().unwrap().expiries()[1];
        for (tool, arguments) in [
            ("get_market_snapshot", json!({})),
            ("get_market_snapshot", json!({ "maxLevels": 50, "detail": "brief" })),
            ("get_orderbook", json!({ "venue": "perps", "maxLevels": 3 })),
            ("get_orderbook", json!({ "venue": "futures", "expirationAt": second.date().to_string() })),
            ("get_outlook", json!({})),
            ("preview_order", json!({ "venue": "perps", "quantity": "-2000000" })),
            ("plan_hedge", json!({ "hashrate": "1 PH/s", "days": 30 })),
        ] {
            assert!(rounds_of(&neighbour(&first), tool, arguments.clone()).await > 1, "{tool} without a handshake");
            let rig = neighbour(&first);
            assert_eq!(shake_hands(&rig).await, 2);
            assert_eq!(rounds_of(&rig, tool, arguments.clone()).await, 1, "{tool} {arguments} on {version:?}");
        }
    }
}

#[tokio::test]
async fn a_stateless_client_may_open_with_discovery_or_the_list() {
    let first = rig();
    for method in ["server/discover", "tools/list"] {
        let rig = neighbour(&first);
        let headers = [("mcp-protocol-version", "2026-07-28"), ("mcp-method", method)];
        assert_eq!(rig.post(&headers, stateless(method, json!({}), json!({}))).await.status, 200);
        rig.host.run_background().await;
        assert_eq!(rounds_of(&rig, "get_market_snapshot", json!({})).await, 1, "{method}");
    }
}

#[tokio::test]
async fn another_isolate_takes_up_the_survey_whether_new_or_long_at_rest() {
    let greeter = rig();
    greeter.host.enable_shared_cache();
    let rested = neighbour(&greeter);
    rested.call("get_market_snapshot", json!({})).await;
    greeter.sandbox.set_price(Price::new(45_000_000)).unwrap();
    greeter.host.advance_ms(30_000);

    assert_eq!(shake_hands(&greeter).await, 2);
    assert_eq!(shake_hands(&neighbour(&greeter)).await, 0);
    assert_eq!(rounds_of(&neighbour(&greeter), "get_market_snapshot", json!({})).await, 1);
    assert_eq!(rounds_of(&rested, "get_market_snapshot", json!({})).await, 1);
}

#[tokio::test]
async fn handshakes_cost_one_request_in_ten_minutes_or_in_one_while_tools_are_called() {
    let rig = rig();
    assert_eq!(shake_hands(&rig).await, 2);
    for (is_in_use, expected) in [(false, 6), (true, 60)] {
        let mut requests = 0;
        for _ in 0..3_600 / 20 {
            rig.host.advance_ms(20_000);
            if is_in_use {
                rig.call("get_deployments", json!({})).await;
            }
            requests += shake_hands(&rig).await;
        }
        assert_eq!(requests, expected, "in an hour");
    }
}

#[tokio::test]
async fn a_survey_that_the_market_has_left_behind_costs_a_round_and_shows_nowhere() {
    let rig = rig();
    shake_hands(&rig).await;
    rig.sandbox.set_price(Price::new(45_000_000)).unwrap();
    let book = rig.call("get_orderbook", json!({ "venue": "perps" })).await;
    assert_eq!(rig.host.take_cost().1, 2);
    assert_eq!(book, Rig::on(rig.sandbox.clone()).call("get_orderbook", json!({ "venue": "perps" })).await);
}

#[tokio::test]
async fn a_survey_that_fails_is_silent_and_is_not_repeated() {
    for fault in [Fault::Refuse, Fault::Stall, Fault::rpc_result(json!("0x00"))] {
        let rig = rig();
        rig.host.intercept(move |_| Some(fault.clone()));
        assert!((1..=3).contains(&shake_hands(&rig).await));
        assert_eq!(shake_hands(&rig).await, 0);
        assert_eq!(rig.host.logs(), Vec::<String>::new());
        rig.host.heal();
        let book = rig.call("get_orderbook", json!({ "venue": "perps" })).await;
        assert_eq!((book.get("warnings"), rig.host.take_cost().1), (None, 2));
    }
}

#[tokio::test]
async fn a_spent_quota_is_left_alone() {
    let rig = rig();
    rig.host.intercept(|_| Some(Fault::rpc_error(429, 429, "Monthly capacity limit exceeded.")));
    assert_eq!(rig.call_err("get_hashprice", json!({ "pair": "btc" })).await.code, "quota_spent");
    assert_eq!(shake_hands(&rig).await, 0);
}

#[test]
fn the_program_reads_ahead_over_stdio() {
    let sandbox = market(Origin::Thin { seed: 3 }, Version::default());
    let mut command = Command::new(env!("CARGO_BIN_EXE_hashpower-mcp"));
    command.env_clear().env("HASHPOWER_ENV", "sandbox").env("HASHPOWER_SANDBOX_URL", sandbox.url());
    command.env("HASHPOWER_RPC_URL", sandbox.node_url("own"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    writeln!(child.stdin.as_mut().unwrap(), "{}", request("initialize", json!({}))).unwrap();
    let has_surveyed = (0..6_000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        sandbox.traffic("own").unwrap().requests > 0
    });
    let output = child.wait_with_output().unwrap();
    assert!(has_surveyed && output.status.success() && output.stderr.is_empty(), "{output:?}");
}
