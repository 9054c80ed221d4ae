//! What a job has done: its orders, and what they add up to.

use std::collections::BTreeMap;

use hashpower_core::{Expiry, Market, Order, Overflow, Price, Quantity, Side, Timestamp, Usdc, Wide};
use serde::{Deserialize, Serialize};

use super::{BlockSpan, JobId, Wei};

/// One order that a job placed. Its sizes are unsigned.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct JobOrder {
    pub job: JobId,
    /// As it was placed.
    pub order: Order,
    /// Names its transaction.
    pub source: String,
    /// What it took from the book at once, and what that was worth.
    pub taken: Quantity,
    pub taken_value: Usdc,
    /// What came to rest.
    pub rested: Quantity,
    /// What was last seen resting.
    pub left: Quantity,
    /// What has traded while it rested.
    pub filled: Quantity,
    /// What left the book with no trace in the position. It may have traded, so it counts against the job's size.
    pub doubtful: Quantity,
    /// Whether the wallet has cancelled or shrunk it since it was last seen. Some of it may have traded first.
    pub is_touched: bool,
}

impl JobOrder {
    /// Before anything is known of it.
    pub fn new(job: JobId, order: Order, source: String) -> Self {
        Self {
            job,
            order,
            source,
            taken: Quantity::ZERO,
            taken_value: Usdc::ZERO,
            rested: Quantity::ZERO,
            left: Quantity::ZERO,
            filled: Quantity::ZERO,
            doubtful: Quantity::ZERO,
            is_touched: false,
        }
    }

    pub fn side(&self) -> Side {
        self.order.quantity.side()
    }

    /// Names the trades that it made while it rested.
    pub fn fills_source(&self) -> String {
        format!("fills:{}:{}", self.order.market.venue(), self.order.id)
    }
}

/// One change to a position that a job covers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct JobTrade {
    pub cause: TradeCause,
    /// On the chain's clock. For what no receipt shows, when it was first seen.
    pub time: Timestamp,
    pub market: Market,
    pub price: Price,
    /// Negative is sold. A settlement closes the wallet's whole position.
    pub quantity: Quantity,
    /// Its fee, funding paid, or a settled gain that was not paid.
    pub cost: Usdc,
    /// Whether the price is only the index at the time, or the cost may lack an unpaid gain.
    pub is_estimate: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TradeCause {
    /// One of the job's orders.
    Own,
    Settlement,
    /// Funding, or drift ahead of a halving, that a transaction of the wallet settled. It has no size or price.
    Funding,
    /// Another order of the wallet, another program or a liquidation.
    Another,
}

/// A position that went between two readings on either side of its expiry. It may have settled, or been closed before.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct UnseenClose {
    pub expiry: Expiry,
    pub span: BlockSpan,
    /// Positive closed a short.
    pub quantity: Quantity,
    /// The expiry's, for settling.
    pub price: Price,
    /// The chain's time at the second reading.
    pub seen_at: Timestamp,
    /// Whether a settlement's gain may have gone unpaid, which only its logs would say.
    pub may_be_unpaid: bool,
}

impl UnseenClose {
    pub fn market(&self) -> Market {
        Market::Futures(self.expiry)
    }

    /// Names the trades that stand for it.
    pub fn source(&self) -> String {
        format!("unseen:{}:{}", self.expiry.get(), self.span.until)
    }

    /// What is not known, as a sentence.
    pub fn doubt(&self) -> String {
        format!(
            "The subgraph and the node's logs do not say whether the leg of {} was settled or closed before.",
            self.expiry.date()
        )
    }
}

/// The positions that the wallet should hold, going by its receipts and by its jobs' orders as last seen.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ExpectedPositions {
    /// The block of the last reading that they were held against.
    pub block: u64,
    pub held: BTreeMap<Market, Quantity>,
    /// Run up and not yet paid. A trade in the perpetual pays it, and one that another sent leaves no receipt of that.
    pub funding_owed: Usdc,
}

impl ExpectedPositions {
    pub fn of(&self, market: Market) -> Quantity {
        self.held.get(&market).copied().unwrap_or_default()
    }

    pub fn add(&mut self, market: Market, change: Quantity) -> Result<(), Overflow> {
        self.held.insert(market, self.of(market).checked_add(change)?);
        Ok(())
    }
}

/// All that a job has traded on one side of one market. Sales are negative, in size and in value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct JobFill {
    pub market: Market,
    pub quantity: Quantity,
    pub value: Usdc,
    /// If not, it may not have traded at all.
    pub is_certain: bool,
}

#[derive(Debug, Clone, Default)]
pub struct JobRecord {
    pub fills: Vec<JobFill>,
    /// Its orders as they were last seen resting.
    pub resting: Vec<Order>,
    pub deposited: Usdc,
    pub gas: Wei,
    /// The chain's time at its last signature.
    pub last_sent: Option<Timestamp>,
}

impl JobRecord {
    /// The trading part of a record.
    pub fn of(orders: &[JobOrder]) -> Result<Self, Overflow> {
        let mut totals = BTreeMap::<_, (Wide, Wide)>::new();
        for placed in orders {
            let Order { market, price, .. } = placed.order;
            let parts = [
                (placed.taken, placed.taken_value, true),
                (placed.filled, market.venue().value(price, placed.filled)?, true),
                (placed.doubtful, market.venue().value(price, placed.doubtful)?, false),
            ];
            for (size, value, is_certain) in parts.into_iter().filter(|(size, ..)| !size.is_zero()) {
                let total = totals.entry((market, placed.side(), is_certain)).or_default();
                *total = (total.0 + size, total.1 + value);
            }
        }
        let mut record = Self::default();
        for ((market, side, is_certain), (size, value)) in totals {
            let value = if side == Side::Sell { -value } else { value }.get()?;
            record.fills.push(JobFill { market, quantity: size.get::<Quantity>()?.on(side), value, is_certain });
        }
        let resting = orders.iter().filter(|placed| !placed.left.is_zero() && !placed.is_touched);
        record.resting = resting.map(|it| Order { quantity: it.left.on(it.side()), ..it.order }).collect();
        Ok(record)
    }

    /// The unsigned size of its fills, with those in doubt.
    pub fn traded(&self) -> Result<Quantity, Overflow> {
        self.fills.iter().map(|fill| Wide::of(fill.quantity.abs())).sum::<Wide>().get()
    }
}
