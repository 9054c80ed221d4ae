//! A URL that may hold an API key.

use std::cmp::Reverse;
use std::fmt;
use std::net::Ipv6Addr;

use hashpower_core::compact::sort_by_key;
use http::Uri;
use percent_encoding::percent_decode_str;

/// An HTTP URL that formats as its origin only, because providers put keys in the path, query or user name.
#[derive(Clone, PartialEq, Eq)]
pub struct SecretUrl {
    full: String,
    origin: String,
}

impl SecretUrl {
    /// `None` unless `text` is an `http` or `https` URL.
    pub fn parse(text: &str) -> Option<Self> {
        let uri: Uri = text.parse().ok()?;
        let scheme = uri.scheme_str().filter(|scheme| matches!(*scheme, "http" | "https"))?;
        let host = uri.host().filter(|host| !host.is_empty())?;
        // `Uri` takes a port that is no number for none, and anything at all between brackets.
        let port = match uri.authority()?.as_str().rsplit('@').next()?.strip_prefix(host)? {
            "" | ":" => String::new(),
            rest => format!(":{}", rest.strip_prefix(':')?.parse::<u16>().ok()?),
        };
        if host.starts_with('[') {
            host.trim_matches(['[', ']']).parse::<Ipv6Addr>().ok()?;
        }
        Some(Self { full: text.to_owned(), origin: format!("{scheme}://{host}{port}") })
    }

    /// The whole URL, for sending a request and nothing else.
    pub fn expose(&self) -> &str {
        &self.full
    }

    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// Removes the private parts of this URL from text that its server wrote, which may quote them decoded or in any
    /// case.
    pub(crate) fn scrub(&self, text: &str) -> String {
        // Anything shorter is a word such as "v2" or "rpc", and too short to be a key.
        const SHORTEST_KEY: usize = 6;
        let parts = self.full.split(['/', '?', '&', '=', ':', '@', '#']);
        let mut parts: Vec<String> = parts
            .flat_map(|part| [part.to_owned(), percent_decode_str(part).decode_utf8_lossy().into_owned()])
            .collect();
        parts.retain(|part| part.len() >= SHORTEST_KEY && !self.origin.contains(part));
        // A short part may lie within a key, and taking it out first would leave the rest.
        sort_by_key(&mut parts, |part| Reverse(part.len()));
        parts.iter().fold(text.to_owned(), |text, part| without(&text, part))
    }
}

fn without(text: &str, secret: &str) -> String {
    let mut kept = String::new();
    let mut from = 0;
    for (start, _) in text.to_ascii_lowercase().match_indices(&secret.to_ascii_lowercase()) {
        kept.extend([text.get(from..start).unwrap_or_default(), "…"]);
        from = start + secret.len();
    }
    kept + text.get(from..).unwrap_or_default()
}

impl fmt::Display for SecretUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.origin)
    }
}

impl fmt::Debug for SecretUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
