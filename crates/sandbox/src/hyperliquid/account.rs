//! One account: its balance, position, orders and keys.

use std::collections::BTreeSet;

use alloy_primitives::Address;
use hashpower_core::{Overflow, Side, Usdc, Wide};
use hashpower_hyperliquid::{CoinPrice, Cross, Millis, Oid, OrderKind, OrderRequest, Size, Tpsl, initial_margin};
use serde::{Deserialize, Serialize};

/// What an account that never chose has.
const DEFAULT_LEVERAGE: u32 = 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Account {
    /// Deposits, funding and the proceeds of sales, less purchases and fees.
    pub cash: Usdc,
    pub size: Size,
    /// What the position was worth at its entry price, with its sign.
    pub cost: Usdc,
    pub leverage: u32,
    pub mode: Mode,
    /// Oldest first.
    pub orders: Vec<Order>,
    pub api_wallets: Vec<ApiWallet>,
    /// Of the account's own key.
    pub nonces: BTreeSet<Millis>,
    pub funding_paid: FundingPaid,
    /// What it has traded, each dollar of which earns one more request.
    pub volume: Usdc,
    pub requests: u64,
    pub last_request: Millis,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Mode {
    Default,
    Disabled,
    UnifiedAccount,
    PortfolioMargin,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct FundingPaid {
    pub all_time: Usdc,
    pub since_open: Usdc,
    pub since_change: Usdc,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ApiWallet {
    pub address: Address,
    /// Empty for the one that has no name.
    pub name: String,
    pub valid_until: Millis,
    pub nonces: BTreeSet<Millis>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Order {
    pub oid: Oid,
    pub request: OrderRequest,
    pub left: Size,
    pub placed_at: Millis,
    pub is_position_tpsl: bool,
    /// Whether it is a trigger that has not fired.
    pub is_waiting: bool,
}

impl Order {
    /// The trigger price, and whether it fires at or above it rather than at or below.
    pub(super) fn trigger(&self) -> Option<(CoinPrice, bool)> {
        let OrderKind::Trigger { trigger_px, tpsl, .. } = self.request.kind else { return None };
        Some((trigger_px, self.request.is_buy == (tpsl == Tpsl::Sl)))
    }

    pub(super) fn fires_at(&self, mark: CoinPrice) -> bool {
        let is_reached = |(price, above)| if above { mark >= price } else { mark <= price };
        self.is_waiting && self.trigger().is_some_and(is_reached)
    }
}

impl Mode {
    /// Whether the balance shows among the spot balances.
    pub(super) fn is_unified(self) -> bool {
        matches!(self, Self::UnifiedAccount | Self::PortfolioMargin)
    }
}

impl Account {
    pub(super) const EMPTY: Self = Self {
        cash: Usdc::ZERO,
        size: Size::ZERO,
        cost: Usdc::ZERO,
        leverage: DEFAULT_LEVERAGE,
        mode: Mode::Default,
        orders: Vec::new(),
        api_wallets: Vec::new(),
        nonces: BTreeSet::new(),
        funding_paid: FundingPaid { all_time: Usdc::ZERO, since_open: Usdc::ZERO, since_change: Usdc::ZERO },
        volume: Usdc::ZERO,
        requests: 0,
        last_request: Millis(0),
    };

    pub(super) fn cross(&self) -> Cross {
        Cross { cash: self.cash, size: self.size, other_maintenance: Usdc::ZERO }
    }

    pub(super) fn equity(&self, mark: CoinPrice) -> Result<Usdc, Overflow> {
        self.cross().equity_at(mark)
    }

    pub(super) fn has_funds(&self) -> bool {
        self.cash > Usdc::ZERO || !self.size.is_zero()
    }

    /// How much an order on `side` could take off the position.
    pub(super) fn reducible(&self, side: Side) -> Size {
        if self.size.side() == side { Size::ZERO } else { self.size.abs() }
    }

    /// The position, on `side`, if every order on that side filled. It is negative if it would still be on the other.
    pub(super) fn reach(&self, side: Side) -> Result<Size, Overflow> {
        let adds = |order: &&Order| order.request.side() == side && !order.request.reduce_only && !order.is_waiting;
        let held = if side == Side::Buy { self.size } else { self.size.negated() };
        self.orders.iter().filter(adds).try_fold(held, |reach, order| reach.checked_add(order.left))
    }

    /// What the position and the orders hold.
    pub(super) fn margin_held(&self, mark: CoinPrice) -> Result<Usdc, Overflow> {
        initial_margin(self.reach(Side::Buy)?.max(self.reach(Side::Sell)?), mark, self.leverage)
    }

    /// A tenth of the position's value must stay, whatever the leverage.
    pub(super) fn withdrawable(&self, mark: CoinPrice) -> Result<Usdc, Overflow> {
        let kept = self.margin_held(mark)?.max(initial_margin(self.size, mark, 10)?);
        (Wide::of(self.equity(mark)?) - kept).positive_part().get()
    }

    /// Trades `size`, negative to sell, and returns the gain on what that closed.
    pub(super) fn trade(&mut self, size: Size, price: CoinPrice, fee: Usdc) -> Result<Usdc, Overflow> {
        let value = size.value_at(price)?;
        let closed = self.reducible(size.side()).min(size.abs());
        let mut gain = Usdc::ZERO;
        if !closed.is_zero() {
            let cost_of_closed = Wide::of(self.cost) * closed / self.size.abs();
            gain = (-cost_of_closed - closed.on(size.side()).value_at(price)?).get()?;
        }
        if closed == self.size.abs() {
            self.funding_paid.since_open = Usdc::ZERO;
        }
        self.funding_paid.since_change = Usdc::ZERO;
        self.cost = (Wide::of(self.cost) + value + gain).get()?;
        self.cash = self.cross().after_trade(size, value, fee)?.cash;
        self.size = self.size.checked_add(size)?;
        self.volume = self.volume.checked_add(value.abs())?;
        Ok(gain)
    }

    pub(super) fn receive_funding(&mut self, amount: Usdc) -> Result<(), Overflow> {
        self.cash = self.cash.checked_add(amount)?;
        let FundingPaid { all_time, since_open, since_change } = &mut self.funding_paid;
        for paid in [all_time, since_open, since_change] {
            *paid = paid.checked_sub(amount)?;
        }
        Ok(())
    }
}
