//! A job: work that the owner confirms once, and that the watcher carries on as its caller.

use hashpower_core::{Exchange, Market, Price, Quantity, Side, Timestamp, Usdc};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Caller, HedgeTask, Ledger, OperationId, Wei};

/// The number of the operation that started it.
pub type JobId = OperationId;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Job {
    pub id: JobId,
    pub ledger: Ledger,
    pub caller: Caller,
    pub terms: JobTerms,
    pub state: JobState,
    /// What it waits for, or why it paused or ended, in sentences.
    pub reason: String,
    pub started: Timestamp,
    /// The operation that last set its terms.
    pub revision: OperationId,
}

impl Job {
    /// Whether it follows the market. A paused hedge does, since it still has collateral and buy-backs to see to.
    pub fn is_at_work(&self) -> bool {
        self.state == JobState::Running || (self.state == JobState::Paused && matches!(self.terms.task, Task::Hedge(_)))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum JobState {
    Running,
    /// Until the owner confirms it again.
    Paused,
    /// Its orders are being cancelled.
    Stopping,
    Stopped,
    Finished,
    /// Its time ran out.
    Expired,
}

impl JobState {
    /// Whether it trades, or may again.
    pub fn is_live(self) -> bool {
        matches!(self, Self::Running | Self::Paused)
    }
}

/// The envelope that the owner confirms. Its size and worst price are in the task.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct JobTerms {
    pub task: Task,
    /// On the chain's clock.
    pub ends: Timestamp,
    /// What it may deposit in all.
    pub most_collateral: Usdc,
    /// It pauses once it has spent this.
    pub most_gas: Wei,
}

impl JobTerms {
    /// Starts the clock of terms that run from their confirmation.
    pub fn begin(&mut self, exchange: &Exchange) {
        match &mut self.task {
            Task::Order(order) => {
                self.ends = Timestamp::new(exchange.now.get().saturating_add(order.seconds));
                let side = order.quantity.side().opposite();
                order.first_mark = exchange.mark(order.market).map_or(order.first_mark, |mark| mark.for_side(side));
            }
            Task::Hedge(_) => {}
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Task {
    Order(OrderTask),
    Hedge(Box<HedgeTask>),
}

impl Task {
    /// The tool that starts it, which an agent needs leave to use.
    pub fn tool(&self) -> &'static str {
        match self {
            Self::Order(_) => "work_order",
            Self::Hedge(_) => "keep_hedge",
        }
    }

    /// Whether a reduction of the position in `market` pauses it.
    pub fn covers(&self, market: Market) -> bool {
        match self {
            Self::Order(order) => order.market == market,
            Self::Hedge(hedge) => hedge.covers(market),
        }
    }

    /// Whether all that it does is trade on `side`.
    pub fn only_trades(&self, side: Side) -> bool {
        matches!(self, Self::Order(order) if order.quantity.side() == side)
    }

    /// Keeps what must outlast a change of terms.
    pub fn carry_over(&mut self, old: &Self) {
        if let (Self::Order(new), Self::Order(old)) = (self, old) {
            new.first_mark = old.first_mark;
        }
    }
}

/// The task of `work_order`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct OrderTask {
    pub market: Market,
    /// In all. Negative sells.
    pub quantity: Quantity,
    pub worst: Price,
    /// Unsigned.
    pub display: Quantity,
    /// How long it has, up to the job's end.
    pub seconds: u64,
    /// What had traded under earlier terms, which the schedule leaves out. Unsigned.
    pub filled_before: Quantity,
    pub first_mark: Price,
}

/// Starts a job, or gives one new terms and lifts its pause.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct JobChange {
    pub replaces: Option<JobId>,
    pub terms: JobTerms,
    /// The whole envelope, as a clause.
    pub words: String,
    /// The lines of `policy.toml` that it needs.
    pub policy_lines: Vec<String>,
}
