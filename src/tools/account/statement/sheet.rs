//! A statement as CSV, in dollars and dates. Opening equity plus every amount and fee is closing equity.

use chrono::DateTime;
use hashpower_core::statement::{Edge, Entry};
use hashpower_core::{Market, Timestamp, Usdc};

use crate::ToolResult;
use crate::read::statement::{SecondAccount, Stage, StatementPage, Totals};
use crate::spreadsheet::{dollars, lines};

const HEADER: [&str; 12] = [
    "date",
    "time",
    "type",
    "market",
    "contracts",
    "priceUsd",
    "amountUsd",
    "feeUsd",
    "balanceUsd",
    "equityUsd",
    "transaction",
    "note",
];

#[derive(Default)]
struct Row {
    time: Option<Timestamp>,
    kind: String,
    market: Option<Market>,
    contracts: String,
    price: String,
    amount: String,
    fee: String,
    balance: String,
    equity: String,
    transaction: String,
    note: String,
}

pub fn csv_header() -> String {
    lines([HEADER.map(String::from)])
}

/// The period's two ends, if this page has them, and then its entries.
pub fn csv_rows(page: &StatementPage) -> ToolResult<String> {
    let mut rows = match &page.stage {
        Stage::Totals(totals) => summary(totals, page.last_second)?,
        _ => Vec::new(),
    };
    rows.extend(page.hyperliquid.iter().flat_map(|second| second_account(second, page)));
    for entry in &page.entries {
        rows.push(Row { balance: or_unknown(page.cash_after(entry)?), ..Row::of(entry) });
    }
    Ok(lines(rows.into_iter().map(Row::cells)))
}

/// The last line of a file that is one part of several.
pub(super) fn continuation(path: &str) -> String {
    let note = format!("This file is not the whole ledger. The next part is at {path}");
    lines([Row { kind: "continued".to_owned(), note, ..Row::default() }.cells()])
}

/// A blank would be summed as zero.
fn or_unknown(amount: Option<Usdc>) -> String {
    amount.map_or_else(|| "unknown".to_owned(), dollars)
}

fn summary(Totals { statement, missing, .. }: &Totals, end: Timestamp) -> ToolResult<Vec<Row>> {
    let less = |from: Option<Usdc>, amount: Option<Usdc>| from.zip(amount).map(|(a, b)| a.checked_sub(b)).transpose();
    let edge = |kind, time, edge: &Edge| -> ToolResult<Row> {
        let balance = or_unknown(less(edge.balance, edge.debt)?);
        Ok(Row { balance, equity: or_unknown(edge.equity), ..Row::new(kind, time) })
    };
    let accrual = |kind, market, amount: Option<Usdc>| {
        (amount != Some(Usdc::ZERO)).then(|| Row {
            market: Some(market),
            amount: or_unknown(amount),
            ..Row::new(kind, end)
        })
    };
    let mut rows = vec![edge("opening", statement.opening.timestamp, &statement.opening)?];
    rows.extend(
        statement.markets.iter().filter_map(|it| accrual("unrealizedChange", it.market.into(), it.parts.unrealized)),
    );
    let pending = less(statement.closing.pending_funding, statement.opening.pending_funding)?;
    rows.extend(accrual("pendingFundingChange", Market::Perps, pending));
    rows.push(edge("closing", end, &statement.closing)?);
    rows.extend(missing.iter().map(|missing| Row { note: missing.to_string(), ..Row::new("missing", end) }));
    rows.extend(gap_row("gap", statement.gap, end));
    Ok(rows)
}

fn gap_row(kind: &str, gap: Option<Usdc>, time: Timestamp) -> Option<Row> {
    let gap = gap.filter(|gap| !gap.is_zero())?;
    let note = format!("The records do not explain {} of the net PnL.", gap.exact_dollars());
    Some(Row { note, ..Row::new(kind, time) })
}

/// The Hyperliquid account's two ends, and one row for each cause of the change.
fn second_account(second: &SecondAccount, page: &StatementPage) -> Vec<Row> {
    let end = page.last_second;
    let missing = |note: String| Row { note, ..Row::new("hyperliquidMissing", end) };
    let Some(statement) = &second.statement else { return vec![missing("The account could not be read.".into())] };
    let edge = |kind, time, equity| Row {
        equity: or_unknown(equity),
        note: second.address.to_string(),
        ..Row::new(kind, time)
    };
    let causes = [
        ("hyperliquidTransfers", statement.transfers),
        ("hyperliquidRealized", statement.parts.realized),
        ("hyperliquidUnrealizedChange", statement.parts.unrealized),
        ("hyperliquidFees", statement.parts.fees),
        ("hyperliquidFunding", statement.parts.funding),
        ("hyperliquidLiquidations", statement.parts.liquidations),
    ];
    let mut rows = vec![edge("hyperliquidOpening", page.start, statement.opening.equity)];
    rows.extend(causes.map(|(kind, amount)| Row { amount: or_unknown(amount), ..Row::new(kind, end) }));
    rows.push(edge("hyperliquidClosing", end, statement.closing.equity));
    rows.extend(statement.shortcomings.iter().map(|shortcoming| missing(shortcoming.to_string())));
    rows.extend(gap_row("hyperliquidGap", statement.gap, end));
    rows
}

impl Row {
    fn new(kind: &str, time: Timestamp) -> Self {
        Self { time: Some(time), kind: kind.to_owned(), ..Self::default() }
    }

    fn of(entry: &Entry) -> Self {
        let kind = serde_json::json!(entry.kind);
        let trade = entry.market.zip(entry.trade);
        Self {
            market: entry.market,
            contracts: trade.map(|(market, (quantity, _))| market.venue().contracts(quantity)).unwrap_or_default(),
            price: trade.map(|(_, (_, price))| dollars(Usdc::saturating_from(price.uint()))).unwrap_or_default(),
            amount: or_unknown(entry.amount),
            fee: dollars(entry.fee),
            transaction: entry.transaction.map(|hash| hash.to_string()).unwrap_or_default(),
            ..Self::new(kind.as_str().unwrap_or_default(), entry.time)
        }
    }

    fn cells(self) -> [String; 12] {
        let Self { time, kind, market, contracts, price, amount, fee, balance, equity, transaction, note } = self;
        let date = time.map(Timestamp::date).unwrap_or_default();
        let moment = time.and_then(|time| DateTime::from_timestamp(time.get().try_into().ok()?, 0));
        let time = moment.map(|moment| moment.time().to_string()).unwrap_or_default();
        let market = market.map(|market| market.to_string()).unwrap_or_default();
        [date, time, kind, market, contracts, price, amount, fee, balance, equity, transaction, note]
    }
}
