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

/// One side. Its parts are shared until written, so that trying an order copies only what it touches.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
struct Ladder {
    levels: Arc<BTreeMap<Price, Arc<Level>>>,
    /// The other prices at which orders rest, lowest first. There can be hundreds, so they are kept flat.
    unread: Arc<Vec<Price>>,
}

/// What is known of a level whose orders were not read.
static UNREAD: Level = Level { size: Quantity::ZERO, queue: VecDeque::new() };

impl Book {
    /// One side's levels, best first.
    pub fn levels(&self, side: Side) -> impl Iterator<Item = (Price, &Level)> {
        let ladder = self.ladder(side);
        let mut read = best_first(side, ladder.levels.iter().map(|(price, level)| (*price, &**level))).peekable();
        let mut unread = best_first(side, ladder.unread.iter().map(|price| (*price, &UNREAD))).peekable();
        std::iter::from_fn(move || {
            let next_read = read.peek().map(|(price, _)| *price);
            let is_better = |(price, _): &(Price, &Level)| next_read.is_none_or(|next| side.accepts(*price, next));
            unread.next_if(is_better).or_else(|| read.next())
        })
    }

    /// The orders at exactly this price, if any rest there.
    pub fn level(&self, side: Side, price: Price) -> Option<&Level> {
        let ladder = self.ladder(side);
        let read = ladder.levels.get(&price).map(|level| &**level);
        read.or_else(|| ladder.unread.binary_search(&price).is_ok().then_some(&UNREAD))
    }

    /// How many distinct prices one side has.
    pub fn level_count(&self, side: Side) -> usize {
        let ladder = self.ladder(side);
        ladder.levels.len() + ladder.unread.len()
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
        let ladder = self.ladder_mut(order.quantity.side());
        if let Ok(place) = ladder.unread.binary_search(&order.price) {
            Arc::make_mut(&mut ladder.unread).remove(place);
        }
        let level = Arc::make_mut(Arc::make_mut(&mut ladder.levels).entry(order.price).or_default());
        level.size = level.size.checked_add(order.quantity.abs())?;
        level.queue.push_back(order.id);
        Ok(())
    }

    pub(crate) fn add_price(&mut self, side: Side, price: Price) {
        let ladder = self.ladder_mut(side);
        if let Err(place) = ladder.unread.binary_search(&price)
            && !ladder.levels.contains_key(&price)
        {
            Arc::make_mut(&mut ladder.unread).insert(place, price);
        }
    }

    /// Leaves `kept` of an order where it stands, or removes it if that is zero.
    pub(crate) fn resize(&mut self, order: &Order, kept: Quantity) -> Result<(), Overflow> {
        let levels = Arc::make_mut(&mut self.ladder_mut(order.quantity.side()).levels);
        let Some(level) = levels.get_mut(&order.price).map(Arc::make_mut) else { return Ok(()) };
        level.size = level.size.checked_sub(order.quantity.checked_sub(kept)?.abs())?;
        if kept.is_zero()
            && let Some(place) = level.queue.iter().position(|id| *id == order.id)
        {
            level.queue.remove(place);
        }
        if level.queue.is_empty() {
            levels.remove(&order.price);
        }
        Ok(())
    }

    fn ladder(&self, side: Side) -> &Ladder {
        match side {
            Side::Buy => &self.bids,
            Side::Sell => &self.asks,
        }
    }

    fn ladder_mut(&mut self, side: Side) -> &mut Ladder {
        match side {
            Side::Buy => &mut self.bids,
            Side::Sell => &mut self.asks,
        }
    }
}

fn best_first<T>(side: Side, mut lowest_first: impl DoubleEndedIterator<Item = T>) -> impl Iterator<Item = T> {
    std::iter::from_fn(move || match side {
        Side::Buy => lowest_first.next_back(),
        Side::Sell => lowest_first.next(),
    })
}
