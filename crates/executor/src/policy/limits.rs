//! What `policy.toml` says.

use hashpower_core::{DAY, Market, Timestamp, Usdc, Venue, decimal};

use crate::model::{AnyVenue, Caps, Wei, day_before, utc};

/// What the way out may pay for a unit of gas when the policy names no price.
const USUAL_GAS_CAP: Wei = Wei::from_gwei(5);
const USUAL_EXTRA_EXIT_GAS: Wei = Wei::from_gwei(5_000_000);
/// How near liquidation raises an alert when the margin guard sets no distance. The owner must act, so it is earlier.
const USUAL_ALERT_DISTANCE_BPS: u64 = 1_500;
/// A future's fair price differs from the mark mostly by the difficulty changes before it settles. One comes in each
/// fortnight, so the allowance for that runs down over the last one.
const BASIS_FADES_SECONDS: u64 = 14 * DAY;

/// Who says yes to an operation.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Confirm {
    /// The owner, through the client if it can ask, and otherwise in a terminal.
    #[default]
    Ask,
    /// The owner, only in a terminal.
    Terminal,
    Never,
}

/// A limit, named as in the policy file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Limit {
    Venues,
    Expires,
    MaxOrderUsdc,
    MinOrderUsdc,
    MaxDailyUsdc,
    MaxPositionUsdc,
    MaxDailyLossUsdc,
    MaxDailyDepositUsdc,
    MaxOrdersPerMinute,
    MinLiquidationDistanceBps,
    MaxSlippageBps,
    MaxExitSlippageBps,
    MaxFuturesBasisBps,
    MaxGasGwei,
    MaxExitGasGwei,
    MaxDailyGasEth,
    ExtraExitGasEth,
    HyperliquidMaxLeverage,
    HyperliquidMaxOrderUsdc,
    HyperliquidMaxDailyUsdc,
    HyperliquidMaxPositionUsdc,
}

impl Limit {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A limit that is `None` allows nothing, except where a method here gives it a value for the way out.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Policy {
    pub confirm: Confirm,
    pub venues: Vec<Venue>,
    pub expires: Option<Timestamp>,
    pub caps: Caps,
    pub min_order: Option<Usdc>,
    pub max_daily_loss: Option<Usdc>,
    pub min_liquidation_distance_bps: Option<u32>,
    pub max_slippage_bps: Option<u32>,
    pub max_exit_slippage_bps: Option<u32>,
    pub max_futures_basis_bps: Option<u32>,
    pub max_gas_price: Option<Wei>,
    pub max_exit_gas_price: Option<Wei>,
    pub max_daily_gas: Option<Wei>,
    pub extra_exit_gas: Option<Wei>,
    pub margin_guard: bool,
    pub margin_guard_distance_bps: Option<u32>,
    pub margin_guard_reduce: bool,
    pub heartbeat_seconds: u32,
    pub webhook_url: Option<String>,
    pub hyperliquid: HyperliquidLimits,
}

/// Hyperliquid has limits on size of its own, so that a large leg there does not loosen Hashpower's.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct HyperliquidLimits {
    /// Whether it is among the policy's `venues`.
    pub is_allowed: bool,
    pub max_leverage: Option<u32>,
    pub max_order: Option<Usdc>,
    pub max_daily: Option<Usdc>,
    pub max_position: Option<Usdc>,
}

impl HyperliquidLimits {
    /// As [`Policy::entries`].
    pub fn entries(&self) -> [(&'static str, Option<String>); 4] {
        [
            (Limit::HyperliquidMaxLeverage.name(), count(self.max_leverage)),
            (Limit::HyperliquidMaxOrderUsdc.name(), usdc(self.max_order)),
            (Limit::HyperliquidMaxDailyUsdc.name(), usdc(self.max_daily)),
            (Limit::HyperliquidMaxPositionUsdc.name(), usdc(self.max_position)),
        ]
    }
}

fn usdc(amount: Option<Usdc>) -> Option<String> {
    amount.map(|amount| decimal::format(amount, Usdc::DECIMALS))
}

fn count(count: Option<u32>) -> Option<String> {
    count.map(|count| count.to_string())
}

impl Policy {
    /// Each key and its value as it is understood. The webhook's URL is a secret, and is not shown.
    pub fn entries(&self) -> [(&'static str, Option<String>); 23] {
        [
            ("confirm", Some(self.confirm.to_string())),
            (Limit::Venues.name(), Some(AnyVenue::names(&self.venues, self.hyperliquid.is_allowed).join(", "))),
            (Limit::Expires.name(), self.expires.map(utc)),
            (Limit::MaxOrderUsdc.name(), usdc(self.caps.order)),
            (Limit::MinOrderUsdc.name(), usdc(self.min_order)),
            (Limit::MaxDailyUsdc.name(), usdc(self.caps.daily)),
            (Limit::MaxPositionUsdc.name(), usdc(self.caps.position)),
            (Limit::MaxDailyLossUsdc.name(), usdc(self.max_daily_loss)),
            (Limit::MaxDailyDepositUsdc.name(), usdc(self.caps.daily_deposit)),
            (Limit::MaxOrdersPerMinute.name(), count(self.caps.orders_per_minute)),
            (Limit::MinLiquidationDistanceBps.name(), count(self.min_liquidation_distance_bps)),
            (Limit::MaxSlippageBps.name(), count(self.max_slippage_bps)),
            (Limit::MaxExitSlippageBps.name(), count(self.max_exit_slippage_bps)),
            (Limit::MaxFuturesBasisBps.name(), count(self.max_futures_basis_bps)),
            (Limit::MaxGasGwei.name(), self.max_gas_price.map(Wei::gwei)),
            (Limit::MaxExitGasGwei.name(), Some(self.gas_cap(true).gwei())),
            (Limit::MaxDailyGasEth.name(), self.max_daily_gas.map(Wei::eth)),
            (Limit::ExtraExitGasEth.name(), Some(self.extra_exit_gas().eth())),
            ("margin_guard", Some(self.margin_guard.to_string())),
            ("margin_guard_distance_bps", count(self.margin_guard_distance_bps)),
            ("margin_guard_reduce", Some(self.margin_guard_reduce.to_string())),
            ("heartbeat_seconds", count(Some(self.heartbeat_seconds))),
            ("webhook_url", self.webhook_url.as_ref().map(|_| "set".to_owned())),
        ]
    }

    /// [`Self::entries`], with Hyperliquid's if the policy says anything of it.
    pub fn entries_in_use(&self) -> Vec<(&'static str, Option<String>)> {
        let is_mentioned = self.hyperliquid != HyperliquidLimits::default();
        self.entries().into_iter().chain(self.hyperliquid.entries().into_iter().filter(|_| is_mentioned)).collect()
    }

    /// The most that a transaction offers for a unit of gas. The way out never has less than the rest.
    pub fn gas_cap(&self, gets_out: bool) -> Wei {
        let usual = self.max_gas_price.unwrap_or(USUAL_GAS_CAP);
        self.max_exit_gas_price.filter(|_| gets_out).map_or(usual, |for_exits| for_exits.max(usual))
    }

    /// What partial and resting exits may spend in a day beyond [`Self::max_daily_gas`].
    pub fn extra_exit_gas(&self) -> Wei {
        self.extra_exit_gas.unwrap_or(USUAL_EXTRA_EXIT_GAS)
    }

    /// When new risk and deposits end.
    pub fn winds_down_at(&self) -> Option<Timestamp> {
        self.expires.map(day_before)
    }

    /// How near liquidation the margin guard acts, if it is on.
    pub fn guard_distance_bps(&self) -> Option<u64> {
        self.margin_guard_distance_bps.filter(|_| self.margin_guard).map(u64::from)
    }

    pub fn alert_distance_bps(&self) -> u64 {
        self.guard_distance_bps().filter(|distance| *distance > 0).unwrap_or(USUAL_ALERT_DISTANCE_BPS)
    }

    /// Nothing tops up the Hyperliquid account, so its alert is never later than one with no guard.
    pub fn hyperliquid_alert_distance_bps(&self) -> u64 {
        self.alert_distance_bps().max(USUAL_ALERT_DISTANCE_BPS)
    }

    pub fn slippage_bps(&self, is_exit: bool) -> u32 {
        if is_exit { self.max_exit_slippage_bps } else { self.max_slippage_bps }.unwrap_or(0)
    }

    /// How far on the adverse side of the mark an order may be priced at `now`.
    pub fn price_bound_bps(&self, market: Market, is_exit: bool, now: Timestamp) -> u32 {
        let seconds_left = market.expiry().map_or(0, |expiry| expiry.get().saturating_sub(now.get()));
        let whole_basis = u64::from(self.max_futures_basis_bps.unwrap_or(0));
        let basis = whole_basis * seconds_left.min(BASIS_FADES_SECONDS) / BASIS_FADES_SECONDS;
        self.slippage_bps(is_exit).saturating_add(basis.try_into().unwrap_or(u32::MAX))
    }
}
