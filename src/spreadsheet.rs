//! CSV that is safe to open in a spreadsheet.

use hashpower_core::{Usdc, decimal};

/// Lines of CSV, in which text stays text and numbers stay numbers.
pub fn lines<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    // Rows of one length, written to memory, cannot fail.
    rows.into_iter().for_each(|row| drop(writer.write_record(row.map(as_text))));
    writer.into_inner().ok().and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default()
}

/// An amount in dollars as a plain number, with every digit: `-17071.25`.
pub fn dollars(amount: Usdc) -> String {
    decimal::format(amount, Usdc::DECIMALS)
}

/// A spreadsheet would run a cell that starts like a formula.
fn as_text(cell: String) -> String {
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@']) && decimal::parse(&cell, 18).is_err();
    if is_formula { format!("'{cell}") } else { cell }
}
