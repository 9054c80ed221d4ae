//! The statement of an account on Hyperliquid. It takes one round for the account, and then one for most histories.

use alloy_primitives::Address;
use futures_util::future::{FutureExt, try_join, try_join4};
use hashpower_core::statement::Period;
use hashpower_hyperliquid::statement::{History, Records, Statement};
use hashpower_hyperliquid::{Millis, Pages, info};
use serde::de::DeserializeOwned;

use crate::read::hyperliquid;
use crate::upstream::Sharing;
use crate::{Context, ToolResult};

/// Enough for all the fills that the venue keeps, and for eight years of one position's funding.
const MOST_PAGES: usize = 6;
/// What came before the period only checks the figures, so it is used if it is short.
const MOST_EARLIER_PAGES: usize = 2;

/// The account on Hyperliquid that a statement was asked to add.
#[derive(Clone, Debug)]
pub struct SecondAccount {
    pub address: Address,
    /// None if it could not be read. Hashpower's figures stand without it.
    pub statement: Option<Statement>,
}

impl SecondAccount {
    /// Without an address, Hyperliquid is not contacted.
    pub(super) async fn read(cx: &Context, address: Option<Address>, period: Period) -> Option<Self> {
        let address = address?;
        let statement = cx.hyperliquid_or_warn(statement(cx, address, period).await);
        for shortcoming in statement.iter().flat_map(|statement| &statement.shortcomings) {
            cx.warn(shortcoming.to_string());
        }
        Some(Self { address, statement })
    }

    pub fn is_complete(&self) -> bool {
        self.statement.as_ref().is_some_and(Statement::is_complete)
    }
}

async fn statement(cx: &Context, address: Address, period: Period) -> ToolResult<Statement> {
    let start = Millis::from(period.start);
    let end = period.end.map(Millis::from);
    let query = info::account_mode(address);
    let mode = cx.ask_hyperliquid(&query, Sharing::Fresh).shared();
    let (account, mode) = try_join(hyperliquid::account_in_mode(cx, address, mode.clone()), mode).await?;
    let now = account.time;
    let (fills, funding, ledger, days) = try_join4(
        history(cx, start, now, |from, to| info::fills(address, from, to)),
        history(cx, start, now, |from, to| info::funding_payments(address, from, to)),
        history(cx, start, now, |from, to| info::ledger(address, from, to)),
        cx.ask_hyperliquid(&info::days(Records::day_before(start), end.unwrap_or(start)), Sharing::Fresh),
    )
    .await?;
    let records = Records { address, mode, account, fills: fills.as_kept(), funding, ledger, days };
    Ok(Statement::new(&records, start, end)?)
}

async fn history<T: DeserializeOwned>(
    cx: &Context,
    start: Millis,
    now: Millis,
    pages: impl Fn(Millis, Millis) -> Pages<T>,
) -> ToolResult<History<T>> {
    let before = turn(cx, pages(Millis(0), Millis(start.0.saturating_sub(1))), MOST_EARLIER_PAGES);
    let (before, since) = try_join(before, turn(cx, pages(start, now), MOST_PAGES)).await?;
    Ok(History::joined(before, start, since))
}

async fn turn<T: DeserializeOwned>(cx: &Context, mut pages: Pages<T>, most: usize) -> ToolResult<Pages<T>> {
    for _ in 0..most {
        let Some(query) = pages.next_query() else { break };
        pages.add(cx.ask_hyperliquid(&query, Sharing::Fresh).await?);
    }
    Ok(pages)
}
