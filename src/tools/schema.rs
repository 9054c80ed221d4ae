//! A tool's schemas, in the plain style that every model vendor accepts: no references, combinators or formats,
//! and for arguments one type per property. They do not say that other arguments are refused, which would cost tokens
//! in every conversation: the refusal says it.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::Output;
use crate::args::Detail;

pub(super) type Object = Map<String, Value>;

/// Levels of objects that a result's schema spells out. Deeper ones mostly repeat another tool's whole result.
const OUTPUT_DEPTH: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Input,
    Output,
}

impl Side {
    const fn keywords(self) -> &'static [&'static str] {
        match self {
            Self::Input => &[
                "type",
                "properties",
                "required",
                "items",
                "enum",
                "description",
                "default",
                "minimum",
                "maximum",
                "minItems",
                "maxItems",
            ],
            Self::Output => &["type", "properties", "required", "items", "enum", "additionalProperties"],
        }
    }
}

#[derive(Debug)]
pub(super) struct Schemas {
    pub(super) input: Object,
    pub(super) output: Option<Object>,
}

impl Schemas {
    pub(super) fn of<A: JsonSchema, O: Output>() -> Self {
        let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
        let input = settings.clone().for_deserialize().into_generator().into_root_schema_for::<A>();
        let mut input = simplify(input.to_value(), Side::Input);
        input.remove("description");
        let output = O::schema(&mut settings.for_serialize().into_generator());
        let mut output = output.map(|schema| simplify(schema.to_value(), Side::Output));
        output.iter_mut().for_each(|schema| prune(schema, OUTPUT_DEPTH));
        let mut schemas = Self { input, output };
        if O::HAS_BRIEF_FORM {
            schemas.allow_brief();
        }
        schemas
    }

    /// Lists `detail`, and requires of a result only what a brief one always has.
    fn allow_brief(&mut self) {
        let choices = [Detail::Full, Detail::Brief];
        let meaning = "More: See [brief results](brief.md). Default: `full`.";
        add_property(&mut self.input, "detail", json!({ "type": "string", "enum": choices, "description": meaning }));
        if let Some(output) = &mut self.output {
            require_nothing(output);
            output.insert("required".into(), json!(["summary", "network"]));
            add_property(output, "detail", json!({ "type": "string", "enum": choices }));
        }
    }

    pub(super) fn make_optional(&mut self, argument: &str) {
        let mut required = take_list(&mut self.input, "required");
        required.retain(|name| name != argument);
        put_list(&mut self.input, "required", required);
    }
}

fn simplify(schema: Value, side: Side) -> Object {
    let Value::Object(mut schema) = schema else { return Object::new() };
    if let Some(constant) = schema.remove("const") {
        schema.insert("enum".into(), json!([constant]));
    }
    for (keyword, value) in &mut schema {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(properties)) => {
                properties.values_mut().for_each(|property| *property = simplify(property.take(), side).into());
            }
            ("items" | "additionalProperties", inner @ Value::Object(_)) => {
                *inner = simplify(inner.take(), side).into()
            }
            ("description", Value::String(text)) => *text = text.split_whitespace().collect::<Vec<_>>().join(" "),
            _ => {}
        }
    }
    for combinator in ["allOf", "anyOf", "oneOf"] {
        let is_kept = |part: &Value| side == Side::Output || part.get("type").is_none_or(|name| name != "null");
        let parts = take_list(&mut schema, combinator).into_iter().filter(is_kept).map(|part| simplify(part, side));
        let parts = if combinator == "allOf" { parts.collect() } else { Vec::from_iter(parts.reduce(either)) };
        schema = parts.into_iter().fold(schema, both);
    }
    if let Some(Value::String(unit)) = schema.remove("unit") {
        let meaning = schema.get("description").and_then(Value::as_str);
        let description = meaning.map_or_else(|| unit.clone(), |meaning| format!("{unit}. {meaning}"));
        schema.insert("description".into(), description.into());
    }
    schema.retain(|keyword, value| side.keywords().contains(&keyword.as_str()) && !value.is_null());
    schema.retain(|keyword, value| keyword == "default" || !value.is_boolean());

    let mut types = take_list(&mut schema, "type");
    if side == Side::Input {
        // An optional argument is one that `required` leaves out.
        types.retain(|name| name != "null");
        if let Some(Value::Array(choices)) = schema.get_mut("enum") {
            choices.retain(|choice| !choice.is_null());
        }
        if types == ["object"] {
            schema.entry("properties").or_insert_with(|| json!({}));
        }
    }
    if types == ["array"] {
        schema.entry("items").or_insert_with(|| json!({}));
    }
    put_types(&mut schema, types);
    schema
}

fn prune(schema: &mut Object, depth: usize) {
    if depth == 0 {
        schema.retain(|keyword, _| keyword != "properties" && keyword != "required");
    }
    if let Some(Value::Object(items)) = schema.get_mut("items") {
        prune(items, depth);
    }
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.values_mut().filter_map(Value::as_object_mut).for_each(|property| prune(property, depth - 1));
    }
}

fn add_property(schema: &mut Object, name: &str, property: Value) {
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.insert(name.to_owned(), property);
    }
}

fn require_nothing(schema: &mut Object) {
    schema.remove("required");
    for (keyword, inner) in schema {
        match (keyword.as_str(), inner) {
            ("properties", Value::Object(properties)) => {
                properties.values_mut().filter_map(Value::as_object_mut).for_each(require_nothing);
            }
            (_, Value::Object(inner)) => require_nothing(inner),
            _ => {}
        }
    }
}

/// The closest plain schema that accepts whatever `a` or `b` does.
fn either(mut a: Object, mut b: Object) -> Object {
    let a_types = take_list(&mut a, "type");
    let b_types = take_list(&mut b, "type");
    if a_types.is_empty() || b_types.is_empty() {
        return Object::new();
    }
    for (schema, types) in [(&mut a, &a_types), (&mut b, &b_types)] {
        schema.remove("description");
        if *types == ["null"] {
            schema.insert("enum".into(), json!([null]));
        }
    }
    let shared = |name: &str| [&a_types, &b_types].iter().all(|types| types.iter().any(|listed| listed == name));
    let a_choices = take_list(&mut a, "enum");
    let b_choices = take_list(&mut b, "enum");
    if !a_choices.is_empty() && !b_choices.is_empty() {
        a.insert("enum".into(), union(a_choices, b_choices).into());
    }
    if shared("object") {
        let mut required = take_list(&mut a, "required");
        let also_required = take_list(&mut b, "required");
        required.retain(|name| also_required.contains(name));
        put_list(&mut a, "required", required);
        merge_properties(&mut a, &mut b, either);
    }
    if let (true, Some(Value::Object(ours)), Some(Value::Object(theirs))) =
        (shared("array"), a.get("items").cloned(), b.remove("items"))
    {
        a.insert("items".into(), either(ours, theirs).into());
    }
    b.extend(a);
    put_types(&mut b, union(a_types, b_types));
    b
}

/// A schema with the constraints of `a` and `b`, preferring the words of `a`.
fn both(mut a: Object, mut b: Object) -> Object {
    let required = union(take_list(&mut a, "required"), take_list(&mut b, "required"));
    put_list(&mut a, "required", required);
    merge_properties(&mut a, &mut b, both);
    b.extend(a);
    b
}

fn merge_properties(into: &mut Object, from: &mut Object, merge: fn(Object, Object) -> Object) {
    let Some(Value::Object(incoming)) = from.remove("properties") else { return };
    let Value::Object(properties) = into.entry("properties").or_insert_with(|| json!({})) else { return };
    for (name, theirs) in incoming {
        let merged = match (properties.remove(&name), theirs) {
            (Some(Value::Object(ours)), Value::Object(theirs)) => merge(ours, theirs).into(),
            (_, theirs) => theirs,
        };
        properties.insert(name, merged);
    }
}

fn union(mut a: Vec<Value>, mut b: Vec<Value>) -> Vec<Value> {
    b.retain(|value| !a.contains(value));
    a.extend(b);
    a
}

fn take_list(schema: &mut Object, keyword: &str) -> Vec<Value> {
    match schema.remove(keyword) {
        Some(Value::Array(values)) => values,
        single => Vec::from_iter(single),
    }
}

fn put_list(schema: &mut Object, keyword: &str, values: Vec<Value>) {
    if !values.is_empty() {
        schema.insert(keyword.into(), values.into());
    }
}

fn put_types(schema: &mut Object, types: Vec<Value>) {
    match <[Value; 1]>::try_from(types) {
        Ok([single]) => drop(schema.insert("type".into(), single)),
        Err(types) => put_list(schema, "type", types),
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;
    use crate::args::{Both, Count};
    use crate::tools::Markdown;

    #[test]
    fn arguments_get_one_type_each_and_no_combinator() {
        #[derive(Deserialize, JsonSchema)]
        enum Store {
            /// A documented variant makes schemars write `oneOf`.
            File,
            Keychain,
        }
        #[derive(JsonSchema)]
        #[expect(dead_code)]
        struct First {
            /// Where it
            /// goes.
            store: Option<Store>,
        }
        #[derive(JsonSchema)]
        #[expect(dead_code)]
        struct Second {
            levels: Count<1, 50>,
        }
        let expected = json!({
            "type": "object",
            "required": ["levels"],
            "properties": {
                "store": { "type": "string", "enum": ["Keychain", "File"], "description": "Where it goes." },
                "levels": { "type": "integer", "minimum": 1, "maximum": 50 },
            },
        });
        assert_eq!(Value::from(Schemas::of::<Both<First, Second>, Markdown>().input), expected);
    }

    #[test]
    fn alternatives_in_a_result_merge_into_one_object_that_accepts_each() {
        let variant = |ok: bool, key: &str| {
            let properties = json!({ "ok": { "type": "boolean", "const": ok }, key: { "type": "string" } });
            json!({ "type": "object", "required": ["ok", key], "properties": properties })
        };
        let schema = json!({ "anyOf": [variant(true, "value"), variant(false, "error"), { "type": "null" }] });
        let expected = json!({
            "type": ["object", "null"],
            "required": ["ok"],
            "properties": {
                "ok": { "type": "boolean", "enum": [true, false] },
                "value": { "type": "string" },
                "error": { "type": "string" },
            },
        });
        assert_eq!(Value::from(simplify(schema, Side::Output)), expected);
    }
}
