//! The wallet, the chain that it is on, and its account at one block.

use alloy_primitives::Address;
use hashpower_core::{
    Contracts, Exchange, LiquidationPrices, Market, Order, Overflow, Quantity, Timestamp, Usdc, Wide,
};

/// A wallet on one chain. Nonces, request ids, budgets and triggers belong to one, so a restarted sandbox starts afresh.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Ledger(i64);

impl Ledger {
    pub const fn new(row: i64) -> Self {
        Self(row)
    }

    pub const fn row(self) -> i64 {
        self.0
    }
}

/// The wallet and the exchange that a home is for.
#[derive(Debug, Clone, Copy)]
pub struct WalletOnExchange {
    pub wallet: Address,
    pub contracts: Contracts,
}

/// The account at one block, kept to compare with the next reading.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AccountSnapshot {
    pub block: u64,
    pub time: Timestamp,
    pub balance: Usdc,
    /// The balance, less debt and what the positions cost. A trade moves it by its notional and fee, whatever it realises.
    pub cash: Usdc,
    pub orders: Vec<Order>,
    pub positions: Vec<(Market, Quantity)>,
    pub debt: Usdc,
    pub liquidation_prices: LiquidationPrices,
}

impl AccountSnapshot {
    pub fn of(exchange: &Exchange, wallet: Address, block: u64) -> Result<Self, Overflow> {
        let account = exchange.account(wallet);
        let cost: Wide = account.positions().map(|(_, position)| Wide::of(position.entry_value)).sum();
        Ok(Self {
            block,
            time: exchange.now,
            balance: account.balance,
            cash: (Wide::of(account.balance) - account.debt - cost).get()?,
            orders: exchange.orders_of(wallet).copied().collect(),
            positions: account.positions().map(|(market, position)| (market, position.quantity)).collect(),
            debt: account.debt,
            liquidation_prices: exchange.liquidation_prices(wallet).unwrap_or_default(),
        })
    }

    pub fn held(&self, market: Market) -> Quantity {
        self.positions.iter().find(|(held, _)| *held == market).map_or(Quantity::ZERO, |(_, quantity)| *quantity)
    }
}
