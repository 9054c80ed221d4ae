//! GraphQL queries to the subgraphs.

use std::sync::{Arc, Mutex};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Accepted, Sharing, mentions, mentions_throttling, quote};
use crate::config::SecretUrl;
use crate::host::{FetchError, Fetched};
use crate::memory::lock;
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

/// The last reply of one type from one subgraph, and what it was parsed into.
struct Parsed<T> {
    text: String,
    value: Arc<T>,
}

/// Takes a reply's text, and says whether it held the data asked for.
type Accept<'a> = &'a (dyn Fn(&str) -> bool + Sync);

impl Context {
    /// The `data` of a query. Any entry in `errors` fails it, so that part of an answer is never taken for the whole.
    ///
    /// A query that does not fit this deployment's schema fails with [`UpstreamFailure::SchemaMismatch`], and the
    /// subgraph's words in its cause.
    pub async fn graphql<T: DeserializeOwned + Send>(
        &self,
        subgraph: Subgraph,
        query: &str,
        variables: impl Serialize,
        sharing: Sharing,
    ) -> ToolResult<T> {
        self.parse_answer(subgraph, &request(query, variables)?, sharing, data_of).await
    }

    /// As [`Self::graphql`], for a large reply that many calls share. An instance parses it once.
    pub(crate) async fn graphql_for_all<T: DeserializeOwned + Send + Sync + 'static>(
        &self,
        subgraph: Subgraph,
        query: &str,
        variables: impl Serialize,
        sharing: Sharing,
    ) -> ToolResult<Arc<T>> {
        let parse = |text: &str| match self.recall::<Parsed<T>>(subgraph) {
            Some(last) if last.text == text => Some(Arc::clone(&last.value)),
            _ => {
                let value = Arc::new(data_of(text)?);
                self.remember(subgraph, Parsed::<T> { text: text.to_owned(), value: Arc::clone(&value) });
                Some(value)
            }
        };
        self.parse_answer(subgraph, &request(query, variables)?, sharing, parse).await
    }

    async fn parse_answer<T: Send>(
        &self,
        subgraph: Subgraph,
        request: &str,
        sharing: Sharing,
        parse: impl Fn(&str) -> Option<T> + Sync,
    ) -> ToolResult<T> {
        let data = Mutex::new(None);
        let accept = |text: &str| parse(text).map(|value| *lock(&data) = Some(value)).is_some();
        self.ask_subgraph(subgraph, request, sharing, &accept).await?;
        lock(&data).take().ok_or_else(|| ToolError::internal("A subgraph's reply was accepted unread."))
    }

    /// It knows no type of reply, so that the Worker's bundle holds it once.
    async fn ask_subgraph(
        &self,
        subgraph: Subgraph,
        request: &str,
        sharing: Sharing,
        accept: Accept<'_>,
    ) -> ToolResult<()> {
        let source = Source { subgraph, url: self.config().subgraph_url(subgraph), accept };
        let fetch = self.send_with_retry(source.url, Some(request), |reply| source.read(reply));
        self.share(sharing, (subgraph.name(), request), Some(source.url), |body| source.decode(body), fetch).await
    }
}

fn request(query: &str, variables: impl Serialize) -> ToolResult<String> {
    serde_json::to_string(&Request { query, variables })
        .map_err(|error| ToolError::internal(format!("A subgraph query could not be written: {error}.")))
}

fn data_of<T: DeserializeOwned>(text: &str) -> Option<T> {
    let Reply { data, errors } = serde_json::from_str(text).ok()?;
    data.filter(|_| errors.as_ref().is_none_or(Vec::is_empty))
}

struct Source<'a> {
    subgraph: Subgraph,
    url: &'a SecretUrl,
    accept: Accept<'a>,
}

impl Source<'_> {
    fn read(&self, reply: Result<Fetched, FetchError>) -> ToolResult<Accepted<()>> {
        let Fetched { status, body, .. } = reply.map_err(|error| self.unavailable(&error.to_string()))?;
        match status {
            200..300 => self.decode(&body).map(|()| Accepted::undated((), body)),
            429 => Err(self.throttled()),
            _ => Err(self.complaint(&body).unwrap_or_else(|| self.unavailable(&format!("it answered HTTP {status}")))),
        }
    }

    fn decode(&self, body: &[u8]) -> ToolResult<()> {
        // Checking UTF-8 once is quicker than letting the parser check each string.
        if std::str::from_utf8(body).is_ok_and(self.accept) {
            return Ok(());
        }
        Err(self.complaint(body).unwrap_or_else(|| self.unavailable("its reply was not the data asked for")))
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
