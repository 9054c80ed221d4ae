//! Putting several selections into one request, and paging through a list.

use std::fmt::{self, Write};
use std::str::FromStr;
use std::sync::Arc;

use hashpower_core::{Timestamp, Venue};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::upstream::Sharing;
use crate::{Context, Subgraph, ToolError, ToolResult};

/// The most rows that graph-node gives for one list.
pub(super) const MAX_ROWS: usize = 1_000;

/// A stalled query with its retry, and a round of chain reads after it.
const TIME_FOR_A_STALL_MS: u64 = 6_000;

/// The block that a subgraph had reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "Meta")]
pub struct Indexed {
    pub number: u64,
    /// graph-node gives none for a block that has left its cache.
    pub time: Option<Timestamp>,
    pub has_errors: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Meta {
    block: MetaBlock,
    has_indexing_errors: bool,
}

#[derive(Deserialize)]
struct MetaBlock {
    number: u64,
    timestamp: Option<u64>,
}

impl From<Meta> for Indexed {
    fn from(Meta { block, has_indexing_errors }: Meta) -> Self {
        Self { number: block.number, time: block.timestamp.map(Timestamp::new), has_errors: has_indexing_errors }
    }
}

/// A `BigInt` of any size, kept as the digits it came in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Integer(String);

impl TryFrom<String> for Integer {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let digits = text.strip_prefix('-').unwrap_or(&text);
        let is_integer = (1..=78).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit());
        if is_integer { Ok(Self(text)) } else { Err("not an integer") }
    }
}

impl Integer {
    pub fn of(value: impl fmt::Display) -> Self {
        Self(value.to_string())
    }

    pub fn parse<T: FromStr>(&self) -> Option<T> {
        self.0.parse().ok()
    }
}

impl fmt::Display for Integer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The last row of a page. Rows can share a timestamp, and graph-node then orders them by id in the same direction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cursor {
    /// In the entity's own unit.
    pub timestamp: u64,
    /// Hex for events, decimal for ticks, and empty for candles, which never share a timestamp.
    pub id: String,
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", self.timestamp, self.id)
    }
}

impl Cursor {
    /// Reads what `Display` wrote, if the id is of the kind that `is_id` accepts.
    pub(super) fn parse(text: &str, is_id: impl Fn(&str) -> bool) -> Option<Self> {
        let (timestamp, id) = text.trim().split_once('_')?;
        let timestamp = u64::try_from(timestamp.parse::<i64>().ok()?).ok()?;
        is_id(id).then(|| Self { timestamp, id: id.to_owned() })
    }
}

/// Which rows of a history to read, newest first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Window {
    pub first: usize,
    /// Inclusive.
    pub since: Option<Timestamp>,
    /// Inclusive.
    pub until: Option<Timestamp>,
    pub after: Option<Cursor>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Page<T> {
    pub rows: Vec<T>,
    /// Where the next page starts, if there is one.
    pub next: Option<Cursor>,
}

impl Window {
    pub fn newest(first: usize) -> Self {
        Self { first, ..Self::default() }
    }

    /// `filter`, narrowed to this window for an entity whose timestamps count `per_second`.
    pub(super) fn narrow(&self, mut filter: Filter, per_second: u64) -> Filter {
        let scaled = |seconds: u64| seconds.saturating_mul(per_second).to_string();
        filter = filter.maybe("timestamp_gte", self.since.map(|since| scaled(since.get())));
        filter = filter.maybe("timestamp_lte", self.until.map(|until| scaled(until.get())));
        let Some(Cursor { timestamp, id }) = &self.after else { return filter };
        let older = filter.clone().with("timestamp_lt", timestamp.to_string());
        if id.is_empty() {
            return older;
        }
        // The id stays a string: graph-node reads a variable's number beyond 32 bits as a float, and refuses it.
        // It allows no other condition beside `or`.
        Filter::default().with("or", [older, filter.with("timestamp", timestamp.to_string()).with("id_lt", id)])
    }

    /// Cuts `rows`, of which more than a page were asked for, to one page.
    pub(super) fn page<T>(&self, mut rows: Vec<T>, cursor: impl Fn(&T) -> Cursor) -> Page<T> {
        let has_more = rows.len() > self.first;
        rows.truncate(self.first);
        Page { next: rows.last().filter(|_| has_more).map(cursor), rows }
    }
}

/// A `where` argument.
#[derive(Clone, Debug, Default, Serialize)]
pub(super) struct Filter(Map<String, Value>);

impl Filter {
    pub(super) fn with(mut self, condition: &str, value: impl Serialize) -> Self {
        self.0.insert(condition.to_owned(), json!(value));
        self
    }

    pub(super) fn maybe(self, condition: &str, value: Option<impl Serialize>) -> Self {
        match value {
            Some(value) => self.with(condition, value),
            None => self,
        }
    }
}

/// One request. Whatever a caller supplies goes in a filter, and filters travel as variables, never in the text.
#[derive(Debug, Default)]
pub(super) struct Query {
    name: String,
    declarations: String,
    selections: String,
    variables: Map<String, Value>,
}

impl Query {
    /// A query whose reply is shared only among callers who have seen the same block, and so was asked for after it.
    pub(super) fn after(block: u64) -> Self {
        Self { name: format!(" after{block}"), ..Self::default() }
    }

    pub(super) fn select(&mut self, selection: fmt::Arguments<'_>) {
        // Writing to a string cannot fail.
        let _ = write!(self.selections, " {selection}");
    }

    /// Declares `$name` as a filter on `entity`.
    pub(super) fn filter(&mut self, name: &str, entity: &str, filter: Filter) {
        let separator = if self.declarations.is_empty() { "" } else { ", " };
        let _ = write!(self.declarations, "{separator}${name}: {entity}_filter");
        self.variables.insert(name.to_owned(), filter.0.into());
    }

    /// Selects the collection of `entity` under `alias`.
    pub(super) fn list(
        &mut self,
        alias: &str,
        entity: Entity,
        order: Sort,
        first: usize,
        filter: Filter,
        fields: &str,
    ) {
        let Entity(entity, collection) = entity;
        let first = first.min(MAX_ROWS);
        self.filter(alias, entity, filter);
        self.select(format_args!("{alias}: {collection}(first: {first}, {order}, where: ${alias}) {{ {fields} }}"));
    }

    /// Selects the first `pages` of the collection by id, under `alias`, `alias2` and so on.
    pub(super) fn pages(&mut self, alias: &str, entity: Entity, pages: usize, filter: Filter, fields: &str) {
        self.list(alias, entity, Sort::BY_ID, MAX_ROWS, filter, fields);
        for page in 1..pages {
            let (number, skip, collection, order) = (page + 1, page * MAX_ROWS, entity.1, Sort::BY_ID);
            self.select(format_args!(
                "{alias}{number}: {collection}(first: {MAX_ROWS}, skip: {skip}, {order}, where: ${alias}) {{ {fields} }}"
            ));
        }
    }

    pub(super) async fn send<T>(self, cx: &Context, to: Subgraph, sharing: Sharing) -> ToolResult<T>
    where
        T: DeserializeOwned + Send,
    {
        cx.graphql(to, &self.text(), &self.variables, sharing).await
    }

    /// For a large reply that many calls share.
    pub(super) async fn send_for_all<T>(self, cx: &Context, to: Subgraph, sharing: Sharing) -> ToolResult<Arc<T>>
    where
        T: DeserializeOwned + Send + Sync + 'static,
    {
        cx.graphql_for_all(to, &self.text(), &self.variables, sharing).await
    }

    fn text(&self) -> String {
        let Self { name, declarations, selections, .. } = self;
        let declarations = if declarations.is_empty() { String::new() } else { format!("({declarations})") };
        format!(
            "query{name}{declarations} {{ _meta {{ block {{ number timestamp }} hasIndexingErrors }}{selections} }}"
        )
    }
}

/// How to ask about one wallet's past.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Asking {
    Anew,
    /// Sharing the reply among the calls that last saw the wallet change at this block.
    After(u64, Sharing),
}

impl Asking {
    pub(super) fn query(self) -> (Query, Sharing) {
        match self {
            Self::Anew => (Query::default(), Sharing::Fresh),
            Self::After(block, sharing) => (Query::after(block), sharing),
        }
    }
}

/// An entity's type name and the query field that lists it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entity(pub &'static str, pub &'static str);

#[derive(Clone, Copy, Debug)]
pub(super) enum Sort {
    Ascending(&'static str),
    Descending(&'static str),
}

impl Sort {
    pub(super) const BY_ID: Self = Self::Ascending("id");
    pub(super) const NEWEST: Self = Self::Descending("timestamp");
}

impl fmt::Display for Sort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ascending(field) => write!(f, "orderBy: {field}, orderDirection: asc"),
            Self::Descending(field) => write!(f, "orderBy: {field}, orderDirection: desc"),
        }
    }
}

impl From<Venue> for Subgraph {
    fn from(venue: Venue) -> Self {
        match venue {
            Venue::Futures => Self::Futures,
            Venue::Perps => Self::Perps,
        }
    }
}

/// A list that the query selected, which is empty if it was not. One that is selected and missing is no empty list.
pub(super) fn selected<T>(subgraph: Subgraph, was_selected: bool, rows: Option<Vec<T>>) -> ToolResult<Vec<T>> {
    match rows {
        None if was_selected => Err(unreadable(subgraph)),
        rows => Ok(rows.unwrap_or_default()),
    }
}

pub(super) fn unreadable(subgraph: Subgraph) -> ToolError {
    let cause = format!("The {} subgraph is unavailable: its reply lacks data that was asked for.", subgraph.name());
    ToolError::new(ToolError::SUBGRAPH_UNAVAILABLE, cause, "Retry shortly.").retryable()
}

/// Runs a query that a call can do without, unless a stall would leave no time to read the chain afterwards.
pub(crate) async fn if_time_allows<T>(cx: &Context, query: impl Future<Output = ToolResult<T>>) -> ToolResult<T> {
    if cx.remaining_ms() >= TIME_FOR_A_STALL_MS {
        return query.await;
    }
    let cause = "The subgraph was not asked, since too little of the call's time was left.";
    Err(ToolError::new(ToolError::SUBGRAPH_UNAVAILABLE, cause, "Retry shortly.").retryable())
}
