//! A tool's entry in `tools/list`, which a model pays for in every conversation, and its fuller one in the reference.

use serde::Serialize;
use serde_json::{Value, json};

use super::schema::Object;
use super::{Effect, Tool};

/// In a description, this starts what only the reference says.
const MORE: &str = "More: ";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    name: &'static str,
    title: &'static str,
    description: String,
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
        self.entry(|text| text.split(MORE).next().unwrap_or_default().trim_end_matches([' ', '.']).to_owned())
    }

    /// The same entry with each description whole.
    pub fn reference(&self) -> String {
        self.entry(|text| text.replace(MORE, ""))
    }

    fn entry(&self, word: fn(&str) -> String) -> String {
        let mut schemas = (self.schemas)();
        reword(&mut schemas.input, word);
        if self.has_default_wallet {
            schemas.make_optional("wallet");
        }
        let listing = Listing {
            name: self.name,
            title: self.title,
            description: word(self.description),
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

/// Rewrites each description in a schema, and drops one of which nothing is left.
fn reword(schema: &mut Object, word: fn(&str) -> String) {
    let description = schema.remove("description").as_ref().and_then(Value::as_str).map(word);
    schema.extend(description.filter(|text| !text.is_empty()).map(|text| ("description".to_owned(), text.into())));
    if let Some(Value::Object(items)) = schema.get_mut("items") {
        reword(items, word);
    }
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.values_mut().filter_map(Value::as_object_mut).for_each(|property| reword(property, word));
    }
}
