//! `get_statement`: what an account earned over a period, and why.

mod both_accounts;
mod report;
mod sheet;

use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

pub use self::both_accounts::BothStatements;
use self::report::{CSV_PATH, csv_path};
pub use self::report::{Figures, Format, PART_NAMES, StatementReport};
pub use self::sheet::{csv_header, csv_rows};
use crate::args::{self, Both, Count, DaysArg, zero_as_absent};
use crate::read::statement::{Stage, StatementRequest};
use crate::tools::{Download, Tool};
use crate::trade::{HyperliquidArg, WalletArg};
use crate::{Context, ToolResult};

/// What the tool and the download share.
#[derive(Debug, Deserialize, JsonSchema)]
struct Dates {
    /// YYYY-MM or YYYY-MM-DD. More: In UTC. Default: this month.
    from: Option<DaysArg>,
    /// Inclusive.
    to: Option<DaysArg>,
    /// More: A result's `nextCursor`.
    #[serde(default, deserialize_with = "zero_as_absent")]
    cursor: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct LedgerArgs {
    /// More: Ledger entries.
    #[serde(default, deserialize_with = "zero_as_absent")]
    limit: Count<1, 100, 20>,
    #[serde(default)]
    format: Format,
}

type Subject = Both<Both<WalletArg, HyperliquidArg>, Dates>;

pub(super) fn tool() -> Tool {
    let description = "A period's equity, PnL and ledger. More: It gives opening and closing equity, transfers, and \
                       PnL by cause and market.";
    Tool::new("get_statement", "Account statement", description, get_statement).download(CSV_PATH, download)
}

fn request(cx: &Context, Both(Both(wallet, second), dates): Subject, limit: usize) -> ToolResult<StatementRequest> {
    let period = args::period(dates.from.map(|from| from.0), dates.to.map(|to| to.0))?;
    let wallet = wallet.address(cx)?;
    Ok(StatementRequest { wallet, hyperliquid: second.address(cx, wallet), period, limit, cursor: dates.cursor })
}

async fn get_statement(cx: &Context, Both(subject, ledger): Both<Subject, LedgerArgs>) -> ToolResult<StatementReport> {
    let request = request(cx, subject, ledger.limit.get())?;
    let page = request.read(cx).await?;
    StatementReport::new(request.wallet, page, ledger.format)
}

/// As much of the ledger as one call can read. A file that is not the whole says so in its name and its last line.
fn download(cx: &Context, arguments: Value) -> BoxFuture<'_, ToolResult<Download>> {
    Box::pin(async move {
        let request = request(cx, args::parse(&arguments)?, usize::MAX)?;
        let page = request.read(cx).await?;
        let wallet = request.wallet;
        let next =
            page.next.as_ref().map(|cursor| format!("{}&cursor={cursor}", csv_path(wallet, request.hyperliquid)));
        if let (Stage::Reading(_), Some(next)) = (&page.stage, &next) {
            return Ok(Download::GoOnAt(next.clone()));
        }
        let is_whole = next.is_none() && matches!(page.stage, Stage::Totals(_));
        let part = if is_whole { "" } else { "-part" };
        let name = format!("hashpower-{wallet:#x}-{}-to-{}{part}.csv", page.start.date(), page.last_second.date());
        let text = csv_header() + &csv_rows(&page)? + &next.as_deref().map(sheet::continuation).unwrap_or_default();
        Ok(Download::Csv { name, text, next })
    })
}
