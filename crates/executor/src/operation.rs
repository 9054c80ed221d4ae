//! An operation: one request, the steps it became, and how far they got.

use alloy_primitives::{Address, Bytes, U256};
use hashpower_core::{Action, Contracts, Price, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::caller::Caller;
use crate::clock::{now_ms, utc};
use crate::errors;
use crate::journal::{Ledger, Slot, SlotState};
use crate::triggers::TriggerChange;

#[derive(Debug, Clone)]
pub struct Request {
    pub caller: Caller,
    pub id: String,
    pub tool: String,
    /// In a canonical form, so that a repeat is known however it is spelled.
    pub arguments: Value,
    pub valid_ms: i64,
}

impl Request {
    /// A request that no client can repeat, and so needs no arguments on record.
    pub fn internal(caller: Caller, tool: &str) -> Self {
        let id = format!("{tool}-{:016x}", rand::random::<u64>());
        Self { caller, id, tool: tool.to_owned(), arguments: Value::Null, valid_ms: 30_000 }
    }

    /// Whether a stop blocks it, and whether the owner is asked about a plan that does more than cancel.
    pub fn is_stoppable(&self) -> bool {
        self.caller.is_delegate() && !matches!(self.tool.as_str(), "cancel_orders" | "stop_all")
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    pub to: Address,
    pub data: Bytes,
    pub value: U256,
}

impl Call {
    pub fn of(action: &Action, contracts: &Contracts) -> Self {
        Self { to: action.to(contracts), data: action.calldata(contracts), value: U256::ZERO }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    Exchange(Action),
    Triggers(TriggerChange),
    /// A call that is not to the exchange: a transfer by `sweep`, or a no-op that fills a gap in the nonces.
    Sweep(Call),
}

impl Step {
    pub fn only_cancels(&self) -> bool {
        match self {
            Self::Exchange(Action::Cancel { .. }) => true,
            Self::Exchange(Action::Update { reductions, intents, .. }) => reductions.is_empty() && intents.is_empty(),
            _ => false,
        }
    }
}

/// What the owner confirms. Later steps may shrink as the account changes, but never grow or move in price.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// What the steps do not say for themselves, in sentences.
    pub note: String,
    /// Its orders are cut down to what is left of the position.
    pub closes: bool,
    /// Its orders are refused unless they still only reduce.
    pub reduce_only: bool,
    /// Its orders are refused if they would trade at once.
    pub post_only: bool,
    pub hedge: Option<HedgeTerms>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HedgeTerms {
    pub valid_until: Option<Timestamp>,
    /// An index at which the account must still be healthy once every step has run.
    pub survives: Price,
}

impl Plan {
    pub fn of(actions: Vec<Action>) -> Self {
        Self { steps: actions.into_iter().map(Step::Exchange).collect(), ..Self::default() }
    }

    /// The exact words that the owner confirms.
    pub fn description(&self) -> String {
        let in_words = |step: &Step| match step {
            Step::Exchange(action) => Some(action.to_string()),
            Step::Triggers(change) => Some(change.to_string()),
            Step::Sweep(_) => None,
        };
        let mut words = self.steps.iter().filter_map(in_words).collect::<Vec<_>>().join("; then ");
        for intent in self.actions_from(0).iter().flat_map(Action::intents) {
            if let Some(expiry) = intent.market.expiry() {
                let date = utc(expiry.get().cast_signed());
                words = words.replace(&intent.market.to_string(), &format!("futures expiring {date}"));
            }
        }
        let stop = if words.is_empty() { "" } else { ". " };
        format!("{words}{stop}{}", self.note).trim_end().to_owned()
    }

    pub fn actions_from(&self, step: usize) -> Vec<Action> {
        let action = |step: &Step| if let Step::Exchange(action) = step { Some(action.clone()) } else { None };
        self.steps.iter().skip(step).filter_map(action).collect()
    }
}

#[derive(Debug, Clone)]
pub struct Operation {
    pub id: i64,
    pub ledger: Ledger,
    pub request: Request,
    pub plan: Plan,
    pub created_ms: i64,
    /// Ties an answer to this operation. Present until the owner consents.
    pub challenge: Option<String>,
    pub deadline_ms: i64,
    pub next_step: usize,
    pub failure: Option<hashpower_mcp::ToolError>,
    pub slots: Vec<Slot>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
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

    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().to_owned()
    }
}

impl Operation {
    pub fn is_confirmed(&self) -> bool {
        self.status(now_ms()) == Status::Confirmed
    }

    /// Worked out from the slots and never stored, so that it follows a reorg.
    pub fn status(&self, now_ms: i64) -> Status {
        let any = |state| self.slots.iter().any(|slot| slot.state == state);
        match self.failure.as_ref().map(|failure| &*failure.code) {
            _ if self.slots.iter().any(|slot| slot.state.is_unknown()) => Status::Unknown,
            _ if any(SlotState::Reverted) => Status::Reverted,
            _ if any(SlotState::Displaced) => Status::Dropped,
            _ if any(SlotState::Replaced) => Status::Expired,
            Some(errors::DECLINED) => Status::Declined,
            Some(errors::EXPIRED) => Status::Expired,
            Some(_) => Status::Refused,
            None if self.challenge.is_none() && self.next_step >= self.plan.steps.len() => Status::Confirmed,
            None if now_ms > self.deadline_ms => Status::Expired,
            None if self.challenge.is_some() => Status::AwaitingApproval,
            None => Status::InProgress,
        }
    }
}
