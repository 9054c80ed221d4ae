//! The short in bitcoin that a kept hedge holds for what Hashpower has not taken, and when it is traded.

use alloy_primitives::Address;

use super::terms::{Terms, not_begun};
use crate::hedge::{Bitcoin, BitcoinLeg, CoinForecast, Coins, Cover, Period, Ratio, Short, Tranche};
use crate::{DAY, Exchange, Overflow, Timestamp, Wide};

/// Between retargets, only a gap of this share of the target is sold, as when machines come back on.
const WIDE_GAP: Ratio = Ratio::percent(5);

/// The epoch and the day in which a short was last brought to its target.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sizing {
    /// Of Bitcoin's difficulty.
    pub epoch: u64,
    /// Since 1970.
    pub day: u64,
}

impl Sizing {
    /// Those of this moment.
    pub fn at(now: Timestamp, bitcoin: &Bitcoin) -> Self {
        Self { epoch: bitcoin.height / Bitcoin::EPOCH_BLOCKS, day: now.get() / DAY }
    }
}

/// An account's short in bitcoin, as a hedge sees it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BitcoinShort {
    /// The hedge's.
    pub own: Coins,
    /// The rest, which is never touched, and never sold again.
    pub others: Coins,
    /// `None` until it has first reached its target.
    pub sized: Option<Sizing>,
}

/// A trade that a short in bitcoin is due.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BitcoinTrade {
    /// This much, which is never more than the hedge's own.
    BuyBack(Coins),
    /// Up to this much.
    Sell(Coins),
}

impl BitcoinShort {
    /// It shrinks at once, and grows at a retarget, so that noise in the forecast is not traded back and forth.
    ///
    /// `least` is the smallest order. A smaller excess is bought back early, and so is a rest that would be too small
    /// to buy back later. A smaller gap is left.
    pub fn due(&self, target: Coins, least: Coins, now: Sizing) -> Result<Option<BitcoinTrade>, Overflow> {
        if let Some(size) = self.to_buy_back(target, least)? {
            return Ok(Some(BitcoinTrade::BuyBack(size)));
        }
        let gap: Coins = (Wide::of(target) - self.own - self.others).get()?;
        let is_wide = gap >= WIDE_GAP.of(target).get()?;
        let may_grow = self.sized.is_none_or(|last| last.epoch != now.epoch || (last.day != now.day && is_wide));
        Ok((may_grow && gap >= least).then_some(BitcoinTrade::Sell(gap)))
    }

    /// The buy-back that is [due](Self::due), if any. It needs nothing of Bitcoin's state.
    pub fn to_buy_back(&self, target: Coins, least: Coins) -> Result<Option<Coins>, Overflow> {
        let excess: Coins = (Wide::of(self.own) - target).get()?;
        let size = excess.max(least);
        let rest: Coins = (Wide::of(self.own) - size).get()?;
        Ok((excess > Coins::ZERO).then_some(if rest < least { self.own } else { size }))
    }
}

impl Terms {
    /// The leg for the days that have not begun, less all that the wallet has sold or offered on Hashpower.
    ///
    /// Leaving out today keeps it from ever being short coins that have been mined.
    pub fn bitcoin_leg(
        &self,
        exchange: &Exchange,
        wallet: Address,
        forecast: &CoinForecast,
    ) -> Result<BitcoinLeg, Overflow> {
        let cover = Cover::new(exchange, forecast.hashprices.halving.map(|halving| halving.at))?;
        let mut sold = Vec::new();
        for market in exchange.open_markets() {
            let ends = market.expiry().map_or(self.period.end(), |expiry| Timestamp::new(expiry.get()));
            let contracts = Short::held(exchange, wallet, market)?.size.ceil();
            sold.push(Tranche { market, contracts, ends, share: cover.share(market) });
        }
        let to_come = not_begun(self.period, forecast.now);
        let beyond = self.horizon_end(forecast.now).map_or(0, |end| to_come.after(end).days);
        self.leg_for(to_come.take(to_come.days - beyond), &sold, forecast)
    }

    /// The most that the leg comes to on any day, with nothing sold on Hashpower.
    pub fn largest_bitcoin_leg(&self, forecast: &CoinForecast) -> Result<Coins, Overflow> {
        let whole = self.leg_for(self.period, &[], forecast)?;
        let Some(horizon) = self.horizon_days else { return whole.size() };
        let from = |day: u16| whole.size_at(self.period.skip(day).start);
        (0..self.period.days).try_fold(Coins::ZERO, |most, day| {
            Ok(most.max((Wide::of(from(day)?) - from(day.saturating_add(horizon))?).get()?))
        })
    }

    fn leg_for(&self, days: Period, sold: &[Tranche], forecast: &CoinForecast) -> Result<BitcoinLeg, Overflow> {
        let on_day = |day: Period| {
            let stage = self.stages.iter().rfind(|stage| stage.from <= day.start)?;
            Some((&stage.fleet, stage.share))
        };
        BitcoinLeg::of_changing_fleet(on_day, days, sold, forecast)
    }
}
