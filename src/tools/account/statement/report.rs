//! A page of a statement as a result.

use alloy_primitives::Address;
use hashpower_core::preview::MarketName;
use hashpower_core::statement::{Entry, EntryKind, Parts, Statement};
use hashpower_core::{Price, Quantity, Timestamp, Usdc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::both_accounts::{BothStatements, HyperliquidStatement};
use super::sheet::{csv_header, csv_rows};
use crate::ToolResult;
use crate::args::Wallet;
use crate::read::statement::{Missing, Stage, StatementPage};
use crate::tools::Report;

pub(super) const CSV_PATH: &str = "/statement.csv";

/// In the order of [`Parts::list`](hashpower_core::statement::Parts::list).
pub const PART_NAMES: [&str; 8] =
    ["realised", "unrealised", "settlements", "fees", "funding", "liquidations", "unpaid gains", "unpaid losses"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Json,
    Csv,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StatementReport {
    pub wallet: Wallet,
    pub from: String,
    pub to: String,
    /// On one page only.
    #[serde(flatten)]
    pub figures: Option<Figures>,
    /// How far a long history has been read, on the pages before that one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read_to: Option<Timestamp>,
    /// Oldest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ledger: Option<Vec<LedgerLine>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub csv: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Figures {
    pub complete: bool,
    #[serde(flatten)]
    pub statement: Statement,
    pub missing: Vec<Missing>,
    #[serde(flatten)]
    pub both: Option<BothStatements>,
    /// Where an HTTP server offers the whole ledger.
    pub csv_path: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LedgerLine {
    pub timestamp: Timestamp,
    #[serde(rename = "type")]
    pub kind: EntryKind,
    #[serde(flatten)]
    pub market: Option<MarketName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quantity: Option<Quantity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub price: Option<Price>,
    pub amount: Option<Usdc>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fee: Option<Usdc>,
    /// Afterwards, less any debt.
    pub balance: Option<Usdc>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transaction_hash: Option<String>,
}

/// The download for these accounts, to which dates or a cursor can be added.
pub(super) fn csv_path(wallet: Address, hyperliquid: Option<Address>) -> String {
    let second = hyperliquid.map(|account| format!("&hyperliquidAccount={account:#x}"));
    format!("{CSV_PATH}?wallet={wallet:#x}{}", second.unwrap_or_default())
}

impl LedgerLine {
    fn new(page: &StatementPage, entry: &Entry) -> ToolResult<Self> {
        Ok(Self {
            timestamp: entry.time,
            kind: entry.kind,
            market: entry.market.map(MarketName::from),
            quantity: entry.trade.map(|(quantity, _)| quantity),
            price: entry.trade.map(|(_, price)| price),
            amount: entry.amount,
            fee: Some(entry.fee).filter(|fee| !fee.is_zero()),
            balance: page.cash_after(entry)?,
            transaction_hash: entry.transaction.map(|hash| hash.to_string()),
        })
    }
}

impl StatementReport {
    pub fn new(wallet: Address, page: StatementPage, format: Format) -> ToolResult<Self> {
        let from = page.start.date();
        let to = page.last_second.date();
        let mut report = Self {
            wallet: Wallet(wallet),
            figures: None,
            read_to: None,
            ledger: None,
            csv: None,
            next_cursor: page.next.clone(),
            from: from.clone(),
            to: to.clone(),
        };
        match (&page.stage, format) {
            (Stage::Reading(time), _) => report.read_to = Some(*time),
            (Stage::Totals(_), Format::Csv) => report.csv = Some(csv_header() + &csv_rows(&page)?),
            (Stage::Ledger, Format::Csv) => report.csv = Some(csv_rows(&page)?),
            (_, Format::Json) => {
                let lines = page.entries.iter().map(|entry| LedgerLine::new(&page, entry));
                report.ledger = Some(lines.collect::<ToolResult<_>>()?);
            }
        }
        if let Stage::Totals(totals) = page.stage {
            let second = page.hyperliquid.as_ref();
            let csv_path = format!("{}&from={from}&to={to}", csv_path(wallet, second.map(|second| second.address)));
            let statement = totals.statement;
            let both = second.map(|second| BothStatements::new(&statement, second)).transpose()?;
            report.figures =
                Some(Figures { complete: totals.is_complete, statement, missing: totals.missing, both, csv_path });
        }
        Ok(report)
    }
}

impl Report for StatementReport {
    fn summary(&self) -> String {
        let Self { from, to, .. } = self;
        let more = if self.next_cursor.is_some() { " Pass nextCursor for more of the ledger." } else { "" };
        match (&self.figures, self.read_to) {
            (Some(figures), _) => format!("From {from} to {to}, {}.{more}", figures.in_words()),
            (None, Some(time)) => format!(
                "No figures yet: this long history has been read up to {}. Call again with nextCursor.",
                time.date()
            ),
            (None, None) => format!("More of the ledger from {from} to {to}.{more}"),
        }
    }
}

impl Figures {
    fn in_words(&self) -> String {
        let Statement { opening, closing, transfers, net_pnl, parts, gap, .. } = self.statement;
        let equities = [opening.equity, closing.equity];
        let own = Outcome { complete: self.complete, net_pnl, parts, gap, transfers, equities }.in_words();
        let Some(BothStatements { hyperliquid, total }) = &self.both else { return own };
        let Some(second) = hyperliquid else { return format!("{own}. The Hyperliquid account could not be read") };
        let HyperliquidStatement { complete, net_pnl, parts, gap, transfers, .. } = *second;
        let equities = [second.opening.equity, second.closing.equity];
        format!(
            "{own}. On Hyperliquid, {}. Together, net PnL was {}",
            Outcome { complete, net_pnl, parts, gap, transfers, equities }.in_words(),
            money(total.net_pnl),
        )
    }
}

/// What the summary says of one account.
struct Outcome {
    complete: bool,
    net_pnl: Option<Usdc>,
    parts: Parts,
    gap: Option<Usdc>,
    transfers: Option<Usdc>,
    /// At the start and at the end.
    equities: [Option<Usdc>; 2],
}

fn money(amount: Option<Usdc>) -> String {
    amount.map_or_else(|| "unknown".to_owned(), Usdc::dollars)
}

impl Outcome {
    fn in_words(self) -> String {
        let Self { complete, net_pnl, parts, gap, transfers, equities: [opening, closing] } = self;
        let named = PART_NAMES.into_iter().zip(parts.list()).chain(gap.map(|gap| ("unexplained", Some(gap))));
        let causes: Vec<_> = (named.filter(|(_, amount)| *amount != Some(Usdc::ZERO)))
            .map(|(name, amount)| format!("{name} {}", money(amount)))
            .collect();
        let causes = if causes.is_empty() { String::new() } else { format!(" ({})", causes.join(", ")) };
        format!(
            "{}net PnL was {}{causes}, transfers were {}, and equity went from {} to {}",
            if complete { "" } else { "on incomplete records, " },
            money(net_pnl),
            money(transfers),
            money(opening),
            money(closing),
        )
    }
}
