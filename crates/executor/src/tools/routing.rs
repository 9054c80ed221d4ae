//! Sending a write to the venue that it names, which reads the arguments in its own units.

use std::borrow::Cow;

use hashpower_core::Venue;
use hashpower_mcp::args::Both;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use super::write::Write;
use crate::model::AnyVenue;

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum VenueArg {
    Perps,
    Futures,
    Hyperliquid,
}

impl VenueArg {
    pub fn on_hashpower(self) -> Option<Venue> {
        match self {
            Self::Perps => Some(Venue::Perps),
            Self::Futures => Some(Venue::Futures),
            Self::Hyperliquid => None,
        }
    }
}

/// A write with arguments `A` on Hashpower and `H` on Hyperliquid. The schema of `H` lists only what it adds to `A`.
#[derive(Debug)]
pub enum Routed<A, H> {
    Hashpower(Write<A>),
    Hyperliquid(Write<H>),
}

impl<'de, A, H> Deserialize<'de> for Routed<A, H> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut arguments = Value::deserialize(deserializer)?;
        let venue = arguments.get("venue").and_then(Value::as_str).and_then(|name| name.parse().ok());
        let is_hyperliquid = venue == Some(AnyVenue::Hyperliquid);
        // Some clients send every argument of the schema, with an empty value for those that they do not mean.
        if let Some(fields) = arguments.as_object_mut() {
            fields.retain(|name, value| !(is_foreign(name, is_hyperliquid) && is_empty(value)));
        }
        let routed = if is_hyperliquid {
            Write::deserialize(arguments).map(Self::Hyperliquid)
        } else {
            Write::deserialize(arguments).map(Self::Hashpower)
        };
        routed.map_err(de::Error::custom)
    }
}

impl<A: JsonSchema, H: JsonSchema> JsonSchema for Routed<A, H> {
    fn schema_name() -> Cow<'static, str> {
        A::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Write::<Both<H, A>>::json_schema(generator)
    }
}

/// Whether only the other venue takes this argument.
fn is_foreign(name: &str, is_hyperliquid: bool) -> bool {
    const HASHPOWER_ONLY: [&str; 8] =
        ["expirationAt", "quantity", "cancels", "reductions", "orders", "replace", "maxNetPrice", "wallet"];
    if is_hyperliquid { HASHPOWER_ONLY.contains(&name) } else { name == "quantityBtc" }
}

fn is_empty(value: &Value) -> bool {
    matches!(value.to_string().trim_matches('"'), "null" | "" | "0" | "false" | "[]")
}
