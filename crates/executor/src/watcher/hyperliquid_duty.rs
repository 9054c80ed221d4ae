//! Sending what the watcher has decided to on Hyperliquid.

use hashpower_mcp::tools::Report;

use crate::engine::{Error, Executor};
use crate::hyperliquid::{Planner, Submission, submit};
use crate::model::{Caller, DutyKind, Lane, Request};
use crate::report::OperationReport;

/// Gives the summary of what was sent, if anything, or why it failed.
pub(super) async fn perform(
    executor: &Executor,
    duty: DutyKind,
    planner: &Planner<'_>,
) -> Result<Option<String>, String> {
    let submission =
        Submission::new(Request::internal(Caller::Watcher, &duty.to_string(), Lane::Exit), Lane::Exit, planner);
    let outcome = submit(executor, &executor.node.context(), submission).await.map_err(Error::cause)?;
    let report = OperationReport::of_outcome(executor, &outcome);
    report.map(|report| report.into_result().map(|report| report.summary())).transpose().map_err(|error| error.cause)
}
