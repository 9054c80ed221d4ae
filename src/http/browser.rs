//! The pages that run in a browser, and the policy that holds them in.

use http::{HeaderValue, Response, StatusCode, header};
use serde_json::json;

use super::{origin, reply, with_header};
use crate::views::Page;
use crate::{Config, Context, Network};

pub(super) fn page(cx: &Context, page: &Page) -> Response<String> {
    let config = cx.config();
    let nonce = format!("{:016x}{:016x}", cx.host().random(), cx.host().random());
    let sandbox = practice_origin(config);
    let settings = json!({
        "env": config.network.env(),
        "network": config.network.chain_name(),
        "chainId": config.network.chain_id(),
        "rpcUrl": config.public_rpc_url(),
        "explorer": config.network.explorer(),
    });
    let mut response =
        reply(StatusCode::OK, "text/html; charset=utf-8", page.html(&nonce, &settings, sandbox.is_some()));
    let policy = HeaderValue::try_from(policy(page, &nonce, sandbox));
    let policy = policy.unwrap_or(HeaderValue::from_static("default-src 'none'"));
    response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, policy);
    let fixed = [
        (header::X_FRAME_OPTIONS, "DENY"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    fixed.into_iter().fold(response, |response, (name, value)| with_header(response, name, value))
}

/// The practice wallet sends straight to a sandbox on this machine, so the server has no part in it.
fn practice_origin(config: &Config) -> Option<&str> {
    Some(config.public_rpc_url()).filter(|url| config.network == Network::Sandbox && origin::is_on_this_machine(url))
}

/// Only the page's own script runs, it talks only to its own origin, and no string can become markup.
fn policy(page: &Page, nonce: &str, sandbox: Option<&str>) -> String {
    let sandbox = sandbox.map(|origin| format!(" {origin}")).unwrap_or_default();
    let placed_marks = if page.has_charts { " style-src-attr 'unsafe-inline';" } else { "" };
    format!(
        "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}';{placed_marks} img-src data:; \
         connect-src 'self'{sandbox}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'; trusted-types 'none'"
    )
}
