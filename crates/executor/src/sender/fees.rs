//! What to offer for gas.

use alloy_consensus::TxEip1559;

use crate::chain::{Estimate, GasPrices};
use crate::model::Wei;

pub const TRANSFER_GAS: u64 = 21_000;

/// What the owner allows a pending transaction's fees to be raised to.
#[derive(Debug, Clone, Copy)]
pub struct GasLimits {
    /// For one unit of gas.
    pub price: Wei,
    /// The same for what no budget bounds, and for the no-ops that may have to clear its way.
    pub exit_price: Wei,
    /// For all gas in 24 hours.
    pub daily: Wei,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct GasOffer {
    pub gas_limit: u64,
    pub max_fee: Wei,
    pub tip: Wei,
    /// Kept for the L1 data fee, which the chain sets and no transaction can cap.
    pub l1_reserve: Wei,
}

impl GasOffer {
    /// An offer that survives a doubling of either price, and where it can, leaves room under `cap` to be replaced.
    pub fn offer(prices: GasPrices, gas_limit: u64, l1_fee: Wei, cap: Wei) -> Self {
        let max_fee = prices.total.times(2).min(cap.saturating_sub(cap.divided_by(8))).max(prices.total);
        Self { gas_limit, max_fee, tip: prices.tip, l1_reserve: l1_fee.times(2) }
    }

    /// This offer, with as much of its headroom as `balance` can cover. `None` if that cannot pay even today's price.
    pub fn affordable_with(self, balance: Wei, prices: GasPrices, estimate: Estimate) -> Option<Self> {
        if self.most() <= balance {
            return Some(self);
        }
        let for_gas = balance.saturating_sub(estimate.l1_fee);
        let max_fee = for_gas.divided_by(self.gas_limit).clamp(prices.total, self.max_fee);
        let gas_limit = for_gas.get().checked_div(max_fee.get())?.min(self.gas_limit.into()).try_into().ok()?;
        (gas_limit >= estimate.gas).then_some(Self { gas_limit, max_fee, l1_reserve: estimate.l1_fee, ..self })
    }

    /// The offer that takes the place of `pending`, at today's prices as far as `cap` allows.
    ///
    /// Nodes take it only if both fees rise by a tenth, so it has that much even above `cap`.
    pub fn replacing(pending: &TxEip1559, gas_limit: u64, prices: GasPrices, cap: Wei) -> Self {
        let outbidding = |fee: u128| Wei::new(fee.saturating_add(fee / 8).saturating_add(1));
        let tip = outbidding(pending.max_priority_fee_per_gas.saturating_mul(2)).max(prices.tip);
        let max_fee = prices.total.times(2).saturating_add(tip).min(cap).max(outbidding(pending.max_fee_per_gas));
        Self { gas_limit, max_fee, tip: tip.min(max_fee), l1_reserve: Wei::ZERO }
    }

    /// The most that the transaction can cost.
    pub fn most(&self) -> Wei {
        self.max_fee.times(self.gas_limit).saturating_add(self.l1_reserve)
    }
}
