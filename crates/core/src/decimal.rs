//! Scaled integers as decimal text, exactly.

use std::fmt::Display;

/// Writes `value / 10^decimals` with no exponent, trailing zeros or bare point: `(3766413350, 8)` is `37.6641335`.
pub fn format(value: impl Display, decimals: u8) -> String {
    let text = value.to_string();
    let (sign, digits) = text.strip_prefix('-').map_or(("", text.as_str()), |digits| ("-", digits));
    let decimals = usize::from(decimals);
    let padded = format!("{digits:0>width$}", width = decimals + 1);
    let (whole, fraction) = padded.split_at_checked(padded.len() - decimals).unwrap_or((&padded, ""));
    match fraction.trim_end_matches('0') {
        "" => format!("{sign}{whole}"),
        fraction => format!("{sign}{whole}.{fraction}"),
    }
}

/// Marks the thousands of a number for prose: `1234567.891` is `1,234,567.891`.
pub fn grouped(number: impl Display) -> String {
    let mut number = number.to_string();
    let first_digit = number.find(|c: char| c.is_ascii_digit()).unwrap_or_default();
    let point = number.find('.').unwrap_or(number.len());
    for at in (first_digit + 1..point).rev().skip(2).step_by(3) {
        number.insert(at, ',');
    }
    number
}

/// Why text is not an amount. Each message completes a sentence about the text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    /// It has something other than digits, one point and a leading minus.
    #[error("it is not a plain decimal number")]
    Malformed,
    /// It has more decimals than this many.
    #[error("it has more than {0} decimals")]
    TooPrecise(u8),
    /// Once scaled, it does not fit 128 bits.
    #[error("it is too large")]
    TooLarge,
}

/// Reads a plain decimal as an integer scaled by `10^decimals`. Surplus decimals are refused, never dropped.
pub fn parse(text: &str, decimals: u8) -> Result<i128, ParseError> {
    let (sign, unsigned) = text.strip_prefix('-').map_or(("", text), |rest| ("-", rest));
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    if whole.len() + fraction.len() == 0 || !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return Err(ParseError::Malformed);
    }
    let fraction = fraction.trim_end_matches('0');
    let width = usize::from(decimals);
    if fraction.len() > width {
        return Err(ParseError::TooPrecise(decimals));
    }
    format!("{sign}0{whole}{fraction:0<width$}").parse().map_err(|_| ParseError::TooLarge)
}
