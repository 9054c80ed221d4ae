//! What is wrong with one answer, or worth a look.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;

const MAX_LINE_CHARS: usize = 300;

/// What was found, by path. A list's rows share one path, so a fault in all of them is reported once.
#[derive(Debug, Default)]
pub(super) struct Findings {
    pub(super) failures: BTreeMap<String, String>,
    pub(super) notes: BTreeMap<String, String>,
}

impl Findings {
    /// Judges an answer against this release's schema.
    pub(super) fn of(answer: &Result<Value, String>, schema: Option<&Value>) -> Self {
        let mut findings = Self::default();
        match answer {
            Ok(answer) => findings.inspect("", answer, schema.unwrap_or(&Value::Null)),
            Err(error) => findings.fail("", error),
        }
        findings
    }

    pub(super) fn has_failure(&self) -> bool {
        !self.failures.is_empty()
    }

    pub(super) fn verdict(&self) -> &'static str {
        match (self.has_failure(), self.notes.is_empty()) {
            (true, _) => "FAIL",
            (false, false) => "note",
            (false, true) => "ok  ",
        }
    }

    pub(super) fn fail(&mut self, path: &str, what: impl Into<String>) {
        self.failures.entry(path.to_owned()).or_insert_with(|| what.into());
    }

    pub(super) fn note(&mut self, path: &str, what: impl Into<String>) {
        self.notes.entry(path.to_owned()).or_insert_with(|| what.into());
    }

    /// Looks for departures from the schema, and for the server's own reports of gaps and inexact figures.
    fn inspect(&mut self, path: &str, value: &Value, schema: &Value) {
        let allowed =
            schema.get("type").map(|types| types.as_array().map_or(std::slice::from_ref(types), Vec::as_slice));
        let is_allowed = |name: &Value| name == type_name(value) || (name == "integer" && value.is_number());
        if allowed.is_some_and(|allowed| !allowed.iter().any(is_allowed)) {
            return self.fail(path, format!("is {}, which this release does not expect", type_name(value)));
        }
        for item in value.as_array().into_iter().flatten() {
            self.inspect(&format!("{path}[]"), item, schema.get("items").unwrap_or(&Value::Null));
        }
        let Some(members) = value.as_object() else { return };
        let required = schema.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
        required.filter(|key| !members.contains_key(*key)).for_each(|key| self.fail(&join(path, key), "is missing"));
        for (key, member) in members {
            let inner = join(path, key);
            match (key.as_str(), member) {
                ("error", Value::String(error)) => self.fail(path, error),
                ("exact", Value::Bool(false)) => self.note(&inner, "the model does not reproduce the chain's figures"),
                ("warnings", Value::Array(warnings)) => {
                    for (index, warning) in warnings.iter().filter_map(Value::as_str).enumerate() {
                        self.note(&format!("{inner}[{index}]"), warning);
                    }
                }
                _ => {}
            }
            let schema = schema.get("properties").and_then(|properties| properties.get(key));
            self.inspect(&inner, member, schema.unwrap_or(&Value::Null));
        }
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (path, what) in self.failures.iter().chain(&self.notes) {
            let line = if path.is_empty() { what.clone() } else { format!("{path}: {what}") };
            // The text comes from a server, and must not drive the terminal.
            let line: String = line.chars().filter(|c| !c.is_control()).take(MAX_LINE_CHARS).collect();
            writeln!(f, "        {line}")?;
        }
        Ok(())
    }
}

pub(super) fn join(path: &str, key: &str) -> String {
    if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }
}

pub(super) fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn departures_from_the_schema_and_gaps_fail() {
        let row = json!({ "type": "object", "required": ["price"], "properties": { "price": { "type": ["string", "null"] } } });
        let schema = json!({ "type": "object", "required": ["mid"], "properties": { "bids": { "items": row } } });
        let ours = json!({ "bids": [{ "price": null }, { "price": 5 }], "tape": { "error": "down" }, "exact": false });
        let findings = Findings::of(&Ok(ours), Some(&schema));
        assert_eq!(Vec::from_iter(findings.failures.keys()), ["bids[].price", "mid", "tape"]);
        assert_eq!(Vec::from_iter(findings.notes.keys()), ["exact"]);
    }
}
