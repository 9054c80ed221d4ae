//! The Hyperliquid account as `get_limits` and `status` show it.

use std::fmt;

use hashpower_core::{Usdc, decimal};
use hashpower_hyperliquid::CoinPrice;
use hashpower_mcp::Context;
use schemars::JsonSchema;
use serde::Serialize;

use crate::engine::{Executor, Result};
use crate::hyperliquid::{OpenOrder, Reading, Standing, standing};
use crate::model::{Caller, Lane, TriggerKind, utc};

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HyperliquidState {
    account: String,
    api_wallet: String,
    api_wallet_approved: bool,
    api_wallet_expires: Option<String>,
    /// Plain USDC, as the budgets are.
    equity_usdc: String,
    position_btc: String,
    /// In USDC base units, as an order's price is.
    mark: Usdc,
    liquidation_price: Option<Usdc>,
    orders: Vec<OrderState>,
    pending_requests: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OrderState {
    order_id: String,
    /// Null for a trigger on the whole position.
    quantity_btc: Option<String>,
    /// For a trigger, its level.
    price: Usdc,
    reduce_only: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    trigger: Option<TriggerKind>,
}

impl HyperliquidState {
    /// What is wrong with the API wallet goes to `cx` as a warning.
    pub async fn of(executor: &Executor, cx: &Context, reading: &Reading, caller: &Caller) -> Result<Self> {
        let Reading { link, account, .. } = reading;
        let standing = standing(executor, reading.own_ledger, *link, account.time, Lane::Ordinary).await?;
        standing.problem(executor, *link).inspect(|(cause, fix)| cx.warn(format!("{cause} {fix}")));
        let expires = if let Standing::Approved { until } = standing { until } else { None };
        let is_visible = |open: &&OpenOrder| caller.confinement().is_none_or(|agent| *agent == open.owner);
        Ok(Self {
            account: link.account.to_string(),
            api_wallet: link.api_wallet.to_string(),
            api_wallet_approved: matches!(standing, Standing::Approved { .. }),
            api_wallet_expires: expires.map(|until| utc(until.timestamp())),
            equity_usdc: decimal::format(account.equity, Usdc::DECIMALS),
            position_btc: reading.held().to_string(),
            mark: base_units(reading.market.mark),
            liquidation_price: account.position.as_ref().and_then(|held| held.liquidation_price).map(base_units),
            orders: reading.orders.iter().filter(is_visible).map(OrderState::from).collect(),
            pending_requests: reading.pending.len(),
        })
    }
}

impl From<&OpenOrder> for OrderState {
    fn from(open: &OpenOrder) -> Self {
        Self {
            order_id: open.id().to_string(),
            quantity_btc: (!open.left().is_zero()).then(|| open.left().to_string()),
            price: base_units(open.stop().map_or(open.order.price, |(_, level)| level)),
            reduce_only: open.order.reduce_only,
            trigger: open.stop().map(|(leg, _)| leg),
        }
    }
}

fn base_units(price: CoinPrice) -> Usdc {
    Usdc::new(price.get())
}

impl fmt::Display for HyperliquidState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { account, api_wallet, equity_usdc, position_btc, .. } = self;
        let resting = self.orders.iter().filter(|order| order.trigger.is_none()).count();
        write!(
            f,
            "On Hyperliquid, {account} has {equity_usdc} USDC of equity and a position of {position_btc} BTC, at a \
             mark of {}. Resting orders: {resting}.",
            self.mark.dollars()
        )?;
        self.liquidation_price.iter().try_for_each(|price| write!(f, " Liquidation at {}.", price.dollars()))?;
        for (leg, price) in self.orders.iter().filter_map(|order| Some((order.trigger?, order.price))) {
            write!(f, " It holds a {leg} at {}.", price.dollars())?;
        }
        match (self.api_wallet_approved, &self.api_wallet_expires) {
            (true, Some(until)) => write!(f, "\nThe API wallet {api_wallet} is approved until {until}."),
            (true, None) => write!(f, "\nThe API wallet {api_wallet} is approved."),
            (false, _) => Ok(()),
        }
    }
}
