//! Calls a running sandbox.

use std::error::Error;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub(super) const DEFAULT_PORT: u16 = 8545;
/// Long enough for a slow machine to play two years of a thin market.
const TIMEOUT: Duration = Duration::from_secs(600);

pub(super) struct Client {
    pub url: String,
    http: reqwest::Client,
    runtime: tokio::runtime::Runtime,
}

impl Client {
    /// For the sandbox at `port`, or else at `HASHPOWER_SANDBOX_URL`.
    pub(super) fn new(port: Option<u16>) -> Result<Self, Box<dyn Error>> {
        let configured = std::env::var("HASHPOWER_SANDBOX_URL").unwrap_or_default();
        let url = match (port, configured.trim().trim_end_matches('/')) {
            (Some(_), _) | (None, "") => format!("http://127.0.0.1:{}", port.unwrap_or(DEFAULT_PORT)),
            (None, url) => url.to_owned(),
        };
        let http = reqwest::Client::builder().no_proxy().timeout(TIMEOUT).build()?;
        Ok(Self { url, http, runtime: tokio::runtime::Builder::new_current_thread().enable_all().build()? })
    }

    pub(super) fn ask<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T, Box<dyn Error>> {
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let reply = self.runtime.block_on(async { self.http.post(&self.url).json(&body).send().await?.json().await });
        let reply: Value =
            reply.map_err(|_| format!("no sandbox answers at {}. Start one, or give its --port", self.url))?;
        if let Some(message) = reply.pointer("/error/message").and_then(Value::as_str) {
            return Err(message.into());
        }
        Ok(T::deserialize(reply.get("result").unwrap_or(&Value::Null))?)
    }
}
