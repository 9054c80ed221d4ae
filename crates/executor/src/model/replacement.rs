//! A resting order, paired with the new one that takes its place.

use hashpower_core::{Intent, Market, Order, Quantity};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Replacement {
    /// As it was last seen.
    pub old: Order,
    /// `None` if the plan places nothing on that side of that book.
    pub new: Option<Intent>,
}

impl Replacement {
    /// On each side of a book the first `new` order replaces the first `old`, and so on. The last replaces all the rest.
    pub fn pair(old: &[Order], new: &[Intent]) -> Vec<Self> {
        let with_successor = |(place, order): (usize, &Order)| {
            let is_alike =
                |market: Market, quantity: Quantity| market == order.market && !quantity.opposes(order.quantity);
            let rank = old.iter().take(place).filter(|earlier| is_alike(earlier.market, earlier.quantity)).count();
            let successors = new.iter().filter(|intent| is_alike(intent.market, intent.quantity));
            Self { old: *order, new: successors.take(rank + 1).last().copied() }
        };
        old.iter().enumerate().map(with_successor).collect()
    }

    /// Whether `intent` could be the new order or a part of it. A step may shrink or be split, but never moves in price.
    pub fn leads_to(&self, intent: &Intent) -> bool {
        self.new.is_some_and(|new| {
            new.market == intent.market && new.price == intent.price && !self.old.quantity.opposes(intent.quantity)
        })
    }
}
