//! How a message arrived.

use std::fmt::Debug;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde_json::Value;

use super::running::RunningCalls;

#[derive(Clone, Copy)]
pub(crate) enum Transport<'a> {
    Http(Headers<'a>),
    #[cfg_attr(target_arch = "wasm32", expect(dead_code))]
    Stream(&'a Arc<dyn Connection>),
}

#[derive(Clone, Copy)]
pub(crate) struct Headers<'a> {
    /// `MCP-Protocol-Version`.
    pub(crate) version: Option<&'a str>,
    /// `Mcp-Method`.
    pub(crate) method: Option<&'a str>,
    /// `Mcp-Name`.
    pub(crate) name: Option<&'a str>,
    /// There are no sessions, so this is all that tells one client's request ids from another's.
    pub(crate) authorization: Option<&'a str>,
}

/// A transport that stays open, so that the server can speak first and remember the handshake.
pub(crate) trait Connection: Debug + Send + Sync {
    fn handle_initialize(&self, capabilities: &Value);
    fn handle_response(&self, id: &Value, result: Value);
    /// Takes down any question that the call `id` has asked.
    fn withdraw_questions(&self, id: &Value);

    /// Whether the client said in `initialize` that it can show a form.
    fn can_elicit(&self) -> bool;
    fn running_calls(&self) -> &RunningCalls;
    fn notify(&self, method: &str, params: Value);
    /// Asks the client on behalf of the call `id`. Null if it fails, leaves or cancels that call.
    fn request<'a>(&'a self, id: &'a Value, method: &'a str, params: Value) -> BoxFuture<'a, Value>;
}

impl<'a> Transport<'a> {
    pub(super) fn connection(self) -> Option<&'a Arc<dyn Connection>> {
        match self {
            Self::Stream(connection) => Some(connection),
            Self::Http(_) => None,
        }
    }
}
