//! How far an account is from liquidation, and the transfers that put it at a given distance.

use alloy_primitives::Address;

use super::measures::after;
use crate::search::last_passing;
use crate::{Action, Exchange, Revert, Usdc};

/// How far the nearer liquidation price is from the index, or `None` if no price liquidates the account.
pub fn liquidation_distance_bps(exchange: &Exchange, wallet: Address) -> Result<Option<u64>, Revert> {
    Ok(exchange.liquidation_prices(wallet)?.distance_bps(exchange.index()?)?)
}

/// Whether one distance to liquidation is less than another, where `None` is out of reach.
pub fn is_nearer(distance: Option<u64>, other: Option<u64>) -> bool {
    distance.unwrap_or(u64::MAX) < other.unwrap_or(u64::MAX)
}

/// The least deposit that puts liquidation `target_bps` away, or `most` if that is not enough.
pub fn deposit_for_distance(exchange: &Exchange, wallet: Address, target_bps: u64, most: Usdc) -> Result<Usdc, Revert> {
    let is_enough =
        |amount| keeps_distance(exchange, wallet, Action::Deposit { amount: Usdc::new(amount) }, target_bps);
    if !is_enough(most.get())? {
        return Ok(most);
    }
    last_passing(most.get(), 0, is_enough).map(Usdc::new)
}

/// The largest part of `most` whose withdrawal keeps liquidation `least_bps` away, if any does.
pub fn withdrawal_within_distance(
    exchange: &Exchange,
    wallet: Address,
    least_bps: u64,
    most: Usdc,
) -> Result<Option<Usdc>, Revert> {
    let passes = |amount| keeps_distance(exchange, wallet, Action::Withdraw { amount: Usdc::new(amount) }, least_bps);
    if passes(most.get())? {
        return Ok(Some(most));
    }
    passes(1)?.then(|| last_passing(1, most.get(), passes).map(Usdc::new)).transpose()
}

fn keeps_distance(exchange: &Exchange, wallet: Address, action: Action, least_bps: u64) -> Result<bool, Revert> {
    let distance = liquidation_distance_bps(&after(exchange, wallet, &[action]), wallet)?;
    Ok(!is_nearer(distance, Some(least_bps)))
}
