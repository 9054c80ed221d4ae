//! Reads the values that commands take.

use hashpower_core::{DAY, Usdc, decimal};
use hashpower_sandbox::Lag;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Span {
    Seconds(u64),
    ToNextExpiry,
}

pub(super) fn usdc(text: &str) -> Result<Usdc, decimal::ParseError> {
    decimal::parse(text.trim_start_matches('$'), Usdc::DECIMALS).map(Usdc::new)
}

/// As the feed answers it, with 8 decimals.
pub(super) fn hashprice(text: &str) -> Result<i128, decimal::ParseError> {
    decimal::parse(text.trim_start_matches('$'), 8)
}

pub(super) fn basis_points(percent: &str) -> Result<i64, decimal::ParseError> {
    let number = percent.trim_end_matches('%').trim_start_matches('+');
    decimal::parse(number, 2)?.try_into().map_err(|_| decimal::ParseError::TooLarge)
}

pub(super) fn wei(gwei: &str) -> Result<u64, &'static str> {
    let wei = decimal::parse(gwei, 9).ok().and_then(|wei| wei.try_into().ok());
    wei.ok_or("give a number of gwei, such as 0.5")
}

pub(super) fn seconds(text: &str) -> Result<u64, &'static str> {
    let units = [("s", 1), ("m", 60), ("h", 3_600), ("d", DAY)];
    let seconds =
        units.iter().find_map(|(unit, size)| text.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(*size));
    seconds.ok_or("give a whole number and s, m, h or d, such as 3h")
}

pub(super) fn span(text: &str) -> Result<Span, String> {
    match text {
        "expiry" => Ok(Span::ToNextExpiry),
        _ => seconds(text).map(Span::Seconds).map_err(|advice| format!("{advice}; or `expiry`")),
    }
}

pub(super) fn lateness(text: &str) -> Result<Lag, &'static str> {
    let lag = text.parse().map(Lag::Blocks).or_else(|_| seconds(text).map(Lag::Seconds));
    lag.map_err(|_| "give a number of blocks, such as 3, or a time, such as 5s")
}
