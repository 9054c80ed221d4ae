//! The native HTTP server's metrics. Every label's value is one of this program's own words, so the series are few
//! and hold nothing that a caller or an upstream wrote.

use std::time::Duration;

use futures_util::future::BoxFuture;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use tokio::time::Instant;

use super::NativeHost;
use crate::host::{Fetch, FetchError, Fetched, Host};
use crate::http::{self, Request, Response, scrape};
use crate::mcp::Server;
use crate::{Config, Context, Subgraph};

type Labels<const N: usize> = [(&'static str, String); N];

/// A [`NativeHost`] that counts and times what passes through it, and serves that at `/metrics`.
#[derive(Debug)]
pub struct MeasuredHost {
    native: NativeHost,
    config: Config,
    calls: Family<Labels<2>, Counter>,
    call_seconds: Family<Labels<1>, Histogram>,
    fetches: Family<Labels<2>, Counter>,
    fetch_seconds: Family<Labels<1>, Histogram>,
    responses: Family<Labels<1>, Counter>,
}

impl MeasuredHost {
    pub fn new(config: &Config, server: &Server) -> Self {
        let host = Self {
            native: NativeHost::reading_ahead(),
            config: config.clone(),
            calls: Family::default(),
            call_seconds: Family::new_with_constructor(scrape::durations),
            fetches: Family::default(),
            fetch_seconds: Family::new_with_constructor(scrape::durations),
            responses: Family::default(),
        };
        // Prometheus sees no rise in a series that begins at 1.
        server.tools().for_each(|tool| drop(host.calls_of(tool.name, None)));
        host
    }

    /// As [`http::respond`], with `/metrics` as one more route.
    pub async fn respond(&self, server: &Server, cx: &Context, request: Request<Vec<u8>>) -> Response<String> {
        if request.uri().path() == scrape::PATH {
            return scrape::respond(&self.config, &request, |registry| self.register(registry));
        }
        let response = http::respond(server, cx, request).await;
        self.responses.get_or_create(&[("status", response.status().as_str().to_owned())]).inc();
        response
    }

    fn register(&self, registry: &mut Registry) {
        registry.register("tool_calls", "Tool calls, by outcome: ok or the error's code", self.calls.clone());
        registry.register("tool_call_duration_seconds", "How long tool calls took", self.call_seconds.clone());
        registry.register("upstream_requests", "Requests to upstreams, retries included", self.fetches.clone());
        registry.register("upstream_duration_seconds", "How long those requests took", self.fetch_seconds.clone());
        registry.register("http_responses", "Answers to whole requests, other than scrapes", self.responses.clone());
    }

    fn calls_of(&self, tool: &str, code: Option<&str>) -> Counter {
        self.calls.get_or_create_owned(&[("tool", tool.to_owned()), ("outcome", code.unwrap_or("ok").to_owned())])
    }

    /// Whom a request is for, in a word that gives nothing of the URL away.
    fn upstream(&self, request: Fetch<'_>) -> &'static str {
        let is_subgraph = |subgraph| self.config.subgraph_url(subgraph) == request.url;
        match self.config.rpc_urls.iter().position(|url| url == request.url) {
            _ if request.body.is_none() => "docs",
            Some(0) => "rpc",
            Some(_) => "fallback_rpc",
            None if Subgraph::ALL.into_iter().any(is_subgraph) => "subgraph",
            None => "hyperliquid",
        }
    }
}

fn outcome(result: &Result<Fetched, FetchError>) -> &'static str {
    match result {
        Ok(Fetched { status: 200..300, .. }) => "ok",
        Ok(Fetched { status: 429, .. }) => "rate_limited",
        Ok(_) => "http_error",
        Err(FetchError::Timeout) => "timeout",
        Err(FetchError::Connection) => "connection_failed",
        Err(FetchError::TooLarge) => "too_large",
    }
}

impl Host for MeasuredHost {
    fn fetch<'a>(&'a self, request: Fetch<'a>) -> BoxFuture<'a, Result<Fetched, FetchError>> {
        Box::pin(async move {
            let started = Instant::now();
            let result = self.native.fetch(request).await;
            let upstream = ("upstream", self.upstream(request).to_owned());
            self.fetches.get_or_create(&[upstream.clone(), ("outcome", outcome(&result).to_owned())]).inc();
            self.fetch_seconds.get_or_create(&[upstream]).observe(started.elapsed().as_secs_f64());
            result
        })
    }

    fn now_ms(&self) -> u64 {
        self.native.now_ms()
    }

    fn sleep(&self, ms: u64) -> BoxFuture<'_, ()> {
        self.native.sleep(ms)
    }

    fn log(&self, line: &str) {
        self.native.log(line);
    }

    fn spawn(&self, work: BoxFuture<'static, ()>) {
        self.native.spawn(work);
    }

    fn count_call(&self, tool: &'static str, code: Option<&str>, ms: u64) {
        self.calls_of(tool, code).inc();
        self.call_seconds.get_or_create(&[("tool", tool.to_owned())]).observe(Duration::from_millis(ms).as_secs_f64());
    }
}
