//! What the rolling limits count.

use std::time::Duration;

use hashpower_core::{OrderId, Quantity, Timestamp, Usdc, Venue};

use super::{Caller, Wei};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Spent {
    /// The value of what was filled.
    Notional(Usdc),
    Deposit(Usdc),
    /// No limit bounds it, but the margin guard may put it back.
    Withdrawal(Usdc),
    Gas(Wei),
    /// Orders signed. Only these are timed by the wall clock and not by the chain's.
    Orders(u32),
}

#[derive(Debug, Clone)]
pub struct Spend {
    pub amount: Spent,
    /// Names its origin, so that it is counted once and can be taken back.
    pub source: String,
    pub caller: Caller,
    pub time: Timestamp,
    /// For a fill that was only inferred, what it was inferred from.
    pub inferred_from: Option<ShrunkOrder>,
}

/// The blocks after one and up to another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BlockSpan {
    pub after: u64,
    pub until: u64,
}

impl BlockSpan {
    pub fn blocks(self) -> u64 {
        self.until.saturating_sub(self.after)
    }

    pub fn contains(self, block: u64) -> bool {
        self.after < block && block <= self.until
    }
}

/// A resting order that shrank to `left` between two readings. Only its history says when, and whether it traded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ShrunkOrder {
    pub venue: Venue,
    pub id: OrderId,
    pub span: BlockSpan,
    pub left: Quantity,
}

/// A deposit (positive) or a withdrawal, which is neither profit nor loss.
#[derive(Debug, Clone)]
pub struct Transfer {
    /// The transaction's hash and the log's index.
    pub source: String,
    pub block: u64,
    pub amount: Usdc,
}

#[derive(Debug, Clone, Copy)]
pub struct EquitySample {
    pub time: Timestamp,
    pub block: u64,
    pub equity: Usdc,
}

/// The orders that count against the rate, by how many whole seconds each goes on counting.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RecentOrders([u32; 63]);

impl Default for RecentOrders {
    fn default() -> Self {
        Self([0; _])
    }
}

impl RecentOrders {
    pub fn add(&mut self, count: u32, seconds_left: usize) {
        if let Some(total) = self.0.get_mut(seconds_left) {
            *total = total.saturating_add(count);
        }
    }

    pub fn count(&self) -> u32 {
        self.count_after(0)
    }

    /// How long until no more than `most` count.
    pub fn time_until(&self, most: u32) -> Duration {
        let seconds = (0..self.0.len()).take_while(|seconds| self.count_after(*seconds) > most).count();
        Duration::from_secs(seconds as u64)
    }

    fn count_after(&self, seconds: usize) -> u32 {
        self.0.iter().skip(seconds + 1).fold(0, |total, count| total.saturating_add(*count))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn room_comes_when_just_enough_orders_have_stopped_counting() {
        let mut recent = RecentOrders::default();
        recent.add(2, 10);
        recent.add(3, 61);
        assert_eq!(recent.count(), 5);
        assert_eq!([5, 4, 3, 2, 0].map(|most| recent.time_until(most).as_secs()), [0, 10, 10, 61, 61]);
    }
}
