//! A column of amounts, with the decimal mark that its cells show.

use hashpower_core::decimal;

use super::Problem;
use super::table::Row;

/// Amounts are read to this many decimals, which keeps nine digits of a hashprice in bitcoin per TH/s.
const DECIMALS: u8 = 16;
/// One, in that scale.
pub(super) const ONE: i128 = 10_i128.pow(DECIMALS as u32);
/// What files hold in place of a value.
const BLANKS: [&str; 8] = ["", "-", "na", "n/a", "#n/a", "nan", "null", "none"];

fn is_blank(cell: &str) -> bool {
    BLANKS.iter().any(|blank| cell.eq_ignore_ascii_case(blank))
}

/// Each row's amount times [`ONE`], or `None` where it is blank.
pub(super) fn read(rows: &[&Row], column: usize, is_comma_separated: bool) -> Result<Vec<Option<i128>>, Problem> {
    let shown = rows.iter().find_map(|row| decimal_mark(&bare(row.cell(column))));
    let amount = |row: &&Row| {
        let cell = row.cell(column);
        if is_blank(cell) {
            return Ok(None);
        }
        let refuse = |problem: &str| Problem::on_line(row.line, format!("{cell:?} {problem}"));
        if shown.is_none() && (cell.contains(',') || (cell.contains('.') && !is_comma_separated)) {
            return Err(refuse("could hold decimals or thousands. Save the column with two or four decimals"));
        }
        let amount = parse(&bare(cell), shown.unwrap_or('.')).filter(|amount| *amount >= 0);
        amount.map(Some).ok_or_else(|| refuse("is not an amount like the others. Write one such as 52.75"))
    };
    rows.iter().map(amount).collect()
}

/// Without the currency, and the spaces or apostrophes that group thousands.
fn bare(cell: &str) -> String {
    let lower = cell.to_lowercase().replace("usd", "").replace("us$", "");
    lower.replace(|c: char| c.is_whitespace() || "$'’".contains(c), "")
}

/// The decimal mark, if `number` can be read only one way.
fn decimal_mark(number: &str) -> Option<char> {
    let mark = number.chars().rfind(|c| ".,".contains(*c))?;
    let (before, after) = number.rsplit_once(mark)?;
    if before.contains(mark) {
        return Some(grouping_mark(mark));
    }
    let could_group = after.len() == 3 && (1..=3).contains(&before.len()) && !before.starts_with('0');
    (!could_group).then_some(mark)
}

fn grouping_mark(decimal_mark: char) -> char {
    if decimal_mark == '.' { ',' } else { '.' }
}

/// Surplus decimals are dropped.
fn parse(number: &str, mark: char) -> Option<i128> {
    let (mantissa, exponent) = number.split_once('e').unwrap_or((number, "0"));
    let decimals = DECIMALS.checked_add_signed(exponent.parse().ok()?)?;
    let (whole, fraction) = mantissa.split_once(mark).unwrap_or((mantissa, ""));
    let whole = whole.strip_prefix('+').unwrap_or(whole);
    let is_grouped_in_threes = whole.split(grouping_mark(mark)).skip(1).all(|group| group.len() == 3);
    if !is_grouped_in_threes || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let kept = fraction.get(..decimals.into()).unwrap_or(fraction);
    decimal::parse(&format!("{}.{kept}", whole.replace(grouping_mark(mark), "")), decimals).ok()
}
