//! The hashprice feed and the marks that come from it.

use std::collections::BTreeMap;

use crate::{Market, Overflow, Price, Revert, Side, Timestamp, Wide};

/// The feed has 8 decimals and prices have 6.
const ANSWER_PER_PRICE_UNIT: i128 = 100;

/// The feed's latest round, and any marks that depart from it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Oracle {
    /// Dollars per PH/s-day, with 8 decimals.
    pub answer: i128,
    /// The time that the feed gives for its answer.
    pub updated_at: Timestamp,
    /// Marks that differ from the index, as they do near a halving. They are read from the chain, never computed.
    pub marks: BTreeMap<Market, MarkRange>,
}

/// Longs and bids are valued at `low`, shorts and asks at `high`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct MarkRange {
    /// The mark of longs and bids.
    pub low: Price,
    /// The mark of shorts and asks.
    pub high: Price,
}

impl MarkRange {
    /// The usual case: one mark for both sides.
    pub fn at(price: Price) -> Self {
        Self { low: price, high: price }
    }

    /// The mark of a position or an order on `side`.
    pub fn for_side(self, side: Side) -> Price {
        match side {
            Side::Buy => self.low,
            Side::Sell => self.high,
        }
    }
}

impl Oracle {
    /// The feed's answer that gives exactly `price`.
    pub fn answer_for(price: Price) -> i128 {
        i128::from(price.get()) * ANSWER_PER_PRICE_UNIT
    }

    /// The last answer on the tick, however old it is.
    pub fn last_index(&self) -> Result<Price, Revert> {
        let price = Price::try_from(self.answer / ANSWER_PER_PRICE_UNIT).map(Price::nearest_tick);
        price.ok().filter(|price| self.answer > 0 && *price <= Price::MAX).ok_or(Revert::InvalidOracle)
    }

    /// Refuses an answer that is older than `max_age` seconds or makes no sense.
    pub fn check(&self, now: Timestamp, max_age: u64) -> Result<(), Revert> {
        if self.answer <= 0 || self.updated_at.is_zero() || self.updated_at > now {
            Err(Revert::InvalidOracle)
        } else if now.seconds_since(self.updated_at) > max_age {
            Err(Revert::OracleStale)
        } else {
            Ok(())
        }
    }

    /// The feed answering `index` at `now`, with every other mark moved in proportion.
    pub fn moved_to(&self, index: Price, now: Timestamp) -> Result<Self, Revert> {
        let mut moved = Self { answer: Self::answer_for(index), updated_at: now, marks: self.marks.clone() };
        for range in moved.marks.values_mut() {
            let from = self.last_index()?;
            let scale = |mark: Price| -> Result<Price, Overflow> {
                Ok((Wide::of(mark) * index / from).get::<Price>()?.nearest_tick().clamp(Price::TICK, Price::MAX))
            };
            *range = MarkRange { low: scale(range.low)?, high: scale(range.high)? };
        }
        Ok(moved)
    }
}
