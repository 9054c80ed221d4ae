//! The rules, the deployments and the views, as resources.

use serde_json::{Value, json};

use super::Server;
use super::jsonrpc::RpcError;
use super::revision::Era;
use crate::args::looks_secret;
use crate::documents::DOCUMENTS;
use crate::{Context, views};

const DEPLOYMENTS: &str = "hashpower://deployments";
const RULES: &str = "hashpower://rules/";
pub(super) const RULES_TEMPLATE: &str = "hashpower://rules/{slug}";
const MARKDOWN: &str = "text/markdown";
const JSON: &str = "application/json";

pub(super) fn list() -> Value {
    let entry = |uri: &str, name: &str, title: &str, description: &str, mime_type: &str| json!({ "uri": uri, "name": name, "title": title, "description": description, "mimeType": mime_type });
    let rules = DOCUMENTS
        .iter()
        .map(|page| entry(&format!("{RULES}{}", page.slug), page.slug, page.title, page.blurb, MARKDOWN));
    let deployments =
        entry(DEPLOYMENTS, "deployments", "Deployments", "Chain id, contract addresses and subgraphs", JSON);
    let views =
        views::VIEWS.iter().map(|view| entry(view.uri, view.name, view.title, view.description, views::MIME_TYPE));
    json!({ "resources": Value::from_iter(rules.chain([deployments]).chain(views)) })
}

pub(super) fn templates() -> Value {
    json!({ "resourceTemplates": [{
        "uriTemplate": RULES_TEMPLATE,
        "name": "rules",
        "title": "Market rules",
        "description": "One page of the exchange's rules",
        "mimeType": MARKDOWN,
    }] })
}

pub(super) async fn read(server: &Server, cx: &Context, uri: &str, era: Era) -> Result<Value, RpcError> {
    let not_found = || {
        let code = if era == Era::Stateless { RpcError::INVALID_PARAMS } else { RpcError::RESOURCE_NOT_FOUND };
        let data = if looks_secret(uri) { Value::Null } else { json!({ "uri": uri }) };
        RpcError::new(code, "Resource not found. resources/list names them all.").with_data(data)
    };
    if let Some(view) = views::VIEWS.iter().find(|view| view.uri == uri) {
        let meta = json!({ "ui": { "prefersBorder": true } });
        return Ok(
            json!({ "contents": [{ "uri": uri, "mimeType": views::MIME_TYPE, "text": view.html(), "_meta": meta }] }),
        );
    }
    let (content, mime_type) = match uri.strip_prefix(RULES) {
        Some(slug) if !slug.trim().is_empty() => (server.rules(cx, Some(slug)).await, MARKDOWN),
        None if uri == DEPLOYMENTS => (server.deployments(cx).await, JSON),
        _ => return Err(not_found()),
    };
    match content {
        Ok(rendered) => Ok(json!({ "contents": [{ "uri": uri, "mimeType": mime_type, "text": rendered.text() }] })),
        Err(error) if error.retryable => Err(error.into()),
        Err(_) => Err(not_found()),
    }
}
