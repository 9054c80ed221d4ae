//! How sentences name sizes, dates and markets. The core writes money (`Usdc::dollars`) and days (`Expiry::date`).

use std::fmt::Display;

use hashpower_core::{DAY, Expiry, Market, Quantity, Side, Usdc, Venue, Wide, decimal};

/// `1 contract`, `2,000 contracts`.
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = decimal::grouped(count);
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// A size in contracts, without its sign: `1,500` or `0.25`.
pub fn size(venue: Venue, quantity: Quantity) -> String {
    decimal::grouped(decimal::format(quantity.abs(), venue.quantity_decimals()))
}

/// A size with its unit, without its sign: `1 contract` or `1,500 contracts`.
pub fn contracts(venue: Venue, quantity: Quantity) -> String {
    counted(decimal::format(quantity.abs(), venue.quantity_decimals()), "contract")
}

/// A position: `long 16`, `short 0.25` or `flat`.
pub fn position(venue: Venue, quantity: Quantity) -> String {
    match quantity.side() {
        _ if quantity.is_zero() => "flat".to_owned(),
        Side::Buy => format!("long {}", size(venue, quantity)),
        Side::Sell => format!("short {}", size(venue, quantity)),
    }
}

/// A price feed's answer in dollars, to the cent: `$37.66`.
pub fn feed_dollars(answer: i128, decimals: u8) -> String {
    let units = Wide::of(answer) * 10_i128.pow(Usdc::DECIMALS.into()) / 10_i128.saturating_pow(decimals.into());
    units.get().map_or_else(|_| format!("${}", decimal::format(answer, decimals)), Usdc::dollars)
}

/// The days on which several futures expire, for a list of choices.
pub fn expiry_dates(expiries: impl IntoIterator<Item = Expiry>) -> String {
    expiries.into_iter().map(Expiry::date).collect::<Vec<_>>().join(", ")
}

/// `the perpetual`, or `the 2027-03-31 expiry`.
pub fn market(market: Market) -> String {
    market.expiry().map_or_else(|| "the perpetual".to_owned(), |expiry| format!("the {} expiry", expiry.date()))
}

/// A length of time in the largest unit of which it holds two: `45 seconds`, `27 hours`.
pub fn duration(seconds: u64) -> String {
    let units = [(DAY, "day"), (3_600, "hour"), (60, "minute")];
    let (length, unit) = units.into_iter().find(|(length, _)| seconds >= 2 * length).unwrap_or((1, "second"));
    counted(seconds / length, unit)
}
