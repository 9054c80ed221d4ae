//! What one call comes to.

use alloy_primitives::Bytes;
use axum::http::StatusCode;
use serde::Serialize;
use serde_json::Value;

use crate::Error;

pub(super) type Answer = Result<Value, Failure>;

#[derive(Debug, Serialize)]
pub(super) struct Failure {
    code: i32,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Bytes>,
    /// Of the HTTP response, if every call in it fails this way.
    #[serde(skip)]
    pub status: StatusCode,
}

impl Failure {
    pub(super) fn new(code: i32, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: None, status: StatusCode::OK }
    }

    pub(super) fn invalid_params(message: impl Into<String>) -> Self {
        Self::new(-32602, message)
    }

    pub(super) fn no_such_method(method: &str) -> Self {
        Self::new(-32601, format!("the method {method} does not exist/is not available"))
    }

    pub(super) fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match &error {
            Error::Reverted(revert) => Self { data: Some(revert.encode()), ..Self::new(3, error.to_string()) },
            Error::Refused(_) => Self::new(-32000, error.to_string()),
            _ => Self::new(-32603, error.to_string()),
        }
    }
}

pub(super) fn result(value: impl Serialize) -> Answer {
    serde_json::to_value(value).map_err(|error| Failure::new(-32603, error.to_string()))
}
