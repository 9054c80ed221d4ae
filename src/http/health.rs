//! `/health`, for monitors.

use std::borrow::Cow;
use std::collections::BTreeMap;

use hashpower_core::compact::CollectTree;
use http::{Response, StatusCode, header};
use serde::Serialize;
use serde_json::Value;

use super::{JSON, reply, with_header};
use crate::config::ABI_PACKAGES;
use crate::mcp::{Counts, Probe, Server};
use crate::{Context, VERSION};

/// The public server's health object, and this instance's call counts.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Health<'a> {
    ok: bool,
    name: &'a str,
    package: &'static str,
    version: &'static str,
    env: &'static str,
    network: &'static str,
    abi: BTreeMap<&'static str, &'static str>,
    docs_url: &'a str,
    transport: &'static str,
    mcp: &'static str,
    tools: BTreeMap<&'static str, &'a Counts>,
    #[serde(flatten)]
    deep: Option<Deep>,
}

#[derive(Serialize)]
struct Deep {
    /// `ok`, `degraded` or `down`.
    status: &'static str,
    /// Why trading is down.
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<Cow<'static, str>>,
    #[serde(flatten)]
    findings: Value,
}

impl<'a> Health<'a> {
    fn of(server: &'a Server, cx: &'a Context) -> Self {
        let config = cx.config();
        Self {
            ok: true,
            name: server.name(),
            package: env!("CARGO_PKG_NAME"),
            version: VERSION,
            env: config.network.env(),
            network: config.network.chain_name(),
            abi: ABI_PACKAGES.into(),
            docs_url: &config.docs_url,
            transport: "http",
            mcp: "/mcp",
            tools: server.counts().collect_tree(),
            deep: None,
        }
    }

    fn into_response(self) -> Response<String> {
        let status = if self.ok { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
        let response = reply(status, JSON, serde_json::to_string(&self).unwrap_or_default());
        with_header(response, header::CACHE_CONTROL, "no-store")
    }
}

/// Says that the server runs, without asking any upstream.
pub(super) fn cheap(server: &Server, cx: &Context) -> Response<String> {
    Health::of(server, cx).into_response()
}

/// Reads the chain and the subgraphs, and answers 503 if trading is down.
pub(super) async fn deep(server: &Server, cx: &Context) -> Response<String> {
    let Probe { down: code, is_degraded, findings } = server.probe(cx).await;
    let status = match (&code, is_degraded) {
        (Some(_), _) => "down",
        (None, true) => "degraded",
        (None, false) => "ok",
    };
    Health { ok: code.is_none(), deep: Some(Deep { status, code, findings }), ..Health::of(server, cx) }.into_response()
}
