//! The stored forms of a job's terms and orders.

use hashpower_core::{Price, Quantity, Timestamp, Usdc};
use serde::{Deserialize, Serialize};

use super::account::{StoredMarket, StoredOrder};
use super::hedge::StoredHedge;
use crate::model::{
    ExpectedPositions, JobChange, JobId, JobOrder, JobTerms, JobTrade, OrderTask, Task, TradeCause, Wei,
};

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredTerms {
    task: StoredTask,
    ends: Timestamp,
    most_collateral: Usdc,
    most_gas_gwei: u64,
}

impl From<JobTerms> for StoredTerms {
    fn from(JobTerms { task, ends, most_collateral, most_gas }: JobTerms) -> Self {
        Self { task: task.into(), ends, most_collateral, most_gas_gwei: most_gas.gwei_rounded_up() }
    }
}

impl From<StoredTerms> for JobTerms {
    fn from(StoredTerms { task, ends, most_collateral, most_gas_gwei }: StoredTerms) -> Self {
        Self { task: task.into(), ends, most_collateral, most_gas: Wei::from_gwei(most_gas_gwei) }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StoredTask {
    Order {
        market: StoredMarket,
        quantity: Quantity,
        worst: Price,
        display: Quantity,
        seconds: u64,
        filled_before: Quantity,
        first_mark: Price,
    },
    Hedge(Box<StoredHedge>),
}

impl From<Task> for StoredTask {
    fn from(task: Task) -> Self {
        match task {
            Task::Hedge(hedge) => Self::Hedge(Box::new((*hedge).into())),
            Task::Order(OrderTask { market, quantity, worst, display, seconds, filled_before, first_mark }) => {
                Self::Order { market: market.into(), quantity, worst, display, seconds, filled_before, first_mark }
            }
        }
    }
}

impl From<StoredTask> for Task {
    fn from(stored: StoredTask) -> Self {
        match stored {
            StoredTask::Hedge(hedge) => Self::Hedge(Box::new((*hedge).into())),
            StoredTask::Order { market, quantity, worst, display, seconds, filled_before, first_mark } => {
                let market = market.into();
                Self::Order(OrderTask { market, quantity, worst, display, seconds, filled_before, first_mark })
            }
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredJobChange {
    replaces: Option<JobId>,
    terms: StoredTerms,
    words: String,
    policy_lines: Vec<String>,
}

impl From<JobChange> for StoredJobChange {
    fn from(JobChange { replaces, terms, words, policy_lines }: JobChange) -> Self {
        Self { replaces, terms: terms.into(), words, policy_lines }
    }
}

impl From<StoredJobChange> for JobChange {
    fn from(StoredJobChange { replaces, terms, words, policy_lines }: StoredJobChange) -> Self {
        Self { replaces, terms: terms.into(), words, policy_lines }
    }
}

/// A [`JobOrder`] but for its job and source, which have columns.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredTrail {
    order: StoredOrder,
    taken: Quantity,
    taken_value: Usdc,
    rested: Quantity,
    left: Quantity,
    filled: Quantity,
    doubtful: Quantity,
    is_touched: bool,
}

impl StoredTrail {
    pub fn of(placed: &JobOrder) -> Self {
        let JobOrder { order, taken, taken_value, rested, left, filled, doubtful, is_touched, .. } = *placed;
        Self { order: order.into(), taken, taken_value, rested, left, filled, doubtful, is_touched }
    }

    pub fn into_order(self, job: JobId, source: String) -> JobOrder {
        let Self { order, taken, taken_value, rested, left, filled, doubtful, is_touched } = self;
        JobOrder { job, order: order.into(), source, taken, taken_value, rested, left, filled, doubtful, is_touched }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredExpectedPositions {
    block: u64,
    held: Vec<(StoredMarket, Quantity)>,
    funding_owed: Usdc,
}

impl From<ExpectedPositions> for StoredExpectedPositions {
    fn from(ExpectedPositions { block, held, funding_owed }: ExpectedPositions) -> Self {
        Self { block, funding_owed, held: held.into_iter().map(|(market, held)| (market.into(), held)).collect() }
    }
}

impl From<StoredExpectedPositions> for ExpectedPositions {
    fn from(StoredExpectedPositions { block, held, funding_owed }: StoredExpectedPositions) -> Self {
        Self { block, funding_owed, held: held.into_iter().map(|(market, held)| (market.into(), held)).collect() }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredTrade {
    cause: TradeCause,
    time: Timestamp,
    market: StoredMarket,
    price: Price,
    quantity: Quantity,
    cost: Usdc,
    is_estimate: bool,
}

impl From<JobTrade> for StoredTrade {
    fn from(JobTrade { cause, time, market, price, quantity, cost, is_estimate }: JobTrade) -> Self {
        Self { cause, time, market: market.into(), price, quantity, cost, is_estimate }
    }
}

impl From<StoredTrade> for JobTrade {
    fn from(StoredTrade { cause, time, market, price, quantity, cost, is_estimate }: StoredTrade) -> Self {
        Self { cause, time, market: market.into(), price, quantity, cost, is_estimate }
    }
}
