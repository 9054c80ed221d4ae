//! What the owner agreed to.

use crate::hedge::{Extension, Fleet, HashDays, Period, Ratio, Request, Target};
use crate::{DAY, Overflow, Price, Timestamp, Usdc, Wide};

/// The whole envelope of a kept hedge.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Terms {
    /// When it was first agreed. An expiry within a day of that is passed over, as in a plan.
    pub since: Timestamp,
    /// The days of production.
    pub period: Period,
    /// The fleet as it has changed, earliest first.
    pub stages: Vec<Stage>,
    /// Only days this near are hedged, so one more is sold each day.
    pub horizon_days: Option<u16>,
    /// Where the days past the last expiry are sold.
    pub extension: Extension,
    /// No production is sold for less. A roll sells none, and has its own bound.
    pub lowest_price: Price,
    /// How far from the mid an order may trade.
    pub slippage_bps: u32,
    /// The most that a roll may give up for each 30 days, as a share of the index, beyond the gap between the marks.
    pub roll_cost_bps: u32,
    /// The rise in hashprice that the collateral must survive. Without one, history sets it anew each time.
    pub rise: Option<Ratio>,
    /// The most that the vault is topped up to.
    pub budget: Usdc,
    /// What earlier rolls gained or lost on the shorts that it took over.
    pub carried: Usdc,
}

/// The fleet, and how much of its production is hedged, until the next stage.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stage {
    /// The midnight from which it holds.
    pub from: Timestamp,
    /// The machines.
    pub fleet: Fleet,
    /// Of their production.
    pub share: Ratio,
}

impl Stage {
    /// For the request's period. A target in dollars is sized to be met even if all is sold at `lowest_price`.
    pub fn of(request: &Request, lowest_price: Price) -> Result<Self, Overflow> {
        let output = request.fleet.output(request.period)?;
        let share_of = |size: HashDays| {
            let whole = Wide::of(Ratio::WHOLE);
            (whole * size).div_ceil(output.exposure.get().max(1)).get::<Ratio>()
        };
        let fixing = |revenue: Usdc| HashDays::of_contracts(Wide::of(revenue).div_ceil(lowest_price).get()?);
        let share = match request.target {
            Target::Share(share) => share,
            Target::Size(size) => share_of(size)?,
            Target::Costs => share_of(fixing(output.costs()?)?)?,
            Target::Floor(revenue) => share_of(fixing(revenue)?)?,
        };
        Ok(Self { from: request.period.start, fleet: request.fleet.clone(), share: share.min(Ratio::WHOLE) })
    }
}

impl Terms {
    /// What is to be hedged of these days' production.
    pub fn target(&self, days: Period) -> Result<HashDays, Overflow> {
        self.target_of(days, |fleet, days| fleet.exposure(days))
    }

    /// The whole contracts that are to be sold by `now`, those that have since been delivered included.
    pub fn target_by(&self, now: Timestamp) -> Result<i128, Overflow> {
        self.contracts_from(self.period.start, now)
    }

    /// As [`Self::target`], without the machines that are switched off at `index`.
    pub(super) fn running_target(&self, days: Period, index: Price) -> Result<HashDays, Overflow> {
        self.target_of(days, |fleet, days| fleet.running_at(index)?.exposure(days))
    }

    /// The whole contracts for `days`, as far as the horizon reaches at `now`.
    ///
    /// They are counted back from the end, so those of the days still to come never exceed what is mined on them,
    /// and those of one expiry do not change as the others settle.
    pub(super) fn contracts_for(&self, days: Period, now: Timestamp) -> Result<i128, Overflow> {
        Ok(self.contracts_from(days.start, now)? - self.contracts_from(days.end(), now)?)
    }

    /// The midnight up to which a rolling hedge reaches at `now`.
    pub(super) fn horizon_end(&self, now: Timestamp) -> Option<Timestamp> {
        self.horizon_days.map(|days| Timestamp::new(now.get() - now.get() % DAY + u64::from(days) * DAY))
    }

    fn contracts_from(&self, start: Timestamp, now: Timestamp) -> Result<i128, Overflow> {
        let beyond = self.period.after(self.horizon_end(now).unwrap_or(self.period.end()));
        Ok((self.target(self.period.after(start))?.floor() - self.target(beyond)?.ceil()).max(0))
    }

    fn target_of(
        &self,
        days: Period,
        exposure: impl Fn(&Fleet, Period) -> Result<HashDays, Overflow>,
    ) -> Result<HashDays, Overflow> {
        let mut total = Wide::ZERO;
        let mut earlier = days;
        for stage in self.stages.iter().rev() {
            let own = earlier.after(stage.from);
            total = total + stage.share.of(exposure(&stage.fleet, own)?);
            earlier = earlier.take(earlier.days - own.days);
        }
        total.get()
    }
}

/// Those of `days` that have not begun by `time`.
pub(super) fn not_begun(days: Period, time: Timestamp) -> Period {
    days.after(Timestamp::new(time.get().saturating_add(DAY / 2)))
}
