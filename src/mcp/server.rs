//! A named set of tools, and the record of calls to them.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::Serialize;
use serde_json::Value;

use super::jsonrpc::to_json;
use crate::args::{nearest, quotable};
use crate::tools::{self, Rendered, Tool};
use crate::{Context, Network, ToolError, ToolResult, expiry_days};

/// What a client is offered. It holds no configuration: each request brings a [`Context`].
#[derive(Debug)]
pub struct Server {
    name: String,
    instructions: String,
    tools: Vec<(Tool, Counts)>,
    list: fn(&Self) -> String,
    listed: OnceLock<String>,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Counts {
    calls: AtomicU64,
    errors: AtomicU64,
}

/// The log line of a call. It holds nothing that the caller wrote.
#[derive(Serialize)]
struct CallRecord<'a> {
    event: &'static str,
    id: String,
    tool: &'static str,
    ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<&'a str>,
    ms: u64,
    subrequests: u32,
}

impl Server {
    /// The keyless server, with every tool. It lists them from the stored catalogue, so a cold start builds no schema.
    pub fn keyless(network: Network) -> Self {
        let list = |_: &Self| tools::CATALOG.lines().collect::<Vec<_>>().join(",");
        Self::with_list(network.server_name().to_owned(), super::instructions(network), tools::all(), list)
    }

    /// A server for another set of tools.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn new(name: impl Into<String>, instructions: impl Into<String>, tools: Vec<Tool>) -> Self {
        let list = |server: &Self| server.tools().map(Tool::listing).collect::<Vec<_>>().join(",");
        Self::with_list(name.into(), instructions.into(), tools, list)
    }

    fn with_list(name: String, instructions: String, tools: Vec<Tool>, list: fn(&Self) -> String) -> Self {
        let tools = tools.into_iter().map(|tool| (tool, Counts::default())).collect();
        Self { name, instructions, tools, list, listed: OnceLock::new() }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn instructions(&self) -> &str {
        &self.instructions
    }

    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.tools.iter().map(|(tool, _)| tool)
    }

    /// The tool of that name, or an error that names the nearest.
    pub fn tool(&self, name: &str) -> ToolResult<&Tool> {
        self.entry(name).map(|(tool, _)| tool)
    }

    fn entry(&self, name: &str) -> ToolResult<&(Tool, Counts)> {
        self.tools.iter().find(|(tool, _)| tool.name == name).ok_or_else(|| {
            let fix = match nearest(name, self.tools().map(|tool| tool.name)) {
                Some(nearest) => format!("The nearest is {nearest}."),
                None => "Use a name from this server's list of tools.".to_owned(),
            };
            ToolError::new(ToolError::UNKNOWN_TOOL, format!("Unknown tool: {}.", quotable(name)), fix)
        })
    }

    /// The entries of `tools/list`, joined by commas.
    pub(crate) fn listings(&self) -> &str {
        self.listed.get_or_init(|| (self.list)(self))
    }

    /// Calls and errors for each tool since this instance started.
    pub(crate) fn counts(&self) -> impl Iterator<Item = (&'static str, &Counts)> {
        self.tools.iter().map(|(tool, counts)| (tool.name, counts))
    }

    /// Runs a tool for a client, and counts and logs the call.
    pub async fn call(&self, cx: &Context, name: &str, mut arguments: Value) -> ToolResult<Rendered> {
        let (tool, counts) = self.entry(name)?;
        let started_ms = cx.host().now_ms();
        let result = match expiry_days::resolve(cx, &mut arguments).await {
            Ok(()) => tool.call(cx, arguments).await,
            Err(error) => Err(error),
        };
        let code = result.as_ref().err().filter(|_| !cx.awaits_confirmation()).map(|error| &*error.code);
        counts.calls.fetch_add(1, Ordering::Relaxed);
        counts.errors.fetch_add(code.is_some().into(), Ordering::Relaxed);
        cx.host().log(&to_json(&CallRecord {
            event: "tool_call",
            id: format!("{:016x}", cx.host().random()),
            tool: tool.name,
            ok: code.is_none(),
            code,
            ms: cx.host().now_ms().saturating_sub(started_ms),
            subrequests: cx.subrequests(),
        }));
        result
    }

    /// Runs a tool for a resource or a page that has the same content.
    pub(crate) async fn consult(&self, cx: &Context, name: &str, arguments: Value) -> ToolResult<Rendered> {
        self.tool(name)?.call(cx, arguments).await
    }
}
