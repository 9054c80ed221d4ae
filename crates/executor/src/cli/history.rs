//! `history`, as a table or as CSV.

use hashpower_core::{Usdc, decimal};
use hashpower_mcp::ToolResult;

use super::terminal::table;
use crate::engine::Executor;
use crate::home::FileError;
use crate::report::OperationReport;

const PAGE: u32 = 500;
const TABLE_ROWS: usize = 20;
const HEADER: [&str; 10] = [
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
];

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Write CSV, with whole transaction hashes
    #[arg(long)]
    csv: bool,
    /// How many to list [default: 20, or all with --csv]
    #[arg(long)]
    limit: Option<usize>,
}

pub async fn show(executor: &Executor, options: &Options) -> ToolResult<()> {
    let ledger = executor.ledger().await?;
    // What cannot be settled now is listed as unknown.
    let _ = executor.follow_pending().await;
    let _ = crate::hyperliquid::follow(executor, ledger, crate::model::Lane::Ordinary).await;
    let mut left = options.limit.unwrap_or(if options.csv { usize::MAX } else { TABLE_ROWS });
    let mut before = i64::MAX;
    let mut rows = Vec::new();
    let mut csv = options.csv.then(|| csv::Writer::from_writer(std::io::stdout()));
    let mut write = |row: [String; 10]| match &mut csv {
        Some(csv) => csv.write_record(row.map(as_text)).map_err(FileError::at("standard output")),
        None => {
            rows.push(row);
            Ok(())
        }
    };
    if options.csv {
        write(HEADER.map(String::from))?;
    }
    loop {
        let page = executor.journal.operations(ledger, None, before, PAGE.min(left.try_into().unwrap_or(PAGE)))?;
        let Some(oldest) = page.last() else { break };
        before = oldest.id;
        left -= page.len();
        page.iter().try_for_each(|operation| write(row(OperationReport::of(executor, operation), options.csv)))?;
    }
    match csv {
        Some(mut csv) => csv.flush().map_err(FileError::at("standard output"))?,
        None => table(HEADER, rows),
    }
    Ok(())
}

fn row(report: OperationReport, whole_hashes: bool) -> [String; 10] {
    let usdc = |amount: Usdc| decimal::format(amount, Usdc::DECIMALS);
    let hash = |hash: &String| if whole_hashes { hash.clone() } else { hash.chars().take(10).collect() };
    let hashes: Vec<_> = report.transactions.iter().map(|transaction| hash(&transaction.hash)).collect();
    let why = report.error.as_ref().map_or("", |error| &error.cause);
    [
        report.created_at.clone(),
        report.request_id.clone(),
        report.caller.clone(),
        report.tool.clone(),
        report.status.to_string(),
        usdc(report.filled_notional),
        usdc(report.activity.fee),
        report.gas_eth.clone(),
        hashes.join(" "),
        format!("{} {why}", report.description).trim().to_owned(),
    ]
}

/// A spreadsheet would run a cell that starts like a formula.
fn as_text(cell: String) -> String {
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@']) && decimal::parse(&cell, 18).is_err();
    if is_formula { format!("'{cell}") } else { cell }
}
