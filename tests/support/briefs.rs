//! What every brief result is held to, on both servers.

use serde_json::Value;

/// Fails unless `brief` says only what `full` does, has its summary and warnings, and has what `schema` requires.
#[track_caller]
pub fn assert_brief_of(brief: &Value, full: &Value, schema: &Value) {
    let mut unmarked = brief.clone();
    assert_eq!(unmarked.as_object_mut().unwrap().remove("detail"), Some("brief".into()), "{brief}");
    assert!(is_part("", &unmarked, full), "{brief}\nis not a part of\n{full}");
    for key in ["summary", "network", "warnings"] {
        assert_eq!(brief.get(key), full.get(key), "{key}");
    }
    assert!(schema["properties"]["detail"].is_object() && has_required(brief, schema), "{brief}\nbreaks\n{schema}");
}

/// Fails unless the `brief` results together are at most a third of the `full` ones.
#[track_caller]
pub fn assert_a_third<'a>(pairs: impl IntoIterator<Item = &'a Pair>) {
    let sizes: Vec<_> = pairs.into_iter().map(|it| (it.brief.to_string().len(), it.full.to_string().len())).collect();
    let brief: usize = sizes.iter().map(|(brief, _)| brief).sum();
    let full: usize = sizes.iter().map(|(_, full)| full).sum();
    assert!(3 * brief <= full, "{brief} of {full} characters: {sizes:?}");
}

/// Both answers to one question.
pub struct Pair {
    pub brief: Value,
    pub full: Value,
}

fn is_part(key: &str, part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Object(part), Value::Object(whole)) => {
            part.iter().all(|(key, value)| whole.get(key).is_some_and(|whole| is_part(key, value, whole)))
        }
        (Value::Array(part), Value::Array(whole)) => {
            let mut rest = whole.iter();
            part.iter().all(|row| rest.any(|whole| is_part(key, row, whole)))
        }
        (Value::String(part), Value::String(whole)) if key == "description" => whole.ends_with(part),
        _ => part == whole,
    }
}

fn has_required(value: &Value, schema: &Value) -> bool {
    match value {
        Value::Object(object) => {
            schema["required"].as_array().into_iter().flatten().all(|key| object.contains_key(key.as_str().unwrap()))
                && object.iter().all(|(key, value)| has_required(value, &schema["properties"][key]))
        }
        Value::Array(rows) => rows.iter().all(|row| has_required(row, &schema["items"])),
        _ => true,
    }
}
