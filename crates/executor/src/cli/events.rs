//! `events`.

use std::io::Write;
use std::time::Duration;

use hashpower_mcp::ToolResult;

use super::terminal::{note, wants_json};
use crate::engine::{EventQuery, Executor};
use crate::model::{Caller, RecordedNotice};
use crate::tools::Event;

/// How long one round of `--follow` waits, and so how soon it repeats a new warning.
const FOLLOW_WAIT: Duration = Duration::from_secs(30);

#[derive(Debug, clap::Args)]
pub struct Options {
    /// List those after the event with this number; 0 is all [default: the newest]
    #[arg(long)]
    cursor: Option<i64>,
    /// How many to list
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    limit: u32,
    /// If there is none, wait this long for the next
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u64).range(..=86_400))]
    wait_seconds: u64,
    /// Go on printing events as they come
    #[arg(long)]
    follow: bool,
}

pub async fn show(executor: &Executor, options: &Options) -> ToolResult<()> {
    let wait = Duration::from_secs(options.wait_seconds);
    let mut query = EventQuery { after: options.cursor, limit: options.limit, wait };
    let mut warned = Vec::new();
    loop {
        let cx = executor.node.context();
        let page = executor.events(&cx, &Caller::Terminal, query).await?;
        let warnings = cx.take_warnings();
        warnings.iter().filter(|warning| !warned.contains(*warning)).for_each(note);
        warned = warnings;
        // A reader that has gone, such as `head`, is no error, but is the end of following.
        if page.events.into_iter().try_for_each(|event| print(event, wants_json())).is_err() {
            return Ok(());
        }
        if !options.follow {
            if page.has_more {
                note(format_args!("More follow: add --cursor {}.", page.cursor));
            }
            return Ok(());
        }
        query = EventQuery { after: Some(page.cursor), wait: FOLLOW_WAIT, ..query };
    }
}

fn print(event: RecordedNotice, as_json: bool) -> std::io::Result<()> {
    let line = match as_json {
        true => serde_json::to_string(&Event::from(event))?,
        false => format!("#{} {event}", event.id.unwrap_or_default()),
    };
    writeln!(std::io::stdout(), "{line}")
}
