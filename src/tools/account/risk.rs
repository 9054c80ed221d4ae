//! The part of an account that needs a price: its margins, and how they move with the index.

use alloy_primitives::Address;
use hashpower_core::compact::sort;
use hashpower_core::{BPS, Exchange, Price, Revert, Usdc, Wide};
use schemars::JsonSchema;
use serde::Serialize;

use crate::trade::MarginSummary;

const CURVE_STEPS: u64 = 12;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Risk {
    pub equity: Usdc,
    pub initial_margin: Usdc,
    pub maintenance_margin: Usdc,
    /// The part of initial margin that resting orders cause.
    pub order_margin: Usdc,
    /// Maintenance margin over the balance. Above 10000 the account can be liquidated.
    pub margin_use_bps: Option<u64>,
    pub liquidatable: bool,
    pub liquidation_price_below: Option<Price>,
    pub liquidation_price_above: Option<Price>,
    /// Margin against the index, wide enough to show the liquidation prices.
    pub margin_curve: Vec<MarginAt>,
    #[serde(skip)]
    pub liquidation: String,
    #[serde(skip)]
    pub thin_cushion: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MarginAt {
    pub price: Price,
    pub initial_margin: Usdc,
    pub maintenance_margin: Usdc,
}

impl Risk {
    pub fn of(exchange: &Exchange, wallet: Address) -> Result<Self, Revert> {
        let summary = MarginSummary::of(exchange, wallet)?;
        Ok(Self {
            equity: exchange.equity(wallet)?,
            initial_margin: summary.initial_margin,
            maintenance_margin: summary.maintenance_margin,
            order_margin: exchange.order_margin(wallet)?,
            margin_use_bps: (Wide::of(summary.maintenance_margin) * BPS / summary.balance).get().ok(),
            liquidatable: summary.liquidatable,
            liquidation_price_below: summary.liquidation_price_below,
            liquidation_price_above: summary.liquidation_price_above,
            margin_curve: margin_curve(exchange, wallet, &summary)?,
            liquidation: summary.liquidation(),
            thin_cushion: summary.thin_cushion(),
        })
    }
}

/// From below the lower liquidation price to above the upper, or to twice the index where there is none.
fn margin_curve(exchange: &Exchange, wallet: Address, summary: &MarginSummary) -> Result<Vec<MarginAt>, Revert> {
    if exchange.account(wallet).holdings().next().is_none() {
        return Ok(Vec::new());
    }
    let index = exchange.index()?;
    let MarginSummary { liquidation_price_below: below, liquidation_price_above: above, .. } = *summary;
    let low = (below.unwrap_or(index).get() / 4 * 3).min(index.get() / 2);
    let high = above.map_or(index.get() * 2, |above| (above.get() / 8 * 9).max(index.get() / 2 * 3));
    let grid = (0..=CURVE_STEPS).map(|step| Price::new(low + (high - low) * step / CURVE_STEPS));
    let mut prices: Vec<Price> = grid.chain([index]).chain(below).chain(above).collect();
    prices.iter_mut().for_each(|price| *price = price.nearest_tick().clamp(Price::TICK, Price::MAX));
    sort(&mut prices);
    prices.dedup();
    let point = |price| {
        let margins = exchange.at_index(price)?.margins(wallet)?;
        Ok(MarginAt { price, initial_margin: margins.initial, maintenance_margin: margins.maintenance })
    };
    prices.into_iter().map(point).collect()
}
