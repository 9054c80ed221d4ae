//! Declaring a tool.

use std::fmt;

use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Download, Output, Rendered};
use crate::args::{self, Detail};
use crate::{Context, ToolResult};

/// What a call does to the world, from which the MCP annotations follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Answers from the server's own data.
    Local,
    /// Reads the chain, a subgraph or the docs site. Building an unsigned transaction is only that.
    Read,
    /// Changes something. Repeating a call with the same arguments must have no further effect.
    Write { destructive: bool },
}

/// An `async fn(&Context, Args) -> ToolResult<Output>`.
pub trait Handler<'a, A, O>: Send + Sync + 'static {
    type Future: Future<Output = ToolResult<O>> + Send + 'a;

    fn handle(&self, cx: &'a Context, args: A) -> Self::Future;
}

impl<'a, A, O, F, Fut> Handler<'a, A, O> for F
where
    F: Fn(&'a Context, A) -> Fut + Send + Sync + 'static,
    Fut: Future<Output = ToolResult<O>> + Send + 'a,
{
    type Future = Fut;

    fn handle(&self, cx: &'a Context, args: A) -> Fut {
        self(cx, args)
    }
}

type Call = dyn for<'a> Fn(&'a Context, Value, Detail) -> ToolResult<BoxFuture<'a, ToolResult<Rendered>>> + Send + Sync;

type WriteFile = for<'a> fn(&'a Context, Value) -> BoxFuture<'a, ToolResult<Download>>;

/// A file that HTTP serves at `path`, for arguments given in the query.
#[derive(Clone, Copy, Debug)]
pub struct OfferedFile {
    pub path: &'static str,
    pub write: WriteFile,
}

/// A tool, with its argument and result types erased.
pub struct Tool {
    pub name: &'static str,
    pub title: &'static str,
    /// Here and in an argument's doc comment, what follows `More:` is only for the reference, not for `tools/list`.
    pub description: &'static str,
    pub effect: Effect,
    /// The `ui://` resource that draws the result.
    pub view: Option<&'static str>,
    pub download: Option<OfferedFile>,
    /// Whether the listing lets a client leave `wallet` out.
    pub has_default_wallet: bool,
    call: Box<Call>,
    // The Worker serves the stored catalogue, so it carries no schema code.
    #[cfg(not(target_arch = "wasm32"))]
    pub(super) schemas: fn() -> super::schema::Schemas,
}

impl Tool {
    /// A tool with [`Effect::Read`]. Doc comments on the fields of `A` describe the arguments.
    pub fn new<A, O, H>(name: &'static str, title: &'static str, description: &'static str, handler: H) -> Self
    where
        A: DeserializeOwned + JsonSchema + 'static,
        O: Output + 'static,
        H: for<'a> Handler<'a, A, O>,
    {
        let call: Box<Call> = Box::new(move |cx, arguments, detail| {
            let running = handler.handle(cx, args::parse(&arguments)?);
            Ok(Box::pin(async move { running.await?.render(cx, detail) }))
        });
        Self {
            name,
            title,
            description,
            effect: Effect::Read,
            view: None,
            download: None,
            has_default_wallet: false,
            call,
            #[cfg(not(target_arch = "wasm32"))]
            schemas: super::schema::Schemas::of::<A, O>,
        }
    }

    /// The same tool with another handler, for a program that adds to its result.
    #[must_use]
    pub fn handled_by<A, O, H>(self, handler: H) -> Self
    where
        A: DeserializeOwned + JsonSchema + 'static,
        O: Output + 'static,
        H: for<'a> Handler<'a, A, O>,
    {
        let Self { name, title, description, effect, view, download, has_default_wallet, .. } = self;
        Self { effect, view, download, has_default_wallet, ..Self::new(name, title, description, handler) }
    }

    #[must_use]
    pub fn effect(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }

    #[must_use]
    pub fn view(self, uri: &'static str) -> Self {
        Self { view: Some(uri), ..self }
    }

    #[must_use]
    pub fn download(self, path: &'static str, write: WriteFile) -> Self {
        Self { download: Some(OfferedFile { path, write }), ..self }
    }

    /// For a program that gives every call a [`DefaultWallet`](crate::trade::DefaultWallet).
    #[must_use]
    pub fn with_default_wallet(self) -> Self {
        Self { has_default_wallet: true, ..self }
    }

    /// Parses `arguments` (null for none), runs the tool and serialises its result. A tool with no brief form takes
    /// `detail` too, so that a model need not remember which have one.
    pub async fn call(&self, cx: &Context, mut arguments: Value) -> ToolResult<Rendered> {
        let detail = Detail::take(&mut arguments)?;
        (self.call)(cx, arguments, detail)?.await
    }
}

impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tool").field("name", &self.name).finish_non_exhaustive()
    }
}
