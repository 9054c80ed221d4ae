//! A statement as CSV, in dollars and dates. Opening equity plus every amount and fee is closing equity.

use chrono::DateTime;
use hashpower_core::statement::{Edge, Entry};
use hashpower_core::{Market, Timestamp, Usdc};

use crate::ToolResult;
use crate::read::statement::{Stage, StatementPage, Totals};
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
    if let Some(gap) = statement.gap.filter(|gap| !gap.is_zero()) {
        let note = format!("The records do not explain {} of the net PnL.", gap.exact_dollars());
        rows.push(Row { note, ..Row::new("gap", end) });
    }
    Ok(rows)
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
