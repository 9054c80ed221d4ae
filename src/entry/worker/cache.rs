//! The Cache API, through which the isolates of one data centre share subgraph replies and guesses.

use std::cell::RefCell;

use futures_util::future::{BoxFuture, LocalBoxFuture};
use http::Uri;
use wasm_bindgen::prelude::*;
use worker::js_sys::Promise;
use worker::js_sys::futures::future_to_promise;
use worker::send::SendFuture;
use worker::{Cache, Response};

use crate::host::{CacheEntry, SharedCache};

/// The cache's own clock counts whole seconds, so an entry's age comes from this header.
const STORED_AT: &str = "x-stored-at";
const CACHE_CONTROL: &str = "max-age=600";

#[wasm_bindgen(module = "cloudflare:workers")]
extern "C" {
    #[wasm_bindgen(js_name = waitUntil, catch)]
    fn wait_until(promise: &Promise) -> Result<(), JsValue>;
}

/// A cache that is missing or failing behaves as an empty one.
pub(super) struct CacheApi;

thread_local! {
    /// Cloudflare asks that keys name the Worker's own host, since another may cost a DNS lookup.
    static HOST: RefCell<String> = const { RefCell::new(String::new()) };
}

pub(super) fn name_host(request: &Uri) {
    HOST.set(request.host().unwrap_or_default().to_owned());
}

fn url(key: &str) -> String {
    HOST.with_borrow(|host| format!("https://{host}/shared-reads/{key}"))
}

impl SharedCache for CacheApi {
    fn get<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Option<CacheEntry>> {
        Box::pin(SendFuture::new(async move {
            let mut response = Cache::default().get(url(key), true).await.ok()??;
            let stored_at_ms = response.headers().get(STORED_AT).ok()??.parse().ok()?;
            Some(CacheEntry { stored_at_ms, body: response.bytes().await.ok()? })
        }))
    }

    fn put(&self, key: &str, stored_at_ms: u64, body: &[u8]) {
        let url = url(key);
        let body = body.to_vec();
        let store = async move {
            let response = Response::builder().with_header("cache-control", CACHE_CONTROL)?;
            Cache::default().put(url, response.with_header(STORED_AT, &stored_at_ms.to_string())?.fixed(body)).await
        };
        in_background(Box::pin(async move { drop(store.await) }));
    }
}

/// Keeps the request alive after its answer has gone, until `work` is done.
pub(super) fn in_background(work: LocalBoxFuture<'static, ()>) {
    let _ = wait_until(&future_to_promise(async move {
        work.await;
        Ok(JsValue::UNDEFINED)
    }));
}
