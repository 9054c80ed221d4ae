//! Figures in columns, for a terminal.

use hashpower_core::hedge::Ratio;
use hashpower_core::{Usdc, decimal};

/// A title, then rows with their first cell to the left and the others to the right.
pub(super) fn table(title: &str, rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let line = |row: &Vec<String>| {
        let padded = row.iter().enumerate().map(|(column, cell)| match (column, width(column).unwrap_or_default()) {
            (0, width) => format!("  {cell:<width$}"),
            (_, width) => format!("{cell:>width$}"),
        });
        padded.collect::<Vec<_>>().join("  ")
    };
    [title.to_owned()].into_iter().chain(rows.iter().map(line)).collect::<Vec<_>>().join("\n")
}

pub(super) fn row(label: impl ToString, cells: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    [label.to_string()].into_iter().chain(cells.into_iter().map(|cell| cell.to_string())).collect()
}

/// Millionths as a percentage to the nearest tenth, without its sign: `5.0`.
pub(super) fn tenths(millionths: i128) -> String {
    let tenths = rounded(millionths, 1_000);
    format!("{}{}.{}", if tenths < 0 { "-" } else { "" }, tenths.abs() / 10, tenths.abs() % 10)
}

pub(super) fn percent(millionths: i128) -> String {
    format!("{}%", tenths(millionths))
}

/// `part` of `whole` as a percentage.
pub(super) fn share(part: usize, whole: usize) -> String {
    percent(Ratio::WHOLE.get() * part as i128 / whole.max(1) as i128)
}

/// Base units as whole dollars.
pub(super) fn whole_dollars(amount: i128) -> String {
    let dollars = rounded(amount, 10_i128.pow(Usdc::DECIMALS.into()));
    format!("{}${}", if dollars < 0 { "-" } else { "" }, decimal::grouped(dollars.abs()))
}

fn rounded(value: i128, unit: i128) -> i128 {
    value.saturating_add(value.signum() * unit / 2) / unit
}
