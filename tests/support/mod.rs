//! The server over an in-process sandbox, with a host that records requests, injects faults and owns the clock.
//!
//! A test binary takes this in with `#[path = "../support/mod.rs"] mod support;`.

#![allow(dead_code, unused_imports, reason = "each test binary uses a part")]
#![allow(clippy::unwrap_used, clippy::panic, clippy::indexing_slicing)]

pub mod damage;
pub mod fuzzer;
mod host;
pub mod listings;

use std::sync::Arc;

use hashpower_mcp::mcp::Server;
use hashpower_mcp::{App, Config, Context, ToolError, ToolResult};
use hashpower_sandbox::Sandbox;
pub use host::{Fault, Seen, TestHost};
use serde_json::Value;

pub struct Rig {
    pub sandbox: Arc<Sandbox>,
    pub host: Arc<TestHost>,
    pub app: Arc<App>,
    pub server: Server,
}

impl Rig {
    /// A server on a seeded market of its own.
    pub fn seeded() -> Self {
        Self::on(Sandbox::seeded().unwrap())
    }

    /// A server that shares no reads, so that each call sees what the test has just done.
    pub fn on(sandbox: impl Into<Arc<Sandbox>>) -> Self {
        Self::with_variables(sandbox, &[])
    }

    /// As [`Rig::on`], with `variables` taking precedence.
    pub fn with_variables(sandbox: impl Into<Arc<Sandbox>>, variables: &[(&str, &str)]) -> Self {
        let sandbox: Arc<Sandbox> = sandbox.into();
        let host: Arc<TestHost> = Arc::default();
        let defaults = [
            ("HASHPOWER_ENV", "sandbox"),
            ("HASHPOWER_SANDBOX_URL", sandbox.url()),
            ("HASHPOWER_DOCS_URL", sandbox.url()),
            ("HASHPOWER_SHARE_MS", "0"),
        ];
        let app = App::new(Config::from_pairs(&[&defaults, variables].concat()).unwrap(), host.clone());
        Self { server: Server::keyless(app.config.network), sandbox, host, app }
    }

    /// For calling a tool's typed function.
    pub fn context(&self) -> Context {
        Context::new(&self.app)
    }

    /// A tool's JSON result, or its Markdown as a string.
    pub async fn try_call(&self, tool: &str, arguments: Value) -> ToolResult<Value> {
        let rendered = self.server.call(&self.context(), tool, arguments).await?;
        Ok(rendered.json.as_deref().map_or_else(|| rendered.text().into(), |json| serde_json::from_str(json).unwrap()))
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Value {
        self.try_call(tool, arguments.clone()).await.unwrap_or_else(|error| panic!("{tool} {arguments}: {error}"))
    }

    pub async fn call_err(&self, tool: &str, arguments: Value) -> ToolError {
        match self.try_call(tool, arguments.clone()).await {
            Ok(result) => panic!("{tool} {arguments} succeeded: {result}"),
            Err(error) => error,
        }
    }
}
