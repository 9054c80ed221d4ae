//! An account on Hyperliquid, shown beside the one on Hashpower. The two share no margin.

use alloy_primitives::Address;
use futures_util::future::try_join;
use hashpower_core::{BPS, Overflow, Usdc, Wide};
use hashpower_hyperliquid::{Account, CoinPrice, Cross, Market, funding_received, info};
use schemars::JsonSchema;
use serde::Serialize;

use crate::Context;
use crate::args::Wallet;
use crate::read::hyperliquid;
use crate::upstream::Sharing;
use crate::wording::counted;

const HOUR: u64 = 3_600;
const UNREAD: &str = " The Hyperliquid account could not be read.";

/// What `get_account` adds for a second account.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BothAccounts {
    /// Null if it could not be read.
    pub hyperliquid: Option<HyperliquidAccount>,
    /// Null unless both are known.
    pub total_equity: Option<Usdc>,
}

/// Prices are of one bitcoin, and are null with no position.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HyperliquidAccount {
    pub account: Wallet,
    pub equity: Usdc,
    pub initial_margin: Usdc,
    pub maintenance_margin: Usdc,
    pub withdrawable: Usdc,
    pub liquidatable: bool,
    /// In whole coins. Negative is short.
    pub quantity_btc: String,
    pub entry_price: Option<Usdc>,
    pub mark_price: Option<Usdc>,
    pub unrealized_pnl: Option<Usdc>,
    pub liquidation_price: Option<Usdc>,
    /// In other coins, which count in the equity and the margins.
    pub other_positions: usize,
}

/// What `stress_account` adds to a row.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BothStressed {
    /// Null, as the totals are, if it could not be read.
    pub hyperliquid: Option<HyperliquidRow>,
    pub total_pnl: Option<Usdc>,
    pub total_top_up: Option<Usdc>,
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HyperliquidRow {
    pub bitcoin_price: Usdc,
    pub pnl: Usdc,
    pub funding_paid: Usdc,
    pub maintenance_margin: Usdc,
    pub liquidatable: bool,
    pub top_up: Usdc,
}

/// The account as a function of the bitcoin price.
#[derive(Debug)]
pub(super) struct Stressable {
    market: Market,
    cross: Cross,
}

fn in_usdc(price: CoinPrice) -> Usdc {
    Usdc::new(price.get())
}

impl HyperliquidAccount {
    pub(super) async fn read(cx: &Context, address: Address) -> Option<Self> {
        cx.hyperliquid_or_warn(
            hyperliquid::account(cx, address).await.and_then(|account| Ok(Self::new(address, &account)?)),
        )
    }

    fn new(address: Address, account: &Account) -> Result<Self, Overflow> {
        let position = account.position.as_ref();
        Ok(Self {
            account: Wallet(address),
            equity: account.equity,
            initial_margin: account.initial,
            maintenance_margin: account.maintenance,
            withdrawable: account.withdrawable,
            liquidatable: account.cross_equity < account.maintenance,
            quantity_btc: account.size().to_string(),
            entry_price: position.map(|position| in_usdc(position.entry)),
            mark_price: position.map(|position| position.mark().map(in_usdc)).transpose()?,
            unrealized_pnl: position.map(|position| position.unrealized),
            liquidation_price: position.and_then(|position| position.liquidation_price).map(in_usdc),
            other_positions: account.other_positions.len(),
        })
    }
}

impl BothAccounts {
    pub(super) fn new(hashpower_equity: Option<Usdc>, hyperliquid: Option<HyperliquidAccount>) -> Self {
        let equities = hashpower_equity.zip(hyperliquid.as_ref().map(|account| account.equity));
        Self { hyperliquid, total_equity: equities.and_then(|(one, other)| one.checked_add(other).ok()) }
    }

    /// Sentences, after a space.
    pub(super) fn in_brief(&self) -> String {
        let Some(account) = &self.hyperliquid else { return UNREAD.to_owned() };
        let risk = match account.liquidation_price {
            _ if account.liquidatable => ", and can be liquidated now".to_owned(),
            Some(price) => format!(", and is liquidated if bitcoin reaches {}", price.dollars()),
            None => String::new(),
        };
        let others = match account.other_positions {
            0 => String::new(),
            count => format!(" and {}", counted(count, "other position")),
        };
        let total = self.total_equity.map(|total| format!(" Together they have {} of equity.", total.dollars()));
        format!(
            " The Hyperliquid account, which shares no margin with it, has {} of equity with a position of {} \
             BTC{others}{risk}.{}",
            account.equity.dollars(),
            account.quantity_btc,
            total.unwrap_or_default()
        )
    }
}

impl Stressable {
    pub(super) async fn read(cx: &Context, address: Address) -> Option<Self> {
        let market = info::market();
        let read = try_join(cx.ask_hyperliquid(&market, Sharing::Fresh), hyperliquid::account(cx, address)).await;
        cx.hyperliquid_or_warn(
            read.and_then(|(market, account)| Ok(Self { cross: account.cross(&market.tiers)?, market })),
        )
    }

    /// A price move is taken to be bitcoin's own. A step in difficulty does not touch this account.
    pub(super) fn row(&self, price_move_bps: i64, funding_seconds: u64) -> Result<HyperliquidRow, Overflow> {
        let Market { mark, oracle, funding, tiers, .. } = &self.market;
        let moved = |price: CoinPrice| (Wide::of(price) * (Wide::of(price_move_bps) + BPS) / BPS).get::<CoinPrice>();
        let price = moved(*mark)?;
        let hourly = funding_received(self.cross.size, moved(*oracle)?, *funding)?;
        let funding_paid: Usdc = (-Wide::of(hourly) * (funding_seconds / HOUR)).get()?;
        let stressed = Cross { cash: self.cross.cash.checked_sub(funding_paid)?, ..self.cross };
        let top_up = stressed.shortfall_at(tiers, price)?;
        Ok(HyperliquidRow {
            bitcoin_price: in_usdc(price),
            pnl: stressed.equity_at(price)?.checked_sub(self.cross.equity_at(*mark)?)?,
            funding_paid,
            maintenance_margin: stressed.maintenance_at(tiers, price)?,
            liquidatable: !top_up.is_zero(),
            top_up,
        })
    }
}

impl BothStressed {
    /// Given the `pnl` and `top_up` on Hashpower. A gain in one account lessens no top-up of the other.
    pub(super) fn new(pnl: Usdc, top_up: Usdc, hyperliquid: Option<HyperliquidRow>) -> Result<Self, Overflow> {
        Ok(Self {
            hyperliquid,
            total_pnl: hyperliquid.map(|row| row.pnl.checked_add(pnl)).transpose()?,
            total_top_up: hyperliquid.map(|row| row.top_up.checked_add(top_up)).transpose()?,
        })
    }

    /// A sentence on the second account under all the scenarios, after a space.
    pub(super) fn in_brief(rows: &[Self]) -> String {
        let read: Vec<HyperliquidRow> = rows.iter().filter_map(|row| row.hyperliquid).collect();
        let Some(worst) = read.iter().max_by_key(|row| row.top_up) else { return UNREAD.to_owned() };
        let outcome = match read.iter().filter(|row| row.liquidatable).count() {
            0 => "survives every scenario".to_owned(),
            fatal => format!(
                "is liquidatable in {fatal}; the worst, with bitcoin at {}, needs {} more there",
                worst.bitcoin_price.dollars(),
                worst.top_up.dollars_rounded_up()
            ),
        };
        format!(" The Hyperliquid account, which shares no margin with it and moves with bitcoin, {outcome}.")
    }
}
