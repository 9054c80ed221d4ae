//! What every write has in common: its id, its validity, and saying whether anything was signed.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::time::Duration;

use hashpower_mcp::args::{self, Both, Count};
use hashpower_mcp::{Context, ToolError, ToolResult};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::session::Session;
use crate::engine::{self, Books, Error, Executor, Likely, Planner};
use crate::hyperliquid;
use crate::model::{Lane, Request};
use crate::report::{NOTHING_SIGNED, OperationReport};

const MAX_ID_BYTES: usize = 128;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Controls {
    /// New, unless retrying. More: Make one up for each operation. Repeating it is safe.
    request_id: RequestId,
    /// More: Check everything, and sign nothing.
    dry_run: Option<bool>,
    /// More: How long after confirmation it may be sent.
    #[serde(default, deserialize_with = "args::zero_as_absent")]
    valid_for_seconds: Count<5, 120, 30>,
}

#[derive(Debug, JsonSchema)]
#[schemars(inline)]
pub struct RequestId(pub String);

impl<'de> Deserialize<'de> for RequestId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let id = match Value::deserialize(deserializer)? {
            Value::String(text) => text,
            Value::Number(number) => number.to_string(),
            _ => String::new(),
        };
        if !(1..=MAX_ID_BYTES).contains(&id.len()) || id.contains(char::is_control) {
            return Err(serde::de::Error::custom(format!("must be one line of at most {MAX_ID_BYTES} bytes.")));
        }
        Ok(Self(id))
    }
}

/// A write's arguments, as yet unread, so that even a refusal to read them says that nothing was signed.
#[derive(Debug)]
pub struct Write<A>(Value, PhantomData<fn() -> A>);

impl<'de, A> Deserialize<'de> for Write<A> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Value::deserialize(deserializer)?, PhantomData))
    }
}

impl<A: JsonSchema> JsonSchema for Write<A> {
    fn schema_name() -> Cow<'static, str> {
        A::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Both::<Controls, A>::json_schema(generator)
    }
}

impl<A: DeserializeOwned> Write<A> {
    pub fn names_no(&self, argument: &str) -> bool {
        self.0.get(argument).is_none_or(|value| value.is_null() || value == "")
    }

    pub fn open<'a>(self, cx: &'a Context, tool: &str) -> ToolResult<(Submission<'a>, A)> {
        let Session { executor, caller } = Session::of(cx)?;
        let Both(controls, arguments) = args::parse::<Both<Controls, A>>(&self.0).map_err(unsigned)?;
        let mut fixed = canonical(self.0);
        if let Some(fields) = fixed.as_object_mut() {
            fields.retain(|name, _| !matches!(name.as_str(), "requestId" | "dryRun" | "validForSeconds"));
        }
        let request = Request {
            caller: caller.clone(),
            id: controls.request_id.0,
            tool: tool.to_owned(),
            arguments: fixed,
            validity: Duration::from_secs(controls.valid_for_seconds.0.into()),
            lane: Lane::Ordinary,
            job: None,
        };
        Ok((Submission { cx, executor, request, dry_run: controls.dry_run == Some(true) }, arguments))
    }
}

#[derive(Debug)]
pub struct Submission<'a> {
    cx: &'a Context,
    pub executor: &'a Executor,
    pub request: Request,
    dry_run: bool,
}

impl Submission<'_> {
    pub async fn run(&self, books: Books, likely: Likely, planner: &Planner<'_>) -> ToolResult<OperationReport> {
        let submission =
            engine::Submission { request: self.request.clone(), dry_run: self.dry_run, books, likely, planner };
        self.conclude(self.executor.submit(self.cx, submission).await)
    }

    /// The `lane` is that of [`hyperliquid::Submission`].
    pub async fn run_on_hyperliquid(
        &self,
        lane: Lane,
        planner: &hyperliquid::Planner<'_>,
    ) -> ToolResult<OperationReport> {
        let submission =
            hyperliquid::Submission { request: self.request.clone(), dry_run: self.dry_run, lane, planner };
        self.conclude(hyperliquid::submit(self.executor, self.cx, submission).await)
    }

    fn conclude(&self, outcome: engine::Result<engine::Outcome>) -> ToolResult<OperationReport> {
        if self.dry_run && self.executor.known(&self.request).is_ok_and(|known| known.is_some()) {
            self.cx.warn("An earlier operation has this requestId, so sending this would need a new one.");
        }
        if let Ok(Some(problem)) = self.executor.unwatched() {
            self.cx.warn(problem);
        }
        let outcome = outcome.map_err(|error| self.failed(error))?;
        let report = OperationReport::of_outcome(self.executor, &outcome);
        report.ok_or_else(|| ToolError::internal("The operation has no outcome."))?.into_result()
    }

    /// Adds what the journal knows of this id, since an earlier call may have signed for it.
    pub fn failed(&self, error: Error) -> ToolError {
        let is_anothers = matches!(error, Error::Conflict { .. });
        let mut error = ToolError::from(error);
        match self.executor.known(&self.request) {
            _ if self.dry_run || is_anothers => unsigned(error),
            Ok(None) => unsigned(error),
            Ok(Some(known)) if !known.has_signed() => unsigned(error),
            Ok(Some(known)) => {
                let status = known.status(self.executor.now());
                error.cause.push_str(&format!(" Transactions were signed and sent under this requestId ({status})."));
                error.with_detail("signed", true).with_detail("sent", true).with_detail("status", status.to_string())
            }
            Err(_) => {
                error.cause.push_str(" Whether anything was signed cannot be told; keep this requestId.");
                error
            }
        }
    }
}

pub fn unsigned(mut error: ToolError) -> ToolError {
    error.cause = format!("{} {NOTHING_SIGNED}", error.cause);
    error.with_detail("signed", false).with_detail("sent", false)
}

/// Arguments without the differences that reading them ignores: case, quotes around numbers, and absent fields.
fn canonical(value: Value) -> Value {
    match value {
        Value::Object(fields) => {
            let given = fields.into_iter().filter(|(_, value)| !value.is_null() && value != "");
            given.map(|(name, value)| (name, canonical(value))).collect()
        }
        Value::Array(items) => items.into_iter().map(canonical).collect(),
        Value::String(text) => text.trim().to_lowercase().into(),
        other => other.to_string().into(),
    }
}
