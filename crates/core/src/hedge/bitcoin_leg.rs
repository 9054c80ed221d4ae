//! The short in bitcoin that stands in for the production that Hashpower has not taken.

use std::collections::BTreeMap;

use super::coins::{CoinForecast, Coins};
use super::cover::Rate;
use super::fleet::Fleet;
use super::history::Held;
use super::measures::{HashDays, Ratio};
use super::period::{CalendarMonth, Period};
use super::stand_in::bitcoin_rise_to_survive;
use super::tranche::Tranche;
use crate::compact::sort_by_key;
use crate::{Overflow, Price, Timestamp, Wide};

/// The coins to be short, day by day. It fixes their price in dollars, and nothing about how many are mined.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BitcoinLeg {
    /// What the whole fleet is expected to mine on the days that are left, hedged or not.
    pub expected: Coins,
    /// The production that the leg stands in for.
    pub production: HashDays,
    now: Timestamp,
    /// In order, each with the coins that are bought back when it ends.
    days: Vec<(Period, Coins)>,
}

/// One day's part of the target, as Hashpower's shorts are taken off it.
struct OpenDay {
    day: Period,
    hashprice: Price,
    open: HashDays,
}

impl BitcoinLeg {
    /// For `share` of what `fleet` is expected to mine in `period`, less what is `sold` on Hashpower.
    ///
    /// Days that have ended do not count. Nor do machines that are off today, or that the forecast switches off.
    pub fn new(
        fleet: &Fleet,
        period: Period,
        share: Ratio,
        sold: &[Tranche],
        forecast: &CoinForecast,
    ) -> Result<Self, Overflow> {
        Self::of_changing_fleet(|_| Some((fleet, share)), period, sold, forecast)
    }

    /// As [`Self::new`], with each day's fleet and share given by `on_day`.
    pub(crate) fn of_changing_fleet<'a>(
        on_day: impl Fn(Period) -> Option<(&'a Fleet, Ratio)>,
        period: Period,
        sold: &[Tranche],
        forecast: &CoinForecast,
    ) -> Result<Self, Overflow> {
        let mut expected = Wide::ZERO;
        let mut open_days = Vec::new();
        for (number, hashprice) in (0..).zip(forecast.hashprices.daily(period)?) {
            let day = period.skip(number).take(1);
            if let Some((fleet, share)) = on_day(day).filter(|_| day.end() > forecast.now) {
                let mined = fleet.output_at(day, hashprice.min(forecast.index))?.exposure;
                expected = expected + forecast.coins(mined, hashprice)?;
                open_days.push(OpenDay { day, hashprice, open: share.min(Ratio::WHOLE).of(mined).get()? });
            }
        }
        for tranche in sold {
            take_off_nearest_days(tranche, &mut open_days, forecast)?;
        }
        sort_by_key(&mut open_days, |open| open.day.start);
        let coins_of = |open: &OpenDay| Ok((open.day, forecast.coins(open.open, open.hashprice)?));
        Ok(Self {
            expected: expected.get()?,
            production: open_days.iter().map(|open| Wide::of(open.open)).sum::<Wide>().get()?,
            now: forecast.now,
            days: open_days.iter().map(coins_of).collect::<Result<_, _>>()?,
        })
    }

    /// What to be short now.
    pub fn size(&self) -> Result<Coins, Overflow> {
        self.size_at(self.now)
    }

    /// What to be short at `time`: the coins of the days that have not ended.
    pub fn size_at(&self, time: Timestamp) -> Result<Coins, Overflow> {
        self.days.iter().filter(|(day, _)| day.end() > time).map(|(_, coins)| Wide::of(*coins)).sum::<Wide>().get()
    }

    /// What is bought back in each month that has any. Together they come to [`Self::size`].
    pub fn buy_backs(&self) -> Result<Vec<(CalendarMonth, Coins)>, Overflow> {
        let mut months: BTreeMap<CalendarMonth, Wide> = BTreeMap::new();
        for (day, coins) in self.days.iter().filter(|(_, coins)| *coins > Coins::ZERO) {
            let month = months.entry(CalendarMonth::of(day.start)).or_default();
            *month = *month + *coins;
        }
        months.into_iter().map(|(month, coins)| Ok((month, coins.get()?))).collect()
    }

    /// For how long a coin stays sold, on average.
    pub fn mean_seconds_held(&self) -> Result<u64, Overflow> {
        let coin_seconds: Wide = self.parts().map(|part| Wide::of(part.contracts) * part.seconds).sum();
        (coin_seconds / self.size()?.get().max(1)).get()
    }

    /// The 95th-percentile past rise in bitcoin over the time that each day's coins stay sold, weighted by size.
    pub fn rise_to_survive(&self) -> Result<Ratio, Overflow> {
        bitcoin_rise_to_survive(&self.parts().collect::<Vec<_>>())
    }

    fn parts(&self) -> impl Iterator<Item = Held> {
        self.days.iter().map(|(day, coins)| Held { contracts: coins.get(), seconds: day.end().seconds_since(self.now) })
    }
}

/// A contract is worth what is mined around the time that it ends, which matters most across a halving.
fn take_off_nearest_days(tranche: &Tranche, days: &mut [OpenDay], forecast: &CoinForecast) -> Result<(), Overflow> {
    sort_by_key(days, |open| open.day.middle().get().abs_diff(tranche.ends.get()));
    let mut left = HashDays::of_contracts(tranche.contracts.max(0))?;
    for day in days {
        let is_halved = forecast.hashprices.halving_before(day.day.middle()).is_some();
        let rate = if is_halved { Rate::of_share(tranche.share) } else { Rate::ONE };
        day.open = day.open.checked_sub(rate.draw(&mut left, day.open)?.production)?;
    }
    Ok(())
}
