//! A tool's entry in `tools/list`.

use serde::Serialize;
use serde_json::{Value, json};

use super::schema::Object;
use super::{Effect, Tool};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    name: &'static str,
    title: &'static str,
    description: &'static str,
    input_schema: Object,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_schema: Option<Object>,
    annotations: Value,
    #[serde(rename = "_meta", skip_serializing_if = "Option::is_none")]
    meta: Option<Value>,
}

impl Tool {
    /// This tool's entry in `tools/list`, as one line of JSON.
    pub fn listing(&self) -> String {
        let mut schemas = (self.schemas)();
        if self.has_default_wallet {
            schemas.make_optional("wallet");
        }
        let listing = Listing {
            name: self.name,
            title: self.title,
            description: self.description,
            input_schema: schemas.input,
            output_schema: schemas.output,
            annotations: json!({
                "readOnlyHint": !matches!(self.effect, Effect::Write { .. }),
                "destructiveHint": self.effect == Effect::Write { destructive: true },
                "idempotentHint": true,
                "openWorldHint": self.effect != Effect::Local,
            }),
            meta: self.view.map(|uri| json!({ "ui": { "resourceUri": uri }, "ui/resourceUri": uri })),
        };
        serde_json::to_string(&listing).unwrap_or_default()
    }
}
