//! Integer arguments. A mis-scaled one is refused with the value that was probably meant, never guessed at.

use std::borrow::Cow;

use hashpower_core::decimal::{self, ParseError};
use hashpower_core::{Expiry, Price, Quantity, Timestamp, Usdc, Venue};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Number, Value};

use super::problem::Problem;
use super::string_argument;

/// 2^53 − 1. A client's JSON library may have rounded anything larger.
const MAX_SAFE_NUMBER: f64 = 9_007_199_254_740_991.0;
/// The year 5138 in seconds, and 1973 in milliseconds.
const MAX_SECONDS: u64 = 100_000_000_000;

const PRICE_SCALE: &str = "USDC base units per contract (6 decimals: $1 is \"1000000\")";
const USDC_SCALE: &str = "USDC base units (6 decimals: $1 is \"1000000\")";
const QUANTITY_SCALE: &str = "whole contracts on futures, and millionths of a contract (6 decimals) on perps";
const TIME_SCALE: &str = "Unix seconds";
const EXPIRY_SCALE: &str = "Unix seconds, or be a day such as \"2027-01-23\"";

string_argument! {
    /// A price in USDC base units. Whether it is on the tick is for the tool to judge.
    #[derive(Copy)]
    PriceArg(Price) in "USDC, 6 decimals", |value| dollars(value, PRICE_SCALE).and_then(|units| fit(units, PRICE_SCALE))
}
string_argument! {
    /// An amount in USDC base units, never negative.
    #[derive(Copy)]
    UsdcArg(Usdc) in "USDC, 6 decimals", |value| dollars(value, USDC_SCALE).map(Usdc::new)
}
string_argument! {
    /// A signed size in its venue's scale.
    #[derive(Copy)]
    QuantityArg(Quantity) in "Contracts; perps have 6 decimals", quantity
}
string_argument! {
    /// A future's expiry in Unix seconds. A day is turned into these first, by [`resolve_days`](super::resolve_days).
    #[derive(Copy)]
    ExpiryArg(Expiry), expiry
}
string_argument! {
    /// A moment in Unix seconds.
    #[derive(Copy)]
    TimestampArg(Timestamp), |value| seconds(value).map(Timestamp::new)
}

/// A count from `MIN` to `MAX`. With `#[serde(default)]` it is `DEFAULT` when absent, and its schema says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Count<const MIN: u32, const MAX: u32, const DEFAULT: u32 = MIN>(pub u32);

impl<const MIN: u32, const MAX: u32, const DEFAULT: u32> Count<MIN, MAX, DEFAULT> {
    pub fn get(self) -> usize {
        self.0 as usize
    }
}

impl<const MIN: u32, const MAX: u32, const DEFAULT: u32> Default for Count<MIN, MAX, DEFAULT> {
    fn default() -> Self {
        Self(DEFAULT)
    }
}

impl<'de, const MIN: u32, const MAX: u32, const DEFAULT: u32> Deserialize<'de> for Count<MIN, MAX, DEFAULT> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        super::read_with(deserializer, |value| count(value, MIN, MAX)).map(Self)
    }
}

impl<const MIN: u32, const MAX: u32, const DEFAULT: u32> JsonSchema for Count<MIN, MAX, DEFAULT> {
    fn schema_name() -> Cow<'static, str> {
        format!("Count{MIN}To{MAX}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "integer", "minimum": MIN, "maximum": MAX })
    }
}

fn count(value: &Value, min: u32, max: u32) -> Result<u32, Problem> {
    let count = whole_number(value).ok().and_then(|count| u32::try_from(count).ok());
    count.filter(|count| (min..=max).contains(count)).ok_or_else(|| {
        Problem::new(format!("must be a whole number from {min} to {max}."), "Send a number in that range.")
    })
}

pub(super) fn whole_number(value: &Value) -> Result<i128, Problem> {
    integer(value, "whole units", |_| None)
}

/// A JSON number as plain decimal text, if no digit of it can have been lost.
pub(super) fn number_text(number: &Number) -> Result<String, Problem> {
    let safe = number.as_f64().filter(|float| float.abs() <= MAX_SAFE_NUMBER);
    safe.map(|float| float.to_string()).ok_or_else(|| {
        Problem::new("is a JSON number beyond 2^53, which may have lost digits.", "Send it as a string.")
    })
}

/// Reads an integer in `scale`. For a decimal, `rescale` says what was probably meant.
fn integer(value: &Value, scale: &str, rescale: impl Fn(&str) -> Option<String>) -> Result<i128, Problem> {
    let text = match value {
        Value::String(text) => text.trim().to_owned(),
        Value::Number(number) => number_text(number).map_err(|_| {
            let what = "is a JSON number beyond 2^53, which may have lost digits.";
            Problem::new(what, format!("Send it as a string of digits, in {scale}."))
        })?,
        _ => String::new(),
    };
    let text = text.strip_prefix('+').filter(|rest| !rest.starts_with('-')).unwrap_or(&text);
    match decimal::parse(text, 0) {
        // "38.00" is whole, but whoever writes that means dollars.
        Ok(integer) if !text.contains('.') => Ok(integer),
        Err(ParseError::TooLarge) => Err(too_large(scale)),
        _ => Err(Problem::new(
            format!("must be an integer in {scale}."),
            rescale(text).unwrap_or_else(|| "Send digits only, with no point, exponent or separator.".to_owned()),
        )),
    }
}

fn too_large(scale: &str) -> Problem {
    Problem::new("is too large.", format!("Check its scale: it is in {scale}."))
}

fn fit<T: TryFrom<i128>>(integer: i128, scale: &str) -> Result<T, Problem> {
    T::try_from(integer).map_err(|_| too_large(scale))
}

fn non_negative(integer: i128, scale: &str) -> Result<i128, Problem> {
    if integer < 0 {
        return Err(Problem::new("must not be negative.", format!("Send a positive integer in {scale}.")));
    }
    Ok(integer)
}

fn dollars(value: &Value, scale: &str) -> Result<i128, Problem> {
    let rescale = |text: &str| {
        let units = decimal::parse(text.trim_start_matches('$'), Usdc::DECIMALS).ok().filter(|units| *units >= 0)?;
        Some(format!("For {}, send \"{units}\".", Usdc::new(units).dollars()))
    };
    non_negative(integer(value, scale, rescale)?, scale)
}

fn quantity(value: &Value) -> Result<Quantity, Problem> {
    let rescale = |text: &str| {
        let units = Quantity::new(decimal::parse(text, Venue::Perps.quantity_decimals()).ok()?);
        let contracts = Venue::Perps.contracts(units);
        Some(format!(
            "For {contracts} perpetual contracts, send \"{units}\". Futures take a whole number, with no point."
        ))
    };
    let quantity = Quantity::new(integer(value, QUANTITY_SCALE, rescale)?);
    if quantity.abs() > Venue::Perps.max_quantity() { Err(too_large(QUANTITY_SCALE)) } else { Ok(quantity) }
}

pub(super) fn expiry(value: &Value) -> Result<Expiry, Problem> {
    if value.as_str().is_some_and(|text| text.trim().trim_start_matches(['+', '-']).contains(['-', '/', ' '])) {
        return Err(Problem::new(
            format!("must be in {EXPIRY_SCALE}."),
            "Write YYYY-MM-DD. get_expirations lists the expiries.",
        ));
    }
    seconds(value).map(Expiry::new)
}

fn seconds(value: &Value) -> Result<u64, Problem> {
    let seconds: u64 = fit(non_negative(integer(value, TIME_SCALE, |_| None)?, TIME_SCALE)?, TIME_SCALE)?;
    if seconds < MAX_SECONDS {
        return Ok(seconds);
    }
    let (unit, per_second) = if seconds < MAX_SECONDS * 1000 { ("milli", 1000) } else { ("micro", 1_000_000) };
    match seconds / per_second {
        meant @ ..MAX_SECONDS => Err(Problem::new(
            format!("looks like {unit}seconds, but must be in {TIME_SCALE}."),
            format!("Send \"{meant}\"."),
        )),
        _ => Err(too_large(TIME_SCALE)),
    }
}
