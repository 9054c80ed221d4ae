//! Holding an order on Hyperliquid against the limits.

use hashpower_core::{BPS, Overflow, Timestamp, Usdc, Wide};
use hashpower_hyperliquid::{CoinPrice, Market};

use super::findings::{Breach, Findings, SizeLimits, Sizes, USUAL_SIZE_LIMITS, Usage};
use super::{Limit, Policy};
use crate::model::{AgentScope, AnyVenue, BitcoinOrder, Caps};

const SIZE_LIMITS: SizeLimits =
    [Limit::HyperliquidMaxOrderUsdc, Limit::HyperliquidMaxDailyUsdc, Limit::HyperliquidMaxPositionUsdc];

/// What an order that adds risk would come to, if it and every other on its side filled at their limits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BitcoinRisk {
    /// At its limit price, or for a sale at the mark if that is more.
    pub notional: Usdc,
    /// What it would lose against the mark.
    pub cost: Usdc,
    /// The same for the orders that rest or are in flight.
    pub committed_cost: Usdc,
    /// The largest bitcoin position that the orders could leave, at the mark.
    pub position: Usdc,
    /// That, and the account's other cross positions.
    pub exposure: Usdc,
    pub equity: Usdc,
    pub liquidation_price: Option<CoinPrice>,
}

impl BitcoinRisk {
    fn sizes(&self) -> Sizes {
        Sizes { orders: vec![self.notional], notional: self.notional, position: Some(self.position) }
    }
}

/// How far a liquidation price is from the mark.
pub fn bitcoin_distance_bps(liquidation: CoinPrice, mark: CoinPrice) -> Result<u64, Overflow> {
    let distance: i128 = ((Wide::of(liquidation) - mark) * BPS / mark).get()?;
    distance.unsigned_abs().try_into().map_err(|_| Overflow)
}

impl Policy {
    /// Every limit that an order which adds risk would break.
    pub fn judge_bitcoin_risk(
        &self,
        market: &Market,
        order: &BitcoinOrder,
        risk: &BitcoinRisk,
        usage: &Usage,
        now: Timestamp,
    ) -> Result<Vec<Breach>, Overflow> {
        let mut findings = Findings::default();
        let caps = self.hyperliquid_caps();
        findings.venue(AnyVenue::Hyperliquid, self.hyperliquid.is_allowed);
        self.judge_expiry(&mut findings, now);
        self.judge_any_new_risk(&mut findings, SIZE_LIMITS, &caps, &[risk.notional]);
        self.judge_loss_of_new_risk(&mut findings, usage.loss, risk.cost, risk.committed_cost)?;
        findings.sizes(SIZE_LIMITS, &caps, usage, &risk.sizes())?;
        self.judge_leverage(&mut findings, risk)?;
        if let Some(price) = risk.liquidation_price {
            let distance = bitcoin_distance_bps(price, market.mark)?;
            findings.distance(self.min_liquidation_distance_bps, distance, "on Hyperliquid");
        }
        if let Some(Breach { limit, reason, .. }) = self.judge_bitcoin_price(market, order)? {
            findings.breach(limit, reason);
        }
        Ok(findings.breaches)
    }

    /// The one limit that also holds an order which only reduces.
    pub fn judge_bitcoin_price(&self, market: &Market, order: &BitcoinOrder) -> Result<Option<Breach>, Overflow> {
        let BitcoinOrder { side, price, reduce_only, .. } = *order;
        let limit = if reduce_only { Limit::MaxExitSlippageBps } else { Limit::MaxSlippageBps };
        let bps = self.slippage_bps(reduce_only);
        let worst = market.grid.slipped(market.mark, side, bps)?;
        let prices = [price, market.mark, worst].map(CoinPrice::dollars);
        Ok((!side.accepts(worst, price)).then(|| Breach::too_far(limit, "", bps, side, prices)))
    }

    /// The limits on size there, with the one on orders in a minute, which the venues share.
    pub fn hyperliquid_caps(&self) -> Caps {
        let limits = self.hyperliquid;
        Caps { order: limits.max_order, daily: limits.max_daily, position: limits.max_position, ..self.caps }
    }

    fn judge_leverage(&self, findings: &mut Findings, risk: &BitcoinRisk) -> Result<(), Overflow> {
        let limit = Limit::HyperliquidMaxLeverage;
        let Some(most) = findings.required(limit, self.hyperliquid.max_leverage.filter(|most| *most > 0)) else {
            return Ok(());
        };
        let needed: Usdc = Wide::of(risk.exposure).div_ceil(most).get()?;
        if needed > risk.equity {
            let reason = format!(
                "Positions of {} need {} of equity on Hyperliquid at {limit} ({most}), and it would hold {}. The \
                 executor moves no funds there.",
                risk.exposure.dollars_rounded_up(),
                needed.dollars_rounded_up(),
                risk.equity.dollars_rounded_down()
            );
            findings.breach(limit, reason);
        }
        Ok(())
    }
}

/// An agent's own limits on size, which hold on Hyperliquid as they do on Hashpower. Each venue is counted apart.
pub fn judge_bitcoin_scope(scope: &AgentScope, risk: &BitcoinRisk, usage: &Usage) -> Result<Vec<Breach>, Overflow> {
    let mut findings = Findings::of_agent();
    findings.sizes(USUAL_SIZE_LIMITS, &scope.caps, usage, &risk.sizes())?;
    Ok(findings.breaches)
}
