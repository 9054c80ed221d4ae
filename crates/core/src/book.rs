//! One market's resting orders, in price and then time priority.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use crate::{Order, OrderId, Overflow, Price, Quantity, Side};

/// The orders that rest at one price on one side.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Level {
    /// Unsigned.
    pub size: Quantity,
    /// Oldest first.
    pub queue: VecDeque<OrderId>,
}

/// One market's bids and asks. The orders themselves are kept by the [`Exchange`](crate::Exchange).
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Book {
    bids: Ladder,
    asks: Ladder,
}

/// Shared until written, so that trying an order copies only the levels that it touches.
type Ladder = Arc<BTreeMap<Price, Arc<Level>>>;

impl Book {
    /// One side's levels, best first.
    pub fn levels(&self, side: Side) -> impl Iterator<Item = (Price, &Level)> {
        let mut ladder = self.ladder(side).iter();
        let best_first = std::iter::from_fn(move || match side {
            Side::Buy => ladder.next_back(),
            Side::Sell => ladder.next(),
        });
        best_first.map(|(price, level)| (*price, &**level))
    }

    /// The orders at exactly this price, if any rest there.
    pub fn level(&self, side: Side, price: Price) -> Option<&Level> {
        self.ladder(side).get(&price).map(|level| &**level)
    }

    /// How many distinct prices one side has.
    pub fn level_count(&self, side: Side) -> usize {
        self.ladder(side).len()
    }

    /// The highest bid or the lowest ask.
    pub fn best(&self, side: Side) -> Option<Price> {
        self.levels(side).next().map(|(price, _)| price)
    }

    /// Halfway between the best prices, rounded down, if both sides are quoted.
    pub fn mid(&self) -> Option<Price> {
        Some(self.best(Side::Buy)?.midpoint(self.best(Side::Sell)?))
    }

    /// The resting orders that an order on `side` would meet, in turn.
    pub fn crossed_by(&self, side: Side, limit: Price) -> impl Iterator<Item = OrderId> {
        let levels = self.levels(side.opposite()).take_while(move |(price, _)| side.accepts(limit, *price));
        levels.flat_map(|(_, level)| level.queue.iter().copied())
    }

    pub(crate) fn levels_better_than(&self, side: Side, price: Price) -> usize {
        self.levels(side).take_while(|(level, _)| !side.accepts(price, *level)).count()
    }

    pub(crate) fn push(&mut self, order: &Order) -> Result<(), Overflow> {
        let level = Arc::make_mut(self.ladder_mut(order.quantity.side()).entry(order.price).or_default());
        level.size = level.size.checked_add(order.quantity.abs())?;
        level.queue.push_back(order.id);
        Ok(())
    }

    pub(crate) fn add_price(&mut self, side: Side, price: Price) {
        self.ladder_mut(side).entry(price).or_default();
    }

    /// Leaves `kept` of an order where it stands, or removes it if that is zero.
    pub(crate) fn resize(&mut self, order: &Order, kept: Quantity) -> Result<(), Overflow> {
        let ladder = self.ladder_mut(order.quantity.side());
        let Some(level) = ladder.get_mut(&order.price).map(Arc::make_mut) else { return Ok(()) };
        level.size = level.size.checked_sub(order.quantity.checked_sub(kept)?.abs())?;
        if kept.is_zero()
            && let Some(place) = level.queue.iter().position(|id| *id == order.id)
        {
            level.queue.remove(place);
        }
        if level.queue.is_empty() {
            ladder.remove(&order.price);
        }
        Ok(())
    }

    fn ladder(&self, side: Side) -> &Ladder {
        match side {
            Side::Buy => &self.bids,
            Side::Sell => &self.asks,
        }
    }

    fn ladder_mut(&mut self, side: Side) -> &mut BTreeMap<Price, Arc<Level>> {
        Arc::make_mut(match side {
            Side::Buy => &mut self.bids,
            Side::Sell => &mut self.asks,
        })
    }
}
