//! GraphQL queries to the subgraphs.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Accepted, Sharing, mentions, mentions_throttling, quote};
use crate::config::SecretUrl;
use crate::host::{FetchError, Fetched};
use crate::{Context, Subgraph, ToolError, ToolResult, UpstreamFailure};

/// How graph-node and other GraphQL servers say that a query does not fit their schema.
const SCHEMA_MISMATCH: &[&str] = &[
    "has no field",
    "unknown field",
    "cannot query field",
    "unknown argument",
    "unknown type",
    "must have an input type",
    "invalid value",
    "is not defined",
    "null value resolved",
    "non-null",
];

#[derive(Serialize)]
struct Request<'a, V> {
    query: &'a str,
    variables: V,
}

#[derive(Deserialize)]
struct Reply<T> {
    data: Option<T>,
    errors: Option<Vec<Problem>>,
}

#[derive(Deserialize)]
struct Problem {
    message: String,
}

impl Context {
    /// The `data` of a query. Any entry in `errors` fails it, so that part of an answer is never taken for the whole.
    ///
    /// A query that does not fit this deployment's schema fails with [`UpstreamFailure::SchemaMismatch`], and the
    /// subgraph's words in its cause.
    pub async fn graphql<T: DeserializeOwned>(
        &self,
        subgraph: Subgraph,
        query: &str,
        variables: impl Serialize,
        sharing: Sharing,
    ) -> ToolResult<T> {
        let request = serde_json::to_string(&Request { query, variables })
            .map_err(|error| ToolError::internal(format!("A subgraph query could not be written: {error}.")))?;
        let source = Source { subgraph, url: self.config().subgraph_url(subgraph) };
        let fetch = self.send_with_retry(source.url, Some(&request), |reply| source.read(reply));
        self.share(sharing, (subgraph.name(), &request), Some(source.url), |body| source.decode(body), fetch).await
    }
}

struct Source<'a> {
    subgraph: Subgraph,
    url: &'a SecretUrl,
}

impl Source<'_> {
    fn read<T: DeserializeOwned>(&self, reply: Result<Fetched, FetchError>) -> ToolResult<Accepted<T>> {
        let Fetched { status, body, .. } = reply.map_err(|error| self.unavailable(&error.to_string()))?;
        match status {
            200..300 => self.decode(&body).map(|value| Accepted::undated(value, body)),
            429 => Err(self.throttled()),
            _ => Err(self.complaint(&body).unwrap_or_else(|| self.unavailable(&format!("it answered HTTP {status}")))),
        }
    }

    fn decode<T: DeserializeOwned>(&self, body: &[u8]) -> ToolResult<T> {
        // Checking UTF-8 once is quicker than letting the parser check each string.
        match std::str::from_utf8(body).ok().and_then(|text| serde_json::from_str::<Reply<T>>(text).ok()) {
            Some(Reply { data: Some(data), errors }) if errors.as_ref().is_none_or(Vec::is_empty) => Ok(data),
            _ => Err(self.complaint(body).unwrap_or_else(|| self.unavailable("its reply was not the data asked for"))),
        }
    }

    /// What the reply's `errors` amount to, if it has any.
    fn complaint(&self, body: &[u8]) -> Option<ToolError> {
        let problems = serde_json::from_slice::<Reply<serde::de::IgnoredAny>>(body).ok()?.errors?;
        let mismatch = problems.iter().find(|problem| mentions(&problem.message, SCHEMA_MISMATCH));
        let message = quote(self.url, &mismatch.or(problems.first())?.message);
        Some(if mismatch.is_some() {
            ToolError::new(
                ToolError::SUBGRAPH_REJECTED,
                format!(
                    "The {} subgraph's data is unavailable: it rejected the query ({message}).",
                    self.subgraph.name()
                ),
                "Its schema differs from the one expected. Report this to the server's operator.",
            )
            .caused_by(UpstreamFailure::SchemaMismatch)
        } else if mentions_throttling(&message) || mentions(&message, &["is overloaded"]) {
            self.throttled()
        } else {
            self.unavailable(&format!("it reported an error ({message})"))
        })
    }

    fn unavailable(&self, reason: &str) -> ToolError {
        let cause = format!("The {} subgraph is unavailable: {reason}.", self.subgraph.name());
        ToolError::new(ToolError::SUBGRAPH_UNAVAILABLE, cause, "Retry shortly. Reads from the chain are not affected.")
            .retryable()
            .caused_by(UpstreamFailure::Unreachable)
    }

    fn throttled(&self) -> ToolError {
        let cause = format!("The {} subgraph is unavailable: it is rate limiting this server.", self.subgraph.name());
        ToolError::rate_limited(cause, ToolError::USUAL_RETRY_SECONDS)
            .caused_by(UpstreamFailure::Busy { retry_after_ms: None })
    }
}
