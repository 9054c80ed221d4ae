//! How large a hedge can get, and what that needs of the owner's money and policy.

use hashpower_core::exposure::gross_position;
use hashpower_core::hedge::{HashDays, Period, Ratio};
use hashpower_core::keep::{Hedge, Standing, Terms, Trade};
use hashpower_core::{DAY, Order, Schedule, Timestamp, Usdc, Venue, Wide};

use super::turn::limits;
use crate::engine::{Result, View};
use crate::jobs::needs::{Needs, policy_to_be};

/// A leg's days reach this far past its expiry, and the last expiry this far past the period.
const REACH_DAYS: u16 = Schedule::INTERVAL_DAYS as u16 / 2;
/// For a settlement that waits on the insurance fund.
const SETTLING_DAYS: u64 = 3;
/// Hashprice rose more than this in a day on one day in twenty.
pub(super) const DAILY_RISE: Ratio = Ratio::percent(7);
/// Up to four markets, each with a take, an offer and a roll.
const ORDERS_PER_MINUTE: u32 = 12;

/// The hedge at its largest, at today's prices.
#[derive(Debug)]
pub(super) struct Peak {
    stands: Standing,
}

impl Peak {
    /// With a horizon, that is the run of days with the most production.
    pub fn of(
        view: &View,
        terms: &Terms,
        trades: &[Trade],
        orders: &[Order],
        halving_at: Option<Timestamp>,
    ) -> Result<Self> {
        let mut whole = Terms { horizon_days: None, ..terms.clone() };
        if let Some(horizon) = terms.horizon_days {
            let to_come = terms.period.after(view.time());
            let starts = (0..to_come.days).step_by(Schedule::INTERVAL_DAYS.into());
            let windows = starts.map(|days| to_come.skip(days).take(horizon + REACH_DAYS));
            let size = |window: &Period| terms.target(*window).unwrap_or_default();
            whole.period = windows.rev().max_by_key(size).unwrap_or(to_come);
        }
        let exchange = view.portfolio.at_last_price();
        let hedge = Hedge::new(&exchange, view.wallet(), &whole, trades, orders, halving_at)?;
        Ok(Self { stands: hedge.standing(&limits(view)?)? })
    }

    pub fn advised(&self) -> Usdc {
        self.stands.collateral.advised
    }

    /// Its limits hold up to the price that its collateral survives, so that a rally does not strand it.
    pub fn needs(&self, view: &View, terms: &Terms, uses_perpetual: bool, may_deposit: Usdc) -> Result<Needs> {
        let Standing { open, legs, collateral, .. } = &self.stands;
        let risen = collateral.risen_index.max(terms.lowest_price);
        let unsettled = legs.iter().filter(|leg| !leg.has_expired(view.time()));
        let size = unsettled.map(|leg| Wide::of(leg.wanted)).sum::<Wide>().get::<HashDays>()?.max(*open);
        let whole = size.value(risen)?;
        let exchange = view.portfolio.at_last_price();
        let others = Wide::of(gross_position(&exchange, view.wallet(), &[], &[])?) - open.value(exchange.index()?)?;
        // A roll's two legs share the limit on one order.
        let slice = HashDays::of_contracts((size.ceil() / 4).max(2))?.value(risen)?;
        let is_narrower = policy_to_be(view.policy()).max_slippage_bps < Some(terms.slippage_bps);
        Ok(Needs {
            venues: [Venue::Futures].into_iter().chain(uses_perpetual.then_some(Venue::Perps)).collect(),
            order: slice,
            daily: whole.max(slice),
            position: (others.positive_part() + whole).get()?,
            daily_loss: DAILY_RISE.of(whole).get::<Usdc>()?.max(Usdc::DOLLAR),
            daily_deposit: self.advised().min(may_deposit).max(Usdc::ZERO),
            orders_per_minute: ORDERS_PER_MINUTE,
            slippage_bps: if is_narrower { terms.slippage_bps } else { 0 },
            ..Needs::default()
        })
    }
}

/// When its last leg will have settled.
pub(super) fn end_of(terms: &Terms, stands: &Standing) -> Timestamp {
    let period_ends = terms.period.end().get();
    let unlisted = period_ends + u64::from(REACH_DAYS) * DAY;
    let last_expiry = stands.legs.last().and_then(|leg| leg.expiry).map_or(unlisted, |expiry| expiry.get());
    Timestamp::new(last_expiry.max(period_ends) + SETTLING_DAYS * DAY)
}
