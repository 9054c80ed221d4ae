//! Pages of the exchange's docs site.

use super::{Accepted, Sharing};
use crate::config::SecretUrl;
use crate::{Context, ToolError, ToolResult, UpstreamFailure};

impl Context {
    /// The page at `path`, which starts with a slash, or `None` if the site has no such page.
    pub async fn fetch_doc(&self, path: &str, sharing: Sharing) -> ToolResult<Option<String>> {
        let Some(url) = SecretUrl::parse(&format!("{}{path}", self.config().docs_url)) else { return Ok(None) };
        let unavailable = |reason: &str| {
            let cause = format!("The docs site at {url} is unavailable: {reason}.");
            ToolError::new(ToolError::DOCS_UNAVAILABLE, cause, "Retry shortly, or read one of the built-in documents.")
                .retryable()
                .caused_by(UpstreamFailure::Unreachable)
        };
        let decode = |body: &[u8]| Ok(Some(String::from_utf8_lossy(body).into_owned()).filter(|page| !page.is_empty()));
        let fetch = self.send_with_retry(&url, None, |reply| match reply {
            Ok(reply) if reply.status == 200 => decode(&reply.body).map(|value| Accepted::undated(value, reply.body)),
            Ok(reply) if matches!(reply.status, 404 | 410) => Ok(Accepted::undated(None, Vec::new())),
            Ok(reply) => Err(unavailable(&format!("it answered HTTP {}", reply.status))),
            Err(error) => Err(unavailable(&error.to_string())),
        });
        self.share(sharing, ("docs", path), None, decode, fetch).await
    }
}
