//! An account in a market that has changed.

use alloy_primitives::Address;

use crate::{BPS, Exchange, Funding, Margins, Market, Price, Revert, Shocks, Usdc, Wide};

/// A change in the market. The default changes nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Scenario {
    /// Of the index: -2000 is a fall of 20%.
    pub price_move_bps: i64,
    /// Hashprice moves by the inverse of a difficulty step, on top of the price move.
    pub difficulty_bps: i64,
    /// The margin engine's shocks, in place of today's.
    pub shocks: Option<Shocks>,
    /// Seconds more of funding, at today's rate on the moved mark.
    pub funding_seconds: u64,
}

/// An account under a [`Scenario`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stressed {
    /// The moved index.
    pub index: Price,
    /// The collateral in the vault, which no price move changes.
    pub balance: Usdc,
    /// What the engine would then ask.
    pub margins: Margins,
    /// The balance with unrealised PnL and funding.
    pub equity: Usdc,
    /// Paid over the scenario's time. Negative is received.
    pub funding: Usdc,
}

impl Stressed {
    /// The deposit that brings the balance up to `requirement`.
    pub fn top_up(&self, requirement: Usdc) -> Usdc {
        Usdc::new(requirement.get().saturating_sub(self.balance.get()).max(0))
    }
}

/// Positions and orders stay as they are: no order fills on the way, and no future expires.
pub fn stress(exchange: &Exchange, wallet: Address, scenario: &Scenario) -> Result<Stressed, Revert> {
    let present = exchange.index()?;
    let moved =
        Wide::of(present) * (Wide::of(scenario.price_move_bps) + BPS) / (Wide::of(scenario.difficulty_bps) + BPS);
    let index = moved.positive_part().get::<Price>()?.nearest_tick().clamp(Price::TICK, Price::MAX);
    let mut state = if index == present { exchange.clone() } else { exchange.at_index(index)? };
    state.shocks = scenario.shocks.unwrap_or(exchange.shocks);

    let mut funding = Usdc::ZERO;
    if let Some(mid) = exchange.book(Market::Perps).mid().filter(|_| exchange.funding.is_on()) {
        let rate = exchange.funding.rate(mid, exchange.mark(Market::Perps)?.low)?;
        let change = exchange.funding.accrual(rate, state.mark(Market::Perps)?.low, scenario.funding_seconds)?;
        funding = Funding::owed(exchange.account(wallet).position(Market::Perps).quantity, change.into())?;
        state.load_pending_funding(wallet, state.pending_funding(wallet)?.checked_add(funding)?)?;
    }
    let balance = state.account(wallet).balance;
    Ok(Stressed { index, balance, margins: state.margins(wallet)?, equity: state.equity(wallet)?, funding })
}
