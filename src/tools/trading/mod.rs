//! Tools that explain an account, preview orders and build unsigned transactions.
//!
//! What decides a transaction is a plain function of a [`Portfolio`](crate::read::portfolio::Portfolio), so that the executor
//! signs exactly what these tools show.

pub mod account;
pub mod activity;
pub mod cancel;
pub mod close;
pub mod deposit;
pub mod modify;
mod permit;
pub mod preview;
mod standing;
mod step;
pub mod stress;
pub mod transaction;
pub mod withdraw;

use hashpower_core::plan::Scope;
use hashpower_core::{Expiry, Market, Venue};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::standing::Standing;
pub use self::step::{Step, UNSIGNED};
use super::Tool;
use crate::args::ExpiryArg;
use crate::read::portfolio::Portfolio;
use crate::{ToolError, ToolResult};

pub(super) fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "build_deposit_tx",
            "Build a deposit",
            "Unsigned steps that deposit USDC as collateral. With `wallet` it checks the balance, skips a needless \
             approval and offers a one-transaction permit.",
            deposit::build_deposit_tx,
        ),
        Tool::new(
            "get_account",
            "Account and risk",
            "A wallet's funds, positions with PnL, orders, margin, liquidation prices, largest sizes and next steps, \
             from one block.",
            account::get_account,
        )
        .view("ui://hashpower/account"),
        Tool::new(
            "get_transaction",
            "Explain a transaction",
            "Whether a transaction is pending, unknown or reverted (and why), or what it did: orders, fills, fees, \
             funding, transfers.",
            transaction::get_transaction,
        ),
        Tool::new(
            "preview_order",
            "Preview an order",
            "Call before every order: the contract's verdict, exact fills, fees, margin and liquidation prices, checked \
             fixes, and the unsigned transaction. Without `wallet`, a quote.",
            preview::preview_order,
        ),
        Tool::new(
            "stress_account",
            "Stress an account",
            "Margin, PnL and the top-up needed under price moves, a difficulty step, raised shocks, funding and \
             hypothetical trades.",
            stress::stress_account,
        ),
        Tool::new(
            "build_cancel_tx",
            "Build cancels",
            "Unsigned steps that cancel the given orders, else all of one market, one venue or the wallet.",
            cancel::build_cancel_tx,
        ),
        Tool::new(
            "build_modify_tx",
            "Build an order change",
            "One unsigned transaction that changes an order or a ladder: it shrinks in place, else cancels and replaces.",
            modify::build_modify_tx,
        ),
        Tool::new(
            "build_close_tx",
            "Build a close",
            "Unsigned steps that close one market, one venue or the whole account: cancels, settlement, then IOC orders \
             in an order that margin allows. Never flips.",
            close::build_close_tx,
        ),
        Tool::new(
            "build_withdraw_tx",
            "Build a withdrawal",
            "An unsigned withdrawal of collateral, checked against initial margin.",
            withdraw::build_withdraw_tx,
        ),
    ]
}

/// A market, as results name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MarketName {
    pub venue: Venue,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expiration_at: Option<Expiry>,
}

impl From<Market> for MarketName {
    fn from(market: Market) -> Self {
        Self { venue: market.venue(), expiration_at: market.expiry() }
    }
}

/// The markets that an optional `venue` and `expirationAt` name. An expiry alone means that future.
pub fn scope(venue: Option<Venue>, expiration_at: Option<ExpiryArg>) -> ToolResult<Scope> {
    match (venue, expiration_at) {
        (Some(Venue::Perps), Some(_)) => Err(ToolError::argument(
            "expirationAt",
            "names a future, but `venue` is perps.",
            "Drop it for the perpetual, or set `venue` to futures.",
        )),
        (_, Some(expiry)) => Ok(Scope::Market(Market::Futures(expiry.0))),
        (Some(venue), None) => Ok(Scope::Venue(venue)),
        (None, None) => Ok(Scope::Account),
    }
}

/// Refuses a date that was never a market, so that a mistyped one does not pass for an account with nothing there.
fn check_scope(portfolio: &Portfolio, scope: Scope) -> ToolResult<()> {
    let Scope::Market(market @ Market::Futures(expiry)) = scope else { return Ok(()) };
    let (exchange, account) = (&portfolio.exchange, portfolio.exchange.account(portfolio.wallet));
    if expiry.has_passed(exchange.now) || account.holding(market).is_some() {
        return Ok(());
    }
    preview::check_listed(exchange, market)
}

/// Refuses a list longer than one transaction could hold.
fn limit_list<T>(field: &str, list: &[T], most: usize) -> ToolResult<()> {
    if list.len() <= most {
        return Ok(());
    }
    Err(ToolError::argument(
        field,
        format!("has {} entries, and {most} is the most.", list.len()),
        "Split it into several calls.",
    ))
}
