//! A rehearsal at start-up, with no network.
//!
//! V8 compiles each WebAssembly function at its first call. Left to the first request, that alone would use most of
//! the free plan's 10 ms of CPU, whereas start-up has an allowance of its own.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::host::{Fetch, FetchError, Fetched, Host};
use crate::http::{self, Request};
use crate::mcp::Server;
use crate::{App, Config, Context};

/// A host that is never waited for: global scope allows no I/O, timers or randomness.
#[derive(Debug)]
struct Offline;

impl Host for Offline {
    fn fetch<'a>(&'a self, _: Fetch<'a>) -> BoxFuture<'a, Result<Fetched, FetchError>> {
        Box::pin(async {
            Ok(Fetched {
                status: 200,
                retry_after_seconds: None,
                body: br#"{"id":1,"result":"0x","data":{}}"#.to_vec(),
            })
        })
    }

    fn now_ms(&self) -> u64 {
        0
    }

    fn sleep(&self, _: u64) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }

    fn log(&self, _: &str) {}

    fn random(&self) -> u64 {
        0
    }
}

/// Sends each tool a call on a throwaway server. Nothing that real requests use is touched.
#[wasm_bindgen(js_name = warmUp)]
pub fn warm_up() {
    let Ok(config) = Config::from_pairs(&[]) else { return };
    let server = Server::keyless(config.network);
    let app = App::new(config, Arc::new(Offline));
    let send = |method: &str, params: Value| {
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string();
        let Ok(request) = Request::post("https://localhost/mcp").body(body.into_bytes()) else { return };
        drop(http::respond(&server, &Context::new(&app), request).now_or_never());
    };
    send("initialize", Value::Null);
    send("tools/list", Value::Null);
    let wallet = hashpower_core::BACKSTOP;
    // Each tool takes one of these, and refuses the others at once.
    let argument_sets = [
        json!({}),
        json!({ "wallet": wallet }),
        json!({ "venue": "perps" }),
        json!({ "venue": "perps", "price": "10000", "quantity": "1000000" }),
        json!({ "wallet": wallet, "additionalIm": "1" }),
        json!({ "amount": "1" }),
        json!({ "hashrate": "1 PH/s", "days": 30 }),
    ];
    for tool in server.tools() {
        for arguments in &argument_sets {
            send("tools/call", json!({ "name": tool.name, "arguments": arguments }));
        }
    }
}
