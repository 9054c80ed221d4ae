//! Printing and asking.

use std::fmt::Display;
use std::io::Write;

/// Prints a line. A reader that has gone, such as `head`, is no error.
pub fn say(line: impl Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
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
    let mut columns = tabwriter::TabWriter::new(std::io::stdout());
    let mut lines = std::iter::once(header.join("\t")).chain(rows.into_iter().map(|row| row.join("\t")));
    let _ = lines.try_for_each(|line| writeln!(columns, "{line}")).and_then(|()| columns.flush());
}
