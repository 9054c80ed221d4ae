//! An operation: one request, the steps it became, and how far they got.

use std::time::Duration;

use hashpower_mcp::ToolError;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Dispatch, DispatchState, Ledger, OperationId, Plan, Request, Transaction, TransactionState, WallTime};

/// How long the owner has to answer.
pub const CONFIRMATION_TIME: Duration = Duration::from_secs(10 * 60);

#[derive(Debug, Clone)]
pub struct Operation {
    pub id: OperationId,
    pub ledger: Ledger,
    pub request: Request,
    pub plan: Plan,
    pub created: WallTime,
    /// Ties an answer to this operation. Present until the owner consents.
    pub challenge: Option<String>,
    /// When the question lapses, or once it is answered, the last moment to sign or send.
    pub deadline: WallTime,
    pub next_step: usize,
    pub ending: Option<Ending>,
    pub transactions: Vec<Transaction>,
    /// What was signed for Hyperliquid, in place of transactions.
    pub dispatches: Vec<Dispatch>,
}

/// Why no further step of an operation will be signed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ending {
    Declined,
    /// It holds the answer that the caller got, so that a repeat gets the same.
    Refused(ToolError),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    DryRun,
    AwaitingApproval,
    InProgress,
    /// A transaction was signed, and the chain has not said what became of it.
    Unknown,
    Confirmed,
    Reverted,
    Refused,
    Declined,
    Expired,
    /// Another transaction took the nonce.
    Dropped,
}

impl Status {
    pub fn is_final(self) -> bool {
        !matches!(self, Self::AwaitingApproval | Self::InProgress | Self::Unknown)
    }
}

impl Operation {
    /// Worked out from the transactions and never stored, so that it follows a reorg.
    pub fn status(&self, now: WallTime) -> Status {
        let any = |state| self.transactions.iter().any(|transaction| transaction.state == state);
        let any_dispatch = |state| self.dispatches.iter().any(|dispatch| dispatch.state == state);
        match self.ending {
            _ if any_dispatch(DispatchState::Pending) => Status::Unknown,
            _ if self.transactions.iter().any(|transaction| transaction.state.is_unknown()) => Status::Unknown,
            _ if any(TransactionState::Reverted) => Status::Reverted,
            _ if any(TransactionState::Displaced) => Status::Dropped,
            _ if any(TransactionState::Replaced) || any_dispatch(DispatchState::Lapsed) => Status::Expired,
            Some(Ending::Declined) => Status::Declined,
            Some(Ending::Refused(_)) => Status::Refused,
            None if self.challenge.is_none() && self.next_step >= self.plan.steps.len() => Status::Confirmed,
            None if now > self.deadline => Status::Expired,
            None if self.challenge.is_some() => Status::AwaitingApproval,
            None => Status::InProgress,
        }
    }

    pub fn has_signed(&self) -> bool {
        !self.transactions.is_empty() || !self.dispatches.is_empty()
    }

    /// The transactions of its steps that placed orders and were mined.
    pub fn mined_orders(&self) -> impl Iterator<Item = &Transaction> {
        self.transactions.iter().filter(|transaction| {
            transaction.state == TransactionState::Succeeded
                && self.plan.steps.get(transaction.step).is_some_and(|step| step.places_orders())
        })
    }
}
