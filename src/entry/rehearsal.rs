//! A rehearsal for the Worker's start-up, with no network.
//!
//! V8 compiles each WebAssembly function at its first call. Left to the first request, that alone would pass the free
//! plan's 10 ms of CPU, whereas start-up has an allowance of its own. Start-up may not fetch, so the calls are answered
//! from a recording of the sandbox. It never reaches a real request.

use std::collections::HashMap;
use std::sync::Arc;

use alloy_primitives::{hex, keccak256};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::host::{Fetch, FetchError, Fetched, Host};
use crate::http::{self, Request};
use crate::mcp::Server;
use crate::{App, Config, Context};

/// A test holds it to what the tools ask, and says how to rewrite it.
pub const RECORDING: &str = include_str!("rehearsal.json");
/// With nothing shared, each call asks what a new isolate's first would.
pub const SETTINGS: [(&str, &str); 2] = [("HASHPOWER_ENV", "sandbox"), ("HASHPOWER_SHARE_MS", "0")];

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Recording {
    now_ms: u64,
    /// The `params` of each `tools/call`.
    calls: Vec<Value>,
    /// By [`request_key`].
    replies: HashMap<String, Box<RawValue>>,
}

/// A host that is never waited for: global scope allows no I/O, timers or randomness.
impl Host for Recording {
    fn fetch<'a>(&'a self, request: Fetch<'a>) -> BoxFuture<'a, Result<Fetched, FetchError>> {
        let reply = self.replies.get(&request_key(request)).ok_or(FetchError::Connection);
        Box::pin(async move { Ok(Fetched { status: 200, retry_after_seconds: None, body: reply?.get().into() }) })
    }

    fn now_ms(&self) -> u64 {
        self.now_ms
    }

    fn sleep(&self, _: u64) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }

    fn log(&self, _: &str) {}

    fn random(&self) -> u64 {
        0
    }
}

/// Names a request by its path and body, wherever the sandbox listened.
pub fn request_key(request: Fetch<'_>) -> String {
    let path = request.url.expose().trim_start_matches(request.url.origin());
    let hash = keccak256([path, request.body.unwrap_or_default()].concat());
    hex::encode(hash.split_at(4).0)
}

/// Makes the recorded calls on a throwaway server, and gives their responses.
pub fn rehearse(recording: &str) -> Option<Vec<String>> {
    let recording: Recording = serde_json::from_str(recording).ok()?;
    let calls = recording.calls.clone();
    let config = Config::from_pairs(&SETTINGS).ok()?;
    let server = Server::keyless(config.network);
    let app = App::new(config, Arc::new(recording));
    let send = |method: &str, params: Value| {
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string();
        let request = Request::post("https://localhost/mcp").body(body.into_bytes()).ok()?;
        Some(http::respond(&server, &Context::new(&app), request).now_or_never()?.into_body())
    };
    send("initialize", Value::Null)?;
    send("tools/list", Value::Null)?;
    calls.into_iter().map(|params| send("tools/call", params)).collect()
}
