//! A client's call to a tool, and the record of it.

use std::sync::atomic::Ordering;

use serde::Serialize;
use serde_json::Value;

use super::jsonrpc::to_json;
use super::menu::Menu;
use super::server::Server;
use crate::read::ahead;
use crate::tools::Rendered;
use crate::{Context, ToolResult, expiry_days};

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
    /// Runs a tool for a client, and counts and logs the call.
    pub async fn call(&self, cx: &Context, name: &str, mut arguments: Value) -> ToolResult<Rendered> {
        let (tool, counts) = self.entry(name)?;
        Menu::of(self, cx).permit(tool)?;
        let started_ms = cx.host().now_ms();
        ahead::before_call(cx).await;
        let result = match expiry_days::resolve(cx, &mut arguments).await {
            Ok(()) => tool.call(cx, arguments).await,
            Err(error) => Err(error),
        };
        let code = result.as_ref().err().filter(|_| !cx.awaits_confirmation()).map(|error| &*error.code);
        counts.calls.fetch_add(1, Ordering::Relaxed);
        counts.errors.fetch_add(code.is_some().into(), Ordering::Relaxed);
        let ms = cx.host().now_ms().saturating_sub(started_ms);
        cx.host().count_call(tool.name, code, ms);
        cx.host().log(&to_json(&CallRecord {
            event: "tool_call",
            id: format!("{:016x}", cx.host().random()),
            tool: tool.name,
            ok: code.is_none(),
            code,
            ms,
            subrequests: cx.subrequests(),
        }));
        result
    }
}
