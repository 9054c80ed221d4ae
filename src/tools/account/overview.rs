//! `get_account`: everything about one wallet, from one block.

use alloy_primitives::Address;
use futures_util::future::{OptionFuture, join3};
use hashpower_core::plan::{self, Scope};
use hashpower_core::preview::MarketName;
use hashpower_core::{
    Exchange, Intent, Market, Position, Price, Quantity, Revert, Side, TimeInForce, Timestamp, Usdc, Venue,
};
use schemars::JsonSchema;
use serde::Serialize;

use super::hyperliquid::{BothAccounts, HyperliquidAccount};
use super::liquidations::{self, Liquidation};
use super::next_steps::{NextStep, next_steps};
use super::risk::Risk;
use crate::args::{Both, Wallet};
use crate::read::{InsuranceFund, Markets, Portfolio, Request, Sweep, SweepLimit};
use crate::tools::link::page_origin;
use crate::tools::{Fields, Report, Tool, omissions};
use crate::trade::{HyperliquidArg, Resting, WalletArg, warn_of_open_gains};
use crate::wording::counted;
use crate::{Context, ToolResult, views};

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Account {
    pub wallet: Wallet,
    /// In wei.
    pub eth_balance: String,
    pub usdc_balance: Usdc,
    pub allowance: String,
    /// The collateral in the vault.
    pub balance: Usdc,
    pub debt: Usdc,
    pub withdrawable: Usdc,
    pub halted: bool,
    /// If so, every price and margin here is at the oracle's last answer.
    pub oracle_stale: bool,
    pub oracle_age_seconds: Option<u64>,
    pub index_price: Option<Price>,
    /// Absent only if the oracle has no usable answer at all.
    #[serde(flatten)]
    pub risk: Option<Risk>,
    pub positions: Vec<OpenPosition>,
    pub orders: Vec<Resting>,
    /// Empty while trading is blocked.
    pub largest: Vec<Largest>,
    /// The newest few. Null if the subgraphs cannot say.
    pub liquidations: Option<Vec<Liquidation>>,
    pub insurance_fund: InsuranceFund,
    pub next_steps: Vec<NextStep>,
    #[serde(flatten)]
    pub both: Option<BothAccounts>,
    /// Where the user can close, cancel, deposit and withdraw in their own wallet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page_url: Option<String>,
    pub exact: bool,
    pub chain_head: String,
    #[serde(skip)]
    now: Timestamp,
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OpenPosition {
    #[serde(flatten)]
    pub market: MarketName,
    pub quantity: Quantity,
    pub entry_price: Price,
    /// The settlement price, once that is recorded.
    pub mark_price: Option<Price>,
    /// Before funding.
    pub unrealized_pnl: Option<Usdc>,
    /// Positive is owed.
    pub pending_funding: Usdc,
    pub matured: bool,
}

/// The largest GTC orders that would pass now, at the best price that they could take, or else at the mark.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Largest {
    #[serde(flatten)]
    pub market: MarketName,
    pub long: Size,
    pub short: Size,
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Size {
    pub price: Price,
    pub quantity: Quantity,
}

impl Report for Account {
    const BRIEF: Option<fn(&mut Fields)> = Some(omissions::account);

    fn summary(&self) -> String {
        let holdings =
            format!("{} and {}", counted(self.positions.len(), "position"), counted(self.orders.len(), "order"));
        let balance = self.balance.dollars();
        let free = self.withdrawable.dollars_rounded_down();
        let risk = self.risk.as_ref().map_or("margin is unknown without an oracle", |risk| &risk.liquidation);
        let caveat = match (self.oracle_stale, self.halted) {
            (true, _) => ", at the stale oracle's last price",
            (false, true) => ", and the exchange is halted",
            (false, false) => "",
        };
        let debt = if self.debt.is_zero() { String::new() } else { format!("{} of debt, ", self.debt.dollars()) };
        let past = self.liquidations.as_deref().and_then(|past| liquidations::in_brief(past, self.now));
        let past = past.unwrap_or_default();
        let second = self.both.as_ref().map(BothAccounts::in_brief).unwrap_or_default();
        format!(
            "{balance} of collateral, {free} of it withdrawable, with {debt}{holdings}; {risk}{caveat}.{past}{second}"
        )
    }
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "get_account",
        "Account and risk",
        "Funds, positions, PnL, orders, margin and liquidation prices. More: It also gives the largest sizes, past \
         liquidations and next steps, all from one block.",
        get_account,
    )
    .view(views::ACCOUNT)
}

async fn get_account(cx: &Context, Both(args, second): Both<WalletArg, HyperliquidArg>) -> ToolResult<Account> {
    // Only the perpetual's fees round per resting order, so only its queue can move a largest size.
    let books = |side| [Markets::Open(Scope::Venue(Venue::Futures), side), Markets::One(Market::Perps, side)];
    let top = |markets| Sweep { markets, limit: SweepLimit::TOP, size: None };
    let sweeps = Side::BOTH.into_iter().flat_map(books).map(top).collect();
    let wallet = args.address(cx)?;
    let request = Request { sweeps, counts_levels: true, expired_orders: true, ..Request::wallet(wallet) };
    let second = OptionFuture::from(second.address(cx, wallet).map(|account| HyperliquidAccount::read(cx, account)));
    let (portfolio, liquidations, second) = join3(request.load(cx), liquidations::read(cx, wallet), second).await;
    let mut portfolio = portfolio?;
    portfolio.load_losers(cx).await?;
    let liquidations = liquidations::newest(cx, liquidations, portfolio.head).await;
    let exact = portfolio.warn_of_estimates(cx);

    let exchange = portfolio.at_last_price();
    let account = exchange.account(wallet);
    warn_of_open_gains(cx, &exchange, wallet);
    if !account.debt.is_zero() {
        cx.warn(format!(
            "The wallet has {} of debt from a loss that it could not pay. That counts as margin, and only trading gains \
             repay it.",
            account.debt.dollars()
        ));
    }
    let can_trade = !portfolio.conditions.halted && portfolio.conditions.oracle_fault.is_none();
    let markets = if can_trade { exchange.open_markets() } else { Vec::new() };
    if can_trade && portfolio.has_unknown_queue(Market::Perps) {
        cx.warn("The perpetual's queue could not be checked, so its largest sizes may be off by a few base units.");
    }
    let risk = unless_unpriced(Risk::of(&exchange, wallet))?;
    if let Some(cushion) = risk.as_ref().and_then(|risk| risk.thin_cushion.as_ref()) {
        cx.warn(format!("The account can be liquidated with no move in the price: {cushion}."));
    }
    Ok(Account {
        wallet: Wallet(wallet),
        eth_balance: portfolio.funds.eth.to_string(),
        usdc_balance: portfolio.funds.usdc,
        allowance: portfolio.funds.allowance.to_string(),
        balance: account.balance,
        debt: account.debt,
        withdrawable: if can_trade { exchange.withdrawable(wallet)? } else { Usdc::ZERO },
        halted: portfolio.conditions.halted,
        oracle_stale: portfolio.is_stale(),
        oracle_age_seconds: portfolio.conditions.oracle_age(),
        index_price: exchange.index().ok(),
        positions: account
            .positions()
            .map(|held| open_position(&portfolio, &exchange, held))
            .collect::<Result<_, _>>()?,
        orders: exchange.orders_of(wallet).map(Resting::from).collect(),
        largest: markets.into_iter().map(|market| largest(&exchange, wallet, market)).collect::<Result<_, _>>()?,
        liquidations,
        insurance_fund: InsuranceFund::of(&exchange),
        now: exchange.now,
        next_steps: next_steps(cx, &portfolio, risk.as_ref()),
        both: second.map(|second| BothAccounts::new(risk.as_ref().map(|risk| risk.equity), second)),
        risk,
        page_url: page_origin(cx).map(|origin| format!("{origin}/?wallet={wallet:#x}#account")),
        exact,
        chain_head: portfolio.head.number.to_string(),
    })
}

fn open_position(
    portfolio: &Portfolio,
    exchange: &Exchange,
    (market, position): (Market, Position),
) -> Result<OpenPosition, Revert> {
    let venue = market.venue();
    let wallet = portfolio.wallet;
    let mark_price = unless_unpriced(exchange.position_mark(market, position.quantity.side()))?;
    let (drift, pending_funding) = match venue {
        Venue::Perps => (exchange.account(wallet).pending_drift, portfolio.exchange.pending_funding(wallet)?),
        Venue::Futures => (Usdc::ZERO, Usdc::ZERO),
    };
    Ok(OpenPosition {
        market: market.into(),
        quantity: position.quantity,
        entry_price: position.entry_price(venue)?,
        mark_price,
        unrealized_pnl: mark_price.map(|mark| position.pnl_at(venue, mark)?.checked_add(drift)).transpose()?,
        pending_funding,
        matured: market.expiry().is_some_and(|expiry| expiry.has_passed(exchange.now)),
    })
}

fn largest(exchange: &Exchange, wallet: Address, market: Market) -> Result<Largest, Revert> {
    let size = |side: Side| -> Result<Size, Revert> {
        let best = exchange.book(market).best(side.opposite()).filter(|best| *best <= Price::MAX);
        let price = best.unwrap_or(exchange.mark(market)?.for_side(side));
        let most =
            Intent { market, price, quantity: market.venue().max_quantity().on(side), time_in_force: TimeInForce::Gtc };
        Ok(Size { price, quantity: plan::largest_quantity(exchange, wallet, &most)? })
    };
    Ok(Largest { market: market.into(), long: size(Side::Buy)?, short: size(Side::Sell)? })
}

fn unless_unpriced<T>(figure: Result<T, Revert>) -> Result<Option<T>, Revert> {
    match figure {
        Err(revert) if revert.is_oracle_fault() => Ok(None),
        figure => figure.map(Some),
    }
}
