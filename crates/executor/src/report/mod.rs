//! What an operation did, for a model, the terminal and the watcher's log alike.

mod failure;
mod shortfall;

use hashpower_core::{Event, OrderId, Usdc, decimal};
use hashpower_mcp::tools::Report;
use hashpower_mcp::tools::trading::Standing;
use hashpower_mcp::tools::trading::activity::{Activity, Fill, Placed};
use hashpower_mcp::tools::trading::transaction::explorer_url;
use hashpower_mcp::{ToolError, ToolResult};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use self::failure::error_of;
use self::shortfall::shortfall;
use crate::clock::{now_ms, utc};
use crate::engine::{Executor, Outcome, Rehearsal};
use crate::journal::{Slot, SlotState};
use crate::operation::{Operation, Request, Status};

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OperationReport {
    pub request_id: String,
    pub tool: String,
    pub caller: String,
    pub status: Status,
    pub description: String,
    pub signed: bool,
    /// True from the moment the bytes may have left, whether or not the node acknowledged them.
    pub sent: bool,
    pub created_at: String,
    /// While it waits for the owner, when the question lapses.
    pub valid_until: Option<String>,
    pub transactions: Vec<TransactionReport>,
    pub fills: Vec<Fill>,
    pub filled_notional: Usdc,
    /// From the receipts, or for a dry run from the model.
    #[serde(flatten)]
    pub activity: Activity,
    pub gas_eth: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    pub error: Option<ToolError>,
    #[serde(flatten)]
    rehearsal: Option<Expectation>,
    /// What the plan itself warned of.
    #[serde(skip)]
    caveat: String,
    #[serde(skip)]
    shortfall: String,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Expectation {
    needs_confirmation: bool,
    before: Option<Standing>,
    after: Option<Standing>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TransactionReport {
    pub hash: String,
    nonce: u64,
    state: SlotState,
    block_number: Option<String>,
    explorer_url: Option<String>,
    /// The no-op that was signed to take its place.
    #[serde(skip_serializing_if = "Option::is_none")]
    replacement_hash: Option<String>,
}

impl OperationReport {
    pub fn of_outcome(executor: &Executor, outcome: &Outcome) -> Self {
        match outcome {
            Outcome::Journaled(operation) => Self::of(executor, operation),
            Outcome::Rehearsed(rehearsal) => Self::of_rehearsal(executor, rehearsal),
        }
    }

    pub fn of(executor: &Executor, operation: &Operation) -> Self {
        let (cx, status) = (executor.context(), operation.status(now_ms()));
        let receipts = || operation.slots.iter().filter_map(|slot| slot.receipt.as_ref());
        let events: Vec<_> = receipts().flat_map(|receipt| receipt.events(&executor.sender.contracts)).collect();
        let transaction = |slot: &Slot| TransactionReport {
            hash: slot.hash().to_string(),
            nonce: slot.nonce,
            state: slot.state,
            block_number: slot.receipt.as_ref().map(|receipt| receipt.block().to_string()),
            explorer_url: explorer_url(&cx, slot.receipt.as_ref().map_or(slot.hash(), |mined| mined.transaction_hash)),
            replacement_hash: slot.hashes().iter().skip(1).next_back().map(ToString::to_string),
        };
        let report = Self::of_events(executor, &operation.request, status, &events);
        Self {
            description: operation.plan.description(),
            signed: !operation.slots.is_empty(),
            sent: !operation.slots.is_empty(),
            created_at: utc(operation.created_ms / 1000),
            valid_until: (!status.is_final()).then(|| utc(operation.deadline_ms / 1000)),
            transactions: operation.slots.iter().map(transaction).collect(),
            gas_eth: decimal::format(receipts().fold(0_u128, |sum, receipt| sum.saturating_add(receipt.fee_wei())), 18),
            error: error_of(operation, status),
            caveat: operation.plan.note.clone(),
            shortfall: shortfall(&operation.plan, &report.activity),
            ..report
        }
    }

    fn of_rehearsal(executor: &Executor, Rehearsal { request, plan, before, would_ask }: &Rehearsal) -> Self {
        let (wallet, mut state) = (executor.wallet(), before.clone());
        let events: Vec<_> =
            plan.actions_from(0).iter().flat_map(|step| state.apply(wallet, step).unwrap_or_default()).collect();
        let (before, after) = (Standing::of(before, wallet).ok(), Standing::of(&state, wallet).ok());
        let mut report = Self::of_events(executor, request, Status::DryRun, &events);
        // The model's ids are not the ones that the chain would give.
        report.activity.orders.iter_mut().for_each(|order| order.order_id = OrderId::default());
        Self {
            description: plan.description(),
            rehearsal: Some(Expectation { needs_confirmation: *would_ask, before, after }),
            ..report
        }
    }

    fn of_events(executor: &Executor, request: &Request, status: Status, events: &[Event]) -> Self {
        let activity = Activity::of(executor.wallet(), events).unwrap_or_default();
        let notional = |event: &Event| match event {
            Event::OrderMatched(trade) => trade.market.venue().value(trade.price, trade.quantity.abs()).ok(),
            _ => None,
        };
        Self {
            request_id: request.id.clone(),
            tool: request.tool.clone(),
            caller: request.caller.to_string(),
            status,
            description: String::new(),
            signed: false,
            sent: false,
            created_at: utc(now_ms() / 1000),
            valid_until: None,
            transactions: Vec::new(),
            fills: activity.orders.iter().flat_map(|order| order.outcome.fills.clone()).collect(),
            filled_notional: Usdc::new(
                events.iter().filter_map(notional).fold(0, |sum, value| sum.saturating_add(value.get())),
            ),
            activity,
            gas_eth: "0".to_owned(),
            error: None,
            rehearsal: None,
            caveat: String::new(),
            shortfall: String::new(),
        }
    }

    /// An error unless the operation succeeded or can still succeed without more from the caller.
    pub fn into_result(mut self) -> ToolResult<Self> {
        let Some(error) = self.error.take() else { return Ok(self) };
        let error = ToolError { cause: format!("{} {}", error.cause, self.so_far()), ..error };
        let error = error
            .with_detail("signed", self.signed)
            .with_detail("sent", self.sent)
            .with_detail("status", json!(self.status));
        Err(if self.signed { error.with_detail("operation", json!(self)) } else { error })
    }

    /// Sentences on what was signed and done before the operation failed or went out of sight.
    fn so_far(&self) -> String {
        let (sent, deposit) = (self.transactions.len(), self.activity.deposited);
        let counted = if sent == 1 { "1 transaction was".to_owned() } else { format!("{sent} transactions were") };
        if sent == 0 {
            NOTHING_SIGNED.to_owned()
        } else if self.status == Status::Unknown && self.activity == Activity::default() {
            format!("{counted} signed and sent.")
        } else {
            let remains =
                (!deposit.is_zero()).then(|| format!(" The deposit of {} remains in the vault.", deposit.dollars()));
            format!("{counted} signed and sent. So far: {}{}", self.deeds(), remains.unwrap_or_default())
        }
    }

    /// The activity in words, which by themselves tell what traded only for up to two orders.
    fn deeds(&self) -> String {
        let (words, orders) = (self.activity.describe(), &self.activity.orders);
        if orders.len() <= 2 {
            return format!("{words}.");
        }
        let count = |is: fn(&Placed) -> bool| orders.iter().filter(|order| is(order)).count();
        let whole = count(|order| order.outcome.filled_quantity == order.quantity);
        let part = count(|order| !order.outcome.filled_quantity.is_zero()).saturating_sub(whole);
        let (resting, notional) =
            (count(|order| !order.outcome.resting_quantity.is_zero()), self.filled_notional.dollars());
        format!(
            "{words}. Orders filled in full: {whole}; in part: {part}; resting: {resting}; traded in all: {notional}."
        )
    }
}

impl Report for OperationReport {
    fn summary(&self) -> String {
        let description = &self.description;
        let sentence = match (&self.error, self.status) {
            (Some(error), status) => format!("The operation is {}: {} {}", status.name(), error.cause, self.so_far()),
            (_, Status::DryRun) => format!("Dry run, with nothing signed or sent; the policy allows it: {description}"),
            (_, Status::AwaitingApproval) => format!(
                "Not signed yet: the owner must run `hashpower-executor approve` in a terminal within 10 minutes, to \
                 {description} Then check get_operation."
            ),
            (_, Status::InProgress) => {
                format!("Under way; repeat the call with the same requestId to finish: {description}")
            }
            _ if self.signed && self.activity != Activity::default() => {
                let done = format!("Done: {} {}", self.deeds(), self.shortfall);
                format!("{} {}", done.trim_end(), self.caveat)
            }
            _ if !self.shortfall.is_empty() => format!("Nothing changed. {}", self.shortfall),
            _ if self.signed => format!("Done: {description}"),
            _ => format!("Done, with no transaction: {description}"),
        };
        sentence.trim_end().to_owned()
    }
}

pub const NOTHING_SIGNED: &str = "Nothing was signed or sent.";
