//! JSON-RPC framing and its limits.

use http::StatusCode;
use serde::Serialize;
use serde_json::Value;

use crate::ToolError;

/// The largest real call, cancelling a wallet's every order by id, is about a third of this.
pub const MAX_MESSAGE_BYTES: usize = 256 << 10;
pub const MAX_NESTING: usize = 32;
/// A batch shares one budget of upstream requests.
pub const MAX_BATCH: usize = 20;

#[derive(Debug, Serialize)]
pub(crate) struct RpcError {
    #[serde(skip)]
    status: StatusCode,
    code: i32,
    pub(crate) message: String,
    #[serde(skip_serializing_if = "Value::is_null")]
    data: Value,
}

impl RpcError {
    pub(super) const PARSE: i32 = -32700;
    pub(super) const INVALID_REQUEST: i32 = -32600;
    pub(super) const METHOD_NOT_FOUND: i32 = -32601;
    pub(super) const INVALID_PARAMS: i32 = -32602;
    pub(super) const INTERNAL: i32 = -32603;
    pub(super) const RESOURCE_NOT_FOUND: i32 = -32002;
    pub(super) const HEADER_MISMATCH: i32 = -32020;
    pub(super) const UNSUPPORTED_VERSION: i32 = -32022;

    /// An error in a well-formed request, which HTTP carries with status 200.
    pub(super) fn new(code: i32, message: impl Into<String>) -> Self {
        Self { status: StatusCode::OK, code, message: message.into(), data: Value::Null }
    }

    /// An error that HTTP carries with status 400.
    pub(super) fn malformed(code: i32, message: impl Into<String>) -> Self {
        Self::new(code, message).with_status(StatusCode::BAD_REQUEST)
    }

    pub(crate) fn invalid_request(message: impl Into<String>) -> Self {
        Self::malformed(Self::INVALID_REQUEST, message)
    }

    pub(super) fn invalid_params(message: impl Into<String>) -> Self {
        Self::new(Self::INVALID_PARAMS, message)
    }

    pub(crate) fn too_large() -> Self {
        Self::invalid_request(format!("The request is larger than the limit of {MAX_MESSAGE_BYTES} bytes."))
    }

    pub(super) fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }

    pub(super) fn with_data(self, data: Value) -> Self {
        Self { data, ..self }
    }

    pub(crate) fn reply(self, id: &Value) -> Reply {
        Reply { status: self.status, body: format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{}}}"#, to_json(&self)) }
    }
}

/// A serialised answer, on one line.
#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) status: StatusCode,
    pub(crate) body: String,
}

impl Reply {
    /// A result whose object holds `members`, which are pieces of JSON joined as they are.
    pub(super) fn result(id: &Value, members: &[&str]) -> Self {
        let head = format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{{"#);
        Self { status: StatusCode::OK, body: [&[head.as_str()], members, &["}}"]].concat().concat() }
    }

    /// JSON-RPC gives null for an id that could not be read, which the stateless revision's schema does not allow.
    pub(super) fn without_null_id(self) -> Self {
        match self.body.strip_prefix(r#"{"jsonrpc":"2.0","id":null,"#) {
            Some(rest) => Self { body: format!(r#"{{"jsonrpc":"2.0",{rest}"#), ..self },
            None => self,
        }
    }
}

pub(super) enum Message {
    Request(Request),
    Notification {
        method: String,
        params: Value,
    },
    /// The client's answer to a request of ours. An error leaves `result` null.
    Response {
        id: Value,
        result: Value,
    },
}

pub(super) struct Request {
    pub(super) id: Value,
    pub(super) method: String,
    /// An object, or null.
    pub(super) params: Value,
}

impl Message {
    pub(super) fn read(message: Value) -> Result<Self, Reply> {
        let refuse = |id: &Value, why: &str| Err(RpcError::invalid_request(why).reply(id));
        let Value::Object(mut message) = message else { return refuse(&Value::Null, "A message must be an object.") };
        let id = message.remove("id");
        let is_whole = |id: &Value| id.as_f64().is_some_and(|number| number.fract() == 0.0);
        let usable_id = id.clone().filter(|id| id.is_string() || is_whole(id)).unwrap_or_default();
        if message.get("jsonrpc").is_none_or(|version| version != "2.0") {
            return refuse(&usable_id, r#"A message must have "jsonrpc": "2.0"."#);
        }
        let params = message.remove("params").unwrap_or_default();
        match (message.remove("method"), id) {
            (Some(Value::String(method)), None) => Ok(Self::Notification { method, params }),
            (Some(Value::String(_)), _) if usable_id.is_null() => {
                refuse(&usable_id, "A request's id must be a string or an integer.")
            }
            (Some(Value::String(method)), _) if params.is_object() || params.is_null() => {
                Ok(Self::Request(Request { id: usable_id, method, params }))
            }
            (Some(Value::String(_)), _) => Err(RpcError::invalid_params("params must be an object.").reply(&usable_id)),
            (None, _) if message.contains_key("result") || message.contains_key("error") => {
                Ok(Self::Response { id: usable_id, result: message.remove("result").unwrap_or_default() })
            }
            _ => refuse(&usable_id, "A request must name its method."),
        }
    }
}

/// Parses a request body within the limits on size and nesting.
pub(crate) fn parse_json(body: &[u8]) -> Result<Value, RpcError> {
    if body.len() > MAX_MESSAGE_BYTES {
        return Err(RpcError::too_large());
    }
    let too_deep =
        || RpcError::invalid_request(format!("The request nests deeper than the limit of {MAX_NESTING} levels."));
    // Windows tools put a byte order mark before text that they save or pipe.
    match serde_json::from_slice(body.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(body)) {
        Ok(value) if nesting(&value) > MAX_NESTING => Err(too_deep()),
        Ok(value) => Ok(value),
        // The parser gives up by itself at 128 levels.
        Err(error) if error.to_string().starts_with("recursion limit") => Err(too_deep()),
        Err(error) => Err(RpcError::malformed(RpcError::PARSE, format!("The request is not JSON: {error}."))),
    }
}

fn nesting(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(nesting).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(nesting).max().unwrap_or(0),
        _ => 0,
    }
}

/// Serialises a value whose type cannot fail to.
pub(super) fn to_json<T: Serialize + ?Sized>(value: &T) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// The string at a JSON pointer.
pub(super) fn text_at<'a>(value: &'a Value, pointer: &str) -> Option<&'a str> {
    value.pointer(pointer)?.as_str()
}

/// A parameter without which a method cannot be routed.
pub(super) fn required_text<'a>(params: &'a Value, name: &str) -> Result<&'a str, RpcError> {
    let text = params.get(name).and_then(Value::as_str);
    text.ok_or_else(|| RpcError::invalid_params(format!("params.{name} is required, as a string.")))
}

impl From<ToolError> for RpcError {
    fn from(error: ToolError) -> Self {
        let code = if error.retryable { Self::INTERNAL } else { Self::INVALID_PARAMS };
        Self::new(code, format!("{} {}", error.cause, error.fix))
    }
}
