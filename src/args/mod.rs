//! Reading tool arguments as clients really send them.
//!
//! An arguments type derives `Deserialize` and `JsonSchema`, without `flatten` or `untagged`. [`parse`] then gives
//! every field the same treatment at any depth: null and `""` are absent, an unknown name is refused, enums ignore
//! case, and numbers and booleans may come as strings. Errors name the field and never repeat its value, which could
//! be a secret.

mod amounts;
mod days;
mod detail;
mod expiries;
mod lenient;
mod names;
mod problem;
mod text;

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

pub use amounts::{Count, ExpiryArg, PriceArg, QuantityArg, TimestampArg, UsdcArg};
pub use days::{DaysArg, period};
pub use detail::Detail;
pub(crate) use expiries::day;
pub use expiries::{names_a_day, resolve_days};
use hashpower_core::{Market, Venue};
pub use names::looks_secret;
pub(crate) use names::{nearest, quotable};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, DeserializeOwned, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
pub use text::{Hash32, Slug, Text, Wallet};

use crate::{ToolError, ToolResult};

/// Reads a tool's arguments. Null stands for none.
pub fn parse<T: DeserializeOwned>(arguments: &Value) -> ToolResult<T> {
    let mut arguments =
        if lenient::is_absent(arguments) { Value::Object(serde_json::Map::new()) } else { arguments.clone() };
    expiries::ignore_malformed_on_perps(&mut arguments);
    lenient::read(&arguments).map_err(ToolError::from)
}

/// For `#[serde(default, deserialize_with = "args::zero_as_absent")]`, since some clients send 0 for what they omit.
///
/// Use it only where zero has no meaning of its own, and where the default cannot trade, cancel or spend more than a
/// zero would: never on a size, an amount, a limit price, or the expiry that narrows a cancel or a close.
pub fn zero_as_absent<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    read_with(deserializer, |value| if is_zero(value) { Ok(T::default()) } else { lenient::read(value) })
}

/// `0`, `"0.0"`, or the zero address or hash.
fn is_zero(value: &Value) -> bool {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let digits = text.strip_prefix("0x").unwrap_or(&text);
    digits.contains('0') && digits.chars().all(|c| matches!(c, '0' | '.'))
}

/// Reads one argument by itself.
pub(crate) fn parse_one<T: DeserializeOwned>(name: &str, value: &Value) -> ToolResult<Option<T>> {
    Ok(lenient::read(value).map_err(|problem| problem.within(name))?)
}

/// The book that a `venue` and an `expirationAt` name. Perps ignore the expiry.
pub fn market(venue: Venue, expiration_at: Option<ExpiryArg>) -> ToolResult<Market> {
    match (venue, expiration_at) {
        (Venue::Perps, _) => Ok(Market::Perps),
        (Venue::Futures, Some(expiry)) => Ok(Market::Futures(expiry.0)),
        (Venue::Futures, None) => Err(ToolError::argument(
            "expirationAt",
            "is required for futures.",
            "Pass one of the tradable dates from get_expirations, in Unix seconds or as a day such as 2027-01-23.",
        )),
    }
}

/// For a tool without arguments. Any that it is given are ignored.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
pub struct NoArgs {}

/// The arguments of two structs in one object, for a tool that extends another's.
#[derive(Clone, Debug)]
pub struct Both<A, B>(pub A, pub B);

impl<'de, A: Deserialize<'de>, B: Deserialize<'de>> Deserialize<'de> for Both<A, B> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Halves<A, B>(PhantomData<(A, B)>);

        impl<'de, A: Deserialize<'de>, B: Deserialize<'de>> Visitor<'de> for Halves<A, B> {
            type Value = Both<A, B>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_seq<S: SeqAccess<'de>>(self, mut halves: S) -> Result<Self::Value, S::Error> {
                // Both are read before either may fail, so that every known name is seen and a misspelt one stands out.
                let first = halves.next_element();
                let second = halves.next_element();
                first?.zip(second?).map(|(a, b)| Both(a, b)).ok_or_else(|| de::Error::invalid_length(0, &self))
            }
        }

        deserializer.deserialize_tuple_struct("Both", 2, Halves(PhantomData))
    }
}

impl<A: JsonSchema, B: JsonSchema> JsonSchema for Both<A, B> {
    fn schema_name() -> Cow<'static, str> {
        format!("{}And{}", A::schema_name(), B::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "allOf": [A::json_schema(generator), B::json_schema(generator)] })
    }
}

/// Takes a value as it was sent and lets `read` judge it.
fn read_with<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    read: impl FnOnce(&Value) -> Result<T, problem::Problem>,
) -> Result<T, D::Error> {
    // Kept out of line, or the Worker would hold a copy for each argument type.
    #[inline(never)]
    fn take<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
        Value::deserialize(deserializer)
    }
    read(&take(deserializer)?).map_err(de::Error::custom)
}

/// Declares an argument type that is a string in schemas and is read by `$read: fn(&Value) -> Result<_, Problem>`.
/// A `unit` leads the description of every argument of that type.
macro_rules! string_argument {
    ($(#[$attribute:meta])* $name:ident($inner:ty) $(in $unit:literal)?, $read:expr) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
        pub struct $name(pub $inner);

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                super::read_with(deserializer, $read).map(Self)
            }
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": "string" $(, "unit": $unit)? })
            }
        }
    };
}
use string_argument;
