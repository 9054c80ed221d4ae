//! The Cloudflare Worker. `entry.js` loads the module and exports this `fetch`.

mod body;
mod cache;
mod host;
mod instance;

use std::net::{IpAddr, Ipv6Addr};
use std::pin::pin;

use futures_util::future::select;
use http::StatusCode;
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};
use worker::js_sys::{Array, Uint8Array};
use worker::{Env, event, web_sys};

use self::host::WorkerHost;
use self::instance::Instance;
use super::rehearsal;
use crate::host::{FetchError, Host};
use crate::http::{self as routes, Exposure, Request, Response};
use crate::mcp::MAX_MESSAGE_BYTES;
use crate::{Context, ToolError};

/// The name of the rate-limit binding in wrangler.toml.
const RATE_LIMITER: &str = "RATE_LIMITER";
const DRAIN_MS: u64 = 1_000;

#[event(fetch)]
async fn fetch(request: web_sys::Request, env: Env, _: worker::Context) -> worker::Result<web_sys::Response> {
    Ok(into_platform(respond(&request, &env).await)?)
}

#[wasm_bindgen(js_name = warmUp)]
pub fn warm_up() {
    // An isolate's first line makes the platform load its formatter, which would cost the first request 3 ms.
    WorkerHost.log(concat!(r#"{"event":"start","version":""#, env!("CARGO_PKG_VERSION"), r#""}"#));
    rehearsal::rehearse(rehearsal::RECORDING);
}

async fn respond(incoming: &web_sys::Request, env: &Env) -> Response<String> {
    let headers = incoming.headers();
    let header = |name: &str| headers.get(name).ok().flatten();
    let builder = Request::builder().method(incoming.method().as_str()).uri(incoming.url());
    let builder = routes::READ_HEADERS.into_iter().fold(builder, |builder, name| match header(name.as_str()) {
        Some(value) => builder.header(name, value),
        None => builder,
    });
    let Ok(mut request) = builder.body(Vec::new()) else {
        let error = ToolError::new("bad_request", "The request's URL or headers are malformed.", "Correct them.");
        return routes::refuse("/", StatusCode::BAD_REQUEST, &error);
    };
    let path = request.uri().path().to_owned();
    let instance = match Instance::configured_by(env) {
        Ok(instance) => instance,
        Err(error) => {
            let error = ToolError::new("misconfigured", format!("{error}."), "The operator must correct it.");
            return routes::refuse(&path, StatusCode::INTERNAL_SERVER_ERROR, &error);
        }
    };

    // Cloudflare sets this header. Under `wrangler dev` it is loopback, and the only client is the machine's owner.
    let client = header("cf-connecting-ip").and_then(|ip| ip.parse().ok()).filter(|ip: &IpAddr| !ip.is_loopback());
    if let Some(client) = client.filter(|_| !routes::is_free(&request))
        && is_over_limit(env, client).await
    {
        let error = ToolError::rate_limited("This address is over the rate limit.", ToolError::USUAL_RETRY_SECONDS);
        return routes::refuse(&path, StatusCode::TOO_MANY_REQUESTS, &error);
    }
    // A page that has rebound its name to loopback can forge that header, but not HTTPS or the default port.
    let is_deployed =
        request.uri().scheme_str() == Some("https") || (client.is_some() && request.uri().port().is_none());
    request.extensions_mut().insert(if is_deployed { Exposure::Public } else { Exposure::Loopback });

    cache::name_host(request.uri());

    if request.method() == http::Method::POST {
        match body::read(&headers, || incoming.array_buffer(), || incoming.body(), MAX_MESSAGE_BYTES).await {
            Ok(body) => *request.body_mut() = body,
            Err(FetchError::TooLarge) => {
                if !is_deployed {
                    drain(incoming).await;
                }
                return routes::too_large(&path);
            }
            Err(_) => return routes::incomplete(&path),
        }
    }
    routes::respond(&instance.server, &Context::new(&instance.app), request).await
}

/// With no edge in front, workerd drops a connection whose request is unread, and the client never sees the refusal.
async fn drain(request: &web_sys::Request) {
    if let Some(unread) = request.body() {
        select(pin!(body::discard(&unread)), WorkerHost.sleep(DRAIN_MS)).await;
    }
}

/// Without the binding, or when it fails, requests pass.
async fn is_over_limit(env: &Env, client: IpAddr) -> bool {
    let key = match client.to_canonical() {
        IpAddr::V4(ip) => ip.to_string(),
        // One subscriber holds a whole /64.
        IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).to_string(),
    };
    let Ok(limiter) = env.rate_limiter(RATE_LIMITER) else { return false };
    limiter.limit(key).await.is_ok_and(|outcome| !outcome.success)
}

fn into_platform(response: Response<String>) -> Result<web_sys::Response, JsValue> {
    let (parts, body) = response.into_parts();
    let pair = |(name, value): (&http::HeaderName, &http::HeaderValue)| {
        Array::of2(&name.as_str().into(), &value.to_str().unwrap_or_default().into())
    };
    let init = web_sys::ResponseInit::new();
    init.set_status(parts.status.as_u16());
    init.set_headers(&parts.headers.iter().map(pair).collect::<Array>());
    // Bytes, since a string would be decoded to UTF-16 only to be encoded again.
    let body = (!body.is_empty()).then(|| Uint8Array::from(body.as_bytes()));
    web_sys::Response::new_with_opt_js_u8_array_and_init(body.as_ref(), &init)
}
