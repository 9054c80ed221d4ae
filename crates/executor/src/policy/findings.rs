//! The rules that hold on every venue, and the breaches that they find.

use std::time::Duration;

use hashpower_core::{Overflow, Side, Timestamp, Usdc};

use super::{Limit, Policy};
use crate::model::{AnyVenue, Caps, RecentOrders, Wei, utc};

/// An order worth less than a cent was probably written in whole contracts or dollars.
const LIKELY_MIS_SCALED: Usdc = Usdc::new(10_000);

/// What one caller, or all of them together, has used.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    /// Filled in 24 hours, resting and in flight.
    pub notional: Usdc,
    pub deposited: Usdc,
    pub gas: Wei,
    pub orders_this_minute: RecentOrders,
    /// How far equity is below its best in 24 hours, on Hashpower and on Hyperliquid together.
    pub loss: Usdc,
}

/// A limit that an operation would break.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Breach {
    pub limit: Limit,
    /// A sentence with the real numbers.
    pub reason: String,
    /// How long until it would pass, where waiting is known to be enough.
    pub retry_after: Option<Duration>,
}

impl Breach {
    pub fn new(limit: Limit, reason: String) -> Self {
        Self { limit, reason, retry_after: None }
    }

    /// An order beyond a limit on slippage, which with what `also` names allows `bps`. The prices are in dollars.
    pub(super) fn too_far(limit: Limit, also: &str, bps: u32, side: Side, [price, mark, worst]: [String; 3]) -> Self {
        let reason = format!(
            "A {side} at {price} is too far from the mark of {mark}: {limit}{also} allows {bps} bps, to {worst}."
        );
        Self::new(limit, reason)
    }
}

/// What new risk would come to on one venue.
#[derive(Debug, Clone)]
pub(super) struct Sizes {
    /// The notional of each order.
    pub orders: Vec<Usdc>,
    /// What the orders add to the day's notional.
    pub notional: Usdc,
    /// `None` where the limit on the position does not apply.
    pub position: Option<Usdc>,
}

/// The names of the limits on an order, a day and the position.
pub(super) type SizeLimits = [Limit; 3];

pub(super) const USUAL_SIZE_LIMITS: SizeLimits = [Limit::MaxOrderUsdc, Limit::MaxDailyUsdc, Limit::MaxPositionUsdc];

/// Gathers breaches, one for each limit.
#[derive(Default)]
pub(super) struct Findings {
    /// Put before a limit's name, to say whose it is.
    pub whose: &'static str,
    pub breaches: Vec<Breach>,
}

impl Findings {
    pub fn breach(&mut self, limit: Limit, reason: String) {
        if self.breaches.iter().all(|breach| breach.limit != limit) {
            self.breaches.push(Breach::new(limit, reason));
        }
    }

    pub fn required<T>(&mut self, limit: Limit, value: Option<T>) -> Option<T> {
        if value.is_none() {
            self.breach(limit, format!("{limit} is not set in policy.toml, so it allows nothing."));
        }
        value
    }

    pub fn at_most(&mut self, limit: Limit, most: Option<Usdc>, what: &str, amount: Usdc) {
        if let Some(most) = most.filter(|most| amount > *most) {
            let amount = amount.dollars_rounded_up();
            self.breach(limit, format!("{what} would be {amount}, above {}{limit} ({}).", self.whose, most.dollars()));
        }
    }

    pub fn budget(&mut self, limit: Limit, most: Option<Usdc>, used: Usdc, more: Usdc) -> Result<(), Overflow> {
        if let Some(most) = most
            && used.checked_add(more)? > most
        {
            let left = most.checked_sub(used)?.max(Usdc::ZERO).dollars_rounded_down();
            let more = more.dollars_rounded_up();
            let whose = self.whose;
            self.breach(
                limit,
                format!("This needs {more}, and {left} is left of {whose}{limit} ({}).", most.dollars()),
            );
        }
        Ok(())
    }

    /// For an agent's own limits.
    pub fn of_agent() -> Self {
        Self { whose: "this agent's ", ..Self::default() }
    }

    pub fn venue(&mut self, venue: AnyVenue, is_allowed: bool) {
        if !is_allowed {
            self.breach(Limit::Venues, format!("{venue} is not among {}venues.", self.whose));
        }
    }

    /// Here a cap that is `None` checks nothing.
    pub fn sizes(&mut self, names: SizeLimits, caps: &Caps, usage: &Usage, sizes: &Sizes) -> Result<(), Overflow> {
        let [order_limit, daily_limit, position_limit] = names;
        for notional in &sizes.orders {
            self.at_most(order_limit, caps.order, "The order's notional", *notional);
        }
        self.budget(daily_limit, caps.daily, usage.notional, sizes.notional)?;
        if let Some(position) = sizes.position {
            self.at_most(position_limit, caps.position, "The gross position, with resting orders,", position);
        }
        if let Some(most) = caps.orders_per_minute {
            self.rate(most, &usage.orders_this_minute, sizes.orders.len().try_into().unwrap_or(u32::MAX));
        }
        Ok(())
    }

    fn rate(&mut self, most: u32, recent: &RecentOrders, more: u32) {
        let orders = recent.count().saturating_add(more);
        if orders <= most {
            return;
        }
        let limit = Limit::MaxOrdersPerMinute;
        let mut reason = format!("This would make {orders} orders in a minute, above {}{limit} ({most}).", self.whose);
        let retry_after = most.checked_sub(more).map(|room| recent.time_until(room));
        if retry_after.is_none() {
            reason.push_str(" It is above that by itself, so waiting will not help.");
        }
        self.breaches.push(Breach { limit, reason, retry_after });
    }

    /// `by` says what the distance is measured in.
    pub fn distance(&mut self, least: Option<u32>, distance_bps: u64, by: &str) {
        let limit = Limit::MinLiquidationDistanceBps;
        if let Some(least) = least.filter(|least| distance_bps < u64::from(*least)) {
            let reason = format!(
                "The distance to liquidation, {by}, would be {distance_bps} bps, closer than {limit} ({least}); more \
                 collateral widens it."
            );
            self.breach(limit, reason);
        }
    }
}

impl Policy {
    pub(super) fn judge_expiry(&self, findings: &mut Findings, now: Timestamp) {
        if let Some(expires) = findings.required(Limit::Expires, self.expires)
            && self.winds_down_at().is_some_and(|start| now >= start)
        {
            let reason = "from 24 hours before that only cancels, reducing orders and withdrawals pass";
            findings.breach(Limit::Expires, format!("The policy expires at {}, and {reason}.", utc(expires)));
        }
    }

    /// The limits without which no new risk passes, and the least that an order may be worth.
    pub(super) fn judge_any_new_risk(&self, findings: &mut Findings, names: SizeLimits, caps: &Caps, orders: &[Usdc]) {
        for (limit, cap) in names.into_iter().zip([caps.order, caps.daily, caps.position]) {
            findings.required(limit, cap);
        }
        findings.required(Limit::MaxOrdersPerMinute, caps.orders_per_minute);
        findings.required(Limit::MinLiquidationDistanceBps, self.min_liquidation_distance_bps);
        findings.required(Limit::MaxSlippageBps, self.max_slippage_bps);
        findings.required(Limit::MaxDailyLossUsdc, self.max_daily_loss);
        let limit = Limit::MinOrderUsdc;
        if let Some(least) = findings.required(limit, self.min_order)
            && let Some(notional) = orders.iter().find(|notional| **notional < least)
        {
            let hint = if *notional < LIKELY_MIS_SCALED { " Prices and perps quantities have 6 decimals." } else { "" };
            let notional = notional.dollars_rounded_down();
            let breach = format!("The order's notional is {notional}, below {limit} ({}).{hint}", least.dollars());
            findings.breach(limit, breach);
        }
    }

    /// New risk, whose orders would lose `cost` against the mark, beside resting ones that would lose `committed`.
    pub(super) fn judge_loss_of_new_risk(
        &self,
        findings: &mut Findings,
        loss: Usdc,
        cost: Usdc,
        committed: Usdc,
    ) -> Result<(), Overflow> {
        let Some(most) = self.max_daily_loss.filter(|most| loss >= *most) else {
            return self.judge_cost(findings, loss, cost.checked_add(committed)?, !committed.is_zero());
        };
        let limit = Limit::MaxDailyLossUsdc;
        let loss = loss.dollars();
        findings.breach(
            limit,
            format!("Equity has fallen {loss} in 24 hours, which uses up {limit} ({}).", most.dollars()),
        );
        Ok(())
    }

    /// The day's `loss`, with the `cost` that orders would add to it the moment they filled.
    pub(super) fn judge_cost(
        &self,
        findings: &mut Findings,
        loss: Usdc,
        cost: Usdc,
        counts_resting: bool,
    ) -> Result<(), Overflow> {
        let limit = Limit::MaxDailyLossUsdc;
        let needed = loss.checked_add(cost)?;
        if let Some(most) = self.max_daily_loss.filter(|most| cost > Usdc::ZERO && needed > *most) {
            let resting = if counts_resting { ", with those that rest," } else { "" };
            let reason = format!(
                "Filled at their limits, the orders{resting} would lose {} against the mark, on top of {} lost in 24 \
                 hours. That needs {limit} of {}, and it is {}.",
                cost.dollars(),
                loss.dollars(),
                needed.dollars_rounded_up(),
                most.dollars()
            );
            findings.breach(limit, reason);
        }
        Ok(())
    }
}
