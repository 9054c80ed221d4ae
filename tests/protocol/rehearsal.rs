//! The recording that the Worker rehearses with at start-up.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;
use hashpower_core::{Action, Intent, Market, Price, Quantity, TimeInForce};
use hashpower_mcp::entry::NativeHost;
use hashpower_mcp::entry::rehearsal::{RECORDING, SETTINGS, rehearse, request_key};
use hashpower_mcp::host::{Fetch, FetchError, Fetched};
use hashpower_mcp::mcp::Server;
use hashpower_mcp::{App, Config, Context, Host};
use hashpower_sandbox::{DEMO_WALLET, Options, Origin, Sandbox};
use serde_json::{Value, json};

const UPDATE: &str = "HASHPOWER_UPDATE=1 cargo test --test protocol catalog";

#[derive(Debug)]
struct Recorder {
    network: NativeHost,
    now_ms: u64,
    replies: Mutex<BTreeMap<String, Value>>,
}

impl Host for Recorder {
    fn fetch<'a>(&'a self, request: Fetch<'a>) -> BoxFuture<'a, Result<Fetched, FetchError>> {
        Box::pin(async move {
            let reply = self.network.fetch(Fetch { timeout_ms: 120_000, ..request }).await?;
            self.replies.lock().unwrap().insert(request_key(request), serde_json::from_slice(&reply.body).unwrap());
            Ok(reply)
        })
    }

    fn now_ms(&self) -> u64 {
        self.now_ms
    }

    fn sleep(&self, ms: u64) -> BoxFuture<'_, ()> {
        self.network.sleep(ms)
    }

    fn log(&self, _: &str) {}
}

/// Between them they run most of the server's code, and their replies are small: each adds to the bundle.
fn calls(sandbox: &Sandbox) -> Vec<(&'static str, Value)> {
    let wallet = DEMO_WALLET;
    let exchange = sandbox.exchange().unwrap();
    let front = exchange.expiries()[0];
    let sale =
        json!({ "wallet": wallet, "venue": "futures", "expirationAt": front, "quantity": "-2", "slippageBps": 500 });
    vec![
        ("get_market_snapshot", json!({ "maxLevels": 2, "trades": 1 })),
        ("get_orderbook", json!({ "venue": "perps", "maxLevels": 2 })),
        ("get_positions", json!({ "wallet": wallet })),
        ("get_margin_status", json!({ "wallet": wallet })),
        ("get_account", json!({ "wallet": wallet })),
        ("preview_order", sale),
        ("plan_hedge", json!({ "wallet": wallet, "hashrate": "1 PH/s", "days": 180 })),
        ("build_close_tx", json!({ "wallet": wallet })),
        ("get_statement", json!({ "wallet": wallet, "from": "2020-01-01" })),
    ]
}

/// A wallet's orders take code of their own to read.
fn rest_a_bid(sandbox: &Sandbox) {
    let bid = Intent {
        market: Market::Futures(sandbox.exchange().unwrap().expiries()[1]),
        price: Price::new(20_000_000),
        quantity: Quantity::new(1),
        time_in_force: TimeInForce::Gtc,
    };
    sandbox.act(DEMO_WALLET, &Action::Place(bid)).unwrap();
}

async fn record() -> String {
    let options = Options { origin: Origin::Thin { seed: 1 }, frozen: true, ..Options::default() };
    let sandbox = Sandbox::start(options).unwrap();
    rest_a_bid(&sandbox);
    let now_ms = sandbox.exchange().unwrap().now.get() * 1_000;
    let recorder = Arc::new(Recorder { network: NativeHost::default(), now_ms, replies: Mutex::default() });
    let config =
        Config::from_pairs(&[SETTINGS.as_slice(), &[("HASHPOWER_SANDBOX_URL", sandbox.url())]].concat()).unwrap();
    let server = Server::keyless(config.network);
    let app = App::new(config, recorder.clone());
    let mut made = Vec::new();
    for (name, arguments) in calls(&sandbox) {
        server.call(&Context::new(&app), name, arguments.clone()).await.unwrap();
        made.push(json!({ "name": name, "arguments": arguments }));
    }
    let replies = recorder.replies.lock().unwrap();
    format!("{}\n", json!({ "nowMs": now_ms, "calls": made, "replies": *replies }))
}

/// Whether every call succeeds with no part missing.
fn plays(recording: &str) -> bool {
    let is_whole = |response: &String| response.contains("structuredContent") && !response.contains("unavailable");
    rehearse(recording).is_some_and(|responses| !responses.is_empty() && responses.iter().all(is_whole))
}

/// The sandbox starts from today's date, so a recording is made anew only when the old one no longer plays.
#[tokio::test]
async fn the_recording_beside_the_catalog_answers_all_that_its_calls_ask() {
    if plays(RECORDING) {
        return;
    }
    assert!(std::env::var_os("HASHPOWER_UPDATE").is_some(), "The rehearsal is out of date. Run: {UPDATE}");
    let recording = &record().await;
    assert!(plays(recording), "{:#?}", rehearse(recording));
    std::fs::write("src/entry/rehearsal.json", recording).unwrap();
}
