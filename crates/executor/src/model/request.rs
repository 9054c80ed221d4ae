//! What a caller asked for, before anything is known of the account.

use std::time::Duration;

use serde_json::Value;

use super::Caller;

/// An operation's row in the journal. Later operations have higher numbers.
pub type OperationId = i64;

/// How long a request that names no validity may be signed and sent for.
const USUAL_VALIDITY: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    /// Takes its turn.
    Ordinary,
    /// Protects the account: it waits for no ordinary operation, and its requests to the node go first.
    Exit,
}

#[derive(Debug, Clone)]
pub struct Request {
    pub caller: Caller,
    pub id: String,
    /// The tool, the terminal command or the watcher's duty.
    pub tool: String,
    /// In a canonical form, so that a repeat is known however it is spelled.
    pub arguments: Value,
    /// How long it may be signed and sent for, from its confirmation.
    pub validity: Duration,
    pub lane: Lane,
    /// The job that asks, by the operation that started it. The owner confirmed the job, and is not asked again.
    pub job: Option<OperationId>,
}

impl Request {
    /// A request of the executor's own, which no client can repeat.
    pub fn internal(caller: Caller, tool: &str, lane: Lane) -> Self {
        let id = format!("{tool}-{:016x}", rand::random::<u64>());
        Self { caller, id, tool: tool.to_owned(), arguments: Value::Null, validity: USUAL_VALIDITY, lane, job: None }
    }

    /// Whether a stop blocks it, an agent needs leave for it, and the owner is asked if it does more than cancel.
    pub fn is_stoppable(&self) -> bool {
        self.caller.is_delegate() && !matches!(self.tool.as_str(), "cancel_orders" | "stop_all")
    }

    /// Whether it is the watcher's or a job's. Those look again and again, and journal only what they sign.
    pub fn is_unattended(&self) -> bool {
        self.caller == Caller::Watcher || self.job.is_some()
    }

    pub fn asks_the_same_as(&self, other: &Self) -> bool {
        self.tool == other.tool && self.arguments == other.arguments
    }
}
