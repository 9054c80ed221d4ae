//! `detail`, which every tool takes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::lenient::unquoted;
use super::parse_one;
use crate::ToolResult;

/// How much of a result is wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Detail {
    #[default]
    Full,
    Brief,
}

impl Detail {
    /// Takes it out of a call's arguments. No handler sees it, so it cannot change what a call does.
    pub(crate) fn take(arguments: &mut Value) -> ToolResult<Self> {
        if let Some(object) = unquoted(arguments) {
            *arguments = object;
        }
        let given = arguments.as_object_mut().and_then(|object| object.remove("detail"));
        Ok(parse_one("detail", &given.unwrap_or_default())?.unwrap_or_default())
    }
}
