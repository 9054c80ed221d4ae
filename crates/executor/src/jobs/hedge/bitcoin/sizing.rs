//! The short that a hedge should have, by one reading of Hashpower, and what backs it.

use hashpower_core::hedge::BitcoinLeg;
use hashpower_core::keep::{Sizing, Terms};
use hashpower_core::{BPS, Overflow, Wide};
use hashpower_hyperliquid::{Account, BitcoinBacking, Market, Size};
use hashpower_mcp::ToolError;

use crate::engine::{Result, View};
use crate::jobs::hedge::turn::least_rise;
use crate::model::BitcoinTerms;
use crate::policy::Policy;

/// The book lies a little off the mark, so an order with less room than this might never trade.
pub(super) const LEAST_SLIPPAGE_BPS: u32 = 10;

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
        let for_leverage = (Wide::of(BPS) / policy.hyperliquid.max_leverage.unwrap_or(1).max(1)).get()?;
        backing.rise = backing.rise.max(least_rise(policy, for_leverage)?);
        Ok(backing)
    }
}

/// How much of the account's short a new job makes its own.
///
/// One that fits in the envelope was sold for this production, by a plan or an earlier job. All of it is taken, since
/// nobody would buy back what was left. A larger one must serve something else too.
pub(super) fn taken_over(held: Size, target: Size, envelope: &BitcoinTerms) -> Size {
    if held <= envelope.most { held } else { target }
}

pub(super) fn unsizable() -> ToolError {
    let cause = "The oracle does not give Bitcoin's state and the hashprice in bitcoin, so the short cannot be sized.";
    ToolError::new("bitcoin_unknown", cause, "Retry shortly.").retryable()
}
