//! What both servers' lists of tools are held to, and the reference that is written from their declarations.

use hashpower_mcp::config::ToolSet;
use hashpower_mcp::tools::Tool;
use serde_json::{Value, json};

/// The arguments that are money or a size, and a word of the unit that each must state.
const UNITS: [(&[&str], &str); 4] = [
    (
        &["price", "amount", "additionalIm", "notional", "maxNetPrice", "takeProfit", "stopLoss", "maxCollateral"],
        "USDC, 6 decimals",
    ),
    (&["quantity", "displayQuantity"], "Contracts; perps have 6 decimals"),
    (&["quantityBtc"], "in bitcoin"),
    (&["lowestPriceUsd"], "Dollars"),
];

/// Fails unless the file holds `generated`. The command `update` rewrites it.
pub fn hold_to(path: &str, generated: &str, update: &str) {
    if std::fs::read_to_string(path).is_ok_and(|stored| stored == generated) {
        return;
    }
    assert!(std::env::var_os("HASHPOWER_UPDATE").is_some(), "{path} is out of date. Run: {update}");
    std::fs::write(path, generated).unwrap();
}

pub fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

fn is_required(schema: &Value, name: &str) -> bool {
    schema["required"].as_array().is_some_and(|required| required.iter().any(|listed| listed == name))
}

fn type_name(schema: &Value) -> String {
    match (schema["enum"].as_array(), schema.get("minimum").zip(schema.get("maximum")), schema.get("items")) {
        (Some(choices), _, _) => {
            choices.iter().map(|choice| format!("`{}`", text(choice))).collect::<Vec<_>>().join(", ")
        }
        (_, Some((minimum, maximum)), _) => format!("{minimum} to {maximum}"),
        (_, _, Some(items)) => format!("list of {}", type_name(items)),
        _ => text(&schema["type"]),
    }
}

fn argument_rows(prefix: &str, schema: &Value) -> String {
    let mut arguments: Vec<_> = properties(schema).collect();
    arguments.sort_by_key(|(name, _)| !is_required(schema, name));
    let row = |(name, argument): (&String, &Value)| {
        let default = match argument.get("default") {
            _ if is_required(schema, name) => "required".to_owned(),
            Some(default) => format!("`{}`", text(default)),
            None => String::new(),
        };
        let meaning = argument["description"].as_str().unwrap_or_default().replace('|', "\\|");
        let inner = argument_rows(&format!("{prefix}{name}[]."), &argument["items"])
            + &argument_rows(&format!("{prefix}{name}."), argument);
        format!("| `{prefix}{name}` | {} | {default} | {meaning} |\n{inner}", type_name(argument))
    };
    arguments.into_iter().map(row).collect()
}

fn section(tool: &Value) -> String {
    let arguments = match argument_rows("", &tool["inputSchema"]) {
        rows if rows.is_empty() => "No arguments.\n".to_owned(),
        rows => format!("| Argument | Type | Default | Meaning |\n| --- | --- | --- | --- |\n{rows}"),
    };
    let keys = properties(&tool["outputSchema"])
        .filter(|(key, _)| !["summary", "network", "warnings"].contains(&key.as_str()));
    let keys: Vec<String> = keys.map(|(key, _)| format!("`{key}`")).collect();
    let result = if keys.is_empty() { "Markdown".to_owned() } else { keys.join(", ") };
    format!("\n## {}\n\n{}\n\n{arguments}\nResult: {result}.\n", text(&tool["name"]), text(&tool["description"]))
}

/// A page with an index, the `conventions` and a section for each tool.
pub fn reference_page(
    title: &str,
    update: &str,
    conventions: &str,
    tools: &[Tool],
    is_in_set: fn(ToolSet, &str) -> bool,
) -> String {
    let row = |tool: &Tool| {
        let sets =
            [ToolSet::Miner, ToolSet::Trader, ToolSet::Reader].into_iter().filter(|set| is_in_set(*set, tool.name));
        format!(
            "| [`{0}`](#{0}) | {1} | {2} |\n",
            tool.name,
            tool.title,
            Vec::from_iter(sets.map(ToolSet::name)).join(", ")
        )
    };
    let index: String = tools.iter().map(row).collect();
    let sections: String =
        tools.iter().map(|tool| section(&serde_json::from_str(&tool.reference()).unwrap())).collect();
    format!(
        "# {title}\n\n<!-- Generated from the declarations by: {update} -->\n\n\
         | Tool | Title | [Smaller sets](clients.md#fewer-tools) |\n| --- | --- | --- |\n{index}\n## Conventions\n\n{conventions}{sections}"
    )
}

/// Counts the compact JSON of each tool's name, description and input schema, as one list.
pub fn assert_read_in_under(limit: usize, listings: &[Value]) {
    let read = |tool: &Value| json!({ "name": tool["name"], "description": tool["description"], "inputSchema": tool["inputSchema"] });
    let total = Value::from_iter(listings.iter().map(read)).to_string().len();
    println!("{} tools in {total} characters", listings.len());
    let sizes: Vec<_> = listings.iter().map(|tool| (text(&tool["name"]), read(tool).to_string().len())).collect();
    assert!(total < limit, "{total} characters. Move what a model can do without behind `More:`. {sizes:?}");
}

/// Holds a listing to what every model vendor accepts, and each amount in it to stating its unit.
pub fn assert_house_style(tool: &Value) {
    let name = text(&tool["name"]);
    assert!(name.len() <= 40 && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_'), "{name}");
    assert!(tool["title"] != "" && tool["description"] != "", "{name}");
    for (key, is_input) in [("inputSchema", true), ("outputSchema", false)] {
        if let Some(schema) = tool.get(key) {
            assert_eq!(schema["type"], "object", "{name}.{key}");
            assert_plain(&name, schema, is_input);
        }
    }
}

fn assert_plain(path: &str, schema: &Value, is_input: bool) {
    let keywords = schema.as_object().unwrap_or_else(|| panic!("{path} is a boolean schema"));
    for banned in ["$ref", "$defs", "anyOf", "oneOf", "allOf", "not", "const", "format"] {
        assert!(!keywords.contains_key(banned), "{path} uses {banned}");
    }
    if is_input {
        assert!(schema["type"].is_string(), "{path} needs exactly one type");
        assert!(schema["type"] != "object" || schema["properties"].is_object(), "{path} needs properties");
        assert!(
            schema["enum"].as_array().into_iter().flatten().all(Value::is_string),
            "{path} has a non-string choice"
        );
        let name = path.rsplit('.').next().unwrap();
        if let Some((_, unit)) = UNITS.iter().find(|(names, _)| names.contains(&name)) {
            assert!(text(&schema["description"]).contains(unit), "{path} does not state its unit");
        }
    }
    if schema["type"] == "array" {
        assert_plain(&format!("{path}[]"), &schema["items"], is_input);
    }
    properties(schema).for_each(|(name, property)| assert_plain(&format!("{path}.{name}"), property, is_input));
}

/// What a client that sends its requests through `ask` is shown.
pub struct Shown {
    pub tools: Vec<String>,
    pub prompts: Vec<String>,
    pub instructions: String,
    /// The instructions, the prompts' texts, and the tools' descriptions and inputs.
    guidance: String,
}

impl Shown {
    pub async fn to(mut ask: impl AsyncFnMut(&str, Value) -> Value) -> Self {
        let names = |list: &Value| list.as_array().unwrap().iter().map(|item| text(&item["name"])).collect();
        let instructions = text(&ask("initialize", json!({})).await["instructions"]);
        let tools = ask("tools/list", json!({})).await["tools"].take();
        let prompts = ask("prompts/list", json!({})).await["prompts"].take();
        let mut guidance = instructions.clone();
        for tool in tools.as_array().unwrap() {
            guidance += &format!(" {} {}", tool["description"], tool["inputSchema"]);
        }
        for prompt in prompts.as_array().unwrap() {
            let required = prompt["arguments"].as_array().unwrap().iter().filter(|it| it["required"] == true);
            let hex = |it: &Value| format!("0x{}", "11".repeat(if it["name"] == "hash" { 32 } else { 20 }));
            let arguments: Value = required.map(|it| (text(&it["name"]), hex(it))).collect();
            let messages = ask("prompts/get", json!({ "name": prompt["name"], "arguments": arguments })).await;
            guidance += &format!(" {}", text(&messages["messages"][0]["content"]["text"]));
        }
        Self { tools: names(&tools), prompts: names(&prompts), instructions, guidance }
    }

    pub fn has(&self, tool: &str) -> bool {
        self.tools.iter().any(|name| name == tool)
    }

    /// Every word in the form of a tool's name is a listed tool's, and the guardrails are all there.
    pub fn assert_leads_only_to_its_tools(&self) {
        let words = self.guidance.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let named: Vec<&str> = words.filter(|word| word.contains('_') && !word.ends_with('_')).collect();
        assert!(named.contains(&"get_account"), "{}", self.instructions);
        assert_eq!(named.into_iter().filter(|name| !self.has(name)).collect::<Vec<_>>(), [""; 0]);
        for guardrail in ["private key", "6 decimals", "liquidated", "`warnings`"] {
            assert!(self.instructions.contains(guardrail), "{guardrail}: {}", self.instructions);
        }
        assert!(self.instructions.len() <= 2_048, "some clients cut the instructions there");
    }
}
