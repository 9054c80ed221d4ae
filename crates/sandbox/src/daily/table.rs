//! Finding the header and the rows of data among a file's titles and notes.

use csv::{ReaderBuilder, StringRecord, Trim};

use super::Problem;

/// What spreadsheets put between cells, depending on their language.
const DELIMITERS: [u8; 4] = *b",;\t|";
/// How many lines of titles and notes may stand above the header.
const MOST_TITLE_ROWS: usize = 50;
const DATE_WORDS: [&str; 7] = ["date", "timestamp", "datetime", "time", "day", "datum", "fecha"];

#[derive(Debug)]
pub(super) struct Table {
    pub names: Vec<Name>,
    pub date_column: usize,
    /// Those below the header that hold anything.
    pub rows: Vec<Row>,
    /// Whether a comma between cells rules out a bare comma in a number.
    pub is_comma_separated: bool,
}

/// A column's heading.
#[derive(Debug)]
pub(super) struct Name {
    pub written: String,
    /// In lower case, split at anything but letters and digits. `$` is the word `usd`.
    words: Vec<String>,
}

#[derive(Debug)]
pub(super) struct Row {
    pub line: u64,
    cells: StringRecord,
}

impl Table {
    /// The header is the first row that names a date and something beside it.
    pub(super) fn find(text: &str) -> Result<Self, Problem> {
        let tables = DELIMITERS.into_iter().rev().filter_map(|delimiter| Self::split(text, delimiter));
        tables.max_by_key(|table| table.names.len()).ok_or_else(|| {
            Problem("it has no header that names a date column. Begin a CSV file with `date,hashprice`".to_owned())
        })
    }

    fn split(text: &str, delimiter: u8) -> Option<Self> {
        let mut builder = ReaderBuilder::new();
        let reader = builder.has_headers(false).flexible(true).trim(Trim::All).delimiter(delimiter);
        let mut records = reader.from_reader(text.as_bytes()).into_records().map_while(Result::ok);
        let (names, date_column) = records.by_ref().take(MOST_TITLE_ROWS).find_map(|record| {
            let names: Vec<Name> = record.iter().map(Name::new).collect();
            let date_column =
                date_column(&names).filter(|_| names.iter().filter(|name| name.is_heading()).count() > 1)?;
            Some((names, date_column))
        })?;
        let filled = records.filter(|cells| cells.iter().any(|cell| !cell.is_empty()));
        let rows =
            filled.map(|cells| Row { line: cells.position().map_or(0, |start| line_of(text, start)), cells }).collect();
        Some(Self { names, date_column, rows, is_comma_separated: delimiter == b',' })
    }
}

/// The reader starts a record where the last one ended, which is before any blank lines and the LF of a CRLF.
fn line_of(text: &str, start: &csv::Position) -> u64 {
    let skipped = text.as_bytes().get(start.byte() as usize..).unwrap_or_default();
    let line_ends = skipped.iter().take_while(|byte| b"\r\n".contains(byte));
    start.line() + line_ends.filter(|byte| **byte == b'\n').count() as u64
}

/// A file with both a date and a time of day is dated by the first.
fn date_column(names: &[Name]) -> Option<usize> {
    let starts_with = |name: &Name, word: &str| name.words.first().is_some_and(|first| first == word);
    DATE_WORDS.iter().find_map(|word| names.iter().position(|name| starts_with(name, word) && name.is_heading()))
}

impl Name {
    pub(super) fn new(written: &str) -> Self {
        let lower = written.to_lowercase().replace('$', " usd ");
        let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(String::from);
        Self { written: written.to_owned(), words: words.collect() }
    }

    /// The words run together, so that `Hash Price` and `hash_price` are one name.
    pub(super) fn joined(&self) -> String {
        self.words.concat()
    }

    pub(super) fn has_any(&self, words: &[&str]) -> bool {
        self.words.iter().any(|word| words.contains(&word.as_str()))
    }

    /// Tells `Date` from the title `Date: 2024-01-01`, and from the value beside one.
    fn is_heading(&self) -> bool {
        !self.words.is_empty() && !self.words.iter().any(|word| word.len() == 4 && word.parse::<u16>().is_ok())
    }
}

impl Row {
    /// Empty if the row is too short to have it.
    pub(super) fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default()
    }

    /// Whether it holds anything from `column` on.
    pub(super) fn reaches(&self, column: usize) -> bool {
        self.cells.iter().skip(column).any(|cell| !cell.is_empty())
    }
}
