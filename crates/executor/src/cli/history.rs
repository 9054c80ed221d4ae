//! `history`, as a table, CSV or JSON.

use hashpower_core::statement::Days;
use hashpower_core::{Usdc, Wide};
use hashpower_mcp::spreadsheet::{dollars, lines};
use hashpower_mcp::{ToolResult, args};

use super::terminal::{self, report, table, wants_json};
use crate::engine::Executor;
use crate::hyperliquid;
use crate::model::Lane;
use crate::report::OperationReport;

const PAGE: u32 = 500;
const TABLE_ROWS: usize = 20;
const TABLE_HEADER: [&str; 11] = [
    "time",
    "requestId",
    "caller",
    "tool",
    "status",
    "filledUsdc",
    "feesUsdc",
    "settledUsdc",
    "gasEth",
    "transactions",
    "description",
];
const CSV_HEADER: [&str; 15] = [
    "time",
    "requestId",
    "caller",
    "tool",
    "status",
    "filledUsdc",
    "feesUsdc",
    "gasEth",
    "transactions",
    "description",
    "settledUsdc",
    "unpaidGainUsdc",
    "fundingPaidUsdc",
    "depositedUsdc",
    "withdrawnUsdc",
];

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Write CSV, with every amount and whole transaction hashes
    #[arg(long)]
    csv: bool,
    /// How many to list [default: 20, or all with --csv or dates]
    #[arg(long)]
    limit: Option<usize>,
    /// A month such as 2027-01, or the first day, in UTC
    #[arg(long)]
    from: Option<Days>,
    /// The last month or day [default: the end of that month, or from a day until now]
    #[arg(long)]
    to: Option<Days>,
}

pub async fn show(executor: &Executor, options: &Options) -> ToolResult<()> {
    terminal::refuse_json_with(options.csv)?;
    let period = args::period(options.from, options.to)?;
    let ledger = executor.ledger().await?;
    // What cannot be settled now is listed as unknown.
    let _ = executor.follow_pending().await;
    let _ = hyperliquid::follow(executor, ledger, Lane::Ordinary).await;
    let mut left = options.limit.unwrap_or(if options.csv || period.is_some() { usize::MAX } else { TABLE_ROWS });
    let mut before = i64::MAX;
    let mut rows = Vec::new();
    if options.csv {
        terminal::write(&lines([CSV_HEADER.map(String::from)]))?;
    }
    while left > 0 {
        let size = if period.is_some() { PAGE } else { PAGE.min(left.try_into().unwrap_or(PAGE)) };
        let page = executor.journal.operations(ledger, None, before, size)?;
        let Some(oldest) = page.last() else { break };
        before = oldest.id;
        let wanted = page.iter().filter(|it| period.is_none_or(|period| period.contains(it.created.seconds())));
        for operation in wanted.take(left).map(|operation| OperationReport::of(executor, operation)) {
            left -= 1;
            if options.csv {
                terminal::write(&lines([csv_row(&operation)?]))?;
            } else if wants_json() {
                report(&operation)?;
            } else {
                rows.push(table_row(&operation)?);
            }
        }
    }
    if !options.csv && !wants_json() {
        table(TABLE_HEADER, rows);
    }
    Ok(())
}

fn csv_row(report: &OperationReport) -> ToolResult<[String; 15]> {
    let activity = &report.activity;
    let settled: Usdc = activity.settlements.iter().map(|it| Wide::of(it.realized_pnl)).sum::<Wide>().get()?;
    let hashes: Vec<_> = report.transactions.iter().map(|transaction| transaction.hash.as_str()).collect();
    let why = report.error.as_ref().map_or("", |error| &error.cause);
    Ok([
        report.created_at.clone(),
        report.request_id.clone(),
        report.caller.clone(),
        report.tool.clone(),
        report.status.to_string(),
        dollars(report.filled_notional),
        dollars(activity.fee),
        report.gas_eth.clone(),
        hashes.join(" "),
        format!("{} {why}", report.description).trim().to_owned(),
        dollars(settled),
        dollars(activity.unpaid_gain),
        dollars(activity.funding),
        dollars(activity.deposited),
        dollars(activity.withdrawn),
    ])
}

fn table_row(report: &OperationReport) -> ToolResult<[String; 11]> {
    let [time, id, caller, tool, status, filled, fees, gas, hashes, description, settled, ..] = csv_row(report)?;
    let hashes: Vec<_> = hashes.split_whitespace().map(|hash| hash.get(..10).unwrap_or(hash)).collect();
    Ok([time, id, caller, tool, status, filled, fees, settled, gas, hashes.join(" "), description])
}
