//! The short that a hedge should have, by one reading of Hashpower, and what backs it.

use hashpower_core::hedge::BitcoinLeg;
use hashpower_core::keep::{Sizing, Terms};
use hashpower_core::{DAY, Overflow, Timestamp};
use hashpower_hyperliquid::{Account, BitcoinBacking, Cushion, Grid, Market, Size};
use hashpower_mcp::ToolError;

use crate::engine::{Result, View};
use crate::jobs::hedge::turn::least_rise;
use crate::model::BitcoinTerms;
use crate::policy::Policy;

/// The book lies a little off the mark, so an order with less room than this might never trade.
const LEAST_SLIPPAGE_BPS: u32 = 10;
/// The schedule is stored at each look, so it reaches only this far. No outage goes unnoticed for longer.
const SCHEDULED_DAYS: u64 = 90;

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

    /// The size from the start of each coming day, in whole lots, if nothing changes on Hashpower.
    pub fn schedule(&self, grid: &Grid) -> std::result::Result<Vec<(Timestamp, Size)>, Overflow> {
        let midnight = |days: u64| Timestamp::new(self.now.day.saturating_add(days).saturating_mul(DAY));
        // A day's coins are bought back as it begins.
        let on_day = |days: u64| {
            let to_come = Size::new(self.leg.size_at(midnight(days + 1))?.get());
            Ok((midnight(days), grid.size_toward_zero(to_come.min(self.size))))
        };
        (1..=SCHEDULED_DAYS).map(on_day).collect()
    }

    /// By the planner's rule.
    pub fn backing<'a>(
        &self,
        market: &'a Market,
        account: &Account,
        terms: &Terms,
        policy: &Policy,
    ) -> std::result::Result<BitcoinBacking<'a>, Overflow> {
        let slippage_bps = slippage_bps(terms, policy, false);
        BitcoinBacking::new(
            market,
            account.cross(&market.tiers)?,
            &self.leg,
            terms.rise,
            cushion(policy)?,
            slippage_bps,
        )
    }
}

/// How far from the mark an order may trade.
pub(super) fn slippage_bps(terms: &Terms, policy: &Policy, is_exit: bool) -> u32 {
    terms.slippage_bps.max(LEAST_SLIPPAGE_BPS).min(policy.slippage_bps(is_exit))
}

/// What the policy's leverage and distance to liquidation call for, of a plan as of a job.
pub fn cushion(policy: &Policy) -> std::result::Result<Cushion, Overflow> {
    let leverage = policy.hyperliquid.max_leverage.filter(|most| *most > 0).unwrap_or(Cushion::USUAL.leverage);
    Ok(Cushion { leverage, least_rise: least_rise(policy)? })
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
