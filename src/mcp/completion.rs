//! Suggestions for an argument as a user types.

use serde_json::{Value, json};

use super::jsonrpc::{RpcError, text_at};
use super::resources::RULES_TEMPLATE;
use super::{Server, prompts};
use crate::Context;
use crate::documents::DOCUMENTS;

/// The specification's limit.
const MAX_VALUES: usize = 100;

pub(super) async fn complete(server: &Server, cx: &Context, params: &Value) -> Result<Value, RpcError> {
    let argument = text_at(params, "/argument/name").unwrap_or_default();
    let mut values = match text_at(params, "/ref/type") {
        Some("ref/resource") if text_at(params, "/ref/uri") == Some(RULES_TEMPLATE) && argument == "slug" => {
            DOCUMENTS.iter().map(|page| page.slug.to_owned()).collect()
        }
        Some("ref/resource") => Vec::new(),
        Some("ref/prompt") => {
            let prompt = prompts::find(server.prompts(), text_at(params, "/ref/name").unwrap_or_default())?;
            match prompt.arguments.iter().find(|declared| declared.name == argument).and_then(|found| found.completer) {
                Some(completer) => completer(cx).await?,
                None => Vec::new(),
            }
        }
        _ => return Err(RpcError::invalid_params("params.ref.type must be ref/prompt or ref/resource.")),
    };
    let typed = text_at(params, "/argument/value").unwrap_or_default().trim().to_lowercase();
    values.retain(|value| value.starts_with(&typed));
    let total = values.len();
    values.truncate(MAX_VALUES);
    Ok(json!({ "completion": { "values": values, "total": total, "hasMore": total > MAX_VALUES } }))
}
