//! Printing and asking.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use hashpower_mcp::tools::Report;
use hashpower_mcp::{ToolError, ToolResult};
use serde::Serialize;
use serde_json::json;

use crate::home::FileError;

static WANTS_JSON: AtomicBool = AtomicBool::new(false);

/// With `--json`, standard output carries only JSON, and words go to standard error.
pub fn set_json(is_wanted: bool) {
    WANTS_JSON.store(is_wanted, Ordering::Relaxed);
}

pub fn wants_json() -> bool {
    WANTS_JSON.load(Ordering::Relaxed)
}

pub fn refuse_json_with(csv: bool) -> ToolResult<()> {
    if csv && wants_json() {
        Err(ToolError::argument("--csv", "cannot go with --json.", "Choose one."))
    } else {
        Ok(())
    }
}

fn words() -> Box<dyn Write> {
    if wants_json() { Box::new(std::io::stderr()) } else { Box::new(std::io::stdout()) }
}

/// Prints a line. A reader that has gone, such as `head`, is no error.
pub fn say(line: impl Display) {
    let _ = writeln!(words(), "{line}");
}

/// Prints data, which must not be cut short unnoticed, as on a full disk.
pub fn write(data: &str) -> ToolResult<()> {
    let mut output = std::io::stdout();
    match output.write_all(data.as_bytes()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(FileError::at("standard output")(error).into()),
        _ => Ok(()),
    }
}

/// Prints an outcome as a line of JSON if that is wanted, and otherwise calls `in_words`.
pub fn answer<T: Serialize>(outcome: T, in_words: impl FnOnce(T)) -> ToolResult<()> {
    if wants_json() {
        return write(&format!("{}\n", json!(outcome)));
    }
    in_words(outcome);
    Ok(())
}

/// Prints a tool's result: its summary, or as JSON all of it.
pub fn report(result: &impl Report) -> ToolResult<()> {
    #[derive(Serialize)]
    struct Summarised<'a, T> {
        summary: String,
        #[serde(flatten)]
        result: &'a T,
    }
    answer(Summarised { summary: result.summary(), result }, |it| say(it.summary))
}

pub fn note(line: impl Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// Asks on the terminal. `None` if there is no clear answer, as when input has ended.
pub fn ask(question: impl Display) -> Option<bool> {
    let _ = write!(std::io::stderr(), "{question} [y/n] ");
    match std::io::stdin().lines().next()?.ok()?.trim().to_lowercase().as_str() {
        "y" | "yes" => Some(true),
        "n" | "no" => Some(false),
        _ => None,
    }
}

/// Prints rows under a header, in aligned columns.
pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    let mut columns = tabwriter::TabWriter::new(words());
    let mut lines = std::iter::once(header.join("\t")).chain(rows.into_iter().map(|row| row.join("\t")));
    let _ = lines.try_for_each(|line| writeln!(columns, "{line}")).and_then(|()| columns.flush());
}
