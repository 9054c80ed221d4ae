//! What a hedge has done so far, added up from its trades.

use std::collections::BTreeMap;

use super::calendar::Calendar;
use super::terms::{Terms, not_begun};
use crate::hedge::{HashDays, Short};
use crate::{Expiry, Market, Overflow, Position, Price, Quantity, Timestamp, Usdc, Wide};

/// One change to the hedge's positions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Trade {
    /// By the chain's clock.
    pub time: Timestamp,
    /// Where the position is.
    pub market: Market,
    /// Of the fill, or of the settlement.
    pub price: Price,
    /// Negative is sold.
    pub quantity: Quantity,
    /// Its fee, the funding that it settled, and any gain that was not paid.
    pub cost: Usdc,
    /// Whether a future was closed by expiring.
    pub is_settlement: bool,
}

/// The sum of a hedge's trades.
#[derive(Debug, Clone, Default)]
pub(super) struct Record {
    pub positions: BTreeMap<Market, Position>,
    /// Gains less losses and costs.
    pub realized: Usdc,
    /// What has run its course with the production that it hedged, by market.
    pub delivered: BTreeMap<Market, HashDays>,
    /// What that was closed at, in all.
    delivered_value: Usdc,
    /// Closed before its time, and what at. A later sale takes its place, which is all that a roll is.
    released: Short,
}

impl Record {
    pub fn of(terms: &Terms, calendar: &Calendar, trades: &[Trade]) -> Result<Self, Overflow> {
        let mut record = Self::default();
        // A trade that a reorg made the chain mine again can come after a later one, which has delivered its day.
        let mut latest = Timestamp::new(0);
        for trade in trades {
            latest = latest.max(trade.time);
            record.add(terms, calendar, &Trade { time: latest, ..*trade })?;
        }
        Ok(record)
    }

    pub fn short_in(&self, market: Market) -> Result<HashDays, Overflow> {
        let position = self.positions.get(&market).copied().unwrap_or_default();
        HashDays::of_quantity(market.venue(), position.quantity.negated())
    }

    pub fn delivered_in(&self, market: Market) -> HashDays {
        self.delivered.get(&market).copied().unwrap_or_default()
    }

    pub fn all_delivered(&self) -> Result<HashDays, Overflow> {
        self.delivered.values().copied().map(Wide::of).sum::<Wide>().get()
    }

    /// Every contract that was sold, at the price that it fixed after rolls and costs.
    ///
    /// A settled leg gained its sale price less the settlement price, and its production earned the settlement price.
    /// So it goes on counting at its sale price, whatever hashprice has done.
    ///
    /// What was closed early counts only as far as `target` has production for it. The gain or loss on the rest, as
    /// when the fleet has shrunk, falls on the production that is left.
    ///
    /// `to_come` is what the open shorts will add as they cross a halving.
    pub fn locked(&self, target: HashDays, to_come: Short) -> Result<Short, Overflow> {
        let mut size = Wide::of(self.all_delivered()?) + to_come.size;
        let mut proceeds = Wide::of(self.realized) + self.delivered_value + to_come.proceeds;
        for (market, position) in &self.positions {
            size = size + self.short_in(*market)?;
            proceeds = proceeds - position.entry_value;
        }
        let released = self.released.at_most((Wide::of(target) - size).positive_part().get()?)?;
        Short { size: size.get()?, proceeds: proceeds.get()?, ..Short::default() }.plus(released)
    }

    fn add(&mut self, terms: &Terms, calendar: &Calendar, trade: &Trade) -> Result<(), Overflow> {
        let Trade { market, price, quantity, cost, .. } = *trade;
        let pnl = self.positions.entry(market).or_default().fill(market.venue(), price, quantity)?;
        self.realized = (Wide::of(self.realized) + pnl - cost).get()?;

        let size = HashDays::of_quantity(market.venue(), quantity.abs())?;
        if quantity < Quantity::ZERO {
            self.released = self.released.at_most(self.released.size.checked_sub(size)?.max(HashDays::ZERO))?;
            return Ok(());
        }
        let delivered = size.min(self.due(terms, calendar, trade)?).max(HashDays::ZERO);
        self.delivered.insert(market, self.delivered_in(market).checked_add(delivered)?);
        self.delivered_value = self.delivered_value.checked_add(delivered.value(price)?)?;
        let early = size.checked_sub(delivered)?;
        self.released = self.released.plus(Short { size: early, proceeds: early.value(price)?, ..Short::default() })?;
        Ok(())
    }

    /// How much of a purchase or a settlement can stand for production.
    fn due(&self, terms: &Terms, calendar: &Calendar, trade: &Trade) -> Result<HashDays, Overflow> {
        match trade.market {
            Market::Futures(expiry) if trade.is_settlement => own_share(terms, calendar, expiry, trade.time),
            Market::Futures(_) => Ok(HashDays::ZERO),
            Market::Perps => self.due_in_perpetual(terms, calendar, trade.time),
        }
    }

    /// The production that has begun by `time`, and that nothing has delivered or is about to.
    pub fn due_in_perpetual(&self, terms: &Terms, calendar: &Calendar, time: Timestamp) -> Result<HashDays, Overflow> {
        let begun = terms.period.take(terms.period.days - not_begun(terms.period, time).days);
        let present = calendar.iter().find(|(_, days)| time < days.end()).and_then(|(expiry, _)| *expiry);
        let in_futures = present.map(|expiry| self.short_in(Market::Futures(expiry))).transpose()?;
        let mined = HashDays::of_contracts(terms.contracts_for(begun, time)?)?;
        (Wide::of(mined) - self.all_delivered()? - in_futures.unwrap_or_default()).get()
    }
}

/// What an expiry holds for its own days, as against a stack.
fn own_share(terms: &Terms, calendar: &Calendar, expiry: Expiry, now: Timestamp) -> Result<HashDays, Overflow> {
    let days = calendar.iter().find(|(date, _)| *date == Some(expiry));
    HashDays::of_contracts(days.map_or(Ok(0), |(_, days)| terms.contracts_for(*days, now))?)
}
