//! `get_events`.

use std::time::Duration;

use hashpower_core::preview::MarketName;
use hashpower_mcp::args::{self, Count};
use hashpower_mcp::tools::Report;
use hashpower_mcp::{Context, ToolError, ToolResult, wording};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::session::Session;
use super::write::RequestId;
use crate::engine::{EventPage, EventQuery};
use crate::model::RecordedNotice;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EventArgs {
    /// More: The last `nextCursor`, or 0 for all. Default: the newest, or with `waitSeconds` the next.
    cursor: Option<RequestId>,
    #[serde(default, deserialize_with = "args::zero_as_absent")]
    limit: Count<1, 100, 20>,
    /// More: How long to wait if there is none yet. Many clients give up at 60.
    #[serde(default)]
    wait_seconds: Count<0, 300>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Events {
    /// Oldest first.
    events: Vec<Event>,
    next_cursor: String,
    has_more: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Event {
    id: Option<i64>,
    time: String,
    kind: String,
    message: String,
    #[serde(flatten)]
    market: Option<MarketName>,
}

pub async fn get_events(cx: &Context, args: EventArgs) -> ToolResult<Events> {
    let Session { executor, caller } = Session::of(cx)?;
    let after = args.cursor.map(|cursor| cursor.0.trim().parse()).transpose();
    let after =
        after.map_err(|_| ToolError::argument("cursor", "is not one that this tool gave.", "Pass nextCursor."))?;
    let query = EventQuery { after, limit: args.limit.0, wait: Duration::from_secs(args.wait_seconds.0.into()) };
    Ok(executor.events(cx, caller, query).await?.into())
}

impl From<EventPage> for Events {
    fn from(EventPage { events, cursor, has_more }: EventPage) -> Self {
        Self { events: events.into_iter().map(Event::from).collect(), next_cursor: cursor.to_string(), has_more }
    }
}

impl From<RecordedNotice> for Event {
    fn from(RecordedNotice { id, time, kind, message, market }: RecordedNotice) -> Self {
        Self { id, time: time.to_string(), kind, message, market: market.map(Into::into) }
    }
}

impl Report for Events {
    fn summary(&self) -> String {
        let Some(last) = self.events.last() else { return "No new event.".to_owned() };
        let more = if self.has_more { "; more follow" } else { "" };
        format!("{}, the last of them {}{more}.", wording::counted(self.events.len(), "event"), last.kind)
    }
}
