//! `get_operation` and `list_operations`.

use hashpower_core::Usdc;
use hashpower_mcp::args::{self, Count};
use hashpower_mcp::tools::Report;
use hashpower_mcp::{Context, ToolError, ToolResult};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::session::Session;
use super::write::RequestId;
use crate::hyperliquid;
use crate::model::{Caller, Lane, Status};
use crate::report::OperationReport;

const MAX_DESCRIPTION_CHARS: usize = 200;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetArgs {
    request_id: RequestId,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct ListArgs {
    #[serde(default, deserialize_with = "args::zero_as_absent")]
    limit: Count<1, 50, 20>,
    /// More: The last page's `nextCursor`.
    #[serde(default, deserialize_with = "args::zero_as_absent")]
    cursor: Option<RequestId>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Operations {
    operations: Vec<Entry>,
    next_cursor: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Entry {
    request_id: String,
    tool: String,
    caller: String,
    status: Status,
    created_at: String,
    description: String,
    filled_notional: Usdc,
    fee: Usdc,
    transaction_hashes: Vec<String>,
}

pub async fn get_operation(
    cx: &Context,
    GetArgs { request_id: RequestId(id) }: GetArgs,
) -> ToolResult<OperationReport> {
    let Session { executor, caller } = Session::of(cx)?;
    let journal = &executor.journal;
    let ledger = executor.ledger().await?;
    // The owner's client may also look at what the watcher and the terminal did.
    let visible = [caller, &Caller::Watcher, &Caller::Terminal];
    let visible = visible.into_iter().take(if caller.confinement().is_some() { 1 } else { 3 });
    let found =
        visible.filter_map(|whose| journal.find_operation(ledger, whose, &id).transpose()).next().transpose()?;
    let Some(operation) = found else { return Err(executor.unknown_request()?) };
    let checked = if operation.plan.is_on_hyperliquid() {
        hyperliquid::recheck(executor, &operation).await
    } else {
        executor.recheck(&operation).await
    };
    if let Err(error) = checked {
        cx.warn(format!("This is what the journal holds; it could not be checked on the chain. {}", error.cause()));
    }
    Ok(OperationReport::of(executor, &journal.operation(operation.id)?))
}

pub async fn list_operations(cx: &Context, ListArgs { limit, cursor }: ListArgs) -> ToolResult<Operations> {
    let Session { executor, caller } = Session::of(cx)?;
    let before = cursor.map_or(Ok(i64::MAX), |cursor| cursor.0.parse());
    let before =
        before.map_err(|_| ToolError::argument("cursor", "is not one that this tool gave.", "Pass nextCursor."))?;
    let ledger = executor.ledger().await?;
    // What cannot be settled now is listed as unknown.
    let _ = hyperliquid::follow(executor, ledger, Lane::Ordinary).await;
    let mut page = executor.journal.operations(ledger, caller.confinement(), before, limit.0 + 1)?;
    let has_more = !page.split_off(limit.get().min(page.len())).is_empty();
    let entry = |report: OperationReport| Entry {
        description: brief(report.error.map_or(report.description, |error| error.cause)),
        request_id: report.request_id,
        tool: report.tool,
        caller: report.caller,
        status: report.status,
        created_at: report.created_at,
        filled_notional: report.filled_notional,
        fee: report.activity.fee,
        transaction_hashes: report.transactions.into_iter().map(|transaction| transaction.hash).collect(),
    };
    Ok(Operations {
        operations: page.iter().map(|operation| entry(OperationReport::of(executor, operation))).collect(),
        next_cursor: page.last().filter(|_| has_more).map(|oldest| oldest.id.to_string()),
    })
}

fn brief(text: String) -> String {
    if text.chars().count() <= MAX_DESCRIPTION_CHARS {
        text
    } else {
        text.chars().take(MAX_DESCRIPTION_CHARS).chain(['…']).collect()
    }
}

impl Report for Operations {
    fn summary(&self) -> String {
        let open = self.operations.iter().filter(|entry| !entry.status.is_final()).count();
        let more = if self.next_cursor.is_some() { "; there are older ones" } else { "" };
        format!("Operations listed: {}, of which unfinished: {open}{more}.", self.operations.len())
    }
}
