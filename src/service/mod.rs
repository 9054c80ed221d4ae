//! The exchange's servers: which tools, prompts and instructions go behind the protocol.

mod instructions;
pub mod prompts;
mod tool_sets;

use futures_util::future::BoxFuture;
pub use instructions::instructions;
use serde_json::{Value, json};
pub use tool_sets::is_in_set;

use self::prompts::{CHECK_ACCOUNT, EXIT_SAFELY, EXPLAIN_TRANSACTION, HEDGE_MY_FLEET, SCAN_MARKET};
use crate::mcp::{Lookups, Offer, Probe, Server};
use crate::tools::{self, Rendered};
use crate::{Context, Network, ToolResult};

impl Server {
    /// The keyless server, with every tool. It lists them from the stored catalogue, so a cold start builds no schema.
    pub fn keyless(network: Network) -> Self {
        Self::offering(Offer {
            name: network.server_name().to_owned(),
            instructions: instructions(network),
            tools: tools::all(),
            list_tools: |_| tools::CATALOG.lines().map(Into::into).collect(),
            is_in_set,
            prompts: vec![SCAN_MARKET, CHECK_ACCOUNT, EXPLAIN_TRANSACTION, EXIT_SAFELY, HEDGE_MY_FLEET],
            lookups: &MarketLookups,
        })
    }

    /// A server for another set of tools. It starts with the prompts that name no builder of unsigned transactions.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn new(name: impl Into<String>, instructions: impl Into<String>, tools: Vec<tools::Tool>) -> Self {
        Self::offering(Offer {
            name: name.into(),
            instructions: instructions.into(),
            tools,
            list_tools: |server| server.tools().map(|tool| tool.listing().into()).collect(),
            is_in_set,
            prompts: vec![SCAN_MARKET, CHECK_ACCOUNT, EXPLAIN_TRANSACTION, HEDGE_MY_FLEET],
            lookups: &MarketLookups,
        })
    }
}

/// Answers with the tools that have the same content.
#[derive(Debug)]
struct MarketLookups;

impl Lookups for MarketLookups {
    fn deployments<'a>(&self, server: &'a Server, cx: &'a Context) -> BoxFuture<'a, ToolResult<Rendered>> {
        Box::pin(server.consult(cx, "get_deployments", Value::Null))
    }

    fn rules<'a>(
        &self,
        server: &'a Server,
        cx: &'a Context,
        slug: Option<&str>,
    ) -> BoxFuture<'a, ToolResult<Rendered>> {
        Box::pin(server.consult(cx, "get_market_rules", json!({ "slug": slug })))
    }

    fn review<'a>(&self, cx: &'a Context, arguments: Value) -> BoxFuture<'a, ToolResult<Rendered>> {
        Box::pin(tools::review(cx, arguments))
    }

    fn probe<'a>(&self, cx: &'a Context) -> BoxFuture<'a, Probe> {
        Box::pin(async move {
            let health = tools::market::health(cx).await;
            Probe { findings: json!(health), is_degraded: !health.degraded.is_empty(), down: health.down }
        })
    }
}
