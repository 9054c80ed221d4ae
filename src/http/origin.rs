//! Which web pages may call the server.

use std::net::IpAddr;

use http::uri::Authority;
use http::{Request, header};

use super::header_text;
use crate::config::{ReachedAt, SecretUrl};
use crate::{Config, ToolError, ToolResult};

/// Who can reach the server. A host puts this in each request's extensions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exposure {
    /// Only this machine, so a foreign `Host` means that a web page has rebound its name to loopback.
    #[default]
    Loopback,
    Public,
}

/// By default a deployed server takes any origin, and one on this machine takes only pages from this machine.
pub(super) fn check<B>(config: &Config, request: &Request<B>) -> ToolResult<()> {
    let listed = config.allowed_origins.as_deref();
    if listed.is_some_and(|origins| origins.iter().any(|origin| origin == "*")) {
        return Ok(());
    }
    let is_listed = |wanted: &dyn Fn(&str) -> bool| listed.into_iter().flatten().any(|origin| wanted(origin));
    let host = host(request);
    let is_host = |origin: &str| host.is_some_and(|host| authority(origin).eq_ignore_ascii_case(host));
    let on_loopback = request.extensions().get::<Exposure>().copied().unwrap_or_default() == Exposure::Loopback;
    if on_loopback && !host.is_none_or(is_local) && !is_listed(&is_host) {
        return Err(forbidden("This server answers only to localhost, and the Host header names something else."));
    }

    let Some(origin) = header_text(request, header::ORIGIN) else { return Ok(()) };
    let is_private = on_loopback || host.is_some_and(is_local);
    let by_default = if is_private { is_on_this_machine(origin) } else { listed.is_none() };
    if by_default || is_host(origin) || is_listed(&|listed| listed.eq_ignore_ascii_case(origin)) {
        return Ok(());
    }
    Err(forbidden("Pages from this origin may not call this server."))
}

/// Where the caller found this server. Wallets need HTTPS anywhere but on this machine, so a proxy is taken to add it.
pub(super) fn reached_at<B>(request: &Request<B>) -> Option<ReachedAt> {
    let host = host(request)?;
    let scheme = if is_local(host) { "http" } else { "https" };
    SecretUrl::parse(&format!("{scheme}://{host}")).map(|url| ReachedAt(url.origin().to_owned()))
}

fn host<B>(request: &Request<B>) -> Option<&str> {
    header_text(request, header::HOST).or(request.uri().authority().map(Authority::as_str))
}

pub(super) fn is_on_this_machine(origin: &str) -> bool {
    is_local(authority(origin))
}

fn forbidden(cause: &str) -> ToolError {
    ToolError::new("forbidden_origin", cause, "The operator can add the origin to HASHPOWER_ALLOWED_ORIGINS.")
}

fn authority(origin: &str) -> &str {
    origin.split_once("://").map_or("", |(_, authority)| authority)
}

fn is_local(authority: &str) -> bool {
    let Ok(authority) = authority.parse::<Authority>() else { return false };
    let host = authority.host().trim_matches(['[', ']']).to_ascii_lowercase();
    host == "localhost" || host.ends_with(".localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}
