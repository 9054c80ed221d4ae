//! Where hashprice goes if the bitcoin price and fees stand still.

use super::bitcoin::{Bitcoin, Halving, Retarget, after_retargets};
use super::measures::Ratio;
use super::period::Period;
use crate::{Overflow, Price, Timestamp, Wide};

/// Until half an epoch is mined, the error of its pace is larger than a usual retarget.
const MOST_BLOCKS_LEFT_TO_TRUST: u64 = Bitcoin::EPOCH_BLOCKS / 2;

/// Today's hashprice, carried through the coming retargets and the halving.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Forecast {
    /// `None` if Bitcoin's state is not known. Retargets are then taken to come every 14 days from now.
    pub retarget: Option<Retarget>,
    /// `None` if Bitcoin's state is not known.
    pub halving: Option<Halving>,
    /// The change of difficulty that is applied at the next retarget.
    pub first_change: Ratio,
    /// Whether that is estimated from the epoch's pace, and not just the usual growth.
    pub is_first_estimated: bool,
    first_retarget_at: Timestamp,
    pub(super) index: Price,
    growth: Ratio,
}

impl Forecast {
    /// Difficulty changes by `growth` at each retarget, but by its estimate at the next one, once that is firm.
    pub fn new(now: Timestamp, index: Price, bitcoin: Option<&Bitcoin>, growth: Ratio) -> Result<Self, Overflow> {
        let retarget = bitcoin.map(Bitcoin::next_retarget).transpose()?;
        let firm = retarget.filter(|retarget| retarget.blocks_left <= MOST_BLOCKS_LEFT_TO_TRUST);
        let estimate = firm.and_then(|retarget| retarget.estimate);
        let in_a_fortnight = Timestamp::new(now.get().saturating_add(Bitcoin::EPOCH_SECONDS));
        Ok(Self {
            retarget,
            halving: bitcoin.map(Bitcoin::next_halving).transpose()?,
            first_change: estimate.map_or(growth, |estimate| estimate.change),
            is_first_estimated: estimate.is_some(),
            first_retarget_at: retarget.map_or(in_a_fortnight, |retarget| retarget.at),
            index,
            growth,
        })
    }

    /// The hashprice at `time`.
    pub fn hashprice_at(&self, time: Timestamp) -> Result<Price, Overflow> {
        self.apply_halving(self.unhalved_at(time)?, time)
    }

    /// What it would be with no halving.
    pub(super) fn unhalved_at(&self, time: Timestamp) -> Result<Price, Overflow> {
        self.apply_retargets(self.index, 0..self.retargets_by(time))
    }

    /// The hashprice in the middle of each day of `period`.
    pub fn daily(&self, period: Period) -> Result<Vec<Price>, Overflow> {
        let mut price = self.index;
        let mut applied = 0;
        let on_day = |midday| {
            let due = self.retargets_by(midday);
            price = self.apply_retargets(price, applied..due)?;
            applied = due;
            self.apply_halving(price, midday)
        };
        period.middays().map(on_day).collect()
    }

    /// The mean of [`Self::daily`].
    pub fn average(&self, period: Period) -> Result<Price, Overflow> {
        (self.daily(period)?.into_iter().map(Wide::of).sum::<Wide>() / period.days).get()
    }

    /// The halving, if it is expected by `time`.
    pub fn halving_before(&self, time: Timestamp) -> Option<Halving> {
        self.halving.filter(|halving| halving.at <= time)
    }

    fn retargets_by(&self, time: Timestamp) -> u64 {
        if time < self.first_retarget_at {
            return 0;
        }
        1 + time.seconds_since(self.first_retarget_at) / Bitcoin::EPOCH_SECONDS
    }

    /// Applies these retargets, of which the next to come is number 0.
    fn apply_retargets(&self, price: Price, mut numbers: std::ops::Range<u64>) -> Result<Price, Overflow> {
        numbers.try_fold(price, |price, number| {
            let change = if number == 0 { self.first_change } else { self.growth };
            Ok(after_retargets(price, change, 1)?.min(Price::MAX))
        })
    }

    fn apply_halving(&self, price: Price, time: Timestamp) -> Result<Price, Overflow> {
        self.halving_before(time).map_or(Ok(price), |halving| halving.hashprice_after(price))
    }
}
