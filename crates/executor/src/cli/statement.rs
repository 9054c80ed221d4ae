//! `statement`, as tables, CSV or JSON.

use std::time::Duration;

use alloy_primitives::Address;
use hashpower_core::statement::{Days, Edge, Statement};
use hashpower_core::{Market, Usdc};
use hashpower_mcp::read::statement::{SecondAccount, Stage, StatementPage, StatementRequest};
use hashpower_mcp::tools::statement::{Format, PART_NAMES, StatementReport, csv_header, csv_rows};
use hashpower_mcp::{Context, Network, ToolError, ToolResult, args};

use super::opening::{address, app, settings_of_another};
use super::terminal::{self, note, report, say, table, wants_json};
use crate::home::Home;

/// The subgraphs' host counts requests over this long.
const THROTTLE_WAIT: Duration = Duration::from_secs(10);
const MAX_THROTTLE_WAITS: u32 = 3;

#[derive(Debug, clap::Args)]
pub struct Options {
    /// A month such as 2027-01, or the first day, in UTC [default: this month]
    #[arg(long)]
    from: Option<Days>,
    /// The last month or day [default: the end of that month, or from a day until now]
    #[arg(long)]
    to: Option<Days>,
    /// Any wallet, for which no home is needed [default: this home's]
    #[arg(long, value_name = "ADDRESS")]
    wallet: Option<String>,
    /// Where that wallet is: sandbox, testnet or mainnet [default: HASHPOWER_ENV, or the home's]
    #[arg(long, requires = "wallet")]
    network: Option<Network>,
    /// Write the whole ledger as CSV
    #[arg(long)]
    csv: bool,
}

/// An incomplete statement is shown, and the command then fails, so that a script does not file it unseen.
pub async fn show(home: &Home, options: &Options) -> ToolResult<()> {
    let settings = match &options.wallet {
        Some(wallet) => settings_of_another(home, address(wallet)?, options.network)?,
        None => home.require_settings()?,
    };
    let wallet = settings.address;
    let link = if options.wallet.is_none() { home.link()? } else { None };
    let hyperliquid = link.map(|link| link.account);
    let cx = Context::new(&app(Some(&settings))?);
    let period = args::period(options.from, options.to)?;
    terminal::refuse_json_with(options.csv)?;
    let has_ledger = options.csv || wants_json();
    let page = read(&cx, StatementRequest { wallet, hyperliquid, period, limit: usize::MAX, cursor: None }, has_ledger)
        .await?;
    let Stage::Totals(totals) = page.stage.clone() else { return Err(ToolError::internal("There are no figures.")) };
    let second = page.hyperliquid.clone();

    if options.csv {
        terminal::write(&(csv_header() + &csv_rows(&page)?))?;
    } else {
        report(&StatementReport::new(wallet, page, Format::Json)?)?;
    }
    if !has_ledger {
        show_tables(wallet, &totals.statement, second.as_ref());
    }
    cx.take_warnings().into_iter().for_each(|warning| note(format_args!("Warning: {warning}")));
    if totals.is_complete && second.as_ref().is_none_or(SecondAccount::is_complete) {
        return Ok(());
    }
    Err(ToolError::new("incomplete_statement", "The statement is incomplete.", "Its warnings say what it lacks."))
}

/// The page with the figures, and if `has_ledger` every entry.
async fn read(cx: &Context, mut request: StatementRequest, has_ledger: bool) -> ToolResult<StatementPage> {
    let mut whole = read_page(cx, &request).await?;
    while let Some(cursor) = whole.next.take().filter(|_| has_ledger || matches!(whole.stage, Stage::Reading(_))) {
        request.cursor = Some(cursor);
        let page = read_page(cx, &request).await?;
        if matches!(page.stage, Stage::Ledger) {
            whole.entries.extend(page.entries);
            whole.next = page.next;
        } else {
            whole = page;
        }
    }
    Ok(whole)
}

/// Each page gets a deadline and a budget of its own.
async fn read_page(cx: &Context, request: &StatementRequest) -> ToolResult<StatementPage> {
    let mut waits = 0;
    loop {
        let call = cx.renewed();
        match request.read(&call).await {
            Err(error) if error.code == ToolError::RATE_LIMITED && waits < MAX_THROTTLE_WAITS => waits += 1,
            page => return page.inspect(|_| call.take_warnings().into_iter().for_each(|warning| cx.warn(warning))),
        }
        tokio::time::sleep(THROTTLE_WAIT).await;
    }
}

fn show_tables(wallet: Address, statement: &Statement, second: Option<&SecondAccount>) {
    let money = |amount: Option<Usdc>| amount.map_or_else(|| "unknown".to_owned(), Usdc::dollars);
    let edge = |name: &str, edge: &Edge| {
        let figures = [edge.balance, edge.debt, edge.unrealized_pnl, edge.pending_funding, edge.equity].map(money);
        let [balance, debt, unrealized, funding, equity] = figures;
        [name.to_owned(), balance, debt, unrealized, funding, equity]
    };
    say(format_args!("\nWallet {wallet}\n"));
    table(
        ["", "balance", "debt", "unrealised", "pending funding", "equity"],
        [edge("opening", &statement.opening), edge("closing", &statement.closing)],
    );

    let markets = statement.markets.iter().map(|it| (Market::from(it.market).to_string(), it.parts, it.net_pnl));
    let total = ("Hashpower in all".to_owned(), statement.parts, statement.net_pnl);
    let second = second.and_then(|it| it.statement.as_ref()).map(|it| ("Hyperliquid".to_owned(), it.parts, it.net_pnl));
    let rows = markets.chain([total]).chain(second).map(|(name, parts, net)| {
        let mut cells = [name].into_iter().chain(parts.list().map(money)).chain([money(net)]);
        std::array::from_fn(|_| cells.next().unwrap_or_default())
    });
    let mut names = ["market"].into_iter().chain(PART_NAMES).chain(["net PnL"]);
    say("");
    table::<{ PART_NAMES.len() + 2 }>(std::array::from_fn(|_| names.next().unwrap_or_default()), rows);
}
