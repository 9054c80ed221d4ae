//! `/metrics`, for Prometheus. Only native programs have it: a Worker's isolates come and go, each with its own counts.

use http::{Method, Request, Response, StatusCode, header};
use prometheus_client::encoding::prometheus_text::{CONTENT_TYPE, encode};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use super::{not_allowed, origin, refuse, reply, with_header};
use crate::{Config, ToolError, VERSION};

pub const PATH: &str = "/metrics";

/// A histogram of seconds, from an answer out of memory to a request's deadline.
pub fn durations() -> Histogram {
    Histogram::new([0.005, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0])
}

/// Answers with the metrics that `register` adds, under the prefix `hashpower_`. It is not called for a refusal.
pub fn respond<B>(config: &Config, request: &Request<B>, register: impl FnOnce(&mut Registry)) -> Response<String> {
    if let Err(error) = origin::check(config, request) {
        return refuse(PATH, StatusCode::FORBIDDEN, &error);
    }
    if request.uri().path() != PATH {
        let error = ToolError::new(ToolError::NOT_FOUND, "Only metrics are served here.", format!("Ask for {PATH}."));
        return refuse(PATH, StatusCode::NOT_FOUND, &error);
    }
    if ![Method::GET, Method::HEAD].contains(request.method()) {
        return not_allowed(PATH, "GET, HEAD");
    }

    let mut registry = Registry::with_prefix("hashpower");
    let build = Family::<_, Gauge>::default();
    build.get_or_create(&[("version", VERSION), ("network", config.network.env())]).set(1);
    registry.register("build_info", "This release and its network", build);
    register(&mut registry);

    let mut text = String::new();
    match encode(&mut text, &registry) {
        Ok(()) => with_header(reply(StatusCode::OK, CONTENT_TYPE, text), header::CACHE_CONTROL, "no-store"),
        Err(error) => refuse(PATH, StatusCode::INTERNAL_SERVER_ERROR, &ToolError::internal(error.to_string())),
    }
}
