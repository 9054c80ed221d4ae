//! JSON Schemas of the enums that tools take.
//!
//! Derived ones would carry every variant's documentation into every tool, which clients pay for in tokens.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use crate::{Side, TimeInForce, Venue};

macro_rules! one_of {
    ($name:ident, $values:expr) => {
        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": "string", "enum": $values })
            }
        }
    };
}

one_of!(Venue, Venue::ALL);
one_of!(Side, Side::BOTH);
one_of!(TimeInForce, TimeInForce::ALL);
