//! Just enough of an MCP client for a stateless server that answers in JSON, as ours and the public one do.

use std::time::Duration;

use hashpower_mcp::config::SecretUrl;
use hashpower_mcp::host::USER_AGENT;
use serde_json::{Value, json};

const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug)]
pub(super) struct Remote {
    url: SecretUrl,
    client: reqwest::Client,
}

impl Remote {
    /// Takes the server's address with or without `/mcp`.
    pub(super) fn new(url: &str) -> Result<Self, String> {
        let base = url.trim().trim_end_matches('/').trim_end_matches("/mcp");
        let url = SecretUrl::parse(&format!("{base}/mcp")).ok_or("it must start with http:// or https://")?;
        let client = reqwest::Client::builder().user_agent(USER_AGENT).timeout(TIMEOUT).build();
        Ok(Self { url, client: client.map_err(|error| error.to_string())? })
    }

    pub(super) async fn tool_names(&self) -> Result<Vec<String>, String> {
        let listed = self.request("tools/list", json!({})).await?;
        let tools = listed.get("tools").and_then(Value::as_array).into_iter().flatten();
        Ok(tools.filter_map(|tool| tool.get("name")?.as_str().map(str::to_owned)).collect())
    }

    /// A tool's text block, parsed if it is JSON.
    pub(super) async fn call(&self, tool: &str, arguments: &Value) -> Result<Value, String> {
        let result = self.request("tools/call", json!({ "name": tool, "arguments": arguments })).await?;
        let text = result.pointer("/content/0/text").and_then(Value::as_str).ok_or("the result has no text block")?;
        if result.get("isError").is_some_and(|flag| flag == true) {
            return Err(text.to_owned());
        }
        Ok(serde_json::from_str(text).unwrap_or_else(|_| text.into()))
    }

    async fn request(&self, method: &str, params: Value) -> Result<Value, String> {
        let message = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let post = self.client.post(self.url.expose()).header("accept", "application/json, text/event-stream");
        let response = post.json(&message).send().await.map_err(|_| format!("{} cannot be reached", self.url))?;
        let status = response.status();
        let reply: Value = response.json().await.unwrap_or_default();
        reply.get("result").cloned().ok_or_else(|| {
            let said = reply.pointer("/error/message").and_then(Value::as_str).unwrap_or("no MCP result");
            format!("{} answered HTTP {status}: {said}", self.url)
        })
    }
}
