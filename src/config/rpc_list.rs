//! `HASHPOWER_RPC_URL`: the URLs to read from, and the sockets among them.

use std::net::IpAddr;

use http::Uri;

use super::SecretUrl;

/// The entries of the setting, each in its order of preference.
#[derive(Debug)]
pub(super) struct RpcList {
    pub http: Vec<SecretUrl>,
    /// As the HTTP URLs whose requests are upgraded.
    pub sockets: Vec<SecretUrl>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum BadEntry {
    #[error("must hold valid URLs that start with https://, http:// or wss://")]
    NotAUrl,
    #[error("may hold a ws:// URL only for this machine, since it is not encrypted. Use wss://")]
    Unencrypted,
    #[error("cannot hold a wss:// URL in the Worker, which keeps no socket open. Give the provider's https:// URL")]
    NoSockets,
}

impl RpcList {
    pub fn parse<'a>(entries: impl Iterator<Item = &'a str>, takes_sockets: bool) -> Result<Self, BadEntry> {
        let mut list = Self { http: Vec::new(), sockets: Vec::new() };
        for entry in entries {
            let (entries, text) = match entry.strip_prefix("ws") {
                Some(_) if !takes_sockets => return Err(BadEntry::NoSockets),
                Some(rest) => (&mut list.sockets, format!("http{rest}")),
                None => (&mut list.http, entry.to_owned()),
            };
            entries.push(SecretUrl::parse(&text).ok_or(BadEntry::NotAUrl)?);
        }
        if !list.sockets.iter().all(|url| url.origin().starts_with("https://") || is_loopback(url)) {
            return Err(BadEntry::Unencrypted);
        }
        if list.http.is_empty() {
            list.http = list.sockets.iter().map(http_beside).collect::<Option<_>>().ok_or(BadEntry::NotAUrl)?;
        }
        Ok(list)
    }
}

fn is_loopback(url: &SecretUrl) -> bool {
    let origin = url.origin().parse::<Uri>().unwrap_or_default();
    let host = origin.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// Providers serve HTTP at the socket's own URL, or as Infura does, at that URL without its `/ws`.
fn http_beside(socket: &SecretUrl) -> Option<SecretUrl> {
    let (scheme, rest) = socket.expose().split_once("://")?;
    SecretUrl::parse(&format!("{scheme}://{}", rest.replacen("/ws/", "/", 1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worker_refuses_a_socket_and_says_what_to_give() {
        let entries = || ["https://a.example", "wss://a.example/key"].into_iter();
        assert_eq!(RpcList::parse(entries(), false).err(), Some(BadEntry::NoSockets));
        assert!(RpcList::parse(entries().take(1), false).is_ok() && RpcList::parse(entries(), true).is_ok());
    }
}
