//! Stored values and their GraphQL forms.

use std::sync::Arc;

use alloy_primitives::{Address, B256, hex};
use async_graphql::Value as Json;

/// One cell. The variants are ordered as Postgres sorts them, nulls last.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Value {
    Bool(bool),
    Int(i128),
    /// A string, an enum value, or bytes as lower-case hex.
    Text(Arc<str>),
    Null,
    /// Sorts after every stored value, to close an index range.
    End,
}

impl Value {
    pub(crate) fn bytes(bytes: impl AsRef<[u8]>) -> Self {
        hex::encode_prefixed(bytes).into()
    }

    pub(crate) fn int(&self) -> i128 {
        if let Self::Int(number) = self { *number } else { 0 }
    }

    pub(crate) fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }
}

pub(super) fn cell(cells: &[Value], column: usize) -> &Value {
    cells.get(column).unwrap_or(&Value::Null)
}

macro_rules! value_from {
    ($($type:ty => $convert:expr,)*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                $convert(value)
            }
        }
    )*};
}

value_from! {
    bool => Value::Bool,
    i128 => Value::Int,
    i32 => |number: i32| Value::Int(number.into()),
    u64 => |number: u64| Value::Int(number.into()),
    &str => |text: &str| Value::Text(text.into()),
    String => |text: String| Value::Text(text.into()),
    &Value => Value::clone,
    Address => Value::bytes,
    B256 => Value::bytes,
}

/// How a value travels in GraphQL. An enum's values are `String`s here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scalar {
    BigInt,
    Boolean,
    Bytes,
    Id,
    Int,
    Int8,
    String,
    Timestamp,
}

impl Scalar {
    /// The scalars that graph-node adds to GraphQL's own.
    pub(super) const CUSTOM: [&str; 4] = ["BigInt", "Bytes", "Int8", "Timestamp"];

    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "BigInt" => Self::BigInt,
            "Boolean" => Self::Boolean,
            "Bytes" => Self::Bytes,
            "ID" => Self::Id,
            "Int" => Self::Int,
            "Int8" => Self::Int8,
            "String" => Self::String,
            "Timestamp" => Self::Timestamp,
            _ => return None,
        })
    }

    /// Whether graph-node takes this JSON type for the scalar.
    pub(super) fn accepts(self, json: &Json) -> bool {
        match (self, json) {
            (_, Json::Null) | (Self::Boolean, Json::Boolean(_)) => true,
            (Self::Int, Json::Number(number)) => number.as_i64().is_some_and(|n| i32::try_from(n).is_ok()),
            (Self::BigInt | Self::Int8 | Self::Id, Json::Number(number)) => number.is_i64(),
            (Self::Boolean | Self::Int, _) => false,
            _ => matches!(json, Json::String(_)),
        }
    }

    pub(super) fn zero(self) -> Value {
        match self {
            Self::Boolean => false.into(),
            Self::Bytes => "0x".into(),
            Self::Id | Self::String => "".into(),
            Self::BigInt | Self::Int | Self::Int8 | Self::Timestamp => 0.into(),
        }
    }

    pub(super) fn read(self, json: &Json) -> Result<Value, String> {
        let text = match json {
            Json::Null => return Ok(Value::Null),
            Json::Boolean(flag) => return Ok((*flag).into()),
            Json::String(text) => text.clone(),
            other => other.to_string(),
        };
        let undecodable = |cause: &dyn std::fmt::Display| format!("Failed to decode `{self:?}` value: `{cause}`");
        match self {
            Self::Boolean | Self::Id | Self::String => Ok(text.into()),
            Self::Bytes => hex::decode(&text).map(Value::bytes).map_err(|error| undecodable(&error)),
            Self::BigInt | Self::Int | Self::Int8 | Self::Timestamp => match text.parse() {
                Ok(number) => Ok(Value::Int(number)),
                // No stored number is this large, so the nearest one compares the same.
                Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => Ok(i128::MAX.into()),
                Err(error) if *error.kind() == std::num::IntErrorKind::NegOverflow => Ok(i128::MIN.into()),
                Err(error) => Err(undecodable(&error)),
            },
        }
    }

    pub(super) fn write(self, value: &Value) -> Option<Json> {
        match value {
            Value::Bool(flag) => Some((*flag).into()),
            Value::Int(number) if self == Self::Int => i64::try_from(*number).ok().map(Json::from),
            Value::Int(number) => Some(number.to_string().into()),
            Value::Text(text) => Some(Json::String(text.to_string())),
            Value::Null | Value::End => None,
        }
    }
}
