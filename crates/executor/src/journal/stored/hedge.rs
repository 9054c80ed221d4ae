//! The stored forms of a kept hedge.

use hashpower_core::hedge::{Efficiency, Extension, Fleet, Hashrate, Period, Ratio, Site};
use hashpower_core::keep::{Stage, Terms, Trade};
use hashpower_core::{Price, Quantity, Timestamp, Usdc};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::account::StoredMarket;
use super::bitcoin_leg::StoredBitcoinTerms;
use super::{Millionths, convert, narrow};
use crate::model::{HedgeLook, HedgeTask, Opening};

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredHedge {
    since: Timestamp,
    start: Timestamp,
    days: u16,
    stages: Vec<StoredStage>,
    horizon_days: Option<u16>,
    extension: Extension,
    lowest_price: Price,
    slippage_bps: u32,
    roll_cost_bps: u32,
    rise: Option<Millionths>,
    budget: Usdc,
    carried: Usdc,
    /// Each with its entry price.
    adopted: Vec<(StoredMarket, Quantity, Price)>,
    others: Vec<(StoredMarket, Quantity)>,
    opening_balance: Usdc,
    planned_price: Option<Price>,
    uses_perpetual: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    bitcoin: Option<StoredBitcoinTerms>,
}

impl From<HedgeTask> for StoredHedge {
    fn from(HedgeTask { terms, opening, uses_perpetual, bitcoin }: HedgeTask) -> Self {
        Self {
            since: terms.since,
            start: terms.period.start,
            days: terms.period.days,
            stages: convert(terms.stages),
            horizon_days: terms.horizon_days,
            extension: terms.extension,
            lowest_price: terms.lowest_price,
            slippage_bps: terms.slippage_bps,
            roll_cost_bps: terms.roll_cost_bps,
            rise: terms.rise.map(|rise| narrow(rise.get())),
            budget: terms.budget,
            carried: terms.carried,
            adopted: opening.adopted.into_iter().map(|it| (it.market.into(), it.quantity, it.price)).collect(),
            others: opening.others.into_iter().map(|(market, held)| (market.into(), held)).collect(),
            opening_balance: opening.balance,
            planned_price: opening.planned_price,
            uses_perpetual,
            bitcoin: bitcoin.map(Into::into),
        }
    }
}

impl From<StoredHedge> for HedgeTask {
    fn from(stored: StoredHedge) -> Self {
        let time = stored.since;
        let sale = |(market, quantity, price): (StoredMarket, _, _)| Trade {
            time,
            market: market.into(),
            price,
            quantity,
            cost: Usdc::ZERO,
            is_settlement: false,
        };
        let terms = Terms {
            since: stored.since,
            period: Period { start: stored.start, days: stored.days },
            stages: convert(stored.stages),
            horizon_days: stored.horizon_days,
            extension: stored.extension,
            lowest_price: stored.lowest_price,
            slippage_bps: stored.slippage_bps,
            roll_cost_bps: stored.roll_cost_bps,
            rise: stored.rise.map(|rise| Ratio::new(rise.into())),
            budget: stored.budget,
            carried: stored.carried,
        };
        let opening = Opening {
            adopted: stored.adopted.into_iter().map(sale).collect(),
            others: stored.others.into_iter().map(|(market, held)| (market.into(), held)).collect(),
            balance: stored.opening_balance,
            planned_price: stored.planned_price,
        };
        Self { terms, opening, uses_perpetual: stored.uses_perpetual, bitcoin: stored.bitcoin.map(Into::into) }
    }
}

#[derive(Debug, Serialize, Deserialize)]
struct StoredStage {
    from: Timestamp,
    sites: Vec<StoredSite>,
    share: Millionths,
}

impl From<Stage> for StoredStage {
    fn from(Stage { from, fleet, share }: Stage) -> Self {
        Self { from, sites: convert(fleet.sites), share: narrow(share.get()) }
    }
}

impl From<StoredStage> for Stage {
    fn from(StoredStage { from, sites, share }: StoredStage) -> Self {
        Self { from, fleet: Fleet { sites: convert(sites) }, share: Ratio::new(share.into()) }
    }
}

#[derive(Debug, Serialize, Deserialize)]
struct StoredSite {
    hashrate: Millionths,
    efficiency: Option<Millionths>,
    power_price: Option<Usdc>,
    uptime: [Millionths; 12],
    pool_fee: Millionths,
    daily_costs: Usdc,
    monthly_costs: Usdc,
    first_day: Option<Timestamp>,
    last_day: Option<Timestamp>,
    must_run: bool,
}

impl From<Site> for StoredSite {
    fn from(site: Site) -> Self {
        Self {
            hashrate: narrow(site.hashrate.get()),
            efficiency: site.efficiency.map(|joules| narrow(joules.get())),
            power_price: site.power_price,
            uptime: site.uptime.map(|uptime| narrow(uptime.get())),
            pool_fee: narrow(site.pool_fee.get()),
            daily_costs: site.daily_costs,
            monthly_costs: site.monthly_costs,
            first_day: site.first_day,
            last_day: site.last_day,
            must_run: site.must_run,
        }
    }
}

impl From<StoredSite> for Site {
    fn from(stored: StoredSite) -> Self {
        Self {
            hashrate: Hashrate::new(stored.hashrate.into()),
            efficiency: stored.efficiency.map(|joules| Efficiency::new(joules.into())),
            power_price: stored.power_price,
            uptime: stored.uptime.map(|uptime| Ratio::new(uptime.into())),
            pool_fee: Ratio::new(stored.pool_fee.into()),
            daily_costs: stored.daily_costs,
            monthly_costs: stored.monthly_costs,
            first_day: stored.first_day,
            last_day: stored.last_day,
            must_run: stored.must_run,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredHedgeLook {
    progress: Value,
    words: String,
    #[serde(default)]
    last_words: String,
    roll_alerted: Option<Timestamp>,
    collateral_alerted: Option<Timestamp>,
    stuck_alerted: Option<Timestamp>,
    #[serde(default)]
    token_alerted: Option<Timestamp>,
    behind_since: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    halving_at: Option<Timestamp>,
}

impl From<HedgeLook> for StoredHedgeLook {
    fn from(look: HedgeLook) -> Self {
        let HedgeLook {
            progress,
            words,
            last_words,
            roll_alerted,
            collateral_alerted,
            stuck_alerted,
            token_alerted,
            behind_since,
            halving_at,
        } = look;
        Self {
            progress,
            words,
            last_words,
            roll_alerted,
            collateral_alerted,
            stuck_alerted,
            token_alerted,
            behind_since,
            halving_at,
        }
    }
}

impl From<StoredHedgeLook> for HedgeLook {
    fn from(look: StoredHedgeLook) -> Self {
        let StoredHedgeLook {
            progress,
            words,
            last_words,
            roll_alerted,
            collateral_alerted,
            stuck_alerted,
            token_alerted,
            behind_since,
            halving_at,
        } = look;
        Self {
            progress,
            words,
            last_words,
            roll_alerted,
            collateral_alerted,
            stuck_alerted,
            token_alerted,
            behind_since,
            halving_at,
        }
    }
}
