//! Ready-made requests that a user can pick from a menu.

use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::jsonrpc::{RpcError, required_text, to_json};
use crate::args::{self, ExpiryArg, quotable};
use crate::{Context, ToolError, ToolResult};

/// Lists the values that an argument may take.
pub type Completer = fn(&Context) -> BoxFuture<'_, ToolResult<Vec<String>>>;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Prompt {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    pub arguments: &'static [PromptArgument],
    /// What the user says. The arguments given are listed after it.
    #[serde(skip)]
    pub text: &'static str,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct PromptArgument {
    pub(super) name: &'static str,
    description: &'static str,
    required: bool,
    /// Checks the value and gives it as JSON, so that whatever the user typed stays a quoted string.
    #[serde(skip)]
    read: fn(&str, &Value) -> ToolResult<Option<String>>,
    #[serde(skip)]
    pub(super) completer: Option<Completer>,
}

impl PromptArgument {
    /// An optional argument, which is checked as a tool's argument of type `T` is.
    pub const fn new<T: DeserializeOwned + Serialize>(name: &'static str, description: &'static str) -> Self {
        Self { name, description, required: false, read: read::<T>, completer: None }
    }

    /// An optional `expirationAt`.
    pub const fn expiry(description: &'static str) -> Self {
        Self { read: read_expiry, ..Self::new::<ExpiryArg>("expirationAt", description) }
    }

    #[must_use]
    pub const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    #[must_use]
    pub const fn completed_by(self, completer: Completer) -> Self {
        Self { completer: Some(completer), ..self }
    }
}

fn read<T: DeserializeOwned + Serialize>(name: &str, value: &Value) -> ToolResult<Option<String>> {
    Ok(args::parse_one::<T>(name, value)?.map(|value| to_json(&value)))
}

/// A day is passed on as it is, for the tools to resolve.
fn read_expiry(name: &str, value: &Value) -> ToolResult<Option<String>> {
    args::day(value).map_or_else(|| read::<ExpiryArg>(name, value), |day| Ok(Some(to_json(&day.to_string()))))
}

pub(super) fn find<'a>(prompts: &'a [Prompt], name: &str) -> Result<&'a Prompt, RpcError> {
    let prompt = prompts.iter().find(|prompt| prompt.name == name);
    prompt.ok_or_else(|| RpcError::invalid_params(format!("Unknown prompt: {}.", quotable(name))))
}

pub(super) fn get(prompts: &[Prompt], params: &Value) -> Result<Value, RpcError> {
    let prompt = find(prompts, required_text(params, "name")?)?;
    let given = params.get("arguments").unwrap_or(&Value::Null);
    let known: Vec<&str> = prompt.arguments.iter().map(|argument| argument.name).collect();
    if let Some(name) = given.as_object().and_then(|given| given.keys().find(|name| !known.contains(&name.as_str()))) {
        let fix = format!("This prompt takes: {}.", known.join(", "));
        return Err(ToolError::argument(quotable(name), "is not a known argument.", fix).into());
    }
    let mut text = prompt.text.to_owned();
    for &PromptArgument { name, required, read, description, .. } in prompt.arguments {
        match read(name, given.get(name).unwrap_or(&Value::Null))? {
            Some(value) => text.push_str(&format!("\n\n{name}: {value}")),
            None if required => return Err(ToolError::argument(name, "is required.", format!("{description}.")).into()),
            None => {}
        }
    }
    let message = json!({ "role": "user", "content": { "type": "text", "text": text } });
    Ok(json!({ "description": prompt.description, "messages": [message] }))
}
