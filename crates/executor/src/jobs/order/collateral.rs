//! How much collateral a worked order calls for.

use hashpower_core::exposure::{deposit_for_distance, gross_position, is_nearer, liquidation_distance_bps};
use hashpower_core::{Action, Intent, Usdc, Wide};

use crate::engine::{Result, View};
use crate::jobs::needs::policy_to_be;

/// It deposits for this much of the least distance to liquidation, so that a small move does not call for another.
const COMFORT_PERCENT: u64 = 150;
/// Funding and the mark move a little before an order is signed.
const DISTANCE_LEEWAY_BPS: u64 = 10;

/// New risk must keep the policy's distance from liquidation, and stay out of the guard's, which would cancel it.
fn least_distance_bps(view: &View) -> u64 {
    let policy = policy_to_be(view.policy());
    policy.min_liquidation_distance_bps.map_or(0, u64::from).max(policy.guard_distance_bps().unwrap_or(0))
}

pub(super) fn least_deposit(view: &View, action: &Action) -> Result<Usdc> {
    deposit_for(view, action, least_distance_bps(view) + DISTANCE_LEEWAY_BPS)
}

pub(super) fn comfortable_deposit(view: &View, rest: &Intent) -> Result<Usdc> {
    deposit_for(view, &Action::Place(*rest), least_distance_bps(view) * COMFORT_PERCENT / 100 + DISTANCE_LEEWAY_BPS)
}

/// The deposit, in whole dollars, after which `action` passes and leaves liquidation `distance_bps` away.
fn deposit_for(view: &View, action: &Action, distance_bps: u64) -> Result<Usdc> {
    let wallet = view.wallet();
    let account = view.exchange().account(wallet);
    if action.intents().iter().all(|intent| account.is_reducing(intent.market, intent.quantity)) {
        return Ok(Usdc::ZERO);
    }
    let after = view.exchange().attempt(wallet, action).after;
    let margin = after.margins(wallet)?.initial;
    let mut needed = margin.checked_sub(after.account(wallet).balance)?.max(Usdc::ZERO);
    if is_nearer(liquidation_distance_bps(&after, wallet)?, Some(distance_bps)) {
        let ample = (Wide::of(gross_position(&after, wallet, &[], &[])?) * 2_i128 + margin).get()?;
        needed = needed.max(deposit_for_distance(&after, wallet, distance_bps, ample)?);
    }
    Ok((Wide::of(needed).div_ceil(Usdc::DOLLAR) * Usdc::DOLLAR).get()?)
}
