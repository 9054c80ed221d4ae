//! The OpenAPI document for `/api/v1`, from the same listings as `tools/list`.

use hashpower_core::compact::CollectTree;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::VERSION;
use crate::mcp::Server;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    name: String,
    title: String,
    description: String,
    input_schema: Value,
    output_schema: Option<Value>,
}

pub(super) fn document(server: &Server) -> String {
    let listings = format!("[{}]", server.listings_where(|_| true));
    let listings: Vec<Listing> = serde_json::from_str(&listings).unwrap_or_default();
    let paths: Map<String, Value> = listings
        .into_iter()
        .map(|tool| (format!("/api/v1/{}", tool.name), json!({ "post": operation(tool) })))
        .collect_tree();
    let text = json!({ "type": "string" });
    let error = json!({
        "type": "object",
        "required": ["code", "cause", "fix", "retryable"],
        "properties": {
            "code": text, "cause": text, "fix": text, "retryable": { "type": "boolean" }, "details": { "type": "object" },
        },
    });
    let failure = json!({ "type": "object", "required": ["error"], "properties": { "error": error } });
    let document = json!({
        "openapi": "3.1.0",
        "info": { "title": server.name(), "version": VERSION, "description": server.instructions() },
        "servers": [{ "url": "/" }],
        "paths": paths,
        "components": { "responses": { "Error": {
            "description": "400 bad arguments, 404 not found, 422 refused, 429 too many requests, 502 or 503 upstream trouble",
            "content": { "application/json": { "schema": failure } },
        } } },
    });
    document.to_string()
}

fn operation(tool: Listing) -> Value {
    let content = match tool.output_schema {
        Some(schema) => json!({ "application/json": { "schema": schema } }),
        None => json!({ "text/markdown": { "schema": { "type": "string" } } }),
    };
    json!({
        "operationId": tool.name,
        "summary": tool.title,
        "description": tool.description,
        "requestBody": {
            "required": tool.input_schema.get("required").is_some(),
            "content": { "application/json": { "schema": tool.input_schema } },
        },
        "responses": {
            "200": { "description": "The result", "content": content },
            "default": { "$ref": "#/components/responses/Error" },
        },
    })
}
