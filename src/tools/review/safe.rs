//! The file that Safe's Transaction Builder imports.

use alloy_primitives::{Address, keccak256};
use hashpower_core::compact::sort;
use serde_json::{Value, json};

use crate::Context;
use crate::trade::Step;

pub(super) fn file<'a>(cx: &Context, safe: Address, title: &str, steps: impl Iterator<Item = &'a Step>) -> Value {
    let (descriptions, transactions): (Vec<&str>, Vec<Value>) = steps
        .map(|step| (&*step.description, json!({ "to": step.to, "value": step.value, "data": step.data })))
        .unzip();
    let mut file = json!({
        "version": "1.0",
        "chainId": cx.config().network.chain_id().to_string(),
        "createdAt": cx.host().now_ms(),
        "meta": { "name": null, "description": descriptions.join("; "), "createdFromSafeAddress": safe.to_checksum(None) },
        "transactions": transactions,
    });
    // The app warns of a file whose checksum is missing or wrong. It leaves the name out, so that a batch can be renamed.
    let checksum = keccak256(checksummed_text(&file)).to_string();
    if let Some(meta) = file.get_mut("meta").and_then(Value::as_object_mut) {
        meta.insert("name".to_owned(), format!("Hashpower: {title}").into());
        meta.insert("checksum".to_owned(), checksum.into());
    }
    file
}

/// The app's own form of JSON: an object is the list of its sorted keys, and then each value with a comma after it.
fn checksummed_text(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(checksummed_text).collect::<Vec<_>>().join(",")),
        Value::Object(object) => {
            let mut keys: Vec<&String> = object.keys().collect();
            sort(&mut keys);
            let values: String =
                keys.iter().filter_map(|key| object.get(*key)).map(|value| checksummed_text(value) + ",").collect();
            format!("{{{}{values}}}", json!(keys))
        }
        plain => plain.to_string(),
    }
}
