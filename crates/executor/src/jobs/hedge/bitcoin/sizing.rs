//! The short that a hedge should have, by one reading of Hashpower, and what backs it.

use hashpower_core::hedge::{BitcoinLeg, Ratio};
use hashpower_core::keep::{Sizing, Terms};
use hashpower_core::{BPS, Overflow, Wide};
use hashpower_hyperliquid::{Account, BitcoinBacking, Market, Size};
use hashpower_mcp::ToolError;

use crate::engine::{Result, View};
use crate::model::BitcoinTerms;
use crate::policy::Policy;

/// The book lies a little off the mark, so an order with less room than this might never trade.
pub(super) const LEAST_SLIPPAGE_BPS: u32 = 10;
/// Collateral keeps liquidation this much further away than the policy demands.
const SPARE_DISTANCE: Ratio = Ratio::percent(5);

#[derive(Debug)]
pub(super) struct Wanted {
    pub leg: BitcoinLeg,
    /// Within the envelope.
    pub size: Size,
    pub now: Sizing,
}

impl Wanted {
    pub fn of(view: &View, terms: &Terms, envelope: &BitcoinTerms) -> Result<Self> {
        let conditions = &view.portfolio.conditions;
        let bitcoin = conditions.bitcoin.as_ref().and_then(|read| read.as_ref().ok());
        let (forecast, bitcoin) = conditions.coin_forecast(envelope.growth).zip(bitcoin).ok_or_else(unsizable)?;
        let leg = terms.bitcoin_leg(view.exchange(), view.wallet(), &forecast)?;
        Ok(Self { size: Size::new(leg.size()?.get()).min(envelope.most), leg, now: Sizing::at(view.time(), bitcoin) })
    }

    /// By the planner's rule, and never less than the policy's leverage and distance to liquidation call for.
    pub fn backing<'a>(
        &self,
        market: &'a Market,
        account: &Account,
        terms: &Terms,
        policy: &Policy,
    ) -> std::result::Result<BitcoinBacking<'a>, Overflow> {
        let slippage_bps = terms.slippage_bps.max(LEAST_SLIPPAGE_BPS).min(policy.slippage_bps(false));
        let mut backing =
            BitcoinBacking::new(market, account.cross(&market.tiers)?, &self.leg, terms.rise, slippage_bps)?;
        let for_distance = Ratio::between(policy.min_liquidation_distance_bps.unwrap_or(0), BPS)?;
        let for_leverage = Ratio::between(1_u32, policy.hyperliquid.max_leverage.unwrap_or(1).max(1))?;
        let least = (Wide::of(for_distance.max(for_leverage)) + SPARE_DISTANCE).get()?;
        backing.rise = backing.rise.max(least);
        Ok(backing)
    }
}

pub(super) fn unsizable() -> ToolError {
    let cause = "The oracle does not give Bitcoin's state and the hashprice in bitcoin, so the short cannot be sized.";
    ToolError::new("bitcoin_unknown", cause, "Retry shortly.").retryable()
}
