//! A named set of tools, and the count of calls to each.

use std::borrow::Cow;
use std::fmt::Debug;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;

use futures_util::future::BoxFuture;
use serde::Serialize;
use serde_json::Value;

use super::prompts::Prompt;
use super::running::RunningCalls;
use crate::args::{nearest, quotable};
use crate::config::ToolSet;
use crate::tools::{Rendered, Tool};
use crate::{Context, ToolError, ToolResult};

/// What a client is offered. It holds no configuration: each request brings a [`Context`].
#[derive(Debug)]
pub struct Server {
    offer: Offer,
    /// One for each tool, in the same order.
    counts: Vec<Counts>,
    listed: OnceLock<Vec<Cow<'static, str>>>,
    /// The writes under way over HTTP, where a cancellation comes as a request of its own.
    pub(super) http_writes: RunningCalls,
}

#[derive(Debug)]
pub(crate) struct Offer {
    pub(crate) name: String,
    pub(crate) instructions: String,
    pub(crate) tools: Vec<Tool>,
    /// Writes each tool's entry in `tools/list`, in the same order.
    pub(crate) list_tools: fn(&Server) -> Vec<Cow<'static, str>>,
    /// Whether a set has the tool of that name.
    pub(crate) is_in_set: fn(ToolSet, &str) -> bool,
    pub(crate) prompts: Vec<Prompt>,
    pub(crate) lookups: &'static dyn Lookups,
}

/// The content of resources and pages that depends on the network.
pub(crate) trait Lookups: Debug + Send + Sync {
    fn deployments<'a>(&self, server: &'a Server, cx: &'a Context) -> BoxFuture<'a, ToolResult<Rendered>>;
    /// A page of the rules, or without a slug their index.
    fn rules<'a>(&self, server: &'a Server, cx: &'a Context, slug: Option<&str>)
    -> BoxFuture<'a, ToolResult<Rendered>>;
    fn probe<'a>(&self, cx: &'a Context) -> BoxFuture<'a, Probe>;
    /// What a signing link would do for a wallet.
    fn review<'a>(&self, cx: &'a Context, arguments: Value) -> BoxFuture<'a, ToolResult<Rendered>>;
}

/// What a look at the chain and the subgraphs found.
pub(crate) struct Probe {
    /// The code of whatever stops all trading.
    pub(crate) down: Option<Cow<'static, str>>,
    pub(crate) is_degraded: bool,
    /// An object with the details.
    pub(crate) findings: Value,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Counts {
    pub(super) calls: AtomicU64,
    pub(super) errors: AtomicU64,
}

impl Server {
    pub(crate) fn offering(offer: Offer) -> Self {
        let counts = offer.tools.iter().map(|_| Counts::default()).collect();
        Self { offer, counts, listed: OnceLock::new(), http_writes: RunningCalls::default() }
    }

    /// Adds a prompt, in place of any with the same name.
    #[must_use]
    pub fn with_prompt(mut self, prompt: Prompt) -> Self {
        self.offer.prompts.retain(|offered| offered.name != prompt.name);
        self.offer.prompts.push(prompt);
        self
    }

    /// Says anew which tools each set has, by their names.
    #[must_use]
    pub fn with_sets(mut self, is_in_set: fn(ToolSet, &str) -> bool) -> Self {
        self.offer.is_in_set = is_in_set;
        self
    }

    pub(super) fn is_in_set(&self, set: ToolSet, tool: &Tool) -> bool {
        (self.offer.is_in_set)(set, tool.name)
    }

    pub fn prompts(&self) -> &[Prompt] {
        &self.offer.prompts
    }

    pub fn name(&self) -> &str {
        &self.offer.name
    }

    pub fn instructions(&self) -> &str {
        &self.offer.instructions
    }

    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.offer.tools.iter()
    }

    /// The tool of that name, or an error that names the nearest.
    pub fn tool(&self, name: &str) -> ToolResult<&Tool> {
        self.entry(name).map(|(tool, _)| tool)
    }

    pub(super) fn entry(&self, name: &str) -> ToolResult<(&Tool, &Counts)> {
        self.tools().zip(&self.counts).find(|(tool, _)| tool.name == name).ok_or_else(|| {
            let fix = match nearest(name, self.tools().map(|tool| tool.name)) {
                Some(nearest) => format!("The nearest is {nearest}."),
                None => "Use a name from this server's list of tools.".to_owned(),
            };
            ToolError::new(ToolError::UNKNOWN_TOOL, format!("Unknown tool: {}.", quotable(name)), fix)
        })
    }

    /// These tools' entries in `tools/list`, joined by commas.
    pub(crate) fn listings_where(&self, is_listed: impl Fn(&Tool) -> bool) -> String {
        let entries = self.tools().zip(self.listed.get_or_init(|| (self.offer.list_tools)(self)));
        entries.filter(|(tool, _)| is_listed(tool)).map(|(_, entry)| &**entry).collect::<Vec<_>>().join(",")
    }

    /// Calls and errors for each tool since this instance started.
    pub(crate) fn counts(&self) -> impl Iterator<Item = (&'static str, &Counts)> {
        self.tools().map(|tool| tool.name).zip(&self.counts)
    }

    pub(crate) async fn deployments(&self, cx: &Context) -> ToolResult<Rendered> {
        self.offer.lookups.deployments(self, cx).await
    }

    /// A page of the rules, or without a slug their index.
    pub(crate) async fn rules(&self, cx: &Context, slug: Option<&str>) -> ToolResult<Rendered> {
        self.offer.lookups.rules(self, cx, slug).await
    }

    pub(crate) async fn probe(&self, cx: &Context) -> Probe {
        self.offer.lookups.probe(cx).await
    }

    pub(crate) async fn review(&self, cx: &Context, arguments: Value) -> ToolResult<Rendered> {
        self.offer.lookups.review(cx, arguments).await
    }

    /// Runs a tool for a resource or a page that has the same content.
    pub(crate) async fn consult(&self, cx: &Context, name: &str, arguments: Value) -> ToolResult<Rendered> {
        self.tool(name)?.call(cx, arguments).await
    }
}
