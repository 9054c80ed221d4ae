//! The platform's fetch, clock and console.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures_util::future::BoxFuture;
use wasm_bindgen::{JsCast, JsValue};
use worker::Delay;
use worker::js_sys::futures::JsFuture;
use worker::js_sys::{self, Reflect, Uint8Array};
use worker::send::SendFuture;
use worker::web_sys::{self, AbortSignal, Headers, WorkerGlobalScope};

use super::body;
use super::cache::{CacheApi, in_background};
use crate::host::{Fetch, FetchError, Fetched, Host, MAX_REPLY_BYTES, SharedCache, USER_AGENT};

#[derive(Debug)]
pub(super) struct WorkerHost;

impl Host for WorkerHost {
    fn fetch<'a>(&'a self, request: Fetch<'a>) -> BoxFuture<'a, Result<Fetched, FetchError>> {
        Box::pin(SendFuture::new(send(request)))
    }

    fn now_ms(&self) -> u64 {
        // Not through a `Date` object, whose first use loads the time zones.
        js_sys::Date::now() as u64
    }

    fn sleep(&self, ms: u64) -> BoxFuture<'_, ()> {
        Box::pin(SendFuture::new(Delay::from(Duration::from_millis(ms))))
    }

    fn log(&self, line: &str) {
        web_sys::console::log_1(&line.into());
    }

    fn spawn(&self, work: BoxFuture<'static, ()>) {
        in_background(work);
    }

    fn shared_cache(&self) -> Option<&dyn SharedCache> {
        Some(&CacheApi)
    }
}

impl From<JsValue> for FetchError {
    fn from(error: JsValue) -> Self {
        let name = Reflect::get(&error, &"name".into()).ok().and_then(|name| name.as_string());
        if matches!(name.as_deref(), Some("TimeoutError" | "AbortError")) { Self::Timeout } else { Self::Connection }
    }
}

async fn send(request: Fetch<'_>) -> Result<Fetched, FetchError> {
    let init = web_sys::RequestInit::new();
    let headers = Headers::new()?;
    headers.set("user-agent", USER_AGENT)?;
    if let Some(body) = request.body {
        headers.set("content-type", "application/json")?;
        init.set_method("POST");
        init.set_body(&Uint8Array::from(body.as_bytes()));
    }
    let url = without_credentials(request.url.expose(), &headers)?;
    init.set_headers(&headers);
    // The signal also ends a body that stalls.
    init.set_signal(Some(&AbortSignal::timeout_with_u32(request.timeout_ms.try_into().unwrap_or(u32::MAX))));
    let global: WorkerGlobalScope = js_sys::global().unchecked_into();
    let response: web_sys::Response =
        JsFuture::from(global.fetch_with_str_and_init(&url, &init)).await?.unchecked_into();
    let body = body::read(&response.headers(), || response.array_buffer(), || response.body(), MAX_REPLY_BYTES).await?;
    let retry_after_seconds = response.headers().get("retry-after")?.and_then(|value| value.parse().ok());
    Ok(Fetched { status: response.status(), retry_after_seconds, body })
}

/// Moves a URL's `user:password@` into a header, as native HTTP clients do and the platform's fetch does not.
fn without_credentials(url: &str, headers: &Headers) -> Result<String, JsValue> {
    let (scheme, rest) = url.split_once("://").unwrap_or_default();
    let Some((credentials, rest)) = rest.split_once('@').filter(|(before, _)| !before.contains(['/', '?', '#'])) else {
        return Ok(url.to_owned());
    };
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let decoded = String::from(js_sys::decode_uri_component(&format!("{user}:{password}"))?);
    headers.set("authorization", &format!("Basic {}", BASE64_STANDARD.encode(decoded)))?;
    Ok(format!("{scheme}://{rest}"))
}
